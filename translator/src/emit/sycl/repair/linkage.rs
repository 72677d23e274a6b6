//! Keeps the symbols that C gives to functions and variables, so that the port links with files that stay C.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use bstr::{BString, ByteSlice};

use super::{Repair, is_in_header};
use crate::emit::c::cat;
use crate::program::{Declarator, Entity, FunctionId, LinkedDeclarator, Span, Storage, Var};

impl Repair<'_, '_> {
    pub(super) fn linkage(&mut self) {
        let mut declarators: Vec<Vec<&LinkedDeclarator>> = Vec::new();
        let mut positions = HashMap::new();
        for declarator in &self.unit.syntax.linked {
            let position = *positions.entry(&declarator.entity).or_insert(declarators.len());
            declarators.resize_with(declarators.len().max(position + 1), Vec::new);
            declarators[position].push(declarator);
        }
        let is_shared = !self.is_whole_program();
        let mut prefixes = BTreeMap::new();
        for all in &declarators {
            match &all[0].entity {
                Entity::Function(id) if is_shared => self.function_linkage(*id, all[0], &mut prefixes),
                Entity::Function(_) => {}
                Entity::Variable(var) => self.variable_linkage(var, all, is_shared, &mut prefixes),
            }
        }
        for (start, prefix) in prefixes {
            match self.word(start) {
                b"extern" => self.rewriter.replace(Span::of_token(start), prefix),
                _ => self.before(Span::of_token(start), cat![prefix, " "]),
            }
        }
        for (start, lines) in std::mem::take(&mut self.preambles) {
            self.lines_before(start, lines);
        }
        if is_shared {
            self.guard_headers();
        }
    }

    /// True if no other file can take part in the program, or none that could notice C++ linkage.
    pub(super) fn is_whole_program(&self) -> bool {
        let unit = self.unit;
        let defined = unit.syntax.linked.iter().filter(|declarator| declarator.is_definition || !declarator.is_extern);
        let variables: HashSet<_> = defined.map(|declarator| &declarator.entity).collect();
        let is_here = |entity: &Entity| match entity {
            Entity::Function(id) => unit[*id].own_body().is_some() || self.is_from_library(*id),
            Entity::Variable(_) => variables.contains(entity),
        };
        let has_main = unit.functions.iter().any(|function| function.name == "main" && function.body.is_some());
        unit.syntax.is_bare_loop
            || (has_main
                && unit.links.lent.is_empty()
                && unit.syntax.linked.iter().all(|declarator| is_here(&declarator.entity)))
    }

    /// Puts lines before a declaration, and before any `extern "C"` that it gets.
    pub(super) fn before_declaration(&mut self, start: u32, lines: impl Into<BString>) {
        self.preambles.push((start, lines.into()));
    }

    /// Later declarations take their linkage from the first.
    fn function_linkage(&mut self, id: FunctionId, first: &LinkedDeclarator, prefixes: &mut BTreeMap<u32, &str>) {
        let function = &self.unit[id];
        if function.is_static || function.name == "main" || self.is_from_library(id) {
            return;
        }
        let name = self.names.spell(&function.name);
        if name != function.name || !first.is_at_file_scope {
            // Neither a symbol's name nor a linkage can be given where this declaration stands.
            let prototype = self.whole_prototype(id, function.signature.clone());
            let outer =
                self.unit.functions.iter().find(|outer| outer.body.is_some() && outer.span.contains(first.declaration));
            let start = outer.map_or(first.declaration.start, |outer| outer.span.start);
            self.before_declaration(start, cat!["extern \"C\" ", prototype, self.symbol(&function.name), ";\n"]);
        } else if !is_in_header(self.unit, first.name) && !self.shares_with_variable(first) {
            prefixes.insert(first.declaration.start, "extern \"C\"");
        } else if !is_in_header(self.unit, first.name) {
            self.rewriter.wrap(first.declaration, "extern \"C\" { ", " }");
        }
    }

    fn variable_linkage(
        &mut self,
        var: &Var,
        all: &[&LinkedDeclarator],
        is_shared: bool,
        prefixes: &mut BTreeMap<u32, &str>,
    ) {
        let definitions: Vec<_> =
            all.iter().copied().filter(|declarator| declarator.is_definition || !declarator.is_extern).collect();
        let is_external = var.storage == Storage::External;
        if is_shared && is_external && self.names.spell(&var.name) != var.name {
            self.rewriter.wrap(all[0].declarator, "", self.symbol(&var.name));
        }
        let Some(&kept) = definitions.iter().find(|declarator| declarator.is_definition).or(definitions.first()) else {
            return;
        };
        if !kept.is_definition {
            self.initialise_constant(&Declarator { var: var.clone(), value: None }, kept.declaration);
        }
        // C lets a variable be defined again and again, without a value.
        for &repeat in definitions.iter().filter(|declarator| declarator.name != kept.name) {
            let spare = cat![self.namer.fresh(&format!("unused_{}", var.name))];
            let declaration = cat!["extern ", self.printer().declaration(&var.ty, self.names.spell(&var.name)), ";"];
            let declaration = if is_external { declaration } else { cat!["namespace { ", declaration, " }"] };
            match (self.stands_alone(repeat), repeat.name < kept.name) {
                (true, is_needed) => {
                    self.rewriter.replace(repeat.declaration, if is_needed { declaration } else { "".into() })
                }
                (false, is_needed) => {
                    self.rewriter.replace(Span::of_token(repeat.name), spare);
                    self.rewriter.wrap(
                        repeat.declaration,
                        "",
                        if is_needed { cat!["\n", declaration] } else { "".into() },
                    );
                }
            }
        }
        if !is_external && definitions[0].name != kept.name {
            self.rewriter.wrap(kept.declaration, "namespace { ", " }");
            let keyword = (kept.declaration.start..kept.name).find(|&token| self.word(token) == b"static");
            keyword.into_iter().for_each(|keyword| self.rewriter.respell(keyword, ""));
        } else if is_shared && is_external && !kept.is_definition && is_in_header(self.unit, kept.name) {
            // Every file that includes the header defines it, and means the same variable.
            self.rewriter.wrap(kept.declarator, "", " __attribute__((weak))");
        } else if is_shared
            && is_external
            && var.ty.innermost().qualifiers.is_const
            && all.len() == 1
            && kept.is_definition
        {
            // C++ would keep it to this file.
            prefixes.entry(kept.declaration.start).or_insert("extern");
        }
    }

    /// Gives C linkage to the headers that declare functions and do not see to that themselves.
    fn guard_headers(&mut self) {
        let unit = self.unit;
        let is_external =
            |declarator: &&LinkedDeclarator| matches!(declarator.entity, Entity::Function(id) if !unit[id].is_static);
        let mut headers = Vec::new();
        for declarator in
            unit.syntax.linked.iter().filter(is_external).filter(|declarator| is_in_header(unit, declarator.name))
        {
            let file = unit.text.locate(Span::of_token(declarator.name)).file;
            if !headers.iter().any(|known| Arc::ptr_eq(known, &file)) {
                headers.push(file);
            }
        }
        for header in headers.iter().filter(|header| !header.bytes.contains_str("extern \"C\"")) {
            self.rewriter.surround(
                header,
                "#ifdef __cplusplus\nextern \"C\" {\n#endif\n",
                "#ifdef __cplusplus\n}\n#endif\n",
            );
        }
    }

    /// Keeps the symbol of a name that the port changes.
    fn symbol(&self, name: &str) -> String {
        if self.names.spell(name) == name { String::new() } else { format!(" __asm__(\"{name}\")") }
    }

    fn stands_alone(&self, declarator: &LinkedDeclarator) -> bool {
        self.siblings(declarator).count() == 1
            && !(declarator.declaration.start..declarator.name).any(|token| self.word(token) == b"{")
    }

    fn shares_with_variable(&self, declarator: &LinkedDeclarator) -> bool {
        self.siblings(declarator).any(|other| matches!(other.entity, Entity::Variable(_)))
    }

    /// The linked declarators of the same declaration, with this one.
    pub(super) fn siblings(&self, declarator: &LinkedDeclarator) -> impl Iterator<Item = &LinkedDeclarator> {
        let (linked, declaration) = (&self.unit.syntax.linked, declarator.declaration);
        let first = linked.partition_point(|other| other.name < declaration.start);
        linked[first..].iter().take_while(move |other| other.declaration == declaration)
    }
}
