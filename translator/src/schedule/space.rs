//! Iteration spaces. A spread always counts upwards by one, so any other loop gets a counter of its own:
//!
//! ```text
//! for (i = n; i > 0; i -= 2)    becomes    for (k = 0; k < (n + 1) / 2; k++) { i = n - k * 2; … }
//! ```

use super::loops::Candidate;
use super::region::Scheduler;
use crate::analysis::Counted;
use crate::plan::{Among, Flow, KernelOp, Spread, Step};
use crate::program::{BinaryOp, Builtin, Expr, ExprKind, Math, Scalar, Span, Stmt, Var, build};

pub struct Space {
    pub counter: Var,
    pub first: Expr,
    pub end: Expr,
    /// Declares the user's counters from this one.
    pub prologue: Vec<Stmt>,
    pub span: Span,
}

impl Scheduler<'_> {
    /// One space for a loop, or for several of which each can merge with the next.
    pub fn space(&mut self, loops: &[Candidate]) -> Space {
        let span = loops[0].span;
        if let [Candidate { counted, .. }] = loops
            && let Some(end) = plain_end(counted)
        {
            return Space {
                counter: counted.counter.clone(),
                first: counted.first.clone(),
                end,
                prologue: Vec::new(),
                span,
            };
        }
        let stem: String = loops.iter().map(|level| level.counted.counter.name.as_str()).collect();
        let counter =
            self.names.fresh(if loops.len() > 1 && stem.len() <= 4 { &stem } else { "iteration" }, Scalar::Long);
        let (mut prologue, mut inner_size) = (Vec::new(), None::<Expr>);
        for (depth, Candidate { counted, .. }) in loops.iter().enumerate().rev() {
            let divided = inner_size.clone().map(|size| build::binary(BinaryOp::Div, build::var(&counter), size));
            let mut number = divided.unwrap_or(build::var(&counter));
            let mut size = trips(counted);
            if depth > 0 {
                number = build::binary(BinaryOp::Rem, number, size.clone());
                size = at_least_zero(size);
            }
            prologue.insert(0, build::declare(&counted.counter, Some(value_at(counted, number))));
            inner_size = Some(match inner_size {
                Some(inner) => build::mul(wide(size), inner),
                None => size,
            });
        }
        let end = wide(inner_size.unwrap_or(build::int(1)));
        Space { first: build::convert(build::int(0), Scalar::Long), counter, end, prologue, span }
    }

    /// A host expression for about how many iterations `loops` have in all, inside `outer`.
    pub fn guess_size(&self, loops: &[Candidate], outer: &[Candidate]) -> Option<Expr> {
        let sizes = loops.iter().map(|level| rough_trips(&level.counted));
        let mut size = sizes.reduce(|a, b| build::mul(wide(a), b))?;
        for Candidate { counted, .. } in outer.iter().rev() {
            if size.mentions(&counted.counter) {
                let [at_start, at_end] = [&counted.first, &counted.bound].map(|value| {
                    let mut size = size.clone();
                    size.replace(&mut |expr| {
                        (expr.as_var() == Some(&counted.counter))
                            .then(|| build::convert(value.clone(), expr.ty.clone()))
                    });
                    size
                });
                let is_empty = |size: &Expr| {
                    size.int_value().is_some_and(|n| n <= 1)
                        || matches!(&size.kind, ExprKind::Binary(BinaryOp::Sub, a, b) if a == b)
                };
                size = match (is_empty(&at_start), is_empty(&at_end)) {
                    (true, _) => at_end,
                    (_, true) => at_start,
                    _ => build::extreme(Builtin::Max, at_start, at_end),
                };
            }
        }
        let written = self.facts.effects(outer.first().unwrap_or(&loops[0]).stmt).writes;
        let is_known = |var: &Var| {
            !written.contains(var) && (self.environment.outer.contains(var) || self.declared_on_host.contains(var))
        };
        self.environment.host_can_guess(&size, &is_known).then_some(size)
    }
}

impl Space {
    /// `0..end`, with a counter that the caller made.
    pub fn up_to(counter: &Var, end: Expr) -> Space {
        let (first, end) = (build::convert(build::int(0), counter.ty.clone()), build::convert(end, counter.ty.clone()));
        Space { counter: counter.clone(), first, end, prologue: Vec::new(), span: Span::NONE }
    }

    /// The number of the present iteration, from zero.
    pub fn iteration(&self) -> Expr {
        difference(build::var(&self.counter), &self.first)
    }

    pub fn spread(self, among: Among, body: Vec<Step>) -> Step {
        let Space { counter, first, end, prologue, span } = self;
        let body = prologue.into_iter().map(Flow::Plain).chain(body).collect();
        Flow::Op(KernelOp::Spread(Box::new(Spread { counter, first, end, among, body, span })))
    }
}

/// The number of iterations. It is not positive for an empty loop.
pub fn trips(counted: &Counted) -> Expr {
    let (bound, extra) = integer_bound(counted);
    let first = build::convert(counted.first.clone(), bound.ty.clone());
    let distance = if counted.is_descending { difference(first, &bound) } else { difference(bound, &first) };
    if is_literal(&counted.step, 1) {
        return build::add(distance, build::int(extra));
    }
    let step = signed(counted.step.clone());
    let rounded_up = match step.kind {
        ExprKind::Int(step) if counted.step.span == Span::NONE => {
            build::add(wide(distance), build::int(step - 1 + extra))
        }
        _ => build::add(build::add(wide(distance), step.clone()), build::int(extra - 1)),
    };
    build::binary(BinaryOp::Div, rounded_up, step)
}

/// The counter's value after `number` iterations.
pub fn value_at(counted: &Counted, number: Expr) -> Expr {
    let offset = build::mul(number, counted.step.clone());
    let value = match counted.is_descending {
        true => build::binary(BinaryOp::Sub, counted.first.clone(), offset),
        false if is_literal(&counted.first, 0) => offset,
        false => build::binary(BinaryOp::Add, counted.first.clone(), offset),
    };
    build::convert(value, counted.counter.ty.clone())
}

pub fn at_least_zero(count: Expr) -> Expr {
    match count.kind {
        ExprKind::Int(0..) => count,
        _ => build::extreme(Builtin::Max, count, build::int(0)),
    }
}

/// A quotient rounded up, in `long`.
pub fn divided_up(dividend: Expr, divisor: Expr) -> Expr {
    let sum = build::add(wide(dividend), build::sub(divisor.clone(), build::int(1)));
    build::binary(BinaryOp::Div, sum, divisor)
}

pub fn wide(value: Expr) -> Expr {
    build::convert(value, Scalar::Long)
}

/// The end of a loop that a spread can run with the user's own counter.
pub fn plain_end(counted: &Counted) -> Option<Expr> {
    let (counter, compared) = (counted.counter.ty.scalar()?, counted.bound.ty.scalar()?);
    let is_ordered =
        compared.is_signed() || !counter.is_signed() || counted.first.int_value().is_some_and(|first| first >= 0);
    let is_plain =
        !counted.is_descending && is_literal(&counted.step, 1) && counter >= Scalar::Int && !compared.is_float();
    (is_plain && is_ordered).then(|| build::add(counted.bound.clone(), build::int(counted.is_inclusive.into())))
}

/// For a guess, the plainest expression will do.
fn rough_trips(counted: &Counted) -> Expr {
    match plain_end(counted) {
        Some(end)
            if counted.first.int_value().is_some_and(|first| first >= 0)
                && end.ty.scalar().is_some_and(Scalar::is_signed) =>
        {
            let end = if end.is_implied() { end.unconverted().clone() } else { end };
            if is_literal(&counted.first, 0) { end } else { build::sub(end, counted.first.clone()) }
        }
        _ => trips(counted),
    }
}

/// The bound as an integer, and 1 if the loop reaches it.
fn integer_bound(counted: &Counted) -> (Expr, i128) {
    let mut bound = counted.bound.clone();
    if bound.ty.is_float() {
        let rounding = if counted.is_inclusive == counted.is_descending { Math::Ceil } else { Math::Floor };
        let ty = bound.ty.clone();
        bound = wide(build::expr(ExprKind::Builtin(Builtin::Math(rounding), vec![bound]), ty));
    }
    (bound, counted.is_inclusive.into())
}

/// `high - low`, in a signed type that holds it.
pub fn difference(high: Expr, low: &Expr) -> Expr {
    if is_literal(low, 0) { signed(high) } else { build::sub(wide(high), signed(low.clone())) }
}

fn signed(value: Expr) -> Expr {
    if value.ty.scalar().is_some_and(Scalar::is_signed) { value } else { wide(value) }
}

fn is_literal(expr: &Expr, value: i128) -> bool {
    matches!(expr.unconverted().kind, ExprKind::Int(literal) if literal == value)
        && expr.unconverted().span == Span::NONE
}
