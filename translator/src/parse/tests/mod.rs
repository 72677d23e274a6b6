//! Tests of the front end on text in memory.

mod directives;
mod fragments;
mod language;

use std::path::Path;

use crate::diagnostic::Diagnostic;
use crate::preprocess::{FileReader, Options};
use crate::program::{Stmt, Unit};

/// Has one system header of any name, which also holds things that are not C.
struct Library;

impl FileReader for Library {
    fn read(&self, path: &Path) -> std::io::Result<Vec<u8>> {
        let header = "typedef unsigned long size_t; double fabs(double); int unparsed = @;
            typedef struct stream FILE; struct stream { FILE *next; size_t size; }; int (*handler)(FILE *);
            struct unused { int member; };";
        if path.starts_with("/system") { Ok(header.into()) } else { Err(std::io::ErrorKind::NotFound.into()) }
    }
}

fn parse_assuming(source: &str, assumptions: &[&str]) -> (Unit, Vec<Diagnostic>) {
    let options = Options { system_dirs: vec!["/system".into()], ..Options::default() };
    let assumptions: Vec<_> = assumptions.iter().map(|&assumption| assumption.to_owned()).collect();
    let mut diagnostics = Vec::new();
    let unit = crate::workers(1)
        .install(|| super::parse("case.c".as_ref(), source.into(), &options, &assumptions, &Library, &mut diagnostics));
    (unit, diagnostics)
}

/// Each diagnostic as `code: marked text`.
fn faults(source: &str) -> Vec<String> {
    let describe =
        |found: Diagnostic| format!("{}: {}", found.code.name, String::from_utf8_lossy(found.location.bytes()));
    parse_assuming(source, &[]).1.into_iter().map(describe).collect()
}

fn valid(source: &str) -> Unit {
    let (unit, diagnostics) = parse_assuming(source, &[]);
    assert_eq!(diagnostics.iter().map(|found| &found.message).collect::<Vec<_>>(), [""; 0], "in {source}");
    unit
}

/// The statements of the function `f`.
fn statements(unit: &Unit) -> &[Stmt] {
    unit.functions.iter().find(|function| function.name == "f").unwrap().body.as_ref().unwrap().as_slice()
}
