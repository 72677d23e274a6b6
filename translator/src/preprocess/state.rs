//! The preprocessor's state, and the loop that turns its stream of items into tokens and regions.

use std::sync::Arc;

use super::codes;
use super::definition::Macros;
use super::include::{Headers, OpenFile};
use super::origin::{Origin, Region, RegionId, RegionKind};
use super::outline::{Inclusion, InclusionId};
use super::token::{Extent, Symbol, Token};
use super::{FileReader, MacroOption, OPENACC_VERSION, Options, Preprocessed, Span, TokenKind};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::SourceFile;

/// An error that ends the directive it is in or, if it is a limit, the whole run.
pub type Result<T> = std::result::Result<T, Box<Diagnostic>>;

const MAX_REGION_DEPTH: usize = 1000;

pub struct Preprocessor<'a> {
    pub output: Preprocessed,
    pub diagnostics: &'a mut Vec<Diagnostic>,
    pub options: &'a Options,
    pub headers: Headers<'a>,
    pub macros: Macros,
    /// The file being read, and those that wait for it.
    pub file: OpenFile,
    pub includers: Vec<OpenFile>,
    /// What is read before the file goes on, last item first.
    pub pending: Vec<Item>,
    /// What the brackets in the stream stand for.
    pub origins: Vec<Origin>,
    /// The macro name in running text that started the present expansion.
    pub invoked_at: Extent,
    /// How many token lists are being expanded in isolation, one inside the other.
    pub isolation_depth: usize,
    /// The size of what macros have made: since the last token that was read from a file, and in all.
    pub expansion_size: usize,
    pub total_expansion_size: usize,
    /// The next value of `__COUNTER__`.
    pub counter: u32,
    /// How many tokens and pragmas the files have given, before expansion.
    pub tokens_read: usize,
    /// The regions that the next token falls in, outermost first, each with its bracket.
    open_regions: Vec<(RegionId, Option<OriginId>)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct OriginId(pub usize);

/// An element of the stream that macros are expanded in.
#[derive(Debug, Clone, Copy)]
pub enum Item {
    Token(Token),
    /// Brackets around an expansion or an argument. They travel with the tokens and end up as regions.
    Open {
        origin: OriginId,
        is_spaced: bool,
    },
    Close(OriginId),
    /// The end of a macro's expansion, after which the macro may expand again.
    Enable(Symbol),
    /// The end of a file, or of a list that is expanded in isolation.
    End,
}

impl Item {
    pub fn token(&self) -> Option<Token> {
        if let Item::Token(token) = self { Some(*token) } else { None }
    }
}

impl<'a> Preprocessor<'a> {
    pub fn new(
        main: SourceFile,
        options: &'a Options,
        reader: &'a dyn FileReader,
        diagnostics: &'a mut Vec<Diagnostic>,
    ) -> Self {
        let main = Arc::new(main);
        let inclusions = vec![Inclusion { file: main.clone(), lines: Vec::new(), conditionals: Vec::new() }];
        Preprocessor {
            output: Preprocessed { files: vec![main.clone()], inclusions, ..Preprocessed::default() },
            diagnostics,
            options,
            headers: Headers::new(&main, options, reader),
            macros: Macros::default(),
            file: OpenFile::new(InclusionId::MAIN, main, None),
            includers: Vec::new(),
            pending: Vec::new(),
            origins: Vec::new(),
            invoked_at: Extent::new(InclusionId::MAIN, 0..0),
            isolation_depth: 0,
            expansion_size: 0,
            total_expansion_size: 0,
            counter: 0,
            tokens_read: 0,
            open_regions: Vec::new(),
        }
    }

    pub fn run(mut self) -> Preprocessed {
        self.open_region(Origin::new(RegionKind::File(InclusionId::MAIN), None), None);
        if let Err(error) = self.read_all() {
            self.diagnostics.push(*error);
        }
        while !self.open_regions.is_empty() {
            self.close_region();
        }
        self.warn_of_hidden_directives();
        self.output
    }

    pub fn error(&self, code: &'static Code, extent: Extent, message: impl Into<String>) -> Box<Diagnostic> {
        Box::new(code.error(self.output.location(extent), message))
    }

    /// Where the user sees a token that is being expanded.
    pub fn place(&self, token: Token) -> Extent {
        if token.is_written { token.extent } else { self.invoked_at }
    }

    /// Reports an error and carries on, unless it is one that must end the run.
    pub fn recover<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error) if !std::ptr::eq(error.code, &codes::PREPROCESSOR_LIMIT) => {
                self.diagnostics.push(*error);
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    pub fn text(&self, token: Token) -> &[u8] {
        self.output.symbols.text(token.symbol)
    }

    /// The token's text, for a message.
    pub fn show(&self, token: Token) -> String {
        String::from_utf8_lossy(self.text(token)).into_owned()
    }

    pub fn intern(&mut self, text: impl AsRef<[u8]>) -> Symbol {
        self.output.symbols.intern(text.as_ref())
    }

    pub fn open_region(&mut self, origin: Origin, bracket: Option<OriginId>) {
        let start = self.output.token_count();
        let parent = self.open_regions.last().map(|&(region, _)| region);
        self.open_regions.push((RegionId(self.output.regions.len() as u32), bracket));
        let is_system = self.file.source.is_system;
        self.output.regions.push(Region { origin, tokens: Span { start, end: start }, parent, is_system });
    }

    pub fn close_region(&mut self) {
        let Some((id, bracket)) = self.open_regions.pop() else { return };
        let end = self.output.token_count();
        let region = &mut self.output.regions[id.0 as usize];
        region.tokens.end = end;
        if let Some(bracket) = bracket {
            // The expansion may have taken more text since it was opened.
            region.origin = self.origins[bracket.0].clone();
        }
        if region.tokens.start == end && id != RegionId::MAIN {
            self.output.regions.truncate(id.0 as usize);
        }
    }

    fn read_all(&mut self) -> Result<()> {
        self.check_encoding()?;
        let predefined = format!("{}\n#define _OPENACC {OPENACC_VERSION}\n", self.options.predefined);
        self.read_made_up("<built-in>", predefined, true)?;
        self.define_builtins();
        for option in &self.options.macros {
            let line = match option {
                MacroOption::Define(text) => {
                    let (name, value) = text.split_once('=').unwrap_or((text, "1"));
                    format!("#define {name} {value}")
                }
                MacroOption::Undefine(name) => format!("#undef {name}"),
            };
            self.read_made_up("<command line>", line.lines().next().unwrap_or_default().to_owned(), false)?;
        }
        for path in &self.options.forced_includes {
            let included = self.force_include(path);
            if self.recover(included)?.is_some() {
                self.read_included()?;
            }
        }
        loop {
            self.read_to_end_of_file()?;
            if !self.leave_file() {
                return Ok(());
            }
        }
    }

    fn read_made_up(&mut self, name: &str, text: String, is_system: bool) -> Result<()> {
        let source = SourceFile::new(name, text.into_bytes(), is_system);
        self.enter_file(Arc::new(source), None, Extent::new(InclusionId::MAIN, 0..0))?;
        self.read_included()
    }

    /// Reads until the main file is the only one open.
    fn read_included(&mut self) -> Result<()> {
        while !self.includers.is_empty() {
            self.read_to_end_of_file()?;
            self.leave_file();
        }
        Ok(())
    }

    fn read_to_end_of_file(&mut self) -> Result<()> {
        loop {
            match self.next_expanded()? {
                Item::Token(token) => self.emit(token),
                Item::Open { .. } if self.open_regions.len() == MAX_REGION_DEPTH => return Err(self.too_deep()),
                Item::Open { origin, .. } => self.open_region(self.origins[origin.0].clone(), Some(origin)),
                // A bracket has no partner if a macro's argument list cut them apart.
                Item::Close(origin) if self.open_regions.last().is_some_and(|open| open.1 == Some(origin)) => {
                    self.close_region();
                }
                Item::Close(_) | Item::Enable(_) => {}
                Item::End => return Ok(()),
            }
        }
    }

    fn emit(&mut self, token: Token) {
        if matches!(token.kind, TokenKind::Punctuator)
            && let [.., _, _] | [b'"' | b'\''] = self.text(token)
            && let Some(&quote) = self.text(token).iter().find(|byte| matches!(byte, b'"' | b'\''))
        {
            let message = format!("this `{}` is not closed on its line", quote as char);
            self.diagnostics.push(*self.error(&codes::UNTERMINATED, self.place(token), message));
        }
        self.output.tokens.push(token);
        self.output.owners.push(self.open_regions.last().map_or(RegionId::MAIN, |&(region, _)| region));
    }
}
