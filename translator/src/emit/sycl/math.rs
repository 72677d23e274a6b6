//! C's math functions as SYCL's. Those are overloaded, so every conversion that C implies is written out.

use bstr::BString;

use crate::emit::c::{Code, Precedence, Printer, cat};
use crate::program::{Expr, ExprKind, Math, Type, build};

pub fn call(printer: &Printer, function: Math, arguments: &[Expr], result: &Type) -> Code {
    use Math::*;
    let name = match function {
        Nearbyint | Lrint | Llrint => "sycl::rint",
        Lround | Llround => "sycl::round",
        Scalbn => "sycl::ldexp",
        Fpclassify => "acc::classify",
        Creal => "acc::real_part",
        Cimag => "acc::imaginary_part",
        Conj => "acc::conjugate",
        Cabs | Carg | Cexp | Clog | Csqrt | Cpow => &format!("acc::complex_{}", &function.name()[1..]),
        _ => &format!("sycl::{}", function.name()),
    };
    let call = Code::call(name, arguments.iter().map(|argument| exact(printer, argument)));
    match function {
        Lrint | Llrint | Lround | Llround => {
            Code::new(cat!["(", printer.type_name(result), ")", call.text], Precedence::Unary)
        }
        _ => call,
    }
}

/// The 2 of `pow(x, 2)` reads better as `2.0` than as `(double)2`.
fn exact(printer: &Printer, argument: &Expr) -> BString {
    let small = match &argument.kind {
        ExprKind::Convert(operand) if argument.is_implied() && argument.ty.is_float() => match operand.kind {
            ExprKind::Int(value) if printer.expr(operand) == value.to_string() => i16::try_from(value).ok(),
            _ => None,
        },
        _ => None,
    };
    let literal = small.map(|value| build::expr(ExprKind::Float(value.into()), argument.ty.clone()));
    printer.operand(literal.as_ref().unwrap_or(argument), Precedence::Assignment)
}
