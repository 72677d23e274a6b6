//! Casts for the conversions that C makes by itself and C++ refuses, or makes differently.

use bstr::BString;

use super::Repair;
use super::functions::passed_type;
use crate::emit::c::{Precedence, cat};
use crate::program::{Builtin, Declarator, Expr, ExprKind, Math, Scalar, Signature, Span, Type, TypeKind};

/// What receives a value.
#[derive(Clone, Copy)]
pub enum Receiver<'e> {
    Variable(&'e str),
    Place(&'e Expr),
    /// An item between braces, where C++ allows no narrowing.
    Item,
    Other,
}

impl Repair<'_, '_> {
    pub(super) fn declarator(&mut self, item: &Declarator) {
        let Some(value) = item.value.as_ref().filter(|value| value.span != Span::NONE) else { return };
        self.expression(value, true);
        let is_braced = self.word(value.span.start - 1) == b"{";
        self.convert(value, &item.var.ty, if is_braced { Receiver::Item } else { Receiver::Variable(&item.var.name) });
    }

    pub(super) fn convert_operands(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Assign(target, value) => self.convert(value, &target.ty, Receiver::Place(target)),
            ExprKind::Aggregate(_) => self.convert_items(expr),
            ExprKind::Call(callee, arguments) => self.convert_arguments(callee, arguments),
            ExprKind::Builtin(Builtin::Math(function), arguments) => {
                arguments.iter().for_each(|argument| self.pin_overload(*function, argument));
            }
            ExprKind::Builtin(Builtin::OnDevice, arguments) if !self.is_in_kernel => {
                let numbers = arguments.iter().filter(|device| device.as_written().ty.enumeration.is_none());
                numbers.for_each(|device| self.cast(device, "acc_device_t".into()));
            }
            ExprKind::Binary(op, left, right) if op.is_comparison() && left.ty.is_pointer() => {
                let is_equality = matches!(op.symbol(), "==" | "!=");
                for operand in [left, right] {
                    let is_ordered_with_zero = !is_equality && operand.as_written().ty.is_integer();
                    if is_ordered_with_zero
                        || !(points_to_void(&operand.as_written().ty) || self.converts_freely(operand, &operand.ty))
                    {
                        self.cast_to(operand, &operand.ty);
                    }
                }
            }
            ExprKind::Conditional(_, then, otherwise) if expr.ty.is_pointer() => {
                for branch in [then, otherwise]
                    .into_iter()
                    .filter(|branch| branch.is_implied() && branch.as_written().ty != expr.ty)
                {
                    if !branch.as_written().ty.is_array() {
                        self.convert(branch, &expr.ty, Receiver::Other);
                    }
                }
            }
            _ => {}
        }
    }

    pub(super) fn convert(&mut self, value: &Expr, ty: &Type, receiver: Receiver) {
        if value.span == Span::NONE || self.is_library_text(value.span) {
            return;
        }
        // Clang takes no two variable-length array types for the same.
        let has_no_name = ty.is_pointer() && ty.is_variably_modified() && !self.is_null(value.as_written());
        match receiver {
            Receiver::Variable(name) if has_no_name => {
                self.cast(value, cat!["__typeof__(", self.names.spell(name), ")"])
            }
            Receiver::Place(place) if has_no_name => self.cast(value, self.type_of(place)),
            _ if !self.converts_freely(value, ty) => self.cast_to(value, ty),
            Receiver::Item if narrows(value.as_written(), ty) => self.cast_to(value, ty),
            _ => {}
        }
    }

    /// The name of a place's type, for a cast.
    pub(super) fn type_of(&self, place: &Expr) -> BString {
        match place.ty.alias {
            None if place.ty.is_variably_modified() => {
                cat!["__typeof__(", self.rewriter.text(place.span), ")"]
            }
            _ => self.type_name(&place.ty),
        }
    }

    /// In C++ an enumerator has the type of its enum, which gives a name to one that is anonymous.
    fn type_name(&self, ty: &Type) -> BString {
        let body = ty
            .enumeration
            .and_then(|keyword| (keyword..self.unit.text.token_count()).find(|&token| self.word(token) == b"{"));
        match (&ty.alias, body) {
            (None, Some(body)) => cat!["decltype(", self.rewriter.text(Span::of_token(body + 1)), ")"],
            _ => self.printer().type_name(&ty.unqualified()),
        }
    }

    pub(super) fn cast_to(&mut self, value: &Expr, ty: &Type) {
        self.cast(value, self.type_name(ty));
    }

    fn cast(&mut self, value: &Expr, ty: BString) {
        if self.cast.insert(value.span) {
            let (open, close) =
                if Precedence::of(value.as_written()) < Precedence::Unary { ("(", ")") } else { ("", "") };
            self.rewriter.wrap(value.span, cat!["(", ty, ")", open], close);
        }
    }

    fn convert_items(&mut self, aggregate: &Expr) {
        let ExprKind::Aggregate(items) = &aggregate.kind else { return };
        for (position, item) in items {
            let ty = match &aggregate.ty.kind {
                TypeKind::Record(id) => &self.unit[*id].fields[*position as usize].ty,
                _ => aggregate.ty.element().unwrap_or(&item.ty),
            };
            match item.kind {
                // Its braces are left out, so it has no text of its own.
                ExprKind::Aggregate(_) if item.span == Span::NONE => self.convert_items(item),
                _ => self.convert(item, ty, Receiver::Item),
            }
        }
    }

    fn convert_arguments(&mut self, callee: &Expr, arguments: &[Expr]) {
        let signature = match (&callee.kind, &callee.ty.element().unwrap_or(&callee.ty).kind) {
            // This one may come from a later definition, which the port declares first.
            (ExprKind::Function(id), _) => &self.unit[*id].signature,
            (_, TypeKind::Function(signature)) => signature,
            _ => return,
        };
        for (argument, parameter) in arguments.iter().zip(&signature.parameters) {
            self.convert(argument, &passed_type(parameter), Receiver::Other);
        }
        // C++ would call a pointer with no prototype with no arguments only.
        if !matches!(callee.kind, ExprKind::Function(_)) && signature.parameters.is_empty() && !arguments.is_empty() {
            let parameters = arguments.iter().map(|argument| argument.ty.unqualified()).collect();
            let full = Signature { result: signature.result.clone(), parameters, is_variadic: false };
            let ty = self.printer().type_name(&Type::from(TypeKind::Function(full.into())).pointer_to());
            self.rewriter.wrap(callee.span, cat!["((", ty, ")"], ")");
        }
    }

    /// C calls `sqrt` with a `double`, where C++ would pick the overload for a `float`. Kernels name their own functions.
    fn pin_overload(&mut self, function: Math, argument: &Expr) {
        let given = &argument.as_written().ty;
        let is_overloaded = match argument.ty.scalar() {
            Some(Scalar::Double) => !given.is_integer(),
            Some(Scalar::Int) => function == Math::Abs && given.scalar().is_none_or(|scalar| scalar > Scalar::Int),
            _ => false,
        };
        if !self.is_in_kernel
            && *given != argument.ty
            && (is_overloaded || !self.converts_freely(argument, &argument.ty))
        {
            self.cast_to(argument, &argument.ty);
        }
    }

    /// True if C++ converts the value as C does.
    fn converts_freely(&self, value: &Expr, ty: &Type) -> bool {
        let written = value.as_written();
        match (&written.ty.kind, &ty.kind) {
            (TypeKind::Opaque(_), _) => true,
            _ if ty.enumeration.is_some() => has_enumeration(written, ty),
            (TypeKind::Complex(_), TypeKind::Scalar(_)) => false,
            (TypeKind::Scalar(_), TypeKind::Pointer(_)) => self.is_null(written),
            (TypeKind::Pointer(_) | TypeKind::Array(..), TypeKind::Scalar(scalar)) => *scalar == Scalar::Bool,
            (TypeKind::Function(_), TypeKind::Pointer(target)) => is_same(&written.ty, target),
            (TypeKind::Pointer(source) | TypeKind::Array(source, _), TypeKind::Pointer(target)) => {
                let (from, to) = (source.innermost().qualifiers, target.innermost().qualifiers);
                let is_const = from.is_const || self.is_const_in_cpp(written);
                let keeps_qualifiers = (to.is_const || !is_const) && (to.is_volatile || !from.is_volatile);
                let is_object = !matches!(source.kind, TypeKind::Function(_));
                self.is_null(written)
                    || (keeps_qualifiers && (is_same(source, target) || (target.kind == TypeKind::Void && is_object)))
            }
            _ => true,
        }
    }

    /// `0` or `NULL`. C takes any constant zero, and `(void *)0`, for a null pointer.
    fn is_null(&self, value: &Expr) -> bool {
        let is_plain =
            matches!(value.kind, ExprKind::Int(0)) && matches!(self.word(value.span.start).first(), Some(b'0' | b'n'));
        is_plain || (value.unconverted().int_value() == Some(0) && self.is_spelt_by_library(value.span.start))
    }

    /// True for a pointer whose target is `const` only in C++: a string, or what a search in constant text finds.
    fn is_const_in_cpp(&self, value: &Expr) -> bool {
        let is_const = |operand: &Expr| {
            let operand = operand.as_written();
            self.is_const_in_cpp(operand) || operand.ty.element().is_some_and(|target| target.qualifiers.is_const)
        };
        match &value.kind {
            ExprKind::String(_) => true,
            ExprKind::Conditional(_, then, otherwise) => is_const(then) || is_const(otherwise),
            ExprKind::Binary(_, pointer, _) | ExprKind::Comma(_, pointer) => is_const(pointer),
            ExprKind::Call(callee, arguments) if let ExprKind::Function(id) = callee.kind => {
                let searches = ["memchr", "strchr", "strpbrk", "strrchr", "strstr", "strcasestr", "index", "rindex"];
                searches.contains(&&self.unit[id].name[..]) && arguments.first().is_some_and(is_const)
            }
            _ => false,
        }
    }
}

pub fn points_to_void(ty: &Type) -> bool {
    ty.element().is_some_and(|target| target.kind == TypeKind::Void)
}

/// Whether C++ takes two types for one, apart from their outermost qualifiers.
fn is_same(a: &Type, b: &Type) -> bool {
    let is_identical = |a: &Type, b: &Type| a.qualifiers.is_const == b.qualifiers.is_const && is_same(a, b);
    match (&a.kind, &b.kind) {
        _ if a != b || a.enumeration != b.enumeration => {
            // C++ reads `()` as `(void)`.
            matches!((&a.kind, &b.kind), (TypeKind::Function(a), TypeKind::Function(b))
                if a.parameters.is_empty() && b.parameters.is_empty() && a.result == b.result)
        }
        (TypeKind::Pointer(a), TypeKind::Pointer(b)) => is_identical(a, b),
        (TypeKind::Array(a, _), TypeKind::Array(b, _)) => is_same(a, b),
        (TypeKind::Function(a), TypeKind::Function(b)) => {
            a.parameters.iter().zip(&b.parameters).all(|(a, b)| is_same(a, b))
        }
        _ => true,
    }
}

fn has_enumeration(value: &Expr, ty: &Type) -> bool {
    match &value.kind {
        ExprKind::Conditional(_, then, otherwise) => {
            [then, otherwise].iter().all(|branch| has_enumeration(branch.as_written(), ty))
        }
        _ => value.ty.enumeration == ty.enumeration,
    }
}

fn narrows(value: &Expr, ty: &Type) -> bool {
    let (Some(from), Some(to)) = (value.ty.scalar(), ty.scalar()) else { return false };
    let is_constant =
        !value.any(&mut |part| matches!(part.kind, ExprKind::Var(_) | ExprKind::Call(..) | ExprKind::Builtin(..)));
    match (from.is_float(), to.is_float(), value.int_value()) {
        (true, true, _) => to < from && !is_constant,
        (true, false, _) | (false, true, None) => true,
        (false, true, Some(number)) => number.abs() > if to == Scalar::Float { 1 << 24 } else { 1 << 53 },
        (false, false, Some(number)) => to.wrap(number) != number,
        (false, false, None) => from.limits().0 < to.limits().0 || from.limits().1 > to.limits().1,
    }
}
