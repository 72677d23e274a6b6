//! The one printer of C and C++.
//!
//! A node that no pass changed is printed from the user's own text, with its macros and layout. Any other is printed
//! from its structure, with few parentheses and casts, and its untouched children again from the text.

mod conversion;
mod expr;
mod flow;
mod literal;
mod namer;
mod reach;
mod shared;
mod stmt;
mod types;
mod verbatim;
mod writer;

use bstr::BString;

pub use expr::{Code, Precedence};
pub use literal::string_literal;
pub use namer::Namer;
pub use shared::share_globals;
pub use writer::Writer;

use super::rewrite::Rewriter;
use crate::program::{Expr, Stmt, Type, Unit};

/// Joins strings and byte strings into a `BString`. `format!` would damage text that is not UTF-8.
macro_rules! cat {
    ($($part:expr),* $(,)?) => {
        bstr::BString::from([$(AsRef::<[u8]>::as_ref(&$part)),*].concat())
    };
}
pub(crate) use cat;

#[derive(Clone, Copy)]
pub struct Printer<'a> {
    pub unit: &'a Unit,
    dialect: Dialect,
    text: Option<&'a Rewriter<'a>>,
    hooks: &'a dyn Hooks,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    C,
    Cpp,
    /// For a person to read: C without the casts and suffixes that the user did not write.
    Message,
}

/// Lets a target print some nodes in its own way. Whatever holds a claimed node is printed from its structure.
pub trait Hooks {
    fn claims_expr(&self, _expr: &Expr) -> bool {
        false
    }

    /// Prints an expression that was claimed.
    fn expr(&self, printer: &Printer, expr: &Expr) -> Code {
        printer.structure(expr)
    }

    fn claims_stmt(&self, _stmt: &Stmt) -> bool {
        false
    }

    /// Prints a statement that was claimed, as any number of statements.
    fn stmt(&self, printer: &Printer, out: &mut Writer, stmt: &Stmt) {
        printer.stmt_structure(out, stmt);
    }

    /// Spells the name of a variable, function, field, label, tag or typedef, where it is not taken from the text.
    fn identifier(&self, name: &str) -> String {
        name.to_owned()
    }

    /// Another name for a whole type, without its qualifiers.
    fn type_name(&self, _ty: &Type) -> Option<String> {
        None
    }
}

pub struct NoHooks;

impl Hooks for NoHooks {}

impl<'a> Printer<'a> {
    /// A printer that never looks at spans.
    pub fn new(unit: &'a Unit, dialect: Dialect) -> Self {
        Printer { unit, dialect, text: None, hooks: &NoHooks }
    }

    /// Reuses the user's text, with the edits made so far.
    pub fn with_text(self, text: &'a Rewriter<'a>) -> Self {
        Printer { text: Some(text), ..self }
    }

    pub fn with_hooks(self, hooks: &'a dyn Hooks) -> Self {
        Printer { hooks, ..self }
    }
}

/// An expression for a message, whether the user wrote it or a pass made it.
pub fn describe(unit: &Unit, expr: &Expr) -> String {
    Printer::new(unit, Dialect::Message).expr(expr).to_string()
}

/// A type for a message.
pub fn describe_type(unit: &Unit, ty: &Type) -> String {
    Printer::new(unit, Dialect::Message).type_name(ty).to_string()
}

/// Separates items with commas.
pub fn list<T: AsRef<[u8]>>(items: impl IntoIterator<Item = T>) -> BString {
    bstr::join(", ", items).into()
}
