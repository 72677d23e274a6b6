//! C's conversions and operators, on values that are already printed.

use super::bytes::{extract, ones};
use super::library;
use super::pointer::null;
use super::printer::Printer;
use super::types::repr_of;
use super::value::{Number, Repr, Value};
use crate::program::{BinaryOp, Scalar, Type};

/// An operand of `+` or `-`.
pub enum Addend {
    Plain(Value),
    /// Two factors, whose product need not be rounded.
    Product(Value, Value),
}

impl Printer<'_> {
    pub fn convert(&mut self, value: Value, from: &Type, to: &Type) -> Value {
        match (from.scalar(), to.scalar()) {
            _ if from.is_pointer() && to.is_pointer() || repr_of(to) == Repr::Composite => value,
            (_, Some(Scalar::Bool)) => self.truth(value, from),
            (Some(from), Some(to)) if !from.is_float() && !to.is_float() && holds(to, from) => {
                value.cast(repr_of(&to.into()))
            }
            (_, Some(to)) if to.size() < 4 => {
                let (value, width) = (self.unrooted(value).cast(Repr::I32), 8 * to.size());
                if to.is_signed() { extract(value, 0, width) } else { value.with(BinaryOp::BitAnd, ones(width)) }
            }
            _ => self.unrooted(value).cast(repr_of(to)),
        }
    }

    pub fn truth(&mut self, value: Value, ty: &Type) -> Value {
        if ty.is_pointer() {
            return self.compare_pointers(BinaryOp::Ne, value, null(None));
        }
        value.cast(Repr::Bool)
    }

    /// `left op right` for an operator that yields a number or a pointer. `ty` is the type of the left operand.
    pub fn operate(&mut self, op: BinaryOp, left: Value, right: Value, ty: &Type) -> Value {
        let repr = left.repr;
        match (op, ty.element()) {
            (BinaryOp::Add, Some(element)) => self.advance(left, right, element),
            (_, Some(element)) => self.retreat(left, right, element),
            (BinaryOp::Mul | BinaryOp::Div, _) if repr.is_complex() => {
                let verb = if op == BinaryOp::Mul { "multiply" } else { "divide" };
                Value::call(&format!("complex_{verb}_{}", repr.part().name()), &[left, right], repr)
            }
            (BinaryOp::Add, _) if right.as_int() == Some(0) => left,
            (BinaryOp::Div | BinaryOp::Rem, _) => self.divide(op, left, right),
            (BinaryOp::Shl | BinaryOp::Shr, _) => {
                // WGSL rejects a constant count that is out of range, even in code that never runs.
                let count = right.cast(Repr::U32);
                let limit = if repr.is_wide() { 63 } else { 31 };
                left.binary(op, if count.constant.is_some() { count.with(BinaryOp::BitAnd, limit) } else { count })
            }
            _ => left.binary(op, right),
        }
    }

    pub fn divide(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        match right.constant {
            Some(Number::Int(0)) => left.binary(op, right.at_run_time()),
            Some(Number::Float(_)) if left.constant.is_some() => left.binary(op, right),
            // The same result, which lavapipe leaves undefined as a quotient.
            Some(Number::Float(zero @ 0.0)) => left.binary(BinaryOp::Mul, Value::float(zero.recip(), right.repr)),
            Some(Number::Float(divisor)) if divisor.to_bits() << 12 == 0 => left.binary(op, right),
            _ if left.repr == Repr::F32 => Value::call_typed("divide_f32", &[left, right], Repr::F32),
            _ => left.binary(op, right),
        }
    }

    pub fn compare(&mut self, op: BinaryOp, left: Value, right: Value, ty: &Type) -> Value {
        let repr = left.repr;
        match op {
            _ if ty.is_pointer() => self.compare_pointers(op, left, right),
            _ if repr.is_complex() => {
                Value::call(if op == BinaryOp::Eq { "all" } else { "any" }, &[left.binary(op, right)], Repr::Bool)
            }
            // Drivers fold this test for NaN, whatever they are asked to preserve.
            BinaryOp::Eq | BinaryOp::Ne if repr.is_float() && self.is_same(&left, &right) => {
                let is_nan = Value::call(&format!("isnan_{}", repr.name()), &[left], Repr::Bool);
                if op == BinaryOp::Ne { is_nan } else { is_nan.invert() }
            }
            _ => left.binary(op, right),
        }
    }

    /// True for one expression written twice, unless it calls a function of the user's.
    fn is_same(&self, left: &Value, right: &Value) -> bool {
        let is_function = |word| self.instances.values().any(|name| name == word);
        left.constant.is_none() && left.bare() == right.bare() && !library::identifiers(left.bare()).any(is_function)
    }
}

/// `left + right` or `left - right`, with one product fused.
pub fn fuse(op: BinaryOp, left: Addend, right: Addend) -> Value {
    let signed = |value: Value| if op == BinaryOp::Sub { value.negate() } else { value };
    let operands = match (left, right) {
        (Addend::Plain(left), Addend::Plain(right)) => return left.binary(op, right),
        (Addend::Product(a, b), Addend::Plain(right)) => [a, b, signed(right)],
        (Addend::Plain(left), Addend::Product(a, b)) => [signed(a), b, left],
        (Addend::Product(c, d), Addend::Product(a, b)) => [signed(a), b, c.binary(BinaryOp::Mul, d)],
    };
    Value::call("fma", &operands, operands[0].repr)
}

/// True if every value of one integer type is a value of the other.
fn holds(wide: Scalar, narrow: Scalar) -> bool {
    wide.limits().0 <= narrow.limits().0 && narrow.limits().1 <= wide.limits().1
}
