//! Puts a barrier wherever one lane of a team may touch memory that another has touched since the last one, and either
//! of them writes.

use super::jumps;
use super::region::Scheduler;
use super::teams::{self, Team};
use crate::analysis::{Base, Order};
use crate::plan::{self, Flow, KernelOp, Step};
use crate::program::{Span, Stmt, StmtKind, build};

#[derive(Clone, PartialEq)]
struct Touch {
    base: Base,
    is_write: bool,
    by_leader: bool,
}

/// What has been touched since the last barrier.
#[derive(Default)]
struct Pending {
    here: Vec<Touch>,
    /// At any `break` or `continue` of the innermost loop.
    at_jumps: Vec<Touch>,
}

impl Scheduler<'_> {
    /// `None` if a loop's header reads what its body writes, since no barrier can stand between those.
    pub fn with_barriers(&self, team: &Team, steps: Vec<Step>) -> Option<Vec<Step>> {
        self.order(team, steps, &mut Pending::default())
    }

    fn order(&self, team: &Team, steps: Vec<Step>, pending: &mut Pending) -> Option<Vec<Step>> {
        let mut ordered = Vec::new();
        for mut step in steps {
            let first = match &step {
                Flow::If { condition, .. } => build::stmt(StmtKind::Expr(condition.clone())),
                Flow::Loop { header, .. } => teams::header_only(header),
                Flow::Scope(_) => build::stmt(StmtKind::Empty),
                _ => plan::as_serial(std::slice::from_ref(&step)),
            };
            let touches = self.touches(team, &first, matches!(step, Flow::Op(KernelOp::Leader(_))));
            if self.conflict(&pending.here, &touches) {
                ordered.push(Flow::Op(KernelOp::Barrier));
                pending.here.clear();
            }
            add(&mut pending.here, &touches);
            match &mut step {
                Flow::Plain(stmt) if !jumps::leaving(stmt).is_empty() => add(&mut pending.at_jumps, &pending.here),
                Flow::Scope(steps) => *steps = self.order(team, std::mem::take(steps), pending)?,
                Flow::If { then, otherwise, .. } => {
                    let before = pending.here.clone();
                    *then = self.order(team, std::mem::take(then), pending)?;
                    let after_then = std::mem::replace(&mut pending.here, before);
                    *otherwise = self.order(team, std::mem::take(otherwise), pending)?;
                    add(&mut pending.here, &after_then);
                }
                Flow::Loop { body, span, .. } => {
                    if self.conflict(&touches, &self.touches(team, &plan::as_serial(body), false)) {
                        return None;
                    }
                    *body = self.order_loop(team, body, self.is_independent(*span), &mut pending.here)?;
                }
                _ => {}
            }
            ordered.push(step);
        }
        Some(ordered)
    }

    /// What one iteration leaves pending meets the next, unless the iterations are independent.
    fn order_loop(
        &self,
        team: &Team,
        body: &[Step],
        is_independent: bool,
        entry: &mut Vec<Touch>,
    ) -> Option<Vec<Step>> {
        loop {
            let mut pending = Pending { here: entry.clone(), at_jumps: Vec::new() };
            let ordered = self.order(team, body.to_vec(), &mut pending)?;
            let known = entry.len();
            add(entry, &pending.here);
            add(entry, &pending.at_jumps);
            if is_independent || entry.len() == known {
                return Some(ordered);
            }
        }
    }

    fn is_independent(&self, span: Span) -> bool {
        self.body.any(&mut |stmt| {
            let inner = super::loops::without_directive(stmt);
            stmt.span == span && matches!(inner.kind, StmtKind::Loop(..)) && {
                let facts = self.facts.of_loop(inner.span);
                matches!(&facts.order, Order::Parallel { provided } if provided.is_empty())
                    && facts.reductions.is_empty()
            }
        })
    }

    fn touches(&self, team: &Team, code: &Stmt, by_leader: bool) -> Vec<Touch> {
        let effects = self.facts.effects(code);
        // What the whole grid reduces into becomes a private copy.
        let accesses = effects.accesses.into_iter().filter(|access| !team.outer[0].reduces(&access.place));
        let scalars =
            (effects.reads.iter().map(|var| (var, false)).chain(effects.writes.iter().map(|var| (var, true))))
                .filter(|(var, _)| var.ty.is_arithmetic() && !team.outer[0].reduces(&build::var(var)));
        (accesses.map(|access| (access.base, access.is_write)))
            .chain(scalars.map(|(var, is_write)| (Base::Variable(var.clone()), is_write)))
            .filter(|(base, _)| self.is_shared_memory(team, base))
            .map(|(base, is_write)| Touch { base, is_write, by_leader })
            .collect()
    }

    fn conflict(&self, earlier: &[Touch], later: &[Touch]) -> bool {
        let clash = |a: &Touch, b: &Touch| {
            (a.is_write || b.is_write) && !(a.by_leader && b.by_leader) && self.facts.may_overlap(&a.base, &b.base)
        };
        earlier.iter().any(|a| later.iter().any(|b| clash(a, b)))
    }
}

fn add(set: &mut Vec<Touch>, touches: &[Touch]) {
    for touch in touches {
        if !set.contains(touch) {
            set.push(touch.clone());
        }
    }
}
