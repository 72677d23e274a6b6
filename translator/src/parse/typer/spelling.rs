//! Records the unit's [`crate::program::Syntax`].

use lang_c::ast::{DeclarationSpecifier, Declarator, TypeSpecifier};
use lang_c::span::Node;

use super::Typer;
use super::scopes::Tag;
use super::specifiers::Specifiers;
use crate::parse::outline::{self, Item};
use crate::parse::tokens::span;
use crate::program::{ArrayParameter, Entity, Expr, LinkedDeclarator, NestedTag, Span, Type, TypeKind, Var};

impl Typer<'_, '_> {
    pub(super) fn note_file_scope_names(&mut self, item: Item) {
        let tokens = self.tokens;
        let names = outline::all_names(tokens, item).into_iter().map(|name| tokens.word(name).to_owned());
        self.program.syntax.file_scope_names.extend(names);
    }

    pub(super) fn note_declarator(
        &mut self,
        entity: Entity,
        name: u32,
        declarator: &Node<Declarator>,
        specifiers: &Specifiers,
        declaration: Span,
        is_definition: bool,
    ) {
        let (tokens, is_extern, is_at_file_scope) = (self.tokens, specifiers.is_extern(), self.is_at_file_scope());
        match entity {
            Entity::Function(id) if tokens.text.is_system(name) => {
                self.program.syntax.library_functions.insert(id);
                return;
            }
            Entity::Variable(_) if tokens.text.is_system(name) || !(is_extern || is_at_file_scope) => return,
            _ => {}
        }
        let (declarator, list) = (self.span(declarator), tokens.inside(name + 1));
        let is_untyped =
            |token| tokens.word(token) == "," || tokens.name(token).is_some_and(|name| !self.scopes.is_typedef(name));
        let is_old_style = matches!(entity, Entity::Function(_))
            && tokens.word(name + 1) == "("
            && (list.start..list.end).all(is_untyped);
        let old_style_parameters = is_old_style.then(|| {
            let has_declarations = is_definition && declarator.end == list.end + 1;
            span(name + 1, if has_declarations { tokens.partner(declaration.end - 1) } else { list.end + 1 })
        });
        self.program.syntax.linked.push(LinkedDeclarator {
            entity,
            name,
            declarator,
            declaration,
            is_definition,
            is_extern,
            is_at_file_scope,
            old_style_parameters,
        });
    }

    pub(super) fn note_parameter(&mut self, var: &Var, declaration: Span) {
        let tokens = self.tokens;
        let is_special = |token: u32| {
            let is_keyword = tokens.keyword(token + 1).is_some() && tokens.word(token + 1) != "sizeof";
            tokens.word(token) == "[" && (is_keyword || (tokens.word(token + 1), tokens.word(token + 2)) == ("*", "]"))
        };
        let is_variable = var.ty.is_variably_modified()
            || var.declared_length.as_ref().is_some_and(|length| self.constant(length).is_none());
        if !tokens.text.is_system(declaration.start)
            && (is_variable || (declaration.start..declaration.end).any(is_special))
        {
            self.program.syntax.array_parameters.push(ArrayParameter { var: var.clone(), declaration });
        }
    }

    pub(super) fn note_measured(&mut self, size: Span, operand: Expr) {
        if !self.tokens.text.is_system(size.start) {
            self.program.syntax.measured.push((size, operand));
        }
    }

    pub(super) fn note_tag_definition(&mut self, definition: Span) {
        if self.open_records > 0 && !self.tokens.text.is_system(definition.start) {
            self.program.syntax.nested_tags.push(NestedTag { definition, outer: self.declaration_start });
        }
    }

    pub(super) fn note_typedef(&mut self, name: u32, ty: &Type) {
        let word = self.tokens.word(name);
        let is_same = self.scopes.tag(word).is_none_or(|tag| match tag {
            Tag::Record(id) => ty.kind == TypeKind::Record(*id),
            Tag::Enum(tagged) => tagged.enumeration == ty.enumeration,
        });
        if !is_same && !self.tokens.text.is_system(name) {
            self.program.syntax.ambiguous_tags.insert(word.to_owned());
        }
    }

    /// The `int` that lang-c was given for a missing type stands at the declared name.
    pub(super) fn note_implicit_int(&mut self, specifiers: &[Node<DeclarationSpecifier>]) {
        for specifier in specifiers {
            let token = self.map.token(specifier);
            if matches!(&specifier.node, DeclarationSpecifier::TypeSpecifier(ty) if ty.node == TypeSpecifier::Int)
                && self.tokens.name(token).is_some()
            {
                self.program.syntax.implicit_ints.push(token);
            }
        }
    }
}
