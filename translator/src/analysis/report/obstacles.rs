//! Why a loop that the user wanted in parallel runs in order.

use std::collections::HashMap;

use super::Reporter;
use crate::analysis::Order;
use crate::analysis::algebra::{Meaning, Root};
use crate::analysis::codes;
use crate::analysis::counted::Uncounted;
use crate::analysis::dependence::{Pair, Witness};
use crate::analysis::loops::{Doubt, Obstacle};
use crate::analysis::trace::Touch;
use crate::diagnostic::{Diagnostic, Severity};
use crate::emit::c::describe;
use crate::program::{ClauseKind, Expr, ExprKind, Span, Stmt, StmtKind, build};

/// What an obstacle comes down to.
#[derive(PartialEq, Eq, Hash)]
enum Cause {
    Code(Span),
    Object(Root),
}

impl Reporter<'_> {
    /// A cause that stops several loops of a nest is reported once, at the outermost.
    pub(super) fn obstacles(&self) -> Vec<Diagnostic> {
        let mut reports: Vec<Diagnostic> = vec![];
        let mut reported: HashMap<(usize, Cause), usize> = HashMap::new();
        for (id, verdict) in self.region.verdicts.iter().enumerate().filter(|(_, v)| v.request.wants_parallel()) {
            let outermost = self.trace.enclosing(Some(id)).last().unwrap_or(id);
            let is_all_serial = !self.trace.nests[outermost].nests.clone().any(|other| self.is_parallel(other));
            let is_left_open = self.trace.nests[id]
                .directive
                .is_some_and(|(directive, _)| directive.has(|kind| matches!(kind, ClauseKind::Auto)));
            let severity = if verdict.request.is_asserted() || is_all_serial && !is_left_open {
                Severity::Warning
            } else {
                Severity::Remark
            };
            for obstacle in &verdict.obstacles {
                let known = |outer| reported.get(&(outer, self.cause(id, obstacle))).copied();
                match self.trace.enclosing(Some(id)).find_map(known).filter(|&at| reports[at].severity >= severity) {
                    Some(at) if reports[at].location.range == self.header(id).range => {}
                    Some(at) => reports[at].related.push((self.header(id), "this loop runs in order too".into())),
                    None => {
                        reported.insert((id, self.cause(id, obstacle)), reports.len());
                        reports.push(Diagnostic { severity, ..self.with_alternative(self.explain(id, obstacle), id) });
                    }
                }
            }
        }
        reports
    }

    fn cause(&self, id: usize, obstacle: &Obstacle) -> Cause {
        let root = |at: usize| self.trace.touches[at].address.root.clone();
        match obstacle {
            Obstacle::Uncounted(_) => Cause::Code(self.trace.nests[id].stmt.span),
            Obstacle::Exit(jump) => Cause::Code(jump.span),
            Obstacle::Call(call) => Cause::Code(call.span),
            Obstacle::Doubt([a, b], Doubt::Alias) if self.trace.touches[*b].is_write => {
                Cause::Object(root(*a).min(root(*b)))
            }
            Obstacle::Scalar { write, .. } | Obstacle::Dependence([write, _], _) | Obstacle::Doubt([write, _], _) => {
                Cause::Object(root(*write))
            }
        }
    }

    fn explain(&self, id: usize, obstacle: &Obstacle) -> Diagnostic {
        let touch = |at: &usize| &self.trace.touches[*at];
        match obstacle {
            Obstacle::Uncounted(reason) => self.uncounted(id, *reason),
            Obstacle::Exit(jump) => self.exit(id, jump),
            Obstacle::Call(call) => self.call(id, call),
            Obstacle::Scalar { write, read, is_proven } => self.scalar(id, touch(write), touch(read), *is_proven),
            Obstacle::Dependence([a, b], witness) => self.dependence(id, touch(a), touch(b), witness),
            Obstacle::Doubt([a, b], doubt) => self.doubt(id, touch(a), touch(b), *doubt),
        }
    }

    /// Names the loop of the nest that is safe instead.
    fn with_alternative(&self, diagnostic: Diagnostic, id: usize) -> Diagnostic {
        let nest = &self.trace.nests[id];
        let mut others = nest.nests.clone().chain(self.trace.enclosing(nest.parent).collect::<Vec<_>>());
        let is_safe = |&other: &usize| matches!(self.region.verdicts[other].facts.order, Order::Permitted { .. });
        match (others.clone().find(|&other| self.is_parallel(other)), others.find(is_safe)) {
            (Some(other), _) => diagnostic.note(format!("{} still runs in parallel", self.loop_name(other))),
            (_, Some(other)) => {
                diagnostic.note(format!("{} is safe to mark `acc loop` instead", self.loop_name(other)))
            }
            _ => diagnostic,
        }
    }

    fn uncounted(&self, id: usize, reason: Uncounted) -> Diagnostic {
        let usual = "write it as `for (i = first; i < bound; i += step)`, with an integer counter";
        let (why, help) = match reason {
            Uncounted::NotFor => ("it is not a `for` loop".into(), usual.into()),
            Uncounted::NoCounter => ("it does not step an integer towards a bound".into(), usual.into()),
            Uncounted::Crowded => (
                "its header does not just start and step one counter".into(),
                "start the counter in the header, and compute any other variable from it in the body".into(),
            ),
            Uncounted::Changes(part) => {
                let part = self.quote(part);
                (format!("it changes `{part}`"), format!("leave `{part}` unchanged in the body, or use a copy there"))
            }
            Uncounted::Bound(part) => {
                let part = self.quote(part);
                (format!("`{part}` is not a fixed integer"), format!("store `{part}` in an integer before the loop"))
            }
        };
        let message = format!("this loop's iterations cannot be counted, because {why}; it runs in order");
        codes::UNCOUNTABLE_LOOP.warning(self.header(id), message).help(help)
    }

    fn exit(&self, id: usize, jump: &Stmt) -> Diagnostic {
        let keyword = match jump.kind {
            StmtKind::Break => "break",
            StmtKind::Goto(_) => "goto",
            _ => "return",
        };
        let message = format!("`{keyword}` leaves {} early, so it runs in order", self.loop_name(id));
        codes::EARLY_EXIT
            .warning(self.locate(jump.span), message)
            .label("later iterations must not run once this has")
            .related(self.header(id), "this loop")
            .help("find the stopping point first, with a `min` reduction, or mark the loop `seq`")
    }

    fn call(&self, id: usize, call: &Expr) -> Diagnostic {
        let name = self.quote(call.operands()[0].unconverted());
        let message = format!("the effects of `{name}` are unknown, so {} runs in order", self.loop_name(id));
        codes::POSSIBLE_DEPENDENCE
            .warning(self.header(id), message)
            .related(self.locate(call.span), "this call cannot be followed")
            .help("mark the loop `independent` if the calls do not affect one another")
    }

    fn scalar(&self, id: usize, write: &Touch, read: &Touch, is_proven: bool) -> Diagnostic {
        let (name, the_loop) = (self.object_name(write), self.loop_name(id));
        if write.call.is_some() || read.call.is_some() {
            let message = format!("iterations share the global `{name}` through a call, so {the_loop} runs in order");
            let diagnostic =
                self.mark(codes::LOOP_DEPENDENCE.warning(self.header(id), message), write, "written here".into());
            return diagnostic.help(format!("make `{name}` a parameter or a local variable of the function"));
        }
        let (code, verb) =
            if is_proven { (&codes::LOOP_DEPENDENCE, "carries") } else { (&codes::POSSIBLE_DEPENDENCE, "may carry") };
        let message = format!("`{name}` {verb} a value from one iteration to the next, so {the_loop} runs in order");
        let diagnostic =
            self.mark(code.warning(self.header(id), message), write, "one iteration writes it here".into());
        let help = match &write.accumulation {
            Some(_) => format!("`{name}` would be a reduction if the loop used it in no other way"),
            None => format!("assign `{name}` before it is read in every iteration, or mark the loop `seq`"),
        };
        self.mark(diagnostic, read, "a later one reads that value here".into()).help(help)
    }

    fn dependence(&self, id: usize, a: &Touch, b: &Touch, witness: &Witness) -> Diagnostic {
        let (name, the_loop) = (self.object_name(a), self.loop_name(id));
        let message = format!("iterations depend on each other through `{name}`, so {the_loop} runs in order");
        let mut diagnostic = codes::LOOP_DEPENDENCE.warning(self.header(id), message);
        if let Some(counter) = self.trace.counter(id) {
            let pair = Pair { trace: self.trace, nest: id, counter, a, b, in_any_iteration: false };
            diagnostic = diagnostic.label(self.example(&pair, witness).unwrap_or_default());
        }
        diagnostic = self.mark_both(diagnostic, a, b);
        let is_read_back = self.trace.touches_in(id).iter().any(|t| !t.is_write && t.address.root == a.address.root);
        diagnostic.help(match () {
            () if a.accumulation.is_some() && b.accumulation.is_some() => {
                "make the update atomic, with `#pragma acc atomic update`".into()
            }
            () if is_read_back && self.trace.covers_all(id, &a.address.root).is_some() => {
                let section = if a.variable().is_some() { "" } else { "[0:LENGTH]" };
                format!("if `{name}` is scratch space, add `private({name}{section})` to the loop")
            }
            () if b.is_write => "give each iteration its own element, or mark the loop `seq`".into(),
            () => "mark the loop `seq` or, if it is meant to read only old values, write to a second array".into(),
        })
    }

    /// "iteration i = 1 writes `a[1]`, which i = 2 reads"
    fn example(&self, pair: &Pair, witness: &Witness) -> Option<String> {
        let counter = pair.counter;
        let both = |poly| witness.evaluate(pair, poly, false).zip(witness.evaluate(pair, poly, true));
        let ((i, j), (at_a, at_b)) = (both(&counter.value)?, both(&counter.iteration)?);
        let (first, then, early, late) = match (at_a < at_b, pair.b.is_write) {
            (true, false) => ("writes", "reads", i, j),
            (true, true) => ("writes", "overwrites", i, j),
            (false, true) => ("writes", "overwrites", j, i),
            (false, false) => ("reads", "overwrites", j, i),
        };
        let mut element = pair.a.place.clone();
        let mut subscripts = pair.a.subscripts.iter().rev().map(|subscript| witness.evaluate(pair, subscript, false));
        let mut part = &mut element;
        while let ExprKind::Index(..) | ExprKind::Member(..) = part.kind {
            let mut operands = part.operands_mut();
            if let [_, index] = &mut operands[..]
                && let Some(value) = subscripts.next().flatten()
            {
                **index = build::int(value);
            }
            part = operands.swap_remove(0);
        }
        let name = &counter.header.counted.counter.name;
        let mut text = format!(
            "iteration {name} = {early} {first} `{}`, which {name} = {late} {then}",
            describe(self.unit, &element)
        );
        let atoms = &self.trace.atoms;
        let sizes = atoms.support(pair.subscript_atoms()).into_iter().filter_map(|atom| match &atoms[atom].meaning {
            Meaning::Entry(var) => Some(format!("{} = {}", var.name, witness.values.get(&atom)?)),
            _ => None,
        });
        let conditions: Vec<String> = sizes.chain(witness.is_conditional.then(|| "the guards hold".into())).collect();
        if !conditions.is_empty() {
            text += &format!(", when {}", conditions.join(" and "));
        }
        Some(text)
    }

    fn doubt(&self, id: usize, a: &Touch, b: &Touch, doubt: Doubt) -> Diagnostic {
        let (name, other, the_loop) = (self.object_name(a), self.object_name(b), self.loop_name(id));
        let independent = "mark the loop `independent` if no two iterations reach one element";
        let is_update = a.accumulation.is_some() && b.accumulation.is_some();
        let (why, help) = match doubt {
            Doubt::Alias if name == other => {
                (format!("the pointers that `{name}` holds may overlap"), independent.into())
            }
            Doubt::Alias => (
                format!("`{name}` and `{other}` may overlap"),
                format!("if they never do, declare `{name}` with `restrict`, or mark the loop `independent`"),
            ),
            Doubt::Indirect if is_update => (
                format!("iterations may update one element of `{name}`"),
                "write the update as `x += e` under `#pragma acc atomic update`".into(),
            ),
            Doubt::Indirect => (format!("the subscripts of `{name}` depend on data"), independent.into()),
            Doubt::Subscripts => (format!("the subscripts of `{name}` may coincide"), independent.into()),
            Doubt::TooMany => (format!("`{name}` is accessed in too many places to compare"), independent.into()),
        };
        let code = if doubt == Doubt::Alias { &codes::POSSIBLE_ALIAS } else { &codes::POSSIBLE_DEPENDENCE };
        let diagnostic = code.warning(self.header(id), format!("{why}, so {the_loop} runs in order"));
        self.mark_both(diagnostic.label("a dependence is neither proved nor ruled out"), a, b).help(help)
    }

    fn mark_both(&self, diagnostic: Diagnostic, a: &Touch, b: &Touch) -> Diagnostic {
        match (a.place.span == b.place.span, b.is_write) {
            (true, true) => self.mark(diagnostic, a, "written here".into()),
            (true, false) => self.mark(diagnostic, a, "read and written here".into()),
            (false, is_write) => {
                let second = if is_write { "and here" } else { "read here" };
                self.mark(self.mark(diagnostic, a, "written here".into()), b, second.into())
            }
        }
    }
}
