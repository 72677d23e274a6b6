//! Finds headers, and keeps the stack of open files.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use accport_runtime::OPENACC_H;
use bstr::ByteSlice;

use super::conditional::OpenConditional;
use super::lex::{Lexeme, Lexer};
use super::origin::{Origin, RegionKind};
use super::outline::{Inclusion, InclusionId};
use super::state::{Preprocessor, Result};
use super::token::{Extent, Symbol, Symbols, Token};
use super::{FileReader, Options, TokenKind, codes};
use crate::source::SourceFile;

const MAX_INCLUDE_DEPTH: usize = 200;
const MAX_INCLUSIONS: usize = 100_000;

pub struct OpenFile {
    pub id: InclusionId,
    pub source: Arc<SourceFile>,
    pub position: usize,
    /// The start of the logical line, while no token of it has been read.
    pub fresh_line: Option<usize>,
    pub conditionals: Vec<OpenConditional>,
    /// How many tokens and directives have stood outside all conditionals.
    pub unconditional_count: usize,
    /// The macro of an `#ifndef` that may prove to enclose the whole file.
    pub guard: Option<Symbol>,
    /// An offset and the number of its line, which `#line` may have set.
    pub known_line: (usize, usize),
    /// The string literal that `#line` gave as the file's name.
    pub presumed_name: Option<Symbol>,
    unclosed_comment: Option<usize>,
    /// The index of the search directory that it was found in.
    directory: Option<usize>,
}

pub struct Headers<'a> {
    reader: &'a dyn FileReader,
    /// The search path, each directory with whether it is the system's.
    directories: Vec<(&'a Path, bool)>,
    /// Where the search for `<name>` starts.
    first_angled: usize,
    by_path: HashMap<PathBuf, Option<Arc<SourceFile>>>,
    /// The files that add nothing when read again: while their guard is defined or, with `#pragma once`, ever.
    guarded: Vec<(Arc<SourceFile>, Option<Symbol>)>,
}

pub struct HeaderName {
    pub path: PathBuf,
    pub is_angled: bool,
    pub extent: Extent,
}

type Found = (Arc<SourceFile>, Option<usize>);

impl OpenFile {
    pub fn new(id: InclusionId, source: Arc<SourceFile>, directory: Option<usize>) -> Self {
        let position = source.text_start();
        OpenFile {
            id,
            source,
            position,
            fresh_line: Some(position),
            conditionals: Vec::new(),
            unconditional_count: 0,
            guard: None,
            known_line: (0, 1),
            presumed_name: None,
            unclosed_comment: None,
            directory,
        }
    }

    /// Lexes on from the present position.
    pub fn lex<'a, T>(&'a mut self, step: impl FnOnce(&mut Lexer<'a>) -> T) -> T {
        let mut lexer = Lexer::new(&self.source.bytes, self.position);
        let result = step(&mut lexer);
        self.position = lexer.position;
        if lexer.unclosed_comment.is_some() {
            self.unclosed_comment = lexer.unclosed_comment;
        }
        result
    }

    /// The next token on the line.
    pub fn token(&mut self, symbols: &mut Symbols) -> Option<Token> {
        let id = self.id;
        let Lexeme { kind, text, range, is_spaced } = self.lex(Lexer::token)?;
        Some(Token { is_spaced, ..Token::new(kind, symbols.intern(&text), Extent::new(id, range)) })
    }

    /// Goes to the start of the next line. False if there is none.
    pub fn next_line(&mut self) -> bool {
        let has_line = self.lex(Lexer::next_line);
        self.fresh_line = Some(self.position);
        has_line
    }
}

impl<'a> Headers<'a> {
    pub fn new(main: &Arc<SourceFile>, options: &'a Options, reader: &'a dyn FileReader) -> Self {
        let mut directories: Vec<_> = options.quote_dirs.iter().map(|path| (path.as_path(), false)).collect();
        let first_angled = directories.len();
        // As in GCC, `-I` neither moves a system directory nor makes it the user's.
        let user = options.include_dirs.iter().filter(|path| !options.system_dirs.contains(path));
        directories.extend(user.map(|path| (path.as_path(), false)));
        directories.extend(options.system_dirs.iter().map(|path| (path.as_path(), true)));
        let by_path = HashMap::from([(main.path.clone(), Some(main.clone()))]);
        Headers { reader, directories, first_angled, by_path, guarded: Vec::new() }
    }

    pub fn read_only_once(&mut self, file: &Arc<SourceFile>) {
        self.guarded.push((file.clone(), None));
    }
}

impl Preprocessor<'_> {
    /// Reads the rest of an `#include` line.
    pub fn read_header_name(&mut self, directive: Token) -> Result<HeaderName> {
        let id = self.file.id;
        if let Some(Lexeme { text, range, .. }) = self.file.lex(Lexer::header_name) {
            return Ok(header_name(&text, Extent::new(id, range)));
        }
        let tokens = self.rest_of_line();
        let extent = directive.extent.to(tokens.last().unwrap_or(&directive).extent);
        let tokens = self.expand_tokens(&tokens)?;
        self.header_name_from(&tokens, extent)
    }

    pub fn header_name_from(&self, tokens: &[Token], extent: Extent) -> Result<HeaderName> {
        match tokens {
            [name, ..] if name.kind == TokenKind::String => Ok(header_name(self.text(*name), extent)),
            [open, _, .., close] if open.is(b'<') && close.is(b'>') => {
                let text: Vec<u8> = tokens.iter().flat_map(|&token| self.text(token)).copied().collect();
                Ok(header_name(&text, extent))
            }
            _ => Err(self.error(&codes::BAD_PREPROCESSOR_LINE, extent, "expected `\"FILE\"` or `<FILE>`")),
        }
    }

    /// Opens the header, unless its guard shows that it would add nothing. `line` is the `#include` line.
    pub fn include(&mut self, name: &HeaderName, is_next: bool, line: Extent) -> Result<()> {
        let Some((file, directory)) = self.find_header(name, is_next)? else {
            let message = format!("cannot find the header `{}`", name.path.display());
            if crate::cuda::is_header(&name.path) {
                let warning = codes::CUDA_LIBRARY.warning(self.output.location(name.extent), message);
                self.diagnostics.push(warning.note("the directives are translated without it"));
                return Ok(());
            }
            let error = self.error(&codes::MISSING_HEADER, name.extent, message);
            return Err(Box::new(error.help("name its directory with `-I`")));
        };
        // Contents are compared because one file may have many paths.
        let mut guards = self.headers.guarded.iter().filter(|(guarded, _)| guarded.bytes == file.bytes);
        if guards.any(|(_, guard)| guard.is_none_or(|guard| self.macros.is_defined(guard))) {
            return Ok(());
        }
        self.enter_file(file, directory, line)
    }

    /// As with GCC's `-include`, the working directory is searched first.
    pub fn force_include(&mut self, path: &Path) -> Result<()> {
        let extent = Extent::new(InclusionId::MAIN, self.file.position..self.file.position);
        match self.read_header(path.to_owned(), false, extent)? {
            Some(file) => self.enter_file(file, None, extent),
            None => self.include(&HeaderName { path: path.to_owned(), is_angled: false, extent }, false, extent),
        }
    }

    pub fn find_header(&mut self, name: &HeaderName, is_next: bool) -> Result<Option<Found>> {
        if name.path == Path::new("openacc.h") {
            let path = PathBuf::from("<accport>/openacc.h");
            return Ok(Some((Arc::new(SourceFile::new(path, OPENACC_H, true)), None)));
        }
        let in_system = self.file.source.is_system;
        let first = match self.file.directory {
            Some(directory) if is_next => directory + 1,
            _ if name.is_angled => self.headers.first_angled,
            _ => 0,
        };
        if name.path.is_absolute() || !name.is_angled && !is_next {
            let beside = self.file.source.path.parent().unwrap_or(Path::new("")).join(&name.path);
            if let Some(file) = self.read_header(beside, in_system, name.extent)? {
                return Ok(Some((file, None)));
            }
        }
        for index in first..self.headers.directories.len() {
            let (directory, is_system) = self.headers.directories[index];
            if let Some(file) = self.read_header(directory.join(&name.path), is_system || in_system, name.extent)? {
                return Ok(Some((file, Some(index))));
            }
        }
        Ok(None)
    }

    pub fn enter_file(&mut self, file: Arc<SourceFile>, directory: Option<usize>, line: Extent) -> Result<()> {
        if self.includers.len() == MAX_INCLUDE_DEPTH {
            let message = format!("`#include` is nested more than {MAX_INCLUDE_DEPTH} deep");
            let error = self.error(&codes::PREPROCESSOR_LIMIT, line, message);
            return Err(Box::new(error.help("a header that includes itself needs an include guard")));
        }
        if self.output.inclusions.len() == MAX_INCLUSIONS {
            let message = format!("files are included more than {MAX_INCLUSIONS} times");
            return Err(self.error(&codes::PREPROCESSOR_LIMIT, line, message));
        }
        let is_on_disk = self.headers.by_path.contains_key(&file.path);
        if is_on_disk && !self.output.files.iter().any(|known| Arc::ptr_eq(known, &file)) {
            self.output.files.push(file.clone());
        }
        let id = InclusionId(self.output.inclusions.len() as u32);
        self.output.inclusions.push(Inclusion { file: file.clone(), lines: Vec::new(), conditionals: Vec::new() });
        self.includers.push(std::mem::replace(&mut self.file, OpenFile::new(id, file, directory)));
        self.open_region(Origin::new(RegionKind::File(id), Some(line)), None);
        self.check_encoding()
    }

    /// Goes back to the file that included this one. False if there is none.
    pub fn leave_file(&mut self) -> bool {
        if let Some(start) = self.file.unclosed_comment {
            let extent = Extent::new(self.file.id, start..start + 2);
            self.diagnostics.push(*self.error(&codes::UNTERMINATED, extent, "this comment has no `*/`"));
        } else if let Some(open) = self.file.conditionals.last() {
            self.diagnostics.push(*self.error(&codes::UNTERMINATED, open.keyword, "this conditional has no `#endif`"));
        }
        if let (Some(guard), 1) = (self.file.guard, self.file.unconditional_count) {
            self.headers.guarded.push((self.file.source.clone(), Some(guard)));
        }
        let Some(includer) = self.includers.pop() else { return false };
        self.file = includer;
        self.close_region();
        true
    }

    pub fn check_encoding(&self) -> Result<()> {
        let bytes = &self.file.source.bytes;
        let is_lone = |&at: &usize| !matches!(bytes.get(at + 1), None | Some(b'\r' | b'\n'));
        let mut offset = 0;
        let (code, problem) = match bytes[..] {
            [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [0, 1..=0xFF, 0, ..] | [1..=0xFF, 0, 1..=0xFF, 0, ..] => {
                (&codes::SOURCE_ENCODING, "is in UTF-16 or UTF-32; save it as UTF-8")
            }
            _ if bytes[..bytes.len().min(16)].contains(&0) => (&codes::SOURCE_ENCODING, "is binary data, not C text"),
            _ if u32::try_from(bytes.len()).is_err() => (&codes::PREPROCESSOR_LIMIT, "is larger than 4 GiB"),
            _ => {
                let Some(lone) = bytes.find_iter("\r").find(is_lone) else { return Ok(()) };
                offset = lone;
                (&codes::SOURCE_ENCODING, "ends a line with a lone carriage return; save it with LF or CRLF line ends")
            }
        };
        let message = format!("`{}` {problem}", self.file.source.path.display());
        Err(self.error(code, Extent::new(self.file.id, offset..offset), message))
    }

    fn read_header(&mut self, path: PathBuf, is_system: bool, extent: Extent) -> Result<Option<Arc<SourceFile>>> {
        if let Some(known) = self.headers.by_path.get(&path) {
            return Ok(known.clone());
        }
        let file = match self.headers.reader.read(&path) {
            Ok(bytes) => {
                let is_same =
                    |file: &&Arc<SourceFile>| file.bytes == bytes && normalised(&file.path) == normalised(&path);
                let known = self.output.files.iter().find(is_same).cloned();
                known.or_else(|| Some(Arc::new(SourceFile::new(path.clone(), bytes, is_system))))
            }
            Err(error) => match error.kind() {
                ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory => None,
                _ => {
                    let message = format!("cannot read the header `{}`: {error}", path.display());
                    return Err(self.error(&codes::MISSING_HEADER, extent, message));
                }
            },
        };
        self.headers.by_path.insert(path, file.clone());
        Ok(file)
    }
}

/// The path without `.` and `name/..`. A symbolic link may make it name another file.
fn normalised(path: &Path) -> Vec<Component<'_>> {
    let mut components = Vec::new();
    for component in path.components() {
        match (components.last(), component) {
            (_, Component::CurDir) => {}
            (Some(Component::Normal(_)), Component::ParentDir) => _ = components.pop(),
            _ => components.push(component),
        }
    }
    components
}

/// `text` has its delimiters.
fn header_name(text: &[u8], extent: Extent) -> HeaderName {
    HeaderName { path: text[1..text.len() - 1].to_path_lossy().into_owned(), is_angled: text[0] == b'<', extent }
}
