//! The scalars that a loop assigns: each is a reduction, an induction, private, or a reason to run in order.

use std::collections::BTreeMap;

use super::{Judge, Lack, Obstacle, Repair};
use crate::analysis::algebra::Root;
use crate::analysis::calls::is_pure;
use crate::analysis::liveness::{Fate, fate_within};
use crate::program::{DirectiveKind, Expr, ExprKind, ReductionOp, Span, Stmt, StmtKind, Var};

impl Judge<'_, '_> {
    pub(super) fn settle_scalars(&mut self) {
        let mut shared: BTreeMap<&Var, Vec<usize>> = BTreeMap::new();
        for at in self.shared() {
            self.touch(at).variable().into_iter().for_each(|var| shared.entry(var).or_default().push(at));
        }
        // What only inner loops' clauses make private needs a copy here too, in case those loops run in order.
        let counter = &self.counter.header.counted.counter;
        for var in self.trace.touches_in(self.id).iter().filter_map(|touch| touch.variable()) {
            let is_outer = self.nest.uses.mentioned.contains(var) && !self.nest.uses.declared.contains(var);
            if is_outer && var != counter && !shared.contains_key(var) {
                self.add_private(var);
            }
        }
        shared.retain(|&var, touches| {
            var != counter && self.touch(touches[0]).is_register && touches.iter().any(|&at| self.touch(at).is_write)
        });
        for (_, touches) in shared.clone().into_iter().filter(|_| !self.is_trusted()).collect::<Vec<_>>() {
            if let Some(reduction) = self.recognise(&touches) {
                shared.retain(|var, _| reduction.target.as_var() != Some(var) && !reduction.companions.contains(var));
                self.add_reduction(reduction, touches[0]);
            }
        }
        for (var, touches) in shared {
            self.settle_scalar(var, &touches);
        }
    }

    fn settle_scalar(&mut self, var: &Var, touches: &[usize]) {
        let first = |is_write| touches.iter().copied().find(|&at| self.touch(at).is_write == is_write);
        let Some(write) = first(true) else { return };
        let read = first(false).unwrap_or(write);
        // A called function sees the variable itself, and no iteration's copy.
        if touches.iter().any(|&at| self.touch(at).call.is_some()) && !self.is_trusted() {
            return self.verdict.obstacles.push(Obstacle::Scalar { write, read, is_proven: true });
        }
        let fate = fate_within(&self.region.facts.calls, var, self.nest.body);
        let is_own_clause = self.is_listed(self.touch(write).place);
        if is_own_clause && fate != Fate::Read && first(false).is_some() && !self.is_trusted() {
            self.verdict.facts.reductions.retain(|reduction| reduction.target.as_var() != Some(var));
            self.verdict.repairs.push(Repair { lack: Lack::Accumulation, touch: write });
        } else if let Some(read) = self.reads_running_total(touches).filter(|_| is_own_clause && !self.is_trusted()) {
            return self.verdict.obstacles.push(Obstacle::Scalar { write, read, is_proven: true });
        } else if (fate == Fate::Read || is_own_clause) && self.follow_clause(touches) {
            return;
        }
        if let Some(advance) = self.nest.inductions.iter().find(|advance| advance.var == var && !self.is_trusted()) {
            self.verdict.repairs.push(Repair { lack: Lack::Induction, touch: write });
            return self.verdict.facts.inductions.push((var.clone(), advance.step()));
        }
        if fate == Fate::Read && !self.is_trusted() {
            match self.trace.covers_all(self.id, &Root::Variable(var.clone())) {
                Some(pins) => self.verdict.pins.extend(pins),
                None if self.is_asserted() && read > write && !self.keeps_old_value(var, touches) => {}
                None => {
                    let is_proven = read < write || self.keeps_old_value(var, touches);
                    return self.verdict.obstacles.push(Obstacle::Scalar { write, read, is_proven });
                }
            }
        }
        if !self.region.is_live_after(var, self.nest.stmt.span) {
            return self.add_private(var);
        }
        match self.flag_value(var, touches) {
            _ if fate == Fate::Overwritten => self.verdict.facts.last_values.push(var.clone()),
            Some(value) => return self.verdict.facts.flags.push((var.clone(), value)),
            None => self.verdict.facts.conditional_last_values.push(var.clone()),
        }
        self.add_private(var);
    }

    /// A read of a sum or a product that is under way, as in a prefix sum. Reading a maximum so far only prunes work.
    fn reads_running_total(&self, touches: &[usize]) -> Option<usize> {
        let op = |at: usize| self.touch(at).accumulation.as_ref().map(|accumulation| accumulation.op);
        let adds_up = |at: usize| matches!(op(at), Some(ReductionOp::Sum | ReductionOp::Product | ReductionOp::BitXor));
        let only_adds_up = touches.iter().all(|&at| !self.touch(at).is_write || adds_up(at));
        touches.iter().copied().find(|&at| only_adds_up && op(at).is_none())
    }

    /// Whether a scalar that only some paths assign is meant to keep its value on the others: it is given one before the
    /// loop, and it is updated from itself or read whichever path was taken.
    fn keeps_old_value(&self, var: &Var, touches: &[usize]) -> bool {
        let reads = || touches.iter().map(|&at| self.touch(at)).filter(|touch| !touch.is_write);
        let is_read_anyway = reads().any(|read| read.path.len() == self.nest.depth || read.accumulation.is_some());
        let is_set_before = self.region.function.body.iter().any(|body| sets(body, var, self.nest.stmt.span));
        is_read_anyway && (is_set_before || var.is_global() || self.region.function.parameters.contains(var))
    }

    /// The one value, fixed during the loop, that all these touches store.
    fn flag_value(&self, var: &Var, touches: &[usize]) -> Option<Expr> {
        let stored = self.touch(touches[0]).stored.as_ref()?;
        let is_fixed = !stored.atoms().any(|atom| self.trace.atoms.varies(atom, self.id));
        let mut found = None;
        self.nest.body.walk_expressions(&mut |expr| match &expr.kind {
            ExprKind::Assign(target, value) if target.as_var() == Some(var) => found = Some(&**value),
            _ => {}
        });
        let is_alike = touches.iter().all(|&at| self.touch(at).stored.as_ref() == Some(stored));
        found.filter(|value| is_fixed && is_alike && is_pure(value) && !self.nest.uses.changes(value)).cloned()
    }
}

/// Whether the statement gives the variable a value before `point`, other than in another compute construct.
fn sets(stmt: &Stmt, var: &Var, point: Span) -> bool {
    let assigns =
        |expr: &Expr| expr.span.end <= point.start && expr.written_place().and_then(Expr::as_var) == Some(var);
    match &stmt.kind {
        _ if stmt.span.start >= point.start => false,
        StmtKind::Construct(directive, _)
            if matches!(directive.kind, DirectiveKind::Compute(_)) && !stmt.span.contains(point) =>
        {
            false
        }
        StmtKind::Declare(list) => list.iter().any(|item| item.var == *var && item.value.is_some()),
        _ => {
            stmt.expressions().into_iter().any(|expr| expr.any(&mut { assigns }))
                || stmt.children().into_iter().any(|child| sets(child, var, point))
        }
    }
}
