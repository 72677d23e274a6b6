//! The table of macros, and the reading of a `#define`.

use std::collections::HashMap;
use std::rc::Rc;

use super::builtin::Builtin;
use super::codes;
use super::state::{Preprocessor, Result};
use super::token::{Extent, Symbol, Token};
use crate::diagnostic::Diagnostic;

#[derive(Default)]
pub struct Macros {
    /// Indexed by symbol.
    slots: Vec<Slot>,
    /// What `#pragma push_macro` has saved.
    saved: HashMap<Symbol, Vec<Option<Definition>>>,
}

#[derive(Default, Clone)]
struct Slot {
    definition: Option<Definition>,
    is_expanding: bool,
}

#[derive(Clone)]
pub enum Definition {
    Macro(Rc<Macro>),
    Builtin(Builtin),
}

pub struct Macro {
    pub name: Extent,
    /// None for an object-like macro.
    pub parameters: Option<Parameters>,
    pub body: Vec<Part>,
    pub is_user: bool,
}

#[derive(Clone, Copy)]
pub struct Parameters {
    /// With the variadic one.
    pub count: usize,
    pub is_variadic: bool,
}

/// An element of a macro's body.
pub struct Part {
    /// The token that starts it.
    pub token: Token,
    pub kind: PartKind,
    pub is_stringized: bool,
    /// Follows `##`.
    pub is_pasted: bool,
}

pub enum PartKind {
    Token,
    Parameter(usize),
    /// `__VA_OPT__(…)`.
    Optional(Vec<Part>),
}

impl Macros {
    pub fn get(&self, name: Symbol) -> Option<&Definition> {
        self.slots.get(name.index())?.definition.as_ref()
    }

    pub fn is_defined(&self, name: Symbol) -> bool {
        self.get(name).is_some()
    }

    pub fn builtin(&self, name: Symbol) -> Option<Builtin> {
        if let Definition::Builtin(builtin) = self.get(name)? { Some(*builtin) } else { None }
    }

    pub fn set(&mut self, name: Symbol, definition: Option<Definition>) {
        self.slot(name).definition = definition;
    }

    pub fn is_expanding(&self, name: Symbol) -> bool {
        self.slots.get(name.index()).is_some_and(|slot| slot.is_expanding)
    }

    pub fn set_expanding(&mut self, name: Symbol, is_expanding: bool) {
        self.slot(name).is_expanding = is_expanding;
    }

    pub fn push(&mut self, name: Symbol) {
        let definition = self.get(name).cloned();
        self.saved.entry(name).or_default().push(definition);
    }

    pub fn pop(&mut self, name: Symbol) {
        if let Some(definition) = self.saved.get_mut(&name).and_then(Vec::pop) {
            self.set(name, definition);
        }
    }

    fn slot(&mut self, name: Symbol) -> &mut Slot {
        if self.slots.len() <= name.index() {
            self.slots.resize(name.index() + 1, Slot::default());
        }
        &mut self.slots[name.index()]
    }
}

impl Macro {
    /// True if it stringizes or pastes, and so can tell an argument from its expansion.
    pub fn has_operators(&self) -> bool {
        let has_operator = |part: &Part| part.is_stringized || part.is_pasted;
        self.body.iter().any(|part| {
            has_operator(part) || matches!(&part.kind, PartKind::Optional(parts) if parts.iter().any(has_operator))
        })
    }
}

impl Preprocessor<'_> {
    /// Reads the rest of a `#define` line.
    pub fn define(&mut self, name: Token) -> Result<()> {
        let tokens = self.rest_of_line();
        let mut rest = &tokens[..];
        let mut names = Vec::new();
        let mut parameters = None;
        if let [open, after @ ..] = rest
            && open.is(b'(')
            && !open.is_spaced
        {
            rest = after;
            let is_variadic = self.read_parameters(*open, &mut rest, &mut names)?;
            parameters = Some(Parameters { count: names.len(), is_variadic });
        }
        let body = self.read_body(rest, parameters, &names, parameters.is_some_and(|list| list.is_variadic))?;
        let definition = Macro { name: name.extent, parameters, body, is_user: !self.file.source.is_system };
        self.macros.set(name.symbol, Some(Definition::Macro(Rc::new(definition))));
        Ok(())
    }

    /// Returns whether the list is variadic.
    fn read_parameters(&mut self, open: Token, rest: &mut &[Token], names: &mut Vec<Symbol>) -> Result<bool> {
        let Some(close) = rest.iter().position(|token| token.is(b')')) else {
            return Err(self.bad_definition(open, "this list of macro parameters has no `)`"));
        };
        let list = &rest[..close];
        *rest = &rest[close + 1..];
        let mut is_variadic = false;
        for parameter in list.split(|token| token.is(b',')).filter(|_| !list.is_empty()) {
            let was_variadic = is_variadic;
            is_variadic = parameter.last().is_some_and(|&last| self.text(last) == b"...");
            let name = match parameter[..parameter.len() - usize::from(is_variadic)] {
                [] if is_variadic && !was_variadic => self.intern("__VA_ARGS__"),
                [name] if name.is_identifier() && !was_variadic && !names.contains(&name.symbol) => name.symbol,
                _ => {
                    let message = "a macro's parameters must be distinct names, and only the last may be `...`";
                    return Err(self.bad_definition(*parameter.first().unwrap_or(&open), message));
                }
            };
            names.push(name);
        }
        Ok(is_variadic)
    }

    fn read_body(
        &self,
        mut rest: &[Token],
        parameters: Option<Parameters>,
        names: &[Symbol],
        allows_optional: bool,
    ) -> Result<Vec<Part>> {
        let mut parts = Vec::with_capacity(rest.len());
        let mut is_pasted = false;
        while let Some(&token) = rest.split_off_first() {
            if self.text(token) == b"##" {
                if parts.is_empty() || rest.is_empty() {
                    return Err(self.bad_definition(token, "`##` needs a token on each side"));
                }
                is_pasted = true;
                continue;
            }
            let is_stringized = token.is(b'#') && parameters.is_some();
            let operand = if is_stringized { *rest.split_off_first().unwrap_or(&token) } else { token };
            let kind = match names.iter().position(|&name| name == operand.symbol) {
                Some(index) => PartKind::Parameter(index),
                None if allows_optional && self.text(operand) == b"__VA_OPT__" => {
                    let inner = parenthesised(&mut rest)
                        .ok_or_else(|| self.bad_definition(operand, "`__VA_OPT__` needs its text in parentheses"))?;
                    PartKind::Optional(self.read_body(inner, parameters, names, false)?)
                }
                None if is_stringized => return Err(self.bad_definition(token, "`#` needs a macro parameter after it")),
                None => PartKind::Token,
            };
            let token = Token { is_written: false, is_from_user_macro: !self.file.source.is_system, ..token };
            parts.push(Part { token, kind, is_stringized, is_pasted: std::mem::take(&mut is_pasted) });
        }
        Ok(parts)
    }

    fn bad_definition(&self, token: Token, message: &str) -> Box<Diagnostic> {
        self.error(&codes::BAD_PREPROCESSOR_LINE, token.extent, message)
    }
}

/// Takes `( … )` from the front of `rest`, and returns what is inside.
fn parenthesised<'t>(rest: &mut &'t [Token]) -> Option<&'t [Token]> {
    let mut depth = 0;
    let close = rest.iter().position(|token| {
        depth += i32::from(token.is(b'(')) - i32::from(token.is(b')'));
        depth <= 0
    })?;
    rest.split_off(..=close)?.get(1..close)
}
