//! Conditions on polynomials, with negation pushed to the leaves and constants folded.

use std::ops::Not;

use super::{Atom, Poly};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Formula {
    NonNegative(Poly),
    Zero(Poly),
    NonZero(Poly),
    All(Vec<Formula>),
    Any(Vec<Formula>),
}

impl Formula {
    pub const TRUE: Formula = Formula::All(Vec::new());
    pub const FALSE: Formula = Formula::Any(Vec::new());

    pub fn at_most(left: impl Into<Poly>, right: impl Into<Poly>) -> Formula {
        Formula::NonNegative(right.into() - left).folded()
    }

    pub fn less(left: impl Into<Poly>, right: impl Into<Poly>) -> Formula {
        Formula::at_most(left.into() + 1, right)
    }

    pub fn equal(left: impl Into<Poly>, right: impl Into<Poly>) -> Formula {
        Formula::Zero(left.into() - right).folded()
    }

    /// `low <= value <= high`.
    pub fn between(low: impl Into<Poly>, value: &Poly, high: impl Into<Poly>) -> Formula {
        Formula::at_most(low, value).and(Formula::at_most(value, high))
    }

    pub fn all(parts: impl IntoIterator<Item = Formula>) -> Formula {
        let flatten = |part| if let Formula::All(inner) = part { inner } else { vec![part] };
        Formula::join(parts.into_iter().flat_map(flatten), Formula::FALSE, Formula::All)
    }

    pub fn any(parts: impl IntoIterator<Item = Formula>) -> Formula {
        let flatten = |part| if let Formula::Any(inner) = part { inner } else { vec![part] };
        Formula::join(parts.into_iter().flat_map(flatten), Formula::TRUE, Formula::Any)
    }

    pub fn and(self, other: Formula) -> Formula {
        Formula::all([self, other])
    }

    pub fn or(self, other: Formula) -> Formula {
        Formula::any([self, other])
    }

    pub fn implies(self, other: Formula) -> Formula {
        (!self).or(other)
    }

    pub fn conjuncts(&self) -> &[Formula] {
        if let Formula::All(parts) = self { parts } else { std::slice::from_ref(self) }
    }

    pub fn polys(&self) -> Vec<&Poly> {
        match self {
            Formula::NonNegative(poly) | Formula::Zero(poly) | Formula::NonZero(poly) => vec![poly],
            Formula::All(parts) | Formula::Any(parts) => parts.iter().flat_map(Formula::polys).collect(),
        }
    }

    pub fn atoms(&self) -> impl Iterator<Item = Atom> + '_ {
        self.polys().into_iter().flat_map(Poly::atoms)
    }

    /// Replaces each comparison.
    pub fn map_comparisons(&self, change: &mut impl FnMut(&Formula) -> Formula) -> Formula {
        match self {
            Formula::All(parts) => Formula::all(parts.iter().map(|part| part.map_comparisons(change))),
            Formula::Any(parts) => Formula::any(parts.iter().map(|part| part.map_comparisons(change))),
            _ => change(self),
        }
    }

    pub fn substitute(&self, value_of: &impl Fn(Atom) -> Option<Poly>) -> Formula {
        self.map_comparisons(&mut |comparison| {
            let mut changed = comparison.clone();
            if let Formula::NonNegative(poly) | Formula::Zero(poly) | Formula::NonZero(poly) = &mut changed {
                *poly = poly.substitute(value_of);
            }
            changed.folded()
        })
    }

    /// `None` if the answer needs an atom that has no value.
    pub fn evaluate(&self, value_of: &impl Fn(Atom) -> Option<i128>) -> Option<bool> {
        match self.substitute(&|atom| value_of(atom).map(Poly::from)) {
            Formula::All(parts) if parts.is_empty() => Some(true),
            Formula::Any(parts) if parts.is_empty() => Some(false),
            _ => None,
        }
    }

    fn join(parts: impl Iterator<Item = Formula>, decisive: Formula, wrap: fn(Vec<Formula>) -> Formula) -> Formula {
        let mut kept = vec![];
        for part in parts {
            if part == decisive {
                return decisive;
            } else if !kept.contains(&part) {
                kept.push(part);
            }
        }
        if kept.len() == 1 { kept.remove(0) } else { wrap(kept) }
    }

    fn folded(self) -> Formula {
        let truth = match &self {
            Formula::NonNegative(poly) => poly.as_constant().map(|value| value >= 0),
            Formula::Zero(poly) => poly.as_constant().map(|value| value == 0),
            Formula::NonZero(poly) => poly.as_constant().map(|value| value != 0),
            _ => None,
        };
        truth.map_or(self, |holds| if holds { Formula::TRUE } else { Formula::FALSE })
    }
}

impl Not for Formula {
    type Output = Formula;
    fn not(self) -> Formula {
        match self {
            Formula::NonNegative(poly) => Formula::NonNegative(-poly - 1),
            Formula::Zero(poly) => Formula::NonZero(poly),
            Formula::NonZero(poly) => Formula::Zero(poly),
            Formula::All(parts) => Formula::any(parts.into_iter().map(Not::not)),
            Formula::Any(parts) => Formula::all(parts.into_iter().map(Not::not)),
        }
    }
}
