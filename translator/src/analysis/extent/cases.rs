//! Splits the condition for an access into cases, each a set of inequalities on the values that vary.

use super::{Reach, Search};
use crate::analysis::algebra::{Atom, Formula, Meaning, Poly};

#[derive(Debug, Clone)]
pub(super) struct Case {
    /// What the host can test.
    pub condition: Formula,
    /// Each is at least zero.
    pub constraints: Vec<Poly>,
}

/// What had to be left out of an access's guards.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Certainty {
    Exact,
    UpToData,
    Unsure,
}

impl Case {
    pub fn formula(&self) -> Formula {
        Formula::all(self.constraints.iter().map(|poly| Formula::at_most(0, poly))).and(self.condition.clone())
    }
}

impl Search<'_> {
    pub(super) fn cases(&mut self, reach: &Reach) -> Option<(Vec<Case>, Certainty)> {
        let subscript: Vec<Atom> = reach.first.atoms().chain(reach.last.atoms()).collect();
        if subscript.iter().any(|&atom| self.is_opaque(atom)) {
            return None;
        }
        let mut certainty = Certainty::Exact;
        let guard = self.without_opaque(&self.guard(reach)?, &mut certainty);
        let atoms = self
            .atoms
            .reach(guard.atoms().chain(subscript.clone()), |facts| !facts.is_on_host && facts.meaning.is_defined());
        let defined = atoms.into_iter().filter(|&atom| self.is_variable(atom) && self.atoms[atom].meaning.is_defined());
        let definitions = Formula::all(defined.map(|atom| self.atoms.definition(atom)));
        let whole = guard.and(self.without_opaque(&definitions, &mut certainty)).substitute(&|atom| self.freed(atom));
        certainty = certainty.max(self.early_exits(reach));
        if !subscript.iter().any(|&atom| self.is_variable(atom)) {
            certainty = certainty.min(Certainty::UpToData);
        }
        let mut cases = vec![];
        self.split(Case { condition: Formula::TRUE, constraints: vec![] }, vec![&whole], &mut cases)?;
        Some((cases, certainty))
    }

    /// The touch's guard. Innermost loops that only repeat it, as one that sums into `mean[row]` does, are taken to run.
    fn guard(&self, reach: &Reach) -> Option<Formula> {
        let (trace, mut touch) = (self.trace, reach.touch.clone());
        let subscript_scope = self.atoms.scope(reach.first.atoms());
        for nest in trace.enclosing(touch.scope).take_while(|&nest| subscript_scope.is_some_and(|outer| outer < nest)) {
            let Some(counter) = trace.counter(nest).filter(|_| touch.path.len() == trace.nests[nest].depth) else {
                break;
            };
            if self.atoms.scope(counter.first.atoms().chain(counter.bound.atoms())).is_some() {
                break;
            }
            touch.path.pop();
        }
        touch.guard()
    }

    /// Whether the atom is one to eliminate.
    pub(super) fn is_variable(&self, atom: Atom) -> bool {
        !self.atoms[atom].is_on_host && !self.is_opaque(atom)
    }

    /// A variable's twin, of which the solver knows nothing but what a case says.
    pub(super) fn freed(&self, atom: Atom) -> Option<Poly> {
        self.is_variable(atom).then(|| atom.primed().into())
    }

    fn is_opaque(&self, atom: Atom) -> bool {
        let facts = &self.atoms[atom];
        let divides_by_size = |divisor| self.solver().pinned(divisor).as_constant().is_none();
        !facts.is_on_host
            && (facts.meaning.is_opaque() || matches!(&facts.meaning, Meaning::Quotient(_, by) if divides_by_size(by)))
    }

    /// Weakens the formula until it mentions nothing that is opaque.
    fn without_opaque(&self, formula: &Formula, certainty: &mut Certainty) -> Formula {
        let pinned = formula.substitute(&|atom| self.pins.get(&atom).map(|&value| value.into()));
        pinned.map_comparisons(&mut |comparison| {
            if !comparison.atoms().any(|atom| self.is_opaque(atom)) {
                return comparison.clone();
            }
            let is_data = comparison.atoms().any(|atom| self.is_opaque(atom) && self.atoms[atom].is_data);
            *certainty = (*certainty).max(if is_data { Certainty::UpToData } else { Certainty::Unsure });
            Formula::TRUE
        })
    }

    /// A loop that is left early does not cover its range. That counts as a guard on data only if it is one.
    fn early_exits(&self, reach: &Reach) -> Certainty {
        let exits = self.trace.enclosing(reach.touch.scope).map(|id| {
            let nest = &self.trace.nests[id];
            match (nest.exit.is_some(), nest.exits_on_data) {
                (false, _) => Certainty::Exact,
                (true, true) => Certainty::UpToData,
                (true, false) => Certainty::Unsure,
            }
        });
        exits.max().unwrap_or(Certainty::Exact)
    }

    fn split(&mut self, mut case: Case, mut pending: Vec<&Formula>, cases: &mut Vec<Case>) -> Option<()> {
        self.effort = self.effort.checked_sub(1)?;
        let mut choices = vec![];
        while let Some(formula) = pending.pop() {
            match formula {
                _ if !formula.atoms().any(|atom| self.is_variable(atom)) => {
                    case.condition = case.condition.and(formula.clone())
                }
                Formula::NonNegative(poly) => case.constraints.push(poly.clone()),
                Formula::Zero(poly) => case.constraints.extend([poly.clone(), -poly]),
                Formula::All(parts) => pending.extend(parts.iter().rev()),
                Formula::NonZero(_) | Formula::Any(_) => choices.push(formula),
            }
        }
        if self.solver().refutes(&case.formula()) {
            return Some(());
        }
        let options = match choices.pop() {
            Some(Formula::Any(options)) => options.clone(),
            Some(Formula::NonZero(poly)) => vec![Formula::less(0, poly), Formula::less(poly, 0)],
            _ => {
                cases.push(case);
                return Some(());
            }
        };
        options.iter().try_for_each(|option| self.split(case.clone(), [&choices[..], &[option]].concat(), cases))
    }
}
