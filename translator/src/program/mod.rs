//! The typed program: C with its names resolved, its conversions explicit and its directives parsed.
//!
//! Nothing is desugared, so a node with a real [`Span`] can be printed from the user's own text. A pass that makes a
//! node gives it [`Span::NONE`]; a pass that only swaps a node's children keeps the node's span.

pub mod build;
mod constant;
mod directive;
mod expr;
mod links;
mod math;
mod message;
mod scope;
mod stmt;
mod syntax;
mod types;
mod update;
mod walk;

use std::ops::Index;
use std::sync::Arc;

pub use directive::*;
pub use expr::*;
pub use links::*;
pub use math::*;
pub use message::*;
pub use stmt::*;
pub use syntax::*;
pub use types::*;

use crate::preprocess::Preprocessed;
pub use crate::preprocess::Span;

/// One C file with everything that it includes.
#[derive(Debug)]
pub struct Unit {
    pub text: Preprocessed,
    pub functions: Vec<Function>,
    pub records: Vec<Record>,
    /// The file-scope declarations of the user's files, in order: `Declare` and `Directive` statements.
    pub globals: Vec<Stmt>,
    /// Every variable's id is below this. Passes number their own variables from here.
    pub variable_count: u32,
    pub syntax: Syntax,
    pub links: Links,
    pub messages: Messages,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionId(pub u32);

/// All the declarations of one function, merged.
#[derive(Debug)]
pub struct Function {
    pub name: String,
    pub signature: Signature,
    pub is_static: bool,
    /// The whole definition, or the first declaration if there is none.
    pub span: Span,
    /// Empty unless the function is defined.
    pub parameters: Vec<Var>,
    /// `None` for a function that is defined in a system header, or elsewhere and is not borrowed.
    pub body: Option<Stmt>,
    pub routine: Option<Directive>,
}

/// A variable. Copies of the handle are equal; two variables of one name are not.
#[derive(Debug, Clone)]
pub struct Var(Arc<Variable>);

#[derive(Debug, Clone)]
pub struct Variable {
    pub id: u32,
    pub name: String,
    /// A parameter declared as an array has its adjusted, pointer type here.
    pub ty: Type,
    pub storage: Storage,
    /// The name in the declaration.
    pub span: Span,
    /// The `n` of a parameter declared as `a[n]`.
    pub declared_length: Option<Expr>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Automatic,
    Parameter,
    /// Declared `static`, in a function or outside.
    Static,
    /// Visible to other files.
    External,
}

impl Unit {
    pub fn function_ids(&self) -> impl Iterator<Item = FunctionId> + use<> {
        (0..self.functions.len() as u32).map(FunctionId)
    }

    /// The function that a call of `id` runs on the device, which `bind` may change.
    pub fn bound(&self, id: FunctionId) -> FunctionId {
        let mut clauses = self[id].routine.iter().flat_map(|routine| routine.clause_kinds());
        clauses.find_map(|clause| if let ClauseKind::Bind(other) = clause { Some(*other) } else { None }).unwrap_or(id)
    }
}

impl Index<FunctionId> for Unit {
    type Output = Function;
    fn index(&self, id: FunctionId) -> &Function {
        &self.functions[id.0 as usize]
    }
}

impl Index<RecordId> for Unit {
    type Output = Record;
    fn index(&self, id: RecordId) -> &Record {
        &self.records[id.0 as usize]
    }
}

impl Var {
    pub fn new(variable: Variable) -> Self {
        Self(Arc::new(variable))
    }

    pub fn is_global(&self) -> bool {
        matches!(self.storage, Storage::Static | Storage::External)
    }
}

impl std::ops::Deref for Var {
    type Target = Variable;
    fn deref(&self) -> &Variable {
        &self.0
    }
}

impl PartialEq for Var {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Var {}

impl PartialOrd for Var {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Var {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.id.cmp(&other.id)
    }
}

impl std::hash::Hash for Var {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}
