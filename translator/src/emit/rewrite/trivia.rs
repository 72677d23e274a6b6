//! The comments, blank lines and indentation around the user's tokens.

use std::collections::BTreeMap;
use std::ops::Range;

use bstr::{BString, ByteSlice};

use super::Rewriter;
use crate::preprocess::lex::Lexer;
use crate::preprocess::{Span, TokenKind};
use crate::source::SourceFile;

impl Rewriter<'_> {
    /// The comments and blank lines (as empty strings) on the lines between the previous token and the span.
    pub fn lines_before(&self, span: Span) -> Vec<BString> {
        let mut lines = Vec::new();
        if self.text.tokens_in(span).is_empty() {
            return lines;
        }
        let region = self.text.enclosing_file(Span::of_token(span.start));
        let piece = self.text.piece(region, span.start);
        let Some(extent) = piece.text.filter(|_| piece.tokens.start == span.start) else { return lines };
        let inclusion = self.text.inclusion(extent.inclusion);
        let file = &inclusion.file;
        let is_first = span.start == self.text.region(region).tokens.start;
        let previous = if is_first { None } else { self.text.piece(region, span.start - 1).text };
        let start = previous.map_or(file.text_start(), |previous| previous.end.min(extent.start) as usize);
        let mut lexer = Lexer::new(&file.bytes[..extent.start as usize], start);
        let mut has_line = previous.is_none() || lexer.next_line();
        while has_line {
            let start = lexer.position;
            if let Ok(index) = inclusion.lines.binary_search_by_key(&start, |line| line.range.start) {
                lexer.position = inclusion.lines[index].range.end;
                continue;
            }
            lines.extend(std::iter::from_fn(|| lexer.comment()).map(|range| comment_text(file, range)));
            has_line = lexer.next_line();
            if has_line && file.bytes[start..lexer.position].trim_ascii().is_empty() {
                lines.push(BString::default());
            }
        }
        lines
    }

    /// The comment that follows the span on its last line.
    pub fn comment_after(&self, span: Span) -> Option<BString> {
        self.text.tokens_in(span).last()?;
        let piece = self.text.piece(self.text.enclosing_file(Span::of_token(span.end - 1)), span.end - 1);
        let extent = piece.text.filter(|_| piece.tokens.end == span.end)?;
        let file = &self.text.inclusion(extent.inclusion).file;
        let mut lexer = Lexer::new(&file.bytes, extent.end as usize);
        let first = lexer.comment()?;
        let end = std::iter::from_fn(|| lexer.comment()).last().map_or(first.end, |last| last.end);
        lexer.token().is_none().then(|| comment_text(file, first.start..end))
    }

    /// The white space that starts the span's first line of C. Pragmas alone take that of the code around them.
    pub fn indentation(&self, span: Span) -> String {
        let mut is_in_directive = false;
        let code = (span.start..self.text.token_count()).find(|&token| {
            let kind = self.text.kind(token);
            let was_in_directive = is_in_directive;
            is_in_directive = kind == TokenKind::DirectiveStart || is_in_directive && kind != TokenKind::DirectiveEnd;
            !was_in_directive && !is_in_directive && kind != TokenKind::Pragma
        });
        let Some(token) = code else { return String::new() };
        let piece = self.text.piece(self.text.enclosing_file(Span::of_token(token)), token);
        let Some(extent) = piece.text else { return String::new() };
        let indentation = indentation_at(&self.text.inclusion(extent.inclusion).file, extent.start as usize);
        let ends_block = token >= span.end && piece.region.is_none() && self.text.token(token) == b"}";
        indentation.to_str_lossy().into_owned() + if ends_block { &self.indent_unit } else { "" }
    }
}

/// The commonest step of indentation after a `{`; four spaces if the file does not show one.
pub fn indent_unit(text: &[u8]) -> String {
    let lines: Vec<&[u8]> = text.lines().filter(|line| !matches!(line.trim_ascii(), [] | [b'#', ..])).collect();
    let mut counts = BTreeMap::<&[u8], usize>::new();
    for pair in lines.windows(2).filter(|pair| pair[0].trim_ascii_end().ends_with(b"{")) {
        if let Some(step @ (b"\t" | b"  " | b"   " | b"    " | b"        ")) =
            leading_space(pair[1]).strip_prefix(leading_space(pair[0]))
        {
            *counts.entry(step).or_default() += 1;
        }
    }
    counts
        .into_iter()
        .max_by_key(|&(_, count)| count)
        .map_or("    ".into(), |(step, _)| step.to_str_lossy().into_owned())
}

/// The start of the first line after the comments that open the file, and after the blank lines that follow them.
pub fn after_opening_comment(file: &SourceFile) -> usize {
    let mut top = file.text_start();
    let mut lexer = Lexer::new(&file.bytes, top);
    let mut has_comment = false;
    let mut has_ended = false;
    loop {
        let is_comment = lexer.comment().is_some();
        if is_comment && has_ended || lexer.token().is_some() || !lexer.next_line() {
            return top;
        }
        has_ended |= has_comment && !is_comment;
        has_comment |= is_comment;
        top = lexer.position;
    }
}

/// Ends lines with `\n`, and takes as much of `indentation` as they have from all but the first.
pub fn dedent(text: &[u8], indentation: &[u8]) -> BString {
    let mut result = BString::default();
    for (index, line) in text.lines().enumerate() {
        // After a splice, white space may be part of a string.
        let is_verbatim = index == 0 || result.ends_with(b"\\");
        let shared = line.iter().zip(indentation).take_while(|(a, b)| a == b && !is_verbatim).count();
        result.extend((index > 0).then_some(b'\n'));
        result.extend_from_slice(&line[shared..]);
    }
    result
}

pub fn leading_space(line: &[u8]) -> &[u8] {
    &line[..line.find_not_byteset(" \t").unwrap_or(line.len())]
}

fn indentation_at(file: &SourceFile, offset: usize) -> &[u8] {
    leading_space(&file.bytes[file.line_start(offset)..])
}

fn comment_text(file: &SourceFile, range: Range<usize>) -> BString {
    dedent(&file.bytes[range.clone()], indentation_at(file, range.start))
}
