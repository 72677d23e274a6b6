//! Loops.

use std::collections::BTreeSet;

use super::accesses::{Counter, Sweep};
use super::{Jump, Machine};
use crate::analysis::Poly;
use crate::data_flow::memory::{Address, Memory, Value};
use crate::data_flow::range::at_most;
use crate::program::{BinaryOp, Expr, ExprKind, LoopHeader, Stmt, StmtKind, Var};

impl<'a> Machine<'a, '_> {
    pub(super) fn repeat(&mut self, stmt: &'a Stmt, header: &'a LoopHeader, body: &'a Stmt) {
        let init = if let LoopHeader::For { init, .. } = header { Some(init) } else { None };
        init.inspect(|init| self.execute(init));
        let jump_count = self.jumps.len();
        if matches!(header, LoopHeader::DoWhile(_)) || self.test(header) != Some(false) {
            let is_once = header.condition().and_then(Expr::int_value) == Some(0);
            if is_once || self.launch.is_none() && self.outline.moves_data(stmt) {
                self.iterate(header, body);
            } else {
                self.sweep(header, body);
            }
        }
        self.land(jump_count, &Jump::Break);
        init.inspect(|init| self.undeclare(init));
    }

    /// Runs the first two iterations as they are, and then one that stands for all the rest.
    fn iterate(&mut self, header: &'a LoopHeader, body: &'a Stmt) {
        self.pass(header, body);
        let mut head = self.fork();
        self.pass(header, body);
        head.join(&self.memory);
        while self.memory.is_reached {
            let finding_count = self.report.count();
            self.memory = head.clone();
            self.pass(header, body);
            if !self.widen(&mut head) {
                break;
            }
            self.report.retract(finding_count);
        }
        self.memory = Memory::default();
    }

    /// Runs the body and the next test. A path that fails the test leaves as a `break` does.
    fn pass(&mut self, header: &'a LoopHeader, body: &'a Stmt) {
        self.run_body(header, body);
        let truth = self.test(header);
        if truth != Some(true) {
            let leaving = if truth.is_some() { std::mem::take(&mut self.memory) } else { self.fork() };
            self.jumps.push((Jump::Break, leaving));
        }
    }

    fn run_body(&mut self, header: &'a LoopHeader, body: &'a Stmt) {
        let jump_count = self.jumps.len();
        self.execute(body);
        self.land(jump_count, &Jump::Continue);
        step(header).inspect(|step| self.discard(step));
    }

    fn test(&mut self, header: &'a LoopHeader) -> Option<bool> {
        header.condition().map_or(Some(true), |condition| self.evaluate(condition).truth())
    }

    /// Joins the state into the one at a loop's head, and tells whether that changed.
    fn widen(&mut self, head: &mut Memory) -> bool {
        let before = head.clone();
        self.spend(head.object_count() / 16);
        head.join(&self.memory);
        *head != before
    }

    fn sweep(&mut self, header: &'a LoopHeader, body: &'a Stmt) {
        let (is_outermost, jump_count) = (self.sweep.is_none(), self.jumps.len());
        let sweep = self.sweep.get_or_insert_default();
        let (touch_count, depth, was_guarded) = (sweep.touches.len(), sweep.counters.len(), sweep.is_guarded);

        let mut assigned = BTreeSet::new();
        body.walk_expressions(&mut |expr| assigned.extend(expr.written_place().and_then(Expr::as_var)));
        // The fixed point would find these too, at the price of a second pass at every level of a nest.
        assigned.iter().filter(|var| var.ty.is_integer()).for_each(|&var| self.memory.clobber(var.into()));
        let is_exit = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Break | StmtKind::Return(_) | StmtKind::Goto(_));
        let may_stop_early = body.any(&mut { is_exit });
        let counted = counter_of(header).filter(|var| !assigned.contains(var));
        let first = counted.and_then(|var| self.get(Some(&Address::start_of(var)), &var.ty).integer());
        counted.inspect(|&var| self.memory.clobber(var.into()));

        let mut head = self.fork();
        loop {
            let counter = counted.zip(first.clone()).and_then(|(var, first)| self.count(var, first, header));
            let sweep = self.sweep.get_or_insert_default();
            sweep.touches.truncate(touch_count);
            sweep.is_guarded = was_guarded || may_stop_early || counter.as_ref().is_none_or(|counter| !counter.is_full);
            sweep.counters.extend(counter);
            self.run_body(header, body);
            self.test(header);
            self.sweep.iter_mut().for_each(|sweep| sweep.counters.truncate(depth));
            let is_unsettled = self.widen(&mut head);
            self.memory = head.clone();
            if !is_unsettled {
                break;
            }
        }
        self.land(jump_count, &Jump::Break);
        self.set_guarded(was_guarded || self.jumps.len() > jump_count);
        if let Some(Sweep { touches, .. }) = self.sweep.take_if(|_| is_outermost) {
            self.on_every_exit(jump_count, |machine| machine.commit(&touches));
        }
    }

    /// Gives the variable a symbol, if it runs from `first` to a fixed bound by a constant step.
    fn count(&mut self, var: &'a Var, first: Poly, header: &'a LoopHeader) -> Option<Counter> {
        let ExprKind::Binary(comparison, _, bound) = &header.condition()?.kind else { return None };
        let (bound, symbol, home) = (self.peek(bound).integer()?, self.symbol(), Address::start_of(var));
        let before = self.fork();
        self.put(Some(&home), &var.ty, Value::Integer(symbol.into()));
        self.peek(step(header)?);
        let next = self.get(Some(&home), &var.ty);
        self.memory = before;

        let stride = (next.integer()? - symbol).as_constant()?;
        let (least, greatest) = match (comparison, stride.signum()) {
            (BinaryOp::Lt | BinaryOp::Ne, 1) => (first, bound - 1),
            (BinaryOp::Le, 1) => (first, bound),
            (BinaryOp::Gt | BinaryOp::Ne, -1) => (bound + 1, first),
            (BinaryOp::Ge, -1) => (bound, first),
            _ => return None,
        };
        self.put(Some(&home), &var.ty, Value::Integer(symbol.into()));
        let is_ragged = self.varies(&(&greatest - &least)) && !at_most(&least, &greatest);
        Some(Counter { symbol, least, greatest, is_full: stride.abs() == 1 && !is_ragged })
    }
}

fn step(header: &LoopHeader) -> Option<&Expr> {
    if let LoopHeader::For { step, .. } = header { step.as_ref() } else { None }
}

/// The integer on the left of a `for` loop's comparison.
fn counter_of(header: &LoopHeader) -> Option<&Var> {
    let ExprKind::Binary(_, left, _) = &header.condition()?.kind else { return None };
    left.unconverted().as_var().filter(|var| var.ty.is_integer() && step(header).is_some_and(|step| step.mentions(var)))
}
