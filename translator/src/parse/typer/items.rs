//! Types a file's items in order. Those of system headers wait until the user's code mentions a name that they declare.

use std::collections::{BTreeMap, HashMap, HashSet};

use lang_c::ast::ExternalDeclaration;

use super::declarators::Writes;
use super::scopes::{Scopes, Symbol};
use super::{Program, Typer, records, unknown};
use crate::diagnostic::Diagnostic;
use crate::parse::outline::{self, Item, ItemKind};
use crate::parse::syntax::{self, Failure, TokenMap};
use crate::parse::tokens::{DIRECTIVE, Tokens, single, span};
use crate::parse::{codes, failure};
use crate::program::{Span, Stmt, TypeKind};

#[derive(Default)]
pub struct SystemDeclarations<'t> {
    waiting: HashMap<&'t str, Vec<Item>>,
    mentioned: HashSet<&'t str>,
    typed: HashSet<u32>,
}

impl<'a, 't> Typer<'a, 't> {
    pub fn run(tokens: &'a Tokens<'t>, items: &[Item], lacks_header: bool) -> (Program, Vec<Diagnostic>) {
        let is_system = |item: &Item| tokens.text.is_system(item.span.start);
        let definitions = items.iter().filter(|item| matches!(item.kind, ItemKind::Definition(_)) && !is_system(item));
        let defined = definitions.flat_map(|&item| outline::declarator_names(tokens, item));
        let mut typer = Typer {
            tokens,
            program: Program::default(),
            diagnostics: Vec::new(),
            directives_read: HashSet::new(),
            map: TokenMap::default(),
            scopes: Scopes::new(),
            system: SystemDeclarations::default(),
            function_ids: HashMap::new(),
            linked_variables: HashMap::new(),
            defined_functions: defined.map(|name| tokens.word(name)).collect(),
            constants: HashMap::new(),
            typedef_alignments: HashMap::new(),
            packing: records::packing(tokens),
            function: None,
            declaration_start: 0,
            open_records: 0,
            writes: Writes::default(),
            lacks_declarations: lacks_header,
            is_invalid: false,
            undeclared: HashSet::new(),
        };
        for item in items {
            if is_system(item) { typer.set_aside(*item) } else { typer.user_item(*item) }
        }
        typer.retype_early_calls();
        (typer.program, typer.diagnostics)
    }

    fn user_item(&mut self, item: Item) {
        self.reach(item.span);
        self.is_invalid = false;
        self.undeclared.clear();
        self.directives_read.clear();
        self.writes = Writes::new(item.span);
        if item.kind == ItemKind::Directive {
            let directive = self.lone_directive(item.span.start);
            return self.program.globals.extend(directive);
        }
        self.note_file_scope_names(item);
        let mut directives = (item.span.start..item.span.end).filter(|&token| self.tokens.word(token) == DIRECTIVE);
        let is_made_function =
            self.tokens.text.files()[0].derivation.is_some() && item.span.end == self.tokens.all().end;
        let is_needed = directives.next().is_some() || is_made_function;
        match self.item(item).or_else(|failure| self.item_with_unknown_types(item).ok_or(failure)) {
            Ok(declaration) => {
                self.program.globals.extend(declaration);
                self.check_directives_were_read(item.span);
            }
            Err(failure) => {
                self.diagnostics.push(failure::in_item(self.tokens, item, &failure, is_needed));
                self.lacks_declarations = true;
                self.declare_opaque_typedefs(item);
            }
        }
    }

    fn item(&mut self, item: Item) -> Result<Option<Stmt>, Failure> {
        let (tree, map) = syntax::item(self.tokens, item, &|name| self.scopes.is_typedef(name))?;
        Ok(self.tree(&tree, map))
    }

    fn tree(&mut self, tree: &ExternalDeclaration, map: TokenMap) -> Option<Stmt> {
        self.map = map;
        match tree {
            ExternalDeclaration::Declaration(declaration) => return Some(self.declaration(declaration)),
            ExternalDeclaration::FunctionDefinition(definition) => self.definition(definition),
            ExternalDeclaration::StaticAssert(_) => {}
        }
        None
    }

    /// Tries again, taking each undeclared name that stands where only a type can for one.
    fn item_with_unknown_types(&mut self, item: Item) -> Option<Option<Stmt>> {
        let tokens = self.tokens;
        let mut guesses = BTreeMap::new();
        for token in failure::likely_type_names(tokens, item) {
            if self.scopes.symbol(tokens.word(token)).is_none() {
                guesses.entry(tokens.word(token)).or_insert(token);
            }
        }
        if guesses.is_empty() || failure::cpp_construct(tokens, item.span).is_some() {
            return None;
        }
        let (tree, map) =
            syntax::item(tokens, item, &|name| self.scopes.is_typedef(name) || guesses.contains_key(name)).ok()?;
        for (name, token) in guesses {
            self.scopes.declare(name, Symbol::Typedef(TypeKind::Opaque(name.into()).into()));
            if !self.lacks_declarations {
                self.is_invalid = true;
                let error = codes::UNDECLARED_NAME
                    .error(tokens.locate(single(token)), format!("the type `{name}` is not declared"));
                self.diagnostics.push(error.help("include its header, or pass the `-I` and `-D` flags of your build"));
            }
        }
        Some(self.tree(&tree, map))
    }

    fn declare_opaque_typedefs(&mut self, item: Item) {
        if item.is_typedef(self.tokens) {
            for name in outline::declarator_names(self.tokens, item) {
                self.scopes.declare(self.tokens.word(name), Symbol::Typedef(unknown()));
            }
        }
    }

    fn check_directives_were_read(&mut self, range: Span) {
        let tokens = self.tokens;
        for token in (range.start..range.end).filter(|&token| tokens.word(token) == DIRECTIVE) {
            if !self.directives_read.contains(&token) {
                let message = "a directive cannot stand inside a declaration or an expression";
                self.diagnostics
                    .push(codes::MISPLACED_DIRECTIVE.error(tokens.locate(span(token, tokens.after(token))), message));
            }
        }
    }

    fn set_aside(&mut self, item: Item) {
        if item.kind == ItemKind::Directive {
            return;
        }
        let tokens = self.tokens;
        let names = outline::all_names(tokens, item);
        for &name in &names {
            self.system.waiting.entry(tokens.word(name)).or_default().push(item);
        }
        // It may complete a struct that is already in use.
        if names.iter().any(|&name| self.system.mentioned.contains(tokens.word(name))) {
            self.reach(item.head());
        }
    }

    /// Types the system declarations that `range` needs, directly or through each other.
    fn reach(&mut self, range: Span) {
        let mut needed = Vec::new();
        let mut unread = vec![range];
        while let Some(range) = unread.pop() {
            for name in (range.start..range.end).filter_map(|token| self.tokens.name(token)) {
                self.system.mentioned.insert(name);
                for item in self.system.waiting.remove(name).unwrap_or_default() {
                    if self.system.typed.insert(item.span.start) {
                        needed.push(item);
                        unread.push(item.head());
                    }
                }
            }
        }
        needed.sort_by_key(|item| item.span);
        let reported = self.diagnostics.len();
        for item in needed {
            if self.item(item).is_err() {
                self.lacks_declarations = true;
                self.declare_opaque_typedefs(item);
            }
        }
        self.diagnostics.truncate(reported);
    }
}
