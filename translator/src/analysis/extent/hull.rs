//! Joins the pieces of a bound into one short expression.

use super::Search;
use super::optimum::Piece;
use crate::analysis::algebra::{Formula, Poly};

/// A bound of more pieces would be unreadable.
const MOST_PIECES: usize = 6;

impl Search<'_> {
    /// The greatest value among the pieces whose conditions hold, given that `is_used` says that some do.
    pub(super) fn greatest(&mut self, pieces: Vec<Piece>, is_used: &Formula) -> Option<Poly> {
        let mut merged: Vec<Piece> = vec![];
        for piece in pieces {
            match merged.iter_mut().find(|known| known.value == piece.value) {
                Some(known) => known.condition = self.union(vec![known.condition.clone(), piece.condition]),
                None => merged.push(piece),
            }
        }
        merged.sort_by_key(|piece| std::cmp::Reverse(self.atoms.support(piece.value.atoms()).len()));
        let reached = |pieces: &[Piece], value: &Poly| {
            Formula::any(pieces.iter().map(|piece| piece.condition.clone().and(Formula::at_most(value, &piece.value))))
        };
        let mut kept = merged.clone();
        for piece in &merged {
            // A value that is always reached or passed may be used whether or not its own condition holds.
            if self.solver().proves(is_used, reached(&kept, &piece.value)) {
                kept.iter_mut().filter(|other| *other == piece).for_each(|other| other.condition = Formula::TRUE);
            }
        }
        for piece in kept.clone() {
            let others: Vec<Piece> = kept.iter().filter(|other| **other != piece).cloned().collect();
            if self.solver().proves(&piece.condition.and(is_used.clone()), reached(&others, &piece.value)) {
                kept = others;
            }
        }
        kept.sort_by_key(|piece| piece.condition == Formula::TRUE);
        (kept.len() <= MOST_PIECES).then(|| self.select(&kept))
    }

    /// The disjunction, without the conditions that others include.
    pub(super) fn union(&self, mut conditions: Vec<Formula>) -> Formula {
        conditions.sort();
        conditions.dedup();
        let whole = Formula::any(conditions.clone());
        let parts = conditions.iter().flat_map(Formula::conjuncts);
        let common = Formula::all(parts.filter(|part| self.solver().proves(&whole, (*part).clone())).cloned());
        if self.solver().proves(&common, whole.clone()) { self.simplified(common) } else { !self.simplified(!whole) }
    }

    /// The conjunction, without the parts that the others imply.
    pub(super) fn simplified(&self, condition: Formula) -> Formula {
        let mut parts = condition.conjuncts().to_vec();
        let mut by_length = parts.clone();
        by_length.sort_by_key(|part| std::cmp::Reverse(self.atoms.support(part.atoms()).len()));
        for part in by_length {
            let others: Vec<Formula> = parts.iter().filter(|other| **other != part).cloned().collect();
            if self.solver().proves(&Formula::all(others.clone()), part) {
                parts = others;
            }
        }
        Formula::all(parts)
    }

    /// Those without a condition come last.
    fn select(&mut self, pieces: &[Piece]) -> Poly {
        let [first, rest @ ..] = pieces else { return Poly::default() };
        if rest.is_empty() {
            return first.value.clone();
        }
        let otherwise = self.select(rest);
        let any_other = Formula::any(rest.iter().map(|piece| piece.condition.clone()));
        let best = self.atoms.greater(first.value.clone(), otherwise.clone());
        let then = self.atoms.choice(any_other, best, first.value.clone());
        self.atoms.choice(first.condition.clone(), then, otherwise)
    }
}
