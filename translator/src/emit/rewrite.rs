//! Edits the user's files by token, and keeps every byte that no edit touches.

use std::sync::Arc;

use bstr::BString;

use crate::preprocess::{Preprocessed, Span};
use crate::source::SourceFile;

/// An edit inside a macro's expansion expands that invocation in place. New text uses `\n`, and takes the file's line ends.
pub struct Rewriter<'t> {
    text: &'t Preprocessed,
}

pub struct RewrittenFile {
    pub original: Arc<SourceFile>,
    pub bytes: BString,
    pub is_changed: bool,
}

impl<'t> Rewriter<'t> {
    pub fn new(text: &'t Preprocessed) -> Self {
        todo!()
    }

    /// Supersedes the edits inside `span`. Lines after the first are indented as the replaced code is. Preprocessor
    /// lines inside the span survive, and a conditional branch that was not taken gets an `#error`.
    pub fn replace(&mut self, span: Span, new: impl Into<BString>) {
        todo!()
    }

    /// Puts text around `span` and the edits in it. Of two wraps of one span, the later is outside.
    pub fn wrap(&mut self, span: Span, before: impl Into<BString>, after: impl Into<BString>) {
        todo!()
    }

    /// Puts whole lines at the top of the main file, after any opening comment.
    pub fn prepend(&mut self, lines: impl Into<BString>) {
        todo!()
    }

    /// The span with the edits so far, as the user spelt it where that is possible, and else from its tokens. Lines end
    /// in `\n` and have lost the first line's indentation. Preprocessor lines and untaken branches are left out.
    pub fn text(&self, span: Span) -> BString {
        todo!()
    }

    /// The comments and blank lines (as empty strings) on the lines between the previous token and the span.
    pub fn lines_before(&self, span: Span) -> Vec<BString> {
        todo!()
    }

    /// The comment that follows the span on its last line.
    pub fn comment_after(&self, span: Span) -> Option<BString> {
        todo!()
    }

    /// The white space that starts the span's first line of C.
    pub fn indentation(&self, span: Span) -> String {
        todo!()
    }

    /// The main file, then each of the user's headers.
    pub fn finish(self) -> Vec<RewrittenFile> {
        todo!()
    }
}
