//! `atomic` constructs. What `sycl::atomic_ref` has an operator for uses it; the rest is a compare-and-exchange loop.

use bstr::BString;

use super::device::DeviceHooks;
use crate::emit::c::{Code, Precedence, Printer, Writer, cat};
use crate::program::{
    Atomic, AtomicChange, BinaryOp, Captured, Expr, Scalar, Span, Storage, Type, Var, Variable, build,
};

/// Writes one statement.
pub fn print(hooks: &DeviceHooks, printer: &Printer, out: &mut Writer, atomic: &Atomic) {
    // No other work-item can reach a local variable, and some devices fault on an atomic access to one.
    if atomic.target.enclosing_var().is_some_and(|var| hooks.locals.contains(var)) {
        return printer.stmt(out, &atomic.plain);
    }
    let value = native(printer, atomic).unwrap_or_else(|| exchanging(hooks, printer, atomic));
    let capture = atomic.capture.as_ref().map(|(place, _)| cat![printer.operand(place, Precedence::Unary), " = "]);
    out.wrapped(cat![capture.unwrap_or_default(), value, ";"]);
}

fn native(printer: &Printer, atomic: &Atomic) -> Option<BString> {
    use BinaryOp::*;
    let ty = &atomic.target.ty;
    let scalar = ty.scalar().filter(|scalar| (Scalar::Int..=Scalar::Double).contains(scalar))?;
    if ty.alias.as_deref().is_some_and(|alias| alias.starts_with("enum ")) {
        return None;
    }
    let reference = Code::call("acc::atomic", [printer.assigned(&atomic.target)]).text;
    let wants_old = matches!(atomic.capture, Some((_, Captured::Before)));
    Some(match &atomic.change {
        AtomicChange::None => cat![reference, ".load()"],
        AtomicChange::Store(value) if wants_old => cat![reference, ".exchange(", printer.assigned(value), ")"],
        AtomicChange::Store(value) => cat![reference, " = ", printer.assigned(value)],
        AtomicChange::Combine { op, operand, via, is_reversed } => {
            let method = match op {
                Add => "fetch_add",
                Sub if !is_reversed => "fetch_sub",
                BitAnd => "fetch_and",
                BitOr => "fetch_or",
                BitXor => "fetch_xor",
                _ => return None,
            };
            // Integers wrap alike at any width, but a wider floating-point sum rounds differently.
            if via != ty && (scalar.is_float() || !via.is_integer()) {
                return None;
            }
            match wants_old {
                true => cat![reference, ".", method, "(", printer.assigned(operand), ")"],
                false => cat![reference, " ", op.symbol(), "= ", printer.assigned(operand)],
            }
        }
    })
}

/// `acc::atomic_update(x, [&](double old) { return old * y; })`
fn exchanging(hooks: &DeviceHooks, printer: &Printer, atomic: &Atomic) -> BString {
    let mut names = hooks.port.names.clone();
    hooks.locals.iter().for_each(|var| names.reserve(&var.name));
    let old = stand_in(names.fresh("old"), &atomic.target.ty);
    // The loop may run more than once, and the operand must not.
    let mut captures = BString::from("&");
    let mut once = |operand: &Expr| {
        let has_effect =
            |expr: &Expr| expr.written_place().is_some() || matches!(expr.kind, crate::program::ExprKind::Call(..));
        if !operand.any(&mut |expr| has_effect(expr)) {
            return operand.clone();
        }
        let copy = stand_in(names.fresh("operand"), &operand.ty);
        captures = cat!["&, ", copy.name, " = ", printer.operand(operand, Precedence::Assignment)];
        build::var(&copy)
    };
    let next = match &atomic.change {
        AtomicChange::None => build::var(&old),
        AtomicChange::Store(value) => once(value),
        AtomicChange::Combine { op, operand, is_reversed: true, .. } => {
            build::binary(*op, once(operand), build::var(&old))
        }
        AtomicChange::Combine { op, operand, .. } => build::binary(*op, build::var(&old), once(operand)),
    };
    let parameter = printer.declaration(&old.ty, &old.name);
    let lambda = cat!["[", captures, "](", parameter, ") { return ", printer.expr(&next), "; }"];
    let call = Code::call("acc::atomic_update", [printer.assigned(&atomic.target), lambda]).text;
    match atomic.capture {
        None => call,
        Some((_, Captured::Before)) => cat![call, ".before"],
        Some((_, Captured::After)) => cat![call, ".after"],
    }
}

/// A variable that only this statement's text knows.
fn stand_in(name: String, ty: &Type) -> Var {
    let (id, storage) = (u32::MAX, Storage::Automatic);
    Var::new(Variable { id, name, ty: ty.unqualified(), storage, span: Span::NONE, declared_length: None })
}
