//! A stretch of a tiled sweep: how its loads get to local memory, and the loop that reads them there.

use super::frame::{Frame, all, lane, less, substituted};
use super::private::count_between;
use super::reuse::{Load, Pattern, Reuse};
use super::space;
use super::sweep::Sweep;
use crate::program::{BinaryOp, Builtin, Expr, Stmt, StmtKind, Var, build};

#[derive(Clone)]
pub struct Tile<'t> {
    pub sweep: &'t Sweep<'t, 't>,
    pub reuse: &'t Reuse,
    pub frame: Frame<'t>,
    /// The inner counter's value where the stretch starts, the stretch's length, and a position in it.
    pub stretch: Var,
    pub steps: Var,
    pub step: Var,
}

/// How values get from memory to the local array: at once, or in two steps by way of each lane's registers.
#[derive(Clone, Copy)]
pub enum Transfer<'v> {
    Direct,
    Fetch(&'v Var),
    Put(&'v Var),
}

impl Tile<'_> {
    /// The inner loop's bounds that cover any of the tile's iterations, or else only what all of them run.
    pub fn inner_bounds(&self, is_widest: bool) -> [Expr; 2] {
        let side = &self.frame.sides[0];
        let bounds = [(&self.sweep.first, -self.reuse.slopes[0]), (&self.sweep.end, self.reuse.slopes[1])];
        bounds.map(|(bound, growth)| {
            let offset = if (growth > 0) == is_widest { side.last() } else { build::int(0) };
            substituted(bound, &side.counter, side.value(offset))
        })
    }

    /// Where the present cell and step find a load in local memory.
    pub fn staged(&self, load: &Load, array: &Var) -> Expr {
        let (array, step) = (build::var(array), build::var(&self.step));
        match load.pattern {
            Pattern::Common => build::index(array, step),
            Pattern::Panel { axis, .. } => {
                build::index(build::index(array, step), self.frame.offset(&self.frame.sides[axis]))
            }
            Pattern::Window { sign: 1 } => {
                build::index(array, build::add(self.frame.offset(&self.frame.sides[0]), step))
            }
            Pattern::Window { .. } => build::index(
                array,
                build::sub(build::add(self.frame.offset(&self.frame.sides[0]), build::int(self.reuse.depth - 1)), step),
            ),
        }
    }

    /// The lanes copy a load's values for the present stretch. The loop has a fixed length, so its loads overlap.
    pub fn stage(&self, load: &Load, array: &Var, transfer: Transfer, [round, at]: &[Var; 2]) -> Stmt {
        let (depth, position) = (build::int(self.reuse.depth), build::var(at));
        let min = |a, b| build::extreme(Builtin::Min, a, b);
        let last_step = build::sub(build::var(&self.steps), build::int(1));
        let mut tests = Vec::new();
        let (size, target, side, offset, step) = match load.pattern {
            Pattern::Common => (
                self.reuse.depth,
                build::index(build::var(array), position.clone()),
                None,
                build::int(0),
                min(position.clone(), last_step),
            ),
            Pattern::Panel { axis, runs_along_k } => {
                let (side, length) = (&self.frame.sides[axis], self.frame.sides[axis].axis.length());
                let divisor = if runs_along_k { depth } else { build::int(length) };
                let [slow, fast] =
                    [BinaryOp::Div, BinaryOp::Rem].map(|op| build::binary(op, position.clone(), divisor.clone()));
                let (offset, step) = if runs_along_k { (slow, fast) } else { (fast, slow) };
                let target = build::index(build::index(build::var(array), step.clone()), offset.clone());
                (self.reuse.depth * length, target, Some(side), min(offset, side.last()), min(step, last_step))
            }
            // Each element is a diagonal of the tile. If any point of it is in range, this one is.
            Pattern::Window { sign } => {
                let side = &self.frame.sides[0];
                let diagonal =
                    build::sub(position.clone(), build::int(if sign == 1 { 0 } else { self.reuse.depth - 1 }));
                let offset = if sign == 1 {
                    min(diagonal.clone(), side.last())
                } else {
                    build::extreme(Builtin::Max, diagonal.clone(), build::int(0))
                };
                let step =
                    if sign == 1 { build::sub(diagonal, offset.clone()) } else { build::sub(offset.clone(), diagonal) };
                tests.extend([
                    less(offset.clone(), build::var(&side.count)),
                    less(step.clone(), build::var(&self.steps)),
                ]);
                (self.reuse.shape(load)[0], build::index(build::var(array), position.clone()), Some(side), offset, step)
            }
        };
        let lanes = self.reuse.lanes();
        tests.extend((size % lanes != 0).then(|| less(position, build::int(size))));
        let held = |registers| {
            build::index(build::var(registers), if size <= lanes { build::int(0) } else { build::var(round) })
        };
        let mut copy = match transfer {
            Transfer::Direct => build::assign(target, load.place.clone()),
            Transfer::Fetch(registers) => build::assign(held(registers), load.place.clone()),
            Transfer::Put(registers) => build::assign(target, held(registers)),
        };
        if let (Pattern::Window { .. }, Some(test)) = (load.pattern, self.in_inner_bounds()) {
            copy = build::when(test, copy);
        }
        let counters = side
            .map(|side| build::declare(&side.counter, Some(side.value(offset))))
            .into_iter()
            .chain([self.inner_counter(step)]);
        let mut work: Vec<_> = counters.filter(|_| !matches!(transfer, Transfer::Put(_))).chain([copy]).collect();
        if !tests.is_empty() {
            work = vec![build::when(all(tests), build::block(work))];
        }
        let (rounds, first) =
            ((size + lanes - 1) / lanes, build::add(lane(), build::mul(build::var(round), build::int(lanes))));
        work.insert(0, build::declare(at, Some(if rounds == 1 { lane() } else { first })));
        if rounds == 1 {
            build::block(work)
        } else {
            count_between(round, build::int(0), build::int(rounds), build::block(work))
        }
    }

    /// The stretch's iterations. A whole stretch gets its own copy of the loop where that saves tests or loads.
    pub fn compute(&self, body: Vec<Stmt>) -> Stmt {
        let over = |steps: Expr, body: Vec<Stmt>| {
            let cells = self.frame.for_each_cell(body, true);
            let counter = cells
                .free_variables()
                .used
                .contains(self.sweep.counter())
                .then(|| self.inner_counter(build::var(&self.step)));
            count_between(&self.step, build::int(0), steps, build::block(counter.into_iter().chain([cells]).collect()))
        };
        let test = self.in_inner_bounds();
        let guarded = test.clone().map_or(body.clone(), |test| vec![build::when(test, build::block(body.clone()))]);
        let any_stretch = over(build::var(&self.steps), guarded);
        if test.is_none() && !self.reuse.has_window() {
            return any_stretch;
        }
        let ([first, end], depth, start) =
            (self.inner_bounds(false), build::int(self.reuse.depth), build::var(&self.stretch));
        let mut is_whole = vec![build::binary(BinaryOp::Eq, build::var(&self.steps), depth.clone())];
        is_whole.extend(
            (self.reuse.slopes[0] != 0).then(|| build::binary(BinaryOp::Le, space::wide(first), start.clone())),
        );
        is_whole.extend(
            (self.reuse.slopes[1] != 0)
                .then(|| build::binary(BinaryOp::Le, build::add(start, depth.clone()), space::wide(end))),
        );
        let [whole, part] = [over(depth, body), any_stretch].map(|stmt| Box::new(build::block(vec![stmt])));
        build::stmt(StmtKind::If(all(is_whole), whole, Some(part)))
    }

    /// The test that the inner counter is within bounds that vary in the tile.
    fn in_inner_bounds(&self) -> Option<Expr> {
        let counter = build::var(self.sweep.counter());
        let from =
            (self.reuse.slopes[0] != 0).then(|| build::binary(BinaryOp::Le, self.sweep.first.clone(), counter.clone()));
        let below = (self.reuse.slopes[1] != 0).then(|| less(counter, self.sweep.end.clone()));
        from.into_iter().chain(below).reduce(|a, b| build::binary(BinaryOp::And, a, b))
    }

    fn inner_counter(&self, step: Expr) -> Stmt {
        build::declare(self.sweep.counter(), Some(build::add(build::var(&self.stretch), step)))
    }
}
