//! Prototypes for functions that lack one, array parameters that C++ lacks, and returns that it demands.

use std::collections::HashMap;

use bstr::BString;

use super::Repair;
use super::conversions::Receiver;
use super::names::is_in_library;
use crate::emit::c::{cat, list};
use crate::program::{
    Entity, Expr, ExprKind, Function, FunctionId, Label, LinkedDeclarator, Signature, Span, Stmt, StmtKind, Type,
    TypeKind, Var,
};

/// The first call of a function: the function around it, and whether it passes arguments.
type FirstCall = (Span, bool);

/// C++ cannot match a pointer to a variable-length array with an argument, so such a parameter becomes `void *`.
pub fn passed_type(parameter: &Type) -> Type {
    match parameter.element() {
        Some(target) if parameter.is_variably_modified() => {
            Type { qualifiers: target.innermost().qualifiers, ..TypeKind::Void.into() }.pointer_to()
        }
        _ => parameter.clone(),
    }
}

impl Repair<'_, '_> {
    pub(super) fn functions(&mut self) {
        let unit = self.unit;
        self.array_parameters();
        let calls = self.first_calls();
        let mut declared_at = HashMap::new();
        for declarator in &unit.syntax.linked {
            let Entity::Function(id) = declarator.entity else { continue };
            declared_at.entry(id).or_insert(declarator.declaration.start);
            if self.is_library_prototype(declarator) {
                self.remove_declarator(declarator);
            } else if let Some(parameters) = declarator.old_style_parameters {
                self.prototype(declarator, parameters, &self.signature(id, &calls));
            }
        }
        for (id, function) in
            unit.function_ids().zip(&unit.functions).filter(|(_, it)| it.body.is_none() || it.own_body().is_some())
        {
            let is_known = function.name.starts_with("__")
                || function.name.starts_with("acc_")
                || crate::cuda::counterpart(&function.name).is_some()
                || self.is_from_library(id);
            if let Some(&(caller, _)) = calls.get(&id).filter(|_| !is_known)
                && declared_at.get(&id).is_none_or(|&start| start >= caller.end)
            {
                self.declare_before(caller.start, id, self.signature(id, &calls));
            }
            self.final_return(function);
        }
    }

    pub(super) fn returned(&mut self, stmt: Span, value: Option<&Expr>, result: &Type) {
        match (value, &result.kind) {
            (Some(value), TypeKind::Void) if value.ty != *result => self.cast_to(value, result),
            (Some(value), _) => self.convert(value, result, Receiver::Other),
            (None, TypeKind::Void) => {}
            (None, _) => self.rewriter.replace(stmt, "return {};"),
        }
    }

    /// True for a function that the port's headers declare.
    pub(super) fn is_from_library(&self, id: FunctionId) -> bool {
        let function = &self.unit[id];
        function.body.is_none() && (self.unit.syntax.library_functions.contains(&id) || is_in_library(&function.name))
    }

    /// `char *malloc();` would clash with the library's own declaration.
    fn is_library_prototype(&self, declarator: &LinkedDeclarator) -> bool {
        matches!(declarator.entity, Entity::Function(id) if self.is_from_library(id))
            && declarator.old_style_parameters.is_some()
    }

    fn remove_declarator(&mut self, declarator: &LinkedDeclarator) {
        let commas =
            (declarator.declaration.start..declarator.declaration.end).filter(|&token| self.word(token) == b",");
        if self.siblings(declarator).filter(|other| self.is_library_prototype(other)).count() > commas.count() {
            self.rewriter.replace(declarator.declaration, "");
        } else {
            // Its neighbours still need the specifiers.
            let name =
                self.namer.fresh(&format!("unused_{}", String::from_utf8_lossy(self.unit.text.token(declarator.name))));
            self.rewriter.replace(Span::of_token(declarator.name), name);
        }
    }

    fn array_parameters(&mut self) {
        let unit = self.unit;
        let bodies: HashMap<&Var, &Stmt> = (unit.functions.iter())
            .flat_map(|function| {
                function.parameters.iter().filter_map(|parameter| Some((parameter, function.body.as_ref()?)))
            })
            .collect();
        for parameter in &unit.syntax.array_parameters {
            let (var, passed) = (&parameter.var, passed_type(&parameter.var.ty));
            let own_name = self.names.spell(&var.name).to_owned();
            let name = match bodies.get(var) {
                Some(body) if var.ty.is_variably_modified() && !own_name.is_empty() => {
                    let name = self.namer.clone().fresh(&format!("{}_data", var.name));
                    let line = cat![
                        self.printer().declaration(&var.ty, &own_name),
                        " = (__typeof__(",
                        own_name,
                        "))",
                        name,
                        ";"
                    ];
                    self.rewriter.wrap(
                        Span::of_token(body.span.start),
                        "",
                        cat!["\n", self.rewriter.indent_unit(), line],
                    );
                    name
                }
                _ => own_name,
            };
            self.rewriter.replace(parameter.declaration, self.printer().declaration(&passed, &name));
        }
    }

    fn first_calls(&self) -> HashMap<FunctionId, FirstCall> {
        let mut callers: Vec<_> = self.unit.functions.iter().filter(|it| !it.is_borrowed()).collect();
        callers.sort_by_key(|function| function.span);
        let mut calls = HashMap::new();
        for caller in callers {
            caller.body.iter().for_each(|body| {
                body.walk_expressions(&mut |expr| {
                    if let ExprKind::Call(callee, arguments) = &expr.kind
                        && let ExprKind::Function(id) = callee.kind
                    {
                        calls.entry(id).or_insert((caller.span, !arguments.is_empty()));
                    }
                });
            });
        }
        calls
    }

    /// A function that is only called and never given a prototype takes any arguments.
    fn signature(&self, id: FunctionId, calls: &HashMap<FunctionId, FirstCall>) -> Signature {
        let mut signature = self.unit[id].signature.clone();
        signature.is_variadic &=
            !signature.parameters.is_empty() || calls.get(&id).is_some_and(|&(_, has_arguments)| has_arguments);
        signature
    }

    fn prototype(&mut self, declarator: &LinkedDeclarator, old: Span, signature: &Signature) {
        let Entity::Function(id) = declarator.entity else { return };
        let printer = self.printer();
        let parameters = match declarator.is_definition {
            true => list(
                self.unit[id].parameters.iter().map(|var| printer.declaration(&var.ty, self.names.spell(&var.name))),
            ),
            false => self.parameter_types(signature),
        };
        if !parameters.is_empty() {
            self.rewriter.replace(old, cat!["(", parameters, ")"]);
        }
    }

    fn parameter_types(&self, signature: &Signature) -> BString {
        let types = signature.parameters.iter().map(|ty| self.printer().type_name(&passed_type(ty)));
        list(types.chain(signature.is_variadic.then(|| "...".into())))
    }

    pub(super) fn whole_prototype(&self, id: FunctionId, signature: Signature) -> BString {
        let head = format!("{}({})", self.names.spell(&self.unit[id].name), self.parameter_types(&signature));
        self.printer().declaration(&signature.result, &head)
    }

    fn declare_before(&mut self, caller: u32, id: FunctionId, signature: Signature) {
        let function = &self.unit[id];
        let linkage = match function.is_static {
            true => "static ",
            false if function.body.is_some() && self.is_whole_program() => "",
            false => "extern \"C\" ",
        };
        let prototype = cat![linkage, self.whole_prototype(id, signature), ";\n"];
        self.before_declaration(caller, prototype);
    }

    /// Falling off the end of a function with a result is harmless in C if the caller ignores it, but undefined in C++.
    fn final_return(&mut self, function: &Function) {
        let Some(body) = &function.body else { return };
        let is_void = function.signature.result.kind == TypeKind::Void;
        if function.name == "main" && is_void {
            let keyword = (function.span.start..body.span.start).find(|&token| self.word(token) == b"void");
            keyword.into_iter().for_each(|keyword| self.rewriter.replace(Span::of_token(keyword), "int"));
            body.walk(&mut |stmt| {
                if matches!(stmt.kind, StmtKind::Return(None)) {
                    self.rewriter.replace(stmt.span, "return 0;");
                }
            });
        } else if function.name != "main" && !is_void && self.may_finish(body) {
            let margin = self.rewriter.indent_unit();
            self.lines_before(body.span.end - 1, format!("{margin}return {{}};"));
        }
    }

    /// False only if control cannot reach the statement's end.
    fn may_finish(&self, stmt: &Stmt) -> bool {
        let has_break = |body: &Stmt| body.any(&mut |inner| matches!(inner.kind, StmtKind::Break));
        let is_default = |inner: &Stmt| matches!(inner.kind, StmtKind::Labelled(Label::Default, _));
        match &stmt.kind {
            StmtKind::Return(_) | StmtKind::Goto(_) => false,
            StmtKind::Block(statements) => statements
                .iter()
                .rfind(|last| !matches!(last.kind, StmtKind::Empty))
                .is_none_or(|last| self.may_finish(last)),
            StmtKind::If(_, then, Some(otherwise)) => self.may_finish(then) || self.may_finish(otherwise),
            StmtKind::Labelled(_, inner) => self.may_finish(inner),
            StmtKind::Loop(header, body) => {
                header.condition().is_some_and(|test| test.int_value().is_none_or(|value| value == 0))
                    || has_break(body)
            }
            StmtKind::Switch(_, body) => {
                !body.as_slice().iter().any(is_default) || has_break(body) || self.may_finish(body)
            }
            StmtKind::Expr(Expr { kind: ExprKind::Call(callee, _), .. }) => {
                !matches!(callee.kind, ExprKind::Function(id) if matches!(&self.unit[id].name[..], "exit" | "abort"))
            }
            _ => true,
        }
    }
}
