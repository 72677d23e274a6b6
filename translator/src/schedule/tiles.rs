//! Tiles a sweep through local memory, with several results for each work-item in registers.
//!
//! ```text
//! for each tile of (i, j), in a work-group:
//!     for each of this work-item's cells: before
//!     for each stretch of k:
//!         the group copies the stretch's loads to local memory
//!         for each k, and each cell: the body, reading local memory
//!     for each cell: after
//! ```
//!
//! What an iteration carries through the inner loop becomes an array over the cells. A cell past the edge repeats the
//! last iteration inside it, so the hot loop needs no test, and stores nothing. A tile with one axis is also sliced,
//! where its inner loop allows that.

use super::bind::Draft;
use super::frame::{Frame, array_of, constant_int};
use super::region::Scheduler;
use super::reuse::{Load, Reuse};
use super::space::{self, Space};
use super::staging::{Tile, Transfer};
use super::sweep::Sweep;
use super::{items, names};
use crate::plan::{Among, Flow, Grid, KernelOp, Step};
use crate::program::{BinaryOp, Builtin, Expr, ExprKind, LoopHeader, Scalar, Stmt, Type, TypeKind, Var, build};

impl Scheduler<'_> {
    pub fn tiled(&mut self, mut last: Draft, mut sweep: Sweep, reuse: &Reuse, inner_trips: Expr) -> Draft {
        if reuse.axes.len() > 1 || !self.can_slice(&sweep) {
            self.hold_invariants(&mut sweep, reuse);
            for reduction in
                sweep.inner.facts.reductions.clone().iter().filter(|reduction| reduction.target.as_var().is_none())
            {
                let accumulator = build::var(&self.accumulator(&mut sweep, reduction));
                sweep.before.push(build::assign(accumulator.clone(), reduction.target.clone()));
                sweep.after.insert(0, build::assign(reduction.target.clone(), accumulator));
            }
            self.tile(&mut last, &sweep, reuse, None);
            return last;
        }
        let slices = self.slices(&mut last, &sweep, inner_trips, 1 << 22, 256);
        let (whole, mut first) = (sweep.clone(), last.part());
        let slice = self.names.fresh("slice", Type::from(Scalar::Int).constant());
        let partials = self.start_slice(&mut sweep);
        self.hold_invariants(&mut sweep, reuse);
        sweep.after = slices.stores(&slice, &partials);
        self.tile(&mut first, &sweep, reuse, Some((&slices, &slice)));
        self.finish_slices(last, first, &whole, &slices)
    }

    fn hold_invariants(&mut self, sweep: &mut Sweep, reuse: &Reuse) {
        for place in &reuse.invariants {
            let held = self.names.fresh(&self.name_for(place), place.ty.unqualified());
            sweep.body.replace(&mut |expr| (expr == place).then(|| build::var(&held)));
            sweep.before.push(build::assign(build::var(&held), place.clone()));
            sweep.private.push(held);
        }
    }

    fn tile(
        &mut self,
        draft: &mut Draft,
        sweep: &Sweep,
        reuse: &Reuse,
        sliced: Option<(&super::slices::Slices, &Var)>,
    ) {
        let name = &sweep.counter().name;
        let tile = Tile {
            sweep,
            reuse,
            // Cells that slide through a window share loads if they are neighbours. A triangle's longest rows start
            // first, so that short ones fill the gaps at the end.
            frame: Frame {
                has_neighbouring_cells: reuse.has_window(),
                runs_backwards: reuse.slopes[1] > reuse.slopes[0],
                ..self.frame(sweep.chain, &reuse.axes)
            },
            stretch: self.names.fresh(&format!("{name}_start"), Scalar::Long),
            steps: self.names.fresh(&format!("{name}_count"), constant_int()),
            step: self.names.fresh(&format!("{name}_step"), Scalar::Int),
        };
        let number = self.names.fresh("tile", Scalar::Long);
        let (mut statements, count) = {
            let slice = sliced.map(|(slices, slice)| (slice, build::var(&slices.count)));
            let (statements, count) =
                tile.frame.locate(&number, slice, &mut |stem, value| self.pass_value(draft, stem, value));
            (statements, self.pass_value(draft, "tiles", count))
        };
        let [mut first, mut end] = tile.inner_bounds(true);
        if !end.ty.scalar().is_some_and(Scalar::is_signed) {
            end = space::wide(end);
        }
        if let Some((slices, slice)) = sliced {
            let declarations;
            (declarations, first, end) = self.slice_bounds(slices, slice, first, end, reuse.depth);
            statements.extend(declarations);
        }

        let arrays: Vec<_> = reuse.loads.iter().map(|load| self.local_array(load, reuse)).collect();
        let mut body = sweep.body.clone();
        body.replace(&mut |expr| {
            reuse
                .loads
                .iter()
                .zip(&arrays)
                .find(|(load, _)| load.place == *expr)
                .map(|(load, array)| tile.staged(load, array))
        });
        let carried = self.carry_in_cells(&tile, &mut statements);
        let is_pure = sweep.before.iter().all(|stmt| self.is_pure(sweep, stmt));
        let phase = |statements: &[Stmt]| {
            let mut statements = statements.to_vec();
            statements.iter_mut().for_each(|stmt| {
                stmt.replace(&mut |expr| {
                    carried.iter().find(|(var, _)| expr.as_var() == Some(var)).map(|(_, cell)| cell.clone())
                })
            });
            let private =
                sweep.private.iter().chain(&sweep.inner_private).filter(|var| *var != sweep.counter()).cloned();
            self.with_private(&private.collect::<Vec<_>>(), statements)
        };
        let (before, body, after) = (phase(&sweep.before), phase(body.as_slice()), phase(&sweep.after));
        let own_counter = |statements| self.with_private(std::slice::from_ref(sweep.counter()), statements);
        let (before, after) = (own_counter(before), own_counter(after));
        statements.push(tile.frame.for_each_cell(before, is_pure));

        let mut steps = items::plain(&statements);
        steps.extend(self.stretches(&tile, &arrays, [first, end], tile.compute(body)));
        steps.push(Flow::Plain(tile.frame.for_each_cell(after, false)));

        draft.body = vec![
            Space { span: sweep.chain[0].span, ..Space::up_to(&number, count.clone()) }.spread(Among::Teams, steps),
        ];
        draft.grid = Grid::Groups { count, size: reuse.lanes() as u32 };
        let lengths: Vec<_> = reuse.axes.iter().map(|axis| axis.length().to_string()).collect();
        let counters = items::counter_names(reuse.axes.iter().map(|axis| &sweep.chain[axis.level]));
        let slice = if sliced.is_some() { format!(" and slice of {name}") } else { String::new() };
        let staged = names::listed(arrays.iter().map(|array| array.name.clone()));
        draft.summary = format!(
            "a work-group per tile of {} {counters}{slice}, with {staged} in local memory",
            lengths.join(" by ")
        );
        draft.shared = arrays;
    }

    /// The loop over stretches. A tile with two axes has few work-groups beside it to cover for its loads, so it
    /// fetches the next stretch into registers while it computes.
    fn stretches(&mut self, tile: &Tile, arrays: &[Var], [first, end]: [Expr; 2], compute: Stmt) -> Vec<Step> {
        let (reuse, start, depth) = (tile.reuse, build::var(&tile.stretch), build::int(tile.reuse.depth));
        let counters =
            [("part", Scalar::Int.into()), ("at", constant_int())].map(|(stem, ty)| self.names.fresh(stem, ty));
        let count = |tile: &Tile| {
            let left = build::sub(end.clone(), build::var(&tile.stretch));
            build::declare(&tile.steps, Some(build::extreme(Builtin::Min, left, depth.clone())))
        };
        let stage = |tile: &Tile, transfers: Vec<Transfer>| -> Vec<Stmt> {
            let loads = reuse.loads.iter().zip(arrays).zip(transfers);
            loads.map(|((load, array), transfer)| tile.stage(load, array, transfer, &counters)).collect()
        };
        let between_barriers = |statements: Vec<Stmt>| {
            let barrier = || vec![Flow::Op(KernelOp::Barrier)];
            [barrier(), items::plain(&statements), barrier()].concat()
        };
        let (mut steps, mut from) = (Vec::new(), first.clone());
        let body = if reuse.axes.len() == 1 {
            let staging = between_barriers(stage(tile, vec![Transfer::Direct; arrays.len()]));
            [vec![Flow::Plain(count(tile))], staging, vec![Flow::Plain(compute)]].concat()
        } else {
            let name = &tile.sweep.counter().name;
            let stretch = self.names.fresh(&format!("{name}_next"), Type::from(Scalar::Long).constant());
            let next = Tile {
                stretch,
                steps: self.names.fresh(&format!("{name}_next_count"), constant_int()),
                ..tile.clone()
            };
            let registers: Vec<_> = (reuse.loads.iter())
                .map(|load| {
                    let length = (reuse.shape(load).iter().product::<i128>() / reuse.lanes()).max(1);
                    self.names
                        .fresh(&format!("{}_next", self.stem_of(&load.place)), array_of(&load.place.ty, &[length]))
                })
                .collect();
            steps.extend(registers.iter().map(|array| Flow::Plain(zeroed(array))));
            from = build::sub(space::wide(first.clone()), depth.clone());
            let fetch = build::block(stage(&next, registers.iter().map(Transfer::Fetch).collect()));
            let work = [
                build::declare(&next.stretch, Some(build::add(start.clone(), depth.clone()))),
                count(&next),
                build::when(build::binary(BinaryOp::Gt, build::var(&next.steps), build::int(0)), fetch),
                build::when(
                    build::binary(BinaryOp::Ge, start.clone(), space::wide(first)),
                    build::block(vec![count(tile), compute]),
                ),
            ];
            [items::plain(&work), between_barriers(stage(tile, registers.iter().map(Transfer::Put).collect()))].concat()
        };
        let header = LoopHeader::For {
            init: build::declare(&tile.stretch, Some(from)),
            condition: Some(build::binary(BinaryOp::Lt, start.clone(), end)),
            step: build::update(BinaryOp::Add, start, depth).expressions().pop().cloned(),
        };
        steps.push(Flow::Loop { header: Box::new(header), body, span: tile.sweep.inner.span });
        steps
    }

    fn local_array(&mut self, load: &Load, reuse: &Reuse) -> Var {
        self.names.fresh(&format!("{}_tile", self.stem_of(&load.place)), array_of(&load.place.ty, &reuse.shape(load)))
    }

    /// The name of the array that holds an element.
    pub fn stem_of(&self, place: &Expr) -> String {
        let mut base = place;
        while let ExprKind::Index(inner, _)
        | ExprKind::Deref(inner)
        | ExprKind::Convert(inner)
        | ExprKind::Binary(_, inner, _) = &base.kind
        {
            base = inner;
        }
        let stem = match &base.kind {
            ExprKind::Var(var) => &var.name,
            ExprKind::Member(record, field) if let TypeKind::Record(id) = record.ty.kind => {
                &self.unit[id].fields[*field].name
            }
            _ => "shared",
        };
        stem.to_owned()
    }

    /// Declares an array over the cells for each variable that outlasts a phase. Gives each with its present element.
    fn carry_in_cells(&mut self, tile: &Tile, statements: &mut Vec<Stmt>) -> Vec<(Var, Expr)> {
        let sweep = tile.sweep;
        let used = |statements: &[Stmt]| build::block(statements.to_vec()).free_variables().used;
        let (before, inside, after) = (used(&sweep.before), used(sweep.body.as_slice()), used(&sweep.after));
        let is_carried = |var: &&Var| {
            *var != sweep.counter()
                && (inside.contains(var) && !sweep.inner_private.contains(var)
                    || before.contains(var) && after.contains(var))
        };
        let shape: Vec<_> = tile.frame.sides.iter().map(|side| side.axis.cells).collect();
        let mut variables: Vec<_> = sweep.private.iter().filter(is_carried).collect();
        variables.sort();
        variables.dedup();
        (variables.into_iter())
            .map(|var| {
                let cells = self.names.stand_in(var, array_of(&var.ty, &shape));
                statements.push(zeroed(&cells));
                (
                    var.clone(),
                    tile.frame
                        .sides
                        .iter()
                        .fold(build::var(&cells), |array, side| build::index(array, build::var(&side.cell))),
                )
            })
            .collect()
    }
}

fn zeroed(array: &Var) -> Stmt {
    build::declare(array, Some(build::expr(ExprKind::Aggregate(Vec::new()), array.ty.clone())))
}
