//! Writes a run of tokens with their edits, by walking the tree of their origins.
//!
//! A piece that no edit reaches into is copied. Any other is opened, and its own pieces are walked. Inside a replaced
//! span the walk goes on, but writes nothing: it gathers the preprocessor lines, which then go above the new code.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use bstr::BString;

use super::Rewriter;
use super::arguments::edited_texts;
use super::branches::Refusals;
use super::edits::{Change, Edit};
use super::layout::{ends_pragma, line_starts, starts_pragma};
use super::output::Output;
use crate::preprocess::lex::lexemes;
use crate::preprocess::origin::{Piece, RegionId, RegionKind};
use crate::preprocess::outline::{InclusionId, Line, LineKind};
use crate::preprocess::token::Extent;
use crate::preprocess::{Preprocessed, Span, TokenKind};

#[derive(Clone, Copy)]
pub enum Purpose<'r> {
    /// Text to use elsewhere, without its preprocessor lines.
    Excerpt,
    File {
        inlined: &'r HashSet<RegionId>,
        refusals: &'r Refusals,
    },
}

pub struct Renderer<'r> {
    rewriter: &'r Rewriter<'r>,
    text: &'r Preprocessed,
    purpose: Purpose<'r>,
    output: Output,
    /// The edits that apply, in order, and the tokens at which they begin or end.
    edits: Vec<&'r Edit>,
    edges: BTreeSet<u32>,
    /// The edits that have begun and not ended, outermost first, each with its indentation.
    active: Vec<(&'r Edit, String)>,
    /// How many of those began outside the argument list that is being written, and so cannot end in it.
    outside_arguments: Option<usize>,
    /// While a span is being replaced, the preprocessor lines found in it.
    hoisted: Option<Vec<(InclusionId, &'r Line)>>,
    /// The layout of the macro that is being expanded in place.
    expansion: Option<Expansion>,
    is_in_directive: bool,
}

struct Expansion {
    indentation: String,
    line_starts: HashMap<u32, usize>,
}

impl Purpose<'_> {
    pub fn is_inlined(self, header: RegionId) -> bool {
        match self {
            Purpose::Excerpt => true,
            Purpose::File { inlined, .. } => inlined.contains(&header),
        }
    }
}

impl<'r> Renderer<'r> {
    /// Only the edits within `scope` apply.
    pub fn new(rewriter: &'r Rewriter<'r>, scope: Span, purpose: Purpose<'r>, output: Output) -> Self {
        let edits: Vec<&Edit> = rewriter.edits.within(scope).collect();
        Renderer {
            rewriter,
            text: rewriter.text,
            purpose,
            output,
            edges: edits.iter().flat_map(|edit| [edit.span.start, edit.span.end]).collect(),
            edits,
            active: Vec::new(),
            outside_arguments: None,
            hoisted: None,
            expansion: None,
            is_in_directive: false,
        }
    }

    pub fn finish(self) -> BString {
        self.output.finish()
    }

    pub fn finish_with(mut self, lines: &[u8]) -> BString {
        if !lines.is_empty() {
            self.output.lines(lines);
        }
        self.finish()
    }

    pub fn excerpt(&mut self, region: RegionId, span: Span) {
        if self.text.as_file(region).is_some() { self.run(region, span) } else { self.expand(region, span) }
    }

    /// Writes a file from the offset `start`. It has no region if it gave no tokens.
    pub fn file(&mut self, inclusion: InclusionId, region: Option<RegionId>, mut start: usize) {
        if let Some(region) = region
            && let tokens = self.text.region(region).tokens
            && tokens.start < tokens.end
            && let Some(code) = self.text.covering_text(region, tokens)
        {
            self.copy(Extent::new(inclusion, start..code.start as usize));
            self.run(region, tokens);
            start = start.max(code.end as usize);
        }
        self.copy(Extent::new(inclusion, start..self.text.inclusion(inclusion).file.bytes.len()));
    }

    /// Writes the tokens of `span`, which lies in `region`.
    fn run(&mut self, region: RegionId, span: Span) {
        let mut previous: Option<Piece> = None;
        for piece in self.text.pieces(region, span) {
            if let Some(previous) = previous {
                self.gap(region, previous, piece);
            }
            let tokens = Span { start: piece.tokens.start.max(span.start), end: piece.tokens.end.min(span.end) };
            self.piece(piece, tokens);
            previous = Some(piece);
        }
    }

    fn gap(&mut self, region: RegionId, previous: Piece, next: Piece) {
        let texts = previous.text.zip(next.text).filter(|(before, after)| before.precedes(*after));
        let between = texts.map(|(before, after)| Extent { start: before.end, end: after.start, ..before });
        let is_user_text = |between: &Extent| match self.text.region(region).origin.kind {
            RegionKind::File(_) => true,
            RegionKind::Argument => lexemes(self.text.location(*between).bytes()).next().is_none(),
            RegionKind::Macro { .. } => false,
        };
        if let Some(between) = between.filter(is_user_text) {
            return self.copy(between);
        }
        let Some(expansion) = self.expansion.as_ref().filter(|_| self.hoisted.is_none()) else { return };
        let token = next.tokens.start;
        match expansion.line_starts.get(&token) {
            Some(&depth) => {
                self.output.new_line(&(expansion.indentation.clone() + &self.rewriter.indent_unit.repeat(depth)))
            }
            None if self.output.is_line_closed() => self.output.new_line(&self.output.indentation()),
            None if self.text.tokens_in(next.tokens)[0].is_spaced => self.output.space(),
            None => {}
        }
    }

    /// Writes `tokens`, which are all or part of the piece.
    fn piece(&mut self, piece: Piece, tokens: Span) {
        let header = piece.region.and_then(|region| Some((region, self.text.as_file(region)?)));
        // An edit of all of a header's tokens belongs to the header.
        self.begin_edits(tokens, header.is_none());
        let is_cut = tokens != piece.tokens || self.edges.range(tokens.start + 1..tokens.end).next().is_some();
        match (piece.region, header) {
            (_, Some((region, inclusion))) if self.hoisted.is_some() || self.purpose.is_inlined(region) => {
                self.inline(region, inclusion, tokens);
            }
            (Some(region), None) if is_cut || !self.has_name(region) => self.open(region, tokens),
            _ => self.whole(piece),
        }
        self.end_edits(tokens.end);
    }

    /// True if a macro's invocation can be written for its expansion.
    fn has_name(&self, region: RegionId) -> bool {
        let origin = &self.text.region(region).origin;
        let is_stale = matches!(self.purpose, Purpose::Excerpt) && self.rewriter.redefined.contains(&region);
        (origin.text.is_some() || origin.invocation.is_some()) && !is_stale
    }

    fn whole(&mut self, piece: Piece) {
        let first = piece.tokens.start;
        let kind = self.text.kind(first);
        match piece.text {
            Some(text) if self.hoisted.is_some() => self.copy(text),
            None if self.hoisted.is_some() => {}
            Some(text) => {
                let is_include = piece.region.is_some_and(|region| self.text.as_file(region).is_some());
                let is_token = piece.region.is_none();
                if is_include || is_token && starts_pragma(kind) {
                    self.output.before_source_line();
                }
                self.number(text);
                self.copy(text);
                if is_include || is_token && ends_pragma(kind) {
                    self.output.after_source_line();
                }
                self.is_in_directive ^= is_token && matches!(kind, TokenKind::DirectiveStart | TokenKind::DirectiveEnd);
            }
            None => match piece.region.and_then(|region| self.text.region(region).origin.invocation.as_ref()) {
                Some(invocation) => self.output.token(invocation),
                None => self.made_token(first),
            },
        }
    }

    fn made_token(&mut self, index: u32) {
        let (token, word) = (self.text.tokens_in(Span::of_token(index))[0], self.text.token(index));
        let place = self.text.location(token.extent);
        let word = self.rewriter.spellings.of(&place).filter(|_| place.bytes() == word).unwrap_or(word);
        if starts_pragma(token.kind) {
            self.output.new_line(&self.output.indentation());
        }
        let is_called = self.text.tokens_in(Span::of_token(index + 1)).iter().any(|next| next.is(b'('));
        match token.kind {
            TokenKind::Pragma => self.output.token(&[b"#pragma ", word].concat()),
            // A macro that calls the function of its own name must not be expanded a second time.
            _ if token.is_painted && is_called => self.output.token(&[b"(", word, b")"].concat()),
            _ => self.output.token(word),
        }
        if ends_pragma(token.kind) {
            self.output.close_line();
        }
    }

    fn open(&mut self, region: RegionId, tokens: Span) {
        let Some(invocation) = self.text.region(region).origin.text else { return self.run(region, tokens) };
        if self.hoisted.is_none() && self.edit_arguments(region, tokens, invocation) {
            return;
        }
        if self.expansion.is_none() {
            let lines = self.lines_in(invocation).map(|line| (invocation.inclusion, line));
            match &mut self.hoisted {
                Some(hoisted) => hoisted.extend(lines),
                None => self.write_lines(&lines.collect::<Vec<_>>(), &self.output.indentation()),
            }
        }
        self.expand(region, tokens);
    }

    /// Writes an invocation with its edits in its arguments, if they can go there.
    fn edit_arguments(&mut self, region: RegionId, tokens: Span, invocation: Extent) -> bool {
        if tokens != self.text.region(region).tokens || !self.has_name(region) {
            return false;
        }
        let is_inside = |token| tokens.start < token && token < tokens.end;
        let mut edits = self.edits.clone();
        edits.retain(|edit| is_inside(edit.span.start) || is_inside(edit.span.end));
        let Some(places) = edited_texts(self.text, tokens, &edits) else { return false };
        if !places.iter().all(|place| invocation.contains(place.text) && place.text != invocation) {
            return false;
        }
        self.number(invocation);
        let outer = self.outside_arguments.replace(self.active.len());
        let mut start = invocation.start;
        for place in places {
            self.copy(Extent { start, end: place.text.start, ..invocation });
            self.run(place.argument, place.tokens);
            start = place.text.end;
        }
        self.copy(Extent { start, ..invocation });
        self.outside_arguments = outer;
        true
    }

    fn expand(&mut self, region: RegionId, tokens: Span) {
        if self.expansion.is_some() {
            return self.run(region, tokens);
        }
        let begun = self.active.last().filter(|_| self.hoisted.is_some());
        let indentation = begun.map_or_else(|| self.output.indentation(), |(_, indentation)| indentation.clone());
        self.expansion = Some(Expansion { indentation, line_starts: line_starts(self.text, tokens) });
        self.run(region, tokens);
        self.expansion = None;
    }

    /// Writes a header in place of its `#include`.
    fn inline(&mut self, region: RegionId, inclusion: InclusionId, tokens: Span) {
        if let Purpose::Excerpt = self.purpose {
            return self.run(region, tokens);
        }
        let is_written = self.hoisted.is_none();
        if is_written {
            self.output.new_line("");
        }
        self.file(inclusion, Some(region), self.text.inclusion(inclusion).file.text_start());
        if self.hoisted.is_none() {
            self.output.new_line("");
            self.output.removal();
        }
    }

    /// Begins the edits that start with `tokens` and reach past them, or to their end if `may_be_equal`.
    fn begin_edits(&mut self, tokens: Span, may_be_equal: bool) {
        let first = self.edits.partition_point(|edit| edit.span.start < tokens.start);
        for index in first..self.edits.len() {
            let edit = self.edits[index];
            if self.hoisted.is_some() || !edit.span.contains(tokens) || edit.span == tokens && !may_be_equal {
                return;
            }
            if self.active.iter().any(|&(active, _)| std::ptr::eq(active, edit)) {
                continue;
            }
            let is_expanded = self.expansion.is_some();
            let indentation =
                if is_expanded { self.output.indentation() } else { self.rewriter.indentation(edit.span) };
            let is_silent = matches!(&edit.change, Change::Wrap { before, .. } if before.is_empty());
            if starts_pragma(self.text.kind(tokens.start)) && self.output.is_line_blank() && !is_silent {
                self.output.new_line(&indentation);
            }
            match &edit.change {
                Change::Replace(_) => self.hoisted = Some(Vec::new()),
                Change::Wrap { before, .. } => self.output.text(before, &indentation),
            }
            self.active.push((edit, indentation));
        }
    }

    fn end_edits(&mut self, token: u32) {
        while self.active.len() > self.outside_arguments.unwrap_or(0)
            && let Some((edit, indentation)) = self.active.pop_if(|(edit, _)| edit.span.end <= token)
        {
            match &edit.change {
                Change::Replace(new) => self.replacement(new.trim_ascii_end(), &indentation),
                Change::Wrap { after, .. } => self.output.text(after, &indentation),
            }
        }
    }

    /// The new code may use any macro that the old did, so an `#undef` that is final goes below it.
    fn replacement(&mut self, new: &[u8], indentation: &str) {
        let lines = self.hoisted.take().unwrap_or_default();
        let (mut above, mut below) = (Vec::new(), Vec::new());
        for (index, &(inclusion, line)) in lines.iter().enumerate() {
            let is_defined_later = |name| lines[index..].iter().any(|(_, later)| later.kind == LineKind::Define(name));
            match line.kind {
                LineKind::Undefine(name) if !is_defined_later(name) => below.push((inclusion, line)),
                LineKind::Once => {}
                _ => above.push((inclusion, line)),
            }
        }
        self.write_lines(&above, indentation);
        self.output.text(new, indentation);
        self.write_lines(&below, indentation);
        if new.is_empty() || !below.is_empty() {
            self.output.removal();
        }
    }

    fn write_lines(&mut self, lines: &[(InclusionId, &Line)], indentation: &str) {
        if lines.is_empty() || matches!(self.purpose, Purpose::Excerpt) {
            return;
        }
        for &(inclusion, line) in lines {
            self.output.new_line("");
            self.copy_bytes(inclusion, line.range.clone());
        }
        self.output.new_line(indentation);
    }

    /// Copies the user's text, or in a replaced span only notes its preprocessor lines.
    fn copy(&mut self, extent: Extent) {
        let mut rest = extent.range();
        for line in self.lines_in(extent) {
            match &mut self.hoisted {
                // An invocation's lines are noted when it is opened.
                Some(_) if self.expansion.is_some() => {}
                Some(hoisted) => hoisted.push((extent.inclusion, line)),
                None if matches!(self.purpose, Purpose::Excerpt) || self.expansion.is_some() => {
                    self.copy_bytes(extent.inclusion, rest.start..line.range.start);
                    rest.start = line.range.end;
                }
                None => {}
            }
        }
        if self.hoisted.is_none() && !rest.is_empty() {
            self.copy_bytes(extent.inclusion, rest);
        }
    }

    fn copy_bytes(&mut self, inclusion: InclusionId, mut range: Range<usize>) {
        let file = &self.text.inclusion(inclusion).file;
        if let Purpose::File { refusals, .. } = self.purpose {
            for (offset, lines) in refusals.within(file, range.clone()) {
                self.output.source(&self.rewriter.spellings.apply(file, range.start..offset));
                self.output.lines(lines.as_bytes());
                range.start = offset;
            }
        }
        self.output.source(&self.rewriter.spellings.apply(file, range));
    }

    fn lines_in(&self, extent: Extent) -> impl Iterator<Item = &'r Line> + use<'r> {
        let lines = &self.text.inclusion(extent.inclusion).lines;
        let first = lines.partition_point(|line| line.range.start < extent.start as usize);
        lines[first..].iter().take_while(move |line| line.range.end <= extent.end as usize)
    }

    /// A `#line` cannot stand in a directive or a macro's arguments.
    fn number(&mut self, text: Extent) {
        if !self.is_in_directive && self.expansion.is_none() && self.outside_arguments.is_none() {
            self.output.number(|| self.text.location(text));
        }
    }
}
