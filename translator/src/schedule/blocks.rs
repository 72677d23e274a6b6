//! Packs 8- and 16-bit data. A lane that takes one such element at a time uses a fraction of each word that it moves,
//! so it takes a block of neighbouring iterations instead:
//!
//! ```text
//! for (i) out[i] = in[i] + 1;
//! for (block) { load in_block; for (u < 16) out_block[u] = in_block[u] + 1; store out_block; }
//! ```

use super::loops::reads_memory;
use super::private::count_between;
use super::region::Scheduler;
use super::space::{self, Space};
use super::{Schedule, frame, jumps, reuse};
use crate::plan::{self, Among, Flow, Step};
use crate::program::{BinaryOp, Builtin, Expr, ExprKind, Math, Scalar, Stmt, StmtKind, TypeKind, Var, build};

/// The iterations in a block.
const LENGTH: i128 = 16;

impl Scheduler<'_> {
    /// Spreads a loop over neighbouring lanes, in blocks where that pays. `size` is the guess at its trip count.
    pub fn spread_over_lanes(&mut self, space: Space, among: Among, body: Vec<Step>, size: &mut Option<Expr>) -> Step {
        let is_short = size.as_ref().and_then(Expr::int_value).is_some_and(|size| size < 64 * LENGTH);
        let is_plain = space.prologue.is_empty() && body.iter().all(|step| matches!(step, Flow::Plain(_)));
        let code = plan::as_serial(&body);
        let places = if is_plain && !is_short { self.packable(&code, &space.counter) } else { Vec::new() };
        if places.is_empty() || self.options.schedule == Schedule::Direct {
            return space.spread(among, body);
        }
        *size = size.take().map(|size| space::divided_up(size, build::int(LENGTH)));

        let Space { counter, first, end, span, .. } = space;
        let mut fresh = |suffix: &str, ty| self.names.fresh(&format!("{}_{suffix}", counter.name), ty);
        let (block, start) = (fresh("block", counter.ty.unqualified()), fresh("start", counter.ty.clone().constant()));
        let offset = fresh("offset", Scalar::Int.into());
        let (mut whole, mut stores, mut packed) = (Vec::new(), Vec::new(), code.clone());
        for (place, is_read, is_written) in places {
            let array =
                self.names.fresh(&format!("{}_block", self.stem_of(&place)), frame::array_of(&place.ty, &[LENGTH]));
            let memory = frame::substituted(&place, &counter, build::var(&start));
            let copy = |which| {
                let call = ExprKind::Builtin(which, vec![build::var(&array), memory.clone()]);
                build::stmt(StmtKind::Expr(build::expr(call, TypeKind::Void)))
            };
            whole.push(build::declare(&array, None));
            whole.extend(is_read.then(|| copy(Builtin::LoadBlock)));
            stores.extend(is_written.then(|| copy(Builtin::StoreBlock)));
            packed.replace(&mut |expr| (*expr == place).then(|| build::index(build::var(&array), build::var(&offset))));
        }
        let mut packed = packed.as_slice().to_vec();
        for stmt in &mut packed {
            if let Some((total, term)) = small_sum(stmt, &code) {
                let sum = self.names.fresh(&format!("{}_block", total.name), Scalar::Int);
                whole.push(build::declare(&sum, Some(build::int(0))));
                stores.push(build::update(BinaryOp::Add, build::var(&total), build::var(&sum)));
                *stmt = build::update(BinaryOp::Add, build::var(&sum), term);
            }
        }
        if build::block(packed.clone()).free_variables().used.contains(&counter) {
            packed.insert(0, build::declare(&counter, Some(build::add(build::var(&start), build::var(&offset)))));
        }
        whole.push(count_between(&offset, build::int(0), build::int(LENGTH), build::block(packed)));
        whole.append(&mut stores);

        let is_whole = build::binary(BinaryOp::Ge, build::sub(end.clone(), build::var(&start)), build::int(LENGTH));
        let rest = count_between(&counter, build::var(&start), end.clone(), code);
        let choice = StmtKind::If(is_whole, Box::new(build::block(whole)), Some(Box::new(build::block(vec![rest]))));
        let blocks = space::divided_up(space::at_least_zero(space::difference(end, &first)), build::int(LENGTH));
        let at = build::add(first, build::mul(build::var(&block), build::int(LENGTH)));
        let body = [build::declare(&start, Some(at)), build::stmt(choice)].map(Flow::Plain);
        Space { span, ..Space::up_to(&block, blocks) }.spread(among, body.into())
    }

    /// The narrow elements that every iteration reads or writes, each next to that of the iteration before.
    fn packable(&self, body: &Stmt, counter: &Var) -> Vec<(Expr, bool, bool)> {
        let free = body.free_variables();
        let is_packable = |place: &Expr| {
            let is_fixed =
                |var: &Var| free.used.contains(var) && (var.ty.is_aggregate() || !free.written.contains(var));
            matches!(&place.kind, ExprKind::Index(base, index)
                if !base.mentions(counter) && reuse::slope(index, counter) == Some(1) && !index.any(&mut reads_memory))
                && place.ty.scalar().is_some_and(|scalar| scalar.size() < 4)
                && place.enclosing_var().is_none_or(|var| self.environment.is_on_device(var))
                && !place
                    .any(&mut |expr| expr.written_place().is_some() || expr.as_var().is_some_and(|var| !is_fixed(var)))
        };
        // A block is read before any of it is written, so only the last statement may store.
        let Some((last, earlier)) = body.as_slice().split_last() else { return Vec::new() };
        let is_own = |place: &Expr| {
            place.as_var().is_some() || place.enclosing_var().is_some_and(|var| !free.used.contains(var))
        };
        let stores = |expr: &Expr| expr.written_place().is_some_and(|place| !is_own(place)) || expr.passes_pointer();
        let is_simple = !earlier.iter().any(|stmt| stmt.any_expression(&mut |expr| stores(expr)))
            && !body.any(&mut |stmt| matches!(stmt.kind, StmtKind::Loop(..) | StmtKind::Labelled(..)))
            && !body.any_expression(&mut |expr| matches!(expr.kind, ExprKind::AddressOf(_)));
        let store = match &last.kind {
            _ if !is_simple => return Vec::new(),
            StmtKind::Expr(expr) if !expr.operands().iter().any(|operand| operand.any(&mut |inner| stores(inner))) => {
                Some(expr)
            }
            StmtKind::Atomic(_) => None,
            _ if last.any_expression(&mut |expr| stores(expr)) => return Vec::new(),
            _ => None,
        };
        let stored = store.and_then(Expr::written_place);
        let atomic = if let StmtKind::Atomic(atomic) = &last.kind { Some(&atomic.target) } else { None };

        let mut uses: Vec<&Expr> = Vec::new();
        body.walk_expressions(&mut |expr| uses.extend(is_packable(expr).then_some(expr)));
        let mut places: Vec<(Expr, bool, bool)> = Vec::new();
        for &place in &uses {
            let is_written = stored == Some(place);
            let is_only_assigned = is_written
                && store.is_some_and(|store| matches!(store.kind, ExprKind::Assign(..)))
                && uses.iter().filter(|other| **other == place).count() == 1;
            let is_sure = reuse::is_always_read(body, place) && (!is_written || jumps::leaving(body).is_empty());
            if is_sure && atomic != Some(place) && places.iter().all(|(known, ..)| known != place) {
                places.push((place.clone(), !is_only_assigned, is_written));
            }
        }
        // Wider data that moves with the loop would no longer be read by neighbouring lanes.
        let is_wide = |expr: &Expr| {
            matches!(&expr.kind, ExprKind::Index(_, index) if !matches!(reuse::slope(index, counter), None | Some(0)))
                && expr.ty.scalar().is_none_or(|scalar| scalar.size() >= 4)
        };
        if body.any_expression(&mut |expr| is_wide(expr)) { Vec::new() } else { places }
    }
}

/// The variable and the term of a 64-bit `total += term;` whose terms a block can add up in an `int`.
fn small_sum(stmt: &Stmt, body: &Stmt) -> Option<(Var, Expr)> {
    let StmtKind::Expr(Expr { kind: ExprKind::Update { op: BinaryOp::Add, target, value, via }, .. }) = &stmt.kind
    else {
        return None;
    };
    let (total, ExprKind::Convert(term)) = (target.as_var()?, &value.kind) else { return None };
    let mut uses = 0;
    body.walk_expressions(&mut |expr| uses += usize::from(expr.as_var() == Some(total)));
    let is_wide = via.is_integer() && via.scalar()?.size() == 8 && total.ty == *via;
    let is_small = term.ty.scalar()?.promoted() == Scalar::Int && magnitude(term)? * LENGTH <= i32::MAX.into();
    (is_wide && is_small && uses == 1 && body.free_variables().used.contains(total))
        .then(|| (total.clone(), Expr::clone(term)))
}

/// A bound on the absolute value of an `int` or a narrower integer.
fn magnitude(expr: &Expr) -> Option<i128> {
    let scalar = expr.ty.scalar().filter(|scalar| *scalar <= Scalar::Int)?;
    match &expr.kind {
        _ if scalar < Scalar::Int => Some(1 << (8 * scalar.size())),
        ExprKind::Convert(operand) => magnitude(operand),
        ExprKind::Builtin(Builtin::Math(Math::Abs), operand) => magnitude(&operand[0]),
        ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, left, right) => Some(magnitude(left)? + magnitude(right)?),
        ExprKind::Binary(BinaryOp::Mul, left, right) => Some(magnitude(left)? * magnitude(right)?),
        ExprKind::Binary(op, ..) if op.is_comparison() || op.is_logical() => Some(1),
        _ => None,
    }
    .filter(|&bound| bound <= i32::MAX.into())
}
