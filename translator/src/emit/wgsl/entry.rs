//! The entry points: the kernel's steps in `main`, and the second pass of its reductions in `finish`.

use super::jump::Exit;
use super::library;
use super::place::Place;
use super::printer::{Lines, Printer, braced};
use super::types::repr_of;
use super::value::{Repr, Value};
use crate::plan::{Among, Flow, Grid, KernelOp, Spread, Step};
use crate::program::{BinaryOp, ReductionOp, Scalar, Type};

/// The parameters of an entry point, which declares those that it uses.
const BUILTINS: [(&str, &str, &str); 4] = [
    ("global_invocation_id", "global_id", "vec3u"),
    ("workgroup_id", "group_id", "vec3u"),
    ("num_workgroups", "group_count", "vec3u"),
    ("local_invocation_index", "item_index", "u32"),
];

impl Printer<'_> {
    /// `copies` are the parameters whose addresses are taken, with their values.
    pub fn main(&mut self, copies: Vec<(Place, Place)>) -> String {
        let kernel = self.kernel;
        let (lines, ()) = self.function_body(None, |this| {
            for (copy, argument) in copies {
                let value = this.load(&argument);
                this.store(&copy, value);
            }
            kernel.shared.iter().for_each(|array| this.share(array));
            this.steps(&kernel.body);
            for (position, reduction) in kernel.reductions.iter().enumerate() {
                let partial = this.lookup(&reduction.partial);
                let (partial, name) = this.contribution(&partial, reduction.op);
                let [count, position] = [kernel.reductions.len(), position].map(|n| Value::int(n as u64, Repr::U32));
                let slot = Value::new("group_number(group_id, group_count)", Repr::U32).times(count).plus(position);
                this.line(format!("contribute_{name}({slot}, {partial}, item_index);"));
            }
        });
        entry_point("main", lines)
    }

    pub fn finish(&mut self, targets: &[Place], groups: &str) -> String {
        let reductions = &self.kernel.reductions;
        let (lines, ()) = self.function_body(None, |this| {
            for (position, (reduction, target)) in reductions.iter().zip(targets).enumerate() {
                let (via, name) = operation(reduction.op, &target.ty);
                let total = format!("total_{name}({position}, {}, {groups}, item_index)", reductions.len());
                let total = this.snapshot(&reduction.partial.name, Value::new(total, repr_of(&via)));
                let update = this.scope(|this| {
                    let (old, _) = this.contribution(target, reduction.op);
                    let new = Value::call(&format!("combine_{name}"), &[old, total], repr_of(&via));
                    let new = this.convert(new, &via, &target.ty);
                    this.store(target, new);
                });
                this.block("if item_index == 0", update);
            }
        });
        entry_point("finish", lines)
    }

    fn steps(&mut self, steps: &[Step]) {
        // A `goto` may lead from one plain statement to another.
        for run in steps.chunk_by(|a, b| matches!((a, b), (Flow::Plain(_), Flow::Plain(_)))) {
            match &run[0] {
                Flow::Plain(_) => {
                    let plain =
                        run.iter().filter_map(|step| if let Flow::Plain(stmt) = step { Some(stmt) } else { None });
                    self.statements(&plain.collect::<Vec<_>>());
                }
                Flow::Op(op) => self.operation(op),
                Flow::Scope(steps) => {
                    let lines = self.scope(|this| this.steps(steps));
                    self.enclose(lines);
                }
                Flow::If { condition, then, otherwise, .. } => {
                    let condition = self.condition(condition);
                    let [then, otherwise] = [then, otherwise].map(|steps| self.scope(|this| this.steps(steps)));
                    self.branch(&condition, then, otherwise);
                }
                Flow::Loop { header, body, .. } => self.serial_loop(header, false, |this| this.steps(body)),
            }
        }
    }

    fn operation(&mut self, op: &KernelOp) {
        match op {
            KernelOp::Spread(spread) => self.at(spread.span, |this| this.spread(spread)),
            KernelOp::Leader(statements) => {
                let lines = self.scope(|this| this.statements(&statements.iter().collect::<Vec<_>>()));
                self.block("if item_index % lanes == 0", lines);
            }
            KernelOp::Barrier if matches!(self.kernel.grid, Grid::Groups { .. }) => self.line("workgroupBarrier();"),
            KernelOp::Barrier => self.line("team_barrier();"),
            KernelOp::Broadcast(var) => {
                let place = self.lookup(var);
                let value = self.load(&place);
                let (repr, root) = (value.repr, value.root);
                let sent = if repr == Repr::Bool { value.cast(Repr::U32) } else { value };
                let first = Value::new(format!("team_first_{}({sent}, item_index)", sent.repr.name()), sent.repr);
                self.store(&place, first.cast(repr).rooted(root));
            }
            KernelOp::Reduce(var, op) => {
                let place = self.lookup(var);
                let (value, name) = self.contribution(&place, *op);
                let total = Value::new(format!("team_{name}({value}, item_index)"), value.repr);
                let total = self.convert(total, &operation(*op, &var.ty).0, &var.ty);
                self.store(&place, total);
            }
        }
    }

    /// An object's value as a reduction takes it, and the library's name for that reduction.
    fn contribution(&mut self, place: &Place, op: ReductionOp) -> (Value, String) {
        let ((via, name), value) = (operation(op, &place.ty), self.load(place));
        let is_vote = matches!(op, ReductionOp::And | ReductionOp::Or);
        (if is_vote { value.cast(Repr::Bool) } else { value }.cast(repr_of(&via)), name)
    }

    /// The loop counts in an unsigned integer, which has room for the stride past a signed bound.
    fn spread(&mut self, spread: &Spread) {
        let Spread { counter, first, end, among, body, .. } = spread;
        let (repr, name) = (repr_of(&counter.ty), &counter.name);
        let (first, end) = (self.value(first), self.value(end));
        let end = if end.repr.is_float() {
            Value::call("ceil", &[end.at_run_time()], Repr::F64).cast(Repr::I64)
        } else {
            end
        };
        let [start, stride] = position(*among);
        let [start, stride] = [self.aligned_start(spread).unwrap_or(start), stride].map(|part| part.cast(repr.bits()));
        let next = Value::new(self.names.local(&format!("next_{name}")), repr.bits());
        let is_direct = end.repr == repr && repr != repr.bits() && first.as_int().is_some_and(|first| first >= 0);
        let (start, limit, step, value) = if is_direct {
            let limit = match end.as_int() {
                Some(end) => Value::int(end.max(0), repr),
                None => Value::call_typed("max", &[end, Value::int(0, repr)], repr),
            };
            let limit = self.pin(&format!("end_{name}"), limit.cast(next.repr));
            (start.plus(first.cast(next.repr)), limit, stride, next.clone().cast(repr))
        } else {
            let first = self.pin(&format!("first_{name}"), first);
            let (function, unsigned) = (format!("trips_{}", end.repr.name()), end.repr.bits());
            let trips = Value::call_typed(&function, &[first.clone().cast(end.repr), end], unsigned);
            let trips = self.pin(&format!("trips_{name}"), trips.cast(next.repr));
            let left = trips.clone().binary(BinaryOp::Sub, next.clone());
            let step = if repr.is_wide() { stride } else { Value::call("min", &[stride, left], next.repr) };
            (start, trips, step, first.plus(next.clone().cast(repr)))
        };
        self.exitable(Exit::LOOP, |this| {
            let fused = std::mem::take(&mut this.body.fuses);
            let lines = this.scope(|this| {
                this.declare(counter, Some(value));
                this.steps(body);
            });
            this.body.fuses = fused;
            this.block(&format!("for (var {next} = {start}; {next} < {}; {next} += {step})", limit.bare()), lines);
        });
    }
}

/// This work-item's place among those that share a loop, and their number.
fn position(among: Among) -> [Value; 2] {
    let named = |text: &str| Value::new(text, Repr::U32);
    let along = |axis: &str| named(&format!("group_count.{axis}")).times(named(&format!("group_{axis}")));
    match among {
        Among::Items(axis) => {
            let axis = ["x", "y", "z"][axis];
            [named(&format!("global_id.{axis}")), along(axis)]
        }
        Among::Teams => [named("global_id.x"), along("x")].map(|items| items.binary(BinaryOp::Div, named("lanes"))),
        Among::Lanes => [named("item_index").binary(BinaryOp::Rem, named("lanes")), named("lanes")],
    }
}

/// The type in which a reduction combines values of `ty`, and the end of the names of its functions in the library.
fn operation(op: ReductionOp, ty: &Type) -> (Type, String) {
    let via = match op {
        ReductionOp::And | ReductionOp::Or => Scalar::UInt.into(),
        _ => ty.scalar().map_or(ty.clone(), |scalar| scalar.promoted().into()),
    };
    let name = match op {
        ReductionOp::Sum => "sum",
        ReductionOp::Product => "product",
        ReductionOp::Max => "max",
        ReductionOp::Min => "min",
        ReductionOp::BitAnd => "and",
        ReductionOp::BitOr => "or",
        ReductionOp::BitXor => "xor",
        ReductionOp::And => "all",
        ReductionOp::Or => "any",
    };
    let name = format!("{name}_{}", repr_of(&via).name());
    (via, name)
}

fn entry_point(name: &str, lines: Lines) -> String {
    let is_used = |word: &str| lines.iter().any(|line| library::identifiers(line).any(|other| other == word));
    let used = BUILTINS.iter().filter(|(_, name, _)| is_used(name));
    let parameters: String =
        used.map(|(builtin, name, ty)| format!("\n    @builtin({builtin}) {name}: {ty},")).collect();
    let closing = if parameters.is_empty() { ")" } else { "\n)" };
    braced(&format!("@compute @workgroup_size(group_x, group_y, group_z)\nfn {name}({parameters}{closing}"), lines)
        .join("\n")
}
