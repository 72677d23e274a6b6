//! Loops, their directives, and what their bodies may do to each object.

use super::objects::{Number, Object, Storage};
use super::regions::{Construct, Data};
use super::statements::Operator;
use super::{Generator, SHORT_AXIS, block, mentions};

#[derive(Clone, Default)]
pub struct Scope {
    pub views: Vec<View>,
    pub counters: [Option<Counter>; 4],
    /// How many of the levels gang, worker and vector are taken.
    pub levels: usize,
    pub depth: usize,
    pub may_continue: bool,
    pub may_break: bool,
}

#[derive(Clone)]
pub struct Counter {
    pub name: String,
    /// It keeps off both ends of its axis.
    pub is_interior: bool,
}

/// What the code may do to an object.
#[derive(Clone)]
pub struct View {
    pub object: Object,
    /// The subscripts that keep to this iteration's share.
    pub fixed: [Option<String>; 4],
    pub access: Access,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Any,
    Read,
    Assign,
    Reduce(Operator),
    Atomic(Operator),
    None,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    /// A directive says that the iterations are independent, so they must be.
    Asserted,
    /// The analysis decides. The iterations are mostly independent.
    Auto,
    /// The body does as it likes.
    Serial,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Range {
    Any,
    /// The same at each iteration of the loop around it, whose directive covers this one too.
    Collapsed,
    /// Upwards by one, along most of the axis.
    Plain,
}

impl Generator<'_> {
    pub fn any_order(&mut self) -> Order {
        use Order::*;
        match self.construct {
            Construct::Kernels if self.has_aliases => self.pick(&[Auto, Auto, Auto, Serial]),
            Construct::Kernels => self.pick(&[Asserted, Auto, Auto, Auto, Auto, Serial]),
            _ if self.scope.depth == 0 => self.pick(&[Asserted, Asserted, Asserted, Asserted, Asserted, Auto, Serial]),
            _ => self.pick(&[Asserted, Asserted, Asserted, Auto, Auto, Serial]),
        }
    }

    pub fn free_axis(&mut self) -> Option<usize> {
        let free: Vec<_> = (0..self.axes.len()).filter(|&axis| self.scope.counters[axis].is_none()).collect();
        if self.chance(60) { free.first().copied() } else { self.rng.choice(free) }
    }

    /// A loop with a random body, which may be a collapsed nest.
    pub fn any_loop(&mut self, axis: usize) -> String {
        let order = self.any_order();
        if order != Order::Asserted || !self.chance(25) {
            return self.for_loop(axis, order, Range::Any, Self::loop_body);
        }
        let mut is_collapsed = false;
        let nest = self.for_loop(axis, order, Range::Any, |this| {
            let Some(inner) = this.free_axis() else { return this.loop_body() };
            is_collapsed = true;
            this.for_loop(inner, order, Range::Collapsed, Self::loop_body)
        });
        let clause = if is_collapsed { self.pick(&[" collapse(2)", " collapse(2)", " tile(8, 4)"]) } else { "" };
        nest.replacen('\n', &format!("{clause}\n"), 1)
    }

    pub fn for_loop(
        &mut self,
        axis: usize,
        order: Order,
        range: Range,
        body: impl FnOnce(&mut Self) -> String,
    ) -> String {
        let (outer, outer_private) = (self.scope.clone(), std::mem::take(&mut self.private));
        let (name, number) = (self.axes[axis].counter, self.axes[axis].counter_type);
        let is_hoisted = self.chance(30);
        let (header, is_interior) = self.header(axis, range);
        let mut directive = if range == Range::Collapsed { None } else { self.directive(order) };
        self.scope.counters[axis] = Some(Counter { name: name.into(), is_interior });
        self.scope.depth += 1;
        (self.scope.may_continue, self.scope.may_break) = (true, order == Order::Serial && directive.is_none());

        let inductions = self.give_roles(axis, order, range);
        let views = self.scope.views.clone();
        let body = inductions + &body(self);
        self.scope = outer;
        if let (Some(directive), Order::Asserted) = (&mut directive, order) {
            *directive += &self.clauses(&views, &body);
        }
        self.private.extend(outer_private);

        let declaration = if is_hoisted { String::new() } else { format!("{number} ") };
        let mut text = block(&format!("for ({declaration}{header})"), &body);
        if is_hoisted {
            self.hoisted.insert(format!("{number} {name}"));
        }
        if let Some(directive) = directive {
            text = format!("#pragma acc loop{directive}\n{text}");
        } else if is_hoisted && range != Range::Collapsed {
            self.private.insert(name.into());
            if range == Range::Any && self.chance(30) {
                text += &self.part(|this| this.store(&format!("(int){name}")));
            }
        }
        text
    }

    fn loop_body(&mut self) -> String {
        match self.free_axis() {
            Some(axis) if self.scope.depth < 3 && self.chance(25) => self.any_loop(axis),
            _ => self.statements(4),
        }
    }

    /// The three parts of a `for`, and whether they keep off the ends of the axis.
    fn header(&mut self, axis: usize, range: Range) -> (String, bool) {
        let (i, n) = (self.axes[axis].counter, self.axes[axis].extent.clone());
        let number = self.axes[axis].counter_type;
        let is_signed = !number.is_unsigned() && number != Number::Byte;
        let outer = self
            .rng
            .choice((0..self.axes.len()).filter(|&axis| self.scope.counters[axis].is_some()).collect::<Vec<_>>());
        let outer = outer.filter(|_| range == Range::Any).map(|axis| (self.axes[axis].counter, self.axes[axis].length));
        let up = self.pick(&[format!("{i}++"), format!("{i}++"), format!("++{i}"), format!("{i} += 1")]);
        let stride = self.pick(&["2", "3", "step"]);
        let header = match (self.rng.u32(..if range == Range::Plain { 10 } else { 20 }), outer) {
            (0 | 1, _) => return (format!("{i} = 1; {i} < {n} - 1; {up}"), true),
            (2, _) => format!("{i} = 0; {i} <= {n} - 1; {up}"),
            (10, _) if axis != SHORT_AXIS => format!("{i} = 0; m{i} > {i}; {up}"),
            (11, _) if axis != SHORT_AXIS => format!("{i} = m{i}; {i} < {n}; {i} = {i} + {stride}"),
            (12, _) => format!("{i} = 1; {i} <= {n} - 1; {i} += {stride}"),
            (13, _) if is_signed => format!("{i} = {n} - 1; {i} >= 0; {i} -= {stride}"),
            (13 | 14, _) => format!("{i} = {n} - 1; {i} > 0; {i}--"),
            (15, _) if is_signed => return (format!("{i} = {n} - 2; {i} >= 1; --{i}"), true),
            (16, Some((outer, _))) => format!("{i} = {outer} + 1; {i} < {n}; {up}"),
            (17 | 18, Some((outer, length))) if length <= self.axes[axis].length => {
                format!("{i} = 0; {i} {} {outer}; {up}", self.pick(&["<", "<="]))
            }
            (17 | 19, Some((outer, _))) if self.data != Data::Inferred => {
                format!("{i} = {outer} * 5 % {n} / 2; {i} < {outer} * 3 % {n}; {up}")
            }
            _ => format!("{i} = 0; {i} < {n}; {up}"),
        };
        (header, false)
    }

    /// What follows `#pragma acc loop`, if the loop has that.
    fn directive(&mut self, order: Order) -> Option<String> {
        let is_kernels = self.construct == Construct::Kernels;
        match order {
            Order::Serial => self.chance(40).then(|| " seq".into()),
            Order::Auto if is_kernels => self.chance(20).then(String::new),
            Order::Auto => (self.scope.depth == 0 || self.chance(20)).then(|| " auto".into()),
            Order::Asserted => {
                let (level, taken) = match self.scope.levels {
                    0 if self.scope.depth == 0 => self.pick(&[("", 1), ("", 1), (" gang", 1), (" gang vector", 3)]),
                    0 => ("", 1),
                    1 => self.pick(&[("", 2), (" worker", 2), (" vector", 3)]),
                    2 => self.pick(&[("", 3), (" vector", 3)]),
                    _ => ("", 3),
                };
                self.scope.levels = taken;
                Some(format!("{}{level}", if is_kernels { " independent" } else { "" }))
            }
        }
    }

    /// Narrows the views so that the iterations are independent. Gives the statements that step induction variables.
    fn give_roles(&mut self, axis: usize, order: Order, range: Range) -> String {
        let mut inductions = String::new();
        if order == Order::Serial {
            return inductions;
        }
        let is_auto = order == Order::Auto;
        let is_leaky = is_auto && self.chance(25);
        for mut view in std::mem::take(&mut self.scope.views) {
            let Object { number, ref storage, .. } = view.object;
            let may_be_atomic = !number.is_narrow() && *storage != Storage::Temporary;
            let has_share = view.object.axes.contains(&axis);
            let may_reduce = is_auto
                || self.can_name(&view) && range != Range::Collapsed
                || view.is_one_number() && self.construct != Construct::Kernels;
            view.access = match (view.access, self.rng.u32(..10)) {
                (Access::Any, ..3) if is_leaky => Access::Any,
                (Access::Any, ..8) if has_share => {
                    view.fixed[axis] = Some(self.axes[axis].counter.into());
                    Access::Any
                }
                (Access::Any, ..5 | 8) if may_reduce => Access::Reduce(self.operator(number)),
                (Access::Any, 5) if is_auto && view.is_one_number() => Access::Assign,
                (Access::Any, 6) if is_auto && view.is_one_number() && number == Number::Int && range == Range::Any => {
                    inductions += &self.part(|this| this.induction(&view));
                    Access::Read
                }
                (Access::Any, 7) if may_be_atomic => Access::Atomic(self.atomic_operator(number)),
                (Access::Any, _) => Access::Read,
                (Access::Assign, _) if !is_auto => Access::None,
                (Access::Reduce(_), _) if !may_reduce && !self.can_name(&view) => Access::None,
                (access, _) => access,
            };
            if range == Range::Collapsed && matches!(view.access, Access::Reduce(_)) && !self.can_name(&view) {
                view.access = Access::None;
            }
            self.scope.views.push(view);
        }
        inductions
    }

    /// Whether a `reduction` clause can name all that the view allows.
    fn can_name(&self, view: &View) -> bool {
        let Object { axes, storage, .. } = &view.object;
        matches!(storage, Storage::Variable | Storage::Temporary | Storage::Flat | Storage::Global)
            && view.fixed.iter().all(Option::is_none)
            && self.volume(axes) <= 40
    }

    fn clauses(&mut self, views: &[View], body: &str) -> String {
        let mut clauses = String::new();
        for view in views.iter().filter(|view| mentions(body, &view.object.name)) {
            let Access::Reduce(operator) = view.access else { continue };
            let may_omit = view.is_one_number() && self.construct != Construct::Kernels;
            if self.can_name(view) && !(may_omit && self.chance(15)) {
                clauses += &format!(" reduction({operator}:{})", self.section(&view.object));
            } else {
                self.needs_repair = true;
            }
        }
        let private: Vec<_> = std::mem::take(&mut self.private).into_iter().collect();
        let has_array = private.iter().any(|name| body.contains(&format!("{name}[")));
        if !private.is_empty() && (has_array || self.chance(60)) {
            clauses += &format!(" private({})", private.join(", "));
        } else {
            self.needs_repair |= !private.is_empty();
        }
        clauses
    }
}

impl View {
    pub fn new(object: Object, access: Access) -> View {
        View { object, fixed: Default::default(), access }
    }

    fn is_one_number(&self) -> bool {
        self.object.axes.iter().all(|&axis| self.fixed[axis].is_some())
    }
}
