//! What atoms mean. Equal meanings share one atom, so equal polynomials are equal values.

use std::collections::{BTreeSet, HashMap};
use std::ops::Index;
use std::rc::Rc;

use super::{Atom, Formula, Pins, Poly};
use crate::program::{Expr, Scalar, Type, Var, build};

/// A loop of a region, by its number, or `None` outside them all. Loops are numbered as they start, so of two that
/// enclose one point, the inner has the greater scope.
pub type Scope = Option<usize>;

/// The most definitions that one question takes in. Leaving one out only loses proofs.
pub const MOST_DEFINITIONS: usize = 48;

/// The object that an address lies in.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Root {
    Variable(Var),
    /// Whatever this pointer value points into; offsets count from the pointer.
    Pointee(Atom),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    pub root: Root,
    /// In bytes.
    pub offset: Poly,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Meaning {
    /// A variable's value where the region starts.
    Entry(Var),
    /// A constant that the user spelt with a macro: that spelling and its present value.
    Macro(String, i128),
    /// The counter of this loop if it moves by one, or else the number of the iteration, from zero.
    Counter(usize),
    /// The content of memory that the region does not write.
    Load(Address, Option<Scalar>),
    /// An operation, by name, of which we know only that equal operands give equal results.
    Apply(&'static str, Option<Scalar>, Vec<Poly>),
    /// A value of which nothing is known; the number makes it unique.
    Unknown(usize),
    /// A sum that is kept whole, because it is the length of a row.
    Sum(Poly),
    /// C's division, which rounds towards zero.
    Quotient(Poly, Poly),
    /// Division by a positive constant, rounding down.
    Floor(Poly, i128),
    Choice(Formula, Poly, Poly),
}

#[derive(Debug)]
pub struct AtomFacts {
    pub meaning: Meaning,
    pub ty: Type,
    /// The innermost loop in which its value may change.
    pub scope: Scope,
    /// How the host computes an `Entry`, a `Macro`, a `Load` or an `Apply` where the region starts.
    pub expr: Option<Expr>,
    /// The host can compute it.
    pub is_on_host: bool,
    /// It rests on memory, on floating point or on something unknown, and not only on counters and sizes.
    pub is_data: bool,
    /// Its value, if the macros' present values settle it.
    pub present: Option<i128>,
}

#[derive(Debug, Clone, Default)]
pub struct Atoms {
    facts: Vec<Rc<AtomFacts>>,
    known: HashMap<Meaning, Atom>,
}

impl Meaning {
    pub fn operands(&self) -> Vec<Atom> {
        match self {
            Meaning::Entry(_) | Meaning::Macro(..) | Meaning::Counter(_) | Meaning::Unknown(_) => vec![],
            Meaning::Load(address, _) => address.atoms().collect(),
            Meaning::Apply(_, _, operands) => operands.iter().flat_map(Poly::atoms).collect(),
            Meaning::Sum(poly) | Meaning::Floor(poly, _) => poly.atoms().collect(),
            Meaning::Quotient(a, b) => a.atoms().chain(b.atoms()).collect(),
            Meaning::Choice(condition, a, b) => condition.atoms().chain(a.atoms()).chain(b.atoms()).collect(),
        }
    }

    /// Its operands determine it in a way that the solver follows.
    pub fn is_defined(&self) -> bool {
        matches!(self, Meaning::Sum(_) | Meaning::Quotient(..) | Meaning::Floor(..) | Meaning::Choice(..))
    }

    pub fn is_opaque(&self) -> bool {
        matches!(self, Meaning::Load(..) | Meaning::Apply(..) | Meaning::Unknown(_))
    }
}

impl Address {
    pub fn atoms(&self) -> impl Iterator<Item = Atom> + '_ {
        let pointer = if let Root::Pointee(atom) = self.root { Some(atom) } else { None };
        self.offset.atoms().chain(pointer)
    }
}

impl From<Root> for Address {
    fn from(root: Root) -> Address {
        Address { root, offset: Poly::default() }
    }
}

impl Atoms {
    /// `expr` is asked for only if the atom is new and the host can compute its operands.
    pub fn intern(&mut self, meaning: Meaning, ty: &Type, expr: impl FnOnce(&Atoms) -> Option<Expr>) -> Atom {
        if let Some(&atom) = self.known.get(&meaning) {
            return atom;
        }
        let operands = meaning.operands();
        let scope =
            if let Meaning::Counter(nest) = meaning { Some(nest) } else { self.scope(operands.iter().copied()) };
        let has_host_operands = operands.iter().all(|&operand| self[operand].is_on_host);
        let expr = if has_host_operands { expr(self) } else { None };
        let atom = self.push(AtomFacts {
            ty: ty.clone(),
            scope,
            is_on_host: expr.is_some() || meaning.is_defined() && has_host_operands,
            expr,
            is_data: matches!(meaning, Meaning::Load(..)) || ty.is_float() || operands.iter().any(|&o| self[o].is_data),
            present: self.present(&meaning),
            meaning: meaning.clone(),
        });
        self.known.insert(meaning, atom);
        atom
    }

    pub fn entry(&mut self, var: &Var) -> Atom {
        self.intern(Meaning::Entry(var.clone()), &var.ty, |_| Some(build::var(var)))
    }

    pub fn unknown(&mut self, ty: &Type, scope: Scope) -> Atom {
        let (meaning, ty) = (Meaning::Unknown(self.facts.len()), ty.clone());
        self.push(AtomFacts { meaning, ty, scope, expr: None, is_on_host: false, is_data: true, present: None })
    }

    /// An integer that the host need not compute, or computes from the meaning.
    pub fn integer(&mut self, meaning: Meaning) -> Poly {
        match self.present(&meaning) {
            Some(value) if meaning.operands().is_empty() => value.into(),
            _ => self.intern(meaning, &Scalar::Long.into(), |_| None).into(),
        }
    }

    pub fn choice(&mut self, condition: Formula, then: Poly, otherwise: Poly) -> Poly {
        if condition == Formula::TRUE || then == otherwise {
            then
        } else if condition == Formula::FALSE {
            otherwise
        } else {
            self.integer(Meaning::Choice(condition, then, otherwise))
        }
    }

    /// Here and in [`Self::lesser`], the terms that both share stay outside, where they may cancel.
    pub fn greater(&mut self, a: Poly, b: Poly) -> Poly {
        let shared = a.shared_with(&b);
        self.choice(Formula::at_most(&b, &a), a - &shared, b - &shared) + shared
    }

    pub fn lesser(&mut self, a: Poly, b: Poly) -> Poly {
        let shared = a.shared_with(&b);
        self.choice(Formula::at_most(&a, &b), a - &shared, b - &shared) + shared
    }

    pub fn quotient(&mut self, dividend: Poly, divisor: Poly) -> Poly {
        dividend.divided_by(&divisor).unwrap_or_else(|| self.integer(Meaning::Quotient(dividend, divisor)))
    }

    /// A single term with the polynomial's value.
    pub fn whole(&mut self, poly: Poly) -> Poly {
        if poly.terms().count() > 1 { self.integer(Meaning::Sum(poly)) } else { poly }
    }

    pub fn scope(&self, atoms: impl IntoIterator<Item = Atom>) -> Scope {
        atoms.into_iter().filter_map(|atom| self[atom].scope).max()
    }

    /// For an atom that is met inside the loop `nest`: whether its value may differ between that loop's iterations.
    pub fn varies(&self, atom: Atom, nest: usize) -> bool {
        self[atom].scope >= Some(nest)
    }

    /// A substitution that gives the values of another iteration of the loop `nest`.
    pub fn priming(&self, nest: usize) -> impl Fn(Atom) -> Option<Poly> + '_ {
        move |atom| self.varies(atom, nest).then(|| atom.primed().into())
    }

    /// The atoms, and the operands at any depth of those that `enters` accepts.
    pub fn reach(&self, atoms: impl IntoIterator<Item = Atom>, enters: impl Fn(&AtomFacts) -> bool) -> BTreeSet<Atom> {
        let mut reached = BTreeSet::new();
        let mut pending: Vec<Atom> = atoms.into_iter().map(|atom| Atom { is_primed: false, ..atom }).collect();
        while let Some(atom) = pending.pop() {
            if reached.insert(atom) && enters(&self[atom]) {
                pending.extend(self[atom].meaning.operands());
            }
        }
        reached
    }

    /// The atoms and all that their definitions mention.
    pub fn support(&self, atoms: impl IntoIterator<Item = Atom>) -> BTreeSet<Atom> {
        self.reach(atoms, |facts| facts.meaning.is_defined())
    }

    /// The present values of the constants that these atoms rest on.
    pub fn constants(&self, atoms: impl IntoIterator<Item = Atom>) -> Pins {
        let reached = self.reach(atoms, |facts| facts.meaning.is_defined() && facts.present.is_none());
        reached.into_iter().filter_map(|atom| Some((atom, self[atom].present?))).collect()
    }

    /// What holds of an atom. That of a primed one is given by [`Self::definition_in`].
    pub fn definition(&self, atom: Atom) -> Formula {
        if atom.is_primed {
            return Formula::TRUE;
        }
        let value = Poly::from(atom);
        match &self[atom].meaning {
            Meaning::Sum(sum) => Formula::equal(value, sum),
            Meaning::Floor(dividend, divisor) => Formula::between(0, &(dividend - value * *divisor), divisor - 1),
            Meaning::Quotient(dividend, divisor) => {
                let case = |dividend: Poly, divisor: &Poly, quotient: Poly| {
                    let remainder = Formula::between(0, &(&dividend - &quotient * divisor), divisor - 1);
                    Formula::all([Formula::at_most(0, dividend), Formula::at_most(0, quotient), remainder])
                };
                let cases = |divisor: Poly, quotient: Poly| {
                    let negative = Formula::less(dividend, 0).and(case(-dividend, &divisor, -&quotient));
                    Formula::less(0, &divisor).and(case(dividend.clone(), &divisor, quotient).or(negative))
                };
                Formula::any([
                    cases(divisor.clone(), value.clone()),
                    cases(-divisor, -value),
                    Formula::equal(divisor, 0),
                ])
            }
            Meaning::Choice(condition, then, otherwise) => {
                let otherwise = (!condition.clone()).and(Formula::equal(&value, otherwise));
                condition.clone().and(Formula::equal(&value, then)).or(otherwise)
            }
            _ => match self[atom].ty.scalar().filter(|scalar| !scalar.is_float()) {
                Some(scalar) if scalar < Scalar::Int => Formula::between(scalar.limits().0, &value, scalar.limits().1),
                Some(scalar) if !scalar.is_signed() => Formula::at_most(0, value),
                _ => Formula::TRUE,
            },
        }
    }

    /// The definitions that a formula needs once it is primed for the loop `nest`.
    pub fn definition_in(&self, atoms: impl IntoIterator<Item = Atom>, nest: usize) -> Formula {
        let varying = self.support(atoms).into_iter().filter(|&atom| self.varies(atom, nest));
        Formula::all(
            varying.rev().take(MOST_DEFINITIONS).map(|atom| self.definition(atom).substitute(&self.priming(nest))),
        )
    }

    fn push(&mut self, facts: AtomFacts) -> Atom {
        self.facts.push(Rc::new(facts));
        Atom { index: self.facts.len() as u32 - 1, is_primed: false }
    }

    fn present(&self, meaning: &Meaning) -> Option<i128> {
        let value_of = |atom| self[atom].present;
        match meaning {
            Meaning::Macro(_, value) => Some(*value),
            Meaning::Sum(sum) => sum.evaluate(&value_of),
            Meaning::Quotient(a, b) => a.evaluate(&value_of)?.checked_div(b.evaluate(&value_of)?),
            Meaning::Floor(dividend, divisor) => dividend.evaluate(&value_of)?.checked_div_euclid(*divisor),
            Meaning::Choice(condition, a, b) => {
                let (a, b) = (a.evaluate(&value_of)?, b.evaluate(&value_of)?);
                Some(if condition.evaluate(&value_of)? { a } else { b })
            }
            _ => None,
        }
    }
}

impl Index<Atom> for Atoms {
    type Output = AtomFacts;
    fn index(&self, atom: Atom) -> &AtomFacts {
        &self.facts[atom.index as usize]
    }
}
