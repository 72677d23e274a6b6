//! Integer reasoning: polynomials over atoms, formulas over polynomials, and a solver for the formulas.

mod atoms;
mod formula;
mod host;
mod omega;
mod poly;
mod solver;

pub use atoms::{Address, Atoms, MOST_DEFINITIONS, Meaning, Root, Scope};
pub use formula::Formula;
pub use host::{HostWriter, negated};
pub use poly::{Atom, Poly, gcd};
pub use solver::{Answer, Model, Pins, Solver};
