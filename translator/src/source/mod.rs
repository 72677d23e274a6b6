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
}

/// A range of bytes in a file.
#[derive(Debug, Clone)]
pub struct Location {
    pub file: Arc<SourceFile>,
    pub range: std::ops::Range<usize>,
}

impl SourceFile {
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
    /// The first line, from 1.
    pub fn line(&self) -> usize {
        self.file.bytes[..self.range.start].find_iter(b"\n").count() + 1
    }

    /// The first column, in characters from 1.
    pub fn column(&self) -> usize {
        self.file.bytes[self.file.line_start(self.range.start)..self.range.start].chars().count() + 1
    }

    pub fn bytes(&self) -> &[u8] {
        &self.file.bytes[self.range.clone()]
    }
}
