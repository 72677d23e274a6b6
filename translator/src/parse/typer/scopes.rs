//! C's nested scopes, of ordinary names and of tags.

use std::collections::HashMap;

use crate::program::{FunctionId, RecordId, Scalar, Type, TypeKind, Var};

#[derive(Clone)]
pub enum Symbol {
    Variable(Var),
    Function(FunctionId),
    Enumerator(i128, Type),
    Typedef(Type),
}

#[derive(Clone)]
pub enum Tag {
    Record(RecordId),
    Enum(Type),
}

pub struct Scopes<'t>(Vec<Scope<'t>>);

#[derive(Default)]
struct Scope<'t> {
    symbols: HashMap<&'t str, Symbol>,
    tags: HashMap<&'t str, Tag>,
    /// The token after the scope.
    end: u32,
}

impl<'t> Scopes<'t> {
    /// The file's scope, with the compiler's own types and C23's new keywords, which a program may declare anew.
    pub fn new() -> Self {
        let mut scopes = Scopes(Vec::new());
        scopes.enter(u32::MAX);
        for name in ["__builtin_va_list", "__int128_t", "__uint128_t"] {
            scopes.declare(name, Symbol::Typedef(TypeKind::Opaque(name.into()).into()));
        }
        scopes.declare("bool", Symbol::Typedef(Scalar::Bool.into()));
        for (name, value) in [("false", 0), ("true", 1), ("nullptr", 0)] {
            scopes.declare(name, Symbol::Enumerator(value, Scalar::Int.into()));
        }
        scopes
    }

    pub fn enter(&mut self, end: u32) {
        self.0.push(Scope { end, ..Scope::default() });
    }

    pub fn leave(&mut self) {
        self.0.pop();
    }

    pub fn is_file_scope(&self) -> bool {
        self.0.len() == 1
    }

    pub fn end(&self) -> u32 {
        self.0[self.0.len() - 1].end
    }

    pub fn declare(&mut self, name: &'t str, symbol: Symbol) {
        self.innermost().symbols.insert(name, symbol);
    }

    pub fn declare_tag(&mut self, name: &'t str, tag: Tag) {
        self.innermost().tags.insert(name, tag);
    }

    pub fn symbol(&self, name: &str) -> Option<&Symbol> {
        self.0.iter().rev().find_map(|scope| scope.symbols.get(name))
    }

    pub fn is_typedef(&self, name: &str) -> bool {
        matches!(self.symbol(name), Some(Symbol::Typedef(_)))
    }

    pub fn tag(&self, name: &str) -> Option<&Tag> {
        self.0.iter().rev().find_map(|scope| scope.tags.get(name))
    }

    pub fn innermost_tag(&self, name: &str) -> Option<&Tag> {
        self.0.last()?.tags.get(name)
    }

    /// The variables that are in scope, in no order.
    pub fn variable_names(&self) -> impl Iterator<Item = &'t str> {
        let symbols = self.0.iter().flat_map(|scope| &scope.symbols);
        symbols.filter(|(_, symbol)| matches!(symbol, Symbol::Variable(_))).map(|(name, _)| *name)
    }

    fn innermost(&mut self) -> &mut Scope<'t> {
        self.0.last_mut().expect("the file's scope is never left")
    }
}
