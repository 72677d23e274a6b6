//! Splits a file into its top-level items and finds the names that each declares, from the tokens alone.
//!
//! This lets lang-c take one declaration at a time, so one that it cannot parse spoils no other, and those of the
//! system headers are parsed only if the user's code reaches them.

use super::tokens::{DIRECTIVE, Keyword, PRAGMA, Tokens, span};
use crate::preprocess::Span;

#[derive(Debug, Clone, Copy)]
pub struct Item {
    pub span: Span,
    pub kind: ItemKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ItemKind {
    Declaration,
    /// A function, with the brace that opens its body.
    Definition(u32),
    Directive,
}

pub fn items(tokens: &Tokens) -> Vec<Item> {
    let mut items = Vec::new();
    let mut start = 0;
    while start < tokens.all().end {
        let first = tokens.skip_decorations(start);
        start = match tokens.word(first) {
            ";" | "" => first + 1,
            "_Static_assert" | "asm" | "__asm" | "__asm__" => tokens.find(first, ";") + 1,
            DIRECTIVE => {
                items.push(Item { span: span(first, tokens.after(first)), kind: ItemKind::Directive });
                tokens.after(first)
            }
            _ => {
                let start = (start..first).find(|&token| tokens.word(token) != PRAGMA).unwrap_or(first);
                let item = item_at(tokens, start);
                items.push(item);
                item.span.end
            }
        };
    }
    items
}

/// The declaration or definition that starts at `start`.
pub fn item_at(tokens: &Tokens, start: u32) -> Item {
    let (mut token, mut previous) = (tokens.skip_decorations(start), "");
    let (mut has_initializer, mut is_old_style) = (false, false);
    loop {
        let (end, kind) = match tokens.word(token) {
            "" => (tokens.all().end, ItemKind::Declaration),
            "}" => (token + 1, ItemKind::Declaration),
            DIRECTIVE if token > start => (token, ItemKind::Declaration),
            ";" if !is_old_style => (token + 1, ItemKind::Declaration),
            "{" if !has_initializer && matches!(previous, ")" | "]" | ";") => {
                (tokens.after(token), ItemKind::Definition(token))
            }
            word => {
                has_initializer |= word == "=";
                is_old_style |= word == "(" && !has_initializer && opens_old_style_parameters(tokens, token);
                previous = tokens.word(tokens.partner(token).max(token));
                token = tokens.skip_decorations(tokens.after(token));
                continue;
            }
        };
        return Item { span: span(start, end), kind };
    }
}

/// The tokens of the variables, functions and typedefs that a declaration declares.
pub fn declarator_names(tokens: &Tokens, item: Item) -> Vec<u32> {
    let mut names = Vec::new();
    let mut token = item.span.start;
    while token < item.span.end {
        token = tokens.skip_decorations(token);
        let next = tokens.skip_decorations(token + 1);
        token = match (tokens.word(token), tokens.keyword(token)) {
            (_, Some(Keyword::Tag)) if tokens.name(next).is_some() => next + 1,
            (_, Some(Keyword::Type | Keyword::Qualifier)) if takes_operand(tokens, token) => tokens.after(next),
            ("(", _) => token + 1,
            _ if tokens.name(token).is_some() && ends_declarator_name(tokens, next) => {
                names.push(token);
                if item.kind != ItemKind::Declaration {
                    break;
                }
                let mut rest = tokens.outermost(span(next, item.span.end));
                rest.find(|&token| tokens.word(token) == ",").unwrap_or(item.span.end)
            }
            _ => tokens.after(token),
        };
    }
    names
}

/// As [`declarator_names`], and the tags that the declaration defines, and its enumerators.
pub fn all_names(tokens: &Tokens, item: Item) -> Vec<u32> {
    let mut names = declarator_names(tokens, item);
    for keyword in (item.span.start..item.head().end).filter(|&token| tokens.keyword(token) == Some(Keyword::Tag)) {
        let Some(body) = tag_body(tokens, keyword) else { continue };
        names.push(tokens.skip_decorations(keyword + 1));
        if tokens.word(keyword) == "enum" {
            names.extend(tokens.list(tokens.inside(body)).iter().map(|enumerator| enumerator.start));
        }
    }
    names.retain(|&token| tokens.name(token).is_some());
    names
}

/// The brace that opens the body of the `struct`, `union` or `enum` at `keyword`.
pub fn tag_body(tokens: &Tokens, keyword: u32) -> Option<u32> {
    let tag = tokens.skip_decorations(keyword + 1);
    let body = if tokens.name(tag).is_some() { tag + 1 } else { tag };
    (tokens.word(body) == "{").then_some(body)
}

impl Item {
    /// The item without a function's body.
    pub fn head(self) -> Span {
        match self.kind {
            ItemKind::Definition(body) => span(self.span.start, body),
            _ => self.span,
        }
    }

    pub fn is_typedef(self, tokens: &Tokens) -> bool {
        tokens.outermost(self.head()).any(|token| tokens.word(token) == "typedef")
    }
}

fn takes_operand(tokens: &Tokens, keyword: u32) -> bool {
    let word = tokens.word(keyword);
    tokens.word(keyword + 1) == "(" && (word.contains("typeof") || word == "_Atomic")
}

/// Tells `name(…)` and `name[…]` from `Type (*name)` and `Type (name)(…)`.
fn ends_declarator_name(tokens: &Tokens, next: u32) -> bool {
    match tokens.word(next) {
        "(" => tokens.word(next + 1) != "*" && !matches!(tokens.word(tokens.after(next)), "(" | "["),
        "[" | "," | ";" | "=" | ")" => true,
        _ => tokens.keyword(next) == Some(Keyword::Asm),
    }
}

/// True for `f(a, b) int a…`.
fn opens_old_style_parameters(tokens: &Tokens, open: u32) -> bool {
    let (list, next) = (tokens.inside(open), tokens.after(open));
    let is_name = |name: &Span| name.end == name.start + 1 && tokens.name(name.start).is_some();
    let starts_declaration = tokens.name(next).is_some()
        || matches!(tokens.keyword(next), Some(Keyword::Type | Keyword::Tag | Keyword::Qualifier | Keyword::Storage));
    let declares_parameter = || {
        let is_parameter = |token| (list.start..list.end).any(|name| tokens.name(name) == Some(tokens.word(token)));
        (next..tokens.find(next, ";")).any(is_parameter)
    };
    starts_declaration
        && tokens.name(open.wrapping_sub(1)).is_some()
        && tokens.list(list).iter().all(is_name)
        && declares_parameter()
}
