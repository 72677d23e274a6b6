//! Finds the loads of a sweep that the work-items of a group have in common, and the shape of tile that shares them.

use super::jumps;
use super::loops::reads_memory;
use super::region::Scheduler;
use super::sweep::Sweep;
use crate::analysis::Stride;
use crate::program::{BinaryOp, Expr, ExprKind, Stmt, StmtKind, Type, UnaryOp, Var};

/// What a tile may take of a work-group's local memory, which is at least 32 KiB, in bytes.
const LOCAL_MEMORY: u64 = 30 << 10;

/// What a work-item's results may take of its registers, in bytes.
const REGISTERS: u64 = 512;

pub struct Reuse {
    /// One or two, and the last has the neighbouring lanes.
    pub axes: Vec<Axis>,
    pub loads: Vec<Load>,
    /// Loads that do not move with the inner loop, which each iteration can keep in a register.
    pub invariants: Vec<Expr>,
    /// How many iterations of the inner loop are staged at a time.
    pub depth: i128,
    /// How much the inner loop's first and end grow with the counter of a tile that has one axis.
    pub slopes: [i128; 2],
}

#[derive(Clone, Copy)]
pub struct Axis {
    /// The loop's position in the chain.
    pub level: usize,
    pub lanes: i128,
    /// How many iterations each lane has.
    pub cells: i128,
}

pub struct Load {
    pub place: Expr,
    pub pattern: Pattern,
}

/// What a load's address depends on, besides the inner counter `k`.
#[derive(Clone, Copy, PartialEq)]
pub enum Pattern {
    /// Nothing: `x[k]`.
    Common,
    /// One axis of two: `a[i][k]`. `runs_along_k` says which way its memory is contiguous.
    Panel { axis: usize, runs_along_k: bool },
    /// The only axis, as `i + k` (a sign of 1) or `i - k` (-1).
    Window { sign: i128 },
}

impl Scheduler<'_> {
    /// `None` unless every load that moves with the inner loop can be shared.
    pub fn reuse(&self, sweep: &Sweep) -> Option<Reuse> {
        let (places, invariants) = self.loads(sweep)?;
        let lanes = self.best_for_lanes(sweep.chain);
        let counter = |level: usize| &sweep.chain[level].counted.counter;
        let shares_with_lanes = |&level: &usize| {
            level != lanes
                && !places.iter().any(|place| place.mentions(counter(level)) && place.mentions(counter(lanes)))
        };
        let levels = match sweep.chain.len() {
            1 => vec![0],
            count => vec![(0..count).rev().find(shares_with_lanes)?, lanes],
        };
        let counters: Vec<_> = levels.iter().map(|&level| counter(level)).collect();
        let [first, end] = [&sweep.first, &sweep.end].map(|bound| {
            let is_usable = self.depends_only_on(sweep, bound, if counters.len() == 1 { &counters } else { &[] });
            slope(bound, counters[0]).filter(|slope| is_usable && slope.abs() <= 1)
        });
        let slopes = [first?, end?];
        let loads = places
            .into_iter()
            .map(|place| Some(Load { pattern: self.pattern(sweep, &place, &counters, slopes)?, place }));
        let loads: Vec<_> = loads.collect::<Option<_>>()?;

        let has_window = loads.iter().any(|load| matches!(load.pattern, Pattern::Window { .. }));
        let has_idle_cells =
            has_window || !self.can_slice(sweep) && !sweep.before.iter().all(|stmt| self.is_pure(sweep, stmt));
        // A tile that is not sliced loads and stores each target, whatever the inner loop does.
        let mut targets = sweep.inner.facts.reductions.iter().map(|reduction| &reduction.target);
        let is_touched = |target: &Expr| target.as_var().is_some() || is_always_read(&sweep.body, target);
        let keeps_targets = self.can_slice(sweep) || targets.all(is_touched);
        if loads.is_empty() || !keeps_targets || has_idle_cells && !takes_any_values(&sweep.body) {
            return None;
        }
        let carried =
            sweep.body.free_variables().used.into_iter().filter(|var| {
                sweep.private.contains(var) && !sweep.inner_private.contains(var) && var != sweep.counter()
            });
        let in_memory = sweep
            .inner
            .facts
            .reductions
            .iter()
            .map(|reduction| &reduction.target)
            .filter(|target| target.as_var().is_none());
        let invariants = if levels.len() == 1 { invariants } else { Vec::new() };
        let size = |ty: &Type| self.unit.size_of(ty).unwrap_or(8).max(4);
        let cell_size =
            carried.map(|var| size(&var.ty)).chain(in_memory.map(|target| size(&target.ty))).sum::<u64>().max(4);
        let cells = 1 << (REGISTERS / cell_size).clamp(1, 64).ilog2();
        let axis = |level, lanes, cells| Axis { level, lanes, cells };
        let (axes, deepest) = match levels[..] {
            // Lanes that step through a window by an odd count of words fall in different banks.
            [only] if has_window => (vec![axis(only, 128, (cells / 8).max(2) + 1)], 32),
            [only] => (vec![axis(only, 128, cells.min(4))], 128),
            _ => (vec![axis(levels[0], 16, cells.min(8)), axis(lanes, 16, (cells / 8).max(1))], 16),
        };
        let mut reuse = Reuse { axes, loads, invariants, depth: deepest, slopes };
        let bytes = |reuse: &Reuse| -> u64 {
            reuse
                .loads
                .iter()
                .map(|load| size(&load.place.ty) * reuse.shape(load).iter().product::<i128>() as u64)
                .sum()
        };
        while bytes(&reuse) > LOCAL_MEMORY {
            reuse.depth = Some(reuse.depth / 2).filter(|&depth| depth >= 4)?;
        }
        Some(reuse)
    }

    fn pattern(&self, sweep: &Sweep, place: &Expr, counters: &[&Var], slopes: [i128; 2]) -> Option<Pattern> {
        let axes: Vec<_> = (0..counters.len()).filter(|&axis| place.mentions(counters[axis])).collect();
        match (&axes[..], counters, &place.kind) {
            ([], ..) => Some(Pattern::Common),
            (&[axis], [_, _], _) => {
                let stride = |counter: &Var| {
                    let accesses = self.facts.effects(sweep.inner.body).accesses;
                    let access = accesses.iter().find(|access| access.place.span.contains(place.span));
                    match access.map(|access| self.facts.stride(access, counter)) {
                        Some(Stride::Bytes(bytes)) => bytes,
                        _ => u64::MAX,
                    }
                };
                Some(Pattern::Panel { axis, runs_along_k: stride(sweep.counter()) < stride(counters[axis]) })
            }
            (_, &[counter], ExprKind::Index(base, index))
                if !base.mentions(counter) && !base.mentions(sweep.counter()) =>
            {
                let sign = slope(index, counter)? * slope(index, sweep.counter())?;
                // Then a bound holds all along a diagonal of the tile, or nowhere on it.
                (sign.abs() == 1 && slopes.iter().all(|&slope| slope == 0 || slope == -sign))
                    .then_some(Pattern::Window { sign })
            }
            _ => None,
        }
    }

    /// The places that the inner loop reads: those that move with it, and the numbers that do not. `None` if one cannot
    /// be read ahead of time.
    fn loads(&self, sweep: &Sweep) -> Option<(Vec<Expr>, Vec<Expr>)> {
        let counters: Vec<_> = sweep.counters().collect();
        let (mut places, mut invariants, mut is_possible) = (Vec::new(), Vec::new(), true);
        let declared_inside = |var: &Var| sweep.body.any(&mut |stmt| stmt.declared_variables().contains(var));
        let is_own =
            |var: &Var| sweep.private.contains(var) || sweep.inner_private.contains(var) || declared_inside(var);
        sweep.body.clone().replace(&mut |expr| {
            let is_memory = matches!(expr.kind, ExprKind::Index(..) | ExprKind::Deref(_) | ExprKind::Member(..))
                && !expr.enclosing_var().is_some_and(is_own);
            is_possible &= expr.addressed_place().is_none_or(|place| place.enclosing_var().is_some_and(is_own));
            is_possible &= !expr.passes_pointer();
            if !is_memory {
                return None;
            }
            // A small struct is staged whole, since its members are mostly read together.
            let mut place = expr;
            while let ExprKind::Member(record, _) = &place.kind
                && matches!(record.kind, ExprKind::Index(..))
                && self.unit.size_of(&record.ty).is_some_and(|size| size <= 32)
            {
                place = record;
            }
            is_possible &= self.depends_only_on(sweep, place, &counters) && place.ty.element().is_none();
            if place.mentions(sweep.counter()) && !places.contains(place) {
                places.push(place.clone());
            }
            let is_invariant =
                !place.mentions(sweep.counter()) && expr.ty.is_arithmetic() && !sweep.inner.reduces(expr);
            if is_invariant && !invariants.contains(expr) {
                invariants.push(expr.clone());
            }
            Some(expr.clone())
        });
        let is_in_range = |place: &Expr| {
            let is_indirect = matches!(&place.kind, ExprKind::Index(_, index) if index.any(&mut reads_memory));
            is_always_read(&sweep.body, place) || !is_indirect && has_no_range_test(&sweep.body, &counters, &is_own)
        };
        invariants.retain(|place| is_in_range(place));
        (is_possible && places.iter().all(is_in_range)).then_some((places, invariants))
    }
}

impl Reuse {
    /// The lengths of the local array that holds a load's values.
    pub fn shape(&self, load: &Load) -> Vec<i128> {
        match load.pattern {
            Pattern::Common => vec![self.depth],
            // The extra column keeps the lanes that store a row of memory from meeting in one bank.
            Pattern::Panel { axis, runs_along_k } => {
                vec![self.depth, self.axes[axis].length() + i128::from(runs_along_k)]
            }
            Pattern::Window { .. } => vec![self.axes[0].length() + self.depth - 1],
        }
    }

    pub fn lanes(&self) -> i128 {
        self.axes.iter().map(|axis| axis.lanes).product()
    }

    pub fn has_window(&self) -> bool {
        self.loads.iter().any(|load| matches!(load.pattern, Pattern::Window { .. }))
    }
}

impl Axis {
    pub fn length(self) -> i128 {
        self.lanes * self.cells
    }
}

/// How much an integer expression grows when `counter` grows by one, if that is a plain constant.
pub fn slope(expr: &Expr, counter: &Var) -> Option<i128> {
    match &expr.kind {
        _ if !expr.mentions(counter) => Some(0),
        ExprKind::Var(_) => Some(1),
        ExprKind::Convert(operand) if expr.ty.scalar() >= operand.ty.scalar() && expr.ty.is_integer() => {
            slope(operand, counter)
        }
        ExprKind::Unary(UnaryOp::Negate, operand) => Some(-slope(operand, counter)?),
        ExprKind::Binary(BinaryOp::Add, left, right) => Some(slope(left, counter)? + slope(right, counter)?),
        ExprKind::Binary(BinaryOp::Sub, left, right) => Some(slope(left, counter)? - slope(right, counter)?),
        _ => None,
    }
}

/// Whether the code neither traps nor hangs on arbitrary numbers.
fn takes_any_values(body: &Stmt) -> bool {
    let is_risky = |expr: &Expr| match &expr.kind {
        ExprKind::Binary(op, _, divisor) | ExprKind::Update { op, value: divisor, .. } => {
            matches!(op, BinaryOp::Div | BinaryOp::Rem) && divisor.ty.is_integer() && divisor.int_value().is_none()
        }
        ExprKind::Index(array, index) => array.enclosing_var().is_some() && index.any(&mut reads_memory),
        kind => matches!(kind, ExprKind::Call(..)),
    };
    !body.any(&mut |stmt| matches!(stmt.kind, StmtKind::Loop(..))) && !body.any_expression(&mut |expr| is_risky(expr))
}

pub fn is_always_read(body: &Stmt, place: &Expr) -> bool {
    fn reads(expr: &Expr, place: &Expr) -> bool {
        let sure = match &expr.kind {
            ExprKind::Conditional(..) | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..) => 1,
            _ => usize::MAX,
        };
        expr == place || expr.operands().into_iter().take(sure).any(|operand| reads(operand, place))
    }
    let statements = body.as_slice();
    let reached =
        statements.iter().position(|stmt| !jumps::leaving(stmt).is_empty()).map_or(statements.len(), |last| last + 1);
    statements[..reached].iter().flat_map(Stmt::expressions).any(|expr| reads(expr, place))
}

/// Whether no condition could be what keeps a subscript in range or a pointer valid: each that guards a load compares
/// real numbers that the loop computed, or tests `i != j`.
fn has_no_range_test(body: &Stmt, counters: &[&Var], is_own: &impl Fn(&Var) -> bool) -> bool {
    let mut conditions = Vec::new();
    body.walk(&mut |stmt| {
        let guards = stmt
            .children()
            .iter()
            .any(|child| child.any_expression(&mut reads_memory) || !jumps::leaving(child).is_empty());
        conditions.extend(stmt.expressions().into_iter().filter(|_| guards));
    });
    body.walk_expressions(&mut |expr| {
        if let ExprKind::Conditional(condition, ..) | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, condition, _) =
            &expr.kind
            && expr.operands()[1..].iter().any(|guarded| guarded.any(&mut reads_memory))
        {
            conditions.push(condition);
        }
    });
    let is_counter = |expr: &Expr| expr.unconverted().as_var().is_some_and(|var| counters.contains(&var));
    while let Some(condition) = conditions.pop() {
        let is_computed = condition.any(&mut |expr| reads_memory(expr) || expr.as_var().is_some_and(is_own));
        match &condition.kind {
            ExprKind::Binary(op, left, right) if op.is_logical() => conditions.extend([&**left, right]),
            ExprKind::Binary(BinaryOp::Eq | BinaryOp::Ne, left, right) if is_counter(left) && is_counter(right) => {}
            ExprKind::Binary(op, left, _) if op.is_comparison() && left.ty.is_float() && is_computed => {}
            _ => return false,
        }
    }
    true
}
