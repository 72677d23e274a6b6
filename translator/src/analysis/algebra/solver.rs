//! Decides formulas over the integers, with what is known of their atoms.
//!
//! Each product of atoms becomes a variable of its own, tied to its factors by a few facts about signs, so "impossible"
//! is always right and a model is exact only if the formulas are linear. The search solves what is certain, and then
//! branches on a disjunction only if the point that it found breaks it.

use std::collections::{BTreeMap, BTreeSet};

use super::omega::{GaveUp, Outcome, Row, System, dot};
use super::{Atom, Atoms, Formula, MOST_DEFINITIONS, Poly};

/// Atoms that are taken to have fixed values.
pub type Pins = BTreeMap<Atom, i128>;

pub type Model = BTreeMap<Atom, i128>;

#[derive(Debug)]
pub enum Answer {
    Impossible,
    Possible(Model),
    Undecided,
}

#[derive(Clone, Copy)]
pub struct Solver<'a> {
    pub atoms: &'a Atoms,
    pub pins: &'a Pins,
}

/// The coefficients that one question may handle.
const EFFORT: usize = 200_000;

enum Node {
    NonNegative(Row),
    Zero(Row),
    All(Vec<Node>),
    Any(Vec<Node>),
}

impl<'a> Solver<'a> {
    pub fn new(atoms: &'a Atoms) -> Self {
        Solver { atoms, pins: const { &Pins::new() } }
    }

    pub fn refutes(&self, formula: &Formula) -> bool {
        matches!(self.solve(formula), Answer::Impossible)
    }

    pub fn proves(&self, premise: &Formula, conclusion: Formula) -> bool {
        conclusion == Formula::TRUE || self.refutes(&(!conclusion).and(premise.clone()))
    }

    /// A model makes the formula and every definition true, products included.
    pub fn solve(&self, formula: &Formula) -> Answer {
        let (facts, is_complete) = self.with_definitions(formula);
        let products = |fact| Formula::polys(fact).into_iter().flat_map(Poly::terms).map(|(_, factors)| factors);
        let signs: BTreeSet<_> = facts.iter().flat_map(products).filter(|factors| factors.len() > 1).collect();
        let signs: Vec<Formula> = signs.into_iter().flat_map(facts_of_product).collect();
        let columns: BTreeSet<&[Atom]> = facts.iter().chain(&signs).flat_map(products).chain([[].as_slice()]).collect();
        let columns: Vec<&[Atom]> = columns.into_iter().collect();
        let root = Node::All(facts.iter().chain(&signs).map(|fact| Node::new(fact, &columns)).collect());
        match search(&root, System::default(), vec![], columns.len(), &mut { EFFORT }) {
            Ok(None) => Answer::Impossible,
            Ok(Some(point)) if is_complete => {
                let singles = columns.iter().zip(point).filter(|(factors, _)| factors.len() == 1);
                let model: Model =
                    singles.map(|(factors, value)| (factors[0], value)).chain(self.pins.clone()).collect();
                let holds = |fact: &Formula| fact.evaluate(&|atom| model.get(&atom).copied()) == Some(true);
                if signs.is_empty() || facts.iter().all(holds) { Answer::Possible(model) } else { Answer::Undecided }
            }
            _ => Answer::Undecided,
        }
    }

    pub fn pinned(&self, poly: &Poly) -> Poly {
        poly.substitute(&|atom| self.pins.get(&atom).map(|&value| value.into()))
    }

    /// The formula and the definitions that it rests on, and whether those are all of them.
    fn with_definitions(&self, formula: &Formula) -> (Vec<Formula>, bool) {
        let pin = |formula: Formula| match self.pins.is_empty() {
            true => formula,
            false => formula.substitute(&|atom| self.pins.get(&atom).map(|&value| value.into())),
        };
        let mut facts = vec![pin(formula.clone())];
        let mut seen = BTreeSet::new();
        let mut next = 0;
        while next < facts.len() && facts.len() < MOST_DEFINITIONS {
            let fresh: Vec<Atom> = facts[next].atoms().filter(|&atom| seen.insert(atom)).collect();
            facts
                .extend(fresh.into_iter().map(|atom| pin(self.atoms.definition(atom))).filter(|f| *f != Formula::TRUE));
            next += 1;
        }
        let is_complete = next == facts.len();
        (facts, is_complete)
    }
}

/// How a product compares with each factor and the rest.
fn facts_of_product(factors: &[Atom]) -> Vec<Formula> {
    let product = Poly::term(1, factors);
    let splits = if factors.len() == 2 { 1 } else { factors.len() };
    let facts = (0..splits).flat_map(|at| {
        let (a, b) = (Poly::from(factors[at]), Poly::term(1, &[&factors[..at], &factors[at + 1..]].concat()));
        let at_least = |least| Formula::at_most(least, &a).and(Formula::at_most(least, &b));
        [
            at_least(1).implies(Formula::at_most(&a + &b - 1, &product)),
            Formula::equal(&a, 0).or(Formula::equal(&b, 0)).implies(Formula::equal(&product, 0)),
        ]
    });
    facts.collect()
}

fn search<'n>(
    node: &'n Node,
    mut system: System,
    mut open: Vec<&'n Node>,
    width: usize,
    effort: &mut usize,
) -> Outcome {
    node.assume(&mut system, &mut open);
    let Some(point) = system.clone().solve(width, effort)? else { return Ok(None) };
    let Some(broken) = open.iter().position(|choice| !choice.holds(&point)) else { return Ok(Some(point)) };
    let Node::Any(options) = open.remove(broken) else { return Err(GaveUp) };
    let mut outcome = Ok(None);
    for option in options {
        match search(option, system.clone(), open.clone(), width, effort) {
            Ok(None) => {}
            Err(gave_up) => outcome = Err(gave_up),
            found => return found,
        }
    }
    outcome
}

impl Node {
    fn new(formula: &Formula, columns: &[&[Atom]]) -> Node {
        let row = |poly: &Poly| {
            let mut row = vec![0; columns.len()];
            poly.terms().for_each(|(value, factors)| row[columns.partition_point(|&other| other < factors)] = value);
            row
        };
        let nodes = |parts: &[Formula]| parts.iter().map(|part| Node::new(part, columns)).collect();
        match formula {
            Formula::NonNegative(poly) => Node::NonNegative(row(poly)),
            Formula::Zero(poly) => Node::Zero(row(poly)),
            Formula::NonZero(poly) => Node::Any([poly - 1, -poly - 1].map(|side| Node::NonNegative(row(&side))).into()),
            Formula::All(parts) => Node::All(nodes(parts)),
            Formula::Any(parts) => Node::Any(nodes(parts)),
        }
    }

    fn assume<'n>(&'n self, system: &mut System, open: &mut Vec<&'n Node>) {
        match self {
            Node::NonNegative(row) => system.non_negative.push(row.clone()),
            Node::Zero(row) => system.zero.push(row.clone()),
            Node::All(parts) => parts.iter().for_each(|part| part.assume(system, open)),
            Node::Any(_) => open.push(self),
        }
    }

    fn holds(&self, point: &[i128]) -> bool {
        match self {
            Node::NonNegative(row) => dot(row, point) >= 0,
            Node::Zero(row) => dot(row, point) == 0,
            Node::All(parts) => parts.iter().all(|part| part.holds(point)),
            Node::Any(parts) => parts.iter().any(|part| part.holds(point)),
        }
    }
}
