//! Checks that the cases which run use every directive, every clause of each, and every routine of openacc.h.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use bstr::ByteSlice;

use crate::case::Case;

pub fn check() -> Result<()> {
    let runs = |case: &Case| ["error", "build only", "fails"].iter().all(|key| case.notes(key).is_empty());
    let cases: Vec<_> = Case::all()?.into_iter().filter(runs).collect();
    let code = String::from_iter(cases.iter().map(|case| case.text.to_str_lossy())).replace("\\\n", " ");
    let pragmas: Vec<_> = code.lines().filter_map(|line| line.trim_start().strip_prefix("#pragma acc ")).collect();

    let mut missing = Vec::new();
    for (directive, clauses) in accport::parse::directives() {
        let uses: Vec<_> = pragmas.iter().filter_map(|pragma| pragma.strip_prefix(directive)).collect();
        missing.extend(uses.is_empty().then(|| directive.to_owned()));
        // A combined construct has the clauses of its two parts.
        if !directive.ends_with(" loop") {
            let used: BTreeSet<_> = uses.into_iter().flat_map(words).collect();
            let unused = clauses.into_iter().filter(|clause| !used.contains(clause));
            missing.extend(unused.map(|clause| format!("{directive} {clause}")));
        }
    }
    let called: BTreeSet<_> = routines(&code).collect();
    missing.extend(routines(accport_runtime::OPENACC_H).filter(|name| !called.contains(name)).map(String::from));
    ensure!(missing.is_empty(), "no case uses {}", missing.join(", "));
    Ok(())
}

fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
}

/// The `acc_` names that a parenthesis follows.
fn routines(code: &str) -> impl Iterator<Item = &str> {
    code.split('(').filter_map(|before| words(before).next_back()).filter(|name| name.starts_with("acc_"))
}
