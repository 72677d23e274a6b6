//! Recognises a nest whose every iteration sweeps through one long inner loop that only accumulates:
//!
//! ```text
//! for i, j { before; for k { sum += …; } after; }
//! ```
//!
//! Matrix products, all-pairs loops and convolutions have this shape. `tiles` and `slices` speed it up.

use super::loops::{self, Candidate};
use super::region::Scheduler;
use super::{coalescing, jumps, names, space};
use crate::program::{Declarator, Expr, ExprKind, Stmt, StmtKind, Var, build};

/// Declarations in `before` have become assignments, and variables that only name an index or an address are replaced
/// by their values.
#[derive(Clone)]
pub struct Sweep<'c, 's> {
    pub chain: &'c [Candidate<'s>],
    pub before: Vec<Stmt>,
    pub inner: Candidate<'s>,
    /// The inner loop's bounds, `first..end`, and its body.
    pub first: Expr,
    pub end: Expr,
    pub body: Stmt,
    pub after: Vec<Stmt>,
    /// What each iteration of the chain has of its own, and what each of the inner loop has.
    pub private: Vec<Var>,
    pub inner_private: Vec<Var>,
}

impl Scheduler<'_> {
    pub fn sweep<'c, 's>(&self, chain: &'c [Candidate<'s>]) -> Option<Sweep<'c, 's>> {
        let statements = loops::statements(chain[chain.len() - 1].body);
        let is_long = |stmt: &'s Stmt| self.candidate(stmt).filter(|level| !coalescing::has_few_trips(level));
        let mut long = statements.iter().enumerate().filter_map(|(position, stmt)| Some((position, is_long(stmt)?)));
        let ((position, inner), None) = (long.next()?, long.next()) else { return None };

        let is_plain = |level: &Candidate| {
            space::plain_end(&level.counted).is_some()
                && level.facts.last_values.is_empty()
                && level.facts.inductions.is_empty()
        };
        let is_known = |level: &Candidate| {
            [&level.counted.first, &level.counted.bound].iter().all(|bound| self.environment.host_can_compute(bound))
        };
        let is_own = |target: &Expr| target.ty.is_arithmetic() && !chain[0].reduces(target);
        let effects = self.facts.effects(inner.body);
        let has_shape = super::items::can_merge(chain)
            && chain.iter().all(|level| is_plain(level) && is_known(level) && level.is_simple())
            && is_plain(&inner)
            && !jumps::has_goto(chain[0].body)
            && !inner.facts.reductions.is_empty()
            && inner.facts.reductions.iter().all(|reduction| is_own(&reduction.target))
            && statements.iter().all(|stmt| jumps::leaving(stmt).is_empty())
            && !inner.body.any(&mut |stmt| matches!(stmt.kind, StmtKind::Atomic(_)))
            && effects.accesses.iter().all(|access| !access.is_write || inner.reduces(&access.place));
        if !has_shape {
            return None;
        }

        let copy = |statements: &[&Stmt]| statements.iter().map(|&stmt| stmt.clone()).collect();
        let mut sweep = Sweep {
            chain,
            before: copy(&statements[..position]),
            first: inner.counted.first.clone(),
            end: space::plain_end(&inner.counted)?,
            body: build::block(copy(&loops::statements(inner.body))),
            after: copy(&statements[position + 1..]),
            private: self.private_to_all(chain, true),
            inner_private: self.private_to(&inner),
            inner,
        };
        self.open_declarations(&mut sweep)?;
        let is_small = |var: &Var| !var.ty.is_pointer() && self.unit.size_of(&var.ty).is_some_and(|size| size <= 64);
        let is_local = |var: &Var| sweep.private.contains(var) || sweep.inner_private.contains(var);
        let writes_own = effects.writes.iter().all(|var| is_local(var) || var.ty.is_aggregate());
        (writes_own && sweep.private.iter().chain(&sweep.inner_private).all(is_small)).then_some(sweep)
    }

    /// Whether the expression has one value throughout the nest, but for the counters in `varying`.
    pub fn depends_only_on(&self, sweep: &Sweep, expr: &Expr, varying: &[&Var]) -> bool {
        let is_fixed = |var: &Var| {
            (self.environment.outer.contains(var) || self.declared_on_host.contains(var))
                && !sweep.private.contains(var)
                && !sweep.inner_private.contains(var)
                && !sweep.counters().any(|counter| counter == var)
        };
        !expr.any(&mut |inner| {
            inner.written_place().is_some()
                || matches!(inner.kind, ExprKind::Call(..))
                || inner.as_var().is_some_and(|var| !is_fixed(var) && !varying.contains(&var))
        })
    }

    fn open_declarations(&self, sweep: &mut Sweep) -> Option<()> {
        let written =
            self.facts.effects(&build::block([&sweep.before[..], sweep.body.as_slice(), &sweep.after].concat()));
        let mut assigned = Vec::new();
        sweep.chain[0].body.walk_expressions(&mut |expr| match &expr.kind {
            ExprKind::AddressOf(place) => assigned.extend(place.as_var().cloned()),
            _ => assigned.extend(expr.written_place().and_then(Expr::as_var).cloned()),
        });
        assigned.extend(written.writes);

        let mut definitions: Vec<(Var, Expr)> = Vec::new();
        let mut phases = [std::mem::take(&mut sweep.before), sweep.body.as_slice().to_vec()];
        for (is_before, phase) in [true, false].into_iter().zip(&mut phases) {
            for mut stmt in std::mem::take(phase) {
                stmt.replace(&mut |expr| defined(&definitions, expr));
                let StmtKind::Declare(list) = &stmt.kind else {
                    phase.push(stmt);
                    continue;
                };
                let (mut kept, known) = (Vec::new(), definitions.len());
                for Declarator { var, mut value } in list.iter().cloned() {
                    value.iter_mut().for_each(|value| value.replace(&mut |expr| defined(&definitions, expr)));
                    let counters: Vec<_> = sweep.counters().collect();
                    let names_an_index = |value: &Expr| {
                        (var.ty.is_integer() || var.ty.is_pointer())
                            && !assigned.contains(&var)
                            && self.depends_only_on(sweep, value, &counters)
                            && self.facts.effects(&build::stmt(StmtKind::Expr(value.clone()))).accesses.is_empty()
                    };
                    match value {
                        Some(value) if names_an_index(&value) => definitions.push((var, value)),
                        Some(_) if is_before && var.ty.is_array() => return None,
                        value if is_before => {
                            let var = names::assignable(&var);
                            kept.extend(value.map(|value| build::assign(build::var(&var), value)));
                            sweep.private.push(var);
                        }
                        value => kept.push(build::declare(&var, value)),
                    }
                }
                phase.extend(if is_before || definitions.len() > known { kept } else { vec![stmt] });
            }
        }
        let [before, body] = phases;
        (sweep.before, sweep.body) = (before, build::block(body));
        sweep.after.iter_mut().for_each(|stmt| stmt.replace(&mut |expr| defined(&definitions, expr)));
        let targets = sweep.inner.facts.reductions.iter_mut().map(|reduction| &mut reduction.target);
        targets
            .chain([&mut sweep.first, &mut sweep.end])
            .for_each(|expr| expr.replace(&mut |expr| defined(&definitions, expr)));
        Some(())
    }
}

impl Sweep<'_, '_> {
    /// The chain's counters, and then the inner loop's.
    pub fn counters(&self) -> impl Iterator<Item = &Var> {
        self.chain.iter().chain([&self.inner]).map(|level| &level.counted.counter)
    }

    pub fn counter(&self) -> &Var {
        &self.inner.counted.counter
    }
}

fn defined(definitions: &[(Var, Expr)], expr: &Expr) -> Option<Expr> {
    let var = expr.as_var()?;
    definitions.iter().find(|(known, _)| known == var).map(|(_, value)| value.clone())
}
