//! `accport check`

use std::fs;

use accport::diagnostic::{Diagnostic, fix};
use accport::driver::{Disk, Flags, replace_file};
use accport::source::SourceFile;
use anyhow::Result;

use super::args::{Check, bad_usage};
use super::session::{Session, read_sources};

pub fn check(arguments: &Check, flags: &Flags) -> Result<()> {
    if arguments.fix && arguments.inputs.iter().any(|input| input.as_os_str() == "-") {
        bad_usage("check", "--fix edits files, so it cannot take standard input");
    }
    let session = Session::new(&arguments.common, flags)?;
    let diagnose =
        || -> Result<_> { Ok(accport::check(read_sources(&arguments.inputs)?, &session.options, &Disk).diagnostics) };
    let mut diagnostics = diagnose()?;
    if arguments.fix && apply_fixes(&diagnostics)? {
        diagnostics = diagnose()?;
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
        let plural = if file.edit_count == 1 { "" } else { "s" };
        eprintln!("accport: made {} edit{plural} in {}", file.edit_count, file.original.path.display());
    }
    Ok(!fixed.is_empty())
}
