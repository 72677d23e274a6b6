//! Reads tokens from the open file, and carries out the preprocessor lines between them.

use bstr::ByteSlice;

use super::lex::{Lexer, on_one_line};
use super::outline::{Inclusion, InclusionId, Line, LineKind};
use super::state::{Item, Preprocessor, Result};
use super::token::{Extent, Token};
use super::{TokenKind, codes};

impl Preprocessor<'_> {
    /// The next item of the file, or one that a pragma has put in `pending`.
    pub fn next_in_file(&mut self, is_in_arguments: bool) -> Result<Item> {
        loop {
            let Some(mut token) = self.file.token(&mut self.output.symbols) else {
                if self.file.next_line() {
                    continue;
                }
                return Ok(Item::End);
            };
            if self.file.conditionals.is_empty() {
                self.file.unconditional_count += 1;
            }
            match self.file.fresh_line.take() {
                Some(start) if token.is(b'#') => {
                    let outcome = self.directive(token, start, is_in_arguments);
                    if self.recover(outcome)?.is_none() && self.file.fresh_line.is_none() {
                        self.file.next_line();
                    }
                    if let Some(item) = self.pending.pop() {
                        self.tokens_read += 1;
                        return Ok(item);
                    }
                }
                fresh_line => {
                    token.is_spaced |= fresh_line.is_some();
                    self.tokens_read += 1;
                    return Ok(Item::Token(token));
                }
            }
        }
    }

    /// True if the file goes on with `(`. As in GCC, a directive before it keeps it from starting an argument list.
    pub fn file_continues_with_parenthesis(&self) -> bool {
        let mut ahead = Lexer::new(&self.file.source.bytes, self.file.position);
        ahead.token_on_any_line().is_some_and(|next| *next.text == *b"(")
    }

    pub fn rest_of_line(&mut self) -> Vec<Token> {
        std::iter::from_fn(|| self.file.token(&mut self.output.symbols)).collect()
    }

    /// Moves past the directive that began at `start`, and adds it to the outline.
    pub fn finish_line(&mut self, start: usize, kind: LineKind) -> std::ops::Range<usize> {
        self.file.next_line();
        let range = start..self.file.position;
        if !self.file.source.is_system {
            let line = Line { range: range.clone(), token: self.output.token_count(), kind };
            self.inclusion().lines.push(line);
        }
        range
    }

    pub fn inclusion(&mut self) -> &mut Inclusion {
        &mut self.output.inclusions[self.file.id.0 as usize]
    }

    /// Reads the macro name that a directive needs.
    pub fn macro_name(&mut self, directive: Token) -> Result<Token> {
        match self.file.token(&mut self.output.symbols) {
            Some(name) if name.is_identifier() => Ok(name),
            other => {
                let message = format!("`#{}` needs a macro name", self.show(directive));
                Err(self.error(&codes::BAD_PREPROCESSOR_LINE, other.unwrap_or(directive).extent, message))
            }
        }
    }

    fn directive(&mut self, hash: Token, start: usize, is_in_arguments: bool) -> Result<()> {
        let Some(name) = self.file.token(&mut self.output.symbols) else {
            self.finish_line(start, LineKind::Other);
            return Ok(());
        };
        let mut kind = LineKind::Other;
        match self.text(name) {
            b"if" | b"ifdef" | b"ifndef" => return self.begin_conditional(name, start),
            b"elif" | b"elifdef" | b"elifndef" | b"else" | b"endif" => return self.continue_conditional(name, start),
            b"include" | b"include_next" if is_in_arguments => {
                let message = "`#include` cannot stand in a macro's arguments";
                return Err(self.error(&codes::BAD_PREPROCESSOR_LINE, name.extent, message));
            }
            b"include" | b"include_next" => return self.include_line(hash, name, start),
            b"pragma" => return self.pragma_line(hash.extent.to(name.extent), start),
            b"define" => {
                let name = self.macro_name(name)?;
                self.define(name)?;
                kind = LineKind::Define(name.symbol);
            }
            b"undef" => {
                let name = self.macro_name(name)?;
                self.macros.set(name.symbol, None);
                kind = LineKind::Undefine(name.symbol);
            }
            b"line" => {
                let tokens = self.rest_of_line();
                let tokens = self.expand_tokens(&tokens)?;
                self.set_line(name, &tokens)?;
            }
            _ if name.kind == TokenKind::Number => {
                let tokens = [vec![name], self.rest_of_line()].concat();
                self.set_line(name, &tokens)?;
            }
            b"error" | b"warning" => self.report_message(hash, name),
            b"ident" | b"sccs" => {}
            _ => {
                let message = format!("`#{}` is not a preprocessor directive", self.show(name));
                return Err(self.error(&codes::BAD_PREPROCESSOR_LINE, name.extent, message));
            }
        }
        self.finish_line(start, kind);
        Ok(())
    }

    fn include_line(&mut self, hash: Token, directive: Token, start: usize) -> Result<()> {
        let name = self.read_header_name(directive)?;
        self.finish_line(start, LineKind::Include(None));
        let InclusionId(includer) = self.file.id;
        self.include(&name, self.text(directive) == b"include_next", hash.extent.to(name.extent))?;
        if self.file.id.0 != includer
            && let Some(line) = self.output.inclusions[includer as usize].lines.last_mut()
        {
            line.kind = LineKind::Include(Some(self.file.id));
        }
        Ok(())
    }

    /// `#line` changes `__LINE__` and `__FILE__` only: diagnostics and edits concern the file as it is.
    fn set_line(&mut self, directive: Token, tokens: &[Token]) -> Result<()> {
        let number = tokens.first().and_then(|&number| self.show(number).parse::<u32>().ok());
        let Some(number) = number else {
            return Err(self.error(&codes::BAD_PREPROCESSOR_LINE, directive.extent, "`#line` needs a line number"));
        };
        self.file.known_line = ((self.file.position + 1).min(self.file.source.bytes.len()), number as usize);
        if let Some(name) = tokens.get(1).filter(|name| name.kind == TokenKind::String) {
            self.file.presumed_name = Some(name.symbol);
        }
        Ok(())
    }

    fn report_message(&mut self, hash: Token, directive: Token) {
        let end = self.rest_of_line().last().unwrap_or(&directive).extent;
        let location = self.output.location(Extent::to(hash.extent, end));
        let message = on_one_line(location.bytes()).to_str_lossy().into_owned();
        if self.text(directive) == b"error" {
            self.diagnostics.push(codes::ERROR_DIRECTIVE.error(location, message));
        } else if !self.file.source.is_system {
            self.diagnostics.push(codes::ERROR_DIRECTIVE.warning(location, message));
        }
    }
}
