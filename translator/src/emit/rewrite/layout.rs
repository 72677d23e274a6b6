//! Breaks a macro's expansion into lines, one statement to each.

use std::collections::HashMap;

use crate::preprocess::{Preprocessed, Span, TokenKind};

/// The tokens that start a line, each with its depth of indentation.
pub fn line_starts(text: &Preprocessed, span: Span) -> HashMap<u32, usize> {
    let mut starts = HashMap::new();
    // The open brackets. A block has the depth of its header.
    let mut open: Vec<Option<usize>> = Vec::new();
    let mut depth = 0;
    let mut header = None;
    let mut is_after_header = false;
    for token in span.start..span.end {
        let word = text.token(token);
        let previous = if token > span.start { text.token(token - 1) } else { b"" };
        let is_among_statements = open.iter().all(Option::is_some);
        let block_depth = open.last().copied().flatten().map_or(0, |header| header + 1);
        let is_after_pragma = token > span.start && ends_pragma(text.kind(token - 1));
        let starts_line = match (previous, word) {
            _ if !is_among_statements => false,
            (_, b"}") => {
                depth = block_depth.saturating_sub(1);
                true
            }
            (b"}", b"else" | b"while" | b";" | b",") | (b"else", b"if") => false,
            (b";" | b"{" | b"}", _) => {
                depth = block_depth;
                true
            }
            (_, b"{" | b";") => false,
            _ if is_after_header => {
                depth += 1;
                true
            }
            _ => false,
        };
        if starts_line || is_after_pragma || starts_pragma(text.kind(token)) {
            starts.insert(token, depth);
        }
        is_after_header = matches!(word, b"else" | b"do");
        match word {
            b"{" if is_among_statements && !matches!(previous, b"=" | b",") => open.push(Some(depth)),
            b"(" | b"[" | b"{" => {
                if is_among_statements && matches!(previous, b"for" | b"while" | b"if") {
                    header = Some(open.len());
                }
                open.push(None);
            }
            b")" | b"]" | b"}" => {
                open.pop();
                is_after_header = header.take_if(|level| *level == open.len()).is_some();
            }
            _ => {}
        }
    }
    starts
}

pub fn starts_pragma(kind: TokenKind) -> bool {
    matches!(kind, TokenKind::DirectiveStart | TokenKind::Pragma)
}

pub fn ends_pragma(kind: TokenKind) -> bool {
    matches!(kind, TokenKind::DirectiveEnd | TokenKind::Pragma)
}
