//! Recognises the statements that fold a value into a place, in any order of which the result is the same.

use super::calls::{Calls, is_pure};
use super::counted::mirrored;
use crate::program::{
    AtomicChange, BinaryOp, Builtin, Expr, ExprKind, Function, Math, ReductionOp, Scalar, Stmt, StmtKind, Type,
    TypeKind, UnaryOp, Var,
};

#[derive(Debug)]
pub struct Accumulation<'u> {
    pub stmt: &'u Stmt,
    pub target: &'u Expr,
    pub op: ReductionOp,
    /// Scalars that are assigned together with a new maximum or minimum.
    pub companions: Vec<Var>,
    pub last_wins: bool,
}

impl<'u> Accumulation<'u> {
    pub fn of(stmt: &'u Stmt, calls: &Calls) -> Option<Self> {
        match &stmt.kind {
            StmtKind::Expr(expr) => {
                let target = expr.written_place().filter(|target| target.ty.is_arithmetic() && is_pure(target))?;
                let op = Matcher { target, calls }.assignment(expr)?;
                Some(Accumulation { stmt, target, op, companions: vec![], last_wins: false })
            }
            StmtKind::If(condition, then, None) => Self::improvement(stmt, condition, then, calls),
            _ => None,
        }
    }

    /// Whether it has a form that `atomic update` allows.
    pub fn is_update(&self) -> bool {
        matches!(&self.stmt.kind, StmtKind::Expr(expr) if AtomicChange::of_update(expr).is_some())
    }

    /// `if (x > m) { m = x; at = i; }`
    fn improvement(stmt: &'u Stmt, condition: &'u Expr, then: &'u Stmt, calls: &Calls) -> Option<Self> {
        let assignment = |stmt: &'u Stmt| match &stmt.kind {
            StmtKind::Expr(Expr { kind: ExprKind::Assign(target, value), .. }) => Some((&**target, &**value)),
            _ => None,
        };
        let assignments: Vec<_> = then.as_slice().iter().map(assignment).collect::<Option<_>>()?;
        let (others, test) = match &condition.kind {
            ExprKind::Binary(BinaryOp::And, others, test) => (Some(&**others), &**test),
            _ => (None, condition),
        };
        assignments.iter().enumerate().find_map(|(position, &(target, value))| {
            let matcher = Matcher { target, calls };
            let (op, last_wins) = matcher.replaces_when(test, value).filter(|_| is_pure(target))?;
            let rest = assignments.iter().enumerate().filter(|(other, _)| *other != position).map(|(_, pair)| pair);
            let companion = |(place, value): &(&Expr, &Expr)| {
                place
                    .as_var()
                    .filter(|var| var.ty.scalar().is_some() && matcher.is_absent(value) && matcher.is_repeatable(value))
                    .cloned()
            };
            let companions: Vec<Var> = rest.map(companion).collect::<Option<_>>()?;
            let is_exact = test.operands()[0].ty == target.ty || !target.ty.is_float();
            (others.is_none_or(|others| matcher.is_absent(others)) && (is_exact || companions.is_empty()))
                .then_some(Accumulation { stmt, target, op, companions, last_wins })
        })
    }
}

/// Whether a place is only ever 0 or 1.
pub fn holds_truth(function: &Function, place: &Expr) -> bool {
    let is_flag = |value: &Expr| {
        let value = value.unconverted();
        value.ty.scalar() == Some(Scalar::Bool)
            || matches!(value.int_value(), Some(0 | 1))
            || matches!(value.kind, ExprKind::Unary(UnaryOp::Not, _))
            || matches!(value.kind, ExprKind::Binary(op, ..) if op.is_logical() || op.is_comparison())
    };
    let own = place.as_var().filter(|var| !var.is_global() && !function.parameters.contains(var));
    let (Some(var), Some(body), false) = (own, &function.body, is_flag(place)) else { return is_flag(place) };
    let starts_otherwise = |stmt: &Stmt| {
        matches!(&stmt.kind, StmtKind::Declare(list)
            if list.iter().any(|item| item.var == *var && !item.value.iter().all(is_flag)))
    };
    let is_spoilt = |expr: &Expr| match &expr.kind {
        ExprKind::Assign(target, value) => **target == *place && !is_flag(value),
        ExprKind::AddressOf(target) => **target == *place,
        _ => expr.written_place() == Some(place),
    };
    !body.any(&mut |stmt| starts_otherwise(stmt)) && !body.any_expression(&mut |expr| is_spoilt(expr))
}

struct Matcher<'a> {
    target: &'a Expr,
    calls: &'a Calls<'a>,
}

impl Matcher<'_> {
    fn assignment(&self, expr: &Expr) -> Option<ReductionOp> {
        let op = match &expr.kind {
            ExprKind::Step { .. } => ReductionOp::Sum,
            ExprKind::Update { op, value, via, .. } if self.is_absent(value) && self.can_hold(via) => {
                reduction_of(*op)?
            }
            ExprKind::Assign(_, value) => self.fold(value)?,
            _ => return None,
        };
        // Converting to `_Bool` does not commute with addition or with the bits of wider values.
        let needs_number = matches!(op, ReductionOp::Sum | ReductionOp::BitXor);
        Some(op).filter(|_| !needs_number || self.target.ty.scalar() != Some(Scalar::Bool))
    }

    /// The operation by which `value` combines the target, once, with things that do not mention it.
    fn fold(&self, value: &Expr) -> Option<ReductionOp> {
        match &self.bare(value).kind {
            ExprKind::Binary(op, left, right) if op.is_logical() => {
                let (inner, other) = if self.is_absent(right) { (left, right) } else { (right, left) };
                // Once the result is settled, C skips what follows the target.
                let is_safe = self.is_absent(other) && self.is_repeatable(other);
                self.continues(inner.unconverted(), reduction_of(*op)?).filter(|_| is_safe)
            }
            ExprKind::Binary(op, left, right) if self.is_absent(right) => self.continues(left, reduction_of(*op)?),
            ExprKind::Binary(op, left, right) if self.is_absent(left) && *op != BinaryOp::Sub => {
                self.continues(right, reduction_of(*op)?)
            }
            ExprKind::Builtin(Builtin::Math(Math::Fma), operands) => match &operands[..] {
                [a, b, sum] if self.is_absent(a) && self.is_absent(b) => self.continues(sum, ReductionOp::Sum),
                _ => None,
            },
            ExprKind::Conditional(condition, then, otherwise) if self.is_absent(condition) => {
                match (self.is_target(then), self.is_target(otherwise)) {
                    (true, _) => self.fold(otherwise),
                    (_, true) => self.fold(then),
                    _ => self.fold(then).filter(|op| self.fold(otherwise) == Some(*op)),
                }
            }
            ExprKind::Conditional(condition, then, otherwise) if self.is_target(otherwise) => {
                Some(self.replaces_when(condition, then)?.0)
            }
            ExprKind::Conditional(condition, then, otherwise) if self.is_target(then) => {
                Some(opposite(self.replaces_when(condition, otherwise)?.0))
            }
            _ => self.extremum(value.unconverted()),
        }
    }

    fn continues(&self, inner: &Expr, op: ReductionOp) -> Option<ReductionOp> {
        (self.is_target(inner) || self.fold(inner) == Some(op)).then_some(op)
    }

    /// `fmax(m, x)`, or a call of the user's own function that returns `a > b ? a : b`.
    fn extremum(&self, value: &Expr) -> Option<ReductionOp> {
        let (op, operands) = match &value.kind {
            ExprKind::Builtin(Builtin::Math(Math::Fmax), operands) => (ReductionOp::Max, operands),
            ExprKind::Builtin(Builtin::Math(Math::Fmin), operands) => (ReductionOp::Min, operands),
            ExprKind::Call(callee, operands) => (self.extremum_function(callee)?, operands),
            _ => return None,
        };
        let [a, b] = &operands[..] else { return None };
        let (inner, other) = if self.is_absent(b) { (a, b) } else { (b, a) };
        let keeps_order = self.can_hold(&value.ty) && self.orders(other) || other.unconverted().ty == self.target.ty;
        let inner = if inner.is_implied() && keeps_order { inner.unconverted() } else { inner };
        self.continues(inner, op).filter(|_| self.is_absent(other) && keeps_order)
    }

    fn extremum_function(&self, callee: &Expr) -> Option<ReductionOp> {
        let function = &self.calls.unit[self.calls.resolve(callee)?];
        let [Stmt { kind: StmtKind::Return(Some(result)), .. }] = function.body.as_ref()?.as_slice() else {
            return None;
        };
        let ExprKind::Conditional(condition, then, otherwise) = &result.kind else { return None };
        let is_parameter = |side: &Expr| side.as_var().is_some_and(|var| function.parameters.contains(var));
        let (op, _) = Matcher { target: otherwise, calls: self.calls }.replaces_when(condition, then)?;
        (is_parameter(then) && is_parameter(otherwise)).then_some(op)
    }

    /// What it computes to replace the target with `value` whenever `test` holds, and whether a tie replaces it.
    fn replaces_when(&self, test: &Expr, value: &Expr) -> Option<(ReductionOp, bool)> {
        let ExprKind::Binary(op, left, right) = &test.kind else { return None };
        let (op, candidate, old) =
            if self.is_target(right) { (*op, left, right) } else { (mirrored(*op), right, left) };
        let is_same = implied(candidate) == implied(value) && self.is_absent(value);

        let op_and_tie = match op {
            BinaryOp::Gt | BinaryOp::Ge => (ReductionOp::Max, op == BinaryOp::Ge),
            BinaryOp::Lt | BinaryOp::Le => (ReductionOp::Min, op == BinaryOp::Le),
            _ => return None,
        };
        (self.is_target(old) && is_same && self.is_repeatable(value) && self.orders(candidate)).then_some(op_and_tie)
    }

    /// Whether storing this value in the target keeps the order in which they are compared.
    fn orders(&self, value: &Expr) -> bool {
        let (Some(target), Some(source)) = (self.target.ty.scalar(), implied(value).ty.scalar()) else { return false };
        let is_within = target.limits().0 <= source.limits().0 && source.limits().1 <= target.limits().1;
        target.is_float() || value.ty == self.target.ty || is_within && !source.is_float()
    }

    /// Whether arithmetic in this type and then conversion to the target's is as good as arithmetic in the target's.
    fn can_hold(&self, ty: &Type) -> bool {
        match (&self.target.ty.kind, &ty.kind) {
            (TypeKind::Scalar(target), TypeKind::Scalar(via)) => {
                target.is_float() == via.is_float() && via.size() >= target.size()
            }
            (TypeKind::Complex(target), TypeKind::Complex(via)) => via >= target,
            _ => false,
        }
    }

    /// The expression under the conversions that do the target no harm.
    fn bare<'e>(&self, expr: &'e Expr) -> &'e Expr {
        match &expr.kind {
            ExprKind::Convert(operand)
                if self.can_hold(&expr.ty) && (self.can_hold(&operand.ty) || is_truth(operand)) =>
            {
                self.bare(operand)
            }
            _ => expr,
        }
    }

    /// Whether it makes no difference how often the expression is evaluated.
    fn is_repeatable(&self, expr: &Expr) -> bool {
        let is_writable =
            |argument: &Expr| argument.ty.element().is_some_and(|element| !element.innermost().qualifiers.is_const);
        let only_reads = |function| {
            let uses = self.calls.summary(function);
            !uses.is_opaque && !uses.stores_through_pointer && uses.assigned.is_empty()
        };
        !expr.any(&mut |part| match &part.kind {
            ExprKind::Call(callee, _) => !self.calls.resolve(callee).is_some_and(only_reads),
            ExprKind::Builtin(_, arguments) => arguments.iter().any(is_writable),
            _ => part.written_place().is_some(),
        })
    }

    fn is_target(&self, expr: &Expr) -> bool {
        self.bare(expr) == self.target
    }

    fn is_absent(&self, expr: &Expr) -> bool {
        !expr.any(&mut |part| part == self.target)
    }
}

fn implied(expr: &Expr) -> &Expr {
    match &expr.kind {
        ExprKind::Convert(operand) if expr.is_implied() => implied(operand),
        _ => expr,
    }
}

fn is_truth(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Binary(op, ..) if op.is_logical())
}

fn reduction_of(op: BinaryOp) -> Option<ReductionOp> {
    Some(match op {
        BinaryOp::Add | BinaryOp::Sub => ReductionOp::Sum,
        BinaryOp::Mul => ReductionOp::Product,
        BinaryOp::BitAnd => ReductionOp::BitAnd,
        BinaryOp::BitOr => ReductionOp::BitOr,
        BinaryOp::BitXor => ReductionOp::BitXor,
        BinaryOp::And => ReductionOp::And,
        BinaryOp::Or => ReductionOp::Or,
        _ => return None,
    })
}

fn opposite(op: ReductionOp) -> ReductionOp {
    if op == ReductionOp::Max { ReductionOp::Min } else { ReductionOp::Max }
}
