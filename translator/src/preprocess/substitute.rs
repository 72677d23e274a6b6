//! Fills a macro's body with its arguments, and applies `#` and `##`.

use super::definition::{Macro, Part, PartKind};
use super::expand::{Call, set_leading_space};
use super::lex::Lexer;
use super::origin::{Origin, RegionKind};
use super::state::{Item, Preprocessor, Result};
use super::token::{Token, escape};
use super::{TokenKind, codes};

struct Substitution<'c> {
    definition: &'c Macro,
    call: &'c Call,
    /// Each argument is expanded once, when it is first needed.
    expanded: Vec<Option<Vec<Item>>>,
    output: Vec<Item>,
}

impl Preprocessor<'_> {
    pub fn substitute(&mut self, definition: &Macro, call: &Call) -> Result<Vec<Item>> {
        let (expanded, output) = (vec![None; call.arguments.len()], Vec::with_capacity(definition.body.len()));
        let mut substitution = Substitution { definition, call, expanded, output };
        self.substitute_parts(&definition.body, &mut substitution)?;
        Ok(substitution.output)
    }

    /// Returns whether the last operand is empty, so that a `##` after the parts has nothing on its left.
    fn substitute_parts(&mut self, parts: &[Part], state: &mut Substitution) -> Result<bool> {
        // Where the operand on the left of a `##` starts in the output.
        let mut left = state.output.len();
        let mut is_spaced = false;
        for (index, part) in parts.iter().enumerate() {
            let start = state.output.len();
            if part.is_pasted && parts[index - 1].token.is(b',') && state.is_variadic(part) {
                self.substitute_after_comma(part, state);
                continue;
            }
            let is_operand = part.is_stringized || part.is_pasted || parts.get(index + 1).is_some_and(|p| p.is_pasted);
            let ends_empty = self.substitute_part(part, is_operand, state)? && !part.is_stringized;
            if is_operand {
                self.apply_operators(part, start, left < start, state)?;
            }
            if !part.is_pasted {
                (left, is_spaced) = (start, part.token.is_spaced);
            }
            if left == start {
                set_leading_space(&mut state.output[start..], is_spaced);
            }
            if ends_empty && state.output.len() > start {
                left = state.output.len();
            }
        }
        Ok(left == state.output.len())
    }

    fn substitute_part(&mut self, part: &Part, is_operand: bool, state: &mut Substitution) -> Result<bool> {
        match &part.kind {
            PartKind::Token => {
                let is_from_user_macro = part.token.is_from_user_macro || state.call.name.is_from_user_macro;
                state.output.push(Item::Token(Token { is_from_user_macro, ..part.token }));
            }
            PartKind::Parameter(index) if is_operand => state.output.extend(&state.call.arguments[*index]),
            PartKind::Parameter(index) => {
                self.expand_argument(*index, state)?;
                let argument = state.expanded[*index].as_deref().unwrap_or_default();
                self.charge(argument.len())?;
                self.push_argument(argument, &mut state.output);
            }
            PartKind::Optional(parts) => {
                let variadic = state.expanded.len() - 1;
                self.expand_argument(variadic, state)?;
                if state.expanded[variadic].iter().flatten().any(|item| item.token().is_some()) {
                    return self.substitute_parts(parts, state);
                }
            }
        }
        Ok(false)
    }

    fn expand_argument(&mut self, index: usize, state: &mut Substitution) -> Result<()> {
        if state.expanded[index].is_none() {
            state.expanded[index] = Some(self.expand_items(&state.call.arguments[index])?);
        }
        Ok(())
    }

    fn push_argument(&mut self, argument: &[Item], output: &mut Vec<Item>) {
        let origin = self.add_origin(Origin::new(RegionKind::Argument, None));
        output.push(Item::Open { origin, is_spaced: false });
        output.extend(argument);
        output.push(Item::Close(origin));
    }

    /// GNU C's `, ## __VA_ARGS__` pastes nothing, but drops the comma if the argument is left out.
    fn substitute_after_comma(&mut self, part: &Part, state: &mut Substitution) {
        match (state.call.lacks_variadic, &part.kind) {
            (false, PartKind::Parameter(index)) => self.push_argument(&state.call.arguments[*index], &mut state.output),
            _ => _ = state.output.pop(),
        }
    }

    /// Stringizes or pastes the operand that the output holds from `start`.
    fn apply_operators(&mut self, part: &Part, start: usize, has_left: bool, state: &mut Substitution) -> Result<()> {
        let mut operand = Vec::new();
        let mut is_spaced = false;
        for item in state.output.drain(start..) {
            let text = match item {
                Item::Token(token) => {
                    operand.push(Token { is_spaced: std::mem::take(&mut is_spaced) || token.is_spaced, ..token });
                    token.is_written.then_some(token.extent)
                }
                Item::Open { origin, is_spaced: is_bracket_spaced } => {
                    is_spaced |= is_bracket_spaced;
                    self.origins[origin.0].text
                }
                _ => None,
            };
            self.output.quoted.extend(text.filter(|_| state.definition.is_user));
        }
        self.charge(operand.len())?;
        if part.is_stringized {
            operand = vec![self.stringize(part.token, &operand)?];
        }
        if part.is_pasted
            && has_left
            && let (Some(Item::Token(left)), Some(right)) = (state.output.last().copied(), operand.first_mut())
            && let Some(pasted) = self.paste(left, *right, state.definition.is_user)?
        {
            state.output.pop();
            *right = pasted;
        }
        state.output.extend(operand.into_iter().map(Item::Token));
        Ok(())
    }

    fn stringize(&mut self, hash: Token, tokens: &[Token]) -> Result<Token> {
        let mut text = vec![b'"'];
        for (index, &token) in tokens.iter().enumerate() {
            text.extend((token.is_spaced && index > 0).then_some(b' '));
            self.charge(self.text(token).len())?;
            match token.kind {
                TokenKind::String | TokenKind::Character => text.extend(escape(self.text(token))),
                _ => text.extend_from_slice(self.text(token)),
            }
        }
        text.push(b'"');
        Ok(hash.remade(TokenKind::String, self.intern(text)))
    }

    /// None, after an error, if the two do not make one token.
    fn paste(&mut self, left: Token, right: Token, is_user: bool) -> Result<Option<Token>> {
        let text = [self.text(left), self.text(right)].concat();
        self.charge(text.len())?;
        let Some(lexeme) = Lexer::new(&text, 0).token().filter(|lexeme| lexeme.range == (0..text.len())) else {
            let message = format!("pasting `{}` and `{}` does not make a token", self.show(left), self.show(right));
            self.diagnostics.push(*self.error(&codes::BAD_MACRO_CALL, self.invoked_at, message));
            return Ok(None);
        };
        let is_from_user_macro = is_user || left.is_from_user_macro || right.is_from_user_macro;
        Ok(Some(Token { is_from_user_macro, ..left.remade(lexeme.kind, self.intern(&lexeme.text)) }))
    }
}

impl Substitution<'_> {
    fn is_variadic(&self, part: &Part) -> bool {
        let last = self.definition.parameters.filter(|list| list.is_variadic).map(|list| list.count - 1);
        !part.is_stringized && matches!(part.kind, PartKind::Parameter(index) if Some(index) == last)
    }
}
