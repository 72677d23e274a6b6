//! `static_assert`s for what a region's translation took from macros and typedefs, so that a build with other `-D`
//! flags fails where it would be wrong.

use std::collections::BTreeSet;
use std::sync::Arc;

use bstr::ByteSlice;

use super::kernel::for_each_op;
use super::routines::Routines;
use crate::emit::c::{Dialect, Precedence, Printer, Writer, cat};
use crate::plan::{KernelOp, Region, as_serial};
use crate::program::{Builtin, Expr, ExprKind, ReductionOp, Scalar, Span, Type, Unit};

const ADVICE: &str = "\"the kernel below rests on this: translate the C again\"";

/// Remembers the types that have been asserted, since once in a file is enough.
#[derive(Default)]
pub struct Assumptions {
    asserted: BTreeSet<(Arc<str>, Scalar)>,
}

impl Assumptions {
    pub fn assert(&mut self, out: &mut Writer, printer: &Printer, routines: &Routines, region: &Region) {
        let plain = Printer::new(printer.unit, Dialect::Cpp);
        let tests = region.pinned.iter().map(|constant| {
            let value = constant.int_value().map(crate::program::build::int);
            let value = plain.operand(value.as_ref().unwrap_or(constant), Precedence::Shift);
            cat![printer.operand(constant, Precedence::Shift), " == ", value]
        });
        for test in tests.collect::<BTreeSet<_>>() {
            out.wrapped(cat!["static_assert(", test, ", ", ADVICE, ");"]);
        }
        for ty in decisive_types(printer.unit, routines, region) {
            if let (Some(alias), Some(scalar)) = (&ty.alias, ty.scalar())
                && self.asserted.insert((alias.clone(), scalar))
                && may_change(printer.unit, alias)
            {
                let [named, plain] = [&ty.unqualified(), &scalar.into()].map(|ty| printer.type_name(ty));
                out.wrapped(cat!["static_assert(std::is_same_v<", named, ", ", plain, ">, ", ADVICE, ");"]);
            }
        }
    }
}

/// The types that chose an overload of a math function, or the identity of a reduction.
fn decisive_types(unit: &Unit, routines: &Routines, region: &Region) -> Vec<Type> {
    let mut types = Vec::new();
    let mut visit = |expr: &Expr| {
        if let ExprKind::Builtin(Builtin::Math(_), arguments) = &expr.kind {
            arguments.iter().for_each(|argument| argument.walk(&mut |part| types.push(part.ty.clone())));
        }
    };
    let mut reductions = Vec::new();
    for kernel in region.kernels() {
        let serial = as_serial(&kernel.body);
        let called = routines.called_by(&serial).into_iter().flat_map(|id| &unit[id].body);
        called.for_each(|body| body.walk_expressions(&mut visit));
        serial.walk_expressions(&mut visit);
        reductions.extend(kernel.reductions.iter().map(|reduction| (&reduction.partial, reduction.op)));
        for_each_op(&kernel.body, &mut |op| {
            if let KernelOp::Reduce(var, op) = op {
                reductions.push((var, *op));
            }
        });
    }
    reductions.retain(|(_, op)| matches!(op, ReductionOp::Max | ReductionOp::Min | ReductionOp::BitAnd));
    types.extend(reductions.into_iter().map(|(var, _)| var.ty.clone()));
    types
}

/// True for a macro of the user's, or for one of their typedefs in a file that has conditional parts.
fn may_change(unit: &Unit, alias: &str) -> bool {
    let text = &unit.text;
    let Some(first) = (0..text.token_count()).find(|&token| text.token(token) == alias.as_bytes()) else {
        return alias != "bool"; // only a macro leaves no token
    };
    let typedef = Span { start: first.saturating_sub(1), end: first + 1 };
    let is_local = unit.functions.iter().flat_map(|function| &function.body).any(|body| body.span.contains(typedef));
    let is_conditional = || text.uses_user_macro(typedef) || text.locate(typedef).file.bytes.contains_str("#else");
    !text.is_system(first) && !is_local && is_conditional()
}
