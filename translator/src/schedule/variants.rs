//! Chooses a faster kernel for a nest where one applies. It only pays at some sizes, so the host tests them at the
//! launch, and otherwise runs the ordinary kernel. Either is right at any size.

use super::Schedule;
use super::lanes::ENOUGH_ITEMS;
use super::loops::Candidate;
use super::region::Scheduler;
use super::reuse::Axis;
use super::space;
use crate::plan::{Flow, HostStep};
use crate::program::{BinaryOp, Expr, Span, Stmt, build};

/// Fewer results than this make too few tiles of two axes to fill a GPU.
const RESULTS_FOR_TILES: i128 = 1 << 18;

/// With this many teams, the outer loop fills a GPU without slices.
const ENOUGH_TEAMS: i128 = 100;

/// An inner loop must be this long to be worth slicing, for work-items and for teams.
const LONG_SWEEP: i128 = 256;
const LONG_ROW: i128 = 1 << 16;

/// A faster kernel's conditions. The first are only about speed, so they may be decided from the present macro values.
struct Conditions {
    pays: Vec<Expr>,
    is_right: Vec<Expr>,
}

impl Scheduler<'_> {
    pub fn variants(&mut self, stmt: &Stmt, chain: &[Candidate]) -> Vec<HostStep> {
        let fast = (self.options.schedule == Schedule::Tuned && !self.unit.has_message(stmt)).then(|| {
            self.swept(stmt, chain).or_else(|| self.counted(stmt, chain)).or_else(|| self.turned(stmt, chain))
        });
        let Some((Conditions { mut pays, is_right }, then)) = fast.flatten() else { return self.ordinary(stmt, chain) };
        pays.retain(|test| test.int_value().is_none());
        match pays.into_iter().chain(is_right).reduce(|a, b| build::binary(BinaryOp::And, a, b)) {
            Some(condition) => {
                vec![Flow::If { condition, then, otherwise: self.ordinary(stmt, chain), span: Span::NONE }]
            }
            None => vec![Flow::Scope(then)],
        }
    }

    fn swept(&mut self, stmt: &Stmt, chain: &[Candidate]) -> Option<(Conditions, Vec<HostStep>)> {
        let sweep = self.sweep(chain)?;
        let inner_trips = self.guess_size(std::slice::from_ref(&sweep.inner), chain)?;
        let reuse = self.reuse(&sweep);
        let has_teams = reuse.is_none() && self.prefers_teams(stmt, chain);
        let size = |levels: &[Candidate]| self.guess_size(levels, &[]);
        let fewer_than = |most| Some(build::binary(BinaryOp::Lt, size(chain)?, build::int(most)));
        let sweeps_at_least = |least| at_least(inner_trips.clone(), least);
        let pays = match &reuse {
            Some(reuse) if reuse.axes.len() > 1 => {
                let whole = [at_least(size(chain)?, RESULTS_FOR_TILES), sweeps_at_least(reuse.depth)];
                [self.fills_tiles(chain, &reuse.axes)?, whole.into()].concat()
            }
            Some(_) if !self.can_slice(&sweep) => {
                vec![at_least(size(chain)?, ENOUGH_ITEMS), sweeps_at_least(LONG_SWEEP)]
            }
            _ if !self.can_slice(&sweep) => return None,
            Some(reuse) => vec![at_least(size(chain)?, reuse.axes[0].length()), sweeps_at_least(LONG_SWEEP)],
            None if has_teams => vec![fewer_than(ENOUGH_TEAMS)?, sweeps_at_least(LONG_ROW)],
            None => vec![fewer_than(ENOUGH_ITEMS)?, sweeps_at_least(LONG_SWEEP)],
        };
        let conditions = Conditions::possible(pays, sweep.inner.tests.clone())?;
        let steps = self.launch(stmt, chain, |this, draft| match &reuse {
            Some(reuse) => this.tiled(draft, sweep, reuse, inner_trips),
            None if has_teams => this.sliced_for_teams(draft, sweep, inner_trips),
            None => this.sliced(draft, sweep, inner_trips),
        });
        Some((conditions, steps))
    }

    fn turned(&mut self, stmt: &Stmt, chain: &[Candidate]) -> Option<(Conditions, Vec<HostStep>)> {
        let transposition = self.transposition(chain)?;
        let mut pays = self.fills_tiles(chain, &transposition.axes)?;
        pays.push(at_least(self.guess_size(chain, &[])?, RESULTS_FOR_TILES));
        let conditions = Conditions::possible(pays, Vec::new())?;
        Some((conditions, self.launch(stmt, chain, |this, draft| this.transposed(draft, chain, &transposition))))
    }

    /// Tests that each axis has iterations for at least half a tile.
    fn fills_tiles(&self, chain: &[Candidate], axes: &[Axis]) -> Option<Vec<Expr>> {
        let fills =
            |axis: &Axis| Some(at_least(self.guess_size(&chain[axis.level..=axis.level], &[])?, axis.length() / 2));
        axes.iter().map(fills).collect()
    }

    fn counted(&mut self, stmt: &Stmt, chain: &[Candidate]) -> Option<(Conditions, Vec<HostStep>)> {
        let (counters, trips) = (self.counters(chain)?, self.guess_size(chain, &[])?);
        let fit = counters.fit();
        let is_settled = fit.int_value().is_some()
            && !fit.any(&mut |expr| expr.span != Span::NONE && self.unit.text.uses_user_macro(expr.span));
        let pays = vec![fit.clone(), at_least(trips.clone(), 1 << 14)]
            .into_iter()
            .filter(|test| test.int_value().is_some())
            .collect();
        let conditions = Conditions::possible(pays, if is_settled { Vec::new() } else { vec![fit] })?;
        Some((
            conditions,
            self.launch(stmt, chain, |this, draft| {
                this.with_local_counters(draft, &chain[0], &counters, space::wide(trips))
            }),
        ))
    }
}

impl Conditions {
    fn possible(pays: Vec<Expr>, is_right: Vec<Expr>) -> Option<Conditions> {
        pays.iter().all(|test| test.int_value() != Some(0)).then_some(Conditions { pays, is_right })
    }
}

fn at_least(size: Expr, least: i128) -> Expr {
    build::binary(BinaryOp::Ge, size, build::int(least))
}
