//! Functions that kernels call across files. Each stays in its own file, as a `SYCL_EXTERNAL` function.

use bstr::BString;

use super::Port;
use super::routines::Routines;
use crate::emit::c::cat;
use crate::emit::rewrite::Rewriter;
use crate::program::{ExprKind, FunctionId, Span, TypeKind, Unit};

/// How the device's copy of such a function begins.
pub const EXTERNAL: &str = "extern \"C\" SYCL_EXTERNAL ";

/// Comes before the repairs, which may put `extern "C"` in front.
pub fn mark_lent(unit: &Unit, routines: &Routines, text: &mut Rewriter) {
    for &id in unit.links.lent.iter().filter(|&&id| !routines.has_copy(id)) {
        let start = unit[id].span.start;
        let token = if unit.text.token(start) == b"extern" { start + 1 } else { start };
        text.wrap(Span::of_token(token), "SYCL_EXTERNAL ", "");
    }
}

/// Declares each function from another file above the first function that names it.
pub fn declare_borrowed(port: &Port, text: &mut Rewriter) {
    let unit = port.unit;
    for id in unit.function_ids().filter(|&id| unit[id].is_borrowed() && !unit[id].span.is_borrowed()) {
        let mut is_it =
            |expr: &crate::program::Expr| matches!(expr.kind, ExprKind::Function(it) if unit.bound(it) == id);
        let users =
            unit.functions.iter().filter(|user| user.own_body().is_some_and(|it| it.any_expression(&mut is_it)));
        if let Some(first) = users.map(|user| user.span).min() {
            let head = port.routines.head_of_copy(port, text, id).unwrap_or_else(|| prototype(port, text, id));
            text.wrap(first, cat![head, ";\n\n"], "");
        }
    }
}

fn prototype(port: &Port, text: &Rewriter, id: FunctionId) -> BString {
    let function = &port.unit[id];
    let ty = TypeKind::Function(function.signature.clone().into()).into();
    cat![EXTERNAL, port.printer(text, &port.renamed).declaration(&ty, &port.identifier(&function.name))]
}
