//! The C preprocessor, which remembers where each token came from.
//!
//! Beside the tokens it keeps a tree of the regions that made them (included files, macro expansions and substituted
//! arguments; see `origin`), and an outline of the preprocessor lines in the user's files (see `outline`).

mod borrowed;
mod builtin;
pub mod codes;
mod condition;
mod conditional;
mod definition;
mod directive;
mod expand;
mod include;
pub(crate) mod lex;
pub(crate) mod origin;
pub(crate) mod outline;
mod pragma;
mod state;
mod substitute;
#[cfg(test)]
pub(crate) mod tests;
pub(crate) mod token;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::diagnostic::Diagnostic;
use crate::source::SourceFile;
pub use borrowed::BorrowedTokens;
use origin::{Region, RegionId};
use outline::Inclusion;
use token::{Extent, Symbols, Token};

/// The value of `_OPENACC`: version 3.3.
pub const OPENACC_VERSION: &str = "202211";

/// The library reads files only through this.
pub trait FileReader: Sync {
    fn read(&self, path: &Path) -> std::io::Result<Vec<u8>>;
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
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

#[derive(Debug, Clone, PartialEq, Eq)]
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

    pub fn of_token(token: u32) -> Span {
        Span { start: token, end: token + 1 }
    }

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
#[derive(Debug, Default)]
pub struct Preprocessed {
    files: Vec<Arc<SourceFile>>,
    symbols: Symbols,
    tokens: Vec<Token>,
    /// The innermost region of each token.
    owners: Vec<RegionId>,
    regions: Vec<Region>,
    inclusions: Vec<Inclusion>,
    /// Argument text that one of the user's macros stringizes or pastes.
    quoted: Vec<Extent>,
    pub borrowed: BorrowedTokens,
}

/// Preprocesses `bytes`, the content of the file at `path`. `_OPENACC` and `<openacc.h>` are provided.
pub fn preprocess(
    path: &Path,
    bytes: Vec<u8>,
    options: &Options,
    reader: &dyn FileReader,
    diagnostics: &mut Vec<Diagnostic>,
) -> Preprocessed {
    preprocess_file(SourceFile::new(path, bytes, false), options, reader, diagnostics)
}

pub(crate) fn preprocess_file(
    main: SourceFile,
    options: &Options,
    reader: &dyn FileReader,
    diagnostics: &mut Vec<Diagnostic>,
) -> Preprocessed {
    state::Preprocessor::new(main, options, reader, diagnostics).run()
}

impl Preprocessed {
    /// The main file, then every file that it includes, but for the built-in `<openacc.h>`.
    pub fn files(&self) -> &[Arc<SourceFile>] {
        &self.files
    }

    /// Each word after `define` in the user's files, in branches that were not taken too, since the user may rebuild
    /// with other flags.
    pub fn user_macro_names(&self) -> impl Iterator<Item = &[u8]> {
        self.files.iter().filter(|file| !file.is_system).flat_map(|file| {
            let words = file.bytes.split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_');
            let words = words.filter(|word| !word.is_empty());
            words.clone().zip(words.skip(1)).filter(|(word, _)| *word == b"define").map(|(_, name)| name)
        })
    }

    pub fn token_count(&self) -> u32 {
        self.tokens.len() as u32
    }

    pub fn kind(&self, token: u32) -> TokenKind {
        self.borrowed.get(token).map_or_else(|| self.tokens[token as usize].kind, |borrowed| borrowed.kind)
    }

    pub fn token(&self, token: u32) -> &[u8] {
        let own = || self.symbols.text(self.tokens[token as usize].symbol);
        self.borrowed.get(token).map_or_else(own, |borrowed| &borrowed.text)
    }

    /// True if the token stands in a system header, and not just in one of its macros that the user invoked.
    pub fn is_system(&self, token: u32) -> bool {
        self.owners.get(token as usize).is_some_and(|&owner| self.region(owner).is_system)
    }

    /// True if a macro from the user's files or the command line makes any of these tokens.
    pub fn uses_user_macro(&self, span: Span) -> bool {
        self.tokens_in(span).iter().any(|token| token.is_from_user_macro)
    }

    /// The span for a message: its spelling, or else its tokens, on one line.
    pub fn quote(&self, span: Span) -> String {
        let text = match self.spelling(span).or_else(|| self.borrowed.locate(span)) {
            Some(location) => lex::on_one_line(location.bytes()),
            None => self.symbols.join(self.tokens_in(span)),
        };
        String::from_utf8_lossy(&text).into_owned()
    }

    /// None for [`Span::NONE`].
    pub(crate) fn tokens_in(&self, span: Span) -> &[Token] {
        self.tokens.get(span.start as usize..span.end as usize).unwrap_or_default()
    }
}
