//! Parses preprocessed C, with lang-c, and its directives into the typed program.

pub mod codes;

use std::path::Path;

use crate::diagnostic::Diagnostic;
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
    assumptions: &[String],
    reader: &dyn FileReader,
    diagnostics: &mut Vec<Diagnostic>,
) -> Unit {
    todo!()
}
