//! Builds a file from new lines and pieces of the user's, and remembers where each piece came from.

use std::ops::Range;
use std::sync::Arc;

use bstr::ByteSlice;

use crate::source::{Derivation, SourceFile};

const WIDTH: usize = 100;

/// Puts text in place of a range of the user's file.
pub type Edit = (Range<usize>, &'static str);

pub struct Splicer<'f> {
    original: &'f Arc<SourceFile>,
    bytes: Vec<u8>,
    pieces: Vec<(usize, Range<usize>)>,
    line_end: &'static str,
    indentation: &'static str,
}

impl<'f> Splicer<'f> {
    /// Takes its line ends and its indentation from the text after `start`.
    pub fn new(original: &'f Arc<SourceFile>, start: usize) -> Self {
        let code = &original.bytes[start..];
        let line_end = if code.contains_str("\r\n") { "\r\n" } else { "\n" };
        let margins =
            || code.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with(b"#")).map(margin);
        let least = margins().min().unwrap_or(0);
        let indentation = match margins().filter(|&margin| margin > least).min() {
            _ if code.contains_str("\n\t") => "\t",
            Some(next) if next == least + 2 => "  ",
            _ => "    ",
        };
        Splicer { original, bytes: Vec::new(), pieces: Vec::new(), line_end, indentation }
    }

    pub fn copy(&mut self, range: Range<usize>) {
        self.pieces.push((self.bytes.len(), range.clone()));
        self.bytes.extend(&self.original.bytes[range]);
    }

    pub fn lines(&mut self, text: &str) {
        for line in text.split('\n') {
            self.bytes.extend([line, self.line_end].concat().bytes());
        }
    }

    pub fn blank_line_if(&mut self, is_wanted: bool) {
        if is_wanted {
            self.lines("");
        }
    }

    pub fn indented_lines(&mut self, lines: &[String]) {
        lines.iter().for_each(|line| self.lines(&format!("{}{line}", self.indentation)));
    }

    /// Breaks a long parameter list, under its first parameter.
    pub fn signature(&mut self, signature: &str) {
        let margin = " ".repeat(signature.find('(').map_or(0, |open| open + 1));
        let mut line = String::new();
        for part in signature.split_inclusive(", ") {
            if line.len() + part.len() > WIDTH && !line.is_empty() {
                self.lines(std::mem::replace(&mut line, margin.clone()).trim_end());
            }
            line.push_str(part);
        }
        self.lines(&line);
    }

    /// Copies the file from `start` on, one level in. `edits` are in order. A line that they leave blank is dropped.
    pub fn indented_copy(&mut self, start: usize, edits: &[Edit]) {
        let original = self.original;
        let code = original.bytes[start..].trim_ascii_end();
        let is_code = |line: &&[u8]| !line.trim().is_empty() && !line.trim_start().starts_with(b"#");
        let common = code.lines().filter(is_code).map(margin).min().unwrap_or(0);
        let (mut next, mut is_continued, mut is_first) = (start, false, true);
        for line in code.lines_with_terminator() {
            let (mut from, end) = (next, next + line.len());
            next = end;
            let (length_before, pieces_before) = (self.bytes.len(), self.pieces.len());
            if !is_continued && !line.trim().is_empty() {
                self.bytes.extend(self.indentation.bytes());
                from += margin(line).min(common);
            }
            let mut is_edited = false;
            for (range, new) in edits.iter().filter(|(range, _)| range.start < end && range.end >= end - line.len()) {
                self.copy(from..range.start.max(from));
                self.bytes.extend(new.bytes());
                (from, is_edited) = (range.end.clamp(from, end), true);
            }
            self.copy(from..end);
            if (is_edited || is_first) && self.bytes[length_before..].trim().is_empty() {
                self.bytes.truncate(length_before);
                self.pieces.truncate(pieces_before);
            } else {
                is_first = false;
            }
            is_continued = line.trim_end().ends_with(b"\\");
        }
        self.lines("");
    }

    pub fn finish(self) -> SourceFile {
        let derivation = Some(Derivation { original: self.original.clone(), pieces: self.pieces });
        SourceFile { path: self.original.path.clone(), bytes: self.bytes, is_system: false, derivation }
    }
}

fn margin(line: &[u8]) -> usize {
    line.len() - line.trim_ascii_start().len()
}
