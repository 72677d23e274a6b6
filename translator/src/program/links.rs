//! What a unit's device code shares with the other files of its program. See [`crate::link`].

use std::collections::{BTreeMap, BTreeSet};

use super::{Expr, Function, FunctionId, RecordId, Span, Stmt, Var};

#[derive(Debug, Default)]
pub struct Links {
    /// The unit's functions that another file's device code calls.
    pub lent: BTreeSet<FunctionId>,
    /// The structs and unions that only another file defines, each after those that it holds.
    pub records: Vec<RecordId>,
    /// The global variables that lent and borrowed functions use.
    pub globals: BTreeMap<Var, SharedGlobal>,
}

#[derive(Debug)]
pub struct SharedGlobal {
    /// The linker's name for it. A `static` one gets a name that is unique in the program.
    pub symbol: String,
    /// A borrowed function uses it, and the unit's text may not declare it.
    pub is_borrowed: bool,
    /// A directive of some file names it, so it may be present.
    pub is_in_clause: bool,
    /// The initialiser of another file's `static` constant.
    pub value: Option<Expr>,
}

impl Function {
    /// The body, if it stands in the unit's own text.
    pub fn own_body(&self) -> Option<&Stmt> {
        self.body.as_ref().filter(|body| !body.span.is_borrowed() && self.span != Span::NONE)
    }

    /// True if the body is a copy of another file's.
    pub fn is_borrowed(&self) -> bool {
        self.body.as_ref().is_some_and(|body| body.span.is_borrowed())
    }
}
