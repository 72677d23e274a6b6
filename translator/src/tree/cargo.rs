//! Lays out a Rust port: the package's own files, the C that is left under `c`, and the runtime under `runtime`.

use std::path::Path;

use rayon::prelude::*;

use super::{Origin, Tree, TreeUnit, openacc_flag};
use crate::Options;
use crate::diagnostic::Diagnostic;
use crate::emit::rust::package::{Archive, C_FOLDER, Package, kernel_folder};
use crate::emit::rust::{self, module_names};
use crate::plan::Plan;
use crate::program::Unit;

pub fn assemble(tree: &mut Tree, planned: &[(Unit, Plan)], options: &Options, diagnostics: &mut Vec<Diagnostic>) {
    let names = rust::unit_modules(planned);
    let port = |((unit, plan), name): (&(Unit, Plan), &String)| {
        let mut diagnostics = Vec::new();
        (rust::port(unit, plan, name, &kernel_folder(name, planned.len()), &mut diagnostics), diagnostics)
    };
    let (ports, found): (Vec<_>, Vec<_>) = planned.par_iter().zip(&names).map(port).unzip();
    diagnostics.extend(found.concat());
    let Some(ports) = ports.into_iter().collect::<Option<Vec<_>>>() else { return };

    for ((unit, _), port) in planned.iter().zip(&ports) {
        tree.add_unit(unit, &port.files, "c", options, diagnostics);
    }
    move_c_aside(tree);
    let archives = if ports.iter().any(|port| port.needs_c) { archives(tree, &names, options) } else { Vec::new() };
    if archives.is_empty() {
        tree.files.clear();
    }
    let package = Package {
        name: names[tree.units.iter().position(|unit| unit.defines_main).unwrap_or(0)].clone(),
        ports: &ports,
        archives,
        compiler_flags: compiler_flags(tree, options),
        link_flags: (options.programs.iter().flat_map(|program| &program.link_flags).chain(&options.link_flags))
            .map(|flag| anchored(flag, options))
            .collect(),
    };
    for (path, text) in package.files() {
        tree.add(path, text, Origin::Generated);
    }
    for &(path, text) in accport_runtime::SOURCES {
        // Only C programs need the static and shared libraries, which are slow to link.
        let is_kept = |line: &&str| path != "Cargo.toml" || !line.starts_with("crate-type");
        let text: String = text.split_inclusive('\n').filter(is_kept).collect();
        tree.add(Path::new("runtime").join(path), text, Origin::Support);
    }
}

fn move_c_aside(tree: &mut Tree) {
    let folder = Path::new(C_FOLDER);
    tree.files = std::mem::take(&mut tree.files).into_iter().map(|(path, file)| (folder.join(path), file)).collect();
    tree.units.iter_mut().for_each(|unit| unit.path = folder.join(&unit.path));
    for needed in tree.layout.folders().collect::<Vec<_>>() {
        tree.add(folder.join(needed).join(".keep"), "", Origin::Generated);
    }
}

/// Unless the project names its programs, each file with `main` makes one with all those that have none.
fn archives(tree: &Tree, names: &[String], options: &Options) -> Vec<Archive> {
    if !options.programs.is_empty() {
        let names = module_names(options.programs.iter().map(|program| program.name.to_string_lossy()));
        let programs = options.programs.iter().zip(&names);
        return programs.map(|(program, name)| archive(Some(name), tree.units_of(program))).collect();
    }
    let programs = tree.units.iter().zip(names).filter(|(unit, _)| unit.defines_main).map(|(_, name)| Some(name));
    let library = (!tree.units.iter().any(|unit| unit.defines_main)).then_some(None);
    let with_shared = |program: Option<&String>| {
        let units = tree.units.iter().zip(names).filter(|(unit, name)| !unit.defines_main || program == Some(name));
        archive(program, units.map(|(unit, _)| unit).collect())
    };
    programs.chain(library).map(with_shared).collect()
}

fn archive(program: Option<&String>, units: Vec<&TreeUnit>) -> Archive {
    let mut archive = Archive { program: program.cloned(), sources: Vec::new(), flagged_sources: Vec::new() };
    for unit in units {
        let mut flags = Vec::new();
        if let Some(own) = &unit.own_flags {
            let preprocessor = own.layout.compiler_flags(Path::new(C_FOLDER));
            flags
                .extend(preprocessor.iter().map(|flag| flag.to_string_lossy().into_owned()).chain(own.dialect.clone()));
        }
        let source = unit.path.to_string_lossy().into_owned();
        if flags.is_empty() { archive.sources.push(source) } else { archive.flagged_sources.push((source, flags)) }
    }
    archive
}

fn compiler_flags(tree: &Tree, options: &Options) -> Vec<String> {
    let preprocessor = tree.layout.compiler_flags(Path::new(C_FOLDER));
    ["-isystemruntime/include".to_owned(), openacc_flag()]
        .into_iter()
        .chain(preprocessor.iter().map(|flag| flag.to_string_lossy().into_owned()))
        .chain(options.dialect_flags.iter().cloned())
        .collect()
}

/// Cargo links from another folder than the one that the user's `-L` started from.
fn anchored(flag: &str, options: &Options) -> String {
    match flag.strip_prefix("-L") {
        Some(folder) => format!("-L{}", options.working_directory.join(folder).display()),
        None => flag.to_owned(),
    }
}
