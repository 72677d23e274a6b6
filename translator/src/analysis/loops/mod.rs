//! Decides, for each loop, whether its iterations may run at once, and what that takes.
//!
//! A loop that a directive asserts to be parallel is stopped only by what is proved; any other by whatever is not
//! disproved. The scalars that it assigns are settled first, and then its accesses to memory.

mod memory;
mod overlap;
mod scalars;

use super::accumulation::holds_truth;
use super::algebra::{Atom, Formula, HostWriter};
use super::counted::Uncounted;
use super::dependence::Witness;
use super::liveness::names;
use super::trace::{Counter, Nest, Touch, Trace};
use super::{LoopFacts, Order, Reduction, RegionFacts};
use crate::program::{ClauseKind, Compute, Directive, Expr, ReductionOp, Section, Stmt, Var};

/// What the user asked of a loop.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Request {
    /// `acc loop` in `parallel`.
    Asserted,
    /// The directive says `independent` outright.
    Independent,
    /// In `kernels`, or under `auto`.
    Automatic,
    /// `seq`, or unmarked in `parallel`.
    Unrequested,
    Serial,
}

pub struct Verdict<'u> {
    pub facts: LoopFacts,
    pub request: Request,
    /// One for each cause.
    pub obstacles: Vec<Obstacle<'u>>,
    pub repairs: Vec<Repair>,
    /// The constants whose present values it relies on.
    pub pins: Vec<Atom>,
}

/// Why a loop runs in order. Touches are given by position.
pub enum Obstacle<'u> {
    Uncounted(Uncounted<'u>),
    Exit(&'u Stmt),
    Call(&'u Expr),
    /// A scalar carries a value from `write` to a later iteration's `read`, for certain or perhaps.
    Scalar {
        write: usize,
        read: usize,
        is_proven: bool,
    },
    /// The first touch is a write.
    Dependence([usize; 2], Witness),
    Doubt([usize; 2], Doubt),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    /// The two may be reached through pointers into one object.
    Alias,
    /// A subscript comes from memory.
    Indirect,
    Subscripts,
    TooMany,
}

/// What the user left out of a loop, and the position of a touch that needs it.
#[derive(Debug, Clone, Copy)]
pub struct Repair {
    pub lack: Lack,
    pub touch: usize,
}

#[derive(Debug, Clone, Copy)]
pub enum Lack {
    Reduction,
    Companion,
    /// A clause names a reduction, but the loop resets the variable.
    Accumulation,
    /// A `reduction` clause names another operator than this one, which the loop uses.
    Operator(ReductionOp),
    Induction,
    Private,
    Atomic {
        is_proven: bool,
    },
}

struct Judge<'a, 'u> {
    region: &'a RegionFacts<'u>,
    trace: &'a Trace<'u>,
    id: usize,
    nest: &'a Nest<'u>,
    counter: &'a Counter<'u>,
    verdict: Verdict<'u>,
    /// Tests at launch: comparisons of sizes, and others.
    assumed: Formula,
    provided: Vec<Expr>,
}

impl Request {
    pub fn is_asserted(self) -> bool {
        matches!(self, Request::Asserted | Request::Independent)
    }

    pub fn wants_parallel(self) -> bool {
        self.is_asserted() || self == Request::Automatic
    }

    fn of(compute: Compute, directive: Option<&Directive>) -> Request {
        let has = |test: fn(&ClauseKind) -> bool| directive.is_some_and(|directive| directive.has(test));
        match compute {
            Compute::Serial => Request::Serial,
            _ if has(|kind| matches!(kind, ClauseKind::Seq)) => Request::Unrequested,
            _ if has(|kind| matches!(kind, ClauseKind::Independent)) => Request::Independent,
            _ if has(|kind| matches!(kind, ClauseKind::Auto)) => Request::Automatic,
            Compute::Kernels => Request::Automatic,
            Compute::Parallel if directive.is_some() => Request::Asserted,
            Compute::Parallel => Request::Unrequested,
        }
    }
}

pub fn judge<'u>(region: &RegionFacts<'u>, id: usize) -> Verdict<'u> {
    let (trace, nest) = (&region.trace, &region.trace.nests[id]);
    let request = Request::of(region.compute, nest.directive.map(|(directive, _)| directive));
    let request = if nest.is_in_call { Request::Serial } else { request };
    let counter = match &nest.counter {
        Ok(counter) if counter.header.is_plain => Ok(counter),
        Ok(_) => Err(Uncounted::Crowded),
        Err(reason) => Err(*reason),
    };
    let in_order = as_written(trace, nest, counter.ok());
    let mut verdict = Verdict { facts: in_order.clone(), request, obstacles: vec![], repairs: vec![], pins: vec![] };
    let counter = match counter {
        _ if request == Request::Serial => return verdict,
        Ok(counter) => counter,
        Err(reason) => return Verdict { obstacles: vec![Obstacle::Uncounted(reason)], ..verdict },
    };
    verdict = Judge { region, trace, id, nest, counter, verdict, assumed: Formula::TRUE, provided: vec![] }.run();
    if !verdict.obstacles.is_empty() {
        // A scalar that lacks its reduction clause is still meant as a result.
        let is_result = |reduction: &Reduction| request.is_asserted() && reduction.target.as_var().is_some();
        let inferred = verdict.facts.reductions.into_iter().filter(|found| !found.is_declared && is_result(found));
        let reductions = in_order.reductions.iter().cloned().chain(inferred).collect();
        verdict
            .repairs
            .retain(|repair| matches!(repair.lack, Lack::Reduction) && trace.touches[repair.touch].is_register);
        verdict.facts = LoopFacts { reductions, ..in_order };
        verdict.pins.clear();
    }
    verdict
}

/// The facts of a sequential loop, with only its own clauses.
fn as_written(trace: &Trace, nest: &Nest, counter: Option<&Counter>) -> LoopFacts {
    let counted = counter.map(|counter| counter.header.counted.clone());
    let directive = nest.directive.iter().map(|(directive, _)| *directive);
    let whole_variable = |section: &Section| section.base.as_var().filter(|var| names(section, var)).cloned();
    let sections = trace.private_sections(nest.directive, nest.stmt, nest.parent);
    let mut private: Vec<Var> = sections.into_iter().filter_map(whole_variable).collect();
    private.retain(|var| counted.as_ref().is_none_or(|counted| counted.counter != *var));
    let reductions = directive.flat_map(Directive::reductions).map(|(op, section)| declared(op, section)).collect();
    LoopFacts { counted, private, reductions, ..LoopFacts::default() }
}

fn declared(op: ReductionOp, section: &Section) -> Reduction {
    Reduction { target: section.base.clone(), op, is_declared: true, companions: vec![], last_wins: false }
}

impl<'a, 'u> Judge<'a, 'u> {
    fn run(mut self) -> Verdict<'u> {
        let is_inside = |scope: Option<usize>| scope.is_some_and(|scope| self.nest.nests.contains(&scope));
        let call = self.trace.opaque_calls.iter().find(|(scope, _)| is_inside(*scope));
        let call = call.filter(|_| !self.is_asserted()).map(|(_, call)| Obstacle::Call(call));
        self.settle_scalars();
        match self.nest.exit.map(Obstacle::Exit).or(call) {
            Some(obstacle) => self.verdict.obstacles = vec![obstacle],
            None if !self.is_settled() => self.settle_memory(),
            None => {}
        }
        let counter = &self.counter.header.counted.counter;
        if !self.nest.uses.declared.contains(counter) && self.region.is_live_after(counter, self.nest.stmt.span) {
            self.verdict.facts.last_values.push(counter.clone());
        }
        let tests = self.assumed.conjuncts().iter().map(|test| HostWriter::new(&self.trace.atoms, false).formula(test));
        let Some(tests) = tests.collect::<Option<Vec<Expr>>>() else {
            self.verdict.obstacles.push(Obstacle::Uncounted(Uncounted::Bound(self.counter.header.bounds[0])));
            return self.verdict;
        };
        let provided = [tests, self.provided].concat();
        self.verdict.facts.order = if self.verdict.request.wants_parallel() {
            Order::Parallel { provided }
        } else {
            Order::Permitted { provided }
        };
        self.verdict
    }

    fn is_asserted(&self) -> bool {
        self.verdict.request.is_asserted()
    }

    /// Whether the directive is taken at its word.
    fn is_trusted(&self) -> bool {
        self.is_asserted() && self.region.facts.options.trust_directives
    }

    /// Nobody asks for the further reasons against a loop that nobody asked to be parallel.
    fn is_settled(&self) -> bool {
        !self.verdict.request.wants_parallel() && !self.verdict.obstacles.is_empty()
    }

    /// The positions of the touches of objects that iterations share.
    fn shared(&self) -> impl Iterator<Item = usize> + use<'a, 'u> {
        let (trace, id) = (self.trace, self.id);
        self.nest.touches.clone().filter(move |&at| !trace.touches[at].is_local_to(id))
    }

    fn touch(&self, at: usize) -> &'a Touch<'u> {
        &self.trace.touches[at]
    }

    /// The innermost reduction clause, on this loop, around it or on the construct, that covers the touch.
    fn clause_for(&self, touch: &Touch) -> Option<(ReductionOp, &'u Section)> {
        let around = self.trace.enclosing(Some(self.id)).filter_map(|id| Some(self.trace.nests[id].directive?.0));
        around
            .chain([self.region.directive])
            .flat_map(Directive::reductions)
            .find(|(_, s)| self.region.covers(s, touch))
    }

    fn is_listed(&self, target: &Expr) -> bool {
        self.verdict.facts.reductions.iter().any(|reduction| reduction.target == *target)
    }

    /// The operation with which all these touches accumulate, in the region's own code.
    fn common_op(&self, touches: &[usize]) -> Option<ReductionOp> {
        let op_of = |&at: &usize| {
            let touch = self.touch(at);
            Some(touch.accumulation.as_ref().filter(|sum| sum.target == touch.place && touch.call.is_none())?.op)
        };
        op_of(touches.first()?).filter(|op| touches.iter().all(|at| op_of(at) == Some(*op)))
    }

    /// The reduction that these touches, which are all of one place, make up.
    fn recognise(&self, touches: &[usize]) -> Option<Reduction> {
        let op = self.common_op(touches)?;
        let sums = || touches.iter().filter_map(|&at| self.touch(at).accumulation.as_deref());
        let sum = sums().max_by_key(|sum| sum.companions.len())?;
        let follows_only = |var: &Var| {
            let mut touches = self.trace.touches_in(self.id).iter().filter(|touch| touch.variable() == Some(var));
            touches.all(|touch| {
                let is_here = touch.accumulation.as_deref().is_some_and(|other| std::ptr::eq(other, sum));
                is_here && touch.is_write && touch.is_register && !touch.is_local_to(self.id)
            })
        };
        let is_alone = sums().all(|other| std::ptr::eq(other, sum));
        let is_declared = self.clause_for(self.touch(touches[0])).is_some_and(|(declared, _)| declared == op);
        let (target, companions, last_wins) = (sum.target.clone(), sum.companions.clone(), sum.last_wins);
        // Combining the copies turns a 5 into a 1, even if no iteration would have.
        let is_exact = !matches!(op, ReductionOp::And | ReductionOp::Or)
            || is_declared
            || self.is_asserted()
            || holds_truth(self.region.function, &target);
        (is_exact && (companions.is_empty() || is_alone && companions.iter().all(follows_only))).then_some(Reduction {
            target,
            op,
            is_declared,
            companions,
            last_wins,
        })
    }

    fn add_reduction(&mut self, reduction: Reduction, touch: usize) {
        if !reduction.is_declared && self.is_listed(&reduction.target) {
            self.verdict.repairs.push(Repair { lack: Lack::Operator(reduction.op), touch });
        } else if !reduction.is_declared {
            self.verdict.repairs.push(Repair { lack: Lack::Reduction, touch });
        } else if !reduction.companions.is_empty() {
            self.verdict.repairs.push(Repair { lack: Lack::Companion, touch });
        }
        self.verdict.facts.reductions.retain(|known| known.target != reduction.target);
        self.verdict.facts.reductions.push(reduction);
    }

    /// Settles touches that a clause covers, if the loop may be taken to accumulate as the clause says.
    fn follow_clause(&mut self, touches: &[usize]) -> bool {
        let Some((op, section)) = self.clause_for(self.touch(touches[0])) else { return false };
        let is_own = self.is_listed(&section.base) && self.verdict.request.wants_parallel();
        let is_followed = is_own || self.is_asserted() || self.common_op(touches) == Some(op);
        if is_followed && !self.is_listed(&section.base) && touches.iter().any(|&at| self.touch(at).is_write) {
            self.verdict.facts.reductions.push(declared(op, section));
        }
        is_followed
    }

    fn add_private(&mut self, var: &Var) {
        if !self.verdict.facts.private.contains(var) {
            self.verdict.facts.private.push(var.clone());
        }
    }
}
