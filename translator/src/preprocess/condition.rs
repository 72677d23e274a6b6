//! Evaluates the expression of an `#if`, in 64 bits, by precedence climbing.

use super::builtin::Builtin;
use super::state::{Item, Preprocessor, Result};
use super::token::{Token, unquoted};
use super::{TokenKind, codes};

const MAX_EXPRESSION_DEPTH: usize = 200;

#[derive(Clone, Copy)]
struct Value {
    bits: i64,
    is_unsigned: bool,
}

struct Evaluator<'p, 'a> {
    preprocessor: &'p Preprocessor<'a>,
    keyword: Token,
    rest: &'p [Token],
    depth: usize,
}

impl Preprocessor<'_> {
    /// Reads the rest of an `#if` or `#elif` line.
    pub fn evaluate_condition(&mut self, keyword: Token) -> Result<bool> {
        let line: Vec<Item> = self.rest_of_line().into_iter().map(Item::Token).collect();
        let tokens = self.in_isolation(&line, |this| {
            let mut tokens = Vec::new();
            while let Some(token) = this.next_token(Self::next_expanded)? {
                let answer = match this.macros.builtin(token.symbol) {
                    _ if this.text(token) == b"defined" => Some(this.read_defined(token)?),
                    Some(Builtin::HasInclude { is_next }) => Some(this.read_has_include(token, is_next)?),
                    _ => None,
                };
                tokens.push(match answer {
                    Some(answer) => token.remade(TokenKind::Number, this.intern(if answer { "1" } else { "0" })),
                    None => token,
                });
            }
            Ok(tokens)
        })?;
        let mut evaluator = Evaluator { preprocessor: self, keyword, rest: &tokens, depth: 0 };
        let value = evaluator.expression(0, true)?;
        if evaluator.rest.is_empty() { Ok(value.bits != 0) } else { Err(evaluator.expected("an operator")) }
    }

    fn next_token(&mut self, next: fn(&mut Self) -> Result<Item>) -> Result<Option<Token>> {
        loop {
            match next(self)? {
                Item::Token(token) => return Ok(Some(token)),
                Item::End => return Ok(None),
                _ => {}
            }
        }
    }

    fn read_defined(&mut self, operator: Token) -> Result<bool> {
        let mut name = self.next_token(Self::next_unexpanded)?;
        if name.is_some_and(|open| open.is(b'(')) {
            name = self.next_token(Self::next_unexpanded)?;
            let close = self.next_token(Self::next_unexpanded)?;
            name = name.filter(|_| close.is_some_and(|close| close.is(b')')));
        }
        match name.filter(Token::is_identifier) {
            Some(name) => Ok(self.macros.is_defined(name.symbol)),
            None => Err(self.error(&codes::BAD_CONDITION, self.place(operator), "`defined` needs one macro name")),
        }
    }

    fn read_has_include(&mut self, operator: Token, is_next: bool) -> Result<bool> {
        let mut operand = Vec::new();
        let mut depth = 0;
        while let Some(token) = self.next_token(Self::next_unexpanded)? {
            operand.push(token);
            depth += i32::from(token.is(b'(')) - i32::from(token.is(b')'));
            if depth <= 0 {
                break;
            }
        }
        let operand = match &operand[..] {
            [_, name @ .., _] if name.first().is_some_and(Token::is_identifier) => self.expand_tokens(name)?,
            [_, name @ .., _] => name.to_vec(),
            _ => Vec::new(),
        };
        let name = self.header_name_from(&operand, self.place(operator))?;
        Ok(self.find_header(&name, is_next)?.is_some())
    }
}

impl Evaluator<'_, '_> {
    /// Takes the operators of at least `precedence`. Division by zero is an error only where `is_evaluated`.
    fn expression(&mut self, precedence: u8, is_evaluated: bool) -> Result<Value> {
        if self.depth == MAX_EXPRESSION_DEPTH {
            return Err(self.error(None, format!("this condition is nested more than {MAX_EXPRESSION_DEPTH} deep")));
        }
        self.depth += 1;
        let mut left = self.operand(is_evaluated)?;
        while let [token, rest @ ..] = self.rest
            && let operator = self.preprocessor.text(*token)
            && let Some(level) = precedence_of(operator).filter(|&level| level >= precedence)
        {
            self.rest = rest;
            let holds = left.bits != 0;
            left = match operator {
                b"?" => {
                    let then = self.expression(0, is_evaluated && holds)?;
                    self.expect(b':')?;
                    let otherwise = self.expression(level, is_evaluated && !holds)?;
                    let bits = if holds { then.bits } else { otherwise.bits };
                    Value { bits, is_unsigned: then.is_unsigned || otherwise.is_unsigned }
                }
                b"&&" => truth(self.expression(level + 1, is_evaluated && holds)?.bits != 0 && holds),
                b"||" => truth(self.expression(level + 1, is_evaluated && !holds)?.bits != 0 || holds),
                _ => match apply(operator, left, self.expression(level + 1, is_evaluated)?) {
                    None if is_evaluated => return Err(self.error(Some(*token), "this condition divides by zero")),
                    result => result.unwrap_or(left),
                },
            };
        }
        self.depth -= 1;
        Ok(left)
    }

    fn operand(&mut self, is_evaluated: bool) -> Result<Value> {
        let [token, rest @ ..] = self.rest else { return Err(self.expected("a value")) };
        let text = self.preprocessor.text(*token);
        let value = match (token.kind, text) {
            (TokenKind::Number, _) => integer(text),
            (TokenKind::Character, _) => character(text, self.is_char_unsigned()),
            (TokenKind::Identifier, _) if rest.first().is_some_and(|next| next.is(b'(')) => {
                let message = format!("`{}` is not defined as a function-like macro", self.preprocessor.show(*token));
                return Err(self.error(Some(*token), message));
            }
            (TokenKind::Identifier, _) => Some(truth(false)),
            (_, b"(") => {
                self.rest = rest;
                let value = self.expression(0, is_evaluated)?;
                return self.expect(b')').map(|()| value);
            }
            (_, b"+" | b"-" | b"~" | b"!") => {
                self.rest = rest;
                let value = self.expression(u8::MAX, is_evaluated)?;
                return Ok(match text {
                    b"-" => Value { bits: value.bits.wrapping_neg(), ..value },
                    b"~" => Value { bits: !value.bits, ..value },
                    b"!" => truth(value.bits == 0),
                    _ => value,
                });
            }
            _ => None,
        };
        let value = value.ok_or_else(|| self.expected("an integer"))?;
        self.rest = rest;
        Ok(value)
    }

    fn is_char_unsigned(&self) -> bool {
        self.preprocessor.options.predefined.contains("__CHAR_UNSIGNED__")
    }

    fn expect(&mut self, punctuator: u8) -> Result<()> {
        match self.rest {
            [token, rest @ ..] if token.is(punctuator) => self.rest = rest,
            _ => return Err(self.expected(&format!("`{}`", punctuator as char))),
        }
        Ok(())
    }

    fn expected(&self, what: &str) -> Box<crate::diagnostic::Diagnostic> {
        let next = self.rest.first().copied();
        let found = next.map_or("the end of the line".to_owned(), |next| format!("`{}`", self.preprocessor.show(next)));
        self.error(next, format!("expected {what} in this condition, found {found}"))
    }

    fn error(&self, token: Option<Token>, message: impl Into<String>) -> Box<crate::diagnostic::Diagnostic> {
        let token = token.filter(|token| token.is_written).unwrap_or(self.keyword);
        self.preprocessor.error(&codes::BAD_CONDITION, token.extent, message)
    }
}

fn precedence_of(operator: &[u8]) -> Option<u8> {
    Some(match operator {
        b"," => 0,
        b"?" => 1,
        b"||" => 2,
        b"&&" => 3,
        b"|" => 4,
        b"^" => 5,
        b"&" => 6,
        b"==" | b"!=" => 7,
        b"<" | b">" | b"<=" | b">=" => 8,
        b"<<" | b">>" => 9,
        b"+" | b"-" => 10,
        b"*" | b"/" | b"%" => 11,
        _ => return None,
    })
}

/// None for a division by zero.
fn apply(operator: &[u8], left: Value, right: Value) -> Option<Value> {
    let is_shift = matches!(operator, b"<<" | b">>");
    let is_unsigned = left.is_unsigned || right.is_unsigned && !is_shift;
    let widen = |bits: i64, is_unsigned| if is_unsigned { i128::from(bits as u64) } else { i128::from(bits) };
    let (a, b) =
        (widen(left.bits, is_unsigned), widen(right.bits, if is_shift { right.is_unsigned } else { is_unsigned }));
    let wide = match operator {
        b"==" => return Some(truth(a == b)),
        b"!=" => return Some(truth(a != b)),
        b"<" => return Some(truth(a < b)),
        b">" => return Some(truth(a > b)),
        b"<=" => return Some(truth(a <= b)),
        b">=" => return Some(truth(a >= b)),
        b"|" => a | b,
        b"^" => a ^ b,
        b"&" => a & b,
        b"+" => a + b,
        b"-" => a - b,
        b"*" => a.wrapping_mul(b),
        b"/" => a.checked_div(b)?,
        b"%" => a.checked_rem(b)?,
        // As in GCC, a negative count shifts the other way.
        _ if is_shift && (operator == b"<<") == (b >= 0) => a << b.abs().min(64),
        _ if is_shift => a >> b.abs().min(64),
        _ => return Some(right),
    };
    Some(Value { bits: wide as i64, is_unsigned })
}

fn truth(holds: bool) -> Value {
    Value { bits: holds.into(), is_unsigned: false }
}

fn integer(text: &[u8]) -> Option<Value> {
    let text = str::from_utf8(text).ok()?.to_ascii_lowercase();
    let number = text.trim_end_matches(['u', 'l']);
    let (radix, digits) = match number.as_bytes() {
        [b'0', b'x', ..] => (16, &number[2..]),
        [b'0', b'b', ..] => (2, &number[2..]),
        [b'0', ..] => (8, number),
        _ => (10, number),
    };
    let bits = u64::from_str_radix(digits, radix).ok()? as i64;
    Some(Value { bits, is_unsigned: bits < 0 || text.contains('u') })
}

fn character(text: &[u8], is_char_unsigned: bool) -> Option<Value> {
    let is_wide = text[0] != b'\'';
    let mut rest = unquoted(text);
    let mut units = Vec::new();
    while !rest.is_empty() {
        let digits = |skip: usize, radix: u32, most: usize| {
            let digits: Vec<u32> = rest[skip..].iter().take(most).map_while(|&b| (b as char).to_digit(radix)).collect();
            (digits.iter().fold(0, |value: u32, digit| value.wrapping_mul(radix) | digit), skip + digits.len())
        };
        let (unit, length) = match *rest {
            [b'\\', b'x' | b'u' | b'U', ..] => digits(2, 16, 8),
            [b'\\', b'0'..=b'7', ..] => digits(1, 8, 3),
            [b'\\', letter, ..] => {
                let control = b"abtnvfr".iter().position(|&name| name == letter);
                (control.map_or(letter.into(), |index| 7 + index as u32), 2)
            }
            _ => match bstr::decode_utf8(rest) {
                (Some(character), length) if is_wide => (character.into(), length),
                _ => (rest[0].into(), 1),
            },
        };
        units.push(unit);
        rest = &rest[length..];
    }
    let bits = match units[..] {
        [] => return None,
        [.., unit] if is_wide => unit.into(),
        [unit] if !is_char_unsigned => (unit as i8).into(),
        _ => units.iter().fold(0i32, |value, &unit| value << 8 | i32::from(unit as u8)).into(),
    };
    Some(Value { bits, is_unsigned: false })
}
