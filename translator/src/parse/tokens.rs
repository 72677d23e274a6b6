//! The preprocessed tokens as words, with their brackets matched.

use crate::preprocess::{Preprocessed, Span, TokenKind};
use crate::source::Location;

/// The word of a token that opens a directive. With [`DIRECTIVE_END`] it forms a pair of brackets.
pub const DIRECTIVE: &str = "#acc";
pub const DIRECTIVE_END: &str = "#end";
/// The word of any other pragma.
pub const PRAGMA: &str = "#pragma";

pub struct Tokens<'t> {
    pub text: &'t Preprocessed,
    words: Vec<&'t str>,
    keywords: Vec<Option<Keyword>>,
    /// The other bracket of a pair; any other token is its own partner.
    partners: Vec<u32>,
    /// The first bracket outside the directives that has no partner.
    pub unmatched: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Keyword {
    Type,
    Tag,
    Qualifier,
    /// Also the function specifiers.
    Storage,
    /// Says nothing about the structure of the code around it, and takes its arguments in parentheses.
    Attribute,
    Asm,
    Other,
}

/// One attribute of `__attribute__((…))`, without its underscores, or `_Alignas`.
pub struct Attribute<'t> {
    pub name: &'t str,
    pub arguments: Option<Span>,
}

pub fn keyword(word: &str) -> Option<Keyword> {
    Some(match word {
        "void" | "char" | "short" | "int" | "long" | "float" | "double" | "signed" | "unsigned" | "_Bool"
        | "_Complex" | "__complex" | "__complex__" | "__signed" | "__signed__" | "__int128" | "__auto_type"
        | "typeof" | "__typeof" | "__typeof__" | "typeof_unqual" | "_Float16" | "_Float32" | "_Float32x"
        | "_Float64" | "_Float64x" | "_Float128" | "__float128" | "__float80" | "_Decimal32" | "_Decimal64"
        | "_Decimal128" => Keyword::Type,
        "struct" | "union" | "enum" => Keyword::Tag,
        "const" | "__const" | "__const__" | "restrict" | "__restrict" | "__restrict__" | "volatile" | "__volatile"
        | "__volatile__" | "_Atomic" => Keyword::Qualifier,
        "typedef" | "extern" | "static" | "auto" | "register" | "_Thread_local" | "__thread" | "inline"
        | "__inline" | "__inline__" | "_Noreturn" => Keyword::Storage,
        "__attribute" | "__attribute__" | "_Alignas" => Keyword::Attribute,
        "asm" | "__asm" | "__asm__" => Keyword::Asm,
        "if" | "else" | "for" | "while" | "do" | "switch" | "case" | "default" | "break" | "continue" | "goto"
        | "return" | "sizeof" | "_Alignof" | "__alignof" | "__alignof__" | "_Generic" | "_Static_assert"
        | "__extension__" | "__label__" | "__real" | "__real__" | "__imag" | "__imag__" => Keyword::Other,
        _ => return None,
    })
}

pub fn is_assignment(word: &str) -> bool {
    matches!(word, "=" | "+=" | "-=" | "*=" | "/=" | "%=" | "<<=" | ">>=" | "&=" | "|=" | "^=")
}

pub fn span(start: u32, end: u32) -> Span {
    Span { start, end }
}

pub fn single(token: u32) -> Span {
    span(token, token + 1)
}

impl<'t> Tokens<'t> {
    pub fn new(text: &'t Preprocessed) -> Self {
        let words: Vec<_> = (0..text.token_count()).map(|token| word_of(text, token)).collect();
        let keyword_at = |(word, token)| (text.kind(token) == TokenKind::Identifier).then(|| keyword(word)).flatten();
        let keywords = words.iter().copied().zip(0..).map(keyword_at).collect();
        let mut tokens = Tokens { text, words, keywords, partners: (0..text.token_count()).collect(), unmatched: None };
        tokens.match_brackets();
        tokens
    }

    pub fn all(&self) -> Span {
        span(0, self.words.len() as u32)
    }

    /// Empty outside the file.
    pub fn word(&self, token: u32) -> &'t str {
        self.words.get(token as usize).copied().unwrap_or("")
    }

    pub fn before(&self, token: u32) -> &'t str {
        self.word(token.wrapping_sub(1))
    }

    pub fn keyword(&self, token: u32) -> Option<Keyword> {
        *self.keywords.get(token as usize)?
    }

    pub fn is(&self, token: u32, kind: TokenKind) -> bool {
        token < self.all().end && self.text.kind(token) == kind
    }

    /// The word of an identifier that is no keyword.
    pub fn name(&self, token: u32) -> Option<&'t str> {
        (self.is(token, TokenKind::Identifier) && self.keyword(token).is_none()).then(|| self.word(token))
    }

    pub fn partner(&self, token: u32) -> u32 {
        self.partners.get(token as usize).copied().unwrap_or(token)
    }

    /// The token after this one, or after the brackets that it opens.
    pub fn after(&self, token: u32) -> u32 {
        self.partner(token).max(token) + 1
    }

    pub fn inside(&self, bracket: u32) -> Span {
        span(bracket + 1, self.partner(bracket).max(bracket + 1))
    }

    /// The tokens of `range` that no bracket in it encloses, closing brackets excepted.
    pub fn outermost(&self, range: Span) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(range.start), |&token| Some(self.after(token)))
            .take_while(move |&token| token < range.end)
    }

    /// The first outermost `word` from `start` on, or else the end of the enclosing brackets.
    pub fn find(&self, start: u32, word: &str) -> u32 {
        let ends = |&token: &u32| self.word(token) == word || self.partner(token) < token;
        self.outermost(span(start, self.all().end)).find(ends).unwrap_or(self.all().end)
    }

    /// The parts between the outermost commas.
    pub fn list(&self, range: Span) -> Vec<Span> {
        let commas = self.outermost(range).filter(|&token| self.word(token) == ",");
        let mut start = range.start;
        commas.chain([range.end]).map(|end| span(std::mem::replace(&mut start, end + 1), end)).collect()
    }

    /// True if the token can be the last of an operand, so that a `*` or `&` after it is binary.
    pub fn ends_operand(&self, token: u32) -> bool {
        let is_literal =
            || [TokenKind::Number, TokenKind::Character, TokenKind::String].iter().any(|&kind| self.is(token, kind));
        self.name(token).is_some() || is_literal() || matches!(self.word(token), ")" | "]" | "++" | "--")
    }

    /// The first token from `token` on that is no attribute, `__extension__` or foreign pragma.
    pub fn skip_decorations(&self, mut token: u32) -> u32 {
        loop {
            token = match self.word(token) {
                "__extension__" | PRAGMA => token + 1,
                "[" if self.word(token + 1) == "[" => self.after(token),
                _ if self.keyword(token) == Some(Keyword::Attribute) => self.after(token + 1),
                _ => return token,
            }
        }
    }

    /// The outermost attributes in `range`.
    pub fn attributes(&self, range: Span) -> Vec<Attribute<'t>> {
        let arguments = |name: u32| (self.word(name + 1) == "(").then(|| self.inside(name + 1));
        let attribute = |name| Attribute { name: self.word(name).trim_matches('_'), arguments: arguments(name) };
        let mut found = Vec::new();
        for token in self.outermost(range).filter(|&token| self.keyword(token) == Some(Keyword::Attribute)) {
            match self.word(token) {
                "_Alignas" => found.push(attribute(token)),
                _ => found.extend(self.list(self.inside(token + 2)).iter().map(|item| attribute(item.start))),
            }
        }
        found
    }

    /// Where to report something about `range`, which may be empty or lie past the last token.
    pub fn locate(&self, range: Span) -> Location {
        let start = range.start.min(self.all().end - 1);
        self.text.locate(span(start, range.end.clamp(start + 1, self.all().end)))
    }

    pub fn starts_line(&self, token: u32) -> bool {
        token == 0 || self.locate(single(token - 1)).line() != self.locate(single(token)).line()
    }

    fn match_brackets(&mut self) {
        let mut open: Vec<u32> = Vec::new();
        // A fault within a directive is the directive's, and must not unbalance the C around it.
        let mut directive_depth = None;
        for token in 0..self.all().end {
            let opener = match self.word(token) {
                word @ ("(" | "[" | "{" | DIRECTIVE) => {
                    open.push(token);
                    directive_depth = if word == DIRECTIVE { Some(open.len()) } else { directive_depth };
                    continue;
                }
                ")" => "(",
                "]" => "[",
                "}" => "{",
                DIRECTIVE_END => {
                    open.truncate(directive_depth.take().unwrap_or(open.len()));
                    DIRECTIVE
                }
                _ => continue,
            };
            match open.last().copied() {
                Some(first) if self.word(first) == opener => {
                    open.pop();
                    self.partners.swap(first as usize, token as usize);
                }
                _ if directive_depth.is_some() => {}
                first => {
                    let unclosed = first.filter(|&first| self.word(first) != "{");
                    self.unmatched.get_or_insert(unclosed.unwrap_or(token));
                }
            }
        }
        self.unmatched = self.unmatched.or(open.pop());
    }
}

fn word_of(text: &Preprocessed, token: u32) -> &str {
    match (text.kind(token), text.token(token)) {
        (TokenKind::DirectiveStart, _) => DIRECTIVE,
        (TokenKind::DirectiveEnd, _) => DIRECTIVE_END,
        (TokenKind::Pragma, _) => PRAGMA,
        // Literals are read from their bytes, so only a stray byte is lost here.
        (_, bytes) => str::from_utf8(bytes).unwrap_or("\u{fffd}"),
    }
}
