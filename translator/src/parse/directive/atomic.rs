//! Recognises the statements that `atomic` allows.

use super::grammar;
use crate::parse::codes;
use crate::parse::tokens::{single, span};
use crate::parse::typer::Typer;
use crate::program::{Atomic, AtomicChange, Captured, Expr, ExprKind, Span, Stmt, StmtKind};

/// An [`Atomic`] without its statement.
type Step = (Expr, AtomicChange, Option<(Expr, Captured)>);

impl Typer<'_, '_> {
    /// The directive opens at `start`, and has `clauses` after its name.
    pub(super) fn atomic(&mut self, start: u32, clauses: Span, plain: Stmt) -> Stmt {
        let Some(kind) = self.atomic_kind(clauses) else { return plain };
        let expressions: Option<Vec<_>> = plain.as_slice().iter().map(expression_of).collect();
        let step = match (kind, expressions.as_deref().unwrap_or_default()) {
            ("read", [only]) => read(only)
                .map(|(place, target)| (target.clone(), AtomicChange::None, Some((place.clone(), Captured::Before)))),
            ("write", [only]) => store(only),
            ("update", [only]) => update(only),
            ("capture", [only]) => capture_expression(only),
            ("capture", [first, second]) => capture_block(first, second),
            _ => None,
        };
        let Some((target, change, capture)) =
            step.filter(|(target, ..)| target.ty.is_arithmetic() || target.ty.is_pointer())
        else {
            if !self.is_invalid() {
                let error = codes::INVALID_ATOMIC
                    .error(self.tokens.locate(plain.span), format!("`atomic {kind}` cannot govern this statement"));
                self.diagnostics.push(error.help(format!("write {}", forms(kind))));
            }
            return plain;
        };
        let whole = span(start, plain.span.end);
        Stmt { kind: StmtKind::Atomic(Box::new(Atomic { target, change, capture, plain })), span: whole }
    }

    fn atomic_kind(&mut self, clauses: Span) -> Option<&'static str> {
        let tokens = self.tokens;
        let mut kind = None;
        for token in tokens.outermost(clauses) {
            // An update that is always atomic satisfies an `if` clause too.
            if matches!(tokens.word(token), "," | "if") || (tokens.word(token) == "(" && tokens.before(token) == "if") {
                continue;
            }
            kind = match (kind, self.clause_name(&grammar::ATOMIC, token)?) {
                (None, name) => Some(name),
                (Some("update"), "capture") | (Some("capture"), "update") => Some("capture"),
                (Some(first), name) => {
                    return self.refuse(
                        &codes::INVALID_CLAUSE,
                        single(token),
                        format!("`{name}` conflicts with `{first}`"),
                    );
                }
            };
        }
        kind.or(Some("update"))
    }
}

fn forms(kind: &str) -> &'static str {
    match kind {
        "read" => "`v = x;`",
        "write" => "`x = expr;`",
        "update" => {
            "`x++;`, `x op= expr;`, `x = x op expr;` or `x = expr op x;`, where op is one of + - * / & | ^ << >>"
        }
        _ => "`v = update;`, `{ v = x; update; }`, `{ update; v = x; }` or `{ v = x; x = expr; }`",
    }
}

fn expression_of(stmt: &Stmt) -> Option<&Expr> {
    match &stmt.kind {
        StmtKind::Expr(expr) => Some(expr),
        _ => None,
    }
}

/// The two places of `v = x`.
fn read(expr: &Expr) -> Option<(&Expr, &Expr)> {
    let ExprKind::Assign(place, value) = &expr.kind else { return None };
    let target = value.as_written();
    matches!(target.kind, ExprKind::Var(_) | ExprKind::Index(..) | ExprKind::Deref(_) | ExprKind::Member(..))
        .then_some((place, target))
}

fn store(expr: &Expr) -> Option<Step> {
    let ExprKind::Assign(target, value) = &expr.kind else { return None };
    Some(((**target).clone(), AtomicChange::Store((**value).clone()), None))
}

fn update(expr: &Expr) -> Option<Step> {
    Some((expr.written_place()?.clone(), AtomicChange::of_update(expr)?, None))
}

/// `v = x++`, `v = x += expr` and the like.
fn capture_expression(expr: &Expr) -> Option<Step> {
    let ExprKind::Assign(place, value) = &expr.kind else { return None };
    let value = value.as_written();
    let (target, change, _) = update(value)?;
    let when =
        if matches!(value.kind, ExprKind::Step { is_postfix: true, .. }) { Captured::Before } else { Captured::After };
    Some((target, change, Some(((**place).clone(), when))))
}

fn capture_block(first: &Expr, second: &Expr) -> Option<Step> {
    let pair = |reading: &Expr, writing: &Expr, when| {
        let (place, source) = read(reading)?;
        let (target, change, _) = update(writing).or_else(|| store(writing))?;
        (target == *source).then(|| (target, change, Some((place.clone(), when))))
    };
    pair(first, second, Captured::Before).or_else(|| pair(second, first, Captured::After))
}
