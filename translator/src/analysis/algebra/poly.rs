//! Polynomials with integer coefficients.

use std::collections::BTreeMap;
use std::ops::{Add, Mul, Neg, Sub};

/// A value that is not taken apart any further. [`super::Atoms`] says what it means.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Atom {
    pub(super) index: u32,
    /// Where two iterations are compared, this is the atom's value in the second.
    pub(super) is_primed: bool,
}

/// A sum of terms, each a sorted product of atoms with a coefficient that is not zero.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Poly(BTreeMap<Vec<Atom>, i128>);

impl Atom {
    /// For a stage that keeps its own account of what its atoms mean.
    pub fn numbered(index: u32) -> Atom {
        Atom { index, is_primed: false }
    }

    pub fn primed(self) -> Atom {
        Atom { is_primed: true, ..self }
    }
}

impl Poly {
    pub fn term(coefficient: i128, factors: &[Atom]) -> Poly {
        let mut poly = Poly::default();
        poly.accumulate(coefficient, factors.to_vec());
        poly
    }

    pub fn terms(&self) -> impl Iterator<Item = (i128, &[Atom])> {
        self.0.iter().map(|(factors, &coefficient)| (coefficient, &factors[..]))
    }

    pub fn atoms(&self) -> impl Iterator<Item = Atom> + '_ {
        self.0.keys().flatten().copied()
    }

    pub fn mentions(&self, atom: Atom) -> bool {
        self.atoms().any(|other| other == atom)
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    pub fn constant_term(&self) -> i128 {
        self.0.get([].as_slice()).copied().unwrap_or(0)
    }

    pub fn as_constant(&self) -> Option<i128> {
        self.atoms().next().is_none().then(|| self.constant_term())
    }

    pub fn as_term(&self) -> Option<(i128, &[Atom])> {
        self.terms().next().filter(|_| self.0.len() == 1)
    }

    pub fn as_atom(&self) -> Option<Atom> {
        match self.as_term()? {
            (1, &[atom]) => Some(atom),
            _ => None,
        }
    }

    /// Small enough that further arithmetic is cheap and exact.
    pub fn is_tame(&self) -> bool {
        self.0.len() <= 48
            && self.terms().all(|(coefficient, factors)| coefficient.abs() < 1 << 48 && factors.len() <= 6)
    }

    /// The greatest common divisor of the coefficients other than the constant, or zero if there are none.
    pub fn content(&self) -> i128 {
        self.terms()
            .filter(|(_, factors)| !factors.is_empty())
            .fold(0, |common, (coefficient, _)| gcd(common, coefficient))
    }

    /// `(q, r)` with `self = q * divisor + r`, where `q` takes the terms that `divisor`, a single term, divides. A
    /// constant divisor also takes what it can of the constant, rounding down.
    pub fn split(&self, divisor: &Poly) -> (Poly, Poly) {
        let Some((scale, divisors)) = divisor.as_term() else { return (Poly::default(), self.clone()) };
        let mut quotient = Poly::default();
        for (coefficient, factors) in self.terms() {
            let mut rest = factors.to_vec();
            let divides = divisors.iter().all(|atom| rest.binary_search(atom).map(|at| rest.remove(at)).is_ok());
            if divides && (coefficient % scale == 0 || factors.is_empty()) {
                quotient.accumulate(coefficient.div_euclid(scale), rest);
            }
        }
        let remainder = self - &quotient * divisor;
        (quotient, remainder)
    }

    /// The terms that both have.
    pub fn shared_with(&self, other: &Poly) -> Poly {
        Poly(
            self.0
                .clone()
                .into_iter()
                .filter(|(factors, coefficient)| other.0.get(factors) == Some(coefficient))
                .collect(),
        )
    }

    pub fn divided_by(&self, divisor: &Poly) -> Option<Poly> {
        let (quotient, remainder) = self.split(divisor);
        remainder.is_zero().then_some(quotient)
    }

    /// `(c, r)` with `self = c * atom + r`, if neither then mentions the atom.
    pub fn linear_in(&self, atom: Atom) -> Option<(Poly, Poly)> {
        Some(self.split(&atom.into())).filter(|(coefficient, _)| !coefficient.mentions(atom))
    }

    pub fn substitute(&self, value_of: &impl Fn(Atom) -> Option<Poly>) -> Poly {
        let mut sum = Poly::default();
        for (coefficient, factors) in self.terms() {
            let mut kept = vec![];
            let mut product = Poly::from(coefficient);
            for &atom in factors {
                match value_of(atom) {
                    Some(value) => product = product * value,
                    None => kept.push(atom),
                }
            }
            for (factors, coefficient) in product.0 {
                sum.accumulate(coefficient, [&factors[..], &kept].concat());
            }
        }
        sum
    }

    pub fn with(&self, atom: Atom, value: &Poly) -> Poly {
        self.substitute(&|other| (other == atom).then(|| value.clone()))
    }

    pub fn evaluate(&self, value_of: &impl Fn(Atom) -> Option<i128>) -> Option<i128> {
        self.terms().try_fold(0i128, |sum, (coefficient, factors)| {
            let product =
                factors.iter().try_fold(coefficient, |product, &atom| product.checked_mul(value_of(atom)?))?;
            sum.checked_add(product)
        })
    }

    /// Saturates rather than overflows; the solver gives up on coefficients anywhere near that large.
    fn accumulate(&mut self, coefficient: i128, mut factors: Vec<Atom>) {
        factors.sort_unstable();
        let sum = self.0.remove(&factors).unwrap_or(0).saturating_add(coefficient).max(-i128::MAX);
        if sum != 0 {
            self.0.insert(factors, sum);
        }
    }

    fn plus(mut self, scale: i128, other: &Poly) -> Poly {
        other.terms().for_each(|(coefficient, factors)| self.accumulate(scale * coefficient, factors.to_vec()));
        self
    }

    fn times(&self, other: &Poly) -> Poly {
        let mut product = Poly::default();
        for (a, left) in self.terms() {
            other.terms().for_each(|(b, right)| product.accumulate(a.saturating_mul(b), [left, right].concat()));
        }
        product
    }
}

pub fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

impl From<i128> for Poly {
    fn from(constant: i128) -> Poly {
        Poly::term(constant, &[])
    }
}

impl From<Atom> for Poly {
    fn from(atom: Atom) -> Poly {
        Poly::term(1, &[atom])
    }
}

impl From<&Poly> for Poly {
    fn from(poly: &Poly) -> Poly {
        poly.clone()
    }
}

macro_rules! operators {
    ($($left:ty),*) => {$(
        impl<Right: Into<Poly>> Add<Right> for $left {
            type Output = Poly;
            fn add(self, right: Right) -> Poly {
                Poly::from(self).plus(1, &right.into())
            }
        }

        impl<Right: Into<Poly>> Sub<Right> for $left {
            type Output = Poly;
            fn sub(self, right: Right) -> Poly {
                Poly::from(self).plus(-1, &right.into())
            }
        }

        impl<Right: Into<Poly>> Mul<Right> for $left {
            type Output = Poly;
            fn mul(self, right: Right) -> Poly {
                self.times(&right.into())
            }
        }

        impl Neg for $left {
            type Output = Poly;
            fn neg(self) -> Poly {
                Poly::default() - self
            }
        }
    )*};
}

operators!(Poly, &Poly);
