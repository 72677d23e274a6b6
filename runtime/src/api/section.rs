//! A data clause, checked against the array that it names.

use super::view::Place;
use crate::data::{Action, Clause, Dimension, Piece};
use crate::error::Fallible;

/// A data clause for a part of an array, made by [`View::section`](super::View::section).
#[derive(Debug, Clone)]
#[must_use = "a section does nothing until it is given to a region"]
pub struct Section<'a> {
    pub(super) place: Place<'a>,
    clause: Clause,
    dimensions: Vec<Dimension>,
}

impl<'a> Section<'a> {
    /// No clause asked for it, so whatever part of it is present is used as it is. It may start before the array does,
    /// as it would for `if (i > 0) a[i - 1]`.
    pub fn inferred(mut self) -> Self {
        self.clause.is_inferred = true;
        if let ([Dimension { first, count, size }], Some(index)) = (&mut self.dimensions[..], self.place.index()) {
            let least = (-index / (*size / self.place.element_size.max(1)).max(1) as i128) as isize;
            let excess = least.saturating_sub(*first).max(0);
            (*first, *count) = (first.saturating_add(excess), count.saturating_sub(excess));
        }
        self
    }

    /// New device memory starts as zeros.
    pub fn zeroed(mut self) -> Self {
        self.clause.zero = true;
        self
    }

    /// The `finalize` of `exit data`.
    pub fn finalize(mut self) -> Self {
        self.clause.finalize = true;
        self
    }

    /// The `if_present` of `update`.
    pub fn if_present(mut self) -> Self {
        self.clause.if_present = true;
        self
    }

    pub(super) fn new(place: Place<'a>, action: Action, dimensions: Vec<Dimension>) -> Self {
        Self { place, clause: action.into(), dimensions }
    }

    /// Adds the section's pieces. What is on the device already has none.
    ///
    /// # Safety
    /// The pieces are not used after `'a`, or on another thread.
    pub(super) unsafe fn cut(&self, pieces: &mut Vec<Piece>) -> Fallible {
        if !self.dimensions.is_empty() && self.dimensions.iter().all(|dimension| dimension.count > 0) {
            let (mut first, mut count) = (0_i128, self.stride(self.dimensions.len() - 1));
            for (depth, dimension) in self.dimensions.iter().enumerate() {
                first = first.saturating_add(dimension.first as i128 * self.stride(depth));
                count = count.saturating_add((dimension.count as i128 - 1) * self.stride(depth));
            }
            self.place.check(first, count, self.clause.action.copies_out())?;
        }
        if !self.place.is_on_device() {
            // SAFETY: the section lies within the array, holds no pointers, and is only downloaded if it may be written.
            unsafe {
                Piece::cut(&self.place.name.into(), self.clause, self.place.address, None, &self.dimensions, pieces);
            }
        }
        Ok(())
    }

    /// In elements, rounded up.
    fn stride(&self, depth: usize) -> i128 {
        self.dimensions[depth].size.div_ceil(self.place.element_size.max(1)) as i128
    }
}
