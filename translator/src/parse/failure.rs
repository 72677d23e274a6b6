//! Explains why some code did not parse: a syntax error, a limit, a missing type, or another language.

use std::sync::Arc;

use bstr::ByteSlice;

use super::codes;
use super::outline::Item;
use super::syntax::Failure;
use super::tokens::{DIRECTIVE, DIRECTIVE_END, Keyword, Tokens, single};
use crate::diagnostic::Diagnostic;
use crate::preprocess::{Span, TokenKind};
use crate::source::{Location, SourceFile};

/// An item that is not needed is left to the C compiler, which may know extensions that we do not, unless its fault is
/// plain.
pub fn in_item(tokens: &Tokens, item: Item, failure: &Failure, is_needed: bool) -> Diagnostic {
    if let Failure::Syntax { token, expects_semicolon } = *failure {
        if let Some((token, construct)) = cpp_construct(tokens, item.span) {
            return cpp(tokens.locate(single(token)), construct);
        }
        if expects_semicolon && token > item.span.start && tokens.starts_line(token) && tokens.word(token) != "{" {
            let message = format!("expected `;` after `{}`", tokens.text.quote(single(token - 1)));
            return codes::SYNTAX_ERROR.error(tokens.locate(single(token - 1)), message);
        }
    }
    let error = diagnose(tokens, failure);
    if is_needed {
        return error;
    }
    let message = format!("this declaration is left as it is: {}", error.message);
    codes::UNREAD_DECLARATION.warning(error.location, message).note("compute regions cannot use what it declares")
}

pub fn diagnose(tokens: &Tokens, failure: &Failure) -> Diagnostic {
    match *failure {
        Failure::Limit { token, message } => codes::NESTED_TOO_DEEPLY.error(tokens.locate(single(token)), message),
        Failure::Syntax { token, .. } => {
            let message = match tokens.word(token) {
                "" => "the file ends in the middle of a declaration".to_owned(),
                DIRECTIVE => "a directive cannot stand here".to_owned(),
                DIRECTIVE_END => "the directive ends too early".to_owned(),
                word => format!("unexpected `{word}`"),
            };
            codes::SYNTAX_ERROR.error(tokens.locate(single(token)), message)
        }
    }
}

pub fn unmatched_bracket(tokens: &Tokens, bracket: u32) -> Diagnostic {
    let word = tokens.word(bracket);
    let fault = if matches!(word, "(" | "[" | "{") { "is never closed" } else { "closes nothing" };
    codes::SYNTAX_ERROR.error(tokens.locate(single(bracket)), format!("this `{word}` {fault}"))
}

/// The names that stand where only a type can: `T x`, `T *)`, and `T *x` at the start of a declaration.
pub fn likely_type_names(tokens: &Tokens, item: Item) -> Vec<u32> {
    let mut names = Vec::new();
    let mut token = item.span.start;
    while token < item.span.end {
        let stars = (token + 1..).take_while(|&star| tokens.word(star) == "*").count() as u32;
        let next = token + 1 + stars;
        let is_declarator = tokens.name(next).is_some() || tokens.keyword(next) == Some(Keyword::Qualifier);
        let starts_declaration = token == item.span.start
            || matches!(tokens.before(token), ";" | "{" | "}" | DIRECTIVE_END)
            || matches!(tokens.keyword(token - 1), Some(Keyword::Storage | Keyword::Qualifier))
            || (token < item.head().end && matches!(tokens.before(token), "(" | ","));
        let is_type = match stars {
            0 => is_declarator && (starts_declaration || tokens.before(token) == "("),
            _ => tokens.word(next) == ")" || (is_declarator && starts_declaration),
        };
        if is_type && tokens.name(token).is_some() && tokens.keyword(token.wrapping_sub(1)) != Some(Keyword::Tag) {
            names.push(token);
        }
        token = if tokens.word(token) == DIRECTIVE { tokens.after(token) } else { token + 1 };
    }
    names
}

/// The first token that only C++ allows, and what it starts.
pub fn cpp_construct(tokens: &Tokens, range: Span) -> Option<(u32, &'static str)> {
    (range.start..range.end).find_map(|token| {
        let is_followed_by_word = tokens.is(token + 1, TokenKind::Identifier);
        let construct = match (tokens.word(token), tokens.word(token + 1)) {
            ("::", _) | (":", ":") if is_followed_by_word || tokens.name(token + 2).is_some() => "`::`",
            ("template", "<") => "a template",
            ("namespace", _) if is_followed_by_word => "a namespace",
            ("class", _) if is_followed_by_word => "a class",
            ("new", _) if is_followed_by_word => "`new`",
            ("delete", "[") if tokens.word(token + 2) == "]" => "`delete[]`",
            ("extern", "\"C\"") => "`extern \"C\"`",
            ("static_cast" | "reinterpret_cast" | "const_cast", "<") => "a named cast",
            (_, "&") if tokens.keyword(token) == Some(Keyword::Type) => "a reference",
            _ => return None,
        };
        Some((token, construct))
    })
}

/// Recognises Fortran by its directives and C++ by its headers, before either can cause a flood of other errors.
pub fn other_language(file: &Arc<SourceFile>) -> Option<Diagnostic> {
    let mut offset = 0;
    let mut conditional_depth = 0;
    for line in file.bytes.lines_with_terminator() {
        let text = line.trim().to_ascii_lowercase();
        let start = offset + line.len() - line.trim_start().len();
        let place = || Location::new(file.clone(), start..start + text.len());
        offset += line.len();
        let is_fortran = text.starts_with(b"!$acc ") || line.to_ascii_lowercase().starts_with(b"c$acc ");
        if is_fortran && !file.bytes.contains_str("pragma") {
            return Some(codes::NOT_C.error(place(), "this file is Fortran, and accport translates only C"));
        }
        let command = text.strip_prefix(b"#").map_or(&b""[..], |command| command.trim_start());
        conditional_depth += i32::from(command.starts_with(b"if")) - i32::from(command.starts_with(b"endif"));
        let header = command.strip_prefix(b"include").map(|name| name.trim_start());
        let is_cpp = |name: &[u8]| {
            ["<iostream>", "<vector>", "<string>", "<fstream>"].iter().any(|cpp| name.starts_with_str(cpp))
        };
        if conditional_depth == 0 && header.is_some_and(is_cpp) {
            return Some(cpp(place(), "a header of the C++ library"));
        }
    }
    None
}

fn cpp(place: Location, construct: &str) -> Diagnostic {
    codes::NOT_C
        .error(place, format!("this code is C++ (it uses {construct}), and accport translates only C"))
        .help("move the functions that hold directives into a C file")
}
