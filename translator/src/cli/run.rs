//! `accport run`

use std::os::unix::process::CommandExt;
use std::process::Command;

use accport::driver::{Builder, Flags};
use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::args::Run;
use super::session::{Session, read_sources};

/// Only returns on failure. The program takes over this process, and so its streams, signals and exit status.
pub fn run(arguments: &Run, mut flags: Flags) -> Result<()> {
    flags.compiler.insert(0, "-O2".into());
    let session = Session::new(&arguments.common, &flags)?;
    let builder = Builder::new(arguments.backend, arguments.common.strict_fp, &flags, &session.cc, &session.cache)?;
    let sources = read_sources(&arguments.inputs)?;
    let trees = session.port_each(&sources, builder.target())?;
    ensure!(
        trees.iter().any(|tree| tree.units[0].defines_main) || flags.linker_operands().any(|word| word != "-lm"),
        "no input defines `main`, so there is nothing to run; `accport translate` ports functions and bare loops"
    );

    let compile = |(tree, source): (_, &accport::Source)| builder.cached_object(tree, &source.path);
    let objects: Vec<_> = trees.par_iter().zip(&sources).map(compile).collect::<Result<_>>()?;
    let program = builder.cached_program(&objects)?;
    let error = Command::new(&program).arg0(sources[0].path.with_extension("")).args(&arguments.arguments).exec();
    Err(error).with_context(|| format!("cannot run {}", program.display()))
}
