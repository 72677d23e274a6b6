//! Expressions. Each has a known bound, and is a whole number even where its type is real.

use super::Generator;
use super::loops::{Access, View};
use super::objects::Number;
use super::regions::Data;

/// The bound on a term of a sum.
pub const TERM: i64 = 49;

/// The bound on any other value that is stored.
pub const STORED: i64 = 100_000;

/// An operand: a primary, unary or bracketed expression.
#[derive(Clone)]
pub struct Value {
    pub text: String,
    bound: i64,
    is_real: bool,
}

impl Generator<'_> {
    pub fn value(&mut self, depth: u32) -> Value {
        if depth == 0 || self.chance(25) {
            return self.leaf();
        }
        let (left, right) = (self.value(depth - 1).within(300), self.value(depth - 1).within(300));
        let (a, b, widest) = (&left.text, &right.text, left.bound.max(right.bound));
        let is_real = left.is_real || right.is_real;
        let (text, bound) = match self.rng.u32(..12) {
            0..4 => (format!("({a} + {b})"), left.bound + right.bound),
            4 | 5 => (format!("({a} - {b})"), left.bound + right.bound),
            6..9 => (format!("({a} * {b})"), left.bound * right.bound),
            9 => (format!("({} ? {a} : {b})", self.condition()), widest),
            10 if is_real => (format!("fmax({a}, {b})"), widest),
            10 => (format!("({a} ^ {b})"), 2 * widest + 1),
            _ => return Value { text: format!("twist({a})"), bound: 6, is_real: false },
        };
        Value { text, bound, is_real }
    }

    pub fn condition(&mut self) -> String {
        let (left, comparison) = (self.leaf().text, self.pick(&["<", ">", ">=", "!=", "!="]));
        match self.rng.u32(..4) {
            0 => format!("{left} {comparison} {}", self.leaf().text),
            1 => format!("(int){left} % {} != 1", self.rng.u32(2..5)),
            _ => format!("{left} {comparison} {}", self.rng.u32(..4)),
        }
    }

    /// Some element that the view allows.
    pub fn place(&mut self, view: &View) -> String {
        let subscript = |&axis: &usize| view.fixed[axis].clone().unwrap_or_else(|| self.subscript(axis));
        let subscripts: Vec<_> = view.object.axes.iter().map(subscript).collect();
        self.element(&view.object, &subscripts)
    }

    pub fn view(&mut self, is_fit: impl Fn(&View) -> bool) -> Option<View> {
        let fit: Vec<_> = self.scope.views.iter().filter(|view| is_fit(view)).collect();
        self.rng.choice(fit).cloned()
    }

    /// A position along an axis that depends on the data.
    pub fn scattered(&mut self, axis: usize) -> String {
        let value = self.leaf().integer();
        format!("abs({} * 7 + 1) % {}", value.text, self.axes[axis].extent)
    }

    fn subscript(&mut self, axis: usize) -> String {
        let (extent, length) = (self.axes[axis].extent.clone(), self.axes[axis].length);
        let may_scatter = self.data != Data::Inferred;
        match (self.scope.counters[axis].clone(), self.rng.u32(..20)) {
            (_, 0) if may_scatter => self.scattered(axis),
            (Some(counter), 1) if may_scatter => format!("({} + 3) % {extent}", counter.name),
            (Some(counter), 2 | 3) => format!("{extent} - 1 - {}", counter.name),
            (Some(counter), 4..12) if counter.is_interior => format!("{} {} 1", counter.name, self.pick(&["+", "-"])),
            (Some(counter), _) => counter.name,
            (None, ..6) => format!("{extent} - 1"),
            (None, _) => self.rng.usize(..length.min(3)).to_string(),
        }
    }

    fn leaf(&mut self) -> Value {
        let axis = self.rng.usize(..self.axes.len());
        let view = self.view(|view| matches!(view.access, Access::Read | Access::Any));
        match (self.scope.counters[axis].clone(), view) {
            (Some(counter), _) if self.chance(35) => {
                Value::of(counter.name, self.axes[axis].counter_type, self.axes[axis].length as i64)
            }
            (_, Some(view)) if self.chance(90) => {
                let place = self.place(&view);
                Value::read(place, view.object.number, view.object.is_input)
            }
            _ => Value::of(self.rng.u32(1..6).to_string(), Number::Int, 5),
        }
    }
}

impl Value {
    pub fn of(text: String, number: Number, bound: i64) -> Value {
        let text = if number.is_unsigned() { format!("(int){text}") } else { text };
        Value { text, bound, is_real: number.is_real() }
    }

    pub fn read(place: String, number: Number, is_input: bool) -> Value {
        match is_input {
            true => Value::of(place, number, number.starting_range().1),
            false => Value::of(place, number, i32::MAX.into()).within(TERM),
        }
    }

    pub fn within(self, bound: i64) -> Value {
        if self.bound <= bound {
            return self;
        }
        Value { text: format!("({} % 17)", self.integer().text), bound: 16, is_real: false }
    }

    /// The operand for a store, which must not take a real number out of an integer type's range.
    pub fn for_type(self, number: Number) -> String {
        if number.is_real() { self.text } else { self.integer().text }
    }

    fn integer(self) -> Value {
        if self.is_real { Value { text: format!("(int){}", self.text), is_real: false, ..self } } else { self }
    }
}
