//! Finds comparisons of sizes that the host can make, and under which two accesses never meet.
//!
//! The candidates say that a stride or a distance in the subscripts is at least the length of a loop, as in
//! `lda >= columns`. If all of them together give a proof, those that it can do without are dropped.

use super::Pair;
use crate::analysis::algebra::{Atom, Formula, Poly, Solver};

const MOST_CANDIDATES: usize = 24;

impl Pair<'_> {
    /// The comparisons, and the constants whose present values the proof needs.
    pub fn proviso(&self, assumed: &Formula) -> Option<(Formula, Vec<Atom>)> {
        let mut tests = self.candidates(assumed);
        let proof = |tests: &[Formula]| self.independence(&Formula::all(tests.iter().chain([assumed]).cloned()));
        let mut pins = proof(Some(&tests[..]).filter(|tests| (1..=MOST_CANDIDATES).contains(&tests.len()))?)?;
        for test in tests.clone() {
            let fewer: Vec<Formula> = tests.iter().filter(|other| **other != test).cloned().collect();
            if let Some(needed) = proof(&fewer) {
                (tests, pins) = (fewer, needed);
            }
        }
        Some((Formula::all(tests), pins))
    }

    /// Those that can hold together while the loop runs more than once, least wanted first.
    fn candidates(&self, assumed: &Formula) -> Vec<Formula> {
        let atoms = &self.trace.atoms;
        let is_on_host = |poly: &Poly| poly.atoms().all(|atom| atoms[atom].is_on_host);
        let difference = &self.a.address.offset - self.primed(&self.b.address.offset);
        let difference = difference.split(&self.a.size).0;
        let (mut strides, mut distance) = (vec![], Poly::default());
        for (coefficient, factors) in difference.terms() {
            let sizes: Vec<Atom> = factors.iter().copied().filter(|&atom| atoms[atom].is_on_host).collect();
            match sizes[..] {
                _ if sizes.len() == factors.len() => distance = distance + Poly::term(coefficient, factors),
                [] | [_] => strides.push(Poly::term(coefficient.abs(), &sizes)),
                _ => strides.extend(sizes.into_iter().map(Poly::from)),
            }
        }
        strides.push(if distance.terms().all(|(coefficient, _)| coefficient < 0) { -distance } else { distance });
        strides.retain(|stride| stride.as_constant().is_none_or(|constant| constant > 2));

        let mut nests: Vec<usize> =
            self.trace.enclosing(self.a.scope).chain(self.trace.enclosing(self.b.scope)).collect();
        nests.sort_unstable();
        let counters = nests.into_iter().filter(|&id| id >= self.nest).filter_map(|id| self.trace.counter(id));
        let lengths = counters.map(|counter| {
            let counted = &counter.header.counted;
            (&counter.bound - &counter.first) * if counted.is_descending { -1 } else { 1 }
                + i128::from(counted.is_inclusive)
        });
        let lengths: Vec<Poly> = lengths.filter(is_on_host).chain([1.into()]).collect();

        let runs_twice = self.circumstances().and(assumed.clone());
        let mut tests: Vec<Formula> = vec![];
        for test in lengths.iter().flat_map(|length| strides.iter().map(move |stride| Formula::at_most(length, stride)))
        {
            let together = || Formula::all(tests.iter().chain([&test, &runs_twice]).cloned());
            if test != Formula::TRUE && !tests.contains(&test) && !Solver::new(atoms).refutes(&together()) {
                tests.push(test);
            }
        }
        tests
    }
}
