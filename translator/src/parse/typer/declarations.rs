//! Declarations of variables, typedefs and functions, and definitions of functions.

use std::sync::Arc;

use lang_c::ast::{Declaration, FunctionDefinition, InitDeclarator, Initializer, StorageClassSpecifier};
use lang_c::span::Node;

use super::declarators::{Declared, Parameters};
use super::scopes::Symbol;
use super::specifiers::{Specifiers, qualified};
use super::{Typer, value};
use crate::parse::tokens::span;
use crate::program::{
    Declarator, Entity, Function, FunctionId, Length, Qualifiers, Scalar, Signature, Span, Stmt, StmtKind, Storage,
    Type, TypeKind, Var, Variable,
};

impl<'t> Typer<'_, 't> {
    pub(super) fn declaration(&mut self, declaration: &Node<Declaration>) -> Stmt {
        let whole = self.span(declaration);
        self.declaration_start = whole.start;
        let specifiers = self.specifiers(&declaration.node.specifiers);
        self.note_implicit_int(&declaration.node.specifiers);
        let mut declarators = Vec::new();
        for item in &declaration.node.declarators {
            let Declared { name: Some(name), ty, .. } =
                self.declarator(specifiers.ty.clone(), Some(&item.node.declarator))
            else {
                continue;
            };
            let entity = match (&specifiers.storage, &ty.kind) {
                (Some(StorageClassSpecifier::Typedef), _) => {
                    self.declare_typedef(name, ty, whole);
                    continue;
                }
                (_, TypeKind::Function(signature)) => {
                    Entity::Function(self.declare_function(name, signature, &specifiers, whole))
                }
                _ => {
                    let declarator = self.variable(name, ty, &specifiers, &item.node);
                    let var = declarator.var.clone();
                    // An `extern` declaration in a block makes no variable there.
                    declarators.extend((self.is_at_file_scope() || !specifiers.is_extern()).then_some(declarator));
                    Entity::Variable(var)
                }
            };
            self.note_declarator(
                entity,
                name,
                &item.node.declarator,
                &specifiers,
                whole,
                item.node.initializer.is_some(),
            );
        }
        Stmt { kind: StmtKind::Declare(declarators), span: whole }
    }

    pub(super) fn definition(&mut self, definition: &Node<FunctionDefinition>) {
        let FunctionDefinition { specifiers, declarator, declarations, statement } = &definition.node;
        let whole = self.span(definition);
        self.declaration_start = whole.start;
        self.note_implicit_int(specifiers);
        let specifiers = self.specifiers(specifiers);
        let declared = self.declarator(specifiers.ty.clone(), Some(declarator));
        let (Some(name), TypeKind::Function(signature)) = (declared.name, &declared.ty.kind) else {
            return self.reject(self.span(declarator), "only a function can have a body");
        };
        let id = self.declare_function(name, signature, &specifiers, whole);
        self.note_declarator(Entity::Function(id), name, declarator, &specifiers, whole, true);
        self.scopes.enter(whole.end);
        let (parameters, is_variadic) = match declared.parameters {
            Parameters::Prototype(parameters) => {
                (parameters, signature.is_variadic && !signature.parameters.is_empty())
            }
            Parameters::Names(names) => (self.old_style_parameters(&names, declarations), false),
        };
        for parameter in parameters.iter().filter(|parameter| parameter.span != Span::NONE) {
            self.scopes.declare(self.tokens.word(parameter.span.start), Symbol::Variable(parameter.clone()));
        }
        let types = parameters.iter().map(|parameter| parameter.ty.clone()).collect();
        self.function_mut(id).signature =
            Signature { result: signature.result.clone(), parameters: types, is_variadic };

        self.function = Some(id);
        let body = self.statement(statement);
        self.function = None;
        self.scopes.leave();
        // Later stages would only stumble over what has been reported.
        let body = if self.is_invalid { Stmt { kind: StmtKind::Block(Vec::new()), ..body } } else { body };
        let function = self.function_mut(id);
        (function.span, function.parameters, function.body) = (whole, parameters, Some(body));
    }

    /// The function of that name. If it is new, it returns `int` and has no prototype until it is declared.
    pub fn function_named(&mut self, name: &str, mention: Span) -> FunctionId {
        *self.function_ids.entry(name.to_owned()).or_insert_with(|| {
            self.program.functions.push(Function {
                name: name.to_owned(),
                signature: Signature { result: Scalar::Int.into(), parameters: Vec::new(), is_variadic: true },
                is_static: false,
                span: mention,
                parameters: Vec::new(),
                body: None,
                routine: None,
            });
            FunctionId(self.program.functions.len() as u32 - 1)
        })
    }

    pub fn function_mut(&mut self, id: FunctionId) -> &mut Function {
        &mut self.program.functions[id.0 as usize]
    }

    fn declare_function(
        &mut self,
        name: u32,
        signature: &Signature,
        specifiers: &Specifiers,
        whole: Span,
    ) -> FunctionId {
        let name = self.tokens.word(name);
        let id = self.function_named(name, whole);
        let function = self.function_mut(id);
        function.is_static |= specifiers.storage == Some(StorageClassSpecifier::Static);
        // So far it has only been mentioned.
        if function.span.end == function.span.start + 1 {
            function.span = whole;
        }
        if function.signature.is_variadic && function.signature.parameters.is_empty() {
            function.signature = signature.clone();
        }
        self.scopes.declare(name, Symbol::Function(id));
        id
    }

    fn old_style_parameters(&mut self, names: &[u32], declarations: &[Node<Declaration>]) -> Vec<Var> {
        let mut typed = Vec::new();
        for declaration in declarations {
            let base = self.specifiers(&declaration.node.specifiers).ty;
            for item in &declaration.node.declarators {
                let declared = self.declarator(base.clone(), Some(&item.node.declarator));
                typed.push(self.declare_parameter(declared));
            }
        }
        let parameter = |&name: &u32| {
            let found = typed.iter().find(|parameter| parameter.name == self.tokens.word(name)).cloned();
            found.unwrap_or_else(|| Var::new(self.new_variable(Some(name), Scalar::Int.into(), Storage::Parameter)))
        };
        names.iter().map(parameter).collect()
    }

    fn declare_typedef(&mut self, name: u32, mut ty: Type, whole: Span) {
        let word = self.tokens.word(name);
        let alias: Arc<str> = word.into();
        self.note_typedef(name, &ty);
        if self.tokens.attributes(whole).iter().any(|attribute| matches!(attribute.name, "vector_size" | "mode")) {
            ty = TypeKind::Opaque(alias.clone()).into();
        }
        if let Some(old) = &ty.alias {
            self.alias_stands_for(&alias, old);
        }
        if let Some(alignment) = self.placement(span(name, whole.end)).alignment {
            self.typedef_alignments.insert(alias.clone(), alignment);
        }
        let is_internal = word.starts_with("__") && ty.enumeration.is_none() && (ty.is_pointer() || ty.is_arithmetic());
        // A name that includes `const` cannot spell the type of a temporary.
        if ty.qualifiers == Qualifiers::default() && !is_internal {
            if let TypeKind::Record(id) = ty.kind {
                self.program.records[id.0 as usize].typedef.get_or_insert_with(|| word.to_owned());
            }
            ty.alias = Some(alias);
        }
        self.scopes.declare(word, Symbol::Typedef(ty));
    }

    fn variable(&mut self, name: u32, ty: Type, specifiers: &Specifiers, item: &InitDeclarator) -> Declarator {
        let initializer = item.initializer.as_ref();
        let (var, value) = match initializer.map(|initializer| (initializer, &initializer.node)) {
            Some((_, Initializer::Expression(expression))) if specifiers.is_inferred => {
                let value = value(self.expression(expression));
                let ty = qualified(value.ty.unqualified(), ty.qualifiers);
                (self.declare_variable(name, ty, specifiers), Some(value))
            }
            Some((initializer, _)) if matches!(ty.kind, TypeKind::Array(_, Length::Unknown)) => {
                self.declare_variable(name, ty.clone(), specifiers);
                let value = self.initializer(&ty, initializer);
                (self.declare_variable(name, value.ty.clone(), specifiers), Some(value))
            }
            _ => {
                let var = self.declare_variable(name, ty, specifiers);
                let value = initializer.map(|initializer| self.initializer(&var.ty, initializer));
                (var, value)
            }
        };
        let Qualifiers { is_const, is_volatile, .. } = var.ty.qualifiers;
        if let Some(constant) =
            value.as_ref().filter(|_| is_const && !is_volatile).and_then(|value| self.constant(value))
        {
            self.constants.insert(var.clone(), constant);
        }
        Declarator { var, value }
    }

    fn declare_variable(&mut self, name: u32, ty: Type, specifiers: &Specifiers) -> Var {
        let word = self.tokens.word(name);
        let has_linkage = self.scopes.is_file_scope() || specifiers.is_extern();
        let storage = match specifiers.storage {
            Some(StorageClassSpecifier::Static) => Storage::Static,
            _ if has_linkage => Storage::External,
            _ => Storage::Automatic,
        };
        let mut variable = self.new_variable(Some(name), ty, storage);
        if let Some(earlier) = self.linked_variables.get(word).filter(|_| has_linkage) {
            let is_incomplete = matches!(variable.ty.kind, TypeKind::Array(_, Length::Unknown));
            let ty = if is_incomplete { earlier.ty.clone() } else { variable.ty };
            variable = Variable { id: earlier.id, storage: earlier.storage, ty, ..variable };
        }
        let var = Var::new(variable);
        if has_linkage {
            self.linked_variables.insert(word, var.clone());
        }
        self.scopes.declare(word, Symbol::Variable(var.clone()));
        var
    }
}
