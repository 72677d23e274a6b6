//! Operators, and the conversions that C implies for their operands.

use lang_c::ast::{
    BinaryOperator, BinaryOperatorExpression, ConditionalExpression, UnaryOperator, UnaryOperatorExpression,
};
use lang_c::span::Node;

use super::declarators::has_effects;
use super::{Typer, is_opaque, opaque, typed};
use crate::program::{BinaryOp, Builtin, Expr, ExprKind, Math, Scalar, Span, Type, TypeKind, UnaryOp, build};

/// A conversion that the user did not write.
pub fn implicit(operand: Expr, ty: &Type) -> Expr {
    let span = operand.span;
    Expr { span, ..build::convert(operand, ty.clone()) }
}

/// Lets an array or a function decay to a pointer.
pub fn value(operand: Expr) -> Expr {
    let pointer = match &operand.ty.kind {
        TypeKind::Array(element, _) => element.pointer_to(),
        TypeKind::Function(_) => operand.ty.pointer_to(),
        _ => return operand,
    };
    implicit(operand, &pointer)
}

impl Typer<'_, '_> {
    pub(super) fn unary(&mut self, unary: &Node<UnaryOperatorExpression>) -> Expr {
        let (span, symbol) = (self.span(unary), self.word(&unary.node.operator));
        if symbol == "&&" {
            return opaque("the address of a label", Vec::new(), Type::from(TypeKind::Void).pointer_to(), span);
        }
        let operand = self.expression(&unary.node.operand);
        match unary.node.operator.node {
            UnaryOperator::PreIncrement => self.step(BinaryOp::Add, operand, false, span),
            UnaryOperator::PreDecrement => self.step(BinaryOp::Sub, operand, false, span),
            UnaryOperator::PostIncrement => self.step(BinaryOp::Add, operand, true, span),
            UnaryOperator::PostDecrement => self.step(BinaryOp::Sub, operand, true, span),
            UnaryOperator::Address => {
                let ty = operand.ty.pointer_to();
                typed(ExprKind::AddressOf(Box::new(operand)), ty, span)
            }
            UnaryOperator::Indirection => {
                let pointer = value(operand);
                match pointer.ty.element().cloned() {
                    Some(target) => typed(ExprKind::Deref(Box::new(pointer)), target, span),
                    None => self.misapplied(symbol, vec![pointer], span),
                }
            }
            UnaryOperator::Negate => {
                typed(ExprKind::Unary(UnaryOp::Not, Box::new(self.scalar(operand))), Scalar::Int, span)
            }
            UnaryOperator::Plus if symbol != "+" => complex_part(symbol, operand, span),
            UnaryOperator::Plus => self.arithmetic_unary(UnaryOp::Plus, symbol, operand, span),
            UnaryOperator::Minus => self.arithmetic_unary(UnaryOp::Negate, symbol, operand, span),
            UnaryOperator::Complement => self.arithmetic_unary(UnaryOp::Complement, symbol, operand, span),
        }
    }

    pub(super) fn binary(&mut self, binary: &Node<BinaryOperatorExpression>) -> Expr {
        let span = self.span(binary);
        let (left, right) = (self.expression(&binary.node.lhs), self.expression(&binary.node.rhs));
        match classify(&binary.node.operator.node) {
            Operator::Subscript => self.subscript(left, right, span),
            Operator::Plain(op) => self.combine(op, left, right, span),
            Operator::Assign(op) => self.assign(op, left, right, span),
        }
    }

    pub(super) fn conditional(&mut self, conditional: &Node<ConditionalExpression>) -> Expr {
        let ConditionalExpression { condition, then_expression, else_expression } = &conditional.node;
        let (span, condition) = (self.span(conditional), self.condition(condition));
        let is_elvis = self.word(then_expression) == "?";
        let then = if is_elvis { condition.clone() } else { value(self.expression(then_expression)) };
        let otherwise = value(self.expression(else_expression));
        if self.is_assertion_failure(&otherwise) {
            return opaque(Expr::ASSERT, vec![condition], TypeKind::Void, span);
        }
        let points_to_void = |ty: &Type| ty.element().is_some_and(|target| target.kind == TypeKind::Void);
        let (a, b) = (&then.ty, &otherwise.ty);
        let ty = match (&a.kind, &b.kind) {
            _ if a.is_arithmetic() && b.is_arithmetic() => {
                build::operation_type(BinaryOp::Add, &self.promoted_type(&then), &self.promoted_type(&otherwise))
            }
            (TypeKind::Pointer(_), TypeKind::Pointer(_)) if is_null(&then) => b.unqualified(),
            (TypeKind::Pointer(_), TypeKind::Pointer(_)) if points_to_void(b) && !is_null(&otherwise) => {
                b.unqualified()
            }
            (TypeKind::Pointer(_), _) => a.unqualified(),
            (_, TypeKind::Pointer(_) | TypeKind::Void | TypeKind::Opaque(_)) => b.unqualified(),
            _ => a.unqualified(),
        };
        if is_elvis && has_effects(&condition) {
            return opaque("`?:` with no middle operand", vec![condition, otherwise], ty, span);
        }
        let [then, otherwise] = [then, otherwise].map(|branch| Box::new(implicit(branch, &ty)));
        typed(ExprKind::Conditional(Box::new(condition), then, otherwise), ty, span)
    }

    pub(super) fn promoted(&self, operand: Expr) -> Expr {
        let operand = value(operand);
        let ty = self.promoted_type(&operand);
        implicit(operand, &ty)
    }

    /// `left op right`, for an operator that does not assign.
    pub(super) fn combine(&mut self, op: BinaryOp, left: Expr, right: Expr, span: Span) -> Expr {
        let (mut left, mut right) = (value(left), value(right));
        if op.is_logical() {
            let (left, right) = (self.scalar(left), self.scalar(right));
            return typed(ExprKind::Binary(op, Box::new(left), Box::new(right)), Scalar::Int, span);
        }
        if op == BinaryOp::Add && right.ty.is_pointer() {
            (left, right) = (right, left);
        }
        let Some(via) = self.operation_type(op, &left, &right) else {
            return self.misapplied(op.symbol(), vec![left, right], span);
        };
        let ty = match op {
            _ if op.is_comparison() => Scalar::Int.into(),
            BinaryOp::Sub if right.ty.is_pointer() => Scalar::Long.into(),
            _ => via.clone(),
        };
        let right = self.right_operand(op, right, &via);
        typed(ExprKind::Binary(op, Box::new(implicit(left, &via)), Box::new(right)), ty, span)
    }

    /// A bit-field that is narrower than `int` becomes one, whatever its declared type. So does an assignment to it.
    fn promoted_type(&self, operand: &Expr) -> Type {
        if let ExprKind::Member(record, position) = &operand.written_place().unwrap_or(operand).kind
            && let TypeKind::Record(id) = record.ty.kind
            && self.fields(id)[*position].bits.is_some_and(|bits| bits.width < 32)
        {
            return Scalar::Int.into();
        }
        match operand.ty.scalar() {
            Some(scalar) if scalar != scalar.promoted() => scalar.promoted().into(),
            _ => operand.ty.unqualified(),
        }
    }

    /// `None` if the operator does not apply to these operands.
    fn operation_type(&self, op: BinaryOp, left: &Expr, right: &Expr) -> Option<Type> {
        use BinaryOp::*;
        let (a, b) = (self.promoted_type(left), self.promoted_type(right));
        let is_address = |ty: &Type| ty.is_pointer() || ty.is_integer();
        let applies = match op {
            Rem | Shl | Shr | BitAnd | BitXor | BitOr => a.is_integer() && b.is_integer(),
            _ if a.is_arithmetic() && b.is_arithmetic() => true,
            Add => a.is_pointer() && b.is_integer(),
            Sub => a.is_pointer() && is_address(&b),
            _ => op.is_comparison() && is_address(&a) && is_address(&b),
        };
        let takes_right_type = op.is_comparison() && b.is_pointer() && (!a.is_pointer() || is_null(left));
        applies.then(|| if takes_right_type { b } else { build::operation_type(op, &a, &b) })
    }

    fn right_operand(&self, op: BinaryOp, operand: Expr, via: &Type) -> Expr {
        match op {
            _ if op.is_shift() => self.promoted(operand),
            BinaryOp::Add | BinaryOp::Sub if via.is_pointer() => operand,
            _ => implicit(operand, via),
        }
    }

    fn arithmetic_unary(&mut self, op: UnaryOp, symbol: &str, operand: Expr, span: Span) -> Expr {
        let operand = self.promoted(operand);
        let ty = Type::from(operand.ty.kind.clone());
        match (op, &ty.kind) {
            (UnaryOp::Complement, TypeKind::Complex(_)) => {
                typed(ExprKind::Builtin(Builtin::Math(Math::Conj), vec![operand]), ty, span)
            }
            _ if ty.is_integer() || (ty.is_arithmetic() && op != UnaryOp::Complement) => {
                typed(ExprKind::Unary(op, Box::new(operand)), ty, span)
            }
            _ => self.misapplied(symbol, vec![operand], span),
        }
    }

    fn subscript(&mut self, left: Expr, right: Expr, span: Span) -> Expr {
        let (base, index) =
            if left.ty.is_integer() && right.ty.element().is_some() { (right, left) } else { (left, right) };
        if base.ty.element().is_none() {
            let message = format!("`{}` is neither an array nor a pointer", self.quote(base.span));
            return self.invalid(span, vec![base, index], message);
        }
        if !index.ty.is_integer() {
            let message = format!("the subscript `{}` is not an integer", self.quote(index.span));
            return self.invalid(span, vec![base, index], message);
        }
        Expr { span, ..build::index(base, index) }
    }

    fn step(&mut self, op: BinaryOp, target: Expr, is_postfix: bool, span: Span) -> Expr {
        if !(target.ty.is_arithmetic() || target.ty.is_pointer()) {
            return self.misapplied(&op.symbol().repeat(2), vec![target], span);
        }
        let ty = target.ty.unqualified();
        typed(ExprKind::Step { op, target: self.target(target), is_postfix }, ty, span)
    }

    fn assign(&mut self, op: Option<BinaryOp>, target: Expr, operand: Expr, span: Span) -> Expr {
        let (ty, operand) = (target.ty.unqualified(), value(operand));
        let Some(op) = op else {
            let target = self.target(target);
            return typed(ExprKind::Assign(target, Box::new(self.assigned(operand, &ty))), ty, span);
        };
        let Some(via) = self.operation_type(op, &target, &operand) else {
            return self.misapplied(&format!("{}=", op.symbol()), vec![target, operand], span);
        };
        let value = Box::new(self.right_operand(op, operand, &via));
        typed(ExprKind::Update { op, target: self.target(target), value, via }, ty, span)
    }

    /// Checks that a place can be assigned.
    fn target(&mut self, target: Expr) -> Box<Expr> {
        use ExprKind::*;
        let is_place = matches!(target.kind, Var(_) | Index(..) | Deref(_) | Member(..) | Aggregate(_) | Opaque(..));
        if matches!(target.kind, Builtin(..)) && self.tokens.word(target.span.start).starts_with("__") {
            let (ty, span) = (target.ty.clone(), target.span);
            return Box::new(opaque("an assignment to a part of a complex number", vec![target], ty, span));
        }
        if (!is_place || target.ty.qualifiers.is_const) && !is_opaque(&target.ty) {
            self.reject(target.span, format!("`{}` cannot be assigned", self.quote(target.span)));
        }
        Box::new(target)
    }

    fn misapplied(&mut self, symbol: &str, operands: Vec<Expr>, span: Span) -> Expr {
        let quoted: Vec<_> = operands.iter().map(|operand| format!("`{}`", self.quote(operand.span))).collect();
        self.invalid(span, operands, format!("`{symbol}` does not apply to {}", quoted.join(" and ")))
    }
}

enum Operator {
    Subscript,
    Plain(BinaryOp),
    Assign(Option<BinaryOp>),
}

fn classify(operator: &BinaryOperator) -> Operator {
    use BinaryOperator as C;
    use Operator::{Assign, Plain};
    match operator {
        C::Index => Operator::Subscript,
        C::Multiply => Plain(BinaryOp::Mul),
        C::Divide => Plain(BinaryOp::Div),
        C::Modulo => Plain(BinaryOp::Rem),
        C::Plus => Plain(BinaryOp::Add),
        C::Minus => Plain(BinaryOp::Sub),
        C::ShiftLeft => Plain(BinaryOp::Shl),
        C::ShiftRight => Plain(BinaryOp::Shr),
        C::Less => Plain(BinaryOp::Lt),
        C::Greater => Plain(BinaryOp::Gt),
        C::LessOrEqual => Plain(BinaryOp::Le),
        C::GreaterOrEqual => Plain(BinaryOp::Ge),
        C::Equals => Plain(BinaryOp::Eq),
        C::NotEquals => Plain(BinaryOp::Ne),
        C::BitwiseAnd => Plain(BinaryOp::BitAnd),
        C::BitwiseXor => Plain(BinaryOp::BitXor),
        C::BitwiseOr => Plain(BinaryOp::BitOr),
        C::LogicalAnd => Plain(BinaryOp::And),
        C::LogicalOr => Plain(BinaryOp::Or),
        C::Assign => Assign(None),
        C::AssignMultiply => Assign(Some(BinaryOp::Mul)),
        C::AssignDivide => Assign(Some(BinaryOp::Div)),
        C::AssignModulo => Assign(Some(BinaryOp::Rem)),
        C::AssignPlus => Assign(Some(BinaryOp::Add)),
        C::AssignMinus => Assign(Some(BinaryOp::Sub)),
        C::AssignShiftLeft => Assign(Some(BinaryOp::Shl)),
        C::AssignShiftRight => Assign(Some(BinaryOp::Shr)),
        C::AssignBitwiseAnd => Assign(Some(BinaryOp::BitAnd)),
        C::AssignBitwiseXor => Assign(Some(BinaryOp::BitXor)),
        C::AssignBitwiseOr => Assign(Some(BinaryOp::BitOr)),
    }
}

fn is_null(pointer: &Expr) -> bool {
    pointer.unconverted().int_value() == Some(0)
}

/// GNU's `__real__` or `__imag__`.
fn complex_part(keyword: &str, operand: Expr, span: Span) -> Expr {
    let part = match operand.ty.kind {
        TypeKind::Complex(part) | TypeKind::Scalar(part) => part,
        _ => Scalar::Double,
    };
    let function = if keyword.contains("real") { Math::Creal } else { Math::Cimag };
    let operand = implicit(operand, &TypeKind::Complex(part).into());
    typed(ExprKind::Builtin(Builtin::Math(function), vec![operand]), part, span)
}
