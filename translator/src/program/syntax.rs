//! How the user's files spell their declarations. The meaning is elsewhere; this serves printers that edit the text.

use std::collections::HashSet;

use super::{Expr, FunctionId, Span, Var};

#[derive(Debug, Default)]
pub struct Syntax {
    /// The main file's last function was made around bare statements.
    pub is_bare_loop: bool,
    /// The declarators of functions, and of variables with linkage, in order.
    pub linked: Vec<LinkedDeclarator>,
    /// The parameters, of definitions and of prototypes, whose brackets hold more than a constant.
    pub array_parameters: Vec<ArrayParameter>,
    /// Each `sizeof expression`, and its operand, which is in no tree.
    pub measured: Vec<(Span, Expr)>,
    /// The structs, unions and enums that are defined inside a struct or a union, inner ones first.
    pub nested_tags: Vec<NestedTag>,
    /// The tags that are also the name of a typedef for some other type.
    pub ambiguous_tags: HashSet<String>,
    /// Everything that the user's files declare at file scope, tags too.
    pub file_scope_names: HashSet<String>,
    /// The functions that a system header declares.
    pub library_functions: HashSet<FunctionId>,
    /// The tokens of the names that are declared with no type, and so as `int`.
    pub implicit_ints: Vec<u32>,
}

#[derive(Debug)]
pub struct LinkedDeclarator {
    pub entity: Entity,
    /// The token of the name.
    pub name: u32,
    /// Without any initialiser.
    pub declarator: Span,
    pub declaration: Span,
    /// It has an initialiser or a body.
    pub is_definition: bool,
    pub is_extern: bool,
    pub is_at_file_scope: bool,
    /// The parentheses of a function with no prototype, and any declarations of parameters after them.
    pub old_style_parameters: Option<Span>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Entity {
    Variable(Var),
    Function(FunctionId),
}

#[derive(Debug)]
pub struct ArrayParameter {
    pub var: Var,
    pub declaration: Span,
}

#[derive(Debug)]
pub struct NestedTag {
    /// From the keyword to the closing brace.
    pub definition: Span,
    /// The token that starts the outermost declaration around it.
    pub outer: u32,
}
