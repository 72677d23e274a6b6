//! Finds two iterations that really meet.
//!
//! Sizes that only run time knows could make almost any subscripts collide: `a[i * lda + j]` does if `lda` is too
//! small. So a witness must not hang on them. Its addresses are equal whatever the sizes are, and a loop of unknown
//! length is only assumed to run its first few iterations.

use super::{Pair, equality};
use crate::analysis::algebra::{Answer, Atom, Formula, MOST_DEFINITIONS, Meaning, Model, Pins, Poly, Solver};
use crate::analysis::trace::Touch;

#[derive(Debug, Clone)]
pub struct Witness {
    /// Those of the pair's second access are primed.
    pub values: Model,
    /// It also needs a condition on data to hold.
    pub is_conditional: bool,
}

/// The last iterations, counted from zero, that loops of unknown length are assumed to reach.
const OWN_REACH: i128 = 16;
const INNER_REACH: i128 = 2;

impl Pair<'_> {
    pub fn witness(&self) -> Option<Witness> {
        let atoms = &self.trace.atoms;
        let support = |touch: &Touch| Some(atoms.support(touch.guard()?.atoms().chain(touch.address.offset.atoms())));
        let hidden = |touch: &Touch| -> Option<Vec<Atom>> {
            let support = support(touch).filter(|support| support.len() <= MOST_DEFINITIONS)?;
            Some(support.into_iter().filter(|&atom| self.is_hidden(atom)).collect())
        };
        let (of_a, of_b) = (hidden(self.a)?, hidden(self.b)?);
        // Two guards on data may keep the accesses apart, as a mask does, but not those of a place that they all update.
        let is_shared_update = self.a.is_write != self.b.is_write && self.ignores_counter();
        let may_be_masked = !of_a.is_empty() && !of_b.is_empty() && !is_shared_update;
        if self.is_indirect() || may_be_masked || of_a.iter().chain(&of_b).any(|&atom| !atoms[atom].is_data) {
            return None;
        }
        let circumstances = self.circumstances();
        let values = self.samples(&circumstances).into_iter().find_map(|sample| {
            let tied = Formula::all(sample.keys().map(|&atom| atoms.definition(atom)));
            let pins: Pins = sample.into_iter().chain(self.constants(&circumstances)).collect();
            let solver = Solver { atoms, pins: &pins };
            let meeting = self.meeting(&pins, equality::always_vanishes);
            match solver.solve(&Formula::all([meeting, circumstances.clone(), self.is_early(solver), tied])) {
                Answer::Possible(values) => Some(values),
                _ => None,
            }
        })?;
        Some(Witness { values, is_conditional: !of_a.is_empty() || !of_b.is_empty() })
    }

    /// A value that is fixed during the loop, and is not a counter.
    pub(super) fn is_size(&self, atom: Atom) -> bool {
        let facts = &self.trace.atoms[atom];
        !self.trace.atoms.varies(atom, self.nest)
            && !matches!(facts.meaning, Meaning::Counter(_))
            && facts.present.is_none()
    }

    /// Values to try for the sizes that make the question non-linear, or for the only size that there is.
    fn samples(&self, circumstances: &Formula) -> Vec<Pins> {
        let atoms = &self.trace.atoms;
        let support = atoms.support(circumstances.atoms().chain(self.subscript_atoms()));
        let sample = |sizes: Vec<Atom>, value| -> Pins {
            sizes.into_iter().filter(|&atom| self.is_size(atom)).map(|atom| (atom, value)).collect()
        };
        let divisors = support.iter().flat_map(|&atom| match &atoms[atom].meaning {
            Meaning::Quotient(_, divisor) if atoms.varies(atom, self.nest) => divisor.atoms().collect(),
            _ => vec![],
        });
        let divisors = sample(divisors.collect(), 4);
        let products = circumstances.polys().into_iter().flat_map(Poly::terms).filter(|(_, factors)| factors.len() > 1);
        let mut factors = sample(products.flat_map(|(_, factors)| factors.to_vec()).collect(), 8);
        factors.extend(divisors.clone());

        let sizes: Vec<Atom> =
            support.into_iter().filter(|&a| self.is_size(a) && !atoms[a].meaning.is_defined()).collect();
        let range = atoms.support(self.counter.first.atoms().chain(self.counter.bound.atoms()));
        let only = (sizes.len() == 1 && range.contains(&sizes[0])).then(|| sample(sizes, 12));
        let mut samples: Vec<Pins> = [divisors, factors].into_iter().chain(only).collect();
        samples.dedup();
        samples
    }

    /// That both accesses happen in iterations that are sure to be run.
    fn is_early(&self, solver: Solver) -> Formula {
        let limits = |touch: &Touch| {
            Formula::all(self.trace.enclosing(touch.scope).filter_map(|id| {
                let counter = self.trace.counter(id)?;
                let length = solver.pinned(&(&counter.bound - &counter.first));
                let is_known = !self.trace.atoms.support(length.atoms()).into_iter().any(|atom| self.is_size(atom));
                let reach = match id {
                    _ if self.trace.nests[id].exit.is_some() && id != self.nest => 0,
                    _ if is_known || id < self.nest => return None,
                    _ if id == self.nest => OWN_REACH,
                    _ => INNER_REACH,
                };
                Some(Formula::at_most(&counter.iteration, reach))
            }))
        };
        limits(self.a).and(limits(self.b).substitute(&self.trace.atoms.priming(self.nest)))
    }
}

impl Witness {
    /// A polynomial's value at the pair's first access or its second. `None` if the witness leaves it open.
    pub fn evaluate(&self, pair: &Pair, poly: &Poly, at_second: bool) -> Option<i128> {
        let poly = if at_second { pair.primed(poly) } else { poly.clone() };
        poly.evaluate(&|atom| self.values.get(&atom).copied().or(pair.trace.atoms[atom].present))
    }
}
