//! The nests that the scheduler has a faster kernel for, at sizes on both sides of where it changes over.

use super::Generator;
use super::loops::{Access, Order, Range};
use super::objects::{Number, Object};
use super::regions::{Construct, Data};
use super::statements::Operator;
use super::values::Value;

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// `c[i][j] += a[i][k] * b[k][j]`, in any layout.
    Product,
    /// `f[i] += x[i] * y[k]`
    AllPairs,
    /// `f[i] += x[i + k] * y[k]`
    Window,
    /// `f[i] += a[k][i] * y[k]`, in either layout.
    Columns,
    Histogram,
    /// Element by element, on narrow numbers.
    Image,
}

pub const ALL: &[Shape] =
    &[Shape::Product, Shape::AllPairs, Shape::Window, Shape::Columns, Shape::Histogram, Shape::Image];

const I: usize = 0;
const J: usize = 1;
const K: usize = 2;

impl Generator<'_> {
    pub fn lengths_for(&mut self, shape: Shape) -> [usize; 3] {
        let mut near = |choices: &[usize]| self.pick(choices) + self.rng.usize(..12);
        match shape {
            Shape::Product => [near(&[60, 515, 515, 515]), near(&[510]), near(&[14, 30])],
            Shape::AllPairs | Shape::Columns => [near(&[3, 508, 700, 700]), 2, near(&[250, 300, 530])],
            // The second axis holds all that the window slides over.
            Shape::Window => [near(&[600, 1150, 1300]), 1900, near(&[250, 300, 530])],
            Shape::Histogram => [near(&[900, 16_380, 20_000]), near(&[1, 250, 2040, 4090]), 2],
            Shape::Image => [near(&[1, 10]), near(&[10, 1020, 1500]), 2],
        }
    }

    pub fn shape(&mut self, shape: Shape) -> String {
        match shape {
            Shape::Histogram => self.histogram(),
            Shape::Image => self.image(),
            _ => self.sweep(shape),
        }
    }

    fn sweep(&mut self, shape: Shape) -> String {
        let number = self.pick(&[Number::Float, Number::Float, Number::Double, Number::Int, Number::Long]);
        let (outer, operands): (&[usize], [&[usize]; 2]) = match shape {
            Shape::Product => (&[I, J], [&[I, K], &[K, J]]),
            Shape::AllPairs => (&[I], [&[I], &[K]]),
            Shape::Window => (&[I], [&[J], &[K]]),
            _ => (&[I], [&[K, I], &[K]]),
        };
        let operands = operands.map(|axes| {
            let number = self.pick(&[number, number, number, Number::Short]);
            self.in_any_layout(number, axes, true)
        });
        let result = self.in_any_layout(number, outer, false);
        let slide = self.pick(&["i + k", "k + i + 2", "i - k + 560", "k - i + 1320"]);
        let result = self.reserve(&result);
        let mut factors = operands.map(|operand| self.at_counters(&operand));
        if shape == Shape::Window {
            factors[0] = factors[0].replace("[j]", &format!("[{slide}]"));
        }
        self.plain_nest(outer, &mut |this| this.swept(&result, number, &factors))
    }

    /// One iteration of a sweep.
    fn swept(&mut self, result: &str, number: Number, [a, b]: &[String; 2]) -> String {
        let mut text = self.now_and_then();
        let operator = self.pick(&[Operator::Sum, Operator::Sum, Operator::Sum, Operator::Max, Operator::Min]);
        let is_in_memory = self.chance(35);
        let mut target = result.to_owned();
        if !is_in_memory {
            let object = self.temporary(number);
            text += &format!("{} = {};\n", self.introduce(&object), self.pick(&["0", "0", "3", result]));
            self.scope.views.pop();
            target = object.name;
        } else if self.chance(60) {
            text += &format!("{result} {};\n", self.pick(&["= 0", "*= 2"]));
        }
        let is_asserted = !is_in_memory && !self.has_aliases && self.chance(40);
        let (order, range) = (
            if is_asserted { Order::Asserted } else { Order::Auto },
            self.pick(&[Range::Plain, Range::Plain, Range::Any]),
        );
        let mut inner = self.for_loop(K, order, range, |this| {
            let term = this.pick(&[format!("({a} * {b})"), format!("({a} * {b})"), format!("({a} - {b})")]);
            let update = this.accumulate(&target, number, operator, Value::of(term, number, 49));
            let guard = match this.rng.u32(..12) {
                0 => "if (k == i) continue;\n".to_owned(),
                1 => format!("if ({b} > 0)\n"),
                2 => format!("if ({})\n", this.condition()),
                _ => String::new(),
            };
            guard + &update
        });
        if is_asserted {
            inner = inner.replacen('\n', &format!(" reduction({operator}:{target})\n"), 1);
        }
        text += &inner;
        if !is_in_memory {
            text += &format!("{result} {} {target};\n", self.pick(&["=", "+=", "= 2 *"]));
        }
        text + &self.now_and_then()
    }

    fn histogram(&mut self) -> String {
        let number =
            self.pick(&[Number::Int, Number::Int, Number::Unsigned, Number::Long, Number::Float, Number::Double]);
        let (keys, bins) = (self.array(Number::Byte, &[I], true), self.array(number, &[J], false));
        self.reserve(&bins);
        let mut bin = format!("({} * 31 + i) % {}", self.at_counters(&keys), self.axes[J].extent);
        if self.data == Data::Inferred {
            bin = format!("{} - 1", self.axes[J].extent);
        }
        let bin = self.element(&bins, &[bin]);
        self.plain_nest(&[I], &mut |this| {
            let change = this.pick(&["++", "--", " += 2", " -= i % 3 == 0"]);
            format!("{}#pragma acc atomic update\n{bin}{change};\n{}", this.now_and_then(), this.now_and_then())
        })
    }

    fn image(&mut self) -> String {
        let axes: &[usize] = self.pick(&[&[J][..], &[I, J]]);
        let [first, second, result] = [true, true, false].map(|is_input| {
            let number = self.pick(&[Number::Byte, Number::Byte, Number::SignedByte, Number::Short]);
            self.array(number, axes, is_input)
        });
        let (a, b, result) = (self.at_counters(&first), self.at_counters(&second), self.reserve(&result));
        self.plain_nest(axes, &mut |this| {
            let before = this.now_and_then();
            let total = this.view(|view| view.access == Access::Reduce(Operator::Sum) && !view.object.number.is_real());
            let total = total.map(|view| format!("{} += abs({a} - {b});\n", this.target(&view))).unwrap_or_default();
            let store = match this.rng.u32(..6) {
                0 => format!("if ({a} > {b}) {result} = {a};\n"),
                1 => format!("{result} += {a} + j;\n"),
                2 => format!("{result} = {a} > 2 ? {b} : {result};\n"),
                3 => format!("if ({a} == 3) continue;\n{result} = {b};\n"),
                _ => format!("{result} = ({a} + 3 * {b}) >> 1;\n"),
            };
            before + &total + &store + &this.now_and_then()
        })
    }

    fn plain_nest(&mut self, axes: &[usize], body: &mut dyn FnMut(&mut Self) -> String) -> String {
        let Some((&axis, inner)) = axes.split_first() else { return body(self) };
        let is_auto = self.has_aliases || self.construct == Construct::Kernels && self.chance(60);
        let order = if is_auto { Order::Auto } else { Order::Asserted };
        self.for_loop(axis, order, Range::Plain, |this| this.plain_nest(inner, body))
    }

    fn now_and_then(&mut self) -> String {
        if self.chance(35) { self.part(Self::simple_statement) } else { String::new() }
    }

    fn in_any_layout(&mut self, number: Number, axes: &[usize], is_input: bool) -> Object {
        let mut axes = axes.to_vec();
        if self.chance(35) {
            axes.reverse();
        }
        self.array(number, &axes, is_input)
    }

    /// Keeps other statements away from an array, and gives its element at the counters.
    fn reserve(&mut self, object: &Object) -> String {
        self.scope.views.retain(|view| view.object.name != object.name);
        self.at_counters(object)
    }

    fn at_counters(&self, object: &Object) -> String {
        let counters: Vec<_> = object.axes.iter().map(|&axis| self.axes[axis].counter.to_owned()).collect();
        self.element(object, &counters)
    }
}
