//! Edits the user's files by token, and keeps every byte that no edit touches.
//!
//! Edits are only recorded until text is asked for. Then `render` walks the tree of the tokens' origins, copies what no
//! edit reaches into, and opens the rest: a macro is expanded in place, a header is written in place of its `#include`.

mod arguments;
mod branches;
mod edits;
mod headers;
mod layout;
mod output;
mod render;
mod spellings;
#[cfg(test)]
mod tests;
mod trivia;

use std::collections::HashSet;
use std::sync::Arc;

use bstr::{BString, ByteSlice};

use crate::preprocess::origin::RegionId;
use crate::preprocess::{Preprocessed, Span, TokenKind};
use crate::source::SourceFile;
use branches::Refusals;
use edits::{Change, Edits};
use output::Output;
use render::{Purpose, Renderer};
use spellings::Spellings;

/// An edit inside a macro's expansion expands that invocation in place. New text uses `\n`, and takes the file's line ends.
pub struct Rewriter<'t> {
    text: &'t Preprocessed,
    edits: Edits,
    spellings: Spellings,
    prepended: BString,
    /// The lines that go before and after a whole file.
    surroundings: Vec<(Arc<SourceFile>, [&'static str; 2])>,
    indent_unit: String,
    /// The expansions whose names would mean something else further down their function.
    redefined: HashSet<RegionId>,
}

pub struct RewrittenFile {
    pub original: Arc<SourceFile>,
    pub bytes: BString,
    pub is_changed: bool,
}

impl<'t> Rewriter<'t> {
    pub fn new(text: &'t Preprocessed) -> Self {
        let indent_unit = trivia::indent_unit(&text.files()[0].bytes);
        let redefined = branches::redefined_expansions(text);
        let (edits, spellings, prepended, surroundings) = Default::default();
        Rewriter { text, edits, spellings, prepended, surroundings, indent_unit, redefined }
    }

    /// Supersedes the edits inside `span`. Lines after the first are indented as the replaced code is. Preprocessor
    /// lines inside the span survive, and a conditional branch that was not taken gets an `#error`.
    pub fn replace(&mut self, span: Span, new: impl Into<BString>) {
        if span.start == span.end {
            return self.wrap(span, new, "");
        }
        self.edits.add(span, Change::Replace(new.into()));
    }

    /// Puts text around `span` and the edits in it. Of two wraps of one span, the later is outside.
    pub fn wrap(&mut self, span: Span, before: impl Into<BString>, after: impl Into<BString>) {
        let (mut before, mut after) = (before.into(), after.into());
        if span.start < span.end {
            return self.edits.add(self.with_macro_parentheses(span), Change::Wrap { before, after });
        }
        // Text for a point between tokens goes before the next one, or after the last.
        before.append(&mut after);
        if span.start < self.text.token_count() {
            self.edits.add(Span::of_token(span.start), Change::Wrap { before, after });
        } else if span.start == self.text.token_count() && span.start > 0 {
            self.edits.add(Span::of_token(span.start - 1), Change::Wrap { before: after, after: before });
        }
    }

    /// Puts whole lines at the top of the main file, after any opening comment.
    pub fn prepend(&mut self, lines: impl Into<BString>) {
        self.prepended.extend(lines.into().lines().flat_map(|line| [line, b"\n"].concat()));
    }

    /// Puts whole lines around everything in one of the user's files but its opening comment.
    pub fn surround(&mut self, file: &Arc<SourceFile>, before: &'static str, after: &'static str) {
        self.surroundings.push((file.clone(), [before, after]));
    }

    /// The span with the edits so far, as the user spelt it where that is possible, and else from its tokens. Lines end
    /// in `\n` and have lost the first line's indentation. Preprocessor lines and untaken branches are left out.
    pub fn text(&self, span: Span) -> BString {
        if self.text.tokens_in(span).is_empty() {
            return BString::default();
        }
        let spelt = self.text.spelt_run(span);
        let (region, run) = spelt.unwrap_or((self.text.enclosing(span), span));
        let whole = self.text.region(region);
        if let (None, Some(invocation)) = (spelt, &whole.origin.invocation)
            && whole.tokens == span
            && self.edits.within(span).next().is_none()
            && !self.redefined.contains(&region)
        {
            return BString::from(&**invocation);
        }
        let indentation = self.indentation(span);
        let mut renderer = Renderer::new(self, run, Purpose::Excerpt, Output::excerpt(&indentation));
        renderer.excerpt(region, run);
        trivia::dedent(renderer.finish().trim_ascii(), indentation.as_bytes())
    }

    /// One level of the main file's indentation: a tab or some spaces.
    pub fn indent_unit(&self) -> &str {
        &self.indent_unit
    }

    /// The main file, then each of the user's headers.
    pub fn finish(self) -> Vec<RewrittenFile> {
        self.files(false)
    }

    /// As [`Self::finish`], with `#line` in the changed files so that the user's code keeps its file name and lines.
    pub fn finish_numbered(self) -> Vec<RewrittenFile> {
        self.files(true)
    }

    fn files(&self, is_numbered: bool) -> Vec<RewrittenFile> {
        let inlined = headers::inlined(self.text, &self.edits);
        let refusals = Refusals::new(self.text, &self.edits);
        let purpose = Purpose::File { inlined: &inlined, refusals: &refusals };
        let rewrite = |file: &Arc<SourceFile>| {
            let mut bytes = self.file(file, purpose, false);
            let is_changed = bytes != file.bytes;
            if is_changed && is_numbered {
                bytes = self.file(file, purpose, true);
            }
            RewrittenFile { original: file.clone(), bytes, is_changed }
        };
        self.text.files().iter().filter(|file| !file.is_system).map(rewrite).collect()
    }

    fn file(&self, file: &Arc<SourceFile>, purpose: Purpose, is_numbered: bool) -> BString {
        let region = headers::regions_of(self.text, file).find(|&region| !purpose.is_inlined(region));
        let scope = region.map_or(Span::NONE, |region| self.text.region(region).tokens);
        let mut output = Output::file(file, is_numbered);
        let mut start = file.text_start();
        let surrounding = self.surroundings.iter().find(|(surrounded, _)| Arc::ptr_eq(surrounded, file));
        let [before, after] = surrounding.map_or(["", ""], |(_, lines)| *lines).map(str::as_bytes);
        let opening = if region == Some(RegionId::MAIN) { &self.prepended } else { before };
        if !opening.is_empty() {
            let top = trivia::after_opening_comment(file);
            output.source(&file.bytes[start..top]);
            output.lines(opening);
            start = top;
        }
        let mut renderer = Renderer::new(self, scope, purpose, output);
        let inclusion = region.and_then(|region| self.text.as_file(region)).or(self.text.inclusions_of(file).next());
        renderer.file(inclusion.expect("every listed file is included"), region, start);
        renderer.finish_with(after)
    }

    /// Widens an operand to the parentheses that its macro puts around it, so that the macro keeps its name.
    fn with_macro_parentheses(&self, span: Span) -> Span {
        let Some((_, whole)) = self.text.spelt_run(span) else { return span };
        let belongs_to_call_or_keyword = whole.start.checked_sub(1).is_some_and(|previous| {
            let word = self.text.token(previous);
            matches!(word, b")" | b"]") || self.text.kind(previous) == TokenKind::Identifier && word != b"return"
        });
        if belongs_to_call_or_keyword { span } else { whole }
    }
}
