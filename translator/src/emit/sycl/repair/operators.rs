//! Operators that C++ refuses, or that give another result there.

use super::Repair;
use super::conversions::points_to_void;
use crate::emit::c::{Code, Precedence, cat};
use crate::program::{BinaryOp, Expr, ExprKind, Scalar, Type, TypeKind};

impl Repair<'_, '_> {
    pub(super) fn operator(&mut self, expr: &Expr, is_used: bool) {
        let needs_assignment = |ty: &Type| ty.enumeration.is_some() || points_to_void(ty);
        match &expr.kind {
            // GNU C counts bytes.
            ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, left, right) if points_to_void(&left.ty) => {
                for pointer in [left, right].into_iter().filter(|operand| operand.ty.is_pointer()) {
                    self.cast_to(pointer, &bytes());
                }
                if expr.ty.is_pointer() {
                    self.rewriter.wrap(expr.span, "(void *)(", ")");
                }
            }
            ExprKind::Step { op, target, is_postfix }
                if needs_assignment(&target.ty) || target.ty.scalar() == Some(Scalar::Bool) =>
            {
                self.spell_out(expr, *op, target, Code::new("1", Precedence::Postfix), *is_postfix && is_used);
            }
            ExprKind::Update { op, target, value, .. }
                if needs_assignment(&target.ty) || is_real_updated_by_complex(expr) =>
            {
                let value = value.as_written();
                self.spell_out(
                    expr,
                    *op,
                    target,
                    Code::new(self.rewriter.text(value.span), Precedence::of(value)),
                    false,
                );
            }
            _ => {}
        }
    }

    /// In C a character constant, a comparison and a choice between narrow integers are `int`s.
    pub(super) fn measures(&mut self) {
        for (size, operand) in &self.unit.syntax.measured {
            let is_narrower_in_cpp = match &operand.kind {
                ExprKind::Int(_) => self.word(operand.span.end - 1).starts_with(b"'"),
                ExprKind::Binary(op, ..) => op.is_comparison() || op.is_logical(),
                ExprKind::Unary(..) | ExprKind::Conditional(..) => true,
                _ => false,
            };
            if is_narrower_in_cpp && operand.ty.scalar() == Some(Scalar::Int) && !self.is_library_text(*size) {
                self.rewriter.replace(*size, "sizeof(int)");
            }
        }
    }

    /// Turns `x op= operand` into `x = (T)(x op operand)`.
    fn spell_out(&mut self, expr: &Expr, op: BinaryOp, target: &Expr, operand: Code, gives_old_value: bool) {
        let has_effects =
            target.any(&mut |part| part.written_place().is_some() || matches!(part.kind, ExprKind::Call(..)));
        let (text, ty) = (self.rewriter.text(target.span), self.type_of(target));
        let place = if has_effects { "place".into() } else { text.clone() };
        let old = Code::new(
            if points_to_void(&target.ty) { cat!["(char *)", place] } else { place.clone() },
            Precedence::Unary,
        );
        let new = cat!["(", ty, ")(", Code::binary(op, old, operand).text, ")"];
        let mut assignment =
            if gives_old_value { cat!["std::exchange(", place, ", ", new, ")"] } else { cat![place, " = ", new] };
        if has_effects {
            assignment = cat!["[&](", ty, " &place) { return ", assignment, "; }(", text, ")"];
        }
        let stands_alone = matches!(self.word(expr.span.end), b";" | b")" | b",")
            && matches!(self.word(expr.span.start - 1), b";" | b"{" | b"}" | b"(" | b"," | b"else" | b"");
        let is_postfix = has_effects || gives_old_value;
        self.rewriter
            .replace(expr.span, if stands_alone || is_postfix { assignment } else { cat!["(", assignment, ")"] });
    }
}

fn bytes() -> Type {
    Type::from(Scalar::Char).pointer_to()
}

fn is_real_updated_by_complex(update: &Expr) -> bool {
    matches!(&update.kind, ExprKind::Update { via, .. } if matches!(via.kind, TypeKind::Complex(_)) && update.ty.scalar().is_some())
}
