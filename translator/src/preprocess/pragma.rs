//! `#pragma` and `_Pragma`. An OpenACC directive goes back into the stream between two marks, so that its macros are
//! expanded like any others.

use std::collections::HashSet;

use super::conditional::starts_with_acc;
use super::definition::{Definition, Part, PartKind};
use super::expand::Call;
use super::lex::lexemes;
use super::outline::LineKind;
use super::state::{Item, Preprocessor, Result};
use super::token::{Extent, Symbol, Token, unquoted};
use super::{TokenKind, codes};

impl Preprocessor<'_> {
    /// Reads the rest of a line that starts at `start` with `#pragma`, which `keyword` covers.
    pub fn pragma_line(&mut self, keyword: Extent, start: usize) -> Result<()> {
        let tokens = self.rest_of_line();
        let symbol = self.intern("#pragma");
        let keyword = Token { is_spaced: true, ..Token::new(TokenKind::Pragma, symbol, keyword) };
        match self.obey_pragma(&tokens) {
            Some(kind) => _ = self.finish_line(start, kind),
            None => {
                let items = self.pragma_items(keyword, &tokens);
                self.pending.extend(items.into_iter().rev());
            }
        }
        Ok(())
    }

    /// What `_Pragma(…)` expands to.
    pub fn pragma_operator(&mut self, call: &Call, operand: &[Token]) -> Result<Vec<Item>> {
        let [literal @ Token { kind: TokenKind::String, .. }] = *operand else {
            return Err(self.error(
                &codes::BAD_MACRO_CALL,
                self.place(call.name),
                "`_Pragma` needs one string literal",
            ));
        };
        let text = unescape(unquoted(self.text(literal)));
        let tokens: Vec<Token> = lexemes(&text)
            .map(|word| Token { is_spaced: word.is_spaced, ..literal.remade(word.kind, self.intern(&word.text)) })
            .collect();
        if self.obey_pragma(&tokens).is_some() {
            return Ok(Vec::new());
        }
        Ok(self.pragma_items(literal.remade(TokenKind::Pragma, call.name.symbol), &tokens))
    }

    /// True if the macro leads to `_Pragma`, and the word `acc` is in the definitions on the way or `is_given_acc`.
    pub fn makes_directive(&self, name: Symbol, is_given_acc: bool) -> bool {
        let (mut has_pragma, mut has_acc) = (false, is_given_acc);
        let mut seen = HashSet::new();
        let mut bodies: Vec<&[Part]> = Vec::new();
        let mut body_of = |name| match self.macros.get(name) {
            Some(Definition::Macro(definition)) if definition.is_user && seen.insert(name) => {
                Some(&definition.body[..])
            }
            _ => None,
        };
        bodies.extend(body_of(name));
        while let Some(body) = bodies.pop() {
            for part in body {
                let text = self.text(part.token);
                has_pragma |= text == b"_Pragma";
                has_acc |= text == b"acc" || starts_with_acc(text);
                bodies.extend(match &part.kind {
                    PartKind::Optional(parts) => Some(&parts[..]),
                    _ => body_of(part.token.symbol),
                });
            }
        }
        has_pragma && has_acc
    }

    /// Carries out a pragma that is meant for the preprocessor.
    fn obey_pragma(&mut self, tokens: &[Token]) -> Option<LineKind> {
        match (self.text(*tokens.first()?), tokens) {
            (b"once", _) => {
                self.headers.read_only_once(&self.file.source);
                return Some(LineKind::Once);
            }
            (action @ (b"push_macro" | b"pop_macro"), [_, _, name, _]) => {
                let (is_push, name) = (action == b"push_macro", unquoted(self.text(*name)).to_vec());
                let name = self.intern(name);
                if is_push { self.macros.push(name) } else { self.macros.pop(name) }
            }
            (b"GCC", [_, what, ..]) if matches!(self.text(*what), b"system_header" | b"poison") => {}
            _ => return None,
        }
        Some(LineKind::Other)
    }

    fn pragma_items(&mut self, keyword: Token, tokens: &[Token]) -> Vec<Item> {
        let last = tokens.last().unwrap_or(&keyword).extent;
        match tokens {
            [acc, directive @ ..] if self.text(*acc) == b"acc" => {
                let (kind, symbol) = (TokenKind::DirectiveStart, self.intern("#pragma acc"));
                let start = Token { kind, symbol, extent: keyword.extent.to(acc.extent), ..keyword };
                let (kind, symbol) = (TokenKind::DirectiveEnd, self.intern(""));
                let end =
                    Token { kind, symbol, extent: Extent { start: last.end, ..last }, is_spaced: false, ..keyword };
                [&[start], directive, &[end]].concat().into_iter().map(Item::Token).collect()
            }
            _ => {
                let symbol = self.intern(self.output.symbols.join(tokens));
                vec![Item::Token(Token { symbol, extent: keyword.extent.to(last), ..keyword })]
            }
        }
    }
}

/// Undoes `\"` and `\\`, and no other escape.
fn unescape(mut rest: &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    while let [b'\\', byte @ (b'"' | b'\\'), after @ ..] | [byte, after @ ..] = rest {
        text.push(*byte);
        rest = after;
    }
    text
}
