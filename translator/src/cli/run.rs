//! `accport run`

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use accport::driver::{Backend, Flags};
use accport::tree::Tree;
use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::args::Run;
use super::project::Project;
use super::session::Session;

/// Only returns on failure. The program takes over this process, and so its streams, signals and exit status.
pub fn run(arguments: &Run, flags: Flags) -> Result<()> {
    let (session, project) = Session::open(&arguments.common, &arguments.inputs, flags)?;
    let trees = session.port_each(&project.sources, arguments.backend.target())?;
    let program = build(&session, &project, arguments.backend, &trees, &[], &[])?;
    let error = Command::new(&program).arg0(program_name(&project)).args(&arguments.arguments).exec();
    Err(error).with_context(|| format!("cannot run {}", program.display()))
}

/// Compiles each source's port, with the `extra` compiler flags, and links them and the other `objects`.
pub fn build(
    session: &Session,
    project: &Project,
    backend: Backend,
    trees: &[Tree],
    extra: &[PathBuf],
    objects: &[PathBuf],
) -> Result<PathBuf> {
    let link_flags = project.link_flags()?.optimised();
    let mains: Vec<_> = trees.iter().map(|tree| &tree.units[0]).filter(|unit| unit.defines_main).collect();
    ensure!(
        !mains.is_empty() || link_flags.linker_operands().any(|word| word != "-lm"),
        "no input defines `main`, so there is nothing to run; `accport translate` ports functions and bare loops"
    );
    if let [first, second, ..] = mains[..] {
        anyhow::bail!(
            "{} and {} both define `main`; name one program's files",
            first.source.display(),
            second.source.display()
        );
    }
    let compile = |(tree, flags): (&Tree, &Flags)| {
        let mut flags = flags.clone().optimised();
        flags.compiler.extend(extra.iter().map(Into::into));
        session.builder(backend, &flags)?.cached_object(tree, &tree.units[0].source)
    };
    let ported: Vec<_> = trees.par_iter().zip(&project.source_flags).map(compile).collect::<Result<_>>()?;
    session.builder(backend, &link_flags)?.cached_program(&[&ported, objects].concat())
}

/// What the program gets as `argv[0]`.
pub fn program_name(project: &Project) -> PathBuf {
    project.sources[0].path.with_extension("")
}
