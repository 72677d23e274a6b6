//! The geometry of a tile: where it lies in its nest, and which of its iterations, or *cells*, each work-item has.

use super::loops::Candidate;
use super::private::count_between;
use super::region::Scheduler;
use super::reuse::Axis;
use super::space;
use crate::program::{BinaryOp, Builtin, Expr, ExprKind, Length, Scalar, Stmt, StmtKind, Type, TypeKind, Var, build};

#[derive(Clone)]
pub struct Frame<'t> {
    pub chain: &'t [Candidate<'t>],
    /// One or two, and the last has the neighbouring lanes.
    pub sides: Vec<Side>,
    /// A work-item's cells are neighbours, and not a row of lanes apart.
    pub has_neighbouring_cells: bool,
    /// The last tiles start first.
    pub runs_backwards: bool,
}

/// The variables of one axis of a tile.
#[derive(Clone)]
pub struct Side {
    pub axis: Axis,
    pub counter: Var,
    /// The counter's value at the tile's corner, and how many iterations the tile has from there.
    pub start: Var,
    pub count: Var,
    /// This work-item's position along the axis, and its present cell.
    pub lane: Var,
    pub cell: Var,
}

impl Scheduler<'_> {
    pub fn frame<'t>(&mut self, chain: &'t [Candidate<'t>], axes: &[Axis]) -> Frame<'t> {
        let side = |&axis: &Axis| {
            let counter = &chain[axis.level].counted.counter;
            let mut fresh = |suffix: &str, ty: Type| self.names.fresh(&format!("{}_{suffix}", counter.name), ty);
            Side {
                axis,
                counter: counter.clone(),
                start: fresh("start", counter.ty.clone().constant()),
                count: fresh("count", constant_int()),
                lane: fresh("lane", constant_int()),
                cell: fresh("cell", Scalar::Int.into()),
            }
        };
        Frame { chain, sides: axes.iter().map(side).collect(), has_neighbouring_cells: false, runs_backwards: false }
    }
}

impl Frame<'_> {
    /// Declarations that take a tile's number apart, and how many tiles there are.
    pub fn locate(
        &self,
        number: &Var,
        slice: Option<(&Var, Expr)>,
        name: &mut impl FnMut(&str, Expr) -> Expr,
    ) -> (Vec<Stmt>, Expr) {
        let (mut statements, mut faster) = (Vec::new(), build::int(1));
        let mut digit = |size: Expr, is_slowest: bool| {
            let value = divide(build::var(number), faster.clone());
            faster = build::mul(faster.clone(), size.clone());
            if is_slowest { value } else { build::binary(BinaryOp::Rem, value, size) }
        };
        statements.extend(slice.map(|(slice, count)| build::declare(slice, Some(digit(count, false)))));
        let others =
            (0..self.chain.len()).rev().filter(|level| self.sides.iter().all(|side| side.axis.level != *level));
        let levels: Vec<_> = self.sides.iter().rev().map(|side| side.axis.level).chain(others).collect();
        for (position, &level) in levels.iter().enumerate() {
            let (counted, is_slowest) = (&self.chain[level].counted, position + 1 == levels.len());
            let trips = if is_slowest { space::trips(counted) } else { space::at_least_zero(space::trips(counted)) };
            let Some(side) = self.sides.iter().find(|side| side.axis.level == level) else {
                statements
                    .push(build::declare(&counted.counter, Some(space::value_at(counted, digit(trips, is_slowest)))));
                continue;
            };
            let length = build::int(side.axis.length());
            let tiles = name(&format!("{}_tiles", side.counter.name), space::divided_up(trips, length.clone()));
            let mut index = digit(tiles.clone(), is_slowest);
            if self.runs_backwards {
                index = build::sub(build::sub(tiles, build::int(1)), index);
            }
            statements
                .push(build::declare(&side.start, Some(space::value_at(counted, build::mul(index, length.clone())))));
            let end = space::plain_end(counted).unwrap_or(counted.bound.clone());
            let left = space::difference(end, &build::var(&side.start));
            statements.push(build::declare(&side.count, Some(build::extreme(Builtin::Min, left, length))));
        }
        let inner_lanes = build::int(self.sides[self.sides.len() - 1].axis.lanes);
        let coordinates = match self.sides.len() {
            1 => vec![lane()],
            _ => [BinaryOp::Div, BinaryOp::Rem].map(|op| build::binary(op, lane(), inner_lanes.clone())).to_vec(),
        };
        statements
            .extend(self.sides.iter().zip(coordinates).map(|(side, value)| build::declare(&side.lane, Some(value))));
        (statements, faster)
    }

    /// Runs statements for each of the work-item's cells: for all of them if `repeats_edge`, or else for those in
    /// range.
    pub fn for_each_cell(&self, mut statements: Vec<Stmt>, repeats_edge: bool) -> Stmt {
        if statements.is_empty() {
            return build::stmt(StmtKind::Empty);
        }
        let used = build::block(statements.clone()).free_variables().used;
        for side in self.sides.iter().rev().filter(|side| used.contains(&side.counter)) {
            let offset = self.offset(side);
            let offset = if repeats_edge { build::extreme(Builtin::Min, offset, side.last()) } else { offset };
            statements.insert(0, build::declare(&side.counter, Some(side.value(offset))));
        }
        let mut work = build::block(statements);
        if !repeats_edge {
            work =
                build::when(all(self.sides.iter().map(|side| less(self.offset(side), build::var(&side.count)))), work);
        }
        self.sides
            .iter()
            .rev()
            .fold(work, |work, side| count_between(&side.cell, build::int(0), build::int(side.axis.cells), work))
    }

    /// The present cell's position in the tile.
    pub fn offset(&self, side: &Side) -> Expr {
        let (lane, cell) = (build::var(&side.lane), build::var(&side.cell));
        match self.has_neighbouring_cells {
            true => build::add(build::mul(lane, build::int(side.axis.cells)), cell),
            false => build::add(lane, build::mul(cell, build::int(side.axis.lanes))),
        }
    }
}

impl Side {
    /// The counter's value at a position in the tile.
    pub fn value(&self, offset: Expr) -> Expr {
        build::convert(build::add(build::var(&self.start), offset), self.counter.ty.clone())
    }

    pub fn last(&self) -> Expr {
        build::sub(build::var(&self.count), build::int(1))
    }
}

pub fn lane() -> Expr {
    build::expr(ExprKind::Builtin(Builtin::Lane, Vec::new()), Scalar::Int)
}

pub fn array_of(element: &Type, shape: &[i128]) -> Type {
    let wrap =
        |element: Type, &length: &i128| TypeKind::Array(element.into(), Length::Fixed(length as u64, None)).into();
    shape.iter().rev().fold(element.unqualified(), wrap)
}

pub fn constant_int() -> Type {
    Type::from(Scalar::Int).constant()
}

pub fn less(left: Expr, right: Expr) -> Expr {
    build::binary(BinaryOp::Lt, left, right)
}

fn divide(dividend: Expr, divisor: Expr) -> Expr {
    if divisor == build::int(1) { dividend } else { build::binary(BinaryOp::Div, dividend, divisor) }
}

pub fn all(tests: impl IntoIterator<Item = Expr>) -> Expr {
    tests.into_iter().reduce(|a, b| build::binary(BinaryOp::And, a, b)).unwrap_or(build::int(1))
}

pub fn substituted(expr: &Expr, var: &Var, value: Expr) -> Expr {
    let mut expr = expr.clone();
    expr.replace(&mut |inner| (inner.as_var() == Some(var)).then(|| value.clone()));
    expr
}
