//! Leaves a conversion implicit wherever the language would apply it anyway.

use std::borrow::Cow;

use bstr::BString;

use super::{Code, Dialect, Precedence, Printer};
use crate::program::{BinaryOp, Expr, ExprKind, Scalar, Span, TypeKind, build};

impl Printer<'_> {
    /// An initialiser, an argument or the right of an assignment, which its context converts to its type.
    pub fn assigned(&self, expr: &Expr) -> BString {
        self.implicit(expr).at(Precedence::Assignment)
    }

    /// As [`Self::code`], for a context that converts the value to its type.
    pub fn implicit(&self, expr: &Expr) -> Code {
        self.code(&self.bare(expr))
    }

    /// The operands of `op`, without the conversions that the operator makes itself.
    pub(super) fn balanced(&self, op: BinaryOp, left: &Expr, right: &Expr) -> (Code, Code) {
        let via = |left: &Expr, right: &Expr| build::operation_type(op, &left.ty, &right.ty);
        let bare = |operand| {
            if op.is_comparison() && changes_sign(operand) { Cow::Borrowed(operand) } else { self.bare(operand) }
        };
        let (bare_left, bare_right) = (bare(left), bare(right));
        let is_real = |operand: &Expr| operand.ty.scalar().is_some();
        let (left, right) = [(&*bare_left, &*bare_right), (left, &*bare_right), (&*bare_left, right)]
            .into_iter()
            .filter(|(a, b)| {
                self.dialect != Dialect::Cpp || (is_real(a), is_real(b)) == (is_real(left), is_real(right))
            })
            .find(|(a, b)| self.dialect == Dialect::Message || via(a, b) == via(left, right))
            .unwrap_or((left, right));
        (self.code(left), self.code(right))
    }

    /// An operand that its operator promotes, or an index: a conversion that keeps every value can go.
    pub(super) fn widened(&self, expr: &Expr, widest: Scalar) -> Code {
        let bare = self.bare(expr);
        let keeps_values = match (bare.ty.scalar(), expr.ty.scalar()) {
            (Some(from), Some(to)) if !from.is_float() && !to.is_float() && to <= widest => {
                to.limits().0 <= from.limits().0 && from.limits().1 <= to.limits().1
            }
            _ => false,
        };
        self.code(if keeps_values { &bare } else { expr })
    }

    /// The value before a conversion that the user did not write and that an assignment would make.
    fn bare<'e>(&self, expr: &'e Expr) -> Cow<'e, Expr> {
        match &expr.kind {
            _ if self.hooks.claims_expr(expr) => Cow::Borrowed(expr),
            ExprKind::Int(value) if expr.span == Span::NONE && expr.ty.is_integer() && !self.needs_cast(expr) => {
                Cow::Owned(if Scalar::Int.wrap(*value) == *value { build::int(*value) } else { expr.clone() })
            }
            ExprKind::Convert(operand) if !is_written_cast(expr) && !self.needs_cast(expr) => Cow::Borrowed(operand),
            _ => Cow::Borrowed(expr),
        }
    }

    fn needs_cast(&self, converted: &Expr) -> bool {
        let is_cpp = self.dialect == Dialect::Cpp;
        let ExprKind::Convert(operand) = &converted.kind else { return is_cpp && is_enum(converted) };
        match (operand.ty.element(), converted.ty.element()) {
            (Some(from), Some(to)) => {
                let drops_const = from.innermost().qualifiers.is_const && !to.innermost().qualifiers.is_const;
                drops_const || !(from == to || to.kind == TypeKind::Void || from.kind == TypeKind::Void && !is_cpp)
            }
            (None, Some(_)) => operand.int_value() != Some(0) && !matches!(operand.ty.kind, TypeKind::Function(_)),
            (Some(_), None) => converted.ty.scalar() != Some(Scalar::Bool),
            (None, None) => converted.ty.kind == TypeKind::Void || is_cpp && is_enum(converted),
        }
    }
}

pub(super) fn is_written_cast(expr: &Expr) -> bool {
    matches!(&expr.kind, ExprKind::Convert(operand) if expr.span.contains(operand.span) && !expr.is_implied())
}

fn is_enum(expr: &Expr) -> bool {
    expr.ty.alias.as_deref().is_some_and(|alias| alias.starts_with("enum "))
}

/// Compilers warn of a comparison that does this implicitly.
fn changes_sign(expr: &Expr) -> bool {
    let is_signed = |expr: &Expr| expr.ty.scalar().is_some_and(Scalar::is_signed);
    matches!(&expr.kind, ExprKind::Convert(operand)
        if expr.span == Span::NONE && is_signed(operand) && !is_signed(expr) && operand.int_value().is_none())
}
