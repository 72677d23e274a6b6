//! The recorded edits, in the order in which they begin.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use bstr::BString;

use crate::preprocess::Span;

#[derive(Default)]
pub struct Edits {
    /// By start, then outermost first: by end and by age.
    ordered: BTreeMap<(u32, Reverse<u32>, Reverse<usize>), Edit>,
    added: usize,
}

pub struct Edit {
    pub span: Span,
    pub change: Change,
}

#[derive(PartialEq, Eq)]
pub enum Change {
    Replace(BString),
    Wrap { before: BString, after: BString },
}

impl Edits {
    pub fn add(&mut self, span: Span, change: Change) {
        if span.start >= span.end || span.end == Span::NONE.end {
            return;
        }
        if let Change::Replace(_) = change {
            self.ordered.extract_if(key(span.start)..key(span.end), |_, edit| span.contains(edit.span)).for_each(drop);
        }
        self.added += 1;
        self.ordered.insert((span.start, Reverse(span.end), Reverse(self.added)), Edit { span, change });
    }

    pub fn all(&self) -> impl Iterator<Item = &Edit> {
        self.ordered.values()
    }

    pub fn within(&self, span: Span) -> impl Iterator<Item = &Edit> {
        let starting = self.ordered.range(key(span.start)..key(span.end));
        starting.map(|(_, edit)| edit).filter(move |edit| span.contains(edit.span))
    }
}

/// The least key of the edits that begin at `token`.
fn key(token: u32) -> (u32, Reverse<u32>, Reverse<usize>) {
    (token, Reverse(u32::MAX), Reverse(usize::MAX))
}
