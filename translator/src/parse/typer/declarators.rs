//! Declarators: the pointers, arrays and parameter lists around a name.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::sync::Arc;

use lang_c::ast::{
    ArraySize, Declarator, DeclaratorKind, DerivedDeclarator, Ellipsis, Expression, FunctionDeclarator,
    ParameterDeclaration, PointerQualifier,
};
use lang_c::span::Node;

use super::scopes::Symbol;
use super::specifiers::{qualified, qualifiers_of};
use super::{Typer, opaque};
use crate::parse::tokens::{Tokens, is_assignment, single};
use crate::program::{
    Expr, ExprKind, Length, Qualifiers, Signature, Span, Storage, Type, TypeKind, Var, Variable, build,
};

pub struct Declared {
    pub name: Option<u32>,
    pub ty: Type,
    /// Those of the parameter list that is nearest to the name.
    pub parameters: Parameters,
    /// The `restrict` of a parameter declared as `a[restrict]`.
    bracket_qualifiers: Qualifiers,
}

pub enum Parameters {
    Prototype(Vec<Var>),
    /// The tokens of an old-style list.
    Names(Vec<u32>),
}

/// The tokens of one item at which a name may be changed: it is assigned or stepped, or its address is taken.
#[derive(Default)]
pub struct Writes<'t> {
    item: Option<Span>,
    /// A name, and whether it is a member's.
    places: OnceCell<HashMap<(&'t str, bool), Vec<u32>>>,
}

impl<'t> Typer<'_, 't> {
    pub(super) fn declarator(&mut self, base: Type, declarator: Option<&Node<Declarator>>) -> Declared {
        let parameters = Parameters::Names(Vec::new());
        let mut declared = Declared { name: None, ty: base, parameters, bracket_qualifiers: Qualifiers::default() };
        let mut next = declarator;
        while let Some(Node { node: Declarator { kind, derived, .. }, .. }) = next.take() {
            let pointers = derived.iter().take_while(|part| matches!(part.node, DerivedDeclarator::Pointer(_))).count();
            for part in derived[..pointers].iter().chain(derived[pointers..].iter().rev()) {
                self.derive(&mut declared, &part.node);
            }
            match &kind.node {
                DeclaratorKind::Abstract => {}
                DeclaratorKind::Identifier(name) => declared.name = Some(self.map.token(name)),
                DeclaratorKind::Declarator(inner) => next = Some(inner),
            }
        }
        declared
    }

    /// Declares a parameter, with an array or a function adjusted to a pointer.
    pub(super) fn declare_parameter(&mut self, declared: Declared) -> Var {
        let (ty, declared_length) = match &declared.ty.kind {
            TypeKind::Array(element, length) => {
                let length = match length {
                    Length::Fixed(_, Some(written)) | Length::Variable(written) => Some((**written).clone()),
                    Length::Fixed(length, None) => Some(build::int((*length).into())),
                    Length::Unknown => None,
                };
                let is_known = |length: &Expr| !matches!(length.kind, ExprKind::Opaque(..));
                (qualified(element.pointer_to(), declared.bracket_qualifiers), length.filter(is_known))
            }
            TypeKind::Function(_) => (declared.ty.pointer_to(), None),
            _ => (declared.ty, None),
        };
        let variable = self.new_variable(declared.name, ty, Storage::Parameter);
        let var = Var::new(Variable { declared_length, ..variable });
        if let Some(name) = declared.name {
            self.scopes.declare(self.tokens.word(name), Symbol::Variable(var.clone()));
        }
        var
    }

    pub(super) fn new_variable(&mut self, name: Option<u32>, ty: Type, storage: Storage) -> Variable {
        let id = self.program.variable_count;
        self.program.variable_count += 1;
        let (name, span) = name.map_or(("", Span::NONE), |token| (self.tokens.word(token), single(token)));
        Variable { id, name: name.to_owned(), ty, storage, span, declared_length: None }
    }

    /// The value of an integer expression that reads nothing but `const` variables with constant initialisers.
    pub fn constant(&self, expr: &Expr) -> Option<i128> {
        expr.int_value().or_else(|| {
            let mut folded = expr.clone();
            folded.replace(&mut |part| {
                let value = self.constants.get(part.as_var()?)?;
                Some(Expr { kind: ExprKind::Int(*value), ..part.clone() })
            });
            folded.int_value()
        })
    }

    fn derive(&mut self, declared: &mut Declared, part: &DerivedDeclarator) {
        let inner = declared.ty.clone();
        declared.ty = match part {
            DerivedDeclarator::Pointer(list) | DerivedDeclarator::Block(list) => {
                let written = list.iter().filter_map(|qualifier| match &qualifier.node {
                    PointerQualifier::TypeQualifier(qualifier) => Some(qualifier),
                    PointerQualifier::Extension(_) => None,
                });
                qualified(inner.pointer_to(), qualifiers_of(written))
            }
            DerivedDeclarator::Array(array) => {
                declared.bracket_qualifiers = qualifiers_of(&array.node.qualifiers);
                let length = match &array.node.size {
                    ArraySize::Unknown | ArraySize::VariableUnknown => Length::Unknown,
                    ArraySize::VariableExpression(size) | ArraySize::StaticExpression(size) => self.length(size),
                };
                TypeKind::Array(Arc::new(inner), length).into()
            }
            DerivedDeclarator::Function(function) => {
                let FunctionDeclarator { parameters: list, ellipsis } = &function.node;
                let parameters = self.parameters(list);
                let types = parameters.iter().map(|parameter| parameter.ty.clone()).collect();
                declared.parameters = Parameters::Prototype(parameters);
                function_type(inner, types, *ellipsis == Ellipsis::Some || list.is_empty())
            }
            DerivedDeclarator::KRFunction(names) => {
                declared.parameters = Parameters::Names(names.iter().map(|name| self.map.token(name)).collect());
                function_type(inner, Vec::new(), true)
            }
        };
    }

    fn parameters(&mut self, list: &[Node<ParameterDeclaration>]) -> Vec<Var> {
        // A definition's parameters last to the end of the item.
        self.scopes.enter(self.scopes.end());
        let mut parameters = Vec::new();
        for parameter in list {
            let base = self.specifiers(&parameter.node.specifiers).ty;
            let declared = self.declarator(base, parameter.node.declarator.as_ref());
            if declared.ty.kind != TypeKind::Void {
                let var = self.declare_parameter(declared);
                self.note_parameter(&var, self.span(parameter));
                parameters.push(var);
            }
        }
        self.scopes.leave();
        parameters
    }

    fn length(&mut self, size: &Node<Expression>) -> Length {
        let size = self.expression(size);
        match self.constant(&size).map(u64::try_from) {
            Some(Ok(length)) => Length::Fixed(length, Some(Arc::new(size))),
            Some(Err(_)) => {
                self.reject(size.span, format!("the length `{}` is negative", self.quote(size.span)));
                Length::Unknown
            }
            None if has_effects(&size) || self.writes.may_change(self.tokens, size.span, self.scopes.end()) => {
                let (ty, span) = (size.ty.clone(), size.span);
                Length::Variable(Arc::new(opaque(
                    "an array length that changes after the declaration",
                    vec![size],
                    ty,
                    span,
                )))
            }
            None => Length::Variable(Arc::new(size)),
        }
    }
}

pub fn function_type(result: Type, parameters: Vec<Type>, is_variadic: bool) -> Type {
    TypeKind::Function(Arc::new(Signature { result: result.unqualified(), parameters, is_variadic })).into()
}

pub fn has_effects(expr: &Expr) -> bool {
    expr.any(&mut |part| {
        part.written_place().is_some() || matches!(part.kind, ExprKind::Call(..) | ExprKind::Opaque(..))
    })
}

impl<'t> Writes<'t> {
    pub fn new(item: Span) -> Self {
        Writes { item: Some(item), places: OnceCell::new() }
    }

    /// True if a name in `expression` may change between there and the token `end`.
    fn may_change(&self, tokens: &Tokens<'t>, expression: Span, end: u32) -> bool {
        let key = |token| Some((tokens.name(token)?, matches!(tokens.before(token), "." | "->")));
        let places = self.places.get_or_init(|| {
            let mut places = HashMap::<_, Vec<_>>::new();
            for token in self.item.iter().flat_map(|item| item.start..item.end) {
                if let Some(key) = key(token).filter(|_| is_written(tokens, token)) {
                    places.entry(key).or_default().push(token);
                }
            }
            places
        });
        (expression.start..expression.end).filter_map(|token| places.get(&key(token)?)).any(|writes| {
            writes.get(writes.partition_point(|&write| write < expression.end)).is_some_and(|&write| write < end)
        })
    }
}

fn is_written(tokens: &Tokens, name: u32) -> bool {
    let mut next = name + 1;
    while matches!(tokens.word(next), "[" | ")") && tokens.partner(next) + 1 >= name {
        next = tokens.after(next);
    }
    // The parentheses in `if (n) ++i` are the statement's.
    let is_condition = next > name + 1 && matches!(tokens.before(name.wrapping_sub(1)), "if" | "while");
    let is_changed_after = is_assignment(tokens.word(next)) || matches!(tokens.word(next), "++" | "--");
    let is_addressed = tokens.before(name) == "&" && !tokens.ends_operand(name.wrapping_sub(2));
    let is_whole = !matches!(tokens.word(next), "." | "->");
    (is_changed_after && !is_condition) || (is_whole && (is_addressed || matches!(tokens.before(name), "++" | "--")))
}
