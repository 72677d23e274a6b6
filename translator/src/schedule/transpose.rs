//! Turns transposing loads around in local memory. A work-group reads a square tile along its rows and uses it along
//! its columns, so that both the loads and the stores are contiguous.

use super::bind::Draft;
use super::frame::{Frame, Side, array_of};
use super::loops::{self, Candidate};
use super::region::Scheduler;
use super::reuse::{self, Axis};
use super::space::{self, Space};
use super::{items, names};
use crate::analysis::{Access, Stride};
use crate::plan::{self, Among, Flow, Grid, KernelOp};
use crate::program::{Expr, ExprKind, Scalar, Stmt, StmtKind, Var, build};

const SIDE: i128 = 32;
const ROWS_AT_ONCE: i128 = 8;
const MOST_LOADS: usize = 3;

pub struct Transposition {
    /// The loop along which the loads are contiguous, and then the one that has the lanes.
    pub axes: [Axis; 2],
    loads: Vec<Expr>,
}

impl Scheduler<'_> {
    pub fn transposition(&self, chain: &[Candidate]) -> Option<Transposition> {
        let (innermost, lanes) = (chain.last()?, self.best_for_lanes(chain));
        let body = build::block(loops::statements(innermost.body).into_iter().cloned().collect());
        let effects = self.facts.effects(innermost.body);
        let is_plain = |level: &Candidate| {
            let is_known = [&level.counted.first, &level.counted.bound]
                .iter()
                .all(|bound| self.environment.host_can_compute(bound));
            is_known
                && level.is_simple()
                && level.facts.last_values.is_empty()
                && space::plain_end(&level.counted).is_some()
        };
        // The loads are made before the body runs, so no store may come before them.
        let (_, earlier) = body.as_slice().split_last()?;
        let stores_early =
            earlier.iter().any(|stmt| self.facts.effects(stmt).accesses.iter().any(|access| access.is_write));
        let is_straight = |stmt: &Stmt| !matches!(stmt.kind, StmtKind::Loop(..) | StmtKind::Atomic(_));
        let is_small = |var: &Var| !var.ty.is_pointer() && self.unit.size_of(&var.ty).is_some_and(|size| size <= 64);
        let private = self.private_to_all(chain, true);
        let is_fit = !stores_early && !body.any(&mut |stmt| !is_straight(stmt)) && private.iter().all(is_small);
        if !is_fit || !chain.iter().all(is_plain) || !items::can_merge(chain) {
            return None;
        }

        let stride = |access: &Access, level: usize| self.facts.stride(access, &chain[level].counted.counter);
        let is_outer = |var: &Var| {
            chain.iter().any(|level| level.counted.counter == *var)
                || self.environment.outer.contains(var)
                    && !private.contains(var)
                    && (var.ty.is_array() || !effects.writes.contains(var))
        };
        let crosses = |access: &&Access| {
            let place = &access.place;
            matches!(stride(access, lanes), Stride::Wide | Stride::Bytes(128..))
                && matches!(place.kind, ExprKind::Index(..))
                && place.ty.is_arithmetic()
                && !effects.accesses.iter().any(|other| other.is_write && other.base == access.base)
                && !place
                    .any(&mut |expr| expr.written_place().is_some() || expr.as_var().is_some_and(|var| !is_outer(var)))
                && reuse::is_always_read(&body, place)
        };
        let is_contiguous = |access: &Access, level| matches!(stride(access, level), Stride::Bytes(1..=8));
        let first = effects.accesses.iter().find(crosses)?;
        let level = (0..chain.len()).find(|&level| is_contiguous(first, level))?;
        let mut loads: Vec<_> = effects
            .accesses
            .iter()
            .filter(crosses)
            .filter(|access| is_contiguous(access, level))
            .map(|access| access.place.clone())
            .collect();
        loads.dedup();
        let axes = [
            Axis { level, lanes: ROWS_AT_ONCE, cells: SIDE / ROWS_AT_ONCE },
            Axis { level: lanes, lanes: SIDE, cells: 1 },
        ];
        (loads.len() <= MOST_LOADS).then_some(Transposition { axes, loads })
    }

    pub fn transposed(
        &mut self,
        mut draft: Draft,
        chain: &[Candidate],
        Transposition { axes, loads }: &Transposition,
    ) -> Draft {
        let frame = self.frame(chain, axes);
        let number = self.names.fresh("tile", Scalar::Long);
        let (corner, count) = frame.locate(&number, None, &mut |stem, value| self.pass_value(&mut draft, stem, value));
        let count = self.pass_value(&mut draft, "tiles", count);

        // The same work-items take the same tile, with the two loops' parts exchanged.
        let exchanged = |own: &Side, other: &Side| Side {
            counter: other.counter.clone(),
            start: other.start.clone(),
            count: other.count.clone(),
            ..own.clone()
        };
        let [rows, columns] = [&frame.sides[0], &frame.sides[1]];
        let turned = Frame { sides: vec![exchanged(rows, columns), exchanged(columns, rows)], ..frame.clone() };
        let cell = |array: &Var, row: &Side, column: &Side| {
            build::index(build::index(build::var(array), frame.offset(row)), frame.offset(column))
        };

        // The extra column keeps the lanes that read down a column from meeting in one bank.
        let mut local = |load: &Expr| {
            self.names.fresh(&format!("{}_tile", self.stem_of(load)), array_of(&load.ty, &[SIDE, SIDE + 1]))
        };
        let arrays: Vec<_> = loads.iter().map(&mut local).collect();
        let copies =
            loads.iter().zip(&arrays).map(|(load, array)| build::assign(cell(array, rows, columns), load.clone()));
        let mut body = items::plain(chain[chain.len() - 1].body.as_slice());
        plan::replace(&mut body, &mut |expr| {
            loads.iter().position(|load| load == expr).map(|which| cell(&arrays[which], columns, rows))
        });
        let body = self.with_private(&self.private_to_all(chain, true), plan::as_serial(&body).as_slice().to_vec());

        let mut steps = items::plain(&corner);
        for work in [turned.for_each_cell(copies.collect(), false), frame.for_each_cell(body, false)] {
            steps.extend([Flow::Plain(work), Flow::Op(KernelOp::Barrier)]);
        }
        draft.body =
            vec![Space { span: chain[0].span, ..Space::up_to(&number, count.clone()) }.spread(Among::Teams, steps)];
        draft.grid = Grid::Groups { count, size: (SIDE * ROWS_AT_ONCE) as u32 };
        let counters = items::counter_names(axes.iter().map(|axis| &chain[axis.level]));
        let turned = names::listed(loads.iter().map(|load| self.stem_of(load)));
        draft.summary =
            format!("a work-group per tile of {SIDE} by {SIDE} {counters}, which transposes {turned} in local memory");
        draft.shared = arrays;
        draft
    }
}
