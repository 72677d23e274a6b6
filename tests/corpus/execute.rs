//! Builds a case on one backend, runs it, and compares what it prints.

use std::fs;

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;

use crate::case::{Case, output};
use crate::support::command;

pub fn check(case: &Case, backend: &str, options: &[&str]) -> Result<()> {
    let accport = |verb| case.accport(&[&[verb, "--backend", backend], options].concat());
    let errors = case.errors_on(backend);
    if !errors.is_empty() {
        let refusal = output(&mut accport("run"), 1)?.stderr;
        return errors.iter().try_for_each(|code| mentions(&refusal, &format!("error[{code}]")));
    }
    if !case.notes("build only").is_empty() {
        let scratch = tempfile::tempdir()?;
        return output(accport("cc").args(["-c", "-o"]).arg(scratch.path().join("case.o")), 0).map(drop);
    }
    let failures = case.notes("fails");
    if !failures.is_empty() {
        let run = accport("run").output()?;
        ensure!(!run.status.success(), "expected an error, got {}", run.status);
        return failures.iter().try_for_each(|message| mentions(&run.stderr, message));
    }

    let run = output(accport("run").env("ACCPORT_PROFILE", "1"), 0)?;
    compare(&run.stdout, &expected_output(case)?)?;
    ensure!(
        case.notes("kernel").is_empty() || run.stderr.fields().any(is_position),
        "the profile shows no kernel:\n{}",
        run.stderr.as_bstr()
    );
    Ok(())
}

/// The `.out` file beside the case, or else the output of its plain serial build.
fn expected_output(case: &Case) -> Result<Vec<u8>> {
    let recorded = case.path.with_extension("out");
    if recorded.exists() {
        return Ok(fs::read(recorded)?);
    }
    let scratch = tempfile::tempdir()?;
    let program = scratch.path().join("serial");
    let flags = case.words("flags").into_iter().filter(|flag| !flag.starts_with("--"));
    let mut cc = command("cc", case.folder());
    cc.args(case.inputs()).args(flags).args(["-w", "-ffp-contract=off", "-lm", "-o"]).arg(&program);
    output(&mut cc, 0).context("the serial build failed; a case that calls acc_* routines needs a .out file")?;
    Ok(output(&mut command(program, case.folder()), 0).context("the serial build's run failed")?.stdout)
}

fn compare(actual: &[u8], expected: &[u8]) -> Result<()> {
    ensure!(!expected.is_empty(), "a case must print something");
    let lines = |text| <[u8]>::lines_with_terminator(text).map(|line| Some(line.as_bstr())).chain([None]);
    match lines(actual).zip(lines(expected)).enumerate().find(|(_, (actual, expected))| actual != expected) {
        Some((index, (actual, expected))) => {
            let (actual, expected) = (actual.unwrap_or_default(), expected.unwrap_or_default());
            bail!("line {} of the output\n       is {actual:?}\nshould be {expected:?}", index + 1)
        }
        None => Ok(()),
    }
}

fn mentions(stderr: &[u8], text: &str) -> Result<()> {
    ensure!(stderr.contains_str(text), "expected `{text}` in:\n{}", stderr.as_bstr());
    Ok(())
}

/// `file:line`
fn is_position(word: &[u8]) -> bool {
    let is_source = |file: &[u8]| file.ends_with(b".c") || file.ends_with(b".h");
    word.rsplit_once_str(":")
        .is_some_and(|(file, line)| is_source(file) && line.first().is_some_and(u8::is_ascii_digit))
}
