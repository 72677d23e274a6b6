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
    /// The cost of the accesses in `work` if the lanes share `level`, which is that loop or one around it.
    pub fn scatter(&self, work: &Candidate, level: &Candidate) -> u64 {
        let counter = &level.counted.counter;
        let starts_anywhere = *counter != work.counted.counter && starts_apart(work, level);
        let cost = |access: &Access| if starts_anywhere { SCATTERED } else { self.cost(access, counter) };
        let repeats = |access: &&Access| self.facts.stride(access, &work.counted.counter) != Stride::Bytes(0);
        self.facts.effects(work.body).accesses.iter().filter(repeats).map(cost).sum()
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

/// In `for (k = start[i]; …)` the iterations of `i` work far apart, though no subscript mentions `i`.
fn starts_apart(inner: &Candidate, outer: &Candidate) -> bool {
    let mut changing = outer.body.free_variables().written;
    outer.body.walk(&mut |stmt| changing.extend(stmt.declared_variables()));
    inner.counted.first.any(&mut |expr| {
        let leaps = loops::reads_memory(expr) || matches!(expr.kind, ExprKind::Binary(BinaryOp::Mul, ..));
        leaps && expr.mentions(&outer.counted.counter) || expr.as_var().is_some_and(|var| changing.contains(var))
    })
}
