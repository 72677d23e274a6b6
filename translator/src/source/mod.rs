//! Source files, kept as the bytes that the user saved, and places in them.

use std::path::PathBuf;
use std::sync::Arc;

use bstr::ByteSlice;

/// The UTF-8 byte order mark, which may open a file.
pub const BOM: &[u8] = b"\xEF\xBB\xBF";

#[derive(Debug)]
pub struct SourceFile {
    /// As it was named on the command line or found by `#include`.
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    pub is_system: bool,
    /// Set if the translator made this text from the user's, as it does for a bare loop.
    pub derivation: Option<Derivation>,
}

#[derive(Debug)]
pub struct Derivation {
    pub original: Arc<SourceFile>,
    /// In order: where each copied piece starts in the new text, and its range in the original.
    pub pieces: Vec<(usize, std::ops::Range<usize>)>,
}

/// A range of bytes in a file.
#[derive(Debug, Clone)]
pub struct Location {
    pub file: Arc<SourceFile>,
    pub range: std::ops::Range<usize>,
    /// If the range invokes macros, and what is meant lies in their expansion: those macros, innermost first.
    pub macros: Vec<MacroFrame>,
}

/// A macro whose expansion holds some tokens.
#[derive(Debug, Clone)]
pub struct MacroFrame {
    pub name: String,
    /// The name in the `#define`.
    pub definition: Location,
}

impl SourceFile {
    pub fn new(path: impl Into<PathBuf>, bytes: impl Into<Vec<u8>>, is_system: bool) -> Self {
        SourceFile { path: path.into(), bytes: bytes.into(), is_system, derivation: None }
    }

    /// Where the text starts: after the byte order mark, if there is one.
    pub fn text_start(&self) -> usize {
        if self.bytes.starts_with(BOM) { BOM.len() } else { 0 }
    }

    /// The start of the line that holds `offset`.
    pub fn line_start(&self, offset: usize) -> usize {
        self.bytes[..offset].rfind_byte(b'\n').map_or(self.text_start().min(offset), |newline| newline + 1)
    }
}

impl Location {
    pub fn new(file: Arc<SourceFile>, range: std::ops::Range<usize>) -> Self {
        Location { file, range, macros: Vec::new() }
    }

    /// The same place in the file that the user saved. Text that the translator added shrinks to a point.
    pub fn original(&self) -> Location {
        let Some(Derivation { original, pieces }) = &self.file.derivation else { return self.clone() };
        let map = |offset: usize| {
            let piece = pieces[..pieces.partition_point(|(start, _)| *start <= offset)].last();
            piece.map_or(0, |(start, range)| range.end.min(range.start + offset - start))
        };
        Location::new(original.clone(), map(self.range.start)..map(self.range.end))
    }

    /// The first line, from 1.
    pub fn line(&self) -> usize {
        let Location { file, range, .. } = self.original();
        file.bytes[..range.start].find_iter(b"\n").count() + 1
    }

    /// The first column, in characters from 1.
    pub fn column(&self) -> usize {
        let Location { file, range, .. } = self.original();
        file.bytes[file.line_start(range.start)..range.start].chars().count() + 1
    }

    pub fn bytes(&self) -> &[u8] {
        &self.file.bytes[self.range.clone()]
    }
}
