//! Parses preprocessed C, with lang-c, and its directives into the typed program.
//!
//! [`outline`] splits the tokens into top-level items, [`syntax`] has lang-c parse one, and [`typer`] resolves its names
//! and types, reading each [`directive`] as it gets there.

pub mod codes;
mod directive;
mod failure;
mod fragment;
mod limits;
mod literal;
mod outline;
mod suggestion;
mod syntax;
#[cfg(test)]
mod tests;
mod tokens;
mod typer;

pub use self::directive::grammar::directives;
use std::path::Path;

use self::fragment::Fragment;
use self::tokens::Tokens;
use self::typer::{Program, Typer};
use crate::diagnostic::Diagnostic;
use crate::preprocess::{self, FileReader, Preprocessed};
use crate::program::Unit;
use crate::source::SourceFile;

/// Preprocesses and parses one file. A file that holds only statements is first wrapped in a function, whose
/// parameters are inferred or declared in `assumptions`; the unit's main file is then that longer text.
///
/// After an error the unit holds whatever could be understood, so that later stages can report their findings too.
pub fn parse(
    path: &Path,
    bytes: Vec<u8>,
    options: &preprocess::Options,
    assumptions: &[String],
    reader: &dyn FileReader,
    diagnostics: &mut Vec<Diagnostic>,
) -> Unit {
    let read = |file, diagnostics: &mut Vec<_>| {
        let mut found = Vec::new();
        let text = preprocess::preprocess_file(file, options, reader, &mut found);
        let (program, fragment) = analyse(&text, &mut found);
        diagnostics.extend(found);
        let Program { functions, records, globals, variable_count, syntax } = program;
        let (links, messages) = Default::default();
        (Unit { text, functions, records, globals, variable_count, syntax, links, messages }, fragment)
    };
    let mut found = Vec::new();
    let (unit, fragment) = read(SourceFile::new(path, bytes, false), &mut found);
    let Some(fragment) = fragment else {
        diagnostics.extend(found);
        return unit;
    };
    let Some(wrapped) = fragment.wrap(assumptions, |draft, faults| read(draft, faults).0, diagnostics) else {
        return unit;
    };
    let (mut unit, _) = read(wrapped, diagnostics);
    unit.syntax.is_bare_loop = true;
    unit
}

/// The program is empty if the text is a fragment, or is no C at all. `diagnostics` has the preprocessor's findings.
fn analyse(text: &Preprocessed, diagnostics: &mut Vec<Diagnostic>) -> (Program, Option<Fragment>) {
    let (tokens, main) = (Tokens::new(text), &text.files()[0]);
    if let Some(error) = failure::other_language(main) {
        *diagnostics = vec![error];
        return Default::default();
    }
    if let Some(bracket) = tokens.unmatched {
        diagnostics.push(failure::unmatched_bracket(&tokens, bracket));
        return Default::default();
    }
    let items = outline::items(&tokens);
    if let Some(fragment) = main.derivation.is_none().then(|| fragment::find(&tokens, &items)).flatten() {
        return (Program::default(), Some(fragment));
    }
    let about_headers = [preprocess::codes::MISSING_HEADER.name, preprocess::codes::CUDA_LIBRARY.name];
    let lacks_header = diagnostics.iter().any(|found| about_headers.contains(&found.code.name));
    let (program, found) = Typer::run(&tokens, &items, lacks_header);
    diagnostics.extend(found);
    (program, None)
}
