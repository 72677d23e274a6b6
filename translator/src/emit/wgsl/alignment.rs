//! Lines a team's lanes up with the row that they store to.
//!
//! A row may start anywhere, and then each sub-group's store covers parts of two cache lines. Any rotation of the lanes
//! still runs every iteration once, so a wide team takes the one in which lane 0 stores to the start of a line.

use super::place::At;
use super::printer::Printer;
use super::value::{Repr, Value};
use crate::plan::{Among, Flow, Spread};
use crate::program::{BinaryOp, Expr, ExprKind, Stmt, StmtKind, Var};

impl Printer<'_> {
    /// The iteration, counted from the first, with which this lane starts. `None` if the loop stores to no row.
    pub fn aligned_start(&mut self, Spread { counter, first, among, body, .. }: &Spread) -> Option<Value> {
        let mut targets = body.iter().filter(|_| *among == Among::Lanes).filter_map(|step| match step {
            Flow::Plain(Stmt { kind: StmtKind::Expr(expr), .. }) => expr.written_place(),
            _ => None,
        });
        let mut target = targets.find(|target| self.is_row(target, counter))?.clone();
        target.replace(&mut |part| (part.as_var() == Some(counter)).then(|| first.clone()));
        let At::Cell { index, .. } = self.place(&target).at else { return None };
        Some(Value::new(format!("aligned_lane({}, item_index)", index.bare()), Repr::U32))
    }

    /// True for `row[counter + invariant]`, if its address can be computed before the loop.
    fn is_row(&self, target: &Expr, counter: &Var) -> bool {
        let ExprKind::Index(row, index) = &target.kind else { return false };
        let mut is_unknown = |part: &Expr| match &part.kind {
            ExprKind::Var(var) => var != counter && self.find(var).is_none(),
            ExprKind::Binary(op, ..) => !matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul),
            ExprKind::Index(..) => !part.ty.is_array(),
            ExprKind::Int(_) | ExprKind::Convert(_) => false,
            _ => true,
        };
        !row.mentions(counter) && follows(index, counter) && !row.any(&mut is_unknown) && !index.any(&mut is_unknown)
    }
}

/// True if the index grows by one with the counter.
fn follows(index: &Expr, counter: &Var) -> bool {
    match &index.unconverted().kind {
        ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, left, right) if !right.mentions(counter) => {
            follows(left, counter)
        }
        ExprKind::Binary(BinaryOp::Add, left, right) if !left.mentions(counter) => follows(right, counter),
        _ => index.unconverted().as_var() == Some(counter),
    }
}
