//! Evaluates integer constant expressions.

use super::{BinaryOp, Builtin, Expr, ExprKind, UnaryOp};

impl Expr {
    /// The value of an integer expression that reads no variable and does not divide by zero.
    pub fn int_value(&self) -> Option<i128> {
        let ty = self.ty.scalar().filter(|scalar| !scalar.is_float())?;
        let value = match &self.kind {
            ExprKind::Int(value) => *value,
            ExprKind::Convert(operand) => match operand.kind {
                ExprKind::Float(value) if ty == super::Scalar::Bool => (value != 0.0).into(),
                ExprKind::Float(value) => value as i128,
                _ => operand.int_value()?,
            },
            ExprKind::Unary(op, operand) => {
                let value = operand.int_value()?;
                match op {
                    UnaryOp::Plus => value,
                    UnaryOp::Negate => -value,
                    UnaryOp::Complement => !value,
                    UnaryOp::Not => (value == 0).into(),
                }
            }
            ExprKind::Binary(op, left, right) => match (op, left.int_value()?) {
                (BinaryOp::And, 0) => 0,
                (BinaryOp::Or, left) if left != 0 => 1,
                (_, left) => op.apply(left, right.int_value()?)?,
            },
            ExprKind::Conditional(condition, then, otherwise) => {
                if condition.int_value()? != 0 { then } else { otherwise }.int_value()?
            }
            ExprKind::Builtin(Builtin::Min, pair) => pair[0].int_value()?.min(pair[1].int_value()?),
            ExprKind::Builtin(Builtin::Max, pair) => pair[0].int_value()?.max(pair[1].int_value()?),
            _ => return None,
        };
        Some(ty.wrap(value))
    }
}

impl BinaryOp {
    /// The operation on two integers, before the result wraps to their type.
    pub fn apply(self, left: i128, right: i128) -> Option<i128> {
        let shift = || u32::try_from(right).ok().filter(|&bits| bits < 64);
        Some(match self {
            BinaryOp::Mul => left.wrapping_mul(right),
            BinaryOp::Div => left.checked_div(right)?,
            BinaryOp::Rem => left.checked_rem(right)?,
            BinaryOp::Add => left + right,
            BinaryOp::Sub => left - right,
            BinaryOp::Shl => left << shift()?,
            BinaryOp::Shr => left >> shift()?,
            BinaryOp::Lt => (left < right).into(),
            BinaryOp::Gt => (left > right).into(),
            BinaryOp::Le => (left <= right).into(),
            BinaryOp::Ge => (left >= right).into(),
            BinaryOp::Eq => (left == right).into(),
            BinaryOp::Ne => (left != right).into(),
            BinaryOp::BitAnd => left & right,
            BinaryOp::BitXor => left ^ right,
            BinaryOp::BitOr => left | right,
            BinaryOp::And | BinaryOp::Or => (right != 0).into(),
        })
    }
}
