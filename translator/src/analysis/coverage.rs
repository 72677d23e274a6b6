//! Whether an iteration writes what it reads before it reads it, so that the object can be private.
//!
//! For each write that may come earlier, its own loops' counters are solved for the element that is read. The read is
//! covered if, wherever it happens, one of those writes has happened too.

use super::algebra::{Atom, Formula, Meaning, Pins, Poly, Root, Solver};
use super::trace::{Touch, Trace};

/// Beyond this many writes of one object, the proof is not attempted.
const MOST_WRITES: usize = 128;

impl Trace<'_> {
    /// If every read of the object in the loop is covered: the constants whose present values the proof needs.
    pub fn covers_all(&self, nest: usize, root: &Root) -> Option<Vec<Atom>> {
        let reads = self.nests[nest].touches.clone().filter(|&at| self.is_read_of(at, root));
        let mut reads = reads.filter(|&at| !self.touches[at].is_local_to(nest));
        reads.try_fold(vec![], |pins, read| Some([pins, self.covers(nest, read)?].concat()))
    }

    /// Whether no read of the object sees what was there before the region, or what the loop `after` left.
    pub fn is_scratch(&self, root: &Root, after: Option<usize>) -> bool {
        let mut reads = (0..self.touches.len()).filter(|&at| self.is_read_of(at, root));
        reads.all(|read| {
            let mut nests = self.enclosing(self.touches[read].scope);
            let surrounds =
                |nest: usize| after.is_some_and(|after| nest != after && self.nests[nest].nests.contains(&after));
            nests.any(|nest| {
                !surrounds(nest) && (self.touches[read].is_local_to(nest) || self.covers(nest, read).is_some())
            })
        })
    }

    fn is_read_of(&self, at: usize, root: &Root) -> bool {
        !self.touches[at].is_write && self.touches[at].address.root == *root
    }

    fn covers(&self, nest: usize, position: usize) -> Option<Vec<Atom>> {
        let read = &self.touches[position];
        // A primed atom occurs nowhere else here, so it can stand for any byte of what is read.
        let byte = Poly::from(self.counter(nest)?.atom.primed());
        let is_write = |&at: &usize| self.touches[at].is_write && self.touches[at].address.root == read.address.root;
        let mut ways = vec![];
        for at in self.nests[nest].touches.clone().filter(is_write).take(MOST_WRITES) {
            let write = &self.touches[at];
            let common = self.common_scope(read.scope, write.scope);
            let mut own: Vec<usize> = self.enclosing(write.scope).take_while(|&id| Some(id) > common).collect();
            if at < position {
                ways.extend(self.written_by(write, &own, read, &byte, None));
            }
            if let Some(shared) = common.filter(|&shared| shared > nest) {
                own.push(shared);
                ways.extend(self.written_by(write, &own, read, &byte, Some(shared)));
            }
        }
        let premise = read.premise().and(Formula::between(0, &byte, &read.size - 1));
        let covered = Formula::any(ways);
        let pins = [Pins::new(), self.atoms.constants(premise.atoms().chain(covered.atoms()))];
        let proof = pins.into_iter().find(|pins| Solver { atoms: &self.atoms, pins }.proves(&premise, covered.clone()));
        Some(proof?.into_keys().collect())
    }

    /// The condition for the write to have reached that byte of the read in some iteration of the loops `free`, which
    /// for the loop `earlier` comes before the read's.
    fn written_by(
        &self,
        write: &Touch,
        free: &[usize],
        read: &Touch,
        byte: &Poly,
        earlier: Option<usize>,
    ) -> Option<Formula> {
        let guard = write.guard()?;
        let is_solvable = |atom: Atom| {
            free.last().is_none_or(|&outermost| !self.atoms.varies(atom, outermost))
                || matches!(self.atoms[atom].meaning, Meaning::Counter(_))
        };
        if !guard.atoms().chain(write.address.atoms()).all(is_solvable)
            || free.iter().any(|&id| self.nests[id].exit.is_some())
        {
            return None;
        }
        let (mut fixed, mut slopes) = (write.address.offset.clone(), vec![]);
        for &id in free {
            let counter = self.counter(id)?;
            let slope;
            (slope, fixed) = fixed.linear_in(counter.atom)?;
            slopes.push((counter, slope));
        }
        slopes.sort_by_key(|(_, slope)| {
            std::cmp::Reverse(slope.as_term().map(|(scale, factors)| (factors.len(), scale.abs())))
        });
        let (mut distance, mut solution) = (&read.address.offset - fixed, vec![]);
        for (counter, slope) in slopes {
            let steps;
            (steps, distance) = distance.split(&slope);
            let start = if counter.value == counter.atom.into() { counter.first.clone() } else { Poly::default() };
            solution.push((counter.atom, if slope.is_zero() { start } else { steps }));
        }
        let solved = |atom| solution.iter().find(|(counter, _)| *counter == atom).map(|(_, value)| value.clone());
        let start = write.address.offset.substitute(&solved);
        let reaches = Formula::between(&start, &(&read.address.offset + byte), &start + &write.size - 1);
        let iteration = earlier.and_then(|id| self.counter(id)).map(|counter| &counter.iteration);
        let is_earlier = iteration.map_or(Formula::TRUE, |now| Formula::less(now.substitute(&solved), now));
        Some(Formula::all([reaches, is_earlier, guard.substitute(&solved)]))
    }
}
