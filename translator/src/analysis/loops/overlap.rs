//! Finds the pairs of accesses that may meet, and the tests at launch that would rule them out.

use std::collections::BTreeMap;

use super::memory::Objects;
use super::{Doubt, Judge, Request};
use crate::analysis::Base;
use crate::analysis::algebra::Root;
use crate::analysis::dependence::{Elements, Pair, Witness};
use crate::analysis::trace::Touch;
use crate::program::{Builtin, Expr, ExprKind, Length, Scalar, TypeKind, build};

pub(super) struct Conflict {
    /// The first is a write.
    pub touches: [usize; 2],
    pub witness: Option<Witness>,
    pub doubt: Doubt,
    /// Nothing in the subscripts suggests that iterations keep to their own elements.
    pub is_scatter: bool,
}

/// What one loop may spend on pairs of accesses, and what a test costs where a remembered answer costs one.
pub(super) const EFFORT: usize = 100_000;
const PLAIN_TEST: usize = 30;
const FULL_TEST: usize = 100;

impl<'a, 'u> Judge<'a, 'u> {
    /// What the writes of one object may meet.
    pub(super) fn conflicts(&mut self, root: &Root, objects: &Objects, effort: &mut usize) -> Vec<Conflict> {
        let writes: Vec<usize> = objects[root].iter().copied().filter(|&at| self.touch(at).is_write).collect();
        let mut conflicts = vec![];
        for (&other_root, others) in objects {
            let is_one_object = self.trace.is_one_object(root, other_root, self.id);
            let is_named = |root| self.trace.base(root) != Base::Unknown;
            let are_rows = !(is_named(root) && is_named(other_root))
                && self.trace.are_rows_of_one_table(root, other_root, self.id);
            if is_one_object || are_rows {
                self.test_subscripts(&writes, others, effort, &mut conflicts);
            }
            if !is_one_object && !self.is_asserted() {
                let mut pairs = writes.iter().flat_map(|&write| others.iter().map(move |&other| [write, other]));
                let touches =
                    pairs.find(|&[a, b]| self.may_alias(self.touch(a), self.touch(b)) && !self.are_atomic(a, b));
                if let Some(touches) = touches.filter(|&[a, b]| !self.test_apart(self.touch(a), self.touch(b))) {
                    conflicts.push(Conflict { touches, witness: None, doubt: Doubt::Alias, is_scatter: false });
                }
            }
        }
        conflicts
    }

    /// Proves, or arranges to test at launch, that none of the others ever reaches the accumulator.
    pub(super) fn prove_untouched(&mut self, accumulator: usize, others: &[usize]) -> bool {
        let before = (self.provided.len(), self.verdict.pins.len());
        let sum = self.touch(accumulator);
        let is_untouched = others.iter().all(|&at| {
            let other = self.touch(at);
            if other.address.root != sum.address.root {
                return !self.may_alias(sum, other) || self.test_apart(sum, other);
            }
            let pins = Pair { in_any_iteration: true, ..self.pair(accumulator, at) }.independence(&self.assumed);
            pins.map(|pins| self.verdict.pins.extend(pins)).is_some()
        });
        if !is_untouched {
            self.provided.truncate(before.0);
            self.verdict.pins.truncate(before.1);
        }
        is_untouched
    }

    fn pair(&self, a: usize, b: usize) -> Pair<'a> {
        let (trace, nest, counter) = (self.trace, self.id, self.counter);
        Pair { trace, nest, counter, a: self.touch(a), b: self.touch(b), in_any_iteration: false }
    }

    /// Atomic accesses may come in any order, unless the user asked for one.
    fn are_atomic(&self, a: usize, b: usize) -> bool {
        self.touch(a).is_atomic && self.touch(b).is_atomic && self.verdict.request != Request::Unrequested
    }

    fn test_subscripts(
        &mut self,
        writes: &[usize],
        others: &[usize],
        effort: &mut usize,
        conflicts: &mut Vec<Conflict>,
    ) {
        let mut elements = Elements::new(self.trace, self.id, self.counter.atom);
        let root = &self.touch(writes[0]).address.root;
        let mut with_element = |&at: &usize| {
            // A directive that asserts independence also vouches for the subscripts.
            let touch = Some(self.touch(at)).filter(|touch| !touch.may_overrun || self.is_asserted());
            let touch = touch.filter(|touch| self.trace.is_one_object(root, &touch.address.root, self.id));
            (at, touch.and_then(|touch| elements.of(touch)))
        };
        let [writes, others] = [writes, others].map(|list| list.iter().map(&mut with_element).collect::<Vec<_>>());
        let mut outlines = BTreeMap::new();
        for (write, other) in writes.iter().flat_map(|write| others.iter().map(move |other| (write, other))) {
            if matches!((&write.1, &other.1), (Some(a), Some(b)) if a.is_apart_from(b)) {
                continue;
            }
            let (a, b) = (write.0, other.0);
            let pair = self.pair(a, b);
            let is_mirror = pair.b.is_write && b < a && pair.a.address.root == pair.b.address.root;
            if is_mirror || self.are_atomic(a, b) {
                continue;
            }
            let mut cost = 1;
            let is_plain = *outlines.entry(pair.outline()).or_insert_with(|| {
                cost += PLAIN_TEST;
                pair.is_plainly_independent()
            });
            let Some(left) = effort.checked_sub(if is_plain { cost } else { cost + FULL_TEST }) else {
                return conflicts.push(Conflict {
                    touches: [a, b],
                    witness: None,
                    doubt: Doubt::TooMany,
                    is_scatter: false,
                });
            };
            *effort = left;
            if let Some(pins) = if is_plain { Some(vec![]) } else { pair.independence(&self.assumed) } {
                self.verdict.pins.extend(pins.into_iter().filter(|_| !self.verdict.request.is_asserted()));
                continue;
            }
            let is_indirect = pair.is_indirect();
            let witness = if self.verdict.request.wants_parallel() { pair.witness() } else { None };
            let may_test = witness.is_none() && !is_indirect && !self.is_asserted() && conflicts.is_empty();
            if let Some((test, pins)) = may_test.then(|| pair.proviso(&self.assumed)).flatten() {
                self.assumed = self.assumed.clone().and(test);
                self.verdict.pins.extend(pins);
                continue;
            }
            // Only an asserted loop needs every conflict, to make each of its updates atomic.
            let is_enough = !self.verdict.request.wants_parallel()
                || !self.is_asserted() && conflicts.len() >= 8
                || witness.is_some() && !pair.b.is_write && self.common_op(&[a, b]).is_none();
            let doubt = if is_indirect { Doubt::Indirect } else { Doubt::Subscripts };
            let is_scatter = is_indirect || pair.ignores_counter();
            conflicts.push(Conflict { touches: [a, b], witness, doubt, is_scatter });
            if is_enough {
                return;
            }
        }
    }

    /// For touches with different roots, or with one root that varies.
    fn may_alias(&self, a: &Touch, b: &Touch) -> bool {
        let (trace, aliases) = (self.trace, &self.region.facts.aliases);
        let bases = [a, b].map(|touch| trace.base(&touch.address.root));
        let is_out_of_reach = |touch: &Touch, other: &Touch, other_base: &Base| {
            let (root, other) = (&touch.address.root, &other.address.root);
            let is_restrict = matches!(root, Root::Pointee(atom) if trace.atoms[*atom].ty.qualifiers.is_restrict);
            let is_exclusive = is_restrict && !trace.is_lost(root) && bases.contains(&Base::Unknown);
            let may_come_from = *other_base == Base::Unknown && trace.escaped.contains(root) && trace.is_lost(other);
            (touch.home.is_some() && touch.variable().is_some() || is_exclusive) && !may_come_from
        };
        aliases.types_may_share(a.ty, b.ty)
            && !is_out_of_reach(a, b, &bases[1])
            && !is_out_of_reach(b, a, &bases[0])
            && aliases.may_share(&bases[0], &bases[1])
    }

    /// Adds a test that the two touches' objects are apart, if the host can make one.
    fn test_apart(&mut self, a: &Touch, b: &Touch) -> bool {
        let (a, b) = ((&a.address.root).min(&b.address.root), (&a.address.root).max(&b.address.root));
        let (Some((p, of_p)), Some((q, of_q))) = (self.range(a), self.range(b)) else { return false };
        let kind = match of_p.zip(of_q) {
            Some(([first_p, count_p], [first_q, count_q])) => ExprKind::Builtin(
                Builtin::Apart,
                vec![build::add(p, first_p), count_p, build::add(q, first_q), count_q],
            ),
            None => ExprKind::Builtin(Builtin::SeparatelyMapped, vec![p, q]),
        };
        let test = build::expr(kind, Scalar::Int);
        if !self.provided.contains(&test) {
            self.provided.push(test);
        }
        true
    }

    /// A host pointer to the object, and the first element and the count that the region uses, if those are known.
    fn range(&mut self, root: &Root) -> Option<(Expr, Option<[Expr; 2]>)> {
        match (self.trace.base(root), root) {
            (Base::Variable(var), _) => {
                let length = match &var.ty.kind {
                    TypeKind::Array(_, Length::Fixed(_, Some(length)) | Length::Variable(length)) => {
                        Some((**length).clone())
                    }
                    TypeKind::Array(_, Length::Fixed(length, None)) => Some(build::int((*length).into())),
                    TypeKind::Array(..) => None,
                    _ => return Some((build::address_of(build::var(&var)), Some([0, 1].map(build::int)))),
                };
                Some((build::decay(build::var(&var)), length.map(|length| [build::int(0), length])))
            }
            (Base::Pointee(pointer), Root::Pointee(atom)) => {
                let extent = self.region.extent_of(*atom).map(|(extent, pins)| {
                    self.verdict.pins.extend(pins);
                    [extent.first.clone(), extent.count.clone()]
                });
                Some((pointer, extent))
            }
            _ => None,
        }
    }
}
