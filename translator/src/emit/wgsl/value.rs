//! WGSL expressions: their text, with what it takes to parenthesise it and to fold constants.
//!
//! WGSL evaluates constant expressions itself, more precisely than C, and rejects those that overflow. So an operation
//! on constants is always folded here, and a literal only ever meets an operand that has a concrete type.

use std::fmt;
use std::rc::Rc;

use super::facts::Node;
use crate::program::{BinaryOp, Scalar};

#[derive(Debug, Clone)]
pub struct Value {
    /// A literal has no suffix here; [`fmt::Display`] adds it.
    text: String,
    form: Form,
    pub repr: Repr,
    pub constant: Option<Number>,
    /// For a pointer that is an offset, the array that it leads into.
    pub root: Option<Node>,
}

/// The WGSL type that holds a C value. A narrow integer is an `I32` within its own range.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Repr {
    Bool,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
    C32,
    C64,
    Composite,
}

#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub enum Number {
    Int(i128),
    Float(f64),
}

#[derive(Debug, Clone)]
enum Form {
    Primary,
    /// A conversion that keeps the value of an integer or a `bool`.
    Widened(Rc<Value>),
    /// A conversion that keeps the bits.
    Reinterpreted(Rc<Value>),
    Negated,
    Inverted(Rc<Value>),
    Binary(BinaryOp, Rc<[Value; 2]>),
}

impl Repr {
    pub fn name(self) -> &'static str {
        ["bool", "i32", "u32", "i64", "u64", "f32", "f64", "c32", "c64", "composite"][self as usize]
    }

    pub fn is_float(self) -> bool {
        matches!(self, Repr::F32 | Repr::F64)
    }

    pub fn is_complex(self) -> bool {
        matches!(self, Repr::C32 | Repr::C64)
    }

    pub fn is_wide(self) -> bool {
        matches!(self, Repr::I64 | Repr::U64 | Repr::F64)
    }

    /// The unsigned integer of the same width.
    pub fn bits(self) -> Repr {
        if self.is_wide() { Repr::U64 } else { Repr::U32 }
    }

    /// The type of a complex number's parts.
    pub fn part(self) -> Repr {
        if self == Repr::C32 { Repr::F32 } else { Repr::F64 }
    }

    fn wrap(self, value: i128) -> i128 {
        match self {
            Repr::Bool => Scalar::Bool,
            Repr::I32 => Scalar::Int,
            Repr::U32 => Scalar::UInt,
            Repr::I64 => Scalar::Long,
            _ => Scalar::ULong,
        }
        .wrap(value)
    }
}

impl Value {
    /// A name, a call, or a member or an element of one.
    pub fn new(text: impl Into<String>, repr: Repr) -> Value {
        Value { text: text.into(), form: Form::Primary, repr, constant: None, root: None }
    }

    pub fn int(value: impl Into<i128>, repr: Repr) -> Value {
        let value = value.into();
        match repr {
            Repr::F32 => Value::float((value as f32).into(), repr),
            Repr::F64 | Repr::C32 | Repr::C64 => Value::float(value as f64, repr),
            Repr::Bool => Value::literal((value != 0).to_string(), Number::Int((value != 0).into()), repr),
            _ => Value::literal(repr.wrap(value).to_string(), Number::Int(repr.wrap(value)), repr),
        }
    }

    pub fn float(value: f64, repr: Repr) -> Value {
        let value = if repr == Repr::F32 { f64::from(value as f32) } else { value };
        let short = format!("{:?}", value as f32);
        // A literal is read as a double first: it must be in range, and survive both roundings.
        let reads_back = |read: f64| read as f32 == value as f32 && read.abs() <= f32::MAX.into();
        let text = match repr {
            Repr::C32 | Repr::C64 => return Value::float(value, repr.part()).cast(repr),
            Repr::Bool => return Value::int(value != 0.0, repr),
            _ if !repr.is_float() => return Value::int(value as i128, repr),
            _ if value.is_nan() => format!("nan_{}()", repr.name()),
            _ if value.is_infinite() => format!("{}infinity_{}()", if value < 0.0 { "-" } else { "" }, repr.name()),
            Repr::F32 if short.parse().is_ok_and(reads_back) => short,
            _ => format!("{value:?}"),
        };
        Value::literal(text, Number::Float(value), repr)
    }

    pub fn call(function: &str, arguments: &[Value], repr: Repr) -> Value {
        Value::new(format!("{function}({})", list(arguments, Value::to_string)), repr)
    }

    /// A call whose parameters have fixed types, so that literals need no suffix.
    pub fn call_typed(function: &str, arguments: &[Value], repr: Repr) -> Value {
        Value::new(format!("{function}({})", list(arguments, |argument| argument.text.clone())), repr)
    }

    /// The text for a context that gives a literal its type.
    pub fn bare(&self) -> &str {
        &self.text
    }

    /// True if repeating the text costs nothing and has no effect.
    pub fn is_trivial(&self) -> bool {
        self.constant.is_some() || self.is_primary() && !self.text.contains(['(', '['])
    }

    pub fn as_int(&self) -> Option<i128> {
        if let Some(Number::Int(value)) = self.constant { Some(value) } else { None }
    }

    pub fn rooted(self, root: Option<Node>) -> Value {
        Value { root, ..self }
    }

    /// Hides a constant from WGSL's own evaluation.
    pub fn at_run_time(self) -> Value {
        let repr = self.repr;
        if self.constant.is_some() {
            Value::call_typed(&format!("run_time_{}", repr.name()), &[self], repr)
        } else {
            self
        }
    }

    pub fn member(&self, name: &str, repr: Repr) -> Value {
        Value::new(format!("{}.{name}", self.operand(!self.is_primary())), repr)
    }

    pub fn negate(self) -> Value {
        match self.constant {
            Some(Number::Float(value)) => Value::float(-value, self.repr),
            Some(Number::Int(value)) => Value::int(-value, self.repr),
            None if self.repr == self.repr.bits() => Value::int(0, self.repr).binary(BinaryOp::Sub, self),
            None => self.prefixed('-', Form::Negated),
        }
    }

    /// `!` or `~`.
    pub fn invert(self) -> Value {
        use BinaryOp::*;
        const OPPOSITES: [[BinaryOp; 2]; 3] = [[Lt, Ge], [Gt, Le], [Eq, Ne]];
        if let Form::Binary(op, operands) = &self.form
            && let Some([a, b]) = OPPOSITES.iter().find(|pair| pair.contains(op))
            && !operands[0].repr.is_float()
        {
            return operands[0].clone().binary(if op == a { *b } else { *a }, operands[1].clone());
        }
        match (self.as_int(), self.repr, &self.form) {
            (Some(value), Repr::Bool, _) => Value::int(value == 0, Repr::Bool),
            (Some(value), repr, _) => Value::int(!value, repr),
            (_, _, Form::Inverted(operand)) => Value::clone(operand),
            (_, repr, _) => {
                self.prefixed(if repr == Repr::Bool { '!' } else { '~' }, Form::Inverted(Rc::new(self.clone())))
            }
        }
    }

    pub fn binary(self, op: BinaryOp, right: Value) -> Value {
        let repr = if op.is_comparison() { Repr::Bool } else { self.repr };
        if let Some(folded) = self.constant.zip(right.constant).and_then(|(a, b)| fold(op, a, b, repr)) {
            return folded;
        }
        let left = if op.is_shift() && self.constant.is_some() { self.to_string() } else { self.beside(op, true) };
        let text = format!("{left} {} {}", op.symbol(), right.beside(op, false));
        Value { form: Form::Binary(op, Rc::new([self, right])), ..Value::new(text, repr) }
    }

    /// A sum of offsets. It wraps, so the order of its terms does not matter.
    pub fn plus(self, right: Value) -> Value {
        match (self.as_int(), right.as_int(), &right.form) {
            (Some(0), ..) => right,
            (_, Some(0), _) => self,
            (None, Some(value), _) if value < 0 && value > i32::MIN.into() => {
                self.binary(BinaryOp::Sub, right.negate())
            }
            (_, _, Form::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), terms)) => {
                self.plus(terms[0].clone()).binary(*op, terms[1].clone())
            }
            _ => self.binary(BinaryOp::Add, right),
        }
    }

    pub fn times(self, right: Value) -> Value {
        match (self.as_int(), right.as_int()) {
            (Some(1), _) => right,
            (_, Some(1)) => self,
            _ => self.binary(BinaryOp::Mul, right),
        }
    }

    pub fn shift(self, op: BinaryOp, count: Value) -> Value {
        if count.as_int() == Some(0) { self } else { self.binary(op, count) }
    }

    /// `self op constant`.
    pub fn with(self, op: BinaryOp, constant: impl Into<i128>) -> Value {
        if op.is_shift() {
            return self.shift(op, Value::int(constant, Repr::U32));
        }
        let constant = Value::int(constant, self.repr);
        match &self.form {
            Form::Binary(BinaryOp::BitAnd, masked) if op == BinaryOp::BitAnd && masked[1].constant.is_some() => {
                masked[0].clone().binary(op, masked[1].clone().binary(op, constant))
            }
            _ => self.binary(op, constant),
        }
    }

    /// C's conversion between two representations.
    pub fn cast(self, to: Repr) -> Value {
        if let Form::Widened(original) = &self.form
            && (to != Repr::U64 || original.repr != Repr::I32)
        {
            return Value::clone(original).cast(to);
        }
        match (self.repr, to, self.constant) {
            (from, ..) if from == to => self,
            (Repr::C32 | Repr::C64, Repr::Bool, _) => {
                Value::call("any", &[Value::call("vec2<bool>", &[self], Repr::Composite)], to)
            }
            (from, ..) if from.is_complex() && !to.is_complex() => self.member("x", from.part()).cast(to),
            (from, ..) if to.is_complex() && !from.is_complex() => {
                Value::call_typed(to.name(), &[self.cast(to.part()), Value::int(0, to.part())], to)
            }
            (_, _, Some(Number::Int(value))) => Value::int(value, to),
            (_, _, Some(Number::Float(value))) => Value::float(value, to),
            (Repr::I32 | Repr::U32 | Repr::I64 | Repr::U64, Repr::Bool, _) => self.with(BinaryOp::Ne, 0),
            // naga extends by the signedness of the result, and C by that of the operand.
            (Repr::I32, Repr::U64, _) => self.cast(Repr::I64).cast(to),
            (Repr::U32, Repr::I64, _) => self.widened(format!("i64(u64({self}))"), to),
            (Repr::Bool, ..) | (Repr::I32, Repr::I64, _) | (Repr::U32, Repr::U64, _) => {
                self.widened(format!("{}({self})", to.name()), to)
            }
            (Repr::I32, Repr::U32, _)
            | (Repr::U32, Repr::I32, _)
            | (Repr::I64, Repr::U64, _)
            | (Repr::U64, Repr::I64, _) => self.reinterpreted(to.name(), to),
            _ => Value::call(to.name(), &[self], to),
        }
    }

    /// The same bits as another type of that width.
    pub fn bitcast(self, to: Repr) -> Value {
        match self.constant {
            _ if self.repr == to => self,
            Some(Number::Float(value)) if to.is_wide() => Value::int(value.to_bits(), to),
            Some(Number::Float(value)) => Value::int((value as f32).to_bits(), to),
            _ if !self.repr.is_float() && !to.is_float() => self.cast(to),
            _ => self.at_run_time().reinterpreted(&format!("bitcast<{}>", to.name()), to),
        }
    }

    /// The statement that stores the value to `target`, in its shortest spelling.
    pub fn assigned_to(&self, target: &str) -> String {
        match &self.form {
            Form::Binary(op, operands) if operands[0].text == target && self.repr != Repr::Bool => {
                match (op, operands[1].as_int()) {
                    (BinaryOp::Add | BinaryOp::Sub, Some(1)) if !self.repr.is_wide() => {
                        format!("{target}{0}{0};", op.symbol())
                    }
                    _ => format!("{target} {}= {};", op.symbol(), operands[1].text),
                }
            }
            _ => format!("{target} = {};", self.text),
        }
    }

    fn literal(text: String, number: Number, repr: Repr) -> Value {
        // No abstract integer is this large.
        let text = if matches!(number, Number::Int(value) if value > i64::MAX.into()) { text + "lu" } else { text };
        let text = if number == Number::Int(i64::MIN.into()) { format!("i64(-{} - 1)", i64::MAX) } else { text };
        Value { constant: Some(number), ..Value::new(text, repr) }
    }

    fn is_primary(&self) -> bool {
        matches!(self.form, Form::Primary | Form::Widened(_) | Form::Reinterpreted(_))
    }

    fn widened(&self, text: String, repr: Repr) -> Value {
        Value { form: Form::Widened(Rc::new(self.clone())), ..Value::new(text, repr) }
    }

    fn reinterpreted(self, function: &str, repr: Repr) -> Value {
        match &self.form {
            Form::Reinterpreted(original) if original.repr == repr => Value::clone(original),
            _ => Value { form: Form::Reinterpreted(Rc::new(self.clone())), ..Value::call(function, &[self], repr) },
        }
    }

    fn prefixed(&self, operator: char, form: Form) -> Value {
        let text = format!("{operator}{}", self.operand(!self.is_primary()));
        Value { form, ..Value::new(text, self.repr) }
    }

    fn operand(&self, is_parenthesised: bool) -> String {
        if is_parenthesised { format!("({})", self.text) } else { self.text.clone() }
    }

    /// The text as an operand of `outer`. WGSL has no precedence among shifts, bitwise and logical operators.
    fn beside(&self, outer: BinaryOp, is_left: bool) -> String {
        use BinaryOp::*;
        if let Some(mask @ 10..0x8000_0000_0000_0000) =
            self.as_int().filter(|_| matches!(outer, BitAnd | BitOr | BitXor))
        {
            return format!("{mask:#x}");
        }
        let Form::Binary(inner, _) = self.form else { return self.text.clone() };
        let binds_first = match (outer, inner) {
            (Mul | Div | Rem, Mul | Div | Rem) | (Add | Sub, Add | Sub) => is_left,
            (Add | Sub, Mul | Div | Rem) => true,
            (BitAnd | BitOr | BitXor | And | Or, _) if inner == outer => is_left,
            (And | Or, _) => inner.is_comparison(),
            (_, Mul | Div | Rem | Add | Sub) => outer.is_comparison(),
            _ => false,
        };
        self.operand(!binds_first)
    }
}

/// The text with its type evident.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_abstract = self.constant.is_some() && self.text.ends_with(|c: char| c.is_ascii_digit());
        let suffix = match self.repr {
            _ if !is_abstract => "",
            Repr::U32 => "u",
            Repr::I64 => "li",
            Repr::U64 => "lu",
            Repr::F64 => "lf",
            _ => "",
        };
        write!(f, "{}{suffix}", self.text)
    }
}

/// In `f(a < b, c > d)` WGSL sees a template, so a `<` before a comma gets parentheses.
fn list(arguments: &[Value], spell: impl Fn(&Value) -> String) -> String {
    let spelt = arguments.iter().enumerate().map(|(position, argument)| {
        let may_open = argument.repr == Repr::Bool && argument.text.contains(" < ") && position + 1 < arguments.len();
        if may_open { argument.operand(true) } else { spell(argument) }
    });
    spelt.collect::<Vec<_>>().join(", ")
}

fn fold(op: BinaryOp, left: Number, right: Number, repr: Repr) -> Option<Value> {
    use BinaryOp::*;
    let truth = |value: bool| Some(Value::int(value, Repr::Bool));
    match (op, left, right) {
        (Lt, ..) => truth(left < right),
        (Gt, ..) => truth(left > right),
        (Le, ..) => truth(left <= right),
        (Ge, ..) => truth(left >= right),
        (Eq, ..) => truth(left == right),
        (Ne, ..) => truth(left != right),
        (_, Number::Int(a), Number::Int(b)) => Some(Value::int(op.apply(a, b)?, repr)),
        (Add, Number::Float(a), Number::Float(b)) => Some(Value::float(a + b, repr)),
        (Sub, Number::Float(a), Number::Float(b)) => Some(Value::float(a - b, repr)),
        (Mul, Number::Float(a), Number::Float(b)) => Some(Value::float(a * b, repr)),
        (Div, Number::Float(a), Number::Float(b)) => Some(Value::float(a / b, repr)),
        _ => None,
    }
}
