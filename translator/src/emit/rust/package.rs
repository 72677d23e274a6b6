//! The Cargo package around the units' modules: its manifest, roots, build script and README.
//!
//! The build script compiles the remaining C into one archive for each program. A program's Rust has no `main` of its
//! own and only links that archive, so its arguments, streams and exit status are C's.

use std::fmt::Write;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::layout::Layout;
use super::{Obstacle, Port};

pub struct Package<'a> {
    pub name: String,
    pub ports: &'a [Port],
    /// One for each program, or one for a library that still needs C.
    pub archives: Vec<Archive>,
    pub compiler_flags: Vec<String>,
    /// `-L` and `-l`.
    pub link_flags: Vec<String>,
}

pub struct Archive {
    /// The name of the program whose `main` it holds.
    pub program: Option<String>,
    /// From the package's root.
    pub sources: Vec<String>,
    /// More sources, each with flags of its own.
    pub flagged_sources: Vec<(String, Vec<String>)>,
}

/// The folder of the user's C.
pub const C_FOLDER: &str = "c";

impl Package<'_> {
    /// The generated files, by relative path.
    pub fn files(&self) -> Vec<(String, String)> {
        let mut files = vec![
            ("Cargo.toml".to_owned(), self.manifest()),
            ("README.md".to_owned(), self.readme()),
            ("src/lib.rs".to_owned(), self.library()),
        ];
        if self.keeps_c() {
            files.push(("build.rs".to_owned(), self.build_script()));
        }
        files.extend(self.programs().map(|name| (format!("src/bin/{name}.rs"), self.program(name))));
        for port in self.modules() {
            let mut source = port.source.clone();
            if self.keeps_c() {
                source.push_str("\n#[allow(unsafe_code)]\nmod from_c;\n");
                files.push((format!("src/{}/from_c.rs", port.name), port.shims.clone()));
            }
            files.push((format!("src/{}.rs", port.name), source));
            for (name, shader) in &port.shaders {
                let paths = shader_paths(&kernel_folder(&port.name, self.ports.len()), name);
                files.extend(paths.into_iter().zip([shader.source.clone(), shader.addressed_source.clone()]));
            }
        }
        files
    }

    fn keeps_c(&self) -> bool {
        !self.archives.is_empty()
    }

    fn modules(&self) -> impl Iterator<Item = &Port> {
        self.ports.iter().filter(|port| !port.source.is_empty())
    }

    fn programs(&self) -> impl Iterator<Item = &str> {
        self.archives.iter().filter_map(|archive| archive.program.as_deref())
    }

    fn manifest(&self) -> String {
        let program = |name| format!("\n[[bin]]\nname = \"{name}\"\npath = \"src/bin/{name}.rs\"\ntest = false\n");
        include_str!("templates/manifest.toml")
            .replace("@NAME@", &self.name)
            .replace("@PROGRAMS@", &self.programs().map(program).collect::<String>())
            .replace("@BUILD@", if self.keeps_c() { "\n[build-dependencies]\ncc = \"1\"\n" } else { "" })
    }

    fn library(&self) -> String {
        let mut layout = Layout::default();
        let modules: Vec<_> = self.modules().map(|port| format_ident!("{}", port.name)).collect();
        let has_functions = self.ports[0].functions.iter().any(|(_, obstacle)| obstacle.is_none());
        let own = (self.ports.len() == 1 && has_functions).then(|| quote!(#(pub use self::#modules::*;)*));
        let is_library_with_c = self.keeps_c() && self.programs().next().is_none();
        let link = is_library_with_c.then(|| link(&archive_name(None))).map(|link| quote!(#[allow(unsafe_code)] #link));
        let items = layout.spaced([
            quote!(#(pub mod #modules;)*),
            quote!(#own pub use accport_runtime::{Array, ArrayMut, Buffer, Device, Error, ErrorKind, Result};),
            quote!(#link),
        ]);
        layout.finish(quote! {
            //! OpenACC C, ported to Rust with WGSL kernels.
            //!
            //! Each array argument may be a slice or a `Vec`, which is copied to and from the device as the
            //! directives say, or a [`Buffer`], which stays there.
            #![deny(unsafe_code)]
            #items
        })
    }

    fn program(&self, name: &str) -> String {
        let (mut layout, library) = (Layout::default(), format_ident!("{}", self.name.replace('-', "_")));
        let items = layout.spaced([quote!(use #library as _;), link(&archive_name(Some(name)))]);
        layout.finish(quote! {
            //! The program's `main` is still C. The build script compiles it, and it calls the library.
            #![no_main]
            #items
        })
    }

    fn build_script(&self) -> String {
        let mut layout = Layout::default();
        let flags = &self.compiler_flags;
        let archives = self.archives.iter().map(|Archive { program, sources, flagged_sources }| {
            let name = archive_name(program.as_deref());
            let files = (!sources.is_empty()).then(|| quote!(.files([#(#sources),*])));
            let objects = flagged_sources.iter().map(|(source, flags)| {
                quote!(.objects(build.clone().flags([#(#flags),*]).file(#source).compile_intermediates()))
            });
            quote!(build.clone() #files #(#objects)* .compile(#name);)
        });
        let mut instructions = vec![format!("rerun-if-changed={C_FOLDER}")];
        for flag in self.link_flags.iter().map(String::as_str).chain(["-lm"]) {
            instructions.push(match (flag.strip_prefix("-L"), flag.strip_prefix("-l")) {
                (Some(folder), _) => format!("rustc-link-search={folder}"),
                (_, Some(library)) => format!("rustc-link-lib={library}"),
                _ => format!("rustc-link-arg={flag}"),
            });
        }
        let instructions =
            instructions.iter().map(|text| format!("cargo::{}", text.replace('{', "{{").replace('}', "}}")));
        let body = layout.spaced([
            quote! {
                let mut build = cc::Build::new();
                build.opt_level(2).warnings(false).cargo_metadata(false);
                build.flags([#(#flags),*]);
                #(#archives)*
            },
            quote! {
                let archives = std::env::var("OUT_DIR").expect("cargo sets this");
                println!("cargo::rustc-link-search={archives}");
                #(println!(#instructions);)*
            },
        ]);
        let main = layout.spaced([quote!(fn main() { #body })]);
        layout.finish(quote! {
            //! Compiles the host code that is still C.
            #main
        })
    }

    fn readme(&self) -> String {
        let command = if self.programs().next().is_some() { "cargo run -- ARGS" } else { "cargo doc --no-deps --open" };
        let mut text = format!(
            "# {}\n\nOpenACC C, ported to Rust by accport. It runs on any Vulkan device, or on lavapipe without a GPU.\n\n\
             ```sh\n{command}\n```\n\n| Folder | Holds |\n|---|---|\n| `src` | A module for each C file with directives. |\n\
             | `kernels` | The WGSL. `addressed` has the forms for arrays that are too large to bind. |\n",
            self.name
        );
        if self.keeps_c() {
            text +=
                "| `c` | The host code that is still C. Its macros' values are built into the Rust and the WGSL. |\n";
        }
        text += "| `runtime` | Device memory, the present table and launches. |\n\n| Function | Is now |\n|---|---|\n";
        for Port { name: module, functions, .. } in self.ports {
            for (name, obstacle) in functions {
                _ = match obstacle {
                    None => writeln!(text, "| `{name}` | Safe Rust, in `{module}`. |"),
                    Some(Obstacle(why)) => writeln!(text, "| `{name}` | C that calls `{module}`, because of {why}. |"),
                };
            }
        }
        text
    }
}

/// Kernels have a folder for each module only where there are several units.
pub fn kernel_folder(module: &str, unit_count: usize) -> String {
    if unit_count == 1 { "kernels".to_owned() } else { format!("kernels/{module}") }
}

/// A kernel's shader and its addressed form.
pub fn shader_paths(folder: &str, kernel: &str) -> [String; 2] {
    [format!("{folder}/{kernel}.wgsl"), format!("{folder}/addressed/{kernel}.wgsl")]
}

fn archive_name(program: Option<&str>) -> String {
    program.map_or_else(|| "host".to_owned(), |program| format!("host_{program}"))
}

/// The whole archive is needed, since nothing in Rust names its `main` or its constructors.
fn link(archive: &str) -> TokenStream {
    quote! {
        #[link(name = #archive, kind = "static", modifiers = "+whole-archive")]
        unsafe extern "C" {}
    }
}
