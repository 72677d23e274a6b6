//! The statements inside a region.

use std::fmt;

use super::loops::{Access, Range, View};
use super::objects::{Number, Object, Storage};
use super::values::{STORED, TERM, Value};
use super::{Generator, SHORT_AXIS, block};

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Sum,
    Product,
    Max,
    Min,
    BitAnd,
    BitOr,
    BitXor,
    And,
    Or,
}

/// Past this many iterations in all, a sum in `float` could round.
const EXACT_IN_FLOAT: usize = 40_000;

impl Generator<'_> {
    /// From one statement to `most`.
    pub fn statements(&mut self, most: usize) -> String {
        let count = self.rng.usize(1..=most);
        (0..count).map(|_| self.part(Self::statement)).collect()
    }

    /// A statement with no loop in it.
    pub fn simple_statement(&mut self) -> String {
        let is_writable = |view: &View| !matches!(view.access, Access::Read | Access::None);
        let Some(view) = self.view(is_writable).filter(|_| self.chance(85)) else { return self.declaration() };
        let (place, number) = (self.target(&view), view.object.number);
        let term = self.value(2).within(TERM);
        match view.access {
            Access::Reduce(operator) => self.accumulate(&place, number, operator, term),
            Access::Atomic(Operator::Product) => format!("#pragma acc atomic\n{place} *= -1;\n"),
            Access::Atomic(operator) => format!("#pragma acc atomic\n{place} {operator}= {};\n", term.for_type(number)),
            Access::Any if number == Number::Int && self.chance(10) => format!("bump(&{place}, {});\n", term.text),
            Access::Any if self.chance(35) => {
                let operator = self.operator(number);
                self.accumulate(&place, number, operator, term)
            }
            _ => format!("{place} = {};\n", self.value(2).within(STORED).for_type(number)),
        }
    }

    /// Puts an `int` where it counts towards the digest, if there is such a place.
    pub fn store(&mut self, value: &str) -> String {
        let view = self.view(|view| view.access == Access::Any && view.object.storage != Storage::Temporary);
        view.map(|view| format!("{} = {value};\n", self.target(&view))).unwrap_or_default()
    }

    pub fn induction(&mut self, view: &View) -> String {
        format!("{}{};\n", self.target(view), self.pick(&["++", " += 2", " -= step"]))
    }

    pub fn operator(&mut self, number: Number) -> Operator {
        use Operator::*;
        match number {
            Number::Bool => self.pick(&[And, Or]),
            Number::Float if self.volume(&[0, 1, 2]) > EXACT_IN_FLOAT => self.pick(&[Max, Min]),
            Number::Float | Number::Double => self.pick(&[Sum, Sum, Sum, Sum, Max, Min, Product]),
            _ => self.pick(&[Sum, Sum, Sum, Sum, Sum, Max, Max, Min, Product, BitAnd, BitOr, BitXor]),
        }
    }

    pub fn atomic_operator(&mut self, number: Number) -> Operator {
        match self.operator(number) {
            operator @ (Operator::Sum | Operator::BitAnd | Operator::BitOr | Operator::BitXor) => operator,
            _ if number == Number::Float => Operator::Product,
            _ => Operator::Sum,
        }
    }

    pub fn accumulate(&mut self, place: &str, number: Number, operator: Operator, term: Value) -> String {
        let term = match operator {
            Operator::Product => format!("({} > 2 ? -1 : 1)", term.text),
            Operator::And => format!("{} != 16", term.text),
            Operator::Or => format!("{} == 16", term.text),
            Operator::Max | Operator::Min if number.is_narrow() || number.is_unsigned() => {
                format!("({number}){}", term.for_type(number))
            }
            _ => term.for_type(number),
        };
        let (beats, function) = if operator == Operator::Max { (">", "fmax") } else { ("<", "fmin") };
        match (operator, self.rng.u32(..6)) {
            (Operator::Max | Operator::Min, 0 | 1) if number.is_real() => {
                format!("{place} = {function}({place}, {term});\n")
            }
            (Operator::Max | Operator::Min, 0 | 2) => format!("{place} = {place} {beats} {term} ? {place} : {term};\n"),
            (Operator::Max | Operator::Min, _) => {
                let (tie, position) = (self.pick(&["", "="]), self.position());
                block(&format!("if ({term} {beats}{tie} {place})"), &format!("{place} = {term};\n{position}"))
            }
            (Operator::And | Operator::Or, _) | (_, 0) => format!("{place} = {place} {operator} {term};\n"),
            (_, 1) => format!("{place} = {term} {operator} {place};\n"),
            (Operator::Sum, 2) if self.chance(50) => format!("{place} -= {term};\n"),
            (Operator::Sum, 2) => format!("if ({term} > 1) {place}++;\n"),
            _ => format!("{place} {operator}= {term};\n"),
        }
    }

    pub fn temporary(&mut self, number: Number) -> Object {
        Object { name: self.fresh("t"), number, axes: Vec::new(), storage: Storage::Temporary, is_input: false }
    }

    /// The start of a statement that gives a new scalar its first value.
    pub fn introduce(&mut self, object: &Object) -> String {
        let Object { name, number, .. } = object;
        self.scope.views.push(View::new(object.clone(), Access::Any));
        if self.chance(65) {
            return format!("{number} {name}");
        }
        self.hoisted.insert(format!("{number} {name}"));
        self.private.insert(name.clone());
        name.clone()
    }

    pub fn target(&mut self, view: &View) -> String {
        self.written.insert(view.object.name.clone());
        self.place(view)
    }

    fn statement(&mut self) -> String {
        let may_nest = self.scope.depth < 4;
        match (self.rng.u32(..20), self.free_axis()) {
            (0..5, Some(axis)) if may_nest => self.any_loop(axis),
            (5..10, Some(axis)) if self.scope.depth == 0 => self.any_loop(axis),
            (5 | 6, Some(axis)) if may_nest => self.local_reduction(axis),
            (7 | 8, _) if may_nest => self.branch(),
            (9, _) if self.scope.may_break && self.chance(50) => format!("if ({}) break;\n", self.condition()),
            (9, _) if self.scope.may_continue => format!("if ({}) continue;\n", self.condition()),
            (10, _) if may_nest && self.chance(50) => self.repeat(),
            (11, _) if self.chance(40) => self.local_array(),
            _ => self.simple_statement(),
        }
    }

    fn declaration(&mut self) -> String {
        let number = self.any_number();
        let value = self.value(2).within(STORED).for_type(number);
        let object = self.temporary(number);
        format!("{} = {value};\n", self.introduce(&object))
    }

    fn local_array(&mut self) -> String {
        let (number, length) = (self.any_number(), self.axes[SHORT_AXIS].length);
        let object = Object { axes: vec![SHORT_AXIS], ..self.temporary(number) };
        let values: Vec<_> = (0..length).map(|_| self.value(0).within(TERM).for_type(number)).collect();
        let name = object.name.clone();
        self.scope.views.push(View::new(object, Access::Any));
        if self.chance(50) {
            return format!("{number} {name}[{length}] = {{{}}};\n", values.join(", "));
        }
        self.hoisted.insert(format!("{number} {name}[{length}]"));
        self.private.insert(name.clone());
        values.iter().enumerate().map(|(index, value)| format!("{name}[{index}] = {value};\n")).collect()
    }

    /// The usual use of an inner loop: a variable, a loop that is likely to accumulate into it, and a store.
    fn local_reduction(&mut self, axis: usize) -> String {
        let number = self.any_number();
        let object = self.temporary(number);
        let start = format!("{} = {};\n", self.introduce(&object), self.rng.u32(..3));
        let (order, name) = (self.any_order(), &object.name);
        let inner = self.for_loop(axis, order, Range::Any, |this| {
            let operator = match this.view(|view| view.object.name == *name).map(|view| view.access) {
                Some(Access::Reduce(operator)) => operator,
                Some(Access::Any) => this.operator(number),
                _ => return this.statements(2),
            };
            let term = this.value(2).within(TERM);
            this.accumulate(name, number, operator, term) + &this.part(Self::statement)
        });
        start + &inner + &self.store(&format!("(int){name}"))
    }

    fn branch(&mut self) -> String {
        if self.chance(15) {
            let head = format!("switch ((int){} % 3)", self.value(0).text);
            let [first, second] = [(); 2].map(|()| self.nested(|this| this.scope.may_break = false));
            return block(
                &head,
                &(block("case 0:", &first) + self.pick(&["break;\n", ""]) + &block("case 1:", &second)),
            );
        }
        let then = block(&format!("if ({})", self.condition()), &self.nested(|_| {}));
        if self.chance(35) { then + &block("else", &self.nested(|_| {})) } else { then }
    }

    /// A short loop that runs along no axis.
    fn repeat(&mut self) -> String {
        let (round, is_while) = (self.fresh("round"), self.chance(50));
        let body = self.nested(|this| (this.scope.may_continue, this.scope.may_break) = (true, true));
        match is_while {
            true => format!("int {round} = 0;\n{}", block(&format!("while ({round}++ < 2)"), &body)),
            false => block(&format!("for (int {round} = 0; {round} < step; {round}++)"), &body),
        }
    }

    fn nested(&mut self, prepare: impl FnOnce(&mut Self)) -> String {
        let outer = self.scope.clone();
        self.scope.depth += 1;
        prepare(self);
        let body = self.statements(2);
        self.scope = outer;
        body
    }

    /// Notes where an extreme was found. That reads the extreme so far, so no enclosing loop may be asserted.
    fn position(&mut self) -> String {
        let counter = self.scope.counters.iter().flatten().last().map(|counter| counter.name.clone());
        match (self.view(|view| view.access == Access::Assign), counter) {
            (Some(view), Some(counter)) if self.scope.levels == 0 => format!("{} = {counter};\n", self.target(&view)),
            _ => String::new(),
        }
    }
}

impl fmt::Display for Operator {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Operator::Sum => "+",
            Operator::Product => "*",
            Operator::Max => "max",
            Operator::Min => "min",
            Operator::BitAnd => "&",
            Operator::BitOr => "|",
            Operator::BitXor => "^",
            Operator::And => "&&",
            Operator::Or => "||",
        })
    }
}
