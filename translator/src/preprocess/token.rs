//! Tokens, and the table that interns their text.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use bstr::ByteSlice;

use super::TokenKind;
use super::lex::would_merge;
use super::outline::InclusionId;

#[derive(Debug, Clone, Copy)]
pub struct Token {
    pub kind: TokenKind,
    pub symbol: Symbol,
    /// Where it is spelt, which may be in a macro's definition.
    pub extent: Extent,
    /// Stands in running text, perhaps as a macro's argument; not made by a macro.
    pub is_written: bool,
    /// Follows white space.
    pub is_spaced: bool,
    pub is_from_user_macro: bool,
    /// Names a macro but was met inside that macro's expansion, so that it never expands.
    pub is_painted: bool,
}

/// A range of bytes in one inclusion of a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Extent {
    pub inclusion: InclusionId,
    pub start: u32,
    pub end: u32,
}

/// Interned text. A text of one byte is numbered by that byte.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Symbol(u32);

#[derive(Debug)]
pub struct Symbols {
    texts: Vec<Arc<[u8]>>,
    by_text: HashMap<Arc<[u8]>, Symbol, foldhash::fast::RandomState>,
}

impl Token {
    pub fn new(kind: TokenKind, symbol: Symbol, extent: Extent) -> Token {
        Token { kind, symbol, extent, is_written: true, is_spaced: false, is_from_user_macro: false, is_painted: false }
    }

    pub fn is(&self, punctuator: u8) -> bool {
        self.symbol.0 == punctuator as u32 && matches!(self.kind, TokenKind::Punctuator)
    }

    pub fn is_identifier(&self) -> bool {
        matches!(self.kind, TokenKind::Identifier)
    }

    /// A token that the preprocessor makes in place of this one.
    pub fn remade(self, kind: TokenKind, symbol: Symbol) -> Token {
        Token { kind, symbol, is_written: false, is_painted: false, ..self }
    }
}

impl Extent {
    pub fn new(inclusion: InclusionId, range: Range<usize>) -> Extent {
        Extent { inclusion, start: range.start as u32, end: range.end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn to(self, last: Extent) -> Extent {
        Extent { end: last.end, ..self }
    }

    pub fn precedes(self, next: Extent) -> bool {
        self.inclusion == next.inclusion && self.end <= next.start
    }

    pub fn contains(self, inner: Extent) -> bool {
        self.inclusion == inner.inclusion && self.start <= inner.start && inner.end <= self.end
    }
}

impl Symbol {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Default for Symbols {
    fn default() -> Self {
        Symbols { texts: (0..=u8::MAX).map(|byte| Arc::from([byte])).collect(), by_text: HashMap::default() }
    }
}

impl Symbols {
    pub fn intern(&mut self, text: &[u8]) -> Symbol {
        if let [byte] = *text {
            return Symbol(byte as u32);
        }
        if let Some(&symbol) = self.by_text.get(text) {
            return symbol;
        }
        let symbol = Symbol(self.texts.len() as u32);
        let text: Arc<[u8]> = text.into();
        self.texts.push(text.clone());
        self.by_text.insert(text, symbol);
        symbol
    }

    pub fn text(&self, symbol: Symbol) -> &[u8] {
        &self.texts[symbol.index()]
    }

    /// The tokens on one line, spaced as they were, in a text that lexes to the same tokens.
    pub fn join(&self, tokens: &[Token]) -> Vec<u8> {
        let mut line = Vec::new();
        for token in tokens {
            append(&mut line, self.text(token.symbol), token.is_spaced);
        }
        line
    }
}

/// Adds tokens to a line, after a space if they had one or need one.
pub fn append(line: &mut Vec<u8>, text: &[u8], is_spaced: bool) {
    if !line.is_empty() && !text.is_empty() && (is_spaced || would_merge(line, text)) {
        line.push(b' ');
    }
    line.extend_from_slice(text);
}

/// The string literal whose value is `text`.
pub fn string_literal(text: &[u8]) -> Vec<u8> {
    [b"\"", &escape(text)[..], b"\""].concat()
}

pub fn escape(text: &[u8]) -> Vec<u8> {
    text.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n")
}

/// What stands between a literal's quotes.
pub fn unquoted(literal: &[u8]) -> &[u8] {
    let quote = literal.iter().position(|byte| matches!(byte, b'"' | b'\'')).unwrap_or_default();
    literal.get(quote + 1..literal.len().saturating_sub(1)).unwrap_or_default()
}
