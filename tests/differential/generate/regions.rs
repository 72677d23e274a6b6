//! Compute constructs, and the host code and data directives around them.

use super::objects::{Object, Storage};
use super::shapes::Shape;
use super::{Generator, block, mentions};

#[derive(Clone, Copy, PartialEq)]
pub enum Construct {
    Parallel,
    Kernels,
    Serial,
}

/// How the arrays reach the device.
#[derive(Clone, Copy, PartialEq)]
pub enum Data {
    OnConstructs,
    Region,
    InCaller,
    /// No clause names them.
    Inferred,
}

impl Generator<'_> {
    pub fn regions(&mut self, shape: Option<Shape>) -> String {
        let count = if shape.is_some() { 1 } else { self.pick(&[1, 1, 2]) };
        let mut body: String = (0..count).map(|_| self.part(|this| this.region(shape))).collect();
        if self.chance(15) {
            body = block("for (int time = 0; time < 2; time++)", &body);
        }
        let clauses = self.data_clauses(&body, false);
        if self.data == Data::Region && !clauses.is_empty() {
            body = format!("#pragma acc data{clauses}\n{}", block("", &body));
        }
        body
    }

    fn region(&mut self, shape: Option<Shape>) -> String {
        use Construct::*;
        self.construct = match self.rng.u32(..20) {
            _ if self.has_aliases => Kernels,
            0 if shape.is_none() => Serial,
            0..11 => Parallel,
            _ => Kernels,
        };
        let outer = self.scope.clone();
        let (is_nest, axis) = (shape.is_some() || self.chance(60), self.free_axis().unwrap_or(0));
        let body = match shape {
            Some(shape) => self.shape(shape),
            None if is_nest => self.any_loop(axis),
            None => self.statements(4),
        };
        self.scope = outer;
        self.private.clear();
        // Otherwise each gang would run the code between the loops, and none would wait for the others.
        self.needs_repair |= self.construct == Parallel && !(is_nest && is_spread(&body));

        let (first_line, rest) = body.split_once('\n').unwrap_or_default();
        let combined = first_line.strip_prefix("#pragma acc loop").filter(|_| is_nest && self.chance(75));
        let says_present = self.chance(50);
        let mut clauses = match self.data {
            Data::OnConstructs => self.data_clauses(&body, false),
            Data::InCaller | Data::Region if says_present => self.data_clauses(&body, true),
            _ => String::new(),
        };
        let written = std::mem::take(&mut self.written);
        let is_scalar = |object: &&Object| object.axes.is_empty() && written.contains(&object.name);
        let scalars: Vec<_> = self.objects.iter().filter(is_scalar).cloned().collect();
        for Object { name, storage, .. } in &scalars {
            let is_reduced = combined.is_some_and(|clauses| mentions(clauses, name));
            if self.construct != Kernels && *storage == Storage::Variable && !is_reduced || self.chance(15) {
                clauses += &format!(" copy({name})");
            }
        }
        let mut wait = "";
        if matches!(self.data, Data::Region | Data::InCaller) && self.chance(20) {
            clauses += " async(1)";
            wait = "#pragma acc wait(1)\n";
        }
        let construct = match self.construct {
            Parallel => "parallel",
            Kernels => "kernels",
            Serial => "serial",
        };
        match combined {
            Some(own) => format!("#pragma acc {construct} loop{own}{clauses}\n{rest}{wait}"),
            None => format!("#pragma acc {construct}{clauses}\n{}{wait}", block("", &body)),
        }
    }

    fn data_clauses(&self, code: &str, are_present: bool) -> String {
        let arrays = self.objects.iter().filter(|object| !object.axes.is_empty() && mentions(code, &object.name));
        let clause = |object: &Object| {
            let [holder, own] = match (are_present, object.is_input) {
                (true, _) => ["present"; 2],
                (false, true) => ["copyin"; 2],
                (false, false) => ["copyin", "copy"],
            };
            let holder = (object.storage == Storage::Behind).then(|| format!(" {holder}({}[0:1])", object.name));
            format!("{} {own}({})", holder.unwrap_or_default(), self.section(object))
        };
        arrays.map(clause).collect()
    }
}

fn is_spread(nest: &str) -> bool {
    let directive = nest.lines().next().unwrap_or_default();
    directive.starts_with("#pragma") && !mentions(directive, "seq") && !mentions(directive, "auto")
}
