//! The values of expressions.

use super::Machine;
use crate::analysis::Poly;
use crate::data_flow::memory::Value;
use crate::program::{BinaryOp, Builtin, Expr, ExprKind, Scalar, Type, TypeKind, UnaryOp};

impl<'a> Machine<'a, '_> {
    pub(super) fn evaluate(&mut self, expr: &'a Expr) -> Value {
        self.spend(1);
        match &expr.kind {
            ExprKind::Int(value) => Value::Integer((*value).into()),
            ExprKind::Float(_) | ExprKind::Imaginary(_) | ExprKind::String(_) | ExprKind::Function(_) => Value::Unknown,
            ExprKind::Var(_) | ExprKind::Index(..) | ExprKind::Deref(_) | ExprKind::Member(..) => {
                let address = self.locate(expr);
                if expr.ty.is_array() {
                    address.map_or(Value::Unknown, Value::Pointer)
                } else {
                    self.load(expr, address.as_ref())
                }
            }
            ExprKind::AddressOf(place) => self.locate(place).map_or(Value::Unknown, Value::Pointer),
            ExprKind::Convert(operand) => {
                let value = self.evaluate(operand);
                self.convert(value, &expr.ty)
            }
            ExprKind::Unary(op, operand) => {
                let value = self.evaluate(operand);
                let result = match op {
                    UnaryOp::Plus => value,
                    UnaryOp::Negate => value.integer().map(|value| -value).into(),
                    UnaryOp::Complement => value.integer().map(|value| -value - 1).into(),
                    UnaryOp::Not => from_truth(value.truth().map(|truth| !truth)),
                };
                self.convert(result, &expr.ty)
            }
            ExprKind::Binary(op, left, right) if op.is_logical() => {
                let (left, is_or) = (self.evaluate(left).truth(), *op == BinaryOp::Or);
                self.branch(left, |machine, left| {
                    from_truth(if left == is_or { Some(left) } else { machine.evaluate(right).truth() })
                })
            }
            ExprKind::Binary(op, left, right) => {
                let (a, b) = (self.evaluate(left), self.evaluate(right));
                let result = self.combine(*op, a, b, &left.ty);
                self.convert(result, &expr.ty)
            }
            ExprKind::Assign(target, value) => {
                let (value, address) = (self.evaluate(value), self.locate(target));
                self.store(target, address.as_ref(), value.clone());
                value
            }
            ExprKind::Update { op, target, value, .. } => {
                let operand = self.evaluate(value);
                self.update(*op, target, operand).1
            }
            ExprKind::Step { op, target, is_postfix } => {
                let (old, new) = self.update(*op, target, Value::Integer(1.into()));
                if *is_postfix { old } else { new }
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                let truth = self.evaluate(condition).truth();
                self.branch(truth, |machine, holds| machine.evaluate(if holds { then } else { otherwise }))
            }
            ExprKind::Comma(first, second) => {
                self.discard(first);
                self.evaluate(second)
            }
            ExprKind::Call(_, arguments) => self.call(expr, arguments, true),
            ExprKind::Builtin(which @ (Builtin::Min | Builtin::Max), pair) => {
                let pair = self.evaluate(&pair[0]).constant().zip(self.evaluate(&pair[1]).constant());
                pair.map(|(a, b)| Poly::from(if *which == Builtin::Min { a.min(b) } else { a.max(b) })).into()
            }
            ExprKind::Opaque(Expr::ASSERT, condition) => {
                condition.iter().for_each(|condition| self.discard(condition));
                Value::Unknown
            }
            ExprKind::Builtin(_, operands) | ExprKind::Opaque(_, operands) => {
                for operand in operands {
                    let targets = self.evaluate(operand).targets();
                    self.memory.lose(targets);
                }
                Value::Unknown
            }
            ExprKind::Aggregate(items) => self.aggregate(&expr.ty, items),
        }
    }

    /// Evaluates an expression whose value is not used.
    pub(super) fn discard(&mut self, expr: &'a Expr) {
        match &expr.unconverted().kind {
            ExprKind::Call(_, arguments) => self.call(expr.unconverted(), arguments, false),
            _ => self.evaluate(expr),
        };
    }

    /// Evaluates an expression that is not one of the program's own accesses.
    pub(super) fn peek(&mut self, expr: &'a Expr) -> Value {
        let was_peeking = std::mem::replace(&mut self.is_peeking, true);
        let value = self.evaluate(expr);
        self.is_peeking = was_peeking;
        value
    }

    /// The old value and the new.
    fn update(&mut self, op: BinaryOp, target: &'a Expr, operand: Value) -> (Value, Value) {
        let address = self.locate(target);
        let old = self.load(target, address.as_ref());
        let new = self.combine(op, old.clone(), operand, &target.ty);
        let new = self.convert(new, &target.ty);
        self.store(target, address.as_ref(), new.clone());
        (old, new)
    }

    fn convert(&mut self, value: Value, ty: &Type) -> Value {
        match (value, ty.scalar()) {
            (value, _)
                if ty.is_pointer()
                    && (value.constant() == Some(0) || matches!(value, Value::Pointer(_) | Value::Unset)) =>
            {
                value
            }
            (Value::Integer(value), Some(scalar)) if ty.is_integer() => match value.as_constant() {
                Some(constant) => Value::Integer(scalar.wrap(constant).into()),
                None => Some(value).filter(|_| scalar >= Scalar::Int).into(),
            },
            (_, Some(Scalar::Bool)) => Value::Unknown,
            (value, _) => {
                self.memory.lose(value.targets());
                Value::Unknown
            }
        }
    }

    fn combine(&mut self, op: BinaryOp, left: Value, right: Value, left_type: &'a Type) -> Value {
        match (left, right) {
            (Value::Pointer(address), count @ (Value::Integer(_) | Value::Unknown)) if !op.is_comparison() => {
                let count = count.integer().map(|count| if op == BinaryOp::Sub { -count } else { count });
                Value::Pointer(address.moved(self.bytes_in(count, left_type)))
            }
            (Value::Pointer(_), Value::Integer(null)) | (Value::Integer(null), Value::Pointer(_))
                if null.is_zero() && matches!(op, BinaryOp::Eq | BinaryOp::Ne) =>
            {
                from_truth(Some(op == BinaryOp::Ne))
            }
            (Value::Integer(a), Value::Integer(b)) => self.arithmetic(op, a, b).into(),
            _ => Value::Unknown,
        }
    }

    fn arithmetic(&mut self, op: BinaryOp, a: Poly, b: Poly) -> Option<Poly> {
        match (op, a.as_constant().zip(b.as_constant())) {
            (_, Some((a, b))) => op.apply(a, b).map(Poly::from),
            (BinaryOp::Add, _) => Some(a + b),
            (BinaryOp::Sub, _) => Some(a - b),
            (BinaryOp::Mul, _) => Some(a * b),
            _ if op.is_comparison() => op.apply((a - b).as_constant()?, 0).map(Poly::from),
            _ if self.varies(&a) || self.varies(&b) => None,
            _ => {
                let symbol = self.symbol();
                Some((*self.operations.entry((op.symbol(), a, b)).or_insert(symbol)).into())
            }
        }
    }

    fn aggregate(&mut self, ty: &Type, items: &'a [(u64, Expr)]) -> Value {
        let (unit, mut cells) = (self.outline.unit, Vec::new());
        for (position, item) in items {
            let offset = match &ty.kind {
                TypeKind::Record(id) => {
                    unit[*id].fields.get(*position as usize).filter(|f| f.bits.is_none()).map(|f| f.offset)
                }
                _ => unit.size_of(&item.ty).and_then(|size| size.checked_mul(*position)),
            };
            match (self.evaluate(item), offset) {
                (Value::Unknown, _) => {}
                (Value::Integer(_), _) if ty.is_array() => {}
                (value, Some(offset)) => cells.extend(value.into_cells(offset.into())),
                (value, None) => self.memory.lose(value.targets()),
            }
        }
        Value::Aggregate(cells)
    }
}

fn from_truth(truth: Option<bool>) -> Value {
    truth.map(|truth| Poly::from(i128::from(truth))).into()
}
