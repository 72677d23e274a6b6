//! Macro expansion.
//!
//! An expansion is pushed in front of the input and read again, so nothing here recurses except the expansion of
//! arguments. A macro is disabled until the `Enable` item behind its expansion is read. `Open` and `Close` items
//! bracket each expansion and argument, and so carry the tokens' history through any further substitution.

use super::definition::{Definition, Macro, Parameters};
use super::origin::{Origin, RegionKind};
use super::state::{Item, OriginId, Preprocessor, Result};
use super::token::{Extent, Token, append};
use super::{TokenKind, codes};
use crate::diagnostic::Diagnostic;

const MAX_ISOLATION_DEPTH: usize = 200;
const MAX_EXPANSION_SIZE: usize = 4_000_000;
const MAX_TOTAL_EXPANSION_SIZE: usize = 40_000_000;

/// A macro's name and its arguments, as read.
pub struct Call {
    pub name: Token,
    pub arguments: Vec<Vec<Item>>,
    /// The variadic argument is left out, and not just empty.
    pub lacks_variadic: bool,
    /// The invocation, if it stands whole in running text.
    text: Option<Extent>,
    /// The brackets that held the name but closed before the arguments did. They now close after the expansion.
    overrun: Vec<OriginId>,
}

impl Call {
    pub fn without_arguments(name: Token) -> Call {
        let text = name.is_written.then_some(name.extent);
        Call { name, arguments: Vec::new(), lacks_variadic: false, text, overrun: Vec::new() }
    }
}

impl Preprocessor<'_> {
    /// The next item that is not a macro invocation.
    pub fn next_expanded(&mut self) -> Result<Item> {
        loop {
            let item = self.next_unexpanded()?;
            let Item::Token(name @ Token { kind: TokenKind::Identifier, is_painted: false, .. }) = item else {
                return Ok(item);
            };
            let Some(definition) = self.macros.get(name.symbol).cloned() else { return Ok(item) };
            if self.pending.is_empty() {
                self.expansion_size = 0;
            }
            if name.is_written {
                self.invoked_at = name.extent;
            }
            let expanded = match definition {
                Definition::Macro(definition) => self.expand_macro(name, &definition),
                Definition::Builtin(builtin) => self.expand_builtin(name, builtin),
            };
            if self.recover(expanded)? == Some(false) {
                return Ok(item);
            }
        }
    }

    pub fn next_unexpanded(&mut self) -> Result<Item> {
        self.next_item(false)
    }

    pub fn expand_items(&mut self, items: &[Item]) -> Result<Vec<Item>> {
        self.in_isolation(items, |this| {
            let mut expanded = Vec::with_capacity(items.len());
            loop {
                match this.next_expanded()? {
                    Item::End => return Ok(expanded),
                    item => expanded.push(item),
                }
            }
        })
    }

    pub fn expand_tokens(&mut self, tokens: &[Token]) -> Result<Vec<Token>> {
        let items: Vec<Item> = tokens.iter().copied().map(Item::Token).collect();
        Ok(self.expand_items(&items)?.iter().filter_map(Item::token).collect())
    }

    /// Runs `read` on a stream that holds `items` and then ends.
    pub fn in_isolation<T>(&mut self, items: &[Item], read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.isolation_depth == MAX_ISOLATION_DEPTH {
            return Err(self.too_deep());
        }
        let base = self.pending.len();
        if base == 0 {
            self.expansion_size = 0;
        }
        self.pending.push(Item::End);
        self.pending.extend(items.iter().rev());
        self.isolation_depth += 1;
        let invoked_at = self.invoked_at;
        let result = read(self);
        self.invoked_at = invoked_at;
        self.isolation_depth -= 1;
        for unread in self.pending.drain(base..) {
            if let Item::Enable(name) = unread {
                self.macros.set_expanding(name, false);
            }
        }
        result
    }

    /// Reads the arguments that follow `name`, if any do.
    pub fn read_call(&mut self, name: Token, parameters: Parameters) -> Result<Option<Call>> {
        let is_invoked = match self.pending.iter().rfind(|item| matches!(item, Item::Token(_) | Item::End)) {
            Some(next) => next.token().is_some_and(|next| next.is(b'(')),
            None => self.file_continues_with_parenthesis(),
        };
        if !is_invoked {
            return Ok(None);
        }
        let mut call = Call::without_arguments(name);
        let read = self.read_arguments(&mut call, parameters).and_then(|()| self.check_count(&mut call, parameters));
        if read.is_err() {
            self.pending.extend(call.overrun.iter().rev().copied().map(Item::Close));
        }
        read.map(|()| Some(call))
    }

    /// Puts a macro's expansion in front of the input.
    pub fn push_expansion(&mut self, call: &Call, definition: Option<&Macro>, mut items: Vec<Item>) -> Result<()> {
        let name = call.name;
        let kind = RegionKind::Macro { name: name.symbol, definition: definition.map(|definition| definition.name) };
        let mut origin = Origin::new(kind, call.text);
        let can_be_spelt = call.arguments.is_empty() || definition.is_some_and(|macro_| !macro_.has_operators());
        if can_be_spelt && !self.file.source.is_system {
            origin.invocation = self.spell_call(call).map(Into::into);
        }
        self.charge(items.len() + 1 + origin.invocation.as_ref().map_or(0, |text| text.len() / 8))?;
        let origin = self.add_origin(origin);
        set_leading_space(&mut items, name.is_spaced);
        self.pending.extend(call.overrun.iter().rev().copied().map(Item::Close));
        self.pending.push(Item::Close(origin));
        if definition.is_some() {
            self.macros.set_expanding(name.symbol, true);
            self.pending.push(Item::Enable(name.symbol));
        }
        self.pending.extend(items.into_iter().rev());
        self.pending.push(Item::Open { origin, is_spaced: name.is_spaced });
        Ok(())
    }

    pub fn add_origin(&mut self, origin: Origin) -> OriginId {
        self.origins.push(origin);
        OriginId(self.origins.len() - 1)
    }

    /// Counts what macros make, so that one that grows exponentially stops before memory does.
    pub fn charge(&mut self, size: usize) -> Result<()> {
        self.expansion_size += size;
        self.total_expansion_size += size;
        let message = if self.expansion_size > MAX_EXPANSION_SIZE {
            format!("expanding this macro takes more than {MAX_EXPANSION_SIZE} tokens")
        } else if self.total_expansion_size > MAX_TOTAL_EXPANSION_SIZE {
            format!("expanding the macros of this file takes more than {MAX_TOTAL_EXPANSION_SIZE} tokens")
        } else {
            return Ok(());
        };
        Err(self.error(&codes::PREPROCESSOR_LIMIT, self.invoked_at, message))
    }

    pub fn too_deep(&self) -> Box<Diagnostic> {
        self.error(&codes::PREPROCESSOR_LIMIT, self.invoked_at, "macros are nested too deeply in this expansion")
    }

    fn next_item(&mut self, is_in_arguments: bool) -> Result<Item> {
        loop {
            match self.pending.pop() {
                None => return self.next_in_file(is_in_arguments),
                Some(Item::Enable(name)) => self.macros.set_expanding(name, false),
                Some(Item::Token(mut token)) => {
                    token.is_painted |= self.macros.is_expanding(token.symbol);
                    return Ok(Item::Token(token));
                }
                Some(Item::End) => {
                    self.pending.push(Item::End);
                    return Ok(Item::End);
                }
                Some(bracket) => return Ok(bracket),
            }
        }
    }

    /// False if the name is that of a function-like macro and no arguments follow.
    fn expand_macro(&mut self, name: Token, definition: &Macro) -> Result<bool> {
        let call = match definition.parameters {
            Some(parameters) => self.read_call(name, parameters)?,
            None => Some(Call::without_arguments(name)),
        };
        let Some(call) = call else { return Ok(false) };
        let items = self.substitute(definition, &call)?;
        self.push_expansion(&call, Some(definition), items)?;
        Ok(true)
    }

    /// Each argument keeps only the brackets that open and close in it.
    fn read_arguments(&mut self, call: &mut Call, parameters: Parameters) -> Result<()> {
        let mut argument: Vec<Item> = Vec::new();
        // The brackets opened since the name, each with its index in `argument` unless a comma has cut it off.
        let mut open: Vec<(OriginId, Option<usize>)> = Vec::new();
        let mut is_cut = false;
        let mut depth = 0;
        loop {
            let item = self.next_item(true)?;
            match item {
                Item::Open { origin, .. } => open.push((origin, Some(argument.len()))),
                Item::Close(origin) if open.is_empty() => {
                    call.overrun.push(origin);
                    continue;
                }
                Item::Close(origin) => match open.pop_if(|last| last.0 == origin) {
                    Some((_, Some(_))) => {}
                    _ => continue,
                },
                Item::Token(token) if token.kind != TokenKind::DirectiveEnd || depth > 1 => {
                    let is_opening = token.is(b'(') || token.kind == TokenKind::DirectiveStart;
                    depth += i32::from(is_opening) - i32::from(token.is(b')') || token.kind == TokenKind::DirectiveEnd);
                    let is_in_variadic = parameters.is_variadic && call.arguments.len() + 1 == parameters.count;
                    if depth == 0 || depth == 1 && (is_opening || token.is(b',') && !is_in_variadic) {
                        is_cut |= !open.is_empty();
                        for index in open.iter_mut().rev().map_while(|bracket| bracket.1.take()) {
                            argument.remove(index);
                        }
                        let argument = std::mem::take(&mut argument);
                        call.arguments.extend((!is_opening).then_some(argument));
                        if depth == 0 {
                            self.extend_call(call, (token.is_written && !is_cut).then_some(token.extent));
                            return self.charge(call.arguments.iter().map(Vec::len).sum());
                        }
                        continue;
                    }
                }
                _ => {
                    self.pending.extend(item.token().map(Item::Token));
                    let message = format!("the arguments of the macro `{}` have no closing `)`", self.show(call.name));
                    return Err(self.error(&codes::UNTERMINATED, self.place(call.name), message));
                }
            }
            argument.push(item);
        }
    }

    /// Stretches the text of the call, and of the expansions that it overran, to its closing parenthesis.
    fn extend_call(&mut self, call: &mut Call, close: Option<Extent>) {
        let extend =
            |text: Option<Extent>| Some(text?.to(close.filter(|&close| text.is_some_and(|t| t.precedes(close)))?));
        call.text = extend(call.text).filter(|_| call.overrun.is_empty());
        for &OriginId(index) in &call.overrun {
            let origin = &mut self.origins[index];
            *origin = Origin::new(origin.kind, extend(origin.text));
        }
    }

    fn check_count(&self, call: &mut Call, Parameters { count, is_variadic }: Parameters) -> Result<()> {
        let is_empty = matches!(&call.arguments[..], [only] if only.iter().all(|item| item.token().is_none()));
        let given = call.arguments.len();
        call.lacks_variadic = is_variadic && (given + 1 == count || count == 1 && is_empty);
        if given == count || count == 0 && is_empty {
            return Ok(());
        }
        if call.lacks_variadic {
            call.arguments.push(Vec::new());
            return Ok(());
        }
        let needed = count - usize::from(is_variadic);
        let (least, plural) = (if is_variadic { "at least " } else { "" }, if needed == 1 { "" } else { "s" });
        let name = self.show(call.name);
        let message = format!("the macro `{name}` takes {least}{needed} argument{plural}, but is given {given}");
        Err(self.error(&codes::BAD_MACRO_CALL, call.text.unwrap_or(self.place(call.name)), message))
    }

    /// The call on one line, with the macros in its arguments by name again.
    fn spell_call(&self, call: &Call) -> Option<Vec<u8>> {
        let mut line = self.text(call.name).to_vec();
        let count = call.arguments.len() - usize::from(call.lacks_variadic && call.arguments.len() > 1);
        for (index, argument) in call.arguments[..count].iter().enumerate() {
            line.extend_from_slice(if index == 0 { b"(" } else { b", " });
            let mut text = Vec::new();
            let mut items = argument.iter();
            while let Some(&item) = items.next() {
                match item {
                    Item::Token(token)
                        if token.kind == TokenKind::Pragma || token.kind == TokenKind::DirectiveStart =>
                    {
                        return None;
                    }
                    Item::Token(token) => append(&mut text, self.text(token), token.is_spaced),
                    Item::Open { origin, is_spaced } => {
                        if let Some(invocation) = &self.origins[origin.0].invocation {
                            append(&mut text, invocation, is_spaced);
                            items.find(|item| matches!(item, Item::Close(closed) if *closed == origin));
                        }
                    }
                    _ => {}
                }
            }
            line.extend(text);
        }
        line.extend((count > 0).then_some(b')'));
        Some(line)
    }
}

/// Gives the first token, and the brackets before it, the spacing of what they replace.
pub fn set_leading_space(items: &mut [Item], space: bool) {
    for item in items {
        match item {
            Item::Open { is_spaced, .. } => *is_spaced = space,
            Item::Token(token) => return token.is_spaced = space,
            _ => {}
        }
    }
}
