//! Cuts a sweep's inner loop into slices, for nests whose outer loop alone cannot fill the device.
//!
//! One kernel reduces each slice of each iteration into scratch memory. A second is the user's nest, with a loop over
//! the slices' results in place of the inner loop. The number of slices depends only on the trip counts, so the result
//! is the same on every run.

use super::bind::Draft;
use super::loops::Candidate;
use super::region::Scheduler;
use super::space::{self, Space};
use super::sweep::Sweep;
use super::{items, private, reduction};
use crate::analysis::{Access, Reduction};
use crate::plan::{Among, Flow, Grid, KernelOp};
use crate::program::{BinaryOp, Builtin, Expr, Scalar, Stmt, StmtKind, Type, Var, build};

/// One work-item adds up an iteration's slices, so there must not be many.
const MOST_SLICES: i128 = 512;

/// The scratch memory of the slices' results.
pub struct Slices {
    /// How many there are: a variable of the host.
    pub count: Var,
    /// For each reduction, a row of results for each slice.
    results: Vec<Var>,
    row_length: Expr,
    /// The outer loop's counter, from zero.
    column: Expr,
}

impl Scheduler<'_> {
    /// The first kernel runs none of the nest's stores, so nothing that it does run may need them.
    pub fn can_slice(&self, sweep: &Sweep) -> bool {
        let reads = |stmt: &Stmt, written: &Access| {
            let accesses = self.facts.effects(stmt).accesses;
            accesses.iter().any(|access| !access.is_write && self.facts.may_overlap(&written.base, &access.base))
        };
        let bounds = [&sweep.first, &sweep.end].map(|bound| build::stmt(StmtKind::Expr(bound.clone())));
        let is_independent = |(position, stmt): (usize, &Stmt)| {
            let effects = self.facts.effects(stmt);
            let is_read = |written: &Access| {
                let later = sweep.before[position + 1..].iter().filter(|later| self.is_pure(sweep, later));
                later.chain(&bounds).any(|later| reads(later, written))
                    || !sweep.inner.reduces(&written.place) && reads(&sweep.body, written)
            };
            self.is_pure(sweep, stmt)
                || effects.writes.iter().all(|var| !sweep.private.contains(var))
                    && !effects.accesses.iter().any(|access| access.is_write && is_read(access))
        };
        sweep.chain.len() == 1 && sweep.inner.is_simple() && sweep.before.iter().enumerate().all(is_independent)
    }

    /// Whether a statement sets nothing but an iteration's own variables.
    pub fn is_pure(&self, sweep: &Sweep, stmt: &Stmt) -> bool {
        let effects = self.facts.effects(stmt);
        let is_own = |var: &Var| sweep.private.contains(var);
        !stmt.any(&mut |inner| matches!(inner.kind, StmtKind::Atomic(_)))
            && effects.writes.iter().all(is_own)
            && effects
                .accesses
                .iter()
                .all(|access| !access.is_write || access.place.enclosing_var().is_some_and(is_own))
    }

    /// A work-item for each slice of each iteration.
    pub fn sliced(&mut self, mut last: Draft, mut sweep: Sweep, inner_trips: Expr) -> Draft {
        let slices = self.slices(&mut last, &sweep, inner_trips, 1 << 20, 64);
        let (top, mut first) = (&sweep.chain[0], last.part());
        let slice = self.names.fresh("slice", Scalar::Int);
        let (whole, partials) = (sweep.clone(), self.start_slice(&mut sweep));

        let (mut body, start, end) = self.slice_bounds(&slices, &slice, sweep.first.clone(), sweep.end.clone(), 1);
        body.splice(0..0, sweep.before.clone());
        let inner = self.with_private(&sweep.inner_private, sweep.body.as_slice().to_vec());
        body.push(private::count_between(sweep.counter(), start, end, build::block(inner)));
        body.extend(slices.stores(&slice, &partials));
        let body = items::plain(&self.with_private(&sweep.private, body));
        let over_slices = Space::up_to(&slice, build::var(&slices.count)).spread(Among::Items(1), body);
        first.body = vec![self.space(std::slice::from_ref(top)).spread(Among::Items(0), vec![over_slices])];
        first.grid = Grid::Items(vec![Some(slices.row_length.clone()), Some(build::var(&slices.count))]);
        first.summary = format!("a work-item per {} and slice of {}", top.counted.counter.name, sweep.counter().name);
        self.finish_slices(last, first, &whole, &slices)
    }

    /// A team for each slice of each iteration.
    pub fn sliced_for_teams(&mut self, mut last: Draft, mut sweep: Sweep, inner_trips: Expr) -> Draft {
        let slices = self.slices(&mut last, &sweep, inner_trips.clone(), 1 << 11, 1 << 12);
        let (top, mut first, count) = (&sweep.chain[0].counted, last.part(), build::var(&slices.count));
        let [number, slice] = ["team", "slice"].map(|stem| self.names.fresh(stem, Scalar::Int));
        let (whole, partials) = (sweep.clone(), self.start_slice(&mut sweep));

        let [row, position] =
            [BinaryOp::Div, BinaryOp::Rem].map(|op| build::binary(op, build::var(&number), count.clone()));
        let (bounds, start, end) = self.slice_bounds(&slices, &slice, sweep.first.clone(), sweep.end.clone(), 256);
        let counters =
            [build::declare(&top.counter, Some(space::value_at(top, row))), build::declare(&slice, Some(position))];
        let used = build::block([&sweep.before[..], sweep.body.as_slice()].concat()).free_variables().used;
        let private = used
            .iter()
            .filter(|var| sweep.private.contains(var))
            .map(|var| build::declare(&super::names::assignable(var), None));
        let mut body = items::plain(&[counters.into(), private.collect(), sweep.before.clone(), bounds].concat());

        // A slice past the end is empty, and its start may not fit the counter.
        let counter = sweep.counter().clone();
        let start =
            build::convert(build::extreme(Builtin::Min, start, space::wide(sweep.end.clone())), counter.ty.clone());
        let lanes = Space { counter, first: start, end, prologue: Vec::new(), span: sweep.inner.span };
        let inner = items::plain(&self.with_private(&sweep.inner_private, sweep.body.as_slice().to_vec()));
        let mut width = Some(build::binary(BinaryOp::Div, inner_trips, count.clone()));
        body.push(self.spread_over_lanes(lanes, Among::Lanes, inner, &mut width));
        let operations = sweep.inner.facts.reductions.iter().map(reduction::operation);
        body.extend(
            partials.iter().zip(operations).map(|(partial, op)| Flow::Op(KernelOp::Reduce(partial.clone(), op))),
        );
        body.push(Flow::Op(KernelOp::Leader(slices.stores(&slice, &partials))));

        let teams = build::mul(slices.row_length.clone(), count);
        first.body = vec![Space::up_to(&number, teams.clone()).spread(Among::Teams, body)];
        first.grid = Grid::Teams { count: Some(teams), width };
        first.summary = format!("a work-group per {} and slice of {}", top.counter.name, sweep.counter().name);
        self.finish_slices(last, first, &whole, &slices)
    }

    /// Allocates about `work` results in all, for slices of at least `shortest` iterations.
    pub fn slices(&mut self, last: &mut Draft, sweep: &Sweep, inner_trips: Expr, work: i128, shortest: i128) -> Slices {
        let counted = &sweep.chain[0].counted;
        let row_length = space::trips(counted);
        let divided = |dividend, divisor| build::binary(BinaryOp::Div, dividend, divisor);
        let to_fill = divided(build::int(work), build::extreme(Builtin::Max, row_length.clone(), build::int(1)));
        let to_fill = build::extreme(Builtin::Min, to_fill, build::int(MOST_SLICES));
        let wanted = build::extreme(Builtin::Min, to_fill, divided(inner_trips, build::int(shortest)));
        let count = self.names.fresh("slices", Type::from(Scalar::Int).constant());
        last.before
            .push(Flow::Plain(build::declare(&count, Some(build::extreme(Builtin::Max, wanted, build::int(1))))));
        let size = build::mul(space::wide(build::var(&count)), row_length.clone());
        let results = (sweep.inner.facts.reductions.iter())
            .map(|reduction| {
                let stem = reduction.target.as_var().map_or(reduction::noun(reduction.op), |var| &var.name);
                self.scratch(&mut last.before, &format!("{stem}_slices"), &reduction.target.ty, size.clone())
            })
            .collect();
        let column = space::difference(build::var(&counted.counter), &counted.first);
        Slices { count, results, row_length, column }
    }

    /// Turns a sweep into the work of one slice, which starts from nothing. Gives the variables that it reduces into.
    pub fn start_slice(&mut self, sweep: &mut Sweep) -> Vec<Var> {
        let mut partials = Vec::new();
        let before = std::mem::take(&mut sweep.before);
        let is_start = |stmt: &Stmt| {
            let StmtKind::Expr(expr) = &stmt.kind else { return false };
            expr.written_place().is_some_and(|place| sweep.inner.reduces(place))
                && self.facts.effects(stmt).writes.iter().all(|var| sweep.inner.reduces(&build::var(var)))
                && !sweep.inner.facts.reductions.iter().any(|reduction| {
                    before.iter().filter(|other| other.any_expression(&mut |expr| *expr == reduction.target)).count()
                        > 1
                })
        };
        sweep.before = before.iter().filter(|stmt| self.is_pure(sweep, stmt) && !is_start(stmt)).cloned().collect();
        sweep.after.clear();
        for reduction in sweep.inner.facts.reductions.clone() {
            let partial = self.accumulator(sweep, &reduction);
            sweep.before.push(build::assign(
                build::var(&partial),
                reduction::identity(reduction::operation(&reduction), &partial.ty),
            ));
            partials.push(partial);
        }
        partials
    }

    /// The private variable that the inner loop accumulates into, which takes the place of a target in memory.
    pub fn accumulator(&mut self, sweep: &mut Sweep, reduction: &Reduction) -> Var {
        if let Some(var) = reduction.target.as_var() {
            return var.clone();
        }
        let var = self.names.fresh(reduction::noun(reduction.op), reduction.target.ty.unqualified());
        sweep.body.replace(&mut |expr| (*expr == reduction.target).then(|| build::var(&var)));
        sweep.private.push(var.clone());
        var
    }

    /// Declarations, and the bounds of a slice of `first..end` whose length is a multiple of `unit`.
    pub fn slice_bounds(
        &mut self,
        slices: &Slices,
        slice: &Var,
        first: Expr,
        end: Expr,
        unit: i128,
    ) -> (Vec<Stmt>, Expr, Expr) {
        let [length, start, stop] = ["slice_length", "slice_start", "slice_end"]
            .map(|stem| self.names.fresh(stem, Type::from(Scalar::Long).constant()));
        let units = space::divided_up(
            space::difference(end.clone(), &first),
            build::mul(build::var(&slices.count), build::int(unit)),
        );
        let offset = build::extreme(Builtin::Max, build::mul(build::var(slice), build::var(&length)), build::int(0));
        let declarations = vec![
            build::declare(&length, Some(build::mul(units, build::int(unit)))),
            build::declare(&start, Some(build::add(first, offset))),
            build::declare(
                &stop,
                Some(build::extreme(
                    Builtin::Min,
                    build::add(build::var(&start), build::var(&length)),
                    space::wide(end),
                )),
            ),
        ];
        (declarations, build::var(&start), build::var(&stop))
    }

    /// Launches `first`, and makes `last` the nest that combines its results.
    pub fn finish_slices(&mut self, mut last: Draft, first: Draft, sweep: &Sweep, slices: &Slices) -> Draft {
        let launch = self.bind(first);
        last.before.extend(launch);
        let slice = self.names.fresh("each", Scalar::Int);
        let gather = (sweep.inner.facts.reductions.iter().zip(&slices.results)).map(|(reduction, results)| {
            let (op, target, result) =
                (reduction::operation(reduction), &reduction.target, slices.result(results, &slice));
            let has_effect = build::binary(BinaryOp::Ne, result.clone(), reduction::identity(op, &target.ty));
            let total = reduction::combine(op, target.clone(), result);
            let is_guarded = target.as_var().is_none() && reduction::may_leave_alone(&sweep.inner, target, sweep.chain);
            if is_guarded { build::when(has_effect, total) } else { total }
        });
        let gather =
            private::count_between(&slice, build::int(0), build::var(&slices.count), build::block(gather.collect()));
        let body =
            build::block(self.with_private(&sweep.private, [&sweep.before[..], &[gather], &sweep.after].concat()));
        let mut draft = self.items(last, &[Candidate { body: &body, ..sweep.chain[0].clone() }]);
        draft.summary.push_str(" combines the slices");
        draft
    }

    /// The statements, after declarations of those private variables that they use.
    pub fn with_private(&self, private: &[Var], statements: Vec<Stmt>) -> Vec<Stmt> {
        let used = build::block(statements.clone()).free_variables().used;
        let declarations = used
            .iter()
            .filter(|var| private.contains(var))
            .map(|var| build::declare(&super::names::assignable(var), None));
        declarations.chain(statements).collect()
    }
}

impl Slices {
    pub fn stores(&self, slice: &Var, partials: &[Var]) -> Vec<Stmt> {
        self.results
            .iter()
            .zip(partials)
            .map(|(results, partial)| build::assign(self.result(results, slice), build::var(partial)))
            .collect()
    }

    fn result(&self, results: &Var, slice: &Var) -> Expr {
        let row = build::mul(space::wide(build::var(slice)), self.row_length.clone());
        build::index(build::var(results), build::add(row, self.column.clone()))
    }
}
