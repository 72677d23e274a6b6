//! Turns a clause's section into *pieces*, each one range of host memory.
//!
//! `a[0:2][0:n]` is one piece if `a` is an array of arrays. If it is an array of pointers there are three: the two
//! pointers, and each row.

use std::borrow::Cow;
use std::fmt;

use super::HostSpan;

/// A variable's name or a directive's position.
pub type Name = Cow<'static, str>;

/// What a data clause does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Copy,
    CopyIn,
    CopyOut,
    Create,
    Present,
    NoCreate,
    Delete,
    Attach,
    Detach,
}

#[derive(Debug, Clone, Copy)]
pub struct Clause {
    pub action: Action,
    pub zero: bool,
    pub is_inferred: bool,
    pub finalize: bool,
    pub if_present: bool,
}

/// `accport_dimension` of accport.h.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct Dimension {
    pub first: isize,
    pub count: isize,
    /// Of an element, or [`Self::POINTER`].
    pub size: usize,
}

#[derive(Debug, Clone)]
pub struct Piece {
    pub name: Name,
    pub clause: Clause,
    /// The pointer that the section subscripts.
    pub base: usize,
    /// Where that pointer is stored, if its device copy is to be attached.
    pub holder: Option<usize>,
    /// From the first byte to the last.
    pub span: HostSpan,
    /// Its elements are the pointers to rows. They are always copied in, and never out.
    pub is_row_table: bool,
    element_size: usize,
    /// The parts of `span` that the section covers. Empty if it covers all.
    runs: Vec<HostSpan>,
}

impl Action {
    pub(crate) fn copies_in(self) -> bool {
        matches!(self, Self::Copy | Self::CopyIn)
    }

    pub(crate) fn copies_out(self) -> bool {
        matches!(self, Self::Copy | Self::CopyOut)
    }

    pub(crate) fn allocates(self) -> bool {
        matches!(self, Self::Copy | Self::CopyIn | Self::CopyOut | Self::Create)
    }
}

impl From<Action> for Clause {
    fn from(action: Action) -> Self {
        Self { action, zero: false, is_inferred: false, finalize: false, if_present: false }
    }
}

impl Dimension {
    /// The element is a pointer that the next dimension subscripts.
    pub const POINTER: usize = usize::MAX;

    fn stride(self) -> usize {
        if self.size == Self::POINTER { size_of::<usize>() } else { self.size }
    }
}

impl Piece {
    /// Contiguous elements.
    pub fn new(name: Name, clause: Clause, base: usize, span: HostSpan, element_size: usize) -> Self {
        Self { name, clause, base, holder: None, span, is_row_table: false, element_size, runs: Vec::new() }
    }

    /// Adds the pieces of the section that `dimensions` cut from `base`.
    ///
    /// # Safety
    /// The section is as [`HostSpan::new`] requires, and its pointers to rows can be read.
    pub unsafe fn cut(
        name: &Name,
        clause: Clause,
        base: usize,
        holder: Option<usize>,
        dimensions: &[Dimension],
        pieces: &mut Vec<Self>,
    ) {
        let pointer_level = dimensions.iter().position(|dimension| dimension.size == Dimension::POINTER);
        let (level, rows) = dimensions.split_at(pointer_level.map_or(dimensions.len(), |index| index + 1));
        let is_empty = base == 0
            || level.is_empty()
            || level.iter().any(|dimension| dimension.count <= 0)
            || matches!(clause.action, Action::Attach | Action::Detach);
        let (starts, len) = if is_empty { (vec![base], 0) } else { runs(base, level) };
        let extent = starts[starts.len() - 1].wrapping_sub(starts[0]).saturating_add(len);
        // SAFETY: see above.
        let span = unsafe { HostSpan::new(starts[0], extent) };

        let element_size = level.first().map_or(1, |dimension| dimension.stride());
        let mut piece = Self {
            holder,
            is_row_table: !rows.is_empty(),
            ..Self::new(name.clone(), clause, base, span, element_size)
        };
        if starts.len() > 1 {
            piece.runs = starts.iter().map(|&start| span.within(start..start.saturating_add(len))).collect();
        }
        pieces.push(piece);

        if !rows.is_empty() {
            for holder in starts.iter().flat_map(|&start| (start..start + len).step_by(size_of::<usize>())) {
                // SAFETY: see above.
                unsafe {
                    let row = std::ptr::with_exposed_provenance::<usize>(holder).read_unaligned();
                    Self::cut(name, clause, row, Some(holder), rows, pieces);
                }
            }
        }
    }

    /// The bytes to transfer.
    pub fn runs(&self) -> &[HostSpan] {
        if self.runs.is_empty() { std::slice::from_ref(&self.span) } else { &self.runs }
    }

    /// How far past an aligned address the device's copy starts. Narrow elements keep their place within 16 bytes, so
    /// that a kernel may also read them as wider ones.
    pub fn skew(&self) -> u64 {
        let start = self.span.start();
        if 8 % self.element_size.max(1) == 0 && start.is_multiple_of(self.element_size) { start as u64 % 16 } else { 0 }
    }

    /// `range` as a section of this piece's pointer.
    pub fn describe(&self, range: std::ops::Range<usize>) -> String {
        let (offset, size) = (range.start.wrapping_sub(self.base) as isize, self.element_size.max(1));
        let bytes = format!("{} bytes, {:#x} to {:#x}", range.len(), range.start, range.end);
        if self.name.is_empty() {
            format!("the data ({bytes})")
        } else if offset % size as isize == 0 && range.len().is_multiple_of(size) {
            format!("`{}` [{}:{}] ({bytes})", self.name, offset / size as isize, range.len() / size)
        } else {
            format!("`{}` ({bytes})", self.name)
        }
    }
}

impl fmt::Display for Piece {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.describe(self.span.range()))
    }
}

/// The starts of the contiguous runs of a section of nested arrays, in order, and their common length.
fn runs(base: usize, dimensions: &[Dimension]) -> (Vec<usize>, usize) {
    let offset = |dimension: &Dimension| dimension.first.wrapping_mul(dimension.stride() as isize);
    let mut starts = vec![dimensions.iter().map(offset).fold(base, usize::wrapping_add_signed)];
    let mut len = dimensions[dimensions.len() - 1].stride();
    for dimension in dimensions.iter().rev() {
        let (count, stride) = (dimension.count as usize, dimension.stride());
        if starts.len() == 1 && len == stride {
            len = len.saturating_mul(count);
        } else {
            starts = (0..count)
                .flat_map(|index| starts.iter().map(move |start| start.wrapping_add(index * stride)))
                .collect();
        }
    }
    (starts, len)
}
