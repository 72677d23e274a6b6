//! Where tokens came from.
//!
//! The tokens are the leaves of a tree of regions. With `#define N 8` and `#define AT(i) v[i]`, `AT(N - 1) = 0` is
//!
//! ```text
//! File( Macro AT( v [ Argument( Macro N( 8 ) - 1 ) ] ) = 0 )
//! ```
//!
//! A run of pieces has a text of its own when it lies directly in a file, or in an argument that the user wrote.

use std::sync::Arc;

use super::outline::InclusionId;
use super::token::{Extent, Symbol};
use super::{Preprocessed, Span};
use crate::source::{Location, MacroFrame};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct RegionId(pub u32);

/// A region has at least one token, unless it is the main file.
#[derive(Debug)]
pub struct Region {
    pub origin: Origin,
    pub tokens: Span,
    pub parent: Option<RegionId>,
    /// Lies in a system header.
    pub is_system: bool,
}

#[derive(Debug, Clone)]
pub struct Origin {
    pub kind: RegionKind,
    /// The invocation or the `#include` line, if it stands whole in running text.
    pub text: Option<Extent>,
    /// A line that would expand to the same tokens, for a macro that another macro invokes.
    pub invocation: Option<Arc<[u8]>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RegionKind {
    File(InclusionId),
    /// Built-in macros have no definition.
    Macro {
        name: Symbol,
        definition: Option<Extent>,
    },
    Argument,
}

/// A child of a region.
#[derive(Debug, Clone, Copy)]
pub struct Piece {
    pub tokens: Span,
    pub text: Option<Extent>,
    /// None for a single token.
    pub region: Option<RegionId>,
}

impl RegionId {
    pub const MAIN: RegionId = RegionId(0);
}

impl Origin {
    pub fn new(kind: RegionKind, text: Option<Extent>) -> Origin {
        Origin { kind, text, invocation: None }
    }
}

impl Preprocessed {
    /// Where the user sees these tokens: their own text, or else the macro invocations that make them.
    pub fn locate(&self, span: Span) -> Location {
        if self.tokens_in(span).is_empty() {
            return self.borrowed.locate(span).unwrap_or_else(|| self.locate_gap(span.start));
        }
        if let [token] = self.tokens_in(span)
            && token.is_written
        {
            return self.location(token.extent);
        }
        let text = self.ancestors(self.enclosing(span)).find_map(|region| self.covering_text(region, span));
        let location = self.location(text.unwrap_or(Extent::new(InclusionId::MAIN, 0..0)));
        Location { macros: self.macro_backtrace(span), ..location }
    }

    /// The text that expands to exactly these tokens, if there is one: plain text, whole macro invocations, or a part
    /// of one macro argument. Parentheses that a macro puts around the whole span do not count: with
    /// `#define N (4 + 1)`, the span of `4 + 1` is spelt `N`.
    pub fn spelling(&self, span: Span) -> Option<Location> {
        let (region, span) = self.spelt_run(span)?;
        self.covering_text(region, span).map(|text| self.location(text))
    }

    /// The macros whose definitions make the span, innermost first. Empty if the user wrote it out.
    pub fn macro_backtrace(&self, span: Span) -> Vec<MacroFrame> {
        if self.tokens_in(span).is_empty() {
            return Vec::new();
        }
        let regions = self.ancestors(self.enclosing(span));
        let unwritten = regions.take_while(|&region| self.covering_text(region, span).is_none());
        let frames = unwritten.filter_map(|region| match self.region(region).origin.kind {
            RegionKind::Macro { name, definition } => Some(MacroFrame {
                name: String::from_utf8_lossy(self.symbols.text(name)).into_owned(),
                definition: self.location(definition?),
            }),
            _ => None,
        });
        frames.collect()
    }

    pub(crate) fn region(&self, id: RegionId) -> &Region {
        &self.regions[id.0 as usize]
    }

    pub(crate) fn regions(&self) -> impl Iterator<Item = RegionId> {
        (0..self.regions.len() as u32).map(RegionId)
    }

    /// The inclusion that a region stands for, if it is a file.
    pub(crate) fn as_file(&self, region: RegionId) -> Option<InclusionId> {
        if let RegionKind::File(inclusion) = self.region(region).origin.kind { Some(inclusion) } else { None }
    }

    /// The innermost file that holds all of a span, which has tokens.
    pub(crate) fn enclosing_file(&self, span: Span) -> RegionId {
        self.ancestors(self.enclosing(span)).find(|&region| self.as_file(region).is_some()).unwrap_or(RegionId::MAIN)
    }

    /// The region, its parent, and so on.
    pub(crate) fn ancestors(&self, region: RegionId) -> impl Iterator<Item = RegionId> {
        std::iter::successors(Some(region), |&region| self.region(region).parent)
    }

    /// The innermost region that holds all of a span, which has tokens.
    pub(crate) fn enclosing(&self, span: Span) -> RegionId {
        let mut regions = self.ancestors(self.owners[span.start as usize]);
        regions.find(|&region| self.region(region).tokens.contains(span)).unwrap_or(RegionId::MAIN)
    }

    /// The child of `parent` that holds the token.
    pub(crate) fn piece(&self, parent: RegionId, token: u32) -> Piece {
        match self.ancestors(self.owners[token as usize]).take_while(|&region| region != parent).last() {
            Some(id) => Piece { tokens: self.region(id).tokens, text: self.region(id).origin.text, region: Some(id) },
            None => {
                let leaf = &self.tokens[token as usize];
                let tokens = Span { start: token, end: token + 1 };
                Piece { tokens, text: leaf.is_written.then_some(leaf.extent), region: None }
            }
        }
    }

    /// The children of `parent` that overlap the span.
    pub(crate) fn pieces(&self, parent: RegionId, span: Span) -> impl Iterator<Item = Piece> {
        let at = move |token| (token < span.end).then(|| self.piece(parent, token));
        std::iter::successors(at(span.start), move |piece| at(piece.tokens.end))
    }

    /// The region in which [`Self::spelling`] finds its text, and the tokens of that text.
    pub(crate) fn spelt_run(&self, mut span: Span) -> Option<(RegionId, Span)> {
        self.tokens_in(span).first()?;
        for region in self.ancestors(self.enclosing(span)) {
            if self.is_whole_pieces(region, span) && self.covering_text(region, span).is_some() {
                return Some((region, span));
            }
            let whole = self.region(region).tokens;
            let before = self.tokens_in(Span { start: whole.start, end: span.start });
            let after = self.tokens_in(Span { start: span.end, end: whole.end });
            if before.len() != after.len() || !before.iter().zip(after).all(|(a, b)| a.is(b'(') && b.is(b')')) {
                return None;
            }
            span = whole;
        }
        None
    }

    /// The text of the children of `region` that overlap the span, if they stand together in running text.
    pub(crate) fn covering_text(&self, region: RegionId, span: Span) -> Option<Extent> {
        match self.region(region).origin.kind {
            RegionKind::File(_) => {
                Some(self.piece(region, span.start).text?.to(self.piece(region, span.end - 1).text?))
            }
            RegionKind::Macro { .. } => None,
            RegionKind::Argument => {
                let mut texts = self.pieces(region, span).map(|piece| piece.text);
                let first = texts.next()??;
                texts.try_fold(first, |run, next| next.filter(|&next| run.precedes(next)).map(|next| run.to(next)))
            }
        }
    }

    /// True if the span starts and ends with a whole token or macro invocation of `region`.
    pub(crate) fn is_whole_pieces(&self, region: RegionId, span: Span) -> bool {
        let (first, last) = (self.piece(region, span.start), self.piece(region, span.end - 1));
        let is_file = |region| self.as_file(region).is_some();
        first.tokens.to(last.tokens) == span && !first.region.is_some_and(is_file) && !last.region.is_some_and(is_file)
    }

    /// True if one of the user's macros stringizes or pastes some of this argument text.
    pub(crate) fn is_quoted(&self, text: Extent) -> bool {
        self.quoted.iter().any(|&quoted| text.contains(quoted) || quoted.contains(text))
    }

    /// The point before a token, or after the last one.
    fn locate_gap(&self, token: u32) -> Location {
        let count = self.token_count();
        if count == 0 || token > count {
            return self.location(Extent::new(InclusionId::MAIN, 0..0));
        }
        let start = token.min(count - 1);
        let Location { file, range, .. } = self.locate(Span { start, end: start + 1 });
        let point = if token == count { range.end } else { range.start };
        Location::new(file, point..point)
    }
}
