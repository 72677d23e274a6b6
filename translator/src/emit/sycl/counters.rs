//! How a shared loop counts. `i += item.get_global_range(0)` can overflow an `int` where `i++` could not, so the loop
//! counts in 64 bits. The user's counter becomes a `long` where that changes no result, and is otherwise declared from
//! a counter of ours.

use std::collections::BTreeSet;

use crate::emit::c::{Code, Printer};
use crate::plan::{Spread, as_serial};
use crate::program::{BinaryOp, Builtin, Expr, ExprKind, Scalar, Span, Stmt, UnaryOp, Unit, Var};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Counting {
    /// The counter has 64 bits, and would take centuries to reach its limit.
    AsDeclared,
    /// The counter is declared as `long`.
    Widened,
    /// A `long` counts, and the counter is a copy of it.
    Copied,
    /// The counter may start near its limit, so the loop counts iterations from zero.
    FromZero,
}

/// `modest` are the counters around this loop that are far from any limit.
pub fn counting(unit: &Unit, spread: &Spread, modest: &BTreeSet<Var>) -> Counting {
    if spread.counter.ty.scalar().is_some_and(|scalar| scalar.size() == 8) {
        return if is_modest(&spread.first, modest) { Counting::AsDeclared } else { Counting::FromZero };
    }
    let changes = |stmt: &Stmt| stmt.expressions().into_iter().any(|root| widening(root, &spread.counter).is_none());
    // What these operators ask about leaves no trace in the typed program.
    let asks_type = (spread.span.start..spread.span.end).any(|token| {
        matches!(
            unit.text.token(token),
            b"sizeof" | b"typeof" | b"__typeof" | b"__typeof__" | b"_Generic" | b"__auto_type"
        )
    });
    if asks_type || as_serial(&spread.body).any(&mut |stmt| changes(stmt)) {
        Counting::Copied
    } else {
        Counting::Widened
    }
}

/// An integer without an unwritten conversion that keeps every value.
pub fn without_widening(printer: &Printer, expr: &Expr) -> Code {
    match &expr.kind {
        ExprKind::Convert(operand) if is_unwritten(expr) && keeps_values(operand, expr) => printer.code(operand),
        ExprKind::Int(_) if expr.span == Span::NONE => printer.implicit(expr),
        _ => printer.code(expr),
    }
}

fn is_modest(expr: &Expr, counters: &BTreeSet<Var>) -> bool {
    let Some(scalar) = expr.ty.scalar().filter(|scalar| !scalar.is_float()) else { return false };
    match &expr.kind {
        _ if scalar.size() < 8 => true,
        _ if expr.int_value().is_some_and(|value| value.abs() < 1 << 56) => true,
        ExprKind::Var(var) => counters.contains(var),
        ExprKind::Convert(operand) => keeps_values(operand, expr) && is_modest(operand, counters),
        ExprKind::Binary(op, left, right) if *op == BinaryOp::Add || *op == BinaryOp::Sub && scalar.is_signed() => {
            is_modest(left, counters) && is_modest(right, counters)
        }
        _ => false,
    }
}

/// With `counter` a `long`: whether the expression is one too, or `None` if a value in it could change. Division and
/// remainder would not change, but are slow in 64 bits.
fn widening(expr: &Expr, counter: &Var) -> Option<bool> {
    let mut has_wide_operand = false;
    for operand in expr.operands() {
        has_wide_operand |= widening(operand, counter)?;
    }
    let is_signed = |expr: &Expr| expr.ty.is_integer() && expr.ty.scalar().is_some_and(Scalar::is_signed);
    let is_exact = |op: &BinaryOp| matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul);
    match &expr.kind {
        ExprKind::Var(var) => Some(var == counter),
        _ if !has_wide_operand => Some(false),
        ExprKind::Binary(op, left, _) if op.is_logical() || left.ty.is_pointer() => Some(false),
        ExprKind::Binary(op, left, _) if op.is_comparison() && is_signed(left) => Some(false),
        ExprKind::Binary(op, ..) if is_exact(op) && is_signed(expr) => Some(true),
        ExprKind::Unary(UnaryOp::Negate | UnaryOp::Plus, _) | ExprKind::Conditional(..) if is_signed(expr) => {
            Some(true)
        }
        ExprKind::Update { op, via, .. } if is_exact(op) && via.scalar().is_none_or(Scalar::is_signed) => Some(false),
        // An unwritten conversion to `unsigned` would no longer happen in arithmetic.
        ExprKind::Convert(_) if is_unwritten(expr) && expr.ty.scalar() == Some(Scalar::UInt) => None,
        ExprKind::Convert(_) | ExprKind::Index(..) | ExprKind::Assign(..) | ExprKind::Call(..) => Some(false),
        ExprKind::Unary(UnaryOp::Not, _) | ExprKind::Builtin(Builtin::Min | Builtin::Max, _) => Some(false),
        _ => None,
    }
}

fn is_unwritten(conversion: &Expr) -> bool {
    conversion.span == Span::NONE || conversion.is_implied()
}

fn keeps_values(from: &Expr, to: &Expr) -> bool {
    let limits = |expr: &Expr| expr.ty.scalar().filter(|scalar| !scalar.is_float()).map(Scalar::limits);
    let from = from.int_value().map(|value| (value, value)).or(limits(from));
    from.zip(limits(to)).is_some_and(|(from, to)| to.0 <= from.0 && from.1 <= to.1)
}
