//! The values that serial C carries from one iteration to the next, or out of the loop, and that a parallel loop must
//! find in another way.
//!
//! A counter or an induction variable has a closed form. A scalar that every iteration assigns is stored by the last.
//! For one that only some assign, such as the index of a maximum, each work-item records its own value and the
//! iteration that set it, and a second kernel picks the winner.

use super::bind::Draft;
use super::loops::Candidate;
use super::region::Scheduler;
use super::space::{self, Space};
use super::{items, jumps, names, private, reduction};
use crate::analysis::Reduction;
use crate::plan::{self, Among, Flow, Grid, KernelOp, Step};
use crate::program::{BinaryOp, Expr, ExprKind, ReductionOp, Scalar, Span, Stmt, Var, build};

/// The work-items of a kernel whose records a single work-group then searches.
const RECORDS: u32 = 1 << 16;

/// Scalars whose values all come from one iteration.
struct Contest<'r> {
    variables: Vec<Var>,
    /// The extreme that picks the iteration. Without one, the last wins.
    extreme: Option<&'r Reduction>,
}

impl Scheduler<'_> {
    /// Adds to a kernel what the outermost loop carries. Gives the steps that follow the loop.
    pub fn carry_values(
        &mut self,
        draft: &mut Draft,
        chain: &[Candidate],
        space: &mut Space,
        private: &mut Vec<Var>,
        body: &mut Vec<Step>,
    ) -> Vec<Step> {
        let top = &chain[0];
        for (var, step) in &top.facts.inductions {
            let (start, offset) = (build::var(&self.original(draft, var)), build::mul(space.iteration(), step.clone()));
            space.prologue.push(build::declare(&names::assignable(var), Some(build::add(start, offset))));
            private.retain(|other| other != var);
        }

        let extremes = top.facts.reductions.iter().filter(|reduction| !reduction.companions.is_empty());
        let mut contests: Vec<_> =
            extremes.map(|extreme| Contest { variables: extreme.companions.clone(), extreme: Some(extreme) }).collect();
        let is_settled = |var: &&Var| {
            chain.iter().any(|level| level.counted.counter == **var)
                || top.facts.inductions.iter().any(|(induction, _)| induction == *var)
                || top.facts.reductions.iter().any(|reduction| reduction.companions.contains(var))
        };
        for var in top.facts.last_values.iter().filter(|var| !is_settled(var)) {
            self.environment.move_to_device(var, &mut self.names);
            if !top.facts.conditional_last_values.contains(var) && !jumps::has_continue(top.body) {
                let is_last = build::binary(
                    BinaryOp::Eq,
                    build::var(&space.counter),
                    build::sub(space.end.clone(), build::int(1)),
                );
                let store = build::assign(build::var(&self.original(draft, var)), build::var(var));
                body.push(Flow::Plain(build::when(is_last, store)));
            } else {
                contests.push(Contest { variables: vec![var.clone()], extreme: None });
            }
        }
        private.retain(|var| !contests.iter().any(|contest| contest.variables.contains(var)));
        contests.iter().flat_map(|contest| self.hold(draft, contest, space, body)).collect()
    }

    /// Statements that leave counters and induction variables as the loops would.
    pub fn final_values(&self, chain: &[Candidate]) -> Vec<Stmt> {
        let top = &chain[0];
        let trips = |level: &Candidate| space::at_least_zero(space::trips(&level.counted));
        let mut statements = Vec::new();
        for level in chain.iter().rev() {
            if !statements.is_empty() {
                let runs = build::binary(BinaryOp::Gt, space::trips(&level.counted), build::int(0));
                statements = vec![build::when(runs, build::block(statements))];
            }
            if top.facts.last_values.contains(&level.counted.counter) {
                statements.push(build::assign(
                    build::var(&level.counted.counter),
                    space::value_at(&level.counted, trips(level)),
                ));
            }
        }
        for (var, step) in top.facts.inductions.iter().filter(|(var, _)| self.facts.is_live_after(var, top.stmt.span)) {
            statements.push(build::update(BinaryOp::Add, build::var(var), build::mul(trips(top), step.clone())));
        }
        statements
    }

    /// Has each work-item keep its best entry, and gives the steps that record it.
    fn hold(&mut self, draft: &mut Draft, contest: &Contest, space: &Space, body: &mut [Step]) -> Vec<Step> {
        let set_at = self.names.fresh(&format!("{}_set_at", contest.variables[0].name), Scalar::Long);
        draft.body.push(Flow::Plain(build::declare(&set_at, Some(build::int(-1)))));
        let note = build::assign(build::var(&set_at), space.iteration()).expressions()[0].clone();
        plan::replace(body, &mut |expr| {
            expr.written_place()?.as_var().filter(|var| **var == contest.variables[0])?;
            Some(build::expr(ExprKind::Comma(Box::new(note.clone()), Box::new(expr.clone())), expr.ty.clone()))
        });
        // Each entry is a variable of the kernel and the place that the winner's value goes to.
        let mut entries: Vec<(Var, Expr)> =
            contest.variables.iter().map(|var| (names::assignable(var), build::var(var))).collect();
        draft.body.extend(entries.iter().map(|(var, _)| Flow::Plain(build::declare(var, Some(build::int(0))))));
        if let Some(extreme) = contest.extreme {
            let best = self.partial_for(extreme, body);
            draft.body.push(Flow::Plain(build::declare(&best, Some(extreme.target.clone()))));
            entries.insert(0, (best, extreme.target.clone()));
        }

        let records = build::int(draft.limit_items(RECORDS).into());
        let mut column =
            |var: &Var| self.scratch(&mut draft.before, &format!("each_{}", var.name), &var.ty, records.clone());
        let (iterations, columns) = (column(&set_at), entries.iter().map(|(var, _)| column(var)).collect::<Vec<_>>());
        let clear = self.fill(draft, &iterations, records.clone(), build::int(-1));
        draft.before.extend(clear);
        let places: Vec<_> = entries.iter().map(|(_, place)| place.clone()).zip(columns.iter().cloned()).collect();
        let second = self.pick_winner(draft, contest.extreme, &iterations, &places, records);
        draft.after.extend(second);

        let held = entries.iter().map(|(var, _)| var).zip(&columns).chain([(&set_at, &iterations)]);
        let stores = held.map(|(var, column)| {
            build::assign(build::index(build::var(column), private::item_number()), build::var(var))
        });
        items::plain(&stores.collect::<Vec<_>>())
    }

    /// A kernel that finds the winning record, and copies its columns to their places. The extreme's is the first.
    fn pick_winner(
        &mut self,
        main: &Draft,
        extreme: Option<&Reduction>,
        iterations: &Var,
        places: &[(Expr, Var)],
        records: Expr,
    ) -> Vec<plan::HostStep> {
        let [team, record] = ["team", "record"].map(|stem| self.names.fresh(stem, Scalar::Int));
        let cell = |column: &Var| build::index(build::var(column), build::var(&record));
        let for_each = |condition: &Expr, work: Stmt| {
            Space::up_to(&record, records.clone())
                .spread(Among::Lanes, vec![Flow::Plain(build::when(condition.clone(), work))])
        };
        let last_wins = extreme.is_none_or(|extreme| extreme.last_wins);
        let mut rounds = vec![(iterations, if last_wins { ReductionOp::Max } else { ReductionOp::Min })];
        rounds.splice(0..0, extreme.map(|extreme| (&places[0].1, extreme.op)));

        let mut is_contender = build::binary(BinaryOp::Ge, cell(iterations), build::int(0));
        let mut body = Vec::new();
        for (column, op) in rounds {
            let best = self.names.fresh("best", cell(column).ty);
            body.push(Flow::Plain(build::declare(&best, Some(reduction::identity(op, &best.ty)))));
            body.push(for_each(&is_contender, reduction::combine(op, build::var(&best), cell(column))));
            body.push(Flow::Op(KernelOp::Reduce(best.clone(), op)));
            is_contender = build::binary(
                BinaryOp::And,
                is_contender,
                build::binary(BinaryOp::Eq, cell(column), build::var(&best)),
            );
        }
        let stores = places.iter().map(|(place, column)| build::assign(place.clone(), cell(column)));
        body.push(for_each(&is_contender, Stmt { span: Span::NONE, ..build::block(stores.collect()) }));

        let names: Vec<_> = places.iter().map(|(place, _)| self.describe(place)).collect();
        let grid = Grid::Teams { count: Some(build::int(1)), width: Some(records.clone()) };
        let mut draft = main.companion(grid, format!("one work-group picks the final {}", names.join(" and ")));
        draft.body = vec![Space::up_to(&team, build::int(1)).spread(Among::Teams, body)];
        self.bind(draft)
    }
}

/// Whether all that the chain leaves behind is the counters of rectangular loops, which have a closed form.
pub fn are_only_counters(chain: &[Candidate]) -> bool {
    let has_closed_form = |var: &Var| {
        let depth = chain.iter().position(|level| level.counted.counter == *var);
        depth.is_some_and(|depth| items::can_merge(&chain[..=depth]))
    };
    chain[0].facts.last_values.iter().all(has_closed_form)
}
