//! Constructors for passes. They insert C's conversions, so what they make is well typed.

use super::{
    BinaryOp, Builtin, Declarator, Expr, ExprKind, Scalar, Span, Stmt, StmtKind, Type, TypeKind, UnaryOp, Var,
};

pub fn expr(kind: ExprKind, ty: impl Into<Type>) -> Expr {
    Expr { kind, ty: ty.into(), span: Span::NONE }
}

/// An `int`, or a wider type if the value needs one.
pub fn int(value: i128) -> Expr {
    let fits = |scalar: &Scalar| scalar.wrap(value) == value;
    expr(ExprKind::Int(value), [Scalar::Int, Scalar::Long].into_iter().find(fits).unwrap_or(Scalar::ULong))
}

pub fn var(var: &Var) -> Expr {
    expr(ExprKind::Var(var.clone()), var.ty.clone())
}

pub fn convert(value: Expr, ty: impl Into<Type>) -> Expr {
    let ty = ty.into();
    match (&value.kind, ty.scalar()) {
        _ if value.ty == ty => value,
        (ExprKind::Int(number), Some(scalar)) if value.span == Span::NONE && !scalar.is_float() => {
            expr(ExprKind::Int(scalar.wrap(*number)), ty.unqualified())
        }
        _ => expr(ExprKind::Convert(Box::new(value)), ty.unqualified()),
    }
}

/// An array as a pointer to its first element; anything else unchanged.
pub fn decay(value: Expr) -> Expr {
    match &value.ty.kind {
        TypeKind::Array(element, _) => {
            let ty = element.pointer_to();
            convert(value, ty)
        }
        _ => value,
    }
}

/// The type in which `op` combines two operands. For a pointer, that is the pointer's.
pub fn operation_type(op: BinaryOp, left: &Type, right: &Type) -> Type {
    use TypeKind::{Complex, Scalar};
    match (&left.kind, &right.kind) {
        (Scalar(left), _) if op.is_shift() => left.promoted().into(),
        (Scalar(a), Scalar(b)) => a.common(*b).into(),
        (Scalar(a) | Complex(a), Scalar(b) | Complex(b)) => Complex(a.common(*b)).into(),
        _ => left.unqualified(),
    }
}

pub fn binary(op: BinaryOp, left: Expr, right: Expr) -> Expr {
    let (left, right) = (decay(left), decay(right));
    let via = operation_type(op, &left.ty, &right.ty);
    let ty = match op {
        _ if op.is_comparison() || op.is_logical() => Scalar::Int.into(),
        BinaryOp::Sub if right.ty.is_pointer() => Scalar::Long.into(),
        _ => via.clone(),
    };
    let (left, right) =
        if op.is_logical() { (left, right) } else { (convert(left, via.clone()), right_operand(op, right, &via)) };
    expr(ExprKind::Binary(op, Box::new(left), Box::new(right)), ty)
}

/// `left + right` for integers and pointers, without adding a zero that a pass made.
pub fn add(left: Expr, right: Expr) -> Expr {
    match (made_constant(&left), made_constant(&right)) {
        (Some(a), Some(b)) => int(a + b),
        (Some(0), _) => right,
        (_, Some(0)) => decay(left),
        (_, Some(b)) if b < 0 => binary(BinaryOp::Sub, left, int(-b)),
        _ => binary(BinaryOp::Add, left, right),
    }
}

pub fn sub(left: Expr, right: Expr) -> Expr {
    match made_constant(&right) {
        Some(b) => add(left, int(-b)),
        None => binary(BinaryOp::Sub, left, right),
    }
}

pub fn mul(left: Expr, right: Expr) -> Expr {
    match (made_constant(&left), made_constant(&right)) {
        (Some(a), Some(b)) => int(a * b),
        (Some(1), _) => right,
        (_, Some(1)) => left,
        _ => binary(BinaryOp::Mul, left, right),
    }
}

/// `Builtin::Min` or `Builtin::Max` of two integers.
pub fn extreme(which: Builtin, left: Expr, right: Expr) -> Expr {
    let ty = operation_type(BinaryOp::Lt, &left.ty, &right.ty);
    expr(ExprKind::Builtin(which, vec![convert(left, ty.clone()), convert(right, ty.clone())]), ty)
}

pub fn not(operand: Expr) -> Expr {
    expr(ExprKind::Unary(UnaryOp::Not, Box::new(operand)), Scalar::Int)
}

/// The two values must have one type.
pub fn conditional(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
    let ty = then.ty.unqualified();
    expr(ExprKind::Conditional(Box::new(condition), Box::new(then), Box::new(otherwise)), ty)
}

pub fn index(base: Expr, index: Expr) -> Expr {
    let ty = base.ty.element().expect("only arrays and pointers are subscripted").clone();
    expr(ExprKind::Index(Box::new(base), Box::new(index)), ty)
}

pub fn address_of(place: Expr) -> Expr {
    match place.kind {
        ExprKind::Deref(pointer) => *pointer,
        _ => {
            let ty = place.ty.pointer_to();
            expr(ExprKind::AddressOf(Box::new(place)), ty)
        }
    }
}

/// `place++`
pub fn increment(place: Expr) -> Expr {
    let ty = place.ty.unqualified();
    expr(ExprKind::Step { op: BinaryOp::Add, target: Box::new(place), is_postfix: true }, ty)
}

pub fn stmt(kind: StmtKind) -> Stmt {
    Stmt { kind, span: Span::NONE }
}

pub fn assign(target: Expr, value: Expr) -> Stmt {
    let ty = target.ty.unqualified();
    let value = convert(value, ty.clone());
    stmt(StmtKind::Expr(expr(ExprKind::Assign(Box::new(target), Box::new(value)), ty)))
}

/// `target op= value;`
pub fn update(op: BinaryOp, target: Expr, value: Expr) -> Stmt {
    let (ty, via) = (target.ty.unqualified(), operation_type(op, &target.ty, &value.ty));
    let value = Box::new(right_operand(op, value, &via));
    stmt(StmtKind::Expr(expr(ExprKind::Update { op, target: Box::new(target), value, via }, ty)))
}

pub fn declare(var: &Var, value: Option<Expr>) -> Stmt {
    let value = value.map(|value| convert(value, var.ty.clone()));
    stmt(StmtKind::Declare(vec![Declarator { var: var.clone(), value }]))
}

pub fn block(statements: Vec<Stmt>) -> Stmt {
    stmt(StmtKind::Block(statements))
}

pub fn when(condition: Expr, then: Stmt) -> Stmt {
    stmt(StmtKind::If(condition, Box::new(then), None))
}

fn right_operand(op: BinaryOp, value: Expr, via: &Type) -> Expr {
    match value.ty.scalar() {
        Some(scalar) if op.is_shift() => convert(value, scalar.promoted()),
        _ if via.is_pointer() => value,
        _ => convert(value, via.clone()),
    }
}

/// Only a pass's own literal may be folded: the user's may be a macro, whose name the port keeps.
fn made_constant(value: &Expr) -> Option<i128> {
    match value.kind {
        ExprKind::Int(number) if value.span == Span::NONE => Some(number),
        _ => None,
    }
}
