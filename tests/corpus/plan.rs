//! Checks what `accport check` says of a case: its errors, its warnings, and the mapping of each kernel.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use serde_json::Value;

use crate::case::{Case, note, output};
use crate::support::is_blessing;

pub fn check(case: &Case) -> Result<()> {
    let errors = BTreeSet::from_iter(case.words("error"));
    let report = output(&mut case.accport(&["check", "--remarks", "--format", "json"]), (!errors.is_empty()).into())?;
    let diagnostics: Vec<Value> = serde_json::from_slice(&report.stdout)?;
    let select = |field: &str, value: &str, shown: &str| -> Vec<String> {
        let selected = diagnostics.iter().filter(|diagnostic| diagnostic[field] == value);
        selected.filter_map(|diagnostic| diagnostic[shown].as_str().map(String::from)).collect()
    };

    if errors.is_empty() {
        check_kernels(case, &select("code", "mapping", "message"))?;
    }
    let found = BTreeSet::from_iter(select("severity", "error", "code"));
    ensure!(found == errors, "expected the errors {errors:?}, got {found:?}");

    let expectations = case.notes("expect");
    for expectation in &expectations {
        check_finding(expectation, &diagnostics)?;
    }
    let warnings = select("severity", "warning", "message");
    let may_warn = !expectations.is_empty() || !errors.is_empty() || case.text.contains_str("warnings allowed");
    ensure!(may_warn || warnings.is_empty(), "unexpected warnings: {warnings:#?}");
    Ok(())
}

/// `LINE NAME`: an error or a warning names NAME, within three lines of LINE.
fn check_finding(expectation: &str, diagnostics: &[Value]) -> Result<()> {
    let mut words = expectation.split_whitespace();
    let (line, name) = words.next().zip(words.next()).context("write `// expect: LINE NAME`")?;
    let line: u64 = line.parse()?;
    let matches = |diagnostic: &Value| {
        let message = diagnostic["message"].as_str().unwrap_or_default();
        diagnostic["severity"] != "remark"
            && diagnostic["location"]["line"].as_u64().is_some_and(|at| at.abs_diff(line) <= 3)
            && message.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name)
    };
    ensure!(diagnostics.iter().any(matches), "no error or warning names `{name}` near line {line}");
    Ok(())
}

fn check_kernels(case: &Case, summaries: &[String]) -> Result<()> {
    let expected = case.notes("kernel");
    if expected != summaries && is_blessing() {
        return Ok(fs::write(&case.path, with_kernel_notes(case, summaries))?);
    }
    let listing = |summaries: &[String]| String::from_iter(summaries.iter().map(|text| format!("\n// kernel: {text}")));
    ensure!(expected == summaries, "the file says{}\nbut the kernels are{}", listing(&expected), listing(summaries));
    Ok(())
}

/// Rewrites the `// kernel:` lines where they stand. New ones go at the end, where they move no line of code.
fn with_kernel_notes(case: &Case, summaries: &[String]) -> Vec<u8> {
    let mut notes = summaries.iter().map(|summary| format!("// kernel: {summary}\n"));
    let mut text = Vec::new();
    for line in case.text.lines_with_terminator() {
        if note(line, "kernel").is_none() {
            text.extend(line);
        } else if let Some(new) = notes.next() {
            text.extend(&line[..line.len() - line.trim_start().len()]);
            text.extend(new.bytes());
        }
    }
    if case.notes("kernel").is_empty() || !text.ends_with(b"\n") {
        text.push(b'\n');
    }
    text.extend(notes.flat_map(String::into_bytes));
    text
}
