//! Recognises the loops whose iterations may run at once.

use super::Schedule;
use super::region::Scheduler;
use crate::analysis::{Counted, LoopFacts, Order, Reduction, RegionFacts};
use crate::program::{
    Atomic, AtomicChange, BinaryOp, ClauseKind, Directive, DirectiveKind, Expr, ExprKind, Span, Stmt, StmtKind, Var,
    build,
};

/// A loop that can be spread over work-items.
#[derive(Clone)]
pub struct Candidate<'s> {
    /// The loop, without its directive.
    pub stmt: &'s Stmt,
    /// The loop with its directive.
    pub span: Span,
    pub directive: Option<&'s Directive>,
    pub body: &'s Stmt,
    pub counted: Counted,
    pub facts: LoopFacts,
    /// The user wants it parallel, by a directive or by `kernels`.
    pub is_asked: bool,
    pub is_seq: bool,
    /// What the host must find true first.
    pub tests: Vec<Expr>,
}

impl Scheduler<'_> {
    pub fn candidate<'s>(&self, whole: &'s Stmt) -> Option<Candidate<'s>> {
        let stmt = without_directive(whole);
        let StmtKind::Loop(_, body) = &stmt.kind else { return None };
        let directive = directive_of(whole);
        let mut facts =
            Some(stmt.span).filter(|span| *span != Span::NONE).map(|span| self.facts.of_loop(span))?.clone();
        let (is_asked, tests) = match &facts.order {
            Order::Parallel { provided } => (true, provided.clone()),
            Order::Permitted { provided } if self.options.schedule == Schedule::Tuned => (false, provided.clone()),
            _ => return None,
        };
        let mut counted = facts.counted.clone()?;
        for expr in [&mut counted.first, &mut counted.bound, &mut counted.step] {
            // A plain number may be folded, as if a pass had made it.
            if let ExprKind::Int(value) = expr.unconverted().kind
                && expr.ty.is_integer()
                && (expr.span == Span::NONE || self.unit.text.quote(expr.span) == value.to_string())
            {
                *expr = build::convert(build::int(value), expr.ty.clone());
            }
        }
        // `i <= n - 1` reads better as `i < n`.
        if let ExprKind::Binary(BinaryOp::Sub, end, one) = &counted.bound.kind
            && counted.is_inclusive
            && !counted.is_descending
            && counted.bound.ty.scalar().is_some_and(|scalar| scalar.is_signed() && !scalar.is_float())
            && one.span != Span::NONE
            && self.unit.text.quote(one.span) == "1"
            && self.unit.text.spelling(end.span).is_some()
        {
            (counted.bound, counted.is_inclusive) = (Expr::clone(end), false);
        }
        facts.last_values.extend(facts.conditional_last_values.iter().cloned());
        // An update that an outer loop made atomic must stay one.
        let is_atomic = |place: &Expr| {
            body.any(&mut |inner| matches!(&inner.kind, StmtKind::Atomic(atomic) if atomic.target == *place))
        };
        facts.reductions = self.by_member(&facts.reductions, body)?;
        facts.reductions.retain(|reduction| !is_atomic(&reduction.target));

        let is_refused = self.tests_failed && !tests.is_empty()
            || !is_asked && !facts.atomic_updates.is_empty()
            || self.obstacle(directive, body, &facts).is_some();
        let is_seq = directive.is_some_and(|directive| directive.has(|clause| matches!(clause, ClauseKind::Seq)));
        (!is_refused).then_some(Candidate {
            stmt,
            span: whole.span,
            directive,
            body,
            counted,
            facts,
            is_asked,
            is_seq,
            tests,
        })
    }
}

impl Candidate<'_> {
    /// It needs no more than private copies and reductions of single numbers, so it can be spread at any level.
    pub fn is_simple(&self) -> bool {
        let is_simple = |reduction: &Reduction| reduction.companions.is_empty() && reduction.target.ty.is_arithmetic();
        self.facts.inductions.is_empty() && self.facts.reductions.iter().all(is_simple)
    }

    pub fn reduces(&self, target: &Expr) -> bool {
        self.facts.reductions.iter().any(|reduction| reduction.target == *target)
    }

    /// Whether the loop inside runs the same iterations every time, with nothing around it.
    pub fn can_merge_with(&self, inner: &Candidate) -> bool {
        let Counted { first, bound, step, .. } = &inner.counted;
        let varies = |expr: &Expr| expr.mentions(&self.counted.counter) || expr.any(&mut reads_memory);
        statements(self.body).len() == 1 && ![first, bound, step].into_iter().any(varies)
    }
}

pub fn assigns(expr: &Expr, var: &Var) -> bool {
    expr.written_place().and_then(Expr::as_var) == Some(var)
}

pub fn reads_memory(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Index(..) | ExprKind::Deref(_) | ExprKind::Call(..))
}

pub fn directive_of(stmt: &Stmt) -> Option<&Directive> {
    if let StmtKind::Construct(directive, _) = &stmt.kind { Some(directive) } else { None }
}

pub fn is_gang_loop(stmt: &Stmt) -> bool {
    directive_of(stmt).is_some_and(|directive| is_gang_level(Some(directive)))
}

pub fn without_directive(stmt: &Stmt) -> &Stmt {
    match &stmt.kind {
        StmtKind::Construct(directive, inner) if directive.kind == DirectiveKind::Loop => without_directive(inner),
        _ => stmt,
    }
}

/// A body's statements, without needless braces, empty statements and `cache` directives.
pub fn statements(body: &Stmt) -> Vec<&Stmt> {
    let all: Vec<_> =
        body.as_slice().iter().filter(|stmt| !matches!(stmt.kind, StmtKind::Empty | StmtKind::Directive(_))).collect();
    match all[..] {
        [only] if matches!(only.kind, StmtKind::Block(_)) => statements(only),
        _ => all,
    }
}

/// Whether the directive shares the loop among gangs: it says `gang`, or names no level at all.
pub fn is_gang_level(directive: Option<&Directive>) -> bool {
    use ClauseKind::{Gang, Seq, Vector, Worker};
    directive.is_none_or(|directive| {
        directive.has(|clause| matches!(clause, Gang { .. }))
            || !directive.has(|clause| matches!(clause, Worker(_) | Vector(_) | Seq))
    })
}

/// The code with `atomic` on each update that the iterations of a parallel loop may aim at one place.
pub fn with_atomic_updates(facts: &RegionFacts, body: &Stmt) -> Stmt {
    let mut updates = Vec::new();
    body.walk(&mut |stmt| {
        if matches!(stmt.kind, StmtKind::Loop(..)) && matches!(facts.of_loop(stmt.span).order, Order::Parallel { .. }) {
            updates.extend(facts.of_loop(stmt.span).atomic_updates.iter().copied());
        }
    });
    let mut body = body.clone();
    body.walk_mut(&mut |stmt| {
        if updates.contains(&stmt.span) {
            make_atomic(stmt);
        }
    });
    body
}

/// Makes an update such as `x += e` or `x = x + e` atomic, and leaves any other alone.
pub fn make_atomic(stmt: &mut Stmt) {
    let StmtKind::Expr(update) = &stmt.kind else { return };
    let (Some(target), Some(change)) = (update.written_place(), AtomicChange::of_update(update)) else { return };
    let atomic = Atomic { target: target.clone(), change, capture: None, plain: stmt.clone() };
    stmt.kind = StmtKind::Atomic(Box::new(atomic));
}
