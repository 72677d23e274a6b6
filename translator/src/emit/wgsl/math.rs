//! Calls of math.h's functions and of the other builtins.
//!
//! WGSL's own functions serve only where they are exact. The library has the rest in double precision, and in single
//! precision where that matters for speed; any other `float` function is the `double` one, rounded.

use super::library;
use super::printer::Printer;
use super::value::{Number, Repr, Value};
use crate::program::{BinaryOp, Builtin, Expr, Math};

/// `acc_device_none` and `acc_device_host`. Every other type of device names the one that runs the kernel.
const NOT_THIS_DEVICE: [i32; 2] = [0, 2];

impl Printer<'_> {
    pub fn builtin(&mut self, builtin: Builtin, arguments: &[Expr], result: Repr) -> Value {
        let mut values: Vec<Value> = arguments.iter().map(|argument| self.value(argument)).collect();
        match builtin {
            Builtin::Math(function @ (Math::Frexp | Math::Modf | Math::Remquo)) => {
                let (pointer, ty) = values
                    .pop()
                    .zip(arguments.last().and_then(|last| last.ty.element()))
                    .expect("the last argument is a pointer");
                let pointer = self.pin("pointer", pointer);
                let values: Vec<Value> = values.into_iter().map(|value| self.snapshot("operand", value)).collect();
                let place = self.dereference(pointer, ty);
                let second =
                    library_call(&format!("{}_second", function.name()), values.clone(), super::types::repr_of(ty));
                self.store(&place, second);
                library_call(function.name(), values, result)
            }
            Builtin::Math(function) => math(function, values, result),
            Builtin::Min => exact("min", values, result),
            Builtin::Max => exact("max", values, result),
            Builtin::OnDevice => {
                let ty = self.pin("device_type", values.remove(0));
                let [none, host] = NOT_THIS_DEVICE.map(|other| ty.clone().with(BinaryOp::Ne, other));
                none.binary(BinaryOp::And, host).cast(result)
            }
            Builtin::LoadBlock | Builtin::StoreBlock => unreachable!("a block moves in a statement of its own"),
            Builtin::Lane => Value::new("item_index", Repr::U32).cast(Repr::I32),
            Builtin::ItemNumber => Value::new("item_number(group_id, group_count, item_index)", Repr::I64),
            Builtin::Apart | Builtin::SeparatelyMapped => self.refuse("a test that only the host can make"),
        }
    }
}

fn math(function: Math, values: Vec<Value>, result: Repr) -> Value {
    let repr = values[0].repr;
    match (function, values[0].constant) {
        (Math::Sqrt, Some(Number::Float(value))) => Value::float(value.sqrt(), result),
        (Math::Sqrt, _) if repr == Repr::F64 => exact("sqrt", values, result),
        (Math::Abs | Math::Fabs, _) => exact("abs", values, result),
        (Math::Ceil | Math::Floor | Math::Trunc | Math::Fma, _) => exact(function.name(), values, result),
        (Math::Rint | Math::Nearbyint, _) => exact("round", values, result),
        (Math::Lrint | Math::Llrint, _) => exact("round", values, repr).cast(result),
        (Math::Lround | Math::Llround, _) => library_call("round", values, repr).cast(result),
        (Math::Scalbn, _) => library_call("ldexp", values, result),
        (Math::Creal, _) => values[0].member("x", result),
        (Math::Cimag, _) => values[0].member("y", result),
        (Math::Isfinite | Math::Isnan | Math::Isnormal | Math::Signbit, _) => {
            library_call(function.name(), values, Repr::Bool).cast(result)
        }
        (Math::Pow, _) if values[1].constant == Some(Number::Float(2.0)) => {
            library_call("square", values[..1].to_vec(), result)
        }
        _ => library_call(function.name(), values, result),
    }
}

/// One of WGSL's functions.
fn exact(function: &str, mut values: Vec<Value>, result: Repr) -> Value {
    if values.iter().all(|value| value.constant.is_some()) {
        values[0] = values[0].clone().at_run_time();
    }
    Value::call(function, &values, result)
}

fn library_call(function: &str, values: Vec<Value>, result: Repr) -> Value {
    let name = |values: &[Value]| format!("{function}_{}", values[0].repr.name());
    if library::has(&name(&values)) {
        return Value::call_typed(&name(&values), &values, result);
    }
    let widened = |repr| match repr {
        Repr::F32 => Repr::F64,
        Repr::C32 => Repr::C64,
        other => other,
    };
    let values: Vec<Value> =
        values.into_iter().map(|value| (widened(value.repr), value)).map(|(repr, value)| value.cast(repr)).collect();
    Value::call_typed(&name(&values), &values, widened(result)).cast(result)
}
