//! Crowded atomics. Each work-group counts into its own copy of a small array, in local memory, and adds that to the
//! real one at the end.

use super::bind::Draft;
use super::loops::Candidate;
use super::region::Scheduler;
use super::space::{self, Space};
use super::{frame, items, reduction, sections};
use crate::plan::{Among, Flow, Grid, KernelOp};
use crate::program::{
    AtomicChange, BinaryOp, Builtin, DataClause, Expr, ExprKind, ReductionOp, Scalar, Stmt, StmtKind, Type, Var, build,
};

/// The size of the local copy, in bytes. It leaves room for several work-groups on a multiprocessor.
const COPY_SIZE: u64 = 16 << 10;

/// A work-group takes at least this many iterations, and a launch has at most this many work-groups.
const SHORTEST_RUN: i128 = 8192;
const MOST_GROUPS: i128 = 4096;

/// An array that a loop touches only by atomic updates whose order does not matter.
pub struct Counters {
    array: Var,
    op: BinaryOp,
    /// The elements `array[0:length]`.
    length: Expr,
    capacity: i128,
}

impl Scheduler<'_> {
    pub fn counters(&self, chain: &[Candidate]) -> Option<Counters> {
        let [level] = chain else { return None };
        let mut updates = Vec::new();
        level.body.walk(&mut |stmt| updates.extend(update_in(stmt)));
        let &(array, op, _) = updates.first()?;
        updates.retain(|(other, ..)| *other == array);

        let effects = self.facts.effects(level.body);
        let is_update = |place: &Expr| updates.iter().any(|&(.., updated)| updated == place);
        let base = &effects.accesses.iter().find(|access| is_update(&access.place))?.base;
        let mut uses = 0;
        count_uses(level.body, array, &mut uses);
        let is_alone = uses == updates.len()
            && effects.accesses.iter().all(|access| access.base != *base || is_update(&access.place));

        let value = build::var(array);
        // People write `present(a[0:1])` for arrays of any length, so only a clause that allocates is believed.
        let clauses = self.directives.iter().flat_map(|directive| directive.data_sections());
        let allocated = clauses.filter(|(clause, section)| section.base == value && *clause != DataClause::Present);
        let range = allocated.filter_map(|(_, section)| section.ranges.first()).next();
        let from_zero = range.filter(|range| range.first.as_ref().is_none_or(|first| first.int_value() == Some(0)));
        let length = sections::length(&value).filter(|_| array.ty.is_array()).or_else(|| from_zero?.count.clone())?;
        let element_size = self.unit.size_of(array.ty.element()?).filter(|size| matches!(size, 4 | 8))?;
        let capacity = i128::from(COPY_SIZE / element_size);
        let is_fit = is_alone
            && updates.iter().all(|&(_, other, _)| other == op)
            && level.is_simple()
            && level.facts.last_values.is_empty()
            && self.environment.outer.contains(array)
            && !self.private_to_all(chain, true).contains(array)
            && self.environment.host_can_compute(&length)
            && !(array.ty.is_pointer() && self.is_ever_assigned(array))
            && !length.any(&mut |expr| expr.as_var().is_some_and(|var| self.is_ever_assigned(var)));
        is_fit.then(|| Counters { array: array.clone(), op, length, capacity })
    }

    pub fn with_local_counters(
        &mut self,
        mut draft: Draft,
        level: &Candidate,
        counters: &Counters,
        trips: Expr,
    ) -> Draft {
        let Counters { array, op, length, capacity } = counters;
        let element = array.ty.element().unwrap_or(&array.ty);
        let capacity = length.int_value().filter(|_| !self.unit.text.uses_user_macro(length.span)).unwrap_or(*capacity);
        let local = self.names.fresh(&format!("group_{}", array.name), frame::array_of(element, &[capacity]));
        let length = self.pass_value(&mut draft, &format!("{}_length", array.name), length.clone());
        let neutral =
            reduction::identity(if *op == BinaryOp::BitAnd { ReductionOp::BitAnd } else { ReductionOp::Sum }, element);

        let [run, bin] = [("run", Scalar::Long), ("bin", Scalar::Int)].map(|(stem, ty)| self.names.fresh(stem, ty));
        let cell = |array: &Var| build::index(build::var(array), build::var(&bin));
        let for_each_bin =
            |work: Stmt| Space::up_to(&bin, length.clone()).spread(Among::Lanes, vec![Flow::Plain(work)]);
        let mut flush = build::update(*op, cell(array), cell(&local));
        super::loops::make_atomic(&mut flush);
        let flush = build::when(build::binary(BinaryOp::Ne, cell(&local), neutral.clone()), flush);

        let mut body = level.body.clone();
        body.replace(&mut |expr| (expr.as_var() == Some(array)).then(|| build::var(&local)));
        let private = self.private_to_all(std::slice::from_ref(level), true);
        let body = self.declare_private(&mut draft, level, &private, items::plain(body.as_slice()));

        // Each work-group takes one run of neighbouring iterations.
        let wanted =
            build::extreme(Builtin::Min, space::divided_up(trips, build::int(SHORTEST_RUN)), build::int(MOST_GROUPS));
        let count = build::extreme(Builtin::Max, wanted, build::int(1));
        let runs = self.pass_value(&mut draft, "runs", count);
        let mut space = self.space(std::slice::from_ref(level));
        let [run_length, start] =
            ["run_length", "run_start"].map(|stem| self.names.fresh(stem, Type::from(Scalar::Long).constant()));
        let total = space::at_least_zero(space::difference(space.end.clone(), &space.first));
        let rounded =
            build::mul(space::divided_up(total.clone(), build::mul(runs.clone(), build::int(256))), build::int(256));
        let from = build::extreme(Builtin::Min, build::mul(build::var(&run), build::var(&run_length)), total.clone());
        let to = build::extreme(Builtin::Min, build::add(build::var(&start), build::var(&run_length)), total);
        let at = |offset: Expr| build::convert(build::add(space.first.clone(), offset), space.counter.ty.clone());
        (space.first, space.end) = (at(build::var(&start)), at(to));
        let steps = vec![
            Flow::Plain(build::declare(&run_length, Some(rounded))),
            Flow::Plain(build::declare(&start, Some(from))),
            for_each_bin(build::assign(cell(&local), neutral)),
            Flow::Op(KernelOp::Barrier),
            space.spread(Among::Lanes, body),
            Flow::Op(KernelOp::Barrier),
            for_each_bin(flush),
        ];
        draft.body = vec![Space::up_to(&run, runs.clone()).spread(Among::Teams, steps)];
        draft.grid = Grid::Groups { count: runs.clone(), size: 256 };
        draft.summary = format!(
            "a work-item per {}, and each work-group counts into its own {} in local memory",
            level.counted.counter.name, array.name
        );
        draft.shared = vec![local];
        draft
    }

    /// A clause's section is only still right if its variables have kept their values.
    fn is_ever_assigned(&self, var: &Var) -> bool {
        let clause = self.directives[0].span;
        let changes = |body: &Stmt, expr: &Expr| {
            let may_follow = expr.span.start > clause.start || var.is_global() && !body.span.contains(clause);
            may_follow && expr.written_place().and_then(Expr::as_var) == Some(var)
                || matches!(&expr.kind, ExprKind::AddressOf(place) if place.as_var() == Some(var))
        };
        let mut bodies = self.unit.functions.iter().flat_map(|function| &function.body);
        bodies.any(|body| body.any_expression(&mut |expr| changes(body, expr)))
    }
}

impl Counters {
    /// The host's test that the array fits in local memory.
    pub fn fit(&self) -> Expr {
        build::binary(BinaryOp::Le, self.length.clone(), build::int(self.capacity))
    }
}

/// The array, the operator that combines its copies, and the element, of an atomic update that nothing observes.
fn update_in(stmt: &Stmt) -> Option<(&Var, BinaryOp, &Expr)> {
    let StmtKind::Atomic(atomic) = &stmt.kind else { return None };
    let (AtomicChange::Combine { op, via, is_reversed, .. }, None, ExprKind::Index(array, _)) =
        (&atomic.change, &atomic.capture, &atomic.target.kind)
    else {
        return None;
    };
    let op = match op {
        BinaryOp::Sub if !is_reversed => BinaryOp::Add,
        BinaryOp::Add | BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor => *op,
        _ => return None,
    };
    (via.is_float() == atomic.target.ty.is_float() && atomic.target.ty.scalar().is_some()).then_some((
        array.as_var()?,
        op,
        &atomic.target,
    ))
}

/// An atomic's plain form repeats its expressions, so it does not count.
fn count_uses(stmt: &Stmt, array: &Var, uses: &mut usize) {
    stmt.expressions()
        .into_iter()
        .for_each(|expr| expr.walk(&mut |inner| *uses += usize::from(inner.as_var() == Some(array))));
    if !matches!(stmt.kind, StmtKind::Atomic(_)) {
        stmt.children().into_iter().for_each(|child| count_uses(child, array, uses));
    }
}
