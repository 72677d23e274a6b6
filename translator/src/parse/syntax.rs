//! Runs lang-c on a range of tokens.
//!
//! lang-c only finds the structure: names and literals are read back from the tokens. So the text that it gets may
//! stand in for whatever it lacks with something of the same shape.
//!
//! | Tokens | Text for lang-c |
//! |---|---|
//! | a directive that governs a statement, any other directive | `while (0)`, `;` |
//! | attributes, `__extension__`, static assertions, foreign pragmas | nothing |
//! | any literal | `0` or `""` |
//! | `a ?: b`, `__real__ z`, `goto *p`, `typeof(T)` | `a ? 0 : b`, `+z`, `return *p`, `_Atomic(T)` |

use std::collections::{BTreeSet, HashMap};

use lang_c::ast::{Expression, ExternalDeclaration, Initializer};
use lang_c::driver::{Config, Flavor, parse_preprocessed};
use lang_c::span::Node;

use super::outline::{self, Item, ItemKind};
use super::tokens::{DIRECTIVE, Keyword, PRAGMA, Tokens, span};
use super::{directive, limits};
use crate::preprocess::{Span, TokenKind};

/// Leads from offsets in the text that lang-c read back to the tokens.
#[derive(Default)]
pub struct TokenMap(Vec<Piece>);

/// The text for one token, or for a few that belong together.
struct Piece {
    offset: usize,
    token: u32,
    /// Takes in the decorations before the token.
    span: Span,
}

pub enum Failure {
    Syntax { token: u32, expects_semicolon: bool },
    Limit { token: u32, message: &'static str },
}

/// Says whether a name is a typedef where the tokens start.
pub type Typedefs<'a> = &'a dyn Fn(&str) -> bool;

pub fn item(tokens: &Tokens, item: Item, typedefs: Typedefs) -> Result<(ExternalDeclaration, TokenMap), Failure> {
    // The body of a system header's inline function is of no interest.
    let is_skipped = item.kind != ItemKind::Declaration && tokens.text.is_system(item.span.start);
    let (range, ending) = if is_skipped { (item.head(), ";") } else { (item.span, "") };
    let mut printer = Printer::new(tokens, range, typedefs);
    printer.item = Some(item);
    printer.parse("", ending)
}

pub fn expression(tokens: &Tokens, range: Span, typedefs: Typedefs) -> Result<(Node<Expression>, TokenMap), Failure> {
    let (declaration, map) = Printer::new(tokens, range, typedefs).parse("int _ = ", ";")?;
    if let ExternalDeclaration::Declaration(mut declaration) = declaration
        && declaration.node.declarators.len() == 1
        && let Some(initializer) = declaration.node.declarators.remove(0).node.initializer
        && let Initializer::Expression(expression) = initializer.node
    {
        return Ok((*expression, map));
    }
    Err(Failure::Syntax { token: range.start, expects_semicolon: false })
}

impl TokenMap {
    /// The first token of a node, after any decorations.
    pub fn token<T>(&self, node: &Node<T>) -> u32 {
        self.piece(node.span.start).token
    }

    pub fn span<T>(&self, node: &Node<T>) -> Span {
        self.piece(node.span.start).span.to(self.piece(node.span.end - 1).span)
    }

    fn piece(&self, offset: usize) -> &Piece {
        &self.0[self.0.partition_point(|piece| piece.offset <= offset).saturating_sub(1)]
    }
}

struct Printer<'a, 't> {
    tokens: &'a Tokens<'t>,
    range: Span,
    item: Option<Item>,
    /// The typedefs from outside that the tokens mention, and their own.
    outer_typedefs: BTreeSet<&'t str>,
    local_typedefs: BTreeSet<&'t str>,
    /// Typedefs that a parameter hides, which lang-c forgets in the function's body.
    hidden_typedefs: BTreeSet<&'t str>,
    /// Text that an earlier token chose for a later one.
    planned: HashMap<u32, &'static str>,
    text: String,
}

impl<'a, 't> Printer<'a, 't> {
    fn new(tokens: &'a Tokens<'t>, range: Span, typedefs: Typedefs) -> Self {
        let names = (range.start..range.end).filter_map(|token| tokens.name(token));
        let outer_typedefs = names.filter(|name| typedefs(name)).collect();
        let local_typedefs = (range.start + 1..range.end)
            .filter(|&token| tokens.word(token) == "typedef")
            .flat_map(|token| outline::declarator_names(tokens, outline::item_at(tokens, token)))
            .map(|token| tokens.word(token))
            .collect();
        let (item, hidden_typedefs, planned, text) = Default::default();
        Printer { tokens, range, item, outer_typedefs, local_typedefs, hidden_typedefs, planned, text }
    }

    fn parse(mut self, opening: &str, ending: &str) -> Result<(ExternalDeclaration, TokenMap), Failure> {
        limits::check(self.tokens, self.range, |token| self.starts_type(token))
            .map_err(|(token, message)| Failure::Limit { token, message })?;
        for name in self.outer_typedefs.clone() {
            self.text.push_str("typedef int ");
            self.push_name(name);
            self.text.push(';');
        }
        self.text.push_str(opening);
        let mut map = self.print();
        let end = self.range.end;
        map.0.push(Piece { offset: self.text.len(), token: end, span: span(end, end) });
        self.text.push_str(ending);

        let config = Config { cpp_command: String::new(), cpp_options: Vec::new(), flavor: Flavor::GnuC11 };
        match parse_preprocessed(&config, self.text) {
            Ok(mut parsed) if parsed.unit.0.len() == self.outer_typedefs.len() + 1 => {
                Ok((parsed.unit.0.swap_remove(self.outer_typedefs.len()).node, map))
            }
            Ok(_) => Err(Failure::Syntax { token: self.range.start, expects_semicolon: false }),
            Err(error) => {
                let token = map.piece(error.offset).token;
                Err(Failure::Syntax { token, expects_semicolon: error.expected.contains(";") })
            }
        }
    }

    fn print(&mut self) -> TokenMap {
        let tokens = self.tokens;
        let mut pieces = Vec::new();
        let mut start = self.range.start;
        loop {
            // As an expression, `_Alignas(T)` stands for the alignment of `T`.
            let is_alignment = self.item.is_none() && tokens.word(start) == "_Alignas";
            let token = if is_alignment { start } else { tokens.skip_decorations(start) };
            if token >= self.range.end {
                return TokenMap(pieces);
            }
            let first = (start..token).find(|&token| tokens.word(token) != PRAGMA).unwrap_or(token);
            let offset = self.text.len();
            start = self.print_piece(token);
            if self.text.len() > offset {
                self.text.push(' ');
                pieces.push(Piece { offset, token, span: span(first, start) });
            }
        }
    }

    /// Returns the first token that it did not print.
    fn print_piece(&mut self, token: u32) -> u32 {
        let tokens = self.tokens;
        let (text, end) = match tokens.word(token) {
            DIRECTIVE => {
                let is_construct = directive::is_construct(tokens, token) && self.starts_statement(tokens.after(token));
                (if is_construct { "while (0)" } else { ";" }, tokens.after(token))
            }
            "_Static_assert" | "__label__" => ("", tokens.find(token, ";") + 1),
            _ if tokens.keyword(token) == Some(Keyword::Asm) => {
                ("__asm__(\"\")", tokens.after(tokens.find(token, "(")))
            }
            _ if tokens.name(token).is_some() => {
                self.print_name(token);
                ("", token + 1)
            }
            _ => (self.planned.remove(&token).unwrap_or_else(|| self.stand_in(token)), token + 1),
        };
        self.text.push_str(text);
        end
    }

    fn stand_in(&self, token: u32) -> &'t str {
        let tokens = self.tokens;
        let next = tokens.word(token + 1);
        match (tokens.text.kind(token), tokens.word(token)) {
            (TokenKind::Number | TokenKind::Character, _) => "0",
            (TokenKind::String, _) => "\"\"",
            // lang-c would skip the rest of the line.
            (_, "#" | "##") => "@",
            (_, "__int128" | "__auto_type") => "long",
            (TokenKind::Identifier, word)
                if ["_Float", "__float", "_Decimal"].iter().any(|stem| word.starts_with(stem)) =>
            {
                "double"
            }
            (_, "__thread") => "_Thread_local",
            (_, "__const__") => "const",
            (_, "_Alignof" | "_Alignas" | "__alignof" | "__alignof__") => "sizeof",
            (_, "__real" | "__real__" | "__imag" | "__imag__") => "+",
            (TokenKind::Identifier, word) if word.contains("typeof") && self.starts_type(token + 2) => "_Atomic",
            (TokenKind::Identifier, word) if word.contains("typeof") => "__typeof__",
            (_, "goto") if next == "*" => "return",
            (_, "&&") if !tokens.ends_operand(token.wrapping_sub(1)) || self.follows_pointer_cast(token) => "&",
            (_, "?") if next == ":" => "? 0",
            (_, ":") if !self.starts_statement(token + 1) => ": ;",
            (_, word) => word,
        }
    }

    fn print_name(&mut self, token: u32) {
        let (tokens, name) = (self.tokens, self.tokens.word(token));
        if name == "__builtin_types_compatible_p"
            && let [first, second] = tokens.list(tokens.inside(token + 1))[..]
        {
            self.planned.extend([(token + 1, "(sizeof("), (first.end, "), sizeof("), (second.end, "))")]);
        }
        if self.is_typedef(token) && self.is_parameter_name(token) {
            self.hidden_typedefs.insert(name);
        }
        if self.has_implicit_int(token) {
            self.text.push_str("int ");
        }
        if self.hidden_typedefs.contains(name) {
            self.text.push_str("__hidden_");
        }
        self.push_name(name);
    }

    /// lang-c knows no `$` and no letter outside ASCII.
    fn push_name(&mut self, name: &str) {
        for letter in name.chars() {
            match letter {
                'a'..='z' | 'A'..='Z' | '0'..='9' | '_' => self.text.push(letter),
                _ => self.text.push_str(&format!("_u{:x}", u32::from(letter))),
            }
        }
    }

    fn is_typedef(&self, token: u32) -> bool {
        let name = self.tokens.word(token);
        (self.outer_typedefs.contains(name) || self.local_typedefs.contains(name))
            && !self.hidden_typedefs.contains(name)
    }

    fn starts_type(&self, token: u32) -> bool {
        matches!(self.tokens.keyword(token), Some(Keyword::Type | Keyword::Tag | Keyword::Qualifier))
            || self.is_typedef(token)
    }

    fn starts_statement(&self, token: u32) -> bool {
        let (tokens, token) = (self.tokens, self.tokens.skip_decorations(token));
        match tokens.keyword(token) {
            Some(Keyword::Type | Keyword::Tag | Keyword::Qualifier | Keyword::Storage) => false,
            None if self.is_typedef(token) => {
                !(tokens.is(token + 1, TokenKind::Identifier) || tokens.word(token + 1) == "*")
            }
            _ => tokens.word(token) != "}",
        }
    }

    fn follows_pointer_cast(&self, token: u32) -> bool {
        let open = self.tokens.partner(token - 1);
        self.tokens.before(token - 1) == "*"
            && self.tokens.word(open + 1) == "void"
            && self.tokens.before(open) != "sizeof"
    }

    /// True if a type stands before this name, in the head of a function's definition.
    fn is_parameter_name(&self, token: u32) -> bool {
        let tokens = self.tokens;
        let is_in_head = self.item.is_some_and(|item| matches!(item.kind, ItemKind::Definition(body) if token < body));
        let is_type = |token| {
            tokens.word(token) == "*" || tokens.keyword(token) == Some(Keyword::Type) || tokens.name(token).is_some()
        };
        let mut earlier = (self.range.start..token).rev();
        is_in_head && earlier.find(|&token| tokens.keyword(token) != Some(Keyword::Qualifier)).is_some_and(is_type)
    }

    /// True for the name in `main() {…}` or `static count;`.
    fn has_implicit_int(&self, token: u32) -> bool {
        let tokens = self.tokens;
        if self.item.is_none()
            || !matches!(tokens.word(token + 1), "(" | ";" | "," | "=" | "[")
            || self.is_typedef(token)
        {
            return false;
        }
        let is_specifier = |token| matches!(tokens.keyword(token), Some(Keyword::Storage | Keyword::Qualifier));
        match (self.range.start..token).rev().find(|&token| !is_specifier(token)) {
            None => true,
            Some(other) => other + 1 < token && matches!(tokens.word(other), ";" | "{"),
        }
    }
}
