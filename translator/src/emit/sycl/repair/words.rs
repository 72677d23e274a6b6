//! Repairs of single tokens.

use super::{Names, Repair};
use crate::preprocess::TokenKind;
use crate::program::{Span, Unit};
use crate::source::Location;

impl Repair<'_, '_> {
    pub(super) fn words(&mut self) {
        let unit = self.unit;
        for token in (0..unit.text.token_count()).filter(|&token| !unit.text.is_system(token)) {
            if let Some(new) = new_spelling(unit, &self.names, token) {
                self.rewriter.respell(token, new);
            } else if let Some(new) = self.tag_spelling(token) {
                self.rewriter.respell(token, new);
            } else if unit.text.kind(token) == TokenKind::String && touches_name(&spelling(unit, token)) {
                // C++ reads `"%"PRId64` as a literal with a suffix.
                self.rewriter.respell(token, [unit.text.token(token), b" "].concat());
            }
        }
        for &name in &unit.syntax.implicit_ints {
            self.before(Span::of_token(name), "int ");
        }
    }

    /// `typedef struct node *node;` needs another name for the tag.
    fn tag_spelling(&self, token: u32) -> Option<String> {
        let is_tag = matches!(self.word(token.wrapping_sub(1)), b"struct" | b"union" | b"enum");
        let tag = str::from_utf8(self.word(token)).ok().filter(|_| is_tag)?;
        self.unit.syntax.ambiguous_tags.contains(tag).then(|| format!("{tag}_tag"))
    }
}

/// What C++ needs in place of a keyword or a name that the user wrote.
pub fn new_spelling<'n>(unit: &Unit, names: &'n Names, token: u32) -> Option<&'n str> {
    let new = match word(unit, token) {
        _ if unit.text.is_system(token) || unit.text.kind(token) != TokenKind::Identifier => return None,
        b"restrict" => "__restrict",
        b"typeof" | b"typeof_unqual" => "__typeof__",
        b"_Bool" => "bool",
        b"register" => "",
        b"auto" if !is_in_directive(unit, token) => "",
        name => names.renamed(name).filter(|_| !is_clause_name(unit, token))?,
    };
    (!spelling(unit, token).file.is_system).then_some(new)
}

/// Empty outside the unit.
pub fn word(unit: &Unit, token: u32) -> &[u8] {
    if token < unit.text.token_count() { unit.text.token(token) } else { b"" }
}

/// Where the token is spelt, which may be in a macro's definition.
pub fn spelling(unit: &Unit, token: u32) -> Location {
    unit.text.location(unit.text.tokens_in(Span::of_token(token))[0].extent)
}

fn is_in_directive(unit: &Unit, token: u32) -> bool {
    let boundary = (0..token).rev().find(|&earlier| {
        matches!(unit.text.kind(earlier), TokenKind::DirectiveStart | TokenKind::DirectiveEnd)
            || word(unit, earlier) == b";"
    });
    boundary.is_some_and(|boundary| unit.text.kind(boundary) == TokenKind::DirectiveStart)
}

/// True for the `private` of `private(x)`, or the `exit` of `exit data`.
fn is_clause_name(unit: &Unit, token: u32) -> bool {
    let is_argument = matches!(word(unit, token.wrapping_sub(1)), b"(" | b":" | b"." | b"->" | b"[");
    matches!(word(unit, token), b"private" | b"delete" | b"link" | b"exit" | b"read" | b"write")
        && !is_argument
        && is_in_directive(unit, token)
}

fn touches_name(literal: &Location) -> bool {
    let is_whole = literal.bytes().ends_with(b"\"") && !literal.file.is_system;
    is_whole
        && literal.file.bytes.get(literal.range.end).is_some_and(|&next| next.is_ascii_alphabetic() || next == b'_')
}
