//! Splits bytes into preprocessing tokens, a logical line at a time. Line splices are stepped over wherever they
//! stand, so that offsets are those of the file as it was saved.

use std::borrow::Cow;
use std::ops::Range;

use bstr::ByteSlice;

use super::TokenKind;

#[derive(Debug, Clone)]
pub struct Lexer<'a> {
    bytes: &'a [u8],
    pub position: usize,
    /// Where a comment starts that the text ends in.
    pub unclosed_comment: Option<usize>,
    /// The end of the last byte taken, which unlike `position` is never past a splice.
    taken: usize,
    has_splice: bool,
}

#[derive(Debug)]
pub struct Lexeme<'a> {
    /// A stray byte is a punctuator, and so is the rest of a line after a quote that is never closed.
    pub kind: TokenKind,
    /// Without splices, and with digraphs in their usual spelling.
    pub text: Cow<'a, [u8]>,
    pub range: Range<usize>,
    pub is_spaced: bool,
}

/// The tokens of `text` on one line, without comments.
pub fn on_one_line(text: &[u8]) -> Vec<u8> {
    let mut line = Vec::new();
    for lexeme in lexemes(text) {
        if lexeme.is_spaced && !line.is_empty() {
            line.push(b' ');
        }
        line.extend_from_slice(&lexeme.text);
    }
    line
}

/// The tokens of all lines.
pub fn lexemes(text: &[u8]) -> impl Iterator<Item = Lexeme<'_>> {
    let mut lexer = Lexer::new(text, 0);
    std::iter::from_fn(move || lexer.token_on_any_line())
}

/// True if `right` might lex differently when it directly follows `left`.
pub fn would_merge(left: &[u8], right: &[u8]) -> bool {
    let (Some(&last), Some(&first)) = (left.last(), right.first()) else { return false };
    if is_word(last) {
        let word = left.iter().rposition(|&byte| !is_word(byte) && byte != b'.').map_or(0, |before| before + 1);
        let is_number = left[word].is_ascii_digit() || left[word] == b'.';
        return is_word(first)
            || matches!(first, b'"' | b'\'')
            || is_number && (first == b'.' || is_exponent_sign(last, first));
    }
    last == b'.' && (first == b'.' || first.is_ascii_digit())
        || last == b'/' && matches!(first, b'/' | b'*')
        || is_pair(last, first)
}

impl<'a> Lexer<'a> {
    pub fn new(bytes: &'a [u8], position: usize) -> Self {
        Lexer { bytes, position, unclosed_comment: None, taken: position, has_splice: false }
    }

    /// The next token, or none at the end of the line.
    pub fn token(&mut self) -> Option<Lexeme<'a>> {
        let is_spaced = self.skip_space();
        let start = self.position;
        let first = self.peek();
        if first == b'\n' {
            return None;
        }
        self.has_splice = false;
        self.take();
        let kind = match first {
            b'0'..=b'9' => self.number(first),
            b'.' if self.peek().is_ascii_digit() => self.number(first),
            b'"' | b'\'' => self.literal(first),
            b'\\' if matches!(self.peek(), b'u' | b'U') => self.word(start),
            _ if is_word(first) => self.word(start),
            _ => self.punctuator(first),
        };
        self.position = self.taken;
        let mut text = self.text_from(start);
        if let (TokenKind::Punctuator, Some(usual)) = (kind, digraph(&text)) {
            text = Cow::Borrowed(usual);
        }
        Some(Lexeme { kind, text, range: start..self.taken, is_spaced })
    }

    pub fn token_on_any_line(&mut self) -> Option<Lexeme<'a>> {
        let mut is_new_line = false;
        loop {
            if let Some(lexeme) = self.token() {
                return Some(Lexeme { is_spaced: lexeme.is_spaced || is_new_line, ..lexeme });
            }
            if !self.next_line() {
                return None;
            }
            is_new_line = true;
        }
    }

    /// Takes the `#` that makes a line a directive, if that is next.
    pub fn hash(&mut self) -> bool {
        self.skip_space();
        matches!(self.peek(), b'#' | b'%') && self.token().is_some_and(|lexeme| *lexeme.text == *b"#")
    }

    /// Takes `<name>` or `"name"`, in which comments and escapes mean nothing, if that is next.
    pub fn header_name(&mut self) -> Option<Lexeme<'a>> {
        self.skip_space();
        let start = self.position;
        let close = match self.peek() {
            b'<' => b'>',
            b'"' => b'"',
            _ => return None,
        };
        self.take();
        while !self.eat(close) {
            if self.peek() == b'\n' {
                self.position = start;
                return None;
            }
            self.take();
        }
        Some(Lexeme { kind: TokenKind::String, text: self.text_from(start), range: start..self.taken, is_spaced: true })
    }

    /// Skips the rest of the line and its line end. False if the text ends first.
    pub fn next_line(&mut self) -> bool {
        loop {
            while self.position < self.bytes.len()
                && !matches!(self.bytes[self.position], b'\n' | b'\\' | b'/' | b'"' | b'\'')
            {
                self.position += 1;
            }
            self.skip_space();
            match self.peek() {
                b'\n' if self.position == self.bytes.len() => return false,
                b'\n' => {
                    self.take();
                    return true;
                }
                quote @ (b'"' | b'\'') => {
                    self.take();
                    self.literal(quote);
                }
                _ => self.take(),
            }
        }
    }

    /// Takes the next comment on the line, if only white space comes before it.
    pub fn comment(&mut self) -> Option<Range<usize>> {
        while is_space(self.peek()) {
            self.take();
        }
        let start = self.position;
        self.skip_comment().then(|| start..start + self.bytes[start..self.position].trim_ascii_end().len())
    }

    /// Skips white space and comments on the line. True if there were any.
    pub fn skip_space(&mut self) -> bool {
        let mut is_spaced = false;
        loop {
            match self.peek() {
                byte if is_space(byte) => self.position += 1,
                b'/' if self.skip_comment() => {}
                _ => return is_spaced,
            }
            is_spaced = true;
        }
    }

    fn skip_comment(&mut self) -> bool {
        let start = self.position;
        if !self.eat(b'/') {
            return false;
        }
        if self.eat(b'/') {
            while self.peek() != b'\n' {
                self.take();
            }
        } else if self.eat(b'*') {
            while let Some(star) = self.bytes[self.position..].find_byte(b'*') {
                self.position += star + 1;
                if self.eat(b'/') {
                    return true;
                }
            }
            self.position = self.bytes.len();
            self.unclosed_comment = Some(start);
        } else {
            self.position = start;
        }
        self.position != start
    }

    fn word(&mut self, start: usize) -> TokenKind {
        loop {
            match self.peek() {
                byte if is_word(byte) => self.take(),
                b'\\' if matches!(self.bytes.get(self.position + 1), Some(b'u' | b'U')) => self.take(),
                quote @ (b'"' | b'\'') if matches!(&*self.text_from(start), b"L" | b"u" | b"U" | b"u8") => {
                    self.take();
                    return self.literal(quote);
                }
                _ => return TokenKind::Identifier,
            }
        }
    }

    fn number(&mut self, mut previous: u8) -> TokenKind {
        loop {
            let next = self.peek();
            if !(is_word(next) || next == b'.' || is_exponent_sign(previous, next)) {
                return TokenKind::Number;
            }
            self.take();
            previous = next;
        }
    }

    fn literal(&mut self, quote: u8) -> TokenKind {
        while !self.eat(quote) {
            self.eat(b'\\');
            if self.peek() == b'\n' {
                return TokenKind::Punctuator;
            }
            self.take();
        }
        if quote == b'"' { TokenKind::String } else { TokenKind::Character }
    }

    fn punctuator(&mut self, first: u8) -> TokenKind {
        let second = self.peek();
        if first == b'.' {
            self.eat_both(b'.', b'.');
        } else if is_pair(first, second) {
            self.take();
            match (first, second) {
                (b'<', b'<') | (b'>', b'>') => _ = self.eat(b'='),
                (b'%', b':') => self.eat_both(b'%', b':'),
                _ => {}
            }
        }
        TokenKind::Punctuator
    }

    /// The next byte that is not in a splice. The end of the text reads as a line end.
    fn peek(&mut self) -> u8 {
        while self.position < self.bytes.len() {
            let byte = self.bytes[self.position];
            if byte != b'\\' {
                return byte;
            }
            let Some(length) = splice_length(&self.bytes[self.position..]) else { return byte };
            self.position += length;
            self.has_splice = true;
        }
        b'\n'
    }

    fn take(&mut self) {
        self.position += 1;
        self.taken = self.position;
    }

    fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == byte;
        if is_next {
            self.take();
        }
        is_next
    }

    fn eat_both(&mut self, first: u8, second: u8) {
        let mut ahead = self.clone();
        if ahead.eat(first) && ahead.eat(second) {
            *self = ahead;
        }
    }

    fn text_from(&self, start: usize) -> Cow<'a, [u8]> {
        let mut rest = &self.bytes[start..self.taken];
        if !self.has_splice {
            return Cow::Borrowed(rest);
        }
        let mut text = Vec::new();
        while let [byte, ..] = *rest {
            let splice = splice_length(rest);
            text.extend(splice.is_none().then_some(byte));
            rest = &rest[splice.unwrap_or(1)..];
        }
        Cow::Owned(text)
    }
}

/// As in GCC, white space may stand between the backslash and the line end.
fn splice_length(text: &[u8]) -> Option<usize> {
    let rest = text.strip_prefix(b"\\")?;
    let end = rest.iter().position(|&byte| !is_space(byte))?;
    (rest[end] == b'\n').then_some(end + 2)
}

fn digraph(text: &[u8]) -> Option<&'static [u8]> {
    Some(match text {
        b"<:" => b"[",
        b":>" => b"]",
        b"<%" => b"{",
        b"%>" => b"}",
        b"%:" => b"#",
        b"%:%:" => b"##",
        _ => return None,
    })
}

fn is_pair(first: u8, second: u8) -> bool {
    matches!(
        (first, second),
        (b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^' | b'<' | b'>' | b'=' | b'!', b'=')
            | (b'-' | b'>' | b':' | b'%', b'>')
            | (b'<', b'<' | b':' | b'%')
            | (b'%', b':')
            | (b'+', b'+')
            | (b'-', b'-')
            | (b'&', b'&')
            | (b'|', b'|')
            | (b'#', b'#')
    )
}

fn is_exponent_sign(previous: u8, byte: u8) -> bool {
    matches!((previous, byte), (b'e' | b'E' | b'p' | b'P', b'+' | b'-'))
}

fn is_word(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'0'..=b'9' | b'$' | 0x80..)
}

fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | 0x0B | 0x0C | 0)
}
