//! Turns lang-c's trees into the typed program, one top-level item at a time.
//!
//! What is invalid, or rests on a declaration that is missing, gets the type [`unknown`]. Nothing more is reported about
//! an operand of that type, so one fault gives one message.

mod calls;
mod declarations;
mod declarators;
mod expressions;
mod initializers;
mod items;
mod library;
mod operators;
mod records;
mod scopes;
mod specifiers;
mod spelling;
mod statements;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use lang_c::span::Node;

pub use library::math_function;
pub use operators::implicit;
use operators::value;
use scopes::Scopes;

use super::codes;
use super::syntax::TokenMap;
use super::tokens::Tokens;
use crate::diagnostic::Diagnostic;
use crate::program::{Expr, ExprKind, Function, FunctionId, Record, Span, Stmt, Syntax, Type, TypeKind, Var};

/// The parts of a [`crate::program::Unit`] that do not borrow its text.
#[derive(Default)]
pub struct Program {
    pub functions: Vec<Function>,
    pub records: Vec<Record>,
    pub globals: Vec<Stmt>,
    pub variable_count: u32,
    pub syntax: Syntax,
}

pub struct Typer<'a, 't> {
    pub tokens: &'a Tokens<'t>,
    pub program: Program,
    pub diagnostics: Vec<Diagnostic>,
    /// The directives of the current item that have been read.
    pub directives_read: HashSet<u32>,
    /// For the tree that is being typed.
    map: TokenMap,
    scopes: Scopes<'t>,
    system: items::SystemDeclarations<'t>,
    /// The functions and the variables with linkage, whichever scope declared them.
    function_ids: HashMap<String, FunctionId>,
    linked_variables: HashMap<&'t str, Var>,
    /// The functions that the user's files define, before or after this point.
    defined_functions: HashSet<&'t str>,
    /// The values of `const` integers, which may then be the lengths of fixed arrays.
    constants: HashMap<Var, i128>,
    /// The alignments that attributes give to typedefs.
    typedef_alignments: HashMap<Arc<str>, u64>,
    /// Each `#pragma pack`, and the greatest alignment from there on.
    packing: Vec<(u32, Option<u64>)>,
    /// The function that is being defined.
    function: Option<FunctionId>,
    /// The token that starts the declaration being typed, and the number of records that are open in it.
    declaration_start: u32,
    open_records: u32,
    /// Where the current item may change each name; see [`declarators::Writes`].
    writes: declarators::Writes<'t>,
    /// True if a header is missing or a declaration was not understood, so an unknown name may be no fault.
    lacks_declarations: bool,
    /// True once the current item has proved to be invalid C.
    is_invalid: bool,
    undeclared: HashSet<&'t str>,
}

pub fn unknown() -> Type {
    TypeKind::Opaque("an unknown type".into()).into()
}

pub fn is_opaque(ty: &Type) -> bool {
    matches!(ty.kind, TypeKind::Opaque(_))
}

fn typed(kind: ExprKind, ty: impl Into<Type>, span: Span) -> Expr {
    Expr { kind, ty: ty.into(), span }
}

fn opaque(what: &'static str, operands: Vec<Expr>, ty: impl Into<Type>, span: Span) -> Expr {
    typed(ExprKind::Opaque(what, operands), ty, span)
}

impl<'t> Typer<'_, 't> {
    fn span<T>(&self, node: &Node<T>) -> Span {
        self.map.span(node)
    }

    /// The first word of a node, as the user wrote it.
    fn word<T>(&self, node: &Node<T>) -> &'t str {
        self.tokens.word(self.map.token(node))
    }

    pub fn quote(&self, span: Span) -> String {
        self.tokens.text.quote(span)
    }

    pub fn is_at_file_scope(&self) -> bool {
        self.scopes.is_file_scope()
    }

    pub fn is_invalid(&self) -> bool {
        self.is_invalid
    }

    fn reject(&mut self, span: Span, message: impl Into<String>) {
        self.is_invalid = true;
        self.diagnostics.push(codes::INVALID_C.error(self.tokens.locate(span), message));
    }

    /// Stands for an expression that C does not allow, and reports it unless an operand's type is not known.
    fn invalid(&mut self, span: Span, operands: Vec<Expr>, message: impl Into<String>) -> Expr {
        if !operands.iter().any(|operand| is_opaque(&operand.ty)) {
            self.reject(span, message);
        }
        opaque("an operation on a type that only the host has", operands, unknown(), span)
    }
}
