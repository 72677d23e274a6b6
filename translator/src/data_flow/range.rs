//! Ranges of bytes with symbolic ends. Every test answers "surely", given that no symbol is negative.

use crate::analysis::Poly;

/// No array is taken to be shorter than this, so that `a[1]` lies in `a[0:n]`.
const LEAST_SIZE: i128 = 4;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Range {
    pub start: Poly,
    pub end: Poly,
}

/// The bytes of an object that an access reaches, over all the iterations of the loops around it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reach {
    All(Range),
    /// The first and the last, and some of those between.
    Ends(Range, Option<Rows>),
    /// Some, and none outside.
    Within(Range),
    Anywhere,
}

/// From the start of a range, `width` bytes in every `pitch`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rows {
    pub width: i128,
    pub pitch: i128,
}

pub fn at_most(a: &Poly, b: &Poly) -> bool {
    (b - a).terms().all(|(coefficient, _)| coefficient >= 0)
}

fn less(a: &Poly, b: &Poly) -> bool {
    at_most(&(a + 1), b)
}

fn less_unless_tiny(a: &Poly, b: &Poly) -> bool {
    less(&0.into(), &(b - a).substitute(&|size| Some(Poly::from(size) + LEAST_SIZE)))
}

impl Range {
    pub fn new(start: Poly, length: &Poly) -> Range {
        Range { end: &start + length, start }
    }

    pub fn is_empty(&self) -> bool {
        at_most(&self.end, &self.start)
    }

    pub fn contains(&self, inner: &Range) -> bool {
        at_most(&self.start, &inner.start) && at_most(&inner.end, &self.end)
    }

    pub fn is_apart_from(&self, other: &Range) -> bool {
        at_most(&self.end, &other.start) || at_most(&other.end, &self.start)
    }

    pub fn overlaps(&self, other: &Range) -> bool {
        self.holds_an_end_of(other) || other.holds_an_end_of(self)
    }

    pub fn sticks_out_of(&self, outer: &Range) -> bool {
        less(&self.start, &outer.start) || less(&outer.end, &self.end)
    }

    /// Whether it is all of an object of this size.
    pub fn is_whole(&self, size: Option<&Poly>) -> bool {
        size.is_some_and(|size| self.contains(&Range::new(0.into(), size)))
    }

    fn contains_unless_tiny(&self, inner: &Range) -> bool {
        less_unless_tiny(&self.start, &(&inner.start + 1)) && less_unless_tiny(&inner.end, &(&self.end + 1))
    }

    fn holds_an_end_of(&self, other: &Range) -> bool {
        let holds = |byte: &Poly| at_most(&self.start, byte) && less_unless_tiny(byte, &self.end);
        holds(&other.start) || holds(&(&other.end - 1))
    }
}

impl Reach {
    pub fn hull(&self) -> Option<&Range> {
        match self {
            Reach::All(range) | Reach::Ends(range, _) | Reach::Within(range) => Some(range),
            Reach::Anywhere => None,
        }
    }

    /// The hull, if both its ends are reached.
    pub fn exact_hull(&self) -> Option<&Range> {
        self.hull().filter(|_| !matches!(self, Reach::Within(_)))
    }

    pub fn covers(&self, other: &Reach) -> bool {
        matches!(self, Reach::All(range) if other.hull().is_some_and(|hull| range.contains_unless_tiny(hull)))
    }

    /// Whether an access to an object of this size shares a byte with these.
    pub fn is_met_by(&self, access: &Reach, size: Option<&Poly>) -> bool {
        use Reach::*;
        match (self, access) {
            (All(range), _) if range.is_whole(size) || self.covers(access) => true,
            (All(a), All(b)) => a.overlaps(b),
            (All(dense), Ends(sparse, rows)) | (Ends(sparse, rows), All(dense)) => {
                let starts_in = |Rows { width, pitch }| {
                    (&dense.start - &sparse.start)
                        .as_constant()
                        .and_then(|offset| offset.checked_rem(pitch))
                        .is_some_and(|column| column < width)
                };
                dense.holds_an_end_of(sparse) || sparse.contains(dense) && rows.is_some_and(starts_in)
            }
            (Ends(a, _), Ends(b, _)) => a.start == b.start || a.end == b.end,
            (Within(_), All(_)) => access.covers(self),
            _ => false,
        }
    }

    /// The parts of this that `other` leaves alone.
    pub fn without(&self, other: &Reach) -> Vec<Reach> {
        match (self, self.hull().zip(other.hull())) {
            (_, Some((own, cut))) if own.is_apart_from(cut) => vec![self.clone()],
            (Reach::All(_), Some((own, cut))) => {
                let before = Range { start: own.start.clone(), end: cut.start.clone() };
                let after = Range { start: cut.end.clone(), end: own.end.clone() };
                let is_left = |part: &Range| own.contains_unless_tiny(part) && less_unless_tiny(&part.start, &part.end);
                [before, after].into_iter().filter(is_left).map(Reach::All).collect()
            }
            _ => Vec::new(),
        }
    }
}
