//! The preprocessor lines of each inclusion of a file, for those who edit around them.

use std::ops::Range;
use std::sync::Arc;

use super::Preprocessed;
use super::token::{Extent, Symbol};
use crate::source::{Location, SourceFile};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct InclusionId(pub u32);

/// One reading of a file. System headers have no lines or conditionals recorded.
#[derive(Debug)]
pub struct Inclusion {
    pub file: Arc<SourceFile>,
    /// In order. Pragmas that become tokens are not among them, nor the lines inside untaken branches.
    pub lines: Vec<Line>,
    /// In the order of their `#endif`.
    pub conditionals: Vec<Conditional>,
}

#[derive(Debug)]
pub struct Line {
    /// The whole logical line, with its line end, and the branch that it opens if that is not taken.
    pub range: Range<usize>,
    /// How many tokens come before it.
    pub token: u32,
    pub kind: LineKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LineKind {
    Define(Symbol),
    Undefine(Symbol),
    /// None if the file was not read again.
    Include(Option<InclusionId>),
    Conditional,
    Once,
    Other,
}

#[derive(Debug)]
pub struct Conditional {
    pub branches: Vec<Branch>,
    pub has_else: bool,
    /// The branch that was taken holds C text or pragmas.
    pub has_tokens: bool,
    /// The `#endif` line.
    pub end: Range<usize>,
}

#[derive(Debug)]
pub struct Branch {
    /// The `#if`, `#elif` or `#else` line.
    pub line: Range<usize>,
    pub body: Range<usize>,
    pub is_taken: bool,
    /// The value of a condition that is just a number.
    pub constant: Option<bool>,
    /// The first OpenACC directive in a branch that was not taken.
    pub hidden_directive: Option<Range<usize>>,
}

impl InclusionId {
    pub const MAIN: InclusionId = InclusionId(0);
}

impl Conditional {
    pub fn range(&self) -> Range<usize> {
        self.branches[0].line.start..self.end.end
    }

    /// False if no flags can select this branch, as under `#if 0`. One past the last stands for a missing `#else`.
    pub fn is_reachable(&self, branch: usize) -> bool {
        self.branches[..branch].iter().all(|earlier| earlier.constant != Some(true))
            && self.branches.get(branch).is_none_or(|branch| branch.constant != Some(false))
    }
}

impl Preprocessed {
    pub(crate) fn inclusion(&self, id: InclusionId) -> &Inclusion {
        &self.inclusions[id.0 as usize]
    }

    pub(crate) fn inclusions_of<'a>(&'a self, file: &'a Arc<SourceFile>) -> impl Iterator<Item = InclusionId> + 'a {
        (0..self.inclusions.len() as u32).map(InclusionId).filter(|&id| Arc::ptr_eq(&self.inclusion(id).file, file))
    }

    /// The conditionals of a file, each with the index of a branch that no inclusion took but other flags might.
    /// One past the last branch stands for a missing `#else`.
    pub(crate) fn untaken_branches<'a>(&'a self, file: &'a Arc<SourceFile>) -> Vec<(&'a Conditional, usize)> {
        let mut branches = std::collections::BTreeMap::new();
        for conditional in self.inclusions_of(file).flat_map(|id| &self.inclusion(id).conditionals) {
            let count = conditional.branches.len();
            let taken = conditional.branches.iter().position(|branch| branch.is_taken).unwrap_or(count);
            for index in (0..count + usize::from(!conditional.has_else)).filter(|&i| conditional.is_reachable(i)) {
                let start = conditional.branches.get(index).map_or(conditional.end.start, |branch| branch.line.start);
                let untaken = branches.entry(start).or_insert(Some((conditional, index)));
                untaken.take_if(|_| index == taken);
            }
        }
        branches.into_values().flatten().collect()
    }

    pub(crate) fn location(&self, extent: Extent) -> Location {
        Location::new(self.inclusion(extent.inclusion).file.clone(), extent.range())
    }
}
