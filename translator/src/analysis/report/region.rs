//! Faults that lie in how a region's loops fit together: their shapes, their results, and what gangs share.

use std::collections::{BTreeMap, BTreeSet};

use super::Reporter;
use crate::analysis::algebra::{Answer, Formula, Meaning, Pins, Poly, Solver};
use crate::analysis::codes;
use crate::analysis::liveness::{Fate, fate_after, names};
use crate::analysis::trace::Touch;
use crate::diagnostic::Diagnostic;
use crate::program::{ClauseKind, Compute, Stmt, Var};

/// How many pairs of accesses are tried for a dependence between gangs.
const GANG_PAIRS: usize = 300;

/// The value that every size has in an example of one.
const SAMPLE_SIZE: i128 = 8;

impl Reporter<'_> {
    /// Inner loops whose range depends on a parallel loop's counter.
    pub(super) fn shapes(&self) -> Vec<Diagnostic> {
        (0..self.trace.nests.len()).filter_map(|id| self.shape(id)).collect()
    }

    fn shape(&self, id: usize) -> Option<Diagnostic> {
        let (nest, inner) = (&self.trace.nests[id], self.trace.counter(id)?);
        let range = self.trace.atoms.reach(inner.first.atoms().chain(inner.bound.atoms()), |_| true);
        let mut outers =
            self.trace.enclosing(nest.parent).filter_map(|outer| Some((outer, self.trace.counter(outer)?)));
        let inner_name = &inner.header.counted.counter.name;
        let collapsed = nest.directive.map_or(0, |(_, position)| position);
        if let Some((outer, counter)) = outers.by_ref().take(collapsed).find(|(_, outer)| range.contains(&outer.atom)) {
            let name = &counter.header.counted.counter.name;
            let message = format!("the range of `{inner_name}` depends on `{name}`, with which it is collapsed");
            let diagnostic = codes::TRIANGULAR_COLLAPSE
                .warning(self.header(id), message)
                .related(self.header(outer), "the outer loop")
                .note("accport runs this correctly, but OpenACC forbids it and other compilers may not");
            return Some(diagnostic.help("give each loop its own `acc loop` directive"));
        }
        let length = &inner.bound - &inner.first;
        let is_tile = |atom| self.trace.atoms[atom].meaning.is_defined() && !self.trace.atoms[atom].is_on_host;
        let is_uneven = |length: &Poly, counter| length.mentions(counter) && !length.atoms().any(is_tile);
        let (outer, counter) =
            outers.find(|(outer, counter)| self.is_parallel(*outer) && is_uneven(&length, counter.atom))?;
        let name = &counter.header.counted.counter.name;
        let message = format!("the loop over `{inner_name}` changes length with `{name}`, so the work is uneven");
        let diagnostic =
            codes::LOAD_IMBALANCE.remark(self.header(id), message).related(self.header(outer), "this loop is parallel");
        Some(diagnostic).filter(|_| !nest.is_in_call)
    }

    /// Scalars whose last value in a `parallel` or `serial` region goes unused there, and that the host reads next.
    pub(super) fn lost_results(&self) -> Vec<Diagnostic> {
        let region = self.region;
        let Some(body) = region.function.body.as_ref().filter(|_| region.compute != Compute::Kernels) else {
            return vec![];
        };
        let last_touches: BTreeMap<&Var, &Touch> =
            self.trace.touches.iter().filter_map(|t| Some((t.variable()?, t))).collect();
        let counters =
            (0..self.trace.nests.len()).filter_map(|id| Some(&self.trace.counter(id)?.header.counted.counter));
        let inductions = self.trace.nests.iter().flat_map(|nest| &nest.inductions).map(|advance| advance.var);
        let is_used =
            |var: &Var| self.trace.touches.iter().any(|t| t.variable() == Some(var) && t.accumulation.is_none());
        let stepped: BTreeSet<&Var> = counters.chain(inductions.filter(|var| is_used(var))).collect();
        let is_lost = |var: &Var, touch: &Touch| {
            let mut private = region.directive.private().chain(region.directive.first_private());
            let assigns = |construct: &Stmt| region.facts.calls.uses(construct).assigned.contains(var);
            let is_own = touch.home.is_some() || stepped.contains(var) || private.any(|section| names(section, var));
            let is_scalar_result = touch.is_write && touch.is_register && touch.call.is_none() && !var.ty.is_pointer();
            is_scalar_result
                && !is_own
                && !region.results.contains(var)
                && fate_after(&region.facts.calls, var, region.construct.span, body, &assigns) == Fate::Read
        };
        let lost = last_touches.into_iter().filter(|(var, touch)| is_lost(var, touch)).map(|(var, touch)| {
            let message = format!("the value that the region gives `{}` never reaches the host", var.name);
            let diagnostic = codes::LOST_RESULT
                .warning(self.locate(touch.place.span), message)
                .label("this assigns the region's own copy")
                .related(self.locate(region.directive.span), "a scalar in no clause is `firstprivate` here");
            self.add_clause(diagnostic, region.directive, &format!("copy({})", var.name))
        });
        lost.collect()
    }

    /// Gang loops of one `parallel` region that read what other iterations of a gang loop write. One report an object.
    pub(super) fn gang_dependences(&self) -> Vec<Diagnostic> {
        let is_one =
            |kind: &ClauseKind| matches!(kind, ClauseKind::NumGangs(n) if n.iter().all(|n| n.int_value() == Some(1)));
        if self.region.compute != Compute::Parallel || self.region.directive.has(is_one) {
            return vec![];
        }
        let per_gang = || self.region.directive.private().chain(self.region.directive.first_private());
        let is_shared = |touch: &&Touch| {
            !touch.is_register
                && touch.home.is_none()
                && !touch.is_atomic
                && !per_gang().any(|s| self.region.covers(s, touch))
        };
        let in_gangs = self.trace.touches.iter().filter(is_shared).filter_map(|t| Some((t, self.gang_loop(t)?)));
        let (writes, reads): (Vec<_>, Vec<_>) = in_gangs.partition(|(touch, _)| touch.is_write);
        let pairs = writes.iter().flat_map(|write| reads.iter().map(move |read| (*write, *read)));
        let may_meet = |((write, a), (read, b)): &((&Touch, usize), (&Touch, usize))| {
            write.address.root == read.address.root
                && (a < b || self.trace.common_scope(self.trace.nests[*a].parent, Some(*b)).is_some())
        };
        let mut reported = BTreeSet::new();
        let mut reports = vec![];
        for (write, read) in pairs.filter(may_meet).take(GANG_PAIRS) {
            let Some((i, j)) =
                (!reported.contains(&write.0.address.root)).then(|| self.crossing(write, read)).flatten()
            else {
                continue;
            };
            reported.insert(&write.0.address.root);
            let message =
                format!("gangs read elements of `{}` that other gangs write in this region", self.object_name(write.0));
            let diagnostic = codes::GANG_DEPENDENCE.warning(self.header(read.1), message);
            let diagnostic = self.mark(diagnostic, write.0, format!("iteration {i} writes an element"));
            let diagnostic = self
                .mark(diagnostic, read.0, format!("which iteration {j} reads"))
                .note("gangs do not wait for each other, so each loop nest becomes a kernel of its own")
                .help("give each loop nest its own `parallel` construct");
            reports.push(diagnostic);
        }
        reports
    }

    /// The outermost parallel loop around a touch, if gangs share it out.
    fn gang_loop(&self, touch: &Touch) -> Option<usize> {
        let id =
            self.trace.enclosing(touch.scope).filter(|&id| self.region.verdicts[id].request.is_asserted()).last()?;
        let (directive, _) = self.trace.nests[id].directive?;
        let is_reduced = directive.reductions().any(|(_, section)| self.region.covers(section, touch));
        let is_gang = directive.has(|kind| matches!(kind, ClauseKind::Gang { .. }))
            || !directive.has(|kind| matches!(kind, ClauseKind::Worker(_) | ClauseKind::Vector(_)));
        let is_private = touch.variable().is_some_and(|var| self.region.verdicts[id].facts.private.contains(var));
        (is_gang && self.is_parallel(id) && !is_reduced && !is_private).then_some(id)
    }

    /// Two different iterations, as `i = 1`, in which the write and then the read reach one element.
    fn crossing(&self, (write, a): (&Touch, usize), (read, b): (&Touch, usize)) -> Option<(String, String)> {
        let atoms = &self.trace.atoms;
        let (writer, reader) = (self.trace.counter(a)?, self.trace.counter(b)?);
        // In a time loop, a read that is not later in the text belongs to the next step.
        let steps = self.trace.common_scope(self.trace.nests[a].parent, Some(b)).filter(|_| a >= b);
        let later = |atom| steps.and_then(|nest| atoms.priming(nest)(atom));
        let next_step = steps.and_then(|nest| self.trace.counter(nest)).map_or(Formula::TRUE, |counter| {
            Formula::equal(counter.iteration.substitute(&later), &counter.iteration + 1)
        });
        let (i, j) = (&writer.value, &reader.value.substitute(&later));
        let subscripts = || write.address.offset.atoms().chain(read.address.offset.atoms());
        let meeting = Formula::all([
            Formula::equal(&write.address.offset, read.address.offset.substitute(&later)),
            !Formula::equal(i, j),
            next_step,
            write.premise(),
            read.premise().substitute(&later),
            steps.map_or(Formula::TRUE, |nest| atoms.definition_in(read.premise().atoms().chain(subscripts()), nest)),
        ]);
        let is_followed = !atoms.support(subscripts()).into_iter().any(|atom| atoms[atom].meaning.is_opaque());
        let sizes =
            atoms.support(meeting.atoms()).into_iter().filter(|&atom| matches!(atoms[atom].meaning, Meaning::Entry(_)));
        let pins: Pins = sizes.map(|atom| (atom, SAMPLE_SIZE)).chain(atoms.constants(meeting.atoms())).collect();
        let Answer::Possible(values) = Solver { atoms, pins: &pins }.solve(&meeting) else { return None };
        let example = |counter: &Var, value: &Poly| {
            Some(format!("{} = {}", counter.name, value.evaluate(&|a| values.get(&a).copied())?))
        };
        example(&writer.header.counted.counter, i)
            .zip(example(&reader.header.counted.counter, j))
            .filter(|_| is_followed)
    }
}
