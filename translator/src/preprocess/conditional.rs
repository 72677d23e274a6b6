//! `#if` and its kin: which branch is read, and what the others hide.

use std::ops::Range;

use bstr::ByteSlice;

use super::lex::{Lexeme, Lexer, lexemes};
use super::outline::{Branch, Conditional, LineKind};
use super::state::{Preprocessor, Result};
use super::token::{Extent, Token, unquoted};
use super::{TokenKind, codes};
use crate::source::Location;

const MAX_CONDITIONAL_DEPTH: usize = 1000;

/// Macros that programs test to mean "built by an OpenACC compiler", or the opposite.
const COMPILER_MACROS: &[&str] =
    &["__PGI", "__PGIC__", "__NVCOMPILER", "_CRAYC", "__GNUC__", "__clang__", "__INTEL_COMPILER", "__NVCC__"];

pub struct OpenConditional {
    /// The `if`, `ifdef` or `ifndef`.
    pub keyword: Extent,
    branches: Vec<Branch>,
    has_else: bool,
    has_taken: bool,
    tokens_before: usize,
}

impl Preprocessor<'_> {
    pub fn begin_conditional(&mut self, keyword: Token, start: usize) -> Result<()> {
        if self.file.conditionals.len() == MAX_CONDITIONAL_DEPTH {
            let message = format!("conditionals are nested more than {MAX_CONDITIONAL_DEPTH} deep");
            return Err(self.error(&codes::PREPROCESSOR_LIMIT, keyword.extent, message));
        }
        let open = OpenConditional {
            keyword: keyword.extent,
            branches: Vec::new(),
            has_else: false,
            has_taken: false,
            tokens_before: self.tokens_read,
        };
        self.read_branches(open, keyword, start)
    }

    pub fn continue_conditional(&mut self, keyword: Token, start: usize) -> Result<()> {
        let Some(open) = self.file.conditionals.pop() else {
            let message = format!("`#{}` has no `#if`", self.show(keyword));
            return Err(self.error(&codes::BAD_PREPROCESSOR_LINE, keyword.extent, message));
        };
        self.read_branches(open, keyword, start)
    }

    pub fn warn_of_hidden_directives(&mut self) {
        for file in self.output.files.iter().filter(|file| !file.is_system) {
            let at = |range: &Range<usize>| Location::new(file.clone(), range.clone());
            for (conditional, index) in self.output.untaken_branches(file) {
                let Some(Branch { line, body, hidden_directive, .. }) = conditional.branches.get(index) else {
                    continue;
                };
                let tests = conditional.branches[..=index].iter().flat_map(|b| lexemes(&file.bytes[b.line.clone()]));
                let compiler = { tests }.find_map(|word| COMPILER_MACROS.iter().find(|m| m.as_bytes() == &*word.text));
                let (code, hidden, message) = match (hidden_directive, compiler.and_then(|_| library_call(file, body)))
                {
                    (Some(directive), _) => {
                        (&codes::INACTIVE_DIRECTIVE, directive.clone(), "this directive is not translated")
                    }
                    (None, Some(call)) => (&codes::INACTIVE_CALL, call, "this call is left out"),
                    (None, None) => continue,
                };
                let line = line.start..line.start + file.bytes[line.clone()].trim_ascii_end().len();
                let message = format!("{message}: its branch is not taken with these flags");
                let warning = code.warning(at(&hidden), message).related(at(&line), "not taken");
                self.diagnostics.push(match compiler {
                    Some(name) => warning
                        .note(format!("`{name}` tells which compiler is used, and accport has the macros of `cc`"))
                        .help("test `_OPENACC`, which every OpenACC compiler defines"),
                    None => warning.help("to translate it, run accport with the `-D` flags that select the branch"),
                });
            }
        }
    }

    /// Goes on from the line of `keyword` into the branch that is taken, or past the `#endif`.
    fn read_branches(&mut self, mut open: OpenConditional, mut keyword: Token, mut start: usize) -> Result<()> {
        loop {
            if let Some(previous) = open.branches.last_mut() {
                previous.body.end = start;
                if !previous.is_taken && !self.file.source.is_system {
                    previous.hidden_directive = self.find_directive(previous.line.end..start);
                    if let Some(line) = self.inclusion().lines.last_mut() {
                        line.range.end = start;
                    }
                }
            }
            if self.text(keyword) == b"endif" {
                let end = self.finish_line(start, LineKind::Conditional);
                if !self.file.source.is_system {
                    let has_tokens = self.tokens_read > open.tokens_before;
                    let conditional = Conditional { branches: open.branches, has_else: open.has_else, has_tokens, end };
                    self.inclusion().conditionals.push(conditional);
                }
                return Ok(());
            }
            let branch = self.read_branch_line(&mut open, keyword, start)?;
            let is_taken = branch.is_taken;
            open.branches.push(branch);
            open.has_taken |= is_taken;
            match if is_taken { None } else { self.skip_branch() } {
                Some(next) => (keyword, start) = next,
                None => {
                    self.file.conditionals.push(open);
                    return Ok(());
                }
            }
        }
    }

    fn read_branch_line(&mut self, open: &mut OpenConditional, keyword: Token, start: usize) -> Result<Branch> {
        if open.has_else {
            let message = format!("`#{}` follows the `#else` of its conditional", self.show(keyword));
            self.diagnostics.push(*self.error(&codes::BAD_PREPROCESSOR_LINE, keyword.extent, message));
        }
        open.has_else |= self.text(keyword) == b"else";
        if self.file.conditionals.is_empty() {
            self.file.guard = None;
        }
        let mut ahead = Lexer::new(&self.file.source.bytes, self.file.position);
        let number = ahead.token().filter(|first| first.kind == TokenKind::Number && ahead.token().is_none());
        let constant = number.map(|number| *number.text != *b"0");
        let is_taken = !open.has_taken && {
            let holds = self.test(keyword);
            self.recover(holds)?.unwrap_or(false)
        };
        let line = self.finish_line(start, LineKind::Conditional);
        Ok(Branch { body: line.end..line.end, line, is_taken, constant, hidden_directive: None })
    }

    fn test(&mut self, keyword: Token) -> Result<bool> {
        let wants_defined = match self.text(keyword) {
            b"else" => return Ok(true),
            b"if" | b"elif" => return self.evaluate_condition(keyword),
            text => !text.ends_with(b"ndef"),
        };
        let name = self.macro_name(keyword)?;
        if self.file.conditionals.is_empty() && self.text(keyword) == b"ifndef" {
            self.file.guard = Some(name.symbol);
        }
        Ok(self.macros.is_defined(name.symbol) == wants_defined)
    }

    /// Skips to the keyword that ends the branch, and returns it with the start of its line.
    fn skip_branch(&mut self) -> Option<(Token, usize)> {
        let id = self.file.id;
        let (keyword, start) = self.file.lex(|lexer| {
            let mut depth = 0usize;
            loop {
                let start = lexer.position;
                if lexer.hash()
                    && let Some(keyword) = lexer.token()
                {
                    match &*keyword.text {
                        b"if" | b"ifdef" | b"ifndef" => depth += 1,
                        b"endif" if depth > 0 => depth -= 1,
                        b"elif" | b"elifdef" | b"elifndef" | b"else" | b"endif" if depth == 0 => {
                            return Some((keyword, start));
                        }
                        _ => {}
                    }
                }
                if !lexer.next_line() {
                    return None;
                }
            }
        })?;
        let symbol = self.output.symbols.intern(&keyword.text);
        let keyword = Token::new(TokenKind::Identifier, symbol, Extent::new(id, keyword.range));
        self.file.fresh_line = None;
        Some((keyword, start))
    }

    /// The first `#pragma acc` or `_Pragma("acc …")` in skipped text, or use of a macro that makes one.
    fn find_directive(&mut self, body: Range<usize>) -> Option<Range<usize>> {
        let source = self.file.source.clone();
        let tokens: Vec<Lexeme> = lexemes(&source.bytes[body.clone()]).collect();
        let found = (0..tokens.len()).find_map(|index| {
            let is_named_by_directive = index >= 2 && *tokens[index - 2].text == *b"#";
            let length = match &tokens[index..] {
                [hash, pragma, acc, ..] if *hash.text == *b"#" && *pragma.text == *b"pragma" => {
                    (*acc.text == *b"acc").then_some(3)?
                }
                [operator, _, text, ..] if *operator.text == *b"_Pragma" => starts_with_acc(&text.text).then_some(3)?,
                [name, rest @ ..] if name.kind == TokenKind::Identifier && !is_named_by_directive => {
                    let name = self.output.symbols.intern(&name.text);
                    let is_given_acc = rest.get(1).is_some_and(|first| *first.text == *b"acc");
                    self.makes_directive(name, is_given_acc).then_some(1)?
                }
                _ => return None,
            };
            Some(tokens[index].range.start..tokens[index + length - 1].range.end)
        })?;
        Some(body.start + found.start..body.start + found.end)
    }
}

/// True for a string literal whose first word is `acc`.
pub fn starts_with_acc(literal: &[u8]) -> bool {
    literal.ends_with(b"\"") && unquoted(literal).fields_with(char::is_whitespace).next() == Some(b"acc")
}

/// The name of the first `acc_` routine that a branch calls.
fn library_call(file: &crate::source::SourceFile, branch: &Range<usize>) -> Option<Range<usize>> {
    let words: Vec<_> = lexemes(&file.bytes[branch.clone()]).collect();
    let call = words.windows(2).find(|pair| pair[0].text.starts_with(b"acc_") && *pair[1].text == *b"(")?;
    Some(branch.start + call[0].range.start..branch.start + call[0].range.end)
}
