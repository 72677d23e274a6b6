//! Traversals. None enters a directive's clauses, a type's lengths or a called function.

use super::{AtomicChange, Expr, ExprKind, LoopHeader, Stmt, StmtKind};

/// Writes each traversal once, for shared and for mutable references.
macro_rules! children {
    ($operands:ident, $expressions:ident, $children:ident, $as_ref:ident, $iter:ident $(, $mutable:tt)?) => {
        impl Expr {
            /// The direct operands, in source order.
            pub fn $operands(& $($mutable)? self) -> Vec<& $($mutable)? Expr> {
                use ExprKind::*;
                match & $($mutable)? self.kind {
                    Int(_) | Float(_) | Imaginary(_) | String(_) | Var(_) | Function(_) => vec![],
                    Deref(a) | Member(a, _) | AddressOf(a) | Convert(a) | Unary(_, a) | Step { target: a, .. } => vec![a],
                    Index(a, b) | Binary(_, a, b) | Assign(a, b) | Comma(a, b) | Update { target: a, value: b, .. } => {
                        vec![a, b]
                    }
                    Conditional(a, b, c) => vec![a, b, c],
                    Call(callee, arguments) => std::iter::once(callee.$as_ref()).chain(arguments).collect(),
                    Builtin(_, operands) | Opaque(_, operands) => operands.$iter().collect(),
                    Aggregate(items) => items.$iter().map(|(_, value)| value).collect(),
                }
            }
        }

        impl LoopHeader {
            /// The condition and the step.
            pub fn $expressions(& $($mutable)? self) -> Vec<& $($mutable)? Expr> {
                match self {
                    LoopHeader::For { condition, step, .. } => condition.$iter().chain(step).collect(),
                    LoopHeader::While(condition) | LoopHeader::DoWhile(condition) => vec![condition],
                }
            }
        }

        impl Stmt {
            /// The statement's own expressions, not those of the statements inside it.
            pub fn $expressions(& $($mutable)? self) -> Vec<& $($mutable)? Expr> {
                match & $($mutable)? self.kind {
                    StmtKind::Expr(expr) | StmtKind::If(expr, ..) | StmtKind::Switch(expr, _) => vec![expr],
                    StmtKind::Return(value) => value.$iter().collect(),
                    StmtKind::Declare(list) => list.$iter().filter_map(|item| item.value.$as_ref()).collect(),
                    StmtKind::Loop(header, _) => header.$expressions(),
                    StmtKind::Atomic(atomic) => {
                        let super::Atomic { target, change, capture, .. } = atomic.$as_ref();
                        let operand = match change {
                            AtomicChange::None => None,
                            AtomicChange::Store(operand) | AtomicChange::Combine { operand, .. } => Some(operand),
                        };
                        std::iter::once(target).chain(operand).chain(capture.$iter().map(|(place, _)| place)).collect()
                    }
                    _ => vec![],
                }
            }

            /// The statements directly inside, a `for` loop's initialiser and an atomic's plain form among them.
            pub fn $children(& $($mutable)? self) -> Vec<& $($mutable)? Stmt> {
                match & $($mutable)? self.kind {
                    StmtKind::Block(statements) => statements.$iter().collect(),
                    StmtKind::If(_, then, otherwise) => {
                        std::iter::once(then).chain(otherwise).map(|branch| branch.$as_ref()).collect()
                    }
                    StmtKind::Loop(header, body) => match header.$as_ref() {
                        LoopHeader::For { init, .. } => vec![init, body],
                        _ => vec![body],
                    },
                    StmtKind::Switch(_, body) | StmtKind::Labelled(_, body) | StmtKind::Construct(_, body) => vec![body],
                    StmtKind::Atomic(atomic) => vec![& $($mutable)? atomic.plain],
                    _ => vec![],
                }
            }
        }
    };
}

children!(operands, expressions, children, as_ref, iter);
children!(operands_mut, expressions_mut, children_mut, as_mut, iter_mut, mut);

impl Expr {
    /// Visits this expression and then everything in it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        self.operands().into_iter().for_each(|operand| operand.walk(visit));
    }

    pub fn any(&self, test: &mut impl FnMut(&Expr) -> bool) -> bool {
        test(self) || self.operands().into_iter().any(|operand| operand.any(test))
    }

    pub fn node_count(&self) -> usize {
        1 + self.operands().into_iter().map(Expr::node_count).sum::<usize>()
    }

    /// Replaces each outermost expression for which `replacement` gives another.
    pub fn replace(&mut self, replacement: &mut impl FnMut(&Expr) -> Option<Expr>) {
        match replacement(self) {
            Some(new) => *self = new,
            None => self.operands_mut().into_iter().for_each(|operand| operand.replace(replacement)),
        }
    }
}

impl Stmt {
    /// Visits this statement and then every statement in it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Stmt)) {
        visit(self);
        self.children().into_iter().for_each(|child| child.walk(visit));
    }

    /// Visits every statement in this one, and then this one.
    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Stmt)) {
        self.children_mut().into_iter().for_each(|child| child.walk_mut(visit));
        visit(self);
    }

    pub fn any(&self, test: &mut impl FnMut(&Stmt) -> bool) -> bool {
        test(self) || self.children().into_iter().any(|child| child.any(test))
    }

    /// Visits every expression at any depth.
    pub fn walk_expressions<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        self.walk(&mut |stmt| stmt.expressions().into_iter().for_each(|expr| expr.walk(visit)));
    }

    pub fn any_expression(&self, test: &mut impl FnMut(&Expr) -> bool) -> bool {
        self.any(&mut |stmt| stmt.expressions().into_iter().any(|expr| expr.any(test)))
    }

    /// [`Expr::replace`] at any depth.
    pub fn replace(&mut self, replacement: &mut impl FnMut(&Expr) -> Option<Expr>) {
        self.walk_mut(&mut |stmt| stmt.expressions_mut().into_iter().for_each(|expr| expr.replace(replacement)));
    }
}
