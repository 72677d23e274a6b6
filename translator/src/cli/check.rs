//! `accport check`

use std::fs;

use accport::Source;
use accport::diagnostic::{Diagnostic, count, fix};
use accport::driver::{Disk, Flags, replace_file};
use accport::source::SourceFile;
use anyhow::Result;

use super::args::{Check, bad_usage};
use super::project::read_sources;
use super::session::Session;

pub fn check(arguments: &Check, flags: Flags) -> Result<()> {
    if arguments.fix && arguments.inputs.paths.iter().any(|input| input.as_os_str() == "-") {
        bad_usage("check", "--fix edits files, so it cannot take standard input");
    }
    let (session, project) = Session::open(&arguments.common, &arguments.inputs, flags)?;
    let diagnose = |sources: &[Source]| {
        session.with_progress(sources, || accport::check(sources.to_vec(), &session.options, &Disk).diagnostics)
    };
    let mut diagnostics = diagnose(&project.sources);
    if arguments.fix && apply_fixes(&diagnostics)? {
        diagnostics = diagnose(&read_sources(project.sources.iter().map(|source| &*source.path))?);
    }
    session.report(diagnostics, arguments.format)
}

/// True if any file changed.
fn apply_fixes(diagnostics: &[Diagnostic]) -> Result<bool> {
    // The edits' offsets are only good for the very bytes that were checked.
    let may_edit = |file: &SourceFile| !file.is_system && fs::read(&file.path).is_ok_and(|bytes| bytes == file.bytes);
    let fixed = fix::apply(diagnostics, may_edit);
    for file in &fixed {
        replace_file(&file.original.path.canonicalize()?, &file.bytes)?;
        eprintln!("accport: made {} in {}", count(file.edit_count, "edit"), file.original.path.display());
    }
    Ok(!fixed.is_empty())
}
