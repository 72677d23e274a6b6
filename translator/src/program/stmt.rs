//! Statements.

use super::{Directive, Expr, Span, Var};

#[derive(Debug, Clone)]
pub struct Stmt {
    pub kind: StmtKind,
    /// Includes the final `;` or `}`, and a construct's directive.
    pub span: Span,
}

#[derive(Debug, Clone)]
pub enum StmtKind {
    Empty,
    Expr(Expr),
    /// One declaration. It is empty if it declares only types or functions.
    Declare(Vec<Declarator>),
    Block(Vec<Stmt>),
    /// A condition is any scalar expression, as written.
    If(Expr, Box<Stmt>, Option<Box<Stmt>>),
    Loop(Box<LoopHeader>, Box<Stmt>),
    Switch(Expr, Box<Stmt>),
    Labelled(Label, Box<Stmt>),
    Goto(String),
    Break,
    Continue,
    Return(Option<Expr>),
    /// A directive and the statement that it governs. A combined construct is split in two: the compute construct,
    /// and inside it a `loop` with the same spans, which takes the loop's clauses. Both have its `reduction` clauses.
    Construct(Box<Directive>, Box<Stmt>),
    /// A directive that governs no statement.
    Directive(Box<Directive>),
    /// An `atomic` construct.
    Atomic(Box<Atomic>),
    /// Something that only the host can run, such as `asm`, by name.
    Opaque(&'static str),
}

#[derive(Debug, Clone)]
pub struct Declarator {
    pub var: Var,
    /// Has the variable's type.
    pub value: Option<Expr>,
}

#[derive(Debug, Clone)]
#[expect(clippy::large_enum_variant, reason = "a statement boxes it")]
pub enum LoopHeader {
    /// `init` is a `Declare`, an `Expr` or `Empty`.
    For {
        init: Stmt,
        condition: Option<Expr>,
        step: Option<Expr>,
    },
    While(Expr),
    DoWhile(Expr),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Label {
    Named(String),
    /// The first and last value; they differ in GNU's `case 1 ... 5`.
    Case(i128, i128),
    Default,
}

/// Every form of `atomic`, as one indivisible step: read `target` into `old`, store `new`, and assign a capture.
#[derive(Debug, Clone)]
pub struct Atomic {
    pub target: Expr,
    pub change: AtomicChange,
    /// The place that receives the target's value, converted to its own type.
    pub capture: Option<(Expr, Captured)>,
    /// The statement without its directive, which has the same meaning in serial code.
    pub plain: Stmt,
}

#[derive(Debug, Clone)]
pub enum AtomicChange {
    /// `atomic read`.
    None,
    /// `x = value`, where the value has the target's type.
    Store(Expr),
    /// `x = x op operand`, or `x = operand op x` if reversed, typed as [`super::ExprKind::Update`] is.
    Combine { op: super::BinaryOp, operand: Expr, via: super::Type, is_reversed: bool },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Captured {
    Before,
    After,
}

impl Stmt {
    /// The statements of a block, or else the statement itself.
    pub fn as_slice(&self) -> &[Stmt] {
        match &self.kind {
            StmtKind::Block(statements) => statements,
            _ => std::slice::from_ref(self),
        }
    }
}

impl LoopHeader {
    pub fn condition(&self) -> Option<&Expr> {
        match self {
            LoopHeader::For { condition, .. } => condition.as_ref(),
            LoopHeader::While(condition) | LoopHeader::DoWhile(condition) => Some(condition),
        }
    }
}
