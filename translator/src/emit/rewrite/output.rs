//! The text being written. It mends the seams between the user's bytes and new ones: tokens must not merge, a
//! preprocessor line must be a line, and nothing may be swallowed by a `//` comment.

use std::sync::Arc;

use bstr::{BString, ByteSlice};

use super::trivia::leading_space;
use crate::emit::c::string_literal;
use crate::preprocess::lex::{lexemes, would_merge};
use crate::source::{Location, SourceFile};

pub struct Output {
    bytes: Vec<u8>,
    /// Where the text starts, after any byte order mark.
    start: usize,
    line_end: &'static [u8],
    seam: Seam,
    numbering: Option<Numbering>,
}

/// What was written last.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Seam {
    Source,
    /// The end of one of the user's preprocessor lines, which only the rest of that line may follow.
    SourceLine,
    New,
    /// New text that ends in a preprocessor line or a `//` comment.
    NewLine,
    /// Nothing, in place of something.
    Removal,
}

#[derive(Default)]
struct Numbering {
    /// The file and line that the compiler takes some offset of the output for.
    known: Option<(Arc<SourceFile>, usize, usize)>,
    is_in_step: bool,
}

impl Output {
    pub fn file(file: &SourceFile, is_numbered: bool) -> Output {
        let is_crlf = file.bytes.lines_with_terminator().next().is_some_and(|line| line.ends_with(b"\r\n"));
        let start = file.text_start();
        let line_end: &[u8] = if is_crlf { b"\r\n" } else { b"\n" };
        let numbering = is_numbered.then(Numbering::default);
        Output { bytes: file.bytes[..start].to_vec(), start, line_end, seam: Seam::Source, numbering }
    }

    pub fn excerpt(indentation: &str) -> Output {
        Output { bytes: indentation.into(), start: 0, line_end: b"\n", seam: Seam::Source, numbering: None }
    }

    pub fn finish(self) -> BString {
        self.bytes.into()
    }

    /// Copies the user's bytes.
    pub fn source(&mut self, mut text: &[u8]) {
        if text.is_empty() {
            return;
        }
        if !matches!(self.seam, Seam::Source | Seam::SourceLine) {
            let rest = &text[leading_space(text).len()..];
            let after_line = rest.strip_prefix(b"\n").or(rest.strip_prefix(b"\r\n"));
            match (self.seam, after_line) {
                (Seam::Removal, Some(after_line)) if self.is_line_blank() => {
                    self.trim_line();
                    text = after_line;
                }
                (Seam::Removal, Some(_)) => self.trim_line(),
                (Seam::Removal, None) if self.is_line_blank() || matches!(self.bytes[..], [.., b' ' | b'(']) => {
                    text = rest
                }
                (Seam::NewLine, None) if !rest.starts_with(b"//") => {
                    self.new_line(&self.indentation());
                    text = rest;
                }
                _ => {}
            }
            self.separate(text);
        }
        self.bytes.extend_from_slice(text);
        self.seam = Seam::Source;
    }

    /// Writes new text, whose lines after the first take `indentation`.
    pub fn text(&mut self, text: &[u8], indentation: &str) {
        if text.is_empty() {
            return;
        }
        let must_break = matches!(self.seam, Seam::SourceLine | Seam::NewLine) || is_preprocessor_line(text);
        if must_break && !text.starts_with(b"\n") && !self.is_line_blank() {
            self.new_line(indentation);
        }
        self.separate(text);
        let mut last: &[u8] = b"";
        for (index, line) in text.split_str("\n").enumerate() {
            if index > 0 {
                self.trim_line();
                self.bytes.extend_from_slice(self.line_end);
                self.bytes.extend_from_slice(if last.ends_with(b"\\") { b"" } else { indentation.as_bytes() });
            }
            self.bytes.extend_from_slice(line);
            last = line;
        }
        let code_end = lexemes(last).last().map_or(0, |token| token.range.end);
        let is_closed = is_preprocessor_line(last) || last[code_end..].contains_str("//");
        self.depart(if is_closed { Seam::NewLine } else { Seam::New });
    }

    /// Goes on with a line of tokens, even a preprocessor line.
    pub fn token(&mut self, text: &[u8]) {
        self.separate(text);
        self.bytes.extend_from_slice(text);
        self.depart(Seam::New);
    }

    pub fn space(&mut self) {
        if !self.is_line_blank() && !self.bytes.ends_with(b" ") {
            self.bytes.push(b' ');
        }
    }

    /// Writes whole lines as they are, starting on a line of their own.
    pub fn lines(&mut self, lines: &[u8]) {
        self.new_line("");
        for line in lines.lines() {
            self.bytes.extend_from_slice(line);
            self.bytes.extend_from_slice(self.line_end);
        }
    }

    /// Starts a line, unless the present one is blank, and indents it.
    pub fn new_line(&mut self, indentation: &str) {
        let is_blank = self.is_line_blank();
        self.trim_line();
        if !is_blank {
            self.bytes.extend_from_slice(self.line_end);
        }
        self.bytes.extend_from_slice(indentation.as_bytes());
        self.depart(Seam::New);
    }

    /// Before a token of the user's that must start its line.
    pub fn before_source_line(&mut self) {
        if self.seam != Seam::Source && !self.is_line_blank() {
            self.new_line(&self.indentation());
        }
    }

    pub fn after_source_line(&mut self) {
        self.seam = Seam::SourceLine;
    }

    /// Lets nothing more onto the present line.
    pub fn close_line(&mut self) {
        self.depart(Seam::NewLine);
    }

    pub fn is_line_closed(&self) -> bool {
        matches!(self.seam, Seam::NewLine | Seam::SourceLine)
    }

    /// Notes that something is left out, so that the white space after it can go too.
    pub fn removal(&mut self) {
        self.depart(if self.is_line_closed() { Seam::NewLine } else { Seam::Removal });
    }

    /// If lines are numbered, makes the compiler take what comes next for the text at `location`.
    pub fn number(&mut self, location: impl FnOnce() -> Location) {
        let Some(Numbering { known, is_in_step: false }) = &self.numbering else { return };
        let location = location();
        let line = location.line();
        let is_right = known.as_ref().is_some_and(|(file, known_line, offset)| {
            Arc::ptr_eq(file, &location.file) && known_line + self.bytes[*offset..].find_iter("\n").count() == line
        });
        if !is_right || self.is_line_closed() {
            let indentation = self.indentation();
            let path = string_literal(location.file.path.as_os_str().as_encoded_bytes());
            self.lines(format!("#line {line} {path}").as_bytes());
            self.bytes.extend_from_slice(indentation.as_bytes());
            self.seam = Seam::Source;
        }
        self.numbering = Some(Numbering { known: Some((location.file, line, self.bytes.len())), is_in_step: true });
    }

    /// That of the present line.
    pub fn indentation(&self) -> String {
        leading_space(self.line()).to_str_lossy().into_owned()
    }

    pub fn is_line_blank(&self) -> bool {
        let last = self.bytes[self.start..].iter().rfind(|byte| !matches!(byte, b' ' | b'\t'));
        last.is_none_or(|&byte| byte == b'\n')
    }

    fn line(&self) -> &[u8] {
        &self.bytes[self.bytes.rfind_byte(b'\n').map_or(self.start, |newline| newline + 1)..]
    }

    fn trim_line(&mut self) {
        while self.bytes.pop_if(|byte| matches!(byte, b' ' | b'\t')).is_some() {}
    }

    fn separate(&mut self, next: &[u8]) {
        if would_merge(&self.bytes[self.start..], next) {
            self.bytes.push(b' ');
        }
    }

    /// Notes that the output no longer simply follows the user's text.
    fn depart(&mut self, seam: Seam) {
        self.seam = seam;
        if let Some(numbering) = &mut self.numbering {
            numbering.is_in_step = false;
        }
    }
}

fn is_preprocessor_line(text: &[u8]) -> bool {
    text[leading_space(text).len()..].starts_with(b"#")
}
