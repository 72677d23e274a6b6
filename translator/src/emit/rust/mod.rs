//! The Rust port of one unit: a module of safe functions, its kernels, and the C that is left.
//!
//! As much goes to Rust as safe code can express: a whole function, or else each of its compute constructs, or else
//! only their launches, for which C finds the arguments. C reaches each of these through an `extern "C"` shim.

mod body;
mod documentation;
mod function;
mod layout;
mod module;
pub mod package;
mod types;

use std::collections::BTreeMap;

use proc_macro2::Ident;
use quote::format_ident;

use super::host_c;
use super::rewrite::{Rewriter, RewrittenFile};
use super::wgsl::Shader;
use crate::diagnostic::Diagnostic;
use crate::plan::{Kernel, Plan};
use crate::program::Unit;

/// Names that mean something to Cargo, or that a package's own crates have.
const RESERVED: &[&str] = &["bin", "build", "cc", "core", "deps", "examples", "incremental", "lib", "main", "test"];

pub struct Port {
    /// The name of its module.
    pub name: String,
    /// Empty if the unit has nothing for Rust.
    pub source: String,
    /// The submodule that C calls.
    pub shims: String,
    /// By the kernel's name.
    pub shaders: BTreeMap<String, Shader>,
    /// The user's files, which call the shims.
    pub files: Vec<RewrittenFile>,
    /// False if Rust has all that the unit defines.
    pub needs_c: bool,
    /// The functions with directives, and why each is still C if it is.
    pub functions: Vec<(String, Option<Obstacle>)>,
}

/// What safe Rust cannot express, as a noun phrase.
#[derive(Debug, Clone, Copy)]
pub struct Obstacle(pub &'static str);

type Expressed<T> = Result<T, Obstacle>;

/// The module will be `name`, and its shaders will stand in `kernel_folder`. `None` after an error.
pub fn port(
    unit: &Unit,
    plan: &Plan,
    name: &str,
    kernel_folder: &str,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Port> {
    let shaders = host_c::shaders(unit, plan, diagnostics)?;
    let original = Rewriter::new(&unit.text);
    let module = module::Module::new(unit, plan, &original, name);
    let mut text = host_c::rewrite(unit, plan, &module);
    module.define_symbols(&mut text);

    let is_in_rust = |id| module.has_function(id) || plan.device_functions.contains(&id) && unit[id].is_static;
    let needs_c = unit.function_ids().any(|id| unit[id].own_body().is_some() && !is_in_rust(id));
    let functions = module.outcomes();
    let (source, shims) = module.finish(kernel_folder, &shaders);
    Some(Port { name: name.to_owned(), source, shims, shaders, files: text.finish(), needs_c, functions })
}

/// The name of each unit's module.
pub fn unit_modules(planned: &[(Unit, Plan)]) -> Vec<String> {
    let stems = planned.iter().map(|(unit, _)| unit.text.files()[0].path.file_stem().unwrap_or_default());
    module_names(stems.map(|stem| stem.to_string_lossy()))
}

/// Names for modules, packages and programs, one for each file's stem, that Rust accepts and that all differ.
pub fn module_names(stems: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    let mut names = Vec::new();
    for stem in stems {
        let mut name = stem.as_ref().to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        while !types::is_usable(&name) || RESERVED.contains(&&*name) || names.contains(&name) {
            name.insert_str(0, "c_");
        }
        names.push(name);
    }
    names
}

/// Kernels whose names differ only in case keep that difference.
fn kernel_static(kernel: &Kernel) -> Ident {
    let name = kernel.name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let has_capitals = name.contains(|c: char| c.is_ascii_uppercase());
    if has_capitals { format_ident!("Kernel_{name}") } else { format_ident!("{}", name.to_ascii_uppercase()) }
}
