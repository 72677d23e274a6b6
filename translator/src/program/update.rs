//! Reads an expression as one indivisible update of its target.

use super::{AtomicChange, BinaryOp, Expr, ExprKind, StmtKind, build};

impl AtomicChange {
    /// For `x++`, `x op= e`, `x = x op e` and `x = e op x`.
    pub fn of_update(expr: &Expr) -> Option<Self> {
        match &expr.kind {
            ExprKind::Step { op, target, .. } => match build::update(*op, (**target).clone(), build::int(1)).kind {
                StmtKind::Expr(by_one) => Self::of_update(&by_one),
                _ => None,
            },
            ExprKind::Update { op, value, via, .. } => {
                Some(Self::Combine { op: *op, operand: (**value).clone(), via: via.clone(), is_reversed: false })
            }
            ExprKind::Assign(target, value) => combination(target, value),
            _ => None,
        }
    }
}

/// Reads `value` as `target op operand` or `operand op target`.
fn combination(target: &Expr, value: &Expr) -> Option<AtomicChange> {
    use BinaryOp::*;
    let ExprKind::Binary(op, left, right) = &value.as_written().kind else { return None };
    let (op, via) = (*op, left.ty.unqualified());
    if op.is_comparison() || op.is_logical() {
        return None;
    }
    for (own, other, is_reversed) in [(left, right, false), (right, left, true)] {
        if own.as_written() == target {
            return Some(AtomicChange::Combine { op, operand: (**other).clone(), via, is_reversed });
        }
    }
    // OpenACC reads `x + a + b` as `x + (a + b)`.
    let AtomicChange::Combine { op: first, operand, is_reversed: false, .. } = combination(target, left)? else {
        return None;
    };
    let joining = match (first, op) {
        (Add, Add) | (Sub, Sub) => Add,
        (Add, Sub) | (Sub, Add) => Sub,
        (Mul | BitAnd | BitOr | BitXor, _) if first == op => op,
        _ => return None,
    };
    let operand = build::binary(joining, operand, (**right).clone());
    Some(AtomicChange::Combine { op: first, operand, via, is_reversed: false })
}
