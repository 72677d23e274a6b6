//! Whether two accesses to one object can reach the same bytes in different iterations of a loop.
//!
//! The second access is primed: whatever varies in the loop gets a copy. The two are independent if their guards, the
//! order of the iterations and the equality of their addresses cannot all hold.

mod equality;
mod proviso;
mod subscripts;
mod witness;

use std::collections::BTreeSet;

pub use subscripts::Elements;
pub use witness::Witness;

use super::algebra::{Address, Atom, Formula, Meaning, Pins, Poly, Root, Solver};
use super::trace::{Counter, Touch, Trace};

#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub trace: &'a Trace<'a>,
    pub nest: usize,
    pub counter: &'a Counter<'a>,
    pub a: &'a Touch<'a>,
    pub b: &'a Touch<'a>,
    /// Meeting within one iteration counts too.
    pub in_any_iteration: bool,
}

impl Pair<'_> {
    /// Whether the loops' ranges keep the two apart, whatever the guards and the macros' values.
    pub fn is_plainly_independent(&self) -> bool {
        let meeting = self.meeting(&Pins::new(), equality::may_vanish);
        let ranges = || self.both(self.trace.ranges(self.a), self.trace.ranges(self.b));
        meeting == Formula::FALSE || Solver::new(&self.trace.atoms).refutes(&meeting.and(ranges()))
    }

    /// All that [`Self::is_plainly_independent`] depends on, for accesses to one object.
    pub fn outline(&self) -> impl Ord + use<> {
        let sides = [self.a, self.b]
            .map(|touch| (touch.address.root.clone(), touch.size.clone(), touch.scope, touch.in_bounds.clone()));
        (&self.a.address.offset - self.primed(&self.b.address.offset), sides)
    }

    /// If the two never meet, given what is assumed: the constants whose present values the proof needs.
    pub fn independence(&self, assumed: &Formula) -> Option<Vec<Atom>> {
        let circumstances = self.circumstances().and(assumed.clone());
        let holds = |pins: &Pins| {
            let conflict = self.meeting(pins, equality::may_vanish).and(circumstances.clone());
            Solver { atoms: &self.trace.atoms, pins }.refutes(&conflict)
        };
        let mut pins = self.constants(&circumstances);
        if holds(&Pins::new()) {
            return Some(vec![]);
        } else if pins.is_empty() || !holds(&pins) {
            return None;
        }
        for atom in pins.clone().into_keys().take(8) {
            let fewer: Pins = pins.clone().into_iter().filter(|(other, _)| *other != atom).collect();
            if !fewer.is_empty() && holds(&fewer) {
                pins = fewer;
            }
        }
        Some(pins.into_keys().collect())
    }

    /// The atoms of both addresses, with those of the rows' addresses in place of pointers.
    pub fn subscript_atoms(&self) -> Vec<Atom> {
        let addresses = [self.a, self.b].into_iter().flat_map(|touch| {
            std::iter::successors(Some(&touch.address), |address| self.trace.row_address(&address.root))
        });
        addresses.flat_map(|address| address.offset.atoms()).collect()
    }

    /// Whether an address rests on something that varies and that we do not follow, such as an index array.
    pub fn is_indirect(&self) -> bool {
        let atoms = &self.trace.atoms;
        atoms.support(self.subscript_atoms()).into_iter().any(|atom| self.is_hidden(atom))
    }

    /// Whether every iteration starts from the same addresses, so that only guards could keep them apart.
    pub fn ignores_counter(&self) -> bool {
        let (trace, mut pending) = (self.trace, self.subscript_atoms());
        let mut seen = BTreeSet::new();
        while let Some(atom) = pending.pop() {
            match trace.atoms[atom].meaning {
                _ if !seen.insert(atom) || !trace.atoms.varies(atom, self.nest) => {}
                Meaning::Counter(nest) if nest != self.nest => {
                    pending.extend(trace.counter(nest).iter().flat_map(|c| c.first.atoms()))
                }
                Meaning::Counter(_) | Meaning::Unknown(_) => return false,
                ref meaning => pending.extend(meaning.operands()),
            }
        }
        true
    }

    fn is_hidden(&self, atom: Atom) -> bool {
        self.trace.atoms.varies(atom, self.nest) && self.trace.atoms[atom].meaning.is_opaque()
    }

    fn primed(&self, poly: &Poly) -> Poly {
        poly.substitute(&self.trace.atoms.priming(self.nest))
    }

    fn constants(&self, circumstances: &Formula) -> Pins {
        self.trace.atoms.constants(circumstances.atoms().chain(self.subscript_atoms()))
    }

    /// That both accesses happen, in iterations that may conflict, and do not merely store one value.
    fn circumstances(&self) -> Formula {
        self.values_differ().and(self.both(self.a.premise(), self.b.premise()))
    }

    /// That each of these holds in its own iteration.
    fn both(&self, first: Formula, second: Formula) -> Formula {
        let atoms = &self.trace.atoms;
        let definitions = atoms.definition_in(second.atoms().chain(self.subscript_atoms()), self.nest);
        let both = Formula::all([first, second.substitute(&atoms.priming(self.nest)), definitions]);
        self.ordering(&both).and(both)
    }

    /// That the iterations differ, and so do their multiples of a size.
    fn ordering(&self, both: &Formula) -> Formula {
        if self.in_any_iteration {
            return Formula::TRUE;
        }
        let counter = self.counter.atom;
        let is_fixed = |factors: &[Atom]| factors.iter().all(|&atom| !self.trace.atoms.varies(atom, self.nest));
        let slopes = both.polys().into_iter().filter_map(|poly| Some(poly.linear_in(counter)?.0));
        let scales: Vec<Poly> = slopes
            .flat_map(|slope| {
                let terms = slope.terms().filter(|(_, factors)| !factors.is_empty() && is_fixed(factors));
                terms.map(|(_, factors)| Poly::term(1, factors)).collect::<Vec<_>>()
            })
            .collect();
        let is_ahead = |gap: Poly| {
            let scaled =
                scales.iter().map(|scale| Formula::at_most(0, scale).implies(Formula::at_most(scale, scale * &gap)));
            Formula::at_most(1, &gap).and(Formula::all(scaled))
        };
        let gap = self.primed(&counter.into()) - counter;
        if std::ptr::eq(self.a, self.b) { is_ahead(gap) } else { is_ahead(gap.clone()).or(is_ahead(-gap)) }
    }

    /// Two writes of one expression store the same value unless something that it rests on differs.
    fn values_differ(&self) -> Formula {
        let atoms = &self.trace.atoms;
        let is_alike = self.a.stored == self.b.stored && self.a.ty == self.b.ty && !self.in_any_iteration;
        let Some(stored) = self.a.stored.as_ref().filter(|_| is_alike) else { return Formula::TRUE };
        let inputs = atoms.reach(stored.atoms(), |facts| facts.scope >= Some(self.nest));
        let is_input = |&atom: &Atom| matches!(atoms[atom].meaning, Meaning::Counter(_) | Meaning::Unknown(_));
        Formula::any(inputs.into_iter().filter(is_input).map(|atom| !Formula::equal(atom, self.primed(&atom.into()))))
    }

    /// That the two overlap, where `is_zero` says what is taken for a difference of addresses being zero.
    fn meeting(&self, pins: &Pins, is_zero: impl Fn(&Pair, &Poly) -> Formula) -> Formula {
        let solver = Solver { atoms: &self.trace.atoms, pins };
        let difference = |a: &Address, b: &Address| solver.pinned(&(&a.offset - self.primed(&b.offset)));
        let (mut a, mut b) = (&self.a.address, &self.b.address);
        let gap = difference(a, b);
        let (low, high) = (-solver.pinned(&self.a.size) + 1, solver.pinned(&self.b.size) - 1);
        let (period, phase) = (gap.content().max(1), gap.constant_term());
        let mut meeting = match (low.as_constant(), high.as_constant()) {
            (Some(low), Some(high)) if gap.content() > 0 && (high - low) / period <= 4 => {
                let gaps = (low + (phase - low).rem_euclid(period)..=high).step_by(period as usize);
                Formula::any(gaps.map(|bytes| is_zero(self, &(&gap - bytes))))
            }
            _ => Formula::between(low, &gap, high),
        };
        while !self.trace.is_one_object(&a.root, &b.root, self.nest) {
            let (Some(row_a), Some(row_b)) = (self.trace.row_address(&a.root), self.trace.row_address(&b.root)) else {
                break;
            };
            (a, b) = (row_a, row_b);
            meeting = meeting.and(is_zero(self, &difference(a, b)));
        }
        meeting
    }
}

impl Trace<'_> {
    /// Where a pointer was loaded from.
    pub fn row_address(&self, root: &Root) -> Option<&Address> {
        let Root::Pointee(atom) = root else { return None };
        if let Meaning::Load(address, _) = &self.atoms[*atom].meaning { Some(address) } else { None }
    }

    /// Whether the roots are the same, and stay so from one iteration of the loop to the next.
    pub fn is_one_object(&self, a: &Root, b: &Root, nest: usize) -> bool {
        a == b && !matches!(a, Root::Pointee(atom) if self.atoms.varies(*atom, nest))
    }

    /// Whether two pointers were loaded from one table, at any depth.
    pub fn are_rows_of_one_table(&self, a: &Root, b: &Root, nest: usize) -> bool {
        self.row_address(a).zip(self.row_address(b)).is_some_and(|(a, b)| {
            self.is_one_object(&a.root, &b.root, nest) || self.are_rows_of_one_table(&a.root, &b.root, nest)
        })
    }
}
