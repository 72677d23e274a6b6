//! Scores a choice of lanes. Neighbouring lanes should touch neighbouring bytes, or else each access costs a whole
//! cache line.

use super::loops::{self, Candidate};
use super::region::Scheduler;
use super::space;
use crate::analysis::{Access, Stride};
use crate::program::{BinaryOp, ExprKind, StmtKind, Var};

/// The cost of an access whose lanes each touch their own cache line.
const SCATTERED: u64 = 4;

/// A loop shorter than this cannot keep lanes busy.
const FEW_TRIPS: i128 = 16;

impl Scheduler<'_> {
    /// The cost of the accesses in `work` if the lanes differ in `counter`.
    pub fn scatter(&self, work: &Candidate, counter: &Var) -> u64 {
        // In `for (k = start[i]; …)` the rows lie apart, though no subscript mentions `i`.
        let starts_anywhere = *counter != work.counted.counter
            && work.counted.first.any(&mut |expr| {
                loops::reads_memory(expr)
                    || matches!(expr.kind, ExprKind::Binary(BinaryOp::Mul, ..)) && expr.mentions(counter)
                    || expr.as_var().is_some_and(|var| {
                        let is_own = !self.environment.outer.contains(var) && !self.declared_on_host.contains(var);
                        var != counter && (is_own || self.is_loaded(var))
                    })
            });
        let cost = |access: &Access| if starts_anywhere { SCATTERED } else { self.cost(access, counter) };
        let repeats = |access: &&Access| self.facts.stride(access, &work.counted.counter) != Stride::Bytes(0);
        self.facts.effects(work.body).accesses.iter().filter(repeats).map(cost).sum()
    }

    /// Whether the region assigns the variable something that it reads from memory.
    fn is_loaded(&self, var: &Var) -> bool {
        self.body.any_expression(&mut |expr| {
            matches!(&expr.kind, ExprKind::Assign(target, value) if target.as_var() == Some(var) && value.any(&mut loops::reads_memory))
        })
    }

    /// The position in a nest of the loop that is best for the lanes. A tie goes to the inner one.
    pub fn best_for_lanes(&self, nest: &[Candidate]) -> usize {
        let [.., innermost] = nest else { return 0 };
        let accesses = if nest.len() > 1 { self.facts.effects(innermost.body).accesses } else { Vec::new() };
        let mut hot = Vec::new();
        innermost.body.walk(&mut |stmt| hot.extend(matches!(stmt.kind, StmtKind::Loop(..)).then_some(stmt.span)));
        let cost = |level: &Candidate| -> u64 {
            let cost_of = |access: &Access| {
                let weight = 1
                    + access.is_write as u64
                    + 8 * hot.iter().filter(|span| span.contains(access.place.span)).count() as u64;
                weight * self.cost(access, &level.counted.counter)
            };
            accesses.iter().map(cost_of).sum()
        };
        (0..nest.len()).rev().min_by_key(|&depth| cost(&nest[depth])).unwrap_or(0)
    }

    fn cost(&self, access: &Access, counter: &Var) -> u64 {
        match self.facts.stride(access, counter) {
            Stride::Bytes(bytes) => (bytes / 16).min(SCATTERED),
            Stride::Wide => SCATTERED,
            Stride::Irregular => SCATTERED / 2,
        }
    }
}

pub fn has_few_trips(level: &Candidate) -> bool {
    space::trips(&level.counted).int_value().is_some_and(|trips| trips < FEW_TRIPS)
}
