//! Tells the user why a loop runs in order, and what was repaired to let one run in parallel.

mod obstacles;
mod region;
mod repairs;

use super::algebra::Root;
use super::trace::{Touch, Trace};
use super::{Base, Order, RegionFacts};
use crate::diagnostic::Diagnostic;
use crate::emit::c::describe;
use crate::program::{Directive, Expr, ExprKind, Span, Unit};
use crate::source::Location;

struct Reporter<'a> {
    region: &'a RegionFacts<'a>,
    trace: &'a Trace<'a>,
    unit: &'a Unit,
}

pub fn report(region: &RegionFacts) -> Vec<Diagnostic> {
    let reporter = Reporter { region, trace: &region.trace, unit: region.facts.calls.unit };
    [reporter.obstacles(), reporter.repairs(), reporter.shapes(), reporter.lost_results(), reporter.gang_dependences()]
        .concat()
}

impl Reporter<'_> {
    fn locate(&self, span: Span) -> Location {
        self.unit.text.locate(span)
    }

    /// The loop without its body.
    fn header(&self, nest: usize) -> Location {
        let (stmt, body) = (self.trace.nests[nest].stmt.span, self.trace.nests[nest].body.span);
        self.locate(Span { start: stmt.start, end: body.start })
    }

    fn quote(&self, expr: &Expr) -> String {
        let is_written = self.unit.text.spelling(expr.span).is_some() && !expr.is_implied();
        if is_written { self.unit.text.quote(expr.span) } else { describe(self.unit, expr) }
    }

    /// "the loop over `i`"
    fn loop_name(&self, nest: usize) -> String {
        let name = |counter: &super::trace::Counter| format!("the loop over `{}`", counter.header.counted.counter.name);
        self.trace.counter(nest).map_or("this loop".into(), name)
    }

    /// The object that a touch accesses, as the region's code names it.
    fn object_name(&self, touch: &Touch) -> String {
        match (&touch.address.root, self.trace.base(&touch.address.root)) {
            (Root::Variable(var), _) => var.name.clone(),
            (_, Base::Pointee(pointer)) => self.quote(&pointer),
            _ => {
                let wholes = std::iter::successors(Some(touch.place), |place| match &place.kind {
                    ExprKind::Index(whole, _) | ExprKind::Deref(whole) => Some(&**whole),
                    ExprKind::Member(whole, _) if !place.ty.is_pointer() => Some(&**whole),
                    _ => None,
                });
                self.quote(wholes.last().unwrap_or(touch.place))
            }
        }
    }

    fn is_parallel(&self, nest: usize) -> bool {
        matches!(self.region.verdicts[nest].facts.order, Order::Parallel { .. })
    }

    /// Marks a touch in the user's code, and inside the called function if that is where it happens.
    fn mark(&self, diagnostic: Diagnostic, touch: &Touch, text: String) -> Diagnostic {
        match touch.call {
            Some(call) => {
                diagnostic.related(self.locate(call.span), "in this call").related(self.locate(touch.place.span), text)
            }
            None => diagnostic.related(self.locate(touch.place.span), text),
        }
    }

    /// Suggests a clause, with the edit that adds it if the directive is a line of the user's own.
    fn add_clause(&self, diagnostic: Diagnostic, directive: &Directive, clause: &str) -> Diagnostic {
        let diagnostic = diagnostic.help(format!("add `{clause}` to the directive"));
        let line = self.locate(directive.span);
        let mut end = self.locate(Span { start: directive.span.end - 2, end: directive.span.end - 1 });
        if !line.bytes().starts_with(b"#") || !line.range.contains(&end.range.start) || directive.text.contains("_type")
        {
            return diagnostic;
        }
        end.range.start = end.range.end;
        diagnostic.edit(end, format!(" {clause}"))
    }
}
