//! Source files, kept as the bytes that the user saved, and places in them.

use std::path::PathBuf;
use std::sync::Arc;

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

impl Location {
    /// The first line, from 1.
    pub fn line(&self) -> usize {
        todo!()
    }

    /// The first column, from 1.
    pub fn column(&self) -> usize {
        todo!()
    }
}
