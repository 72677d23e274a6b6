//! The C preprocessor, which remembers where each token came from.

pub mod codes;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::diagnostic::Diagnostic;
use crate::source::{Location, SourceFile};

/// The library reads files only through this.
pub trait FileReader: Sync {
    fn read(&self, path: &Path) -> std::io::Result<Vec<u8>>;
}

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The `#define` lines that the system's compiler predefines.
    pub predefined: String,
    /// `-D` and `-U`, in order.
    pub macros: Vec<MacroOption>,
    /// `-iquote`.
    pub quote_dirs: Vec<PathBuf>,
    /// `-I`.
    pub include_dirs: Vec<PathBuf>,
    pub system_dirs: Vec<PathBuf>,
    /// `-include`.
    pub forced_includes: Vec<PathBuf>,
}

#[derive(Debug, Clone)]
pub enum MacroOption {
    /// `NAME`, `NAME=VALUE` or `NAME(ARGS)=VALUE`.
    Define(String),
    Undefine(String),
}

/// A range of a [`Preprocessed`]'s tokens.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The span of what a pass made.
    pub const NONE: Span = Span { start: u32::MAX, end: u32::MAX };

    pub fn contains(self, inner: Span) -> bool {
        self != Span::NONE && inner != Span::NONE && self.start <= inner.start && inner.end <= self.end
    }

    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TokenKind {
    Identifier,
    Number,
    Character,
    String,
    Punctuator,
    /// `#pragma acc`, from a line or from `_Pragma`. The directive's tokens follow, with their macros expanded.
    DirectiveStart,
    DirectiveEnd,
    /// Any other pragma, whole; its text is what follows `#pragma`.
    Pragma,
}

/// A file's tokens after preprocessing.
#[derive(Debug)]
pub struct Preprocessed {}

/// Preprocesses `bytes`, the content of the file at `path`. `_OPENACC` and `<openacc.h>` are provided.
pub fn preprocess(
    path: &Path,
    bytes: Vec<u8>,
    options: &Options,
    reader: &dyn FileReader,
    diagnostics: &mut Vec<Diagnostic>,
) -> Preprocessed {
    todo!()
}

impl Preprocessed {
    /// The main file, then every file that it includes.
    pub fn files(&self) -> &[Arc<SourceFile>] {
        todo!()
    }

    pub fn token_count(&self) -> u32 {
        todo!()
    }

    pub fn kind(&self, token: u32) -> TokenKind {
        todo!()
    }

    pub fn token(&self, token: u32) -> &[u8] {
        todo!()
    }

    /// True if the token stands in a system header, and not just in one of its macros that the user invoked.
    pub fn is_system(&self, token: u32) -> bool {
        todo!()
    }

    /// Where the user sees these tokens: their own text, or else the macro invocations that make them.
    pub fn locate(&self, span: Span) -> Location {
        todo!()
    }

    /// The text that expands to exactly these tokens, if there is one: plain text, whole macro invocations, or a part
    /// of one macro argument. Parentheses that a macro puts around the whole span do not count: with
    /// `#define N (4 + 1)`, the span of `4 + 1` is spelt `N`.
    pub fn spelling(&self, span: Span) -> Option<Location> {
        todo!()
    }

    /// The span for a message: its spelling, or else its tokens, on one line.
    pub fn quote(&self, span: Span) -> String {
        todo!()
    }

    /// True if a macro from the user's files or the command line makes any of these tokens.
    pub fn uses_user_macro(&self, span: Span) -> bool {
        todo!()
    }
}
