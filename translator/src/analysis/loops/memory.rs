//! A loop's accesses to memory: reductions into elements and members, private arrays, atomic updates, and dependences.

use std::collections::{BTreeMap, BTreeSet};

use super::overlap::{Conflict, EFFORT};
use super::{Judge, Lack, Obstacle, Repair, Request};
use crate::analysis::algebra::{Formula, Root};
use crate::analysis::trace::Touch;
use crate::program::{Expr, Span, build};

/// The positions of touches, by object.
pub(super) type Objects<'a> = BTreeMap<&'a Root, Vec<usize>>;

impl<'a, 'u> Judge<'a, 'u> {
    pub(super) fn settle_memory(&mut self) {
        let mut by_clause: BTreeMap<Option<Span>, Vec<usize>> = BTreeMap::new();
        for at in self.shared().filter(|&at| !self.trace.touches[at].is_register) {
            by_clause.entry(self.clause_for(self.touch(at)).map(|(_, section)| section.span)).or_default().push(at);
        }
        let mut touches = vec![];
        for (clause, group) in by_clause {
            if clause.is_none() || !self.follow_clause(&group) {
                touches.extend(group);
            }
        }
        if self.is_trusted() {
            return;
        }
        touches.sort_unstable();
        for group in self.accumulators(&touches) {
            let others: Vec<usize> = touches.iter().copied().filter(|at| !group.contains(at)).collect();
            if let Some(reduction) = self.recognise(&group).filter(|_| self.prove_untouched(group[0], &others)) {
                self.add_reduction(reduction, group[0]);
                touches = others;
            }
        }

        let mut objects = Objects::new();
        touches.into_iter().for_each(|at| objects.entry(&self.touch(at).address.root).or_default().push(at));
        let mut effort = EFFORT;
        for (root, own) in &objects {
            if own.iter().any(|&at| self.touch(at).is_write) && !self.is_settled() {
                let conflicts = self.conflicts(root, &objects, &mut effort);
                self.verdict.facts.written_apart.extend(conflicts.is_empty().then(|| self.trace.base(root)));
                self.resolve(root, own, conflicts);
            }
        }
    }

    /// The touches of each place that is fixed during the loop and is accumulated into.
    fn accumulators(&self, touches: &[usize]) -> Vec<Vec<usize>> {
        let mut places: Vec<&Expr> = vec![];
        for touch in touches.iter().map(|&at| self.touch(at)) {
            if touch.accumulation.is_some() && self.is_fixed(touch) && !places.contains(&touch.place) {
                places.push(touch.place);
            }
        }
        let touches_of = |place| touches.iter().copied().filter(|&at| self.touch(at).place == place).collect();
        places.into_iter().map(touches_of).collect()
    }

    /// Whether the place can be evaluated outside the loop, where no guard inside it protects the access.
    fn is_fixed(&self, touch: &Touch) -> bool {
        let varies = |atom| self.trace.atoms.varies(atom, self.id);
        let mut whole = touch.place.clone();
        whole.replace(&mut |part| part.as_var().filter(|&var| Some(var) == touch.variable()).map(|_| build::int(0)));
        let mut guards = touch.path.iter().skip(self.nest.depth).flat_map(|guard| guard.conjuncts());
        let protects = |guard: &Formula| {
            let is_related = guard.atoms().any(|atom| touch.address.atoms().any(|other| other == atom));
            is_related && !guard.atoms().any(varies)
        };
        !touch.address.atoms().any(varies) && !self.nest.uses.changes(&whole) && !guards.any(protects)
    }

    fn resolve(&mut self, root: &Root, own: &[usize], mut conflicts: Vec<Conflict>) {
        if conflicts.is_empty() || self.privatise(root, own, &conflicts) {
            return;
        }
        let mut atomic = BTreeSet::new();
        if self.is_asserted() {
            conflicts.retain(|conflict| {
                let is_proven = conflict.witness.is_some();
                let is_scatter = conflict.is_scatter && self.verdict.request == Request::Asserted;
                let is_update = |at: usize| self.touch(at).accumulation.as_ref().is_some_and(|sum| sum.is_update());
                let commutes = self.common_op(&conflict.touches).is_some();
                if commutes && (is_proven || is_scatter) && conflict.touches.into_iter().all(is_update) {
                    atomic.extend(conflict.touches.map(|at| (at, is_proven)));
                    return false;
                }
                is_proven || is_scatter && self.updates_itself(conflict)
            });
        }
        for (touch, is_proven) in atomic {
            let span = self.touch(touch).accumulation.as_ref().map(|sum| sum.stmt.span);
            if let Some(span) = span.filter(|span| !self.verdict.facts.atomic_updates.contains(span)) {
                self.verdict.facts.atomic_updates.push(span);
                self.verdict.repairs.push(Repair { lack: Lack::Atomic { is_proven }, touch });
            }
        }
        // A proof says more than a doubt, and a read of what was written more than two writes.
        let rank = |conflict: &Conflict| (conflict.witness.is_none(), self.touch(conflict.touches[1]).is_write);
        self.verdict.obstacles.extend(conflicts.into_iter().min_by_key(rank).map(|conflict| match conflict.witness {
            Some(witness) => Obstacle::Dependence(conflict.touches, witness),
            None => Obstacle::Doubt(conflict.touches, conflict.doubt),
        }));
    }

    /// Whether both touches are of one place that a statement accumulates into.
    fn updates_itself(&self, conflict: &Conflict) -> bool {
        let [a, b] = conflict.touches.map(|at| self.touch(at));
        a.accumulation.is_some() && b.accumulation.is_some() && a.address == b.address
    }

    /// Gives each iteration its own copy of a variable, if that removes the conflicts and changes nothing else.
    fn privatise(&mut self, root: &Root, own: &[usize], conflicts: &[Conflict]) -> bool {
        let first = self.touch(own[0]);
        let is_outermost = self.trace.enclosing(self.nest.parent).all(|id| self.trace.nests[id].directive.is_none());
        let mut per_gang = self.region.directive.private().chain(self.region.directive.first_private());
        let is_per_gang =
            self.is_asserted() && is_outermost && per_gang.any(|section| self.region.covers(section, first));
        let Root::Variable(var) = root else { return is_per_gang };
        let is_named_here = |&at: &usize| self.touch(at).call.is_none() || !var.is_global();
        if !own.iter().all(is_named_here) || own.iter().any(|&at| self.touch(at).is_atomic) {
            return false;
        }
        let is_proven = conflicts.iter().any(|conflict| conflict.witness.is_some());
        let is_temporary = !var.ty.is_aggregate() && self.is_asserted() && !is_proven;
        let pins = self.trace.covers_all(self.id, root).filter(|_| !self.region.is_object_live_after(var, self.id));
        match pins {
            Some(pins) => self.verdict.pins.extend(pins),
            None if is_per_gang && self.common_op(own).is_none() => {}
            None if is_temporary && !self.region.is_live_after(var, self.nest.stmt.span) => {}
            None => return false,
        }
        if var.ty.is_array() && is_proven && !is_per_gang {
            self.verdict.repairs.extend(
                own.iter().find(|&&at| self.touch(at).is_write).map(|&at| Repair { lack: Lack::Private, touch: at }),
            );
        }
        self.add_private(var);
        true
    }
}
