//! Reductions: their identities, and the private copies that work-items accumulate into.

use super::bind::Draft;
use super::loops::{self, Candidate};
use super::private::{OwnCopy, Start};
use super::region::Scheduler;
use super::space::{self, Space};
use super::{names, reuse};
use crate::analysis::Reduction;
use crate::plan::{self, Among, Flow, Grid, GridReduction, HostStep, KernelOp, Step};
use crate::program::{Builtin, Expr, ExprKind, Math, ReductionOp, Scalar, Stmt, StmtKind, Type, Var, build};

impl Scheduler<'_> {
    /// Redirects the kernel's updates of a number to a copy in each work-item, and has the copies combined.
    pub fn reduce_across_grid(&mut self, draft: &mut Draft, reduction: &Reduction) {
        let target = &reduction.target;
        let op = operation(reduction);
        let partial = match target.as_var() {
            Some(var) => names::assignable(var),
            None => self.partial_for(reduction, &mut draft.body),
        };
        self.located.extend(target.enclosing_var().cloned());
        draft.body.insert(0, Flow::Plain(build::declare(&partial, Some(identity(op, &partial.ty)))));
        draft.reductions.push(GridReduction { partial, op, target: self.environment.address_of(target) });
    }

    /// A new variable that takes the target's place in `steps`.
    pub fn partial_for(&mut self, reduction: &Reduction, steps: &mut [Step]) -> Var {
        let stem = match reduction.target.as_var() {
            Some(var) => format!("{}_part", var.name),
            None => noun(operation(reduction)).to_owned(),
        };
        let partial = self.names.fresh(&stem, reduction.target.ty.unqualified());
        plan::replace(steps, &mut |expr| (*expr == reduction.target).then(|| build::var(&partial)));
        partial
    }

    /// Gives each work-item its own copy of a reduced array, and a later kernel combines them.
    pub fn reduce_array(&mut self, draft: &mut Draft, level: &Candidate, reduction: &Reduction) {
        let target = &reduction.target;
        let clauses = level.directive.into_iter().chain([self.directive]).flat_map(|directive| directive.reductions());
        let range =
            clauses.filter(|(_, section)| section.base == *target).find_map(|(_, section)| section.ranges.first());
        let name = self.describe(target);
        let own = match target.as_var() {
            Some(var) => var.clone(),
            None => self.names.fresh(noun(reduction.op), target.ty.clone()),
        };
        let Some(copy) = OwnCopy::of(&build::var(&own), range, Start::Undefined) else {
            self.is_indivisible = true;
            return;
        };
        let op = operation_on(reduction.op, copy.element());
        let is_large = copy.size().int_value().is_none_or(|size| size > 1 << 12);
        if is_large && make_updates_atomic(&mut draft.body, target) {
            return draft.summary.push_str(&format!("; the {} into {name} is atomic", noun(op)));
        }
        draft.summary.push_str(&format!("; each work-item has its own {name}"));
        if target.as_var().is_none() {
            plan::replace(&mut draft.body, &mut |expr| (expr == target).then(|| build::var(&own)));
        }
        let (size, offset, element) = (copy.size(), copy.offset(), copy.element().clone());
        let (copies, items) = self.give_own_copy(draft, copy);
        let all = build::mul(space::wide(size.clone()), build::int(items.into()));
        let fill = self.fill(draft, &copies, all, identity(op, &element));
        draft.before.extend(fill);

        let [at, item] = ["at", "copy"].map(|stem| self.names.fresh(stem, Scalar::Long));
        let total = self.names.fresh(noun(op), element.clone());
        let place = build::add(build::mul(build::var(&item), size.clone()), build::var(&at));
        let gather = combine(op, build::var(&total), build::index(build::var(&copies), place));
        let flat = build::convert(build::decay(target.clone()), element.pointer_to());
        let store = combine(op, build::index(flat, build::add(offset, build::var(&at))), build::var(&total));
        let body = vec![
            Flow::Plain(build::declare(&total, Some(identity(op, &element)))),
            Space::up_to(&item, build::int(items.into())).spread(Among::Lanes, vec![Flow::Plain(gather)]),
            Flow::Op(KernelOp::Reduce(total, op)),
            Flow::Op(KernelOp::Leader(vec![store])),
        ];
        let grid = Grid::Teams { count: Some(size.clone()), width: Some(build::int(items.into())) };
        let mut second = draft.companion(grid, format!("a work-group per element combines the copies of {name}"));
        second.body = vec![Space::up_to(&at, size).spread(Among::Teams, body)];
        let steps = self.bind(second);
        draft.after.extend(steps);
    }

    /// A launch that sets `count` elements of scratch memory.
    pub fn fill(&mut self, main: &Draft, memory: &Var, count: Expr, value: Expr) -> Vec<HostStep> {
        let at = self.names.fresh("at", Scalar::Long);
        let store = build::assign(build::index(build::var(memory), build::var(&at)), value);
        let mut draft = main
            .companion(Grid::Items(vec![Some(count.clone())]), "a work-item per element clears scratch memory".into());
        draft.body = vec![Space::up_to(&at, count).spread(Among::Items(0), vec![Flow::Plain(store)])];
        self.bind(draft)
    }
}

/// Whether some iterations of `outer` may not touch a target in memory that their loop `level` reduces into. Those must
/// not store to it, since it may be out of range or another iteration's.
pub fn may_leave_alone(level: &Candidate, target: &Expr, outer: &[Candidate]) -> bool {
    let varies = |expr: &Expr| {
        let is_set_inside = |var: &Var| {
            outer.iter().any(|outer| {
                outer.counted.counter == *var || outer.facts.private.contains(var) || outer.stmt.span.contains(var.span)
            })
        };
        loops::reads_memory(expr) || expr.as_var().is_some_and(is_set_inside)
    };
    let bounds = [&level.counted.first, &level.counted.bound];
    !reuse::is_always_read(level.body, target) || bounds.iter().any(|bound| bound.any(&mut |expr| varies(expr)))
}

/// Whether another order of the operands could round differently.
pub fn rounds(reduction: &Reduction) -> bool {
    let ty = reduction.target.ty.element().map_or(&reduction.target.ty, Type::innermost);
    !ty.is_integer() && matches!(reduction.op, ReductionOp::Sum | ReductionOp::Product)
}

pub fn operation(reduction: &Reduction) -> ReductionOp {
    operation_on(reduction.op, &reduction.target.ty)
}

/// On `_Bool`, most operators come down to a vote.
fn operation_on(op: ReductionOp, ty: &Type) -> ReductionOp {
    use ReductionOp::*;
    match (op, ty.scalar()) {
        (Sum | Max | BitOr, Some(Scalar::Bool)) => Or,
        (Product | Min | BitAnd, Some(Scalar::Bool)) => And,
        _ => op,
    }
}

pub fn identity(op: ReductionOp, ty: &Type) -> Expr {
    use ReductionOp::*;
    let scalar = ty.scalar().unwrap_or(Scalar::Double);
    let value = match op {
        Sum | BitOr | BitXor | Or => build::int(0),
        Product | And => build::int(1),
        BitAnd => build::int(scalar.wrap(-1)),
        Max if scalar.is_float() => build::expr(ExprKind::Float(f64::NEG_INFINITY), scalar),
        Min if scalar.is_float() => build::expr(ExprKind::Float(f64::INFINITY), scalar),
        Max => build::int(scalar.limits().0),
        Min => build::int(scalar.limits().1),
    };
    build::convert(value, ty.clone())
}

/// `target = target op value;`
pub fn combine(op: ReductionOp, target: Expr, value: Expr) -> Stmt {
    let is_max = op == ReductionOp::Max;
    let combined = match op.operator() {
        Some(operator) if operator.is_logical() => build::binary(operator, target.clone(), value),
        Some(operator) => return build::update(operator, target, value),
        None if target.ty.is_float() => {
            let function = Builtin::Math(if is_max { Math::Fmax } else { Math::Fmin });
            build::expr(ExprKind::Builtin(function, vec![target.clone(), value]), target.ty.unqualified())
        }
        None => build::extreme(if is_max { Builtin::Max } else { Builtin::Min }, target.clone(), value),
    };
    build::assign(target, combined)
}

pub fn noun(op: ReductionOp) -> &'static str {
    match op {
        ReductionOp::Sum => "sum",
        ReductionOp::Product => "product",
        ReductionOp::Max => "maximum",
        ReductionOp::Min => "minimum",
        ReductionOp::BitAnd | ReductionOp::BitOr | ReductionOp::BitXor => "mask",
        ReductionOp::And | ReductionOp::Or => "vote",
    }
}

/// Makes every use of an array atomic, if each is an update that can be.
fn make_updates_atomic(steps: &mut Vec<Step>, array: &Expr) -> bool {
    let uses_array = |expr: &Expr| expr.any(&mut |part| part == array);
    let mut changed = steps.clone();
    let mut all_are_atomic = true;
    plan::for_each_statement_mut(&mut changed, &mut |root| {
        root.walk_mut(&mut |stmt| {
            if stmt.expressions().into_iter().any(uses_array) {
                loops::make_atomic(stmt);
                all_are_atomic &= matches!(&stmt.kind, StmtKind::Atomic(atomic) if uses_array(&atomic.target));
            }
        });
    });
    if all_are_atomic {
        *steps = changed;
    }
    all_are_atomic
}
