//! Prints expressions.

use bstr::BString;

use super::conversion::is_written_cast;
use super::{Dialect, Printer, cat, list, literal, string_literal};
use crate::program::{BinaryOp, Builtin, Expr, ExprKind, Math, Scalar, TypeKind, UnaryOp};

/// A printed expression, and how tightly it binds.
#[derive(Debug, Clone)]
pub struct Code {
    pub text: BString,
    pub precedence: Precedence,
}

/// From the loosest to the tightest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    Comma,
    Assignment,
    Conditional,
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equality,
    Relational,
    Shift,
    Additive,
    Multiplicative,
    /// Casts too.
    Unary,
    /// Names, literals and calls too.
    Postfix,
}

impl Code {
    pub fn new(text: impl Into<BString>, precedence: Precedence) -> Self {
        Code { text: text.into(), precedence }
    }

    pub fn call<T: AsRef<[u8]>>(function: impl AsRef<[u8]>, arguments: impl IntoIterator<Item = T>) -> Self {
        Code::new(cat![function, "(", list(arguments), ")"], Precedence::Postfix)
    }

    /// `left op right`, with the parentheses that C needs and those that compilers ask for.
    pub fn binary(op: BinaryOp, left: Code, right: Code) -> Self {
        use Precedence::*;
        let own = Precedence::of_operator(op);
        let (least_left, least_right) = match own {
            Or | And => (if left.precedence == own { own } else { BitOr }, BitOr),
            BitOr | BitXor | BitAnd => (if left.precedence == own { own } else { Multiplicative }, Multiplicative),
            Equality | Relational => (Shift, Shift),
            Shift => (Multiplicative, Multiplicative),
            Additive => (Additive, Multiplicative),
            _ => (Multiplicative, Unary),
        };
        Code::new(cat![left.at(least_left), " ", op.symbol(), " ", right.at(least_right)], own)
    }

    /// The text, in parentheses if it binds less tightly than `least`.
    pub fn at(self, least: Precedence) -> BString {
        if self.precedence < least { cat!["(", self.text, ")"] } else { self.text }
    }

    fn prefixed(self, symbol: &str) -> Self {
        let would_merge = matches!(symbol, "+" | "-") && self.text.starts_with(symbol.as_bytes());
        let operand = if would_merge { cat!["(", self.text, ")"] } else { self.at(Precedence::Unary) };
        Code::new(cat![symbol, operand], Precedence::Unary)
    }
}

impl Precedence {
    pub fn of(expr: &Expr) -> Self {
        use ExprKind::*;
        match &expr.kind {
            Comma(..) => Precedence::Comma,
            Assign(..) | Update { .. } => Precedence::Assignment,
            Conditional(..) => Precedence::Conditional,
            Binary(op, ..) => Precedence::of_operator(*op),
            Deref(_) | AddressOf(_) | Convert(_) | Unary(..) | Step { is_postfix: false, .. } => Precedence::Unary,
            _ => Precedence::Postfix,
        }
    }

    fn of_operator(op: BinaryOp) -> Self {
        use BinaryOp::*;
        match op {
            Mul | Div | Rem => Precedence::Multiplicative,
            Add | Sub => Precedence::Additive,
            Shl | Shr => Precedence::Shift,
            Lt | Gt | Le | Ge => Precedence::Relational,
            Eq | Ne => Precedence::Equality,
            BitAnd => Precedence::BitAnd,
            BitXor => Precedence::BitXor,
            BitOr => Precedence::BitOr,
            And => Precedence::And,
            Or => Precedence::Or,
        }
    }
}

impl Printer<'_> {
    /// A whole expression, such as a condition.
    pub fn expr(&self, expr: &Expr) -> BString {
        self.code(expr).text
    }

    /// An expression that binds at least as tightly as `least`.
    pub fn operand(&self, expr: &Expr, least: Precedence) -> BString {
        self.code(expr).at(least)
    }

    /// An expression of exactly its type. See [`Self::implicit`] for one that its context converts.
    pub fn code(&self, expr: &Expr) -> Code {
        if self.hooks.claims_expr(expr) {
            return self.hooks.expr(self, expr);
        }
        self.verbatim_expr(expr).unwrap_or_else(|| self.structure(expr))
    }

    /// Prints this node without its hook or its text.
    pub fn structure(&self, expr: &Expr) -> Code {
        let own = |text: BString| Code::new(text, Precedence::of(expr));
        let postfix = |operand| self.operand(operand, Precedence::Postfix);
        let scalar = expr.ty.scalar().filter(|_| self.dialect != Dialect::Message);
        match &expr.kind {
            ExprKind::Int(value) => literal::integer(*value, scalar.unwrap_or(Scalar::Int)),
            ExprKind::Float(value) => literal::float(*value, expr.ty.scalar().unwrap_or(Scalar::Double)),
            ExprKind::Imaginary(value) => {
                let part = if let TypeKind::Complex(part) = expr.ty.kind { part } else { Scalar::Double };
                Code::new(cat![literal::float(*value, part).text, "i"], Precedence::Unary)
            }
            ExprKind::String(bytes) => own(string_literal(bytes).into()),
            ExprKind::Var(var) => own(self.hooks.identifier(&var.name).into()),
            ExprKind::Function(id) => own(self.hooks.identifier(&self.unit[*id].name).into()),
            ExprKind::Index(base, index) => {
                own(cat![postfix(base), "[", self.widened(index, Scalar::ULongLong).text, "]"])
            }
            ExprKind::Deref(pointer) => self.code(pointer).prefixed("*"),
            ExprKind::Member(record, position) => own(cat![self.member_prefix(record), self.field(record, *position)]),
            ExprKind::AddressOf(place) => self.code(place).prefixed("&"),
            ExprKind::Convert(operand) => self.cast(expr, operand),
            ExprKind::Unary(op, operand) => self.widened(operand, Scalar::Int).prefixed(match op {
                UnaryOp::Plus => "+",
                UnaryOp::Negate => "-",
                UnaryOp::Complement => "~",
                UnaryOp::Not => "!",
            }),
            ExprKind::Binary(op, left, right) => {
                let (left, right) = self.binary_operands(*op, left, right);
                Code::binary(*op, left, right)
            }
            ExprKind::Assign(target, value) => {
                own(cat![self.operand(target, Precedence::Unary), " = ", self.assigned(value)])
            }
            ExprKind::Update { op, target, value, .. } => {
                let (target, value) = self.binary_operands(*op, target, value);
                own(cat![target.at(Precedence::Unary), " ", op.symbol(), "= ", value.at(Precedence::Assignment)])
            }
            ExprKind::Step { op, target, is_postfix: true } => own(cat![postfix(target), op.symbol().repeat(2)]),
            ExprKind::Step { op, target, .. } => self.code(target).prefixed(&op.symbol().repeat(2)),
            ExprKind::Conditional(condition, then, otherwise) => {
                conditional(self.code(condition), self.balanced(BinaryOp::Add, then, otherwise))
            }
            ExprKind::Comma(first, second) => {
                own(cat![self.expr(first), ", ", self.operand(second, Precedence::Assignment)])
            }
            ExprKind::Call(callee, arguments) => self.call(callee, arguments),
            ExprKind::Builtin(builtin, arguments) => self.builtin(*builtin, arguments),
            ExprKind::Aggregate(_) => {
                let ty = self.type_name(&expr.ty);
                let ty = if self.dialect == Dialect::Cpp && !ty.contains(&b' ') { ty } else { cat!["(", ty, ")"] };
                own(cat![ty, self.initializer(expr)])
            }
            ExprKind::Opaque(Expr::MESSAGE, _) => {
                own(self.text.map_or_else(|| self.unit.text.quote(expr.span).into(), |text| text.text(expr.span)))
            }
            ExprKind::Opaque(name, operands) => Code::call(name, operands.iter().map(|operand| self.assigned(operand))),
        }
    }

    /// What follows the `=` of a declaration.
    pub fn initializer(&self, value: &Expr) -> BString {
        let ExprKind::Aggregate(items) = &value.kind else { return self.assigned(value) };
        let is_cpp = self.dialect == Dialect::Cpp;
        let (mut printed, mut next) = (Vec::new(), 0);
        for (position, item) in items {
            let mut designator = String::new();
            match &value.ty.kind {
                _ if *position == next => {}
                TypeKind::Record(id) if !is_cpp || self.unit[*id].is_union => {
                    designator = format!(".{} = ", self.field(value, *position as usize));
                }
                _ if is_cpp => printed.extend((next..*position).map(|_| BString::from("{}"))),
                _ => designator = format!("[{position}] = "),
            }
            // C++ rejects a narrowing conversion between braces.
            let is_exact = is_cpp && item.ty.is_arithmetic() && item.unconverted().int_value() != Some(0);
            let item = if is_exact { self.operand(item, Precedence::Assignment) } else { self.initializer(item) };
            printed.push(cat![designator, item]);
            next = position + 1;
        }
        if printed.is_empty() && !is_cpp { "{0}".into() } else { cat!["{", list(printed), "}"] }
    }

    fn binary_operands(&self, op: BinaryOp, left: &Expr, right: &Expr) -> (Code, Code) {
        match op {
            _ if op.is_logical() => (self.code(left), self.code(right)),
            _ if op.is_shift() => (self.widened(left, Scalar::Int), self.widened(right, Scalar::ULongLong)),
            _ if left.ty.is_pointer() => (self.code(left), self.widened(right, Scalar::ULongLong)),
            _ => self.balanced(op, left, right),
        }
    }

    fn cast(&self, cast: &Expr, operand: &Expr) -> Code {
        let decays = operand.ty.is_array() && operand.ty.element() == cast.ty.element()
            || matches!(operand.ty.kind, TypeKind::Function(_));
        if !is_written_cast(cast) && (decays || self.dialect == Dialect::Message) {
            return self.code(operand);
        }
        let text = cat!["(", self.type_name(&cast.ty), ")", self.operand(operand, Precedence::Unary)];
        Code::new(text, Precedence::Unary)
    }

    /// `s.` or `p->`. An anonymous member is left out.
    fn member_prefix(&self, record: &Expr) -> BString {
        match &record.kind {
            ExprKind::Deref(pointer) if !self.hooks.claims_expr(record) => {
                cat![self.operand(pointer, Precedence::Postfix), "->"]
            }
            ExprKind::Member(outer, position) if self.field(outer, *position).is_empty() => self.member_prefix(outer),
            _ => cat![self.operand(record, Precedence::Postfix), "."],
        }
    }

    fn field(&self, record: &Expr, position: usize) -> String {
        let TypeKind::Record(id) = record.ty.kind else { unreachable!("only a record has members") };
        self.hooks.identifier(&self.unit[id].fields[position].name)
    }

    fn call(&self, callee: &Expr, arguments: &[Expr]) -> Code {
        let declared = match &callee.ty.element().unwrap_or(&callee.ty).kind {
            TypeKind::Function(signature) => signature.parameters.len(),
            _ => 0,
        };
        let arguments = arguments.iter().enumerate().map(|(position, argument)| {
            if position < declared { self.assigned(argument) } else { self.operand(argument, Precedence::Assignment) }
        });
        Code::call(self.operand(callee, Precedence::Postfix), arguments)
    }

    fn builtin(&self, builtin: Builtin, arguments: &[Expr]) -> Code {
        let name: BString = match (builtin, self.dialect) {
            (Builtin::Math(function), _) => {
                // C++ overloads these functions, so there the arguments' types matter.
                let exact = arguments.iter().map(|argument| match self.dialect {
                    Dialect::Cpp => self.operand(argument, Precedence::Assignment),
                    _ => self.assigned(argument),
                });
                return Code::call(math_name(function, arguments), exact);
            }
            (Builtin::Min | Builtin::Max, Dialect::C) => {
                let op = if builtin == Builtin::Min { BinaryOp::Lt } else { BinaryOp::Gt };
                let (left, right) = self.balanced(op, &arguments[0], &arguments[1]);
                return conditional(Code::binary(op, left.clone(), right.clone()), (left, right));
            }
            (Builtin::Min, Dialect::Cpp) => cat!["std::min<", self.type_name(&arguments[0].ty.unqualified()), ">"],
            (Builtin::Max, Dialect::Cpp) => cat!["std::max<", self.type_name(&arguments[0].ty.unqualified()), ">"],
            (Builtin::Min, _) => "min".into(),
            (Builtin::Max, _) => "max".into(),
            (Builtin::OnDevice, _) => "acc_on_device".into(),
            // A target that meets these claims them.
            (Builtin::Apart, _) => "apart".into(),
            (Builtin::SeparatelyMapped, _) => "separately_mapped".into(),
            (Builtin::ItemNumber, _) => "item_number".into(),
            (Builtin::LoadBlock, _) => "acc::load_block".into(),
            (Builtin::StoreBlock, _) => "acc::store_block".into(),
            (Builtin::Lane, _) => "lane".into(),
        };
        Code::call(name, arguments.iter().map(|argument| self.assigned(argument)))
    }
}

fn conditional(condition: Code, (then, otherwise): (Code, Code)) -> Code {
    let own = Precedence::Conditional;
    Code::new(cat![condition.at(Precedence::Or), " ? ", then.at(Precedence::Or), " : ", otherwise.at(own)], own)
}

/// The C library's name for a function at the precision of its first argument.
fn math_name(function: Math, arguments: &[Expr]) -> String {
    use Math::*;
    let precision = arguments.first().and_then(|first| match first.ty.kind {
        TypeKind::Scalar(scalar) | TypeKind::Complex(scalar) => Some(scalar),
        _ => None,
    });
    let (prefix, suffix) = match (function, precision) {
        (Isfinite | Isinf | Isnan | Isnormal | Signbit | Fpclassify, _) => ("", ""),
        (Abs, Some(Scalar::Long)) => ("l", ""),
        (Abs, Some(Scalar::LongLong)) => ("ll", ""),
        (_, Some(Scalar::Float)) => ("", "f"),
        (_, Some(Scalar::LongDouble)) => ("", "l"),
        _ => ("", ""),
    };
    format!("{prefix}{}{suffix}", function.name())
}
