//! Tokens of other files' functions. They follow no text of this file, and serve only to place and word messages.

use super::{Preprocessed, Span, TokenKind};
use crate::source::Location;

/// Borrowed tokens are numbered from here.
const FIRST: u32 = 1 << 31;

#[derive(Debug, Default)]
pub struct BorrowedTokens(Vec<BorrowedToken>);

#[derive(Debug)]
pub(super) struct BorrowedToken {
    pub kind: TokenKind,
    pub text: Box<[u8]>,
    location: Location,
}

impl Span {
    pub fn is_borrowed(self) -> bool {
        self != Span::NONE && self.start >= FIRST
    }
}

impl BorrowedTokens {
    /// Copies a span of another file's tokens, and gives its span here.
    pub fn add(&mut self, lender: &Preprocessed, span: Span) -> Span {
        let start = FIRST + self.0.len() as u32;
        self.0.extend((span.start..span.end).map(|token| BorrowedToken {
            kind: lender.kind(token),
            text: lender.token(token).into(),
            location: lender.locate(Span::of_token(token)),
        }));
        Span { start, end: FIRST + self.0.len() as u32 }
    }

    pub(super) fn get(&self, token: u32) -> Option<&BorrowedToken> {
        self.0.get(token.checked_sub(FIRST)? as usize)
    }

    pub(super) fn locate(&self, span: Span) -> Option<Location> {
        let (first, last) = (&self.get(span.start)?.location, &self.get(span.end.checked_sub(1)?)?.location);
        let end = if first.file.path == last.file.path { last.range.end.max(first.range.end) } else { first.range.end };
        Some(Location { range: first.range.start..end, ..first.clone() })
    }
}
