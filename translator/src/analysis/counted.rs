//! Recognises counted loops, and the other variables that a loop advances in step with its counter.

use super::Counted;
use super::algebra::negated;
use super::calls::{Uses, is_pure, jumps_out};
use crate::program::{BinaryOp, Builtin, Expr, ExprKind, LoopHeader, Scalar, Span, Stmt, StmtKind, Var, build};

/// A `for` loop's header, taken apart.
pub struct Header<'u> {
    pub counted: Counted,
    /// The user's expressions that the bound and the step were made from. The nearest bound counts.
    pub bounds: Vec<&'u Expr>,
    pub amount: Option<&'u Expr>,
    /// What the condition adds to the counter, as in `i + 1 < n`.
    pub lead: Option<(BinaryOp, &'u Expr)>,
    /// The step subtracts `amount`.
    pub subtracts: bool,
    /// The header starts and steps the counter, and does nothing else.
    pub is_plain: bool,
}

/// Why a loop's iterations cannot be counted before it starts.
#[derive(Debug, Clone, Copy)]
pub enum Uncounted<'u> {
    NotFor,
    /// No integer is both stepped by a fixed amount and compared with a bound.
    NoCounter,
    /// The loop changes this counter, bound or step.
    Changes(&'u Expr),
    /// The bound has a side effect, or the counter may never equal it.
    Bound(&'u Expr),
    /// The header does more than start and step the counter.
    Crowded,
}

/// `var += amount` or `var -= amount` in any spelling. No amount means one.
#[derive(Debug, Clone, Copy)]
pub struct Advance<'u> {
    pub var: &'u Var,
    pub amount: Option<&'u Expr>,
    pub subtracts: bool,
}

/// `whole` is what the loop uses, and `in_body` what its body does.
pub fn header<'u>(header: &'u LoopHeader, whole: &Uses, in_body: &Uses) -> Result<Header<'u>, Uncounted<'u>> {
    let LoopHeader::For { init, condition, step } = header else { return Err(Uncounted::NotFor) };
    let (Some(condition), Some(step)) = (condition, step) else { return Err(Uncounted::NoCounter) };
    let steps = comma_parts(step);
    let compared = |advance: Advance<'u>| Some((advance, comparison(condition, advance.var)?));
    let (advance, (op, side, bounds)) =
        steps.iter().filter_map(|part| Advance::of(part)).find_map(compared).ok_or(Uncounted::NoCounter)?;
    let counter = advance.var;
    if in_body.assigned.contains(counter) || count_writes(step, counter) > 1 {
        return Err(Uncounted::Changes(side));
    }
    let lead = if let ExprKind::Binary(op, _, lead) = &side.kind { Some((*op, &**lead)) } else { None };
    let fixed = bounds.iter().copied().chain(advance.amount).chain(lead.map(|(_, lead)| lead));
    let is_stepped = |var: &Var| count_writes(step, var) > 0;
    for part in fixed {
        if !is_pure(part) {
            return Err(Uncounted::Bound(part));
        } else if in_body.changes(part) || part.any(&mut |inner| inner.as_var().is_some_and(is_stepped)) {
            return Err(Uncounted::Changes(part));
        }
    }
    if whole.addressed.contains(counter) || !counter.ty.is_integer() {
        return Err(Uncounted::NoCounter);
    }

    let constant = advance.amount.map_or(Some(1), |amount| amount.unconverted().int_value());
    let is_descending = match (op, constant.map(|value| (value < 0) != advance.subtracts)) {
        _ if constant == Some(0) => return Err(Uncounted::NoCounter),
        (BinaryOp::Ne, Some(falls)) => falls,
        (BinaryOp::Lt | BinaryOp::Le, None | Some(false)) => false,
        (BinaryOp::Gt | BinaryOp::Ge, None | Some(true)) => true,
        _ => return Err(Uncounted::NoCounter),
    };
    let distance = match advance.amount {
        None => build::int(1),
        Some(amount) if advance.subtracts == is_descending => amount.clone(),
        Some(amount) => constant.map_or_else(|| negated(amount.clone()), |value| build::int(-value)),
    };
    let nearest = if is_descending { Builtin::Max } else { Builtin::Min };
    let bound = bounds[1..].iter().fold(bounds[0].clone(), |a, &b| build::extreme(nearest, a, b.clone()));
    let limit = match (&bound.unconverted().kind, lead) {
        (_, Some((BinaryOp::Add, lead))) => build::sub(bound, lead.clone()),
        (_, Some((_, lead))) => build::add(bound, lead.clone()),
        (ExprKind::Float(value), _) if value.fract() == 0.0 && value.abs() < 1e15 => {
            build::convert(bound, Scalar::Long)
        }
        _ if bound.ty.is_integer() || bound.ty.is_float() && op != BinaryOp::Ne => bound,
        _ => return Err(Uncounted::Bound(bounds[0])),
    };
    let first = start(init, counter);
    if let Some(first) = first.filter(|first| in_body.changes(first)) {
        return Err(Uncounted::Changes(first));
    }
    let counted = Counted {
        counter: counter.clone(),
        first: first.cloned().unwrap_or_else(|| build::var(counter)),
        bound: limit,
        is_inclusive: matches!(op, BinaryOp::Le | BinaryOp::Ge),
        is_descending,
        step: distance,
    };
    let is_plain = first.is_some() && steps.len() == 1;
    Ok(Header { counted, bounds, amount: advance.amount, lead, subtracts: advance.subtracts, is_plain })
}

/// The advances that every iteration makes exactly once, of variables that nothing else in the loop assigns, by amounts
/// that name nothing that the loop assigns.
pub fn inductions<'u>(header: &'u LoopHeader, body: &'u Stmt, whole: &Uses) -> Vec<Advance<'u>> {
    let mut found = vec![];
    for stmt in body.as_slice() {
        if matches!(stmt.kind, StmtKind::Expr(_) | StmtKind::Declare(_)) {
            stmt.expressions().into_iter().for_each(|expr| unconditional_advances(expr, &mut found));
        } else if !jumps_out(stmt).is_empty() {
            break;
        }
    }
    if let LoopHeader::For { step: Some(step), .. } = header {
        unconditional_advances(step, &mut found);
    }
    let has_goto = body.any(&mut |stmt| matches!(stmt.kind, StmtKind::Goto(_)));
    found.retain(|advance| {
        let var = advance.var;
        let mut writes = 0;
        for_each_expression(header, body, &mut |expr| writes += usize::from(writes_var(expr, var)));
        let is_wide = var.ty.is_pointer() || var.ty.scalar() >= Some(Scalar::Int);
        let is_fixed = advance.amount.is_none_or(|amount| is_pure(amount) && !whole.changes(amount) && !loads(amount));
        writes == 1 && is_wide && is_fixed && !has_goto && !var.is_global() && !whole.declared.contains(var)
    });
    found
}

/// Whether the loop only moves this pointer within the object that it already points into.
pub fn only_advances(header: &LoopHeader, body: &Stmt, pointer: &Var) -> bool {
    let mut is_reseated = pointer.is_global();
    for_each_expression(header, body, &mut |expr| {
        is_reseated |= writes_var(expr, pointer) && Advance::of(expr).is_none()
    });
    !is_reseated
}

impl<'u> Advance<'u> {
    pub fn of(expr: &'u Expr) -> Option<Self> {
        let var = expr.written_place()?.as_var()?;
        let (op, amount) = match &expr.kind {
            ExprKind::Step { op, .. } => (*op, None),
            ExprKind::Update { op, value, .. } => (*op, Some(&**value)),
            ExprKind::Assign(_, value) => match &widened(value).kind {
                ExprKind::Binary(op, left, right) if widened(left).as_var() == Some(var) => (*op, Some(&**right)),
                ExprKind::Binary(BinaryOp::Add, left, right) if widened(right).as_var() == Some(var) => {
                    (BinaryOp::Add, Some(&**left))
                }
                _ => return None,
            },
            _ => return None,
        };
        let is_integral = (var.ty.is_integer() || var.ty.is_pointer()) && amount.is_none_or(|by| by.ty.is_integer());
        let advance = Advance { var, amount, subtracts: op == BinaryOp::Sub };
        (is_integral && matches!(op, BinaryOp::Add | BinaryOp::Sub)).then_some(advance)
    }

    /// The signed amount.
    pub fn step(&self) -> Expr {
        let amount = self.amount.cloned().unwrap_or_else(|| build::int(1));
        match amount.ty.scalar() {
            _ if !self.subtracts => amount,
            Some(scalar) if scalar.is_signed() => negated(amount),
            _ => negated(build::convert(amount, Scalar::Long)),
        }
    }
}

/// The comparison with the counter's side on the left, that side, and the bound or, for `i < m && i < n`, the bounds.
fn comparison<'u>(condition: &'u Expr, counter: &Var) -> Option<(BinaryOp, &'u Expr, Vec<&'u Expr>)> {
    let ExprKind::Binary(op, left, right) = &condition.kind else { return None };
    let is_counter = |side: &Expr| match &side.kind {
        ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, var, _) => {
            widened(var).as_var() == Some(counter) && side.ty.scalar().is_some_and(|s| s.is_signed() && !s.is_float())
        }
        ExprKind::Convert(var) => var.as_var() == Some(counter) && (side.is_implied() || widened(side) == &**var),
        _ => side.as_var() == Some(counter),
    };
    match op {
        BinaryOp::And => {
            let ((op, side, first), (other_op, other_side, second)) =
                (comparison(left, counter)?, comparison(right, counter)?);
            // The second bound is evaluated even where the first test would have stopped that.
            let is_alike = op == other_op && side == other_side && op != BinaryOp::Ne && side.ty.is_integer();
            (is_alike && !second.iter().any(|bound| loads(bound))).then(|| (op, side, [first, second].concat()))
        }
        _ if !op.is_comparison() => None,
        _ if is_counter(left) => Some((*op, left, vec![right])),
        _ if is_counter(right) => Some((mirrored(*op), right, vec![left])),
        _ => None,
    }
}

/// The comparison that holds with the operands swapped.
pub fn mirrored(op: BinaryOp) -> BinaryOp {
    match op {
        BinaryOp::Lt => BinaryOp::Gt,
        BinaryOp::Gt => BinaryOp::Lt,
        BinaryOp::Le => BinaryOp::Ge,
        BinaryOp::Ge => BinaryOp::Le,
        _ => op,
    }
}

/// The counter's first value, if the initialiser only sets that.
fn start<'u>(init: &'u Stmt, counter: &Var) -> Option<&'u Expr> {
    let value = match &init.kind {
        StmtKind::Declare(list) if list.len() == 1 && list[0].var == *counter => list[0].value.as_ref()?,
        StmtKind::Expr(Expr { kind: ExprKind::Assign(target, value), .. }) if target.as_var() == Some(counter) => value,
        _ => return None,
    };
    (is_pure(value) && !value.mentions(counter)).then_some(value)
}

/// The expression under implied conversions between integers, and under casts that lose nothing.
fn widened(expr: &Expr) -> &Expr {
    match &expr.kind {
        ExprKind::Convert(operand) if expr.ty.is_integer() && operand.ty.is_integer() => {
            let is_kept = expr.span == Span::NONE || expr.is_implied() || expr.ty.scalar() >= operand.ty.scalar();
            if is_kept { widened(operand) } else { expr }
        }
        _ => expr,
    }
}

fn comma_parts(expr: &Expr) -> Vec<&Expr> {
    match &expr.kind {
        ExprKind::Comma(left, right) => [comma_parts(left), comma_parts(right)].concat(),
        _ => vec![expr],
    }
}

fn unconditional_advances<'u>(expr: &'u Expr, found: &mut Vec<Advance<'u>>) {
    found.extend(Advance::of(expr));
    match &expr.kind {
        ExprKind::Conditional(first, ..) | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, first, _) => {
            unconditional_advances(first, found)
        }
        _ => expr.operands().into_iter().for_each(|operand| unconditional_advances(operand, found)),
    }
}

/// Visits what a loop evaluates in each iteration.
fn for_each_expression<'a>(header: &'a LoopHeader, body: &'a Stmt, visit: &mut impl FnMut(&'a Expr)) {
    header.expressions().into_iter().for_each(|expr| expr.walk(visit));
    body.walk_expressions(visit);
}

fn writes_var(expr: &Expr, var: &Var) -> bool {
    expr.written_place().and_then(Expr::as_var) == Some(var)
}

fn count_writes(expr: &Expr, var: &Var) -> usize {
    let mut count = 0;
    expr.walk(&mut |part| count += usize::from(writes_var(part, var)));
    count
}

fn loads(expr: &Expr) -> bool {
    expr.any(&mut |part| matches!(part.kind, ExprKind::Index(..) | ExprKind::Deref(_)))
}
