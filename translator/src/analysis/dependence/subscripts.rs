//! Tells accesses to one array apart by a single subscript, which settles most pairs without the solver.
//!
//! While subscripts stay within their arrays, two elements differ if any subscript does. That is so where both have
//! different literals, as in `u[0][i]` and `u[1][j]`, and between iterations where both follow the counter alike.

use std::collections::HashMap;

use crate::analysis::algebra::{Atom, Poly};
use crate::analysis::trace::{Touch, Trace};

/// Numbers what it has seen in one loop, so that comparing two [`Element`]s costs next to nothing.
pub struct Elements<'a> {
    trace: &'a Trace<'a>,
    nest: usize,
    counter: Atom,
    known: HashMap<Vec<Poly>, usize>,
}

pub struct Element {
    /// The same for arrays with the same start, strides and element size.
    layout: usize,
    subscripts: Vec<Subscript>,
}

enum Subscript {
    Literal(i128),
    /// Each iteration has a value of its own.
    OfCounter(usize),
    Other,
}

impl<'a> Elements<'a> {
    pub fn new(trace: &'a Trace<'a>, nest: usize, counter: Atom) -> Self {
        Elements { trace, nest, counter, known: HashMap::new() }
    }

    /// `None` if the array itself moves during the loop.
    pub fn of(&mut self, touch: &Touch) -> Option<Element> {
        let moves = touch.subscripts.iter().zip(&touch.strides);
        let start = moves.fold(touch.address.offset.clone(), |start, (subscript, stride)| start - subscript * stride);
        let layout = [&[start, touch.size.clone()], &touch.strides[..]].concat();
        let layout = layout.iter().all(|part| self.is_fixed(part)).then(|| self.number(layout.clone()))?;
        Some(Element { layout, subscripts: touch.subscripts.iter().map(|value| self.subscript(value)).collect() })
    }

    fn subscript(&mut self, value: &Poly) -> Subscript {
        match (value.as_constant(), value.linear_in(self.counter)) {
            (Some(literal), _) => Subscript::Literal(literal),
            (_, Some((slope, rest))) if slope.as_constant().is_some_and(|s| s != 0) && self.is_fixed(&rest) => {
                Subscript::OfCounter(self.number(vec![value.clone()]))
            }
            _ => Subscript::Other,
        }
    }

    fn is_fixed(&self, poly: &Poly) -> bool {
        !poly.atoms().any(|atom| self.trace.atoms.varies(atom, self.nest))
    }

    fn number(&mut self, polys: Vec<Poly>) -> usize {
        let next = self.known.len();
        *self.known.entry(polys).or_insert(next)
    }
}

impl Element {
    /// Whether this, in one iteration, is never the other in another.
    pub fn is_apart_from(&self, other: &Element) -> bool {
        let differ = |pair| match pair {
            (&Subscript::Literal(a), &Subscript::Literal(b)) => a != b,
            (&Subscript::OfCounter(a), &Subscript::OfCounter(b)) => a == b,
            _ => false,
        };
        self.layout == other.layout && self.subscripts.iter().zip(&other.subscripts).any(differ)
    }
}
