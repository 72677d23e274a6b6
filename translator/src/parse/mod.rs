//! Parses preprocessed C, with lang-c, and its directives into the typed program.
//!
//! [`outline`] splits the tokens into top-level items, [`syntax`] has lang-c parse one, and [`typer`] resolves its names
//! and types, reading each [`directive`] as it gets there.

pub mod codes;
mod directive;
mod failure;
mod limits;
mod literal;
mod outline;
mod suggestion;
mod syntax;
mod tokens;
mod typer;

use std::path::Path;

use self::tokens::Tokens;
use self::typer::{Program, Typer};
use crate::diagnostic::{Diagnostic, has_errors};
use crate::preprocess::{self, FileReader};
use crate::program::Unit;

/// Preprocesses and parses one file. A file that holds only statements is first wrapped in a function, whose
/// parameters are inferred or declared in `assumptions`; the unit's main file is then that longer text.
///
/// After an error the unit holds whatever could be understood, so that later stages can report their findings too.
pub fn parse(
    path: &Path,
    bytes: Vec<u8>,
    options: &preprocess::Options,
    _assumptions: &[String],
    reader: &dyn FileReader,
    diagnostics: &mut Vec<Diagnostic>,
) -> Unit {
    let mut found = Vec::new();
    let text = preprocess::preprocess(path, bytes, options, reader, &mut found);
    let tokens = Tokens::new(&text);
    let mut program = Program::default();
    if let Some(error) = failure::other_language(&text.files()[0]) {
        found = vec![error];
    } else if let Some(bracket) = tokens.unmatched {
        found.push(failure::unmatched_bracket(&tokens, bracket));
    } else {
        let (typed, faults) = Typer::run(&tokens, &outline::items(&tokens), has_errors(&found));
        program = typed;
        found.extend(faults);
    }
    diagnostics.extend(found);
    let Program { functions, records, globals, variable_count } = program;
    Unit { text, functions, records, globals, variable_count }
}
