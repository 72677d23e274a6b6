//! Evaluates expressions to polynomials.
//!
//! Signed arithmetic does not overflow. Unsigned arithmetic is taken not to pass the top of its range unless it uses a
//! large constant, as hashes do; a negative value is wrapped where it is compared or divided.

use super::{Tracer, Value, abridged};
use crate::analysis::algebra::{Address, Formula, Meaning, Poly, Root, Solver};
use crate::preprocess::Preprocessed;
use crate::program::{BinaryOp, Builtin, Expr, ExprKind, Math, Scalar, Span, Type, UnaryOp, build};

/// Unsigned arithmetic with a constant this large is expected to wrap.
const HASH_CONSTANT: i128 = 1 << 24;

impl<'u> Tracer<'_, 'u> {
    pub(super) fn eval(&mut self, expr: &'u Expr) -> Value {
        if let Some(constant) = self.constant(expr) {
            return Value::Number(constant);
        }
        match &expr.kind {
            ExprKind::Var(_) | ExprKind::Index(..) | ExprKind::Deref(_) | ExprKind::Member(..) => {
                match self.place(expr) {
                    Some(place) => self.read(&place),
                    None => self.unknown(&expr.ty),
                }
            }
            ExprKind::Convert(place) | ExprKind::AddressOf(place)
                if place.ty.is_array() || matches!(expr.kind, ExprKind::AddressOf(_)) =>
            {
                self.place(place).map_or_else(|| self.unknown(&expr.ty), |place| Value::Pointer(place.address))
            }
            ExprKind::Convert(operand) => {
                let value = self.eval(operand);
                self.convert(value, &operand.ty, &expr.ty, expr)
            }
            ExprKind::Unary(UnaryOp::Not, _) => self.truth_value(expr),
            ExprKind::Binary(op, ..) if op.is_comparison() || op.is_logical() => self.truth_value(expr),
            ExprKind::Unary(op, operand) => match (op, self.number(operand)) {
                (UnaryOp::Plus, value) => Value::Number(value),
                (UnaryOp::Negate, value) if expr.ty.is_integer() => Value::Number(-value),
                (UnaryOp::Negate, value) => self.apply("negate", vec![value], &expr.ty, expr),
                (_, value) => self.apply("~", vec![value], &expr.ty, expr),
            },
            ExprKind::Binary(op, left, right) => {
                let operands = (self.eval(left), self.eval(right));
                self.arithmetic(*op, operands, &left.ty, expr)
            }
            ExprKind::Assign(target, value) => {
                let value = self.eval(value);
                self.place(target).iter().for_each(|place| self.write(place, value.clone(), true));
                value
            }
            ExprKind::Update { op, target, value, via } => {
                let operand = self.eval(value);
                self.update(*op, target, operand, via, expr).1
            }
            ExprKind::Step { op, target, is_postfix } => {
                let via = target.ty.scalar().map_or(target.ty.clone(), |scalar| scalar.promoted().into());
                let (old, new) = self.update(*op, target, Value::Number(1.into()), &via, expr);
                if *is_postfix { old } else { new }
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                let condition = self.condition(condition);
                let (then, otherwise) = self.branch(condition.clone(), |t| t.eval(then), |t| t.eval(otherwise));
                self.choose(condition, then, otherwise, &expr.ty)
            }
            ExprKind::Comma(first, second) => {
                self.eval(first);
                self.eval(second)
            }
            ExprKind::Call(callee, arguments) => self.call(expr, callee, arguments),
            ExprKind::Builtin(Builtin::Math(function), arguments) => self.math(*function, arguments, expr),
            ExprKind::Float(value) => self.apply("literal", vec![i128::from(value.to_bits()).into()], &expr.ty, expr),
            _ => {
                for operand in expr.operands() {
                    let value = self.eval(operand);
                    self.escape(&value);
                }
                self.unknown(&expr.ty)
            }
        }
    }

    pub(super) fn number(&mut self, expr: &'u Expr) -> Poly {
        let value = self.eval(expr);
        self.as_number(value)
    }

    pub(super) fn pointer(&mut self, expr: &'u Expr) -> Address {
        match self.eval(expr) {
            Value::Pointer(address) => address,
            Value::Number(_) => Root::Pointee(self.trace.atoms.unknown(&expr.ty, self.scope)).into(),
        }
    }

    pub(super) fn condition(&mut self, expr: &'u Expr) -> Formula {
        match &expr.kind {
            ExprKind::Unary(UnaryOp::Not, operand) => !self.condition(operand),
            ExprKind::Binary(op, left, right) if op.is_logical() => {
                let first = self.condition(left);
                let goes_on = if *op == BinaryOp::And { first.clone() } else { !first.clone() };
                let (second, ()) = self.branch(goes_on, |tracer| tracer.condition(right), |_| ());
                if *op == BinaryOp::And { first.and(second) } else { first.or(second) }
            }
            ExprKind::Binary(op, left, right) if op.is_comparison() => {
                let (a, b) = match (self.eval(left), self.eval(right)) {
                    (Value::Pointer(a), Value::Pointer(b)) if a.root == b.root => (a.offset, b.offset),
                    (Value::Number(a), Value::Number(b)) if left.ty.is_integer() => {
                        (self.wrapped(a, &left.ty), self.wrapped(b, &left.ty))
                    }
                    (a, b) => {
                        let operands = vec![self.as_number(a), self.as_number(b)];
                        let result = self.apply(op.symbol(), operands, &expr.ty, expr);
                        return !Formula::equal(self.as_number(result), 0);
                    }
                };
                match op {
                    BinaryOp::Lt => Formula::less(a, b),
                    BinaryOp::Gt => Formula::less(b, a),
                    BinaryOp::Le => Formula::at_most(a, b),
                    BinaryOp::Ge => Formula::at_most(b, a),
                    BinaryOp::Eq => Formula::equal(a, b),
                    _ => !Formula::equal(a, b),
                }
            }
            _ => {
                let value = self.number(expr);
                self.truth(value, expr)
            }
        }
    }

    pub(super) fn as_number(&mut self, value: Value) -> Poly {
        match value {
            Value::Number(number) => number,
            Value::Pointer(Address { root: Root::Pointee(atom), offset }) => offset + atom,
            Value::Pointer(_) => self.unknown_number(),
        }
    }

    pub(super) fn unknown(&mut self, ty: &Type) -> Value {
        let atom = self.trace.atoms.unknown(ty, self.scope);
        if ty.is_pointer() { Value::Pointer(Root::Pointee(atom).into()) } else { Value::Number(atom.into()) }
    }

    pub(super) fn unknown_number(&mut self) -> Poly {
        self.trace.atoms.unknown(&Scalar::Long.into(), self.scope).into()
    }

    /// The length in an array type, which has no effects and the same value wherever the type is used.
    pub(super) fn type_length(&mut self, length: &Expr) -> Poly {
        if let Some(constant) = self.constant(length) {
            return constant;
        }
        let value = match &length.kind {
            ExprKind::Convert(operand) if operand.ty.is_integer() => return self.type_length(operand),
            ExprKind::Var(var) if self.is_register(var) => self.value_of(var),
            ExprKind::Binary(op, left, right) if !op.is_comparison() && !op.is_logical() => {
                let operands = (Value::Number(self.type_length(left)), Value::Number(self.type_length(right)));
                self.arithmetic(*op, operands, &left.ty, length)
            }
            _ => self.apply("length", vec![i128::from(length.span.start).into()], &length.ty, length),
        };
        self.as_number(value)
    }

    /// A constant that need not be taken apart: a number, or an atom for the whole of a macro of the user's.
    fn constant(&mut self, expr: &Expr) -> Option<Poly> {
        let (value, text) = (expr.int_value()?, &self.calls.unit.text);
        if !text.uses_user_macro(expr.span) {
            return Some(value.into());
        }
        match macro_name(text, expr.span).filter(|_| !expr.is_implied()) {
            Some(name) => Some(self.named_constant(name, value, expr.clone())),
            None => expr.operands().is_empty().then(|| value.into()),
        }
    }

    fn named_constant(&mut self, name: String, value: i128, expr: Expr) -> Poly {
        let ty = expr.ty.clone();
        self.trace.atoms.intern(Meaning::Macro(name, value), &ty, |_| Some(expr)).into()
    }

    /// `1 << bits`, if that is a constant.
    fn power_of_two(&mut self, bits: &Poly) -> Option<Poly> {
        let atoms = &self.trace.atoms;
        let value = 1 << bits.evaluate(&|atom| atoms[atom].present).filter(|bits| (0..40).contains(bits))?;
        match bits.as_atom().map(|atom| &atoms[atom]).map(|facts| (&facts.meaning, facts.expr.clone())) {
            Some((Meaning::Macro(name, _), Some(bits))) => {
                let power = build::binary(BinaryOp::Shl, build::convert(build::int(1), Scalar::Long), bits);
                Some(self.named_constant(format!("1 << {name}"), value, power))
            }
            _ => bits.as_constant().map(|_| value.into()),
        }
    }

    fn apply(&mut self, name: &'static str, operands: Vec<Poly>, ty: &Type, expr: &Expr) -> Value {
        match expr.int_value() {
            Some(value) => {
                Value::Number(self.named_constant(self.calls.unit.text.quote(expr.span), value, expr.clone()))
            }
            None => {
                let (meaning, is_whole) = (Meaning::Apply(name, ty.scalar(), operands), *ty == expr.ty);
                let atom =
                    if is_whole { self.intern(meaning, expr) } else { self.trace.atoms.intern(meaning, ty, |_| None) };
                self.holding(atom)
            }
        }
    }

    fn truth_value(&mut self, expr: &'u Expr) -> Value {
        let condition = self.condition(expr);
        Value::Number(self.trace.atoms.choice(condition, 1.into(), 0.into()))
    }

    fn truth(&mut self, value: Poly, expr: &Expr) -> Formula {
        if !expr.ty.is_integer() {
            let is_zero = self.apply("!", vec![value], &Scalar::Int.into(), &build::not(expr.clone()));
            return Formula::equal(self.as_number(is_zero), 0);
        }
        match value.as_atom().map(|atom| &self.trace.atoms[atom].meaning) {
            Some(Meaning::Choice(condition, one, zero)) if *one == 1.into() && zero.is_zero() => condition.clone(),
            _ => !Formula::equal(value, 0),
        }
    }

    /// Gives the old value and the new.
    fn update(&mut self, op: BinaryOp, target: &'u Expr, operand: Value, via: &Type, expr: &Expr) -> (Value, Value) {
        let Some(place) = self.place(target) else { return (self.unknown(&expr.ty), self.unknown(&expr.ty)) };
        let old = self.read(&place);
        let widened = self.convert(old.clone(), &target.ty, via, expr);
        let result = self.arithmetic(op, (widened, operand), via, expr);
        let new = self.convert(result, via, &target.ty, expr);
        self.write(&place, new.clone(), false);
        (old, new)
    }

    fn convert(&mut self, value: Value, from: &Type, to: &Type, expr: &Expr) -> Value {
        let integers = from.scalar().zip(to.scalar()).filter(|(from, to)| !from.is_float() && !to.is_float());
        let is_exact = integers.is_some_and(|(from, to)| {
            to >= Scalar::Int || to.limits().0 <= from.limits().0 && from.limits().1 <= to.limits().1
        });
        if is_exact || from == to || from.is_pointer() && to.is_pointer() {
            return value;
        }
        self.escape(&value);
        let number = self.as_number(value);
        self.apply("convert", vec![number], to, expr)
    }

    /// `ty` is that of the left operand.
    fn arithmetic(&mut self, op: BinaryOp, operands: (Value, Value), ty: &Type, expr: &Expr) -> Value {
        match operands {
            (Value::Pointer(address), Value::Number(count)) => {
                Value::Pointer(self.moved(address, if op == BinaryOp::Sub { -count } else { count }, ty))
            }
            (Value::Pointer(a), Value::Pointer(b)) if a.root == b.root => {
                let size = self.element_size(ty);
                Value::Number(self.trace.atoms.quotient(a.offset - b.offset, size))
            }
            (Value::Number(a), Value::Number(b)) => {
                let exact = if ty.is_integer() { self.integer_arithmetic(op, &a, &b, ty) } else { None };
                exact.map_or_else(|| self.apply(op.symbol(), vec![a, b], ty, expr), Value::Number)
            }
            _ => self.unknown(&expr.ty),
        }
    }

    fn integer_arithmetic(&mut self, op: BinaryOp, a: &Poly, b: &Poly, ty: &Type) -> Option<Poly> {
        if !a.is_tame() || !b.is_tame() {
            return None;
        }

        let result = match op {
            BinaryOp::Add => a + b,
            BinaryOp::Sub => a - b,
            BinaryOp::Mul => {
                let atoms = &mut self.trace.atoms;
                match (atoms.scope(a.atoms()), atoms.scope(b.atoms())) {
                    (None, Some(_)) => atoms.whole(a.clone()) * b,
                    (Some(_), None) => atoms.whole(b.clone()) * a,
                    _ => a * b,
                }
            }
            BinaryOp::Div | BinaryOp::Rem if !b.is_zero() => {
                let (a, b) = (self.wrapped(a.clone(), ty), self.wrapped(b.clone(), ty));
                let b = self.trace.atoms.whole(b);
                let quotient = self.trace.atoms.quotient(a.clone(), b.clone());
                if op == BinaryOp::Div { quotient } else { a - quotient * b }
            }
            BinaryOp::Shl => a * self.power_of_two(b)?,
            BinaryOp::Shr => {
                let (divisor, a) = (self.power_of_two(b)?.as_constant()?, self.wrapped(a.clone(), ty));
                self.trace.atoms.integer(Meaning::Floor(a, divisor))
            }
            BinaryOp::BitAnd => {
                let modulus = b.as_constant().map(|mask| mask + 1).filter(|m| *m > 0 && m.count_ones() == 1)?;
                a - self.trace.atoms.integer(Meaning::Floor(a.clone(), modulus)) * modulus
            }
            _ => return None,
        };
        let is_large = |value: i128| value.abs() >= HASH_CONSTANT;
        let has_large_part = result.terms().any(|(coefficient, _)| is_large(coefficient))
            || op == BinaryOp::Mul && result.atoms().any(|atom| self.trace.atoms[atom].present.is_some_and(is_large));
        let may_wrap = !ty.scalar()?.is_signed() && has_large_part;
        (result.is_tame() && !may_wrap).then_some(result)
    }

    /// The value as its type holds it. For 64 bits, a smaller number beyond any real size stands for 2^64.
    fn wrapped(&mut self, value: Poly, ty: &Type) -> Poly {
        let Some(unsigned) = ty.scalar().filter(|scalar| !scalar.is_signed()) else { return value };
        let is_natural = Formula::at_most(0, &value);
        let is_related = |part: &&Formula| part.atoms().any(|atom| value.mentions(atom)) && part.polys().len() == 1;
        let path = abridged(&self.state.path);
        let known = Formula::all(path.conjuncts().iter().filter(is_related).cloned());
        if Solver::new(&self.trace.atoms).proves(&known, is_natural.clone()) {
            return value;
        }
        let wrapped = &value + (unsigned.limits().1 + 1).min(1 << 47);
        self.trace.atoms.choice(is_natural, value, wrapped)
    }

    fn math(&mut self, function: Math, arguments: &'u [Expr], expr: &'u Expr) -> Value {
        let mut operands = vec![];
        for argument in arguments {
            match self.eval(argument) {
                Value::Number(number) => operands.push(number),
                Value::Pointer(address) => {
                    self.call_stack.push(expr);
                    self.write_through(argument, address);
                    self.call_stack.pop();
                }
            }
        }
        match (function, &operands[..]) {
            (Math::Abs, [value]) => Value::Number(self.trace.atoms.greater(value.clone(), -value)),
            _ => self.apply(function.name(), operands, &expr.ty, expr),
        }
    }
}

/// The invocation of the innermost macro that expands to just this span, or to this span in parentheses.
fn macro_name(text: &Preprocessed, span: Span) -> Option<String> {
    let regions = text.ancestors(text.enclosing(span)).map(|id| text.region(id));
    let mut filled = regions.take_while(|region| {
        let Span { start, end } = region.tokens;
        (start..span.start).all(|at| text.token(at) == b"(") && (span.end..end).all(|at| text.token(at) == b")")
    });
    filled.find_map(|region| Some(String::from_utf8_lossy(region.origin.invocation.as_ref()?).into_owned()))
}
