//! Makes a kernel of a parallel loop and what it holds.
//!
//! The *chain* is the loop and those that are perfectly nested in it. If the rest of the body has loops that lanes
//! should share, each iteration of the chain gets a team. Otherwise the chain becomes an ND-range.

use super::bind::Draft;
use super::loops::{self, Candidate};
use super::region::Scheduler;
use super::{Schedule, jumps, names};
use crate::analysis::{Access, Counted, LoopFacts, Reduction};
use crate::plan::{Flow, Grid, HostStep};
use crate::program::{BinaryOp, ClauseKind, Compute, DirectiveKind, Scalar, Span, Stmt, StmtKind, build};

impl Scheduler<'_> {
    pub fn nest(&mut self, stmt: &Stmt, top: &Candidate) -> Vec<HostStep> {
        let chain = self.chain(top, &|reduction| top.reduces(&reduction.target));
        let mut tests: Vec<_> = Vec::new();
        for test in chain.iter().flat_map(|level| &level.tests) {
            if !tests.contains(test) {
                tests.push(test.clone());
            }
        }
        let then = self.variants(stmt, &chain);
        let Some(condition) = tests.into_iter().reduce(|a, b| build::binary(BinaryOp::And, a, b)) else { return then };
        self.tests_failed = true;
        let otherwise = self.sequence(std::slice::from_ref(stmt));
        self.tests_failed = false;
        vec![Flow::If { condition, then, otherwise, span: Span::NONE }]
    }

    /// Code outside any loop over gangs runs once in each gang. A program can only tell if it sets `num_gangs`, and
    /// that code prints or has a reduction or an atomic.
    pub fn once_per_gang(&mut self, stmt: &Stmt) -> Option<Vec<HostStep>> {
        let sizes = self
            .directive
            .clause_kinds()
            .find_map(|clause| if let ClauseKind::NumGangs(sizes) = clause { Some(sizes) } else { None })?;
        let written = self.facts.effects(stmt).writes;
        let reductions: Vec<_> = (self.directive.reductions())
            .filter(|(_, section)| section.base.as_var().is_some_and(|var| written.contains(var)))
            .map(|(op, section)| Reduction {
                target: section.base.clone(),
                op,
                is_declared: true,
                companions: Vec::new(),
                last_wins: false,
            })
            .collect();
        let reductions = self.by_member(&reductions, stmt)?;
        let is_observable = !reductions.is_empty()
            || self.unit.prints(stmt)
            || stmt.any(&mut |inner| matches!(inner.kind, StmtKind::Atomic(_)));
        let has_gang_loop = stmt.any(&mut loops::is_gang_loop);
        let is_parallel = self.directive.kind == DirectiveKind::Compute(Compute::Parallel);
        if !is_parallel
            || !is_observable
            || has_gang_loop
            || self.is_in_gang_loop(stmt)
            || !jumps::leaving(stmt).is_empty()
        {
            return None;
        }
        let counted = Counted {
            counter: self.names.fresh("gang", Scalar::Int),
            first: build::int(0),
            bound: build::convert(sizes.iter().cloned().reduce(build::mul)?, Scalar::Int),
            is_inclusive: false,
            is_descending: false,
            step: build::int(1),
        };
        let (facts, tests) = (LoopFacts { reductions, ..LoopFacts::default() }, Vec::new());
        let gangs = Candidate {
            stmt,
            span: stmt.span,
            directive: None,
            body: stmt,
            counted,
            facts,
            is_asked: true,
            is_seq: false,
            tests,
        };
        let chain = [gangs];
        Some(self.launch(stmt, &chain, |this, draft| this.items(draft, &chain)))
    }

    /// A loop and the loops inside it that can share its index space. `is_outer` tells the reductions that they may
    /// have.
    pub fn chain<'s>(&self, top: &Candidate<'s>, is_outer: &impl Fn(&Reduction) -> bool) -> Vec<Candidate<'s>> {
        let mut chain = vec![top.clone()];
        while let Some(inner) = self.only_inner_loop(&chain[chain.len() - 1]) {
            let is_wanted = inner.is_asked
                || self.may_spread_unasked(&inner) && {
                    let outer = &chain[self.best_for_lanes(&chain)];
                    self.scatter(&inner, &inner) < self.scatter(&inner, outer)
                };
            let leaves_value = inner.facts.last_values.iter().any(|var| !top.facts.private.contains(var));
            if !is_wanted
                || leaves_value
                || !top.is_simple()
                || !inner.is_simple()
                || !inner.facts.reductions.iter().all(is_outer)
            {
                break;
            }
            chain.push(inner);
        }
        if !super::last_values::are_only_counters(&chain) {
            chain.truncate(1);
        }
        chain
    }

    /// Nobody asked for it, so it must be long enough to gain; and a `seq` loop must do nothing but accumulate.
    pub fn may_spread_unasked(&self, level: &Candidate) -> bool {
        let only_accumulates = || {
            self.facts
                .effects(level.body)
                .accesses
                .iter()
                .all(|access| !access.is_write || level.reduces(&access.place))
        };
        !super::coalescing::has_few_trips(level)
            && (!level.is_seq || !level.facts.reductions.is_empty() && only_accumulates())
    }

    /// The mapping that suits any size.
    pub fn ordinary(&mut self, stmt: &Stmt, chain: &[Candidate]) -> Vec<HostStep> {
        self.launch(stmt, chain, |this, draft| {
            let fits_teams = this.options.schedule == Schedule::Tuned
                && chain[0].is_simple()
                && super::last_values::are_only_counters(chain);
            fits_teams.then(|| this.teams(draft.part(), chain)).flatten().unwrap_or_else(|| this.items(draft, chain))
        })
    }

    /// Completes the kernel that `map` makes of the chain with the reductions and final values of its outermost loop.
    pub fn launch(
        &mut self,
        stmt: &Stmt,
        chain: &[Candidate],
        map: impl FnOnce(&mut Self, Draft) -> Draft,
    ) -> Vec<HostStep> {
        let top = &chain[0];
        for reduction in &top.facts.reductions {
            let variables = reduction.target.enclosing_var().into_iter().chain(&reduction.companions);
            variables
                .filter(|var| !var.ty.is_pointer())
                .for_each(|var| self.environment.move_to_device(var, &mut self.names));
        }
        let mut draft = map(self, Draft::new(std::slice::from_ref(stmt), Grid::Single, String::new()));
        let plain = top.facts.reductions.iter().filter(|reduction| reduction.companions.is_empty());
        let (numbers, arrays): (Vec<_>, Vec<_>) = plain.partition(|reduction| reduction.target.ty.is_arithmetic());
        if !numbers.is_empty() {
            let targets = names::listed(numbers.iter().map(|reduction| self.describe(&reduction.target)));
            let verb = if numbers.len() == 1 { "is" } else { "are" };
            draft.summary.push_str(&format!("; {targets} {verb} reduced across the grid"));
        }
        numbers.into_iter().for_each(|reduction| self.reduce_across_grid(&mut draft, reduction));
        arrays.into_iter().for_each(|reduction| self.reduce_array(&mut draft, top, reduction));
        let mut steps = self.bind(draft);
        let final_values = self.final_values(chain);
        steps.extend(self.sequence(&final_values));
        steps
    }

    /// The loop that ends a body, if every work-item can afford to repeat what comes before it.
    fn only_inner_loop<'s>(&self, outer: &Candidate<'s>) -> Option<Candidate<'s>> {
        let statements = loops::statements(outer.body);
        let (last, before) = statements.split_last()?;
        let inner = self.candidate(last)?;
        let inner_effects = self.facts.effects(inner.body);
        let is_repeatable = |stmt: &&Stmt| {
            let effects = self.facts.effects(stmt);
            let is_stable = |access: &Access| {
                !access.is_write
                    && !inner_effects
                        .accesses
                        .iter()
                        .any(|other| other.is_write && self.facts.may_overlap(&access.base, &other.base))
            };
            !stmt.any(&mut |inner| matches!(inner.kind, StmtKind::Loop(..) | StmtKind::Atomic(_) | StmtKind::Goto(_)))
                && !self.unit.prints(stmt)
                && effects.accesses.iter().all(is_stable)
                && effects.writes.iter().all(|var| {
                    !outer.reduces(&build::var(var))
                        && (outer.facts.private.contains(var)
                            || outer.body.any(&mut |stmt| stmt.declared_variables().contains(var)))
                })
        };
        before.iter().all(is_repeatable).then_some(inner)
    }

    fn is_in_gang_loop(&self, stmt: &Stmt) -> bool {
        self.body.any(&mut |outer| loops::is_gang_loop(outer) && outer.span.contains(stmt.span))
    }
}
