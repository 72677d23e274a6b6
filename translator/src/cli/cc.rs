//! `accport cc`: compiles the port of each C file, and leaves everything else to the system's compiler.
//!
//! Preprocessed output and dependency files describe the user's own files, since those are what make must watch.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use accport::driver::{Backend, Builder, Disk, Flags, Linkage, Operand, Recipe, Stage, SystemCc, record, run_tool};
use accport::tree::{STDIN, Tree};
use anyhow::Result;
use rayon::prelude::*;
use tempfile::NamedTempFile;

use super::args::{Cc, Format, bad_usage};
use super::project::read_sources;
use super::relink;
use super::session::Session;

pub fn cc(arguments: Cc, flags: &Flags) -> Result<()> {
    if arguments.version {
        writeln!(io::stdout(), "accport cc {}", env!("CARGO_PKG_VERSION"))?;
        return run_tool(SystemCc::find()?.command().arg("--version"));
    }
    if flags.operands.is_empty() {
        return answer_query(flags);
    }
    for flag in &flags.ignored {
        eprintln!("accport: warning: ignoring `{flag}`");
    }
    let session = Session::new(&arguments.common, flags)?;
    let builder = session.builder(arguments.backend, flags)?;
    if let Some(output) = &flags.output {
        builder.protect_sources(output)?;
    }
    if flags.stage == Stage::Preprocess {
        return preprocess(&builder, flags);
    }

    let jobs = jobs(&session, arguments.backend, flags)?;
    let compile_all =
        |stage| jobs.par_iter().try_for_each(|job| job.compile(stage, &flags.output_for(&job.source), &builder, flags));
    match flags.stage {
        Stage::Program => link(&jobs, &session, arguments.backend, flags),
        _ if flags.output.is_some() && jobs.len() > 1 => bad_usage("cc", "-o with -c or -S takes only one source"),
        Stage::Object => compile_all("-c"),
        Stage::Assembly => compile_all("-S"),
        Stage::Syntax | Stage::Preprocess => compile_all("-fsyntax-only"),
    }?;
    match arguments.record {
        Some(database) if flags.stage >= Stage::Object => record(&database, flags, arguments.common.managed),
        _ => Ok(()),
    }
}

/// One source to compile.
struct Job {
    source: PathBuf,
    input: Input,
    /// The header that puts a [`Recipe`] in the object.
    recipe: Option<NamedTempFile>,
}

enum Input {
    Port(Tree),
    /// C with nothing to translate. Messages and debug information then name the user's own file.
    PlainC,
    /// Its kernels call into another file, so the link step ports it. Until then it is compiled as it is.
    StandIn,
    Assembly,
}

impl Job {
    fn compile(&self, stage: &str, output: &Path, builder: &Builder, flags: &Flags) -> Result<()> {
        self.write_dependencies(output, builder, flags)?;
        run_tool(self.command(builder)?.arg(stage).arg("-o").arg(output))
    }

    fn command(&self, builder: &Builder) -> Result<Command> {
        let mut command = match &self.input {
            Input::Port(tree) => builder.port_command(tree, &self.source)?,
            Input::PlainC | Input::StandIn | Input::Assembly => self.original_command(builder)?,
        };
        command.args(matches!(self.input, Input::StandIn).then_some("-w"));
        command.args(self.recipe.iter().flat_map(|header| [Path::new("-include"), header.path()]));
        Ok(command)
    }

    fn original_command(&self, builder: &Builder) -> Result<Command> {
        let mut command = builder.original_command()?;
        if !matches!(self.input, Input::Assembly) {
            command.args(["-x", "c"]);
        }
        command.arg(&self.source);
        Ok(command)
    }

    /// Does the work of `-MD` or `-MMD`, with gcc's defaults for the file and the target.
    fn write_dependencies(&self, target: &Path, builder: &Builder, flags: &Flags) -> Result<()> {
        let has = |start: &str| flags.dependencies.iter().any(|flag| flag.to_string_lossy().starts_with(start));
        if !has("-MD") && !has("-MMD") || self.source == Path::new(STDIN) {
            return Ok(());
        }
        let mut command = self.original_command(builder)?;
        command.arg(if has("-MMD") { "-MM" } else { "-M" });
        command.args(flags.dependencies.iter().filter(|flag| *flag != "-MD" && *flag != "-MMD"));
        if !has("-MF") {
            command.arg("-MF").arg(target.with_extension("d"));
        }
        if !has("-MT") && !has("-MQ") {
            command.arg("-MQ").arg(target);
        }
        run_tool(&mut command)
    }
}

/// A job for each source, in the operands' order.
fn jobs(session: &Session, backend: Backend, flags: &Flags) -> Result<Vec<Job>> {
    let sources = read_sources(flags.c_files())?;
    // An object must not depend on another source, since make would not know.
    let programs = sources.chunks(if flags.stage == Stage::Program { sources.len().max(1) } else { 1 });
    let translate = |sources| accport::translate_each(sources, backend.target(), &session.options, &Disk);
    let mut translations: Vec<_> = session.with_progress(&sources, || programs.flat_map(translate).collect());
    for (translation, source) in translations.iter_mut().zip(&sources) {
        if source.path != Path::new(STDIN) && relink::can_wait(&translation.diagnostics) {
            translation.diagnostics.clear();
        }
    }
    session.report(translations.iter_mut().flat_map(|it| it.diagnostics.drain(..)).collect(), Format::Human)?;
    let ported = sources.into_iter().zip(translations).map(|(source, translation)| {
        let mut recipe = NamedTempFile::with_suffix(".h")?;
        let is_waiting = translation.tree.is_none();
        recipe.write_all(Recipe::new(&source, flags, session.options.schedule, is_waiting)?.header().as_bytes())?;
        let input = match translation.tree {
            Some(tree) if tree.units[0].is_ported || source.path == Path::new(STDIN) => Input::Port(tree),
            Some(_) => Input::PlainC,
            None => Input::StandIn,
        };
        Ok(Job { source: source.path, input, recipe: Some(recipe) })
    });
    let mut ported = ported.collect::<Result<Vec<_>>>()?.into_iter();
    let job = |operand: &Operand| match operand {
        Operand::C(_) => ported.next(),
        Operand::Assembly(path) => Some(Job { source: path.clone(), input: Input::Assembly, recipe: None }),
        Operand::Linker(_) => None,
    };
    Ok(flags.operands.iter().filter_map(job).collect())
}

fn link(jobs: &[Job], session: &Session, backend: Backend, flags: &Flags) -> Result<()> {
    let builder = &session.builder(backend, flags)?;
    let program = &flags.output_for(Path::new(""));
    let scratch = tempfile::tempdir()?;
    let objects: Vec<_> = (0..jobs.len()).map(|index| scratch.path().join(format!("{index}.o"))).collect();
    jobs.iter().try_for_each(|job| job.write_dependencies(program, builder, flags))?;
    let compile = |(job, object): (&Job, _)| run_tool(job.command(builder)?.args(["-c", "-o"]).arg(object));
    jobs.par_iter().zip(&objects).try_for_each(compile)?;

    let mut objects = objects.into_iter();
    let input = |operand: &Operand| match operand {
        Operand::Linker(word) => Some(word.clone()),
        Operand::C(_) | Operand::Assembly(_) => objects.next().map(OsString::from),
    };
    let mut inputs = flags.operands.iter().filter_map(input).collect();
    relink::finish_objects(&mut inputs, session, backend, scratch.path())?;
    run_tool(builder.link_command(&inputs, Linkage::Static)?.arg("-o").arg(program))
}

fn preprocess(builder: &Builder, flags: &Flags) -> Result<()> {
    let mut command = builder.original_command()?;
    command.arg("-E").args(&flags.dependencies);
    for operand in &flags.operands {
        match operand {
            Operand::C(path) => command.args(["-x", "c"]).arg(path).args(["-x", "none"]),
            Operand::Assembly(path) => command.arg(path),
            Operand::Linker(word) => command.arg(word),
        };
    }
    if let Some(output) = &flags.output {
        command.arg("-o").arg(output);
    }
    run_tool(&mut command)
}

/// Build systems ask questions such as `-dumpversion`, which the system's compiler answers.
fn answer_query(flags: &Flags) -> Result<()> {
    let is_query =
        |flag: &OsString| ["-v", "-dump", "-print"].iter().any(|start| flag.to_string_lossy().starts_with(start));
    if !flags.compiler.iter().any(is_query) {
        bad_usage("cc", "no input files");
    }
    run_tool(SystemCc::find()?.command().args(&flags.dialect).args(&flags.compiler))
}
