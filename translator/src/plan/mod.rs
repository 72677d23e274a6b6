//! The plan: every decision about a unit's directives, made before the targets part. Printers only print it.
//!
//! A [`Site`] says what the host does in place of one directive. A [`Kernel`] says what the device does. Both reuse
//! the typed program's statements and expressions.

mod host;
mod kernel;
mod validate;
mod walk;

pub use host::*;
pub use kernel::*;
pub use walk::*;

use crate::program::{Expr, FunctionId, LoopHeader, Span, Stmt};

#[derive(Debug, Default)]
pub struct Plan {
    /// In source order, so a site comes before those inside it.
    pub sites: Vec<Site>,
    /// The functions that kernels call, each after those that it calls. None is recursive. The `loop` and `cache`
    /// directives in their bodies have no effect.
    pub device_functions: Vec<FunctionId>,
    /// Under `--managed`: the names of library functions in the host's code, and what to call instead.
    pub substitutes: Vec<(Span, &'static str)>,
}

/// Control flow around a host's or a kernel's operations.
#[derive(Debug, Clone)]
pub enum Flow<Op> {
    /// A statement, in which `loop` and `cache` directives have no effect.
    /// A `break` or `continue` in it may leave an enclosing `Loop`, and a
    /// `continue` may end an iteration of a [`Spread`].
    Plain(Stmt),
    Op(Op),
    Scope(Vec<Flow<Op>>),
    /// The spans are those of the statements that these stand for; they serve to find comments.
    If {
        condition: Expr,
        then: Vec<Flow<Op>>,
        otherwise: Vec<Flow<Op>>,
        span: Span,
    },
    Loop {
        header: Box<LoopHeader>,
        body: Vec<Flow<Op>>,
        span: Span,
    },
}
