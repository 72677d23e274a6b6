//! The greatest value of a polynomial over a case, as a function of the sizes.
//!
//! Variables are removed one at a time. If the polynomial grows with a variable, the variable is set to each of its upper
//! bounds in turn; putting that bound into the other constraints gives the condition for it to be the one that counts.

use super::Search;
use super::cases::Case;
use crate::analysis::algebra::{Atom, Formula, Meaning, Poly};

/// A value that is reached whenever the condition holds.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Piece {
    pub condition: Formula,
    pub value: Poly,
}

/// A value to give a variable, and what must hold for that to be its bound.
type Bound = (Poly, Formula);

impl Search<'_> {
    pub(super) fn maximise(&mut self, goal: Poly, mut case: Case) -> Option<Vec<Piece>> {
        self.effort = self.effort.checked_sub(1)?;
        let settled = case.constraints.extract_if(.., |poly| !poly.atoms().any(|atom| self.is_variable(atom)));
        case.condition = case.condition.and(Formula::all(settled.map(|poly| Formula::at_most(0, poly))));
        if self.solver().refutes(&case.formula()) {
            return Some(vec![]);
        }
        let atoms = case.constraints.iter().chain([&goal]).flat_map(Poly::atoms);
        let mut variables: Vec<Atom> = atoms.filter(|&atom| self.is_variable(atom)).collect();
        // Inner before outer, and quotients last, since their coefficients are not one.
        let is_quotient = |atom: Atom| matches!(self.atoms[atom].meaning, Meaning::Quotient(..) | Meaning::Floor(..));
        variables.sort_by_key(|&atom| (is_quotient(atom), std::cmp::Reverse(atom)));
        variables.dedup();
        if variables.is_empty() {
            return Some(vec![Piece { condition: self.simplified(case.condition), value: goal }]);
        }
        let (variable, bounds) = variables.into_iter().find_map(|v| Some((v, self.best_values(v, &goal, &case)?)))?;
        let mut pieces = vec![];
        for (value, premise) in bounds {
            let constraints = case.constraints.iter().map(|poly| poly.with(variable, &value)).collect();
            let case = Case { condition: case.condition.clone().and(premise), constraints };
            pieces.extend(self.maximise(goal.with(variable, &value), case)?);
        }
        Some(pieces)
    }

    /// Values among which is the best for the variable, whatever the others are.
    fn best_values(&mut self, variable: Atom, goal: &Poly, case: &Case) -> Option<Vec<Bound>> {
        let (slope, _) = goal.linear_in(variable)?;
        if slope.is_zero() {
            let sides = [self.bounds_of(variable, -1, case), self.bounds_of(variable, 1, case)];
            return sides.into_iter().flatten().min_by_key(Vec::len);
        }
        // A macro that is a stride may get another value, but not another sign.
        let present =
            slope.as_term().and_then(|_| slope.evaluate(&|atom| self.atoms[atom].present)).filter(|&value| value != 0);
        match present.map(i128::signum).or_else(|| self.sign(&slope, 0, case)) {
            Some(direction) => self.bounds_of(variable, direction, case),
            None => Some([self.bounds_of(variable, -1, case)?, self.bounds_of(variable, 1, case)?].concat()),
        }
    }

    /// The upper bounds for a direction of 1, and the lower for -1.
    fn bounds_of(&mut self, variable: Atom, direction: i128, case: &Case) -> Option<Vec<Bound>> {
        let mut kept = case.clone();
        let mut bounds: Vec<Bound> = vec![];
        for constraint in case.constraints.iter().filter(|poly| poly.mentions(variable)) {
            let (coefficient, rest) = constraint.linear_in(variable)?;
            if self.sign(&coefficient, 1, case)? == direction {
                continue;
            }
            let mut others = kept.clone();
            others.constraints.remove(others.constraints.iter().position(|poly| poly == constraint)?);
            if self.solver().proves(&others.formula(), Formula::at_most(0, constraint)) {
                kept = others;
            } else {
                bounds.push(self.floor(rest, coefficient * -direction, case)?);
            }
        }
        if bounds.len() > 1 && !bounds.iter().any(|(bound, _)| bound.atoms().any(|atom| self.is_variable(atom))) {
            let least = |(a, p): Bound, (b, q): Bound| (self.atoms.lesser(a, b), p.and(q));
            bounds = bounds.into_iter().reduce(least).into_iter().collect();
        }
        (!bounds.is_empty()).then(|| bounds.into_iter().map(|(bound, premise)| (bound * direction, premise)).collect())
    }

    /// Division by a positive divisor, rounding down, in terms of C's.
    fn floor(&mut self, dividend: Poly, divisor: Poly, case: &Case) -> Option<Bound> {
        let (quotient, remainder) = dividend.split(&divisor);
        if remainder.is_zero() || remainder.as_constant().is_some() && divisor.as_constant().is_some() {
            return Some((quotient, Formula::TRUE));
        }
        if dividend.atoms().chain(divisor.atoms()).any(|atom| self.is_variable(atom)) {
            return None;
        }
        let forms = [(1, dividend.clone()), (-1, &divisor - 1 - dividend)];
        let is_natural =
            |(_, numerator): &(i128, Poly)| self.solver().proves(&case.formula(), Formula::at_most(0, numerator));
        let (sign, numerator) = forms.into_iter().find(is_natural)?;
        Some((self.atoms.quotient(numerator.clone(), divisor) * sign, Formula::at_most(0, numerator)))
    }

    /// 1 if the value is at least `margin` throughout the case, and -1 if it is at most minus that.
    fn sign(&self, value: &Poly, margin: i128, case: &Case) -> Option<i128> {
        if let Some(constant) = value.as_constant() {
            return Some(constant.signum());
        }
        let premise = case.formula();
        [1, -1].into_iter().find(|&sign| self.solver().proves(&premise, Formula::at_most(margin, value * sign)))
    }
}
