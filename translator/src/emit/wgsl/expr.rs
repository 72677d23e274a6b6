//! Expressions. WGSL's have no side effects but calls, so printing one writes the statements that must run first, and
//! returns the value that remains.

use super::arithmetic::{Addend, fuse};
use super::bytes::{encode, field_of};
use super::place::{At, Place};
use super::printer::Printer;
use super::types::repr_of;
use super::value::{Repr, Value};
use crate::plan::Grid;
use crate::program::{BinaryOp, BitField, Builtin, Expr, ExprKind, Math, Scalar, Type, TypeKind, UnaryOp, build};

impl Printer<'_> {
    pub fn value(&mut self, expr: &Expr) -> Value {
        let repr = repr_of(&expr.ty);
        self.at(expr.span, |this| match &expr.kind {
            _ if matches!(expr.ty.kind, TypeKind::Opaque(_)) => Value::new(this.type_name(&expr.ty), Repr::I32),
            ExprKind::Int(value) => Value::int(*value, repr),
            ExprKind::Float(value) => Value::float(*value, repr),
            ExprKind::Imaginary(value) => {
                Value::call_typed(repr.name(), &[0.0, *value].map(|part| Value::float(part, repr.part())), repr)
            }
            ExprKind::String(bytes) => this.string(bytes, &expr.ty),
            ExprKind::Aggregate(items) => this.initialiser(items, &expr.ty),
            ExprKind::Var(_) | ExprKind::Index(..) | ExprKind::Deref(_) | ExprKind::Member(..) => {
                let place = this.place(expr);
                this.load(&place)
            }
            ExprKind::AddressOf(operand) => this.address(operand),
            ExprKind::Convert(operand) if operand.ty.is_array() => {
                let pointer = this.address(operand);
                this.convert(pointer, &operand.ty.pointer_to(), &expr.ty)
            }
            ExprKind::Convert(operand) => {
                let value = this.value(operand);
                this.convert(value, &operand.ty, &expr.ty)
            }
            _ if is_test(expr) => this.condition(expr).cast(repr),
            ExprKind::Unary(UnaryOp::Negate, operand) => this.value(operand).negate(),
            ExprKind::Unary(UnaryOp::Complement, operand) if repr.is_complex() => {
                Value::call(&format!("conj_{}", repr.name()), &[this.value(operand)], repr)
            }
            ExprKind::Unary(UnaryOp::Complement, operand) => this.value(operand).invert(),
            ExprKind::Unary(_, operand) => this.value(operand),
            ExprKind::Binary(op, left, right) => this.binary(*op, left, right),
            ExprKind::Assign(..) | ExprKind::Update { .. } | ExprKind::Step { .. } => {
                this.assignment(expr, true).expect("the value was asked for")
            }
            ExprKind::Conditional(condition, then, otherwise) => this.conditional(condition, then, otherwise),
            ExprKind::Comma(first, second) => {
                this.effect(first);
                this.value(second)
            }
            ExprKind::Call(callee, arguments) => this.call(callee, arguments, &expr.ty),
            ExprKind::Builtin(builtin, arguments) => this.builtin(*builtin, arguments, repr),
            ExprKind::Function(_) => this.refuse("a pointer to a function"),
            ExprKind::Opaque(what, _) => this.refuse(format!("`{what}`")),
        })
    }

    /// A scalar expression as a `bool`.
    pub fn condition(&mut self, expr: &Expr) -> Value {
        self.at(expr.span, |this| match &expr.kind {
            ExprKind::Unary(UnaryOp::Not, operand) => this.condition(operand).invert(),
            ExprKind::Binary(op, left, right) if op.is_logical() => this.short_circuit(*op, left, right),
            ExprKind::Binary(op, left, right) if op.is_comparison() => {
                let (a, b) = this.operands(left, right);
                this.compare(*op, a, b, &left.ty)
            }
            _ => {
                let value = this.value(expr);
                this.truth(value, &expr.ty)
            }
        })
    }

    /// Prints an expression whose value is not used.
    pub fn effect(&mut self, expr: &Expr) {
        self.at(expr.span, |this| match &expr.kind {
            ExprKind::Builtin(Builtin::LoadBlock, pair) => this.load_block(&pair[0], &pair[1]),
            ExprKind::Builtin(Builtin::StoreBlock, pair) => this.store_block(&pair[0], &pair[1]),
            _ if !has_effect(expr) => {}
            ExprKind::Assign(..) | ExprKind::Update { .. } | ExprKind::Step { .. } => {
                let fused = this.body.fuses;
                this.body.fuses |= is_accumulation(expr) && this.may_fuse();
                this.assignment(expr, false);
                this.body.fuses = fused;
            }
            ExprKind::Call(..) => {
                let call = this.value(expr);
                this.line(format!("{call};"));
            }
            ExprKind::Binary(op, left, right) if op.is_logical() => {
                let left = this.condition(left);
                let right = this.scope(|this| this.effect(right));
                this.branch(&if *op == BinaryOp::And { left } else { left.invert() }, right, Vec::new());
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                let condition = this.condition(condition);
                let [then, otherwise] = [then, otherwise].map(|arm| this.scope(|this| this.effect(arm)));
                this.branch(&condition, then, otherwise);
            }
            // These store through a pointer, or are refused, as they are printed.
            ExprKind::Builtin(builtin, _) if stores(*builtin) => drop(this.value(expr)),
            ExprKind::Opaque(Expr::MESSAGE, _) => this.message(expr),
            ExprKind::Opaque(..) => drop(this.value(expr)),
            _ => expr.operands().into_iter().for_each(|operand| this.effect(operand)),
        });
    }

    /// One work-item gains too little from fusing to be worth rounding differently from the serial program.
    pub fn may_fuse(&self) -> bool {
        self.kernel.may_fuse && !matches!(self.kernel.grid, Grid::Single)
    }

    /// The value that `target op= operand` stores.
    pub fn updated(&mut self, op: BinaryOp, old: Value, operand: Value, ty: &Type, via: &Type) -> Value {
        let old = self.convert(old, ty, via);
        let new = self.operate(op, old, operand, via);
        self.convert(new, via, ty)
    }

    fn address(&mut self, operand: &Expr) -> Value {
        let place = self.place(operand);
        self.address_of(place)
    }

    fn binary(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> Value {
        match (&left.kind, &right.kind) {
            _ if self.is_fusable(op, &left.ty) => fuse(op, self.addend(left), self.addend(right)),
            (ExprKind::Float(1.0), ExprKind::Builtin(Builtin::Math(Math::Sqrt), radicand))
                if op == BinaryOp::Div && repr_of(&right.ty) == Repr::F32 && self.kernel.may_fuse =>
            {
                Value::call("inverseSqrt", &[self.value(&radicand[0]).at_run_time()], Repr::F32)
            }
            _ => match (self.operands(left, right), right.ty.element()) {
                ((a, b), Some(element)) => self.difference(a, b, element),
                ((a, b), None) => self.operate(op, a, b, &left.ty),
            },
        }
    }

    /// C leaves the order of two calls open, but programs expect the left one first.
    fn operands(&mut self, left: &Expr, right: &Expr) -> (Value, Value) {
        let left = if has_effect(right) { self.repeatable("left", left) } else { self.value(left) };
        (left, self.value(right))
    }

    fn is_fusable(&self, op: BinaryOp, ty: &Type) -> bool {
        self.body.fuses && matches!(op, BinaryOp::Add | BinaryOp::Sub) && ty.is_float()
    }

    fn addend(&mut self, expr: &Expr) -> Addend {
        let ExprKind::Binary(BinaryOp::Mul, a, b) = &expr.kind else { return Addend::Plain(self.value(expr)) };
        match (self.value(a), self.value(b)) {
            (a, b) if a.constant.is_some() && b.constant.is_some() => Addend::Plain(a.binary(BinaryOp::Mul, b)),
            (a, b) => Addend::Product(a, b),
        }
    }

    fn short_circuit(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> Value {
        let left = self.condition(left);
        if let Some(known) = left.as_int() {
            return if (known != 0) == (op == BinaryOp::And) { self.condition(right) } else { left };
        }
        let (mut lines, right) = self.capture(|this| this.condition(right));
        if lines.is_empty() {
            return left.binary(op, right);
        }
        let holds = self.mutable("holds", left);
        lines.push(format!("{holds} = {right};"));
        self.branch(&if op == BinaryOp::And { holds.clone() } else { holds.clone().invert() }, lines, Vec::new());
        holds
    }

    fn conditional(&mut self, condition: &Expr, then: &Expr, otherwise: &Expr) -> Value {
        let test = self.condition(condition);
        if let Some(known) = test.as_int() {
            return self.value(if known != 0 { then } else { otherwise });
        }
        let [(mut then_lines, a), (mut otherwise_lines, b)] =
            [then, otherwise].map(|arm| self.capture(|this| this.value(arm)));
        let (a, b) = if then.ty.is_pointer() { self.unify(a, b) } else { (a, b) };
        let (repr, root) = (a.repr, a.root);
        let is_eager = |arm: &Expr| is_harmless(arm, condition);
        if then_lines.is_empty()
            && otherwise_lines.is_empty()
            && repr != Repr::Composite
            && is_eager(then)
            && is_eager(otherwise)
        {
            return Value::call("select", &[b, a, test], repr).rooted(root);
        }
        let name = self.names.local("chosen");
        let ty = if root.is_some() { repr.name().to_owned() } else { self.type_name(&then.ty) };
        self.line(format!("var {name}: {ty};"));
        then_lines.push(format!("{name} = {};", a.bare()));
        otherwise_lines.push(format!("{name} = {};", b.bare()));
        self.branch(&test, then_lines, otherwise_lines);
        Value::new(name, repr).rooted(root)
    }

    fn assignment(&mut self, expr: &Expr, is_used: bool) -> Option<Value> {
        let place = self.place(expr.written_place().expect("only assignments come here"));
        let (op, operand, via) = match &expr.kind {
            ExprKind::Assign(_, value) => {
                let value = self.value(value);
                return self.assign(&place, value, is_used);
            }
            ExprKind::Update { op, value, via, .. } if self.is_fusable(*op, via) => match self.addend(value) {
                Addend::Plain(operand) => (*op, operand, via.clone()),
                product => {
                    let old = self.load(&place);
                    let sum = fuse(*op, Addend::Plain(self.convert(old, &place.ty, via)), product);
                    let new = self.convert(sum, via, &place.ty);
                    return self.assign(&place, new, is_used);
                }
            },
            ExprKind::Update { op, value, via, .. } => (*op, self.repeatable_for(&place, value), via.clone()),
            ExprKind::Step { op, .. } => {
                let via = build::operation_type(*op, &place.ty, &Scalar::Int.into());
                (*op, Value::int(1, if via.is_pointer() { Repr::I32 } else { repr_of(&via) }), via)
            }
            _ => unreachable!("nothing else writes a place"),
        };
        let old = self.load(&place);
        let keeps_old = is_used && matches!(expr.kind, ExprKind::Step { is_postfix: true, .. });
        let old = if keeps_old { self.snapshot("old", old) } else { old };
        let new = self.updated(op, old.clone(), operand, &place.ty, &via);
        self.assign(&place, new, is_used && !keeps_old).or(keeps_old.then_some(old))
    }

    /// A call may change a root, and gcc makes it before it reads the target.
    fn repeatable_for(&mut self, target: &Place, operand: &Expr) -> Value {
        match &target.at {
            At::Direct { owner, .. } if !self.roots.contains_key(owner) => self.value(operand),
            _ => self.repeatable("operand", operand),
        }
    }

    fn assign(&mut self, place: &Place, value: Value, is_used: bool) -> Option<Value> {
        let is_variable = self.reference(place).is_some_and(|(text, _)| !text.contains('['));
        if !is_used || is_variable {
            self.store(place, value);
            return is_used.then(|| self.load(place));
        }
        let value = self.snapshot("stored", value);
        self.store(place, value.clone());
        Some(match place.at {
            At::Bits(_, field) => field_of(encode(value), BitField { first: 0, ..field }, &place.ty),
            _ => value,
        })
    }
}

/// True for an `int` that is 0 or 1 by its operator.
fn is_test(expr: &Expr) -> bool {
    match expr.kind {
        ExprKind::Binary(op, ..) => op.is_comparison() || op.is_logical(),
        ExprKind::Unary(op, _) => op == UnaryOp::Not,
        _ => false,
    }
}

fn stores(builtin: Builtin) -> bool {
    matches!(builtin, Builtin::Math(Math::Frexp | Math::Modf | Math::Remquo))
}

fn has_effect(expr: &Expr) -> bool {
    expr.any(&mut |part| match part.kind {
        ExprKind::Call(..) | ExprKind::Opaque(..) => true,
        ExprKind::Builtin(builtin, _) => stores(builtin),
        _ => part.written_place().is_some(),
    })
}

/// True if an arm of `?:` is cheap and safe to evaluate even when it is not chosen.
fn is_harmless(arm: &Expr, condition: &Expr) -> bool {
    let is_compared =
        matches!(&condition.kind, ExprKind::Binary(op, a, b) if op.is_comparison() && (**a == *arm || **b == *arm));
    let is_costly = arm.any(&mut |part| match part.kind {
        ExprKind::Binary(op, ..) => matches!(op, BinaryOp::Div | BinaryOp::Rem),
        ExprKind::Index(..) | ExprKind::Deref(_) | ExprKind::Builtin(..) => true,
        _ => false,
    });
    !has_effect(arm) && !has_effect(condition) && (is_compared || !is_costly)
}

/// `sum += term` or `sum = sum + term`, for a variable.
fn is_accumulation(expr: &Expr) -> bool {
    let adds = |op: &BinaryOp| matches!(op, BinaryOp::Add | BinaryOp::Sub);
    match &expr.kind {
        ExprKind::Update { op, target, .. } => adds(op) && target.as_var().is_some(),
        ExprKind::Assign(target, value) => {
            target.as_var().is_some()
                && matches!(&value.kind, ExprKind::Binary(op, left, _) if adds(op) && left == target)
        }
        _ => false,
    }
}
