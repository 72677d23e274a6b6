//! Assembles the printers' output into a tree of files that mirrors the user's and builds on its own.

mod cargo;
mod cmake;
pub mod codes;
mod layout;
pub mod macros;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use rayon::prelude::*;

pub use layout::Layout;

use crate::diagnostic::Diagnostic;
use crate::emit::rewrite::RewrittenFile;
use crate::plan::Plan;
use crate::preprocess::OPENACC_VERSION;
use crate::program::Unit;
use crate::source::Location;
use crate::{Options, Program, Target, emit};

/// The path that stands for standard input.
pub const STDIN: &str = "<stdin>";

#[derive(Debug)]
pub struct Tree {
    /// By relative path.
    pub files: BTreeMap<PathBuf, TreeFile>,
    /// One for each source.
    pub units: Vec<TreeUnit>,
    pub layout: Layout,
}

#[derive(Debug)]
pub struct TreeFile {
    pub bytes: Vec<u8>,
    pub origin: Origin,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Origin {
    /// This file of the user's, byte for byte.
    Copied(PathBuf),
    /// This file of the user's, ported.
    Rewritten(PathBuf),
    /// Written for this port.
    Generated,
    /// The same in every port.
    Support,
}

#[derive(Debug)]
pub struct TreeUnit {
    /// The user's file, as it was named.
    pub source: PathBuf,
    /// The place of its main file.
    pub path: PathBuf,
    /// False if neither the file nor its headers needed a change. It is then still plain C.
    pub is_ported: bool,
    pub defines_main: bool,
    /// Its device code calls into another file, or is called from one.
    pub is_linked: bool,
    /// Set where the sources' flags differ. The tree's layout then has none.
    own_flags: Option<OwnFlags>,
}

#[derive(Debug)]
struct OwnFlags {
    layout: Layout,
    dialect: Vec<String>,
}

impl Tree {
    /// The user's files that it was made from.
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        self.files.values().filter_map(|file| match &file.origin {
            Origin::Copied(path) | Origin::Rewritten(path) => Some(path.as_path()),
            Origin::Generated | Origin::Support => None,
        })
    }

    /// The program's units, in the order of the inputs.
    fn units_of(&self, program: &Program) -> Vec<&TreeUnit> {
        self.units.iter().filter(|unit| program.sources.contains(&unit.source)).collect()
    }

    /// The project's name: that of the file with `main`, or else of the first.
    fn name(&self) -> String {
        let unit = self.units.iter().find(|unit| unit.defines_main).or(self.units.first());
        unit.map_or_else(|| "port".into(), |unit| identifier(unit.path.file_stem().unwrap_or_default().as_ref()))
    }

    pub(crate) fn add(&mut self, path: impl Into<PathBuf>, bytes: impl Into<Vec<u8>>, origin: Origin) {
        self.files.insert(path.into(), TreeFile { bytes: bytes.into(), origin });
    }

    /// Adds a unit's main file, which takes `extension` if it is ported, and its headers.
    fn add_unit(
        &mut self,
        unit: &Unit,
        files: &[RewrittenFile],
        extension: &str,
        options: &Options,
        diagnostics: &mut Vec<Diagnostic>,
    ) {
        let Some((main, headers)) = files.split_first() else { return };
        let is_ported = files.iter().any(|file| file.is_changed);
        let source = if main.original.path == Path::new(STDIN) { Path::new("stdin") } else { &main.original.path };
        let place = self.layout.place(source).expect("every input has a place");
        let path = place.with_extension(if is_ported { extension } else { "c" });
        diagnostics.extend(self.merge(path.clone(), main));
        let defines_main = unit.functions.iter().any(|function| function.name == "main" && function.body.is_some());
        let source = unit.text.files()[0].path.clone();
        let own_flags = options.per_source.get(&source).map(|own| {
            let headers: Vec<_> = headers.iter().map(|header| header.original.path.as_path()).collect();
            OwnFlags { layout: self.layout.with_flags(&headers, &own.preprocess), dialect: own.dialect_flags.clone() }
        });
        let is_linked = !unit.links.lent.is_empty() || unit.functions.iter().any(|function| function.is_borrowed());
        self.units.push(TreeUnit { is_linked, source, path, is_ported, defines_main, own_flags });

        for header in headers {
            diagnostics.extend(absolute_include(header, files));
            if let Some(place) = self.layout.place(&header.original.path) {
                diagnostics.extend(self.merge(place, header));
            }
        }
    }

    /// Of the versions of a header that several units give, the one that is ported wins.
    fn merge(&mut self, place: PathBuf, file: &RewrittenFile) -> Option<Diagnostic> {
        let source = file.original.path.clone();
        let origin = if file.is_changed { Origin::Rewritten(source) } else { Origin::Copied(source) };
        let new = TreeFile { bytes: file.bytes.to_vec(), origin };
        match self.files.entry(place) {
            Entry::Vacant(entry) => _ = entry.insert(new),
            Entry::Occupied(entry) if entry.get().bytes == new.bytes || !file.is_changed => {}
            Entry::Occupied(mut entry) if matches!(entry.get().origin, Origin::Copied(_)) => _ = entry.insert(new),
            Entry::Occupied(entry) => {
                let message = format!("the input files need different versions of `{}`", entry.key().display());
                let start = Location::new(file.original.clone(), 0..0);
                let error = codes::CONFLICTING_PORTS.error(start, message);
                return Some(error.help("translate them into separate folders, or build them with `accport cc`"));
            }
        }
        None
    }
}

/// Defines `_OPENACC` for a compiler that builds a port.
pub fn openacc_flag() -> String {
    format!("-D_OPENACC={OPENACC_VERSION}")
}

pub(crate) fn assemble(
    planned: &[(Unit, Plan)],
    target: Target,
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> Tree {
    let mut tree = Tree { files: BTreeMap::new(), units: Vec::new(), layout: lay_out(planned, options) };
    match target {
        Target::Sycl => {
            port_each(&mut tree, planned, emit::sycl::port, "cpp", options, diagnostics);
            for (name, text) in emit::sycl::support_files() {
                tree.add(name, text, Origin::Support);
            }
            if let Some(header) = macros::header(&tree) {
                tree.add(macros::HEADER, header, Origin::Generated);
            }
            tree.add("CMakeLists.txt", cmake::project(&tree, options), Origin::Generated);
        }
        Target::HostC => port_each(&mut tree, planned, emit::host_c::port, "c", options, diagnostics),
        Target::Rust => cargo::assemble(&mut tree, planned, options, diagnostics),
    }
    tree
}

type Printer = fn(&Unit, &Plan, &mut Vec<Diagnostic>) -> Vec<RewrittenFile>;

fn port_each(
    tree: &mut Tree,
    planned: &[(Unit, Plan)],
    printer: Printer,
    extension: &str,
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let port = |(unit, plan): &(Unit, Plan)| {
        let mut diagnostics = Vec::new();
        (printer(unit, plan, &mut diagnostics), diagnostics)
    };
    let ports: Vec<_> = planned.par_iter().map(port).collect();
    for ((unit, _), (files, found)) in planned.iter().zip(ports) {
        diagnostics.extend(found);
        tree.add_unit(unit, &files, extension, options, diagnostics);
    }
}

fn lay_out(planned: &[(Unit, Plan)], options: &Options) -> Layout {
    let (mut inputs, mut headers) = (Vec::new(), Vec::new());
    for (main, included) in planned.iter().filter_map(|(unit, _)| unit.text.files().split_first()) {
        inputs.push(main.path.as_path());
        headers.extend(included.iter().filter(|file| !file.is_system).map(|file| file.path.as_path()));
    }
    Layout::new(&inputs, &headers, options)
}

/// An absolute `#include` would pass the ported header by.
fn absolute_include(header: &RewrittenFile, files: &[RewrittenFile]) -> Option<Diagnostic> {
    let path = &header.original.path;
    if !header.is_changed || path.is_relative() {
        return None;
    }
    let name = path.as_os_str().as_encoded_bytes();
    let location = files.iter().find_map(|file| {
        let spellings = [[b"\"", name, b"\""].concat(), [b"<", name, b">"].concat()];
        let start = spellings.iter().find_map(|spelling| file.original.bytes.find(spelling))?;
        Some(Location::new(file.original.clone(), start..start + name.len() + 2))
    })?;
    let message = format!("`{}` needs porting, but is included by an absolute path", path.display());
    Some(codes::ABSOLUTE_INCLUDE.error(location, message).help("include it by a relative path, with `-I` if needed"))
}

/// A name that CMake and Cargo accept.
fn identifier(path: &Path) -> String {
    let name = path.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    let is_reserved = ["all", "build", "clean", "help", "install", "package", "test"].contains(&name.as_str());
    if is_reserved || !name.starts_with(|c: char| c.is_ascii_alphabetic()) { format!("port_{name}") } else { name }
}
