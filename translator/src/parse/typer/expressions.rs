//! Expressions other than operators and calls: names, literals, members, `sizeof` and the like.

use std::sync::Arc;

use lang_c::ast::{
    Expression, GenericAssociation, GenericSelection, MemberExpression, MemberOperator, OffsetMember,
    OffsetOfExpression, Statement,
};
use lang_c::span::Node;

use super::scopes::Symbol;
use super::specifiers::qualified;
use super::{Typer, implicit, is_opaque, opaque, typed, unknown, value};
use crate::parse::tokens::{single, span};
use crate::parse::{codes, failure, literal, suggestion, syntax};
use crate::preprocess::TokenKind;
use crate::program::{BinaryOp, Expr, ExprKind, Length, Qualifiers, Scalar, Span, StmtKind, Type, TypeKind, build};

impl Typer<'_, '_> {
    /// Parses and types tokens that lang-c has not seen, such as those of a clause, in the current scope.
    pub fn expression_at(&mut self, range: Span) -> Option<Expr> {
        let is_single = range.end == range.start + 1;
        if is_single && self.tokens.name(range.start).is_some() {
            return Some(self.name(range.start));
        }
        if is_single && self.tokens.is(range.start, TokenKind::Number) {
            return Some(self.constant_token(range.start, range));
        }
        match syntax::expression(self.tokens, range, &|name| self.scopes.is_typedef(name)) {
            Ok((tree, map)) => {
                let outer = std::mem::replace(&mut self.map, map);
                let expr = self.expression(&tree);
                self.map = outer;
                Some(expr)
            }
            Err(failure) => {
                self.diagnostics.push(failure::diagnose(self.tokens, &failure));
                None
            }
        }
    }

    /// An array or a function has not yet decayed.
    pub(super) fn expression(&mut self, expression: &Node<Expression>) -> Expr {
        match &expression.node {
            Expression::Identifier(name) => self.name(self.map.token(name)),
            Expression::Constant(constant) => self.constant_token(self.map.token(constant), self.span(constant)),
            Expression::StringLiteral(string) => self.string(self.span(string)),
            Expression::GenericSelection(selection) => self.selection(selection),
            Expression::Member(member) => self.member(member),
            Expression::Call(call) => self.call(call),
            Expression::CompoundLiteral(literal) => {
                let (ty, span) = (self.type_name(&literal.node.type_name), self.span(literal));
                let value = self.braced(&ty, &literal.node.initializer_list, span);
                if value.span == span { value } else { typed(ExprKind::Convert(Box::new(value)), ty, span) }
            }
            Expression::SizeOfTy(size) => {
                let ty = self.type_name(&size.node.0);
                self.measure(&ty, self.word(size), self.span(size))
            }
            Expression::SizeOfVal(size) => {
                let operand = self.expression(&size.node.0);
                let measure = self.measure(&operand.ty, self.word(size), self.span(size));
                self.note_measured(measure.span, operand);
                measure
            }
            Expression::AlignOf(alignment) => {
                let ty = self.type_name(&alignment.node.0);
                self.measure(&ty, self.word(alignment), self.span(alignment))
            }
            Expression::UnaryOperator(unary) => self.unary(unary),
            Expression::Cast(cast) => {
                let ty = self.type_name(&cast.node.type_name).unqualified();
                let operand = value(self.expression(&cast.node.expression));
                typed(ExprKind::Convert(Box::new(operand)), ty, self.span(cast))
            }
            Expression::BinaryOperator(binary) => self.binary(binary),
            Expression::Conditional(conditional) => self.conditional(conditional),
            Expression::Comma(list) => self.sequence(list),
            Expression::OffsetOf(offset) => self.offset(offset),
            Expression::VaArg(argument) => {
                let list = self.expression(&argument.node.va_list);
                opaque("`va_arg`", vec![list], self.type_name(&argument.node.type_name), self.span(argument))
            }
            Expression::Statement(block) => self.statement_expression(block),
        }
    }

    pub(super) fn required_constant(&mut self, expression: &Node<Expression>) -> Option<i128> {
        let expr = self.expression(expression);
        let constant = self.constant(&expr);
        if constant.is_none() && !expr.any(&mut |part| matches!(part.kind, ExprKind::Opaque(..))) {
            self.reject(expr.span, format!("`{}` is not an integer constant", self.quote(expr.span)));
        }
        constant
    }

    fn name(&mut self, token: u32) -> Expr {
        let (name, span) = (self.tokens.word(token), single(token));
        match self.scopes.symbol(name) {
            Some(Symbol::Variable(var)) => Expr { span, ..build::var(var) },
            Some(&Symbol::Function(id)) => self.function_designator(id, span),
            Some(Symbol::Enumerator(value, ty)) => typed(ExprKind::Int(*value), ty.clone(), span),
            Some(Symbol::Typedef(_)) => self.invalid(span, Vec::new(), format!("`{name}` is a type, not a value")),
            None if matches!(name, "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__") => {
                let function = self.function.map(|id| self.function_mut(id).name.clone());
                narrow_string(function.unwrap_or_default().into_bytes(), span)
            }
            None => {
                if !self.lacks_declarations && self.undeclared.insert(name) {
                    self.is_invalid = true;
                    let mut error =
                        codes::UNDECLARED_NAME.error(self.tokens.locate(span), format!("`{name}` is not declared"));
                    error.help = suggestion::help(name, self.scopes.variable_names());
                    self.diagnostics.push(error);
                }
                opaque("a name whose declaration is missing", Vec::new(), unknown(), span)
            }
        }
    }

    fn constant_token(&mut self, token: u32, span: Span) -> Expr {
        if self.tokens.is(token, TokenKind::Character) {
            let (value, scalar) = literal::character(self.tokens.text.token(token));
            return typed(ExprKind::Int(value), scalar, span);
        }
        match literal::number(self.tokens.word(token)) {
            Some((kind, ty)) => typed(kind, ty, span),
            None => self.invalid(span, Vec::new(), format!("`{}` is not a valid number", self.tokens.word(token))),
        }
    }

    fn string(&self, span: Span) -> Expr {
        let tokens = self.tokens;
        let parts = || {
            (span.start..span.end)
                .filter(|&part| tokens.is(part, TokenKind::String))
                .map(|part| tokens.text.token(part))
        };
        let element = parts().map(literal::element_type).max().unwrap_or(Scalar::Char);
        let units: Vec<_> = parts().flat_map(|part| literal::units(part, element)).collect();
        match element {
            Scalar::Char => narrow_string(units.into_iter().map(|unit| unit as u8).collect(), span),
            _ => opaque("a wide string", Vec::new(), string_type(element, units.len()), span),
        }
    }

    fn member(&mut self, member: &Node<MemberExpression>) -> Expr {
        let (name, whole) = (self.word(&member.node.identifier), self.span(member));
        let mut object = self.expression(&member.node.expression);
        let inner = object.span;
        if member.node.operator.node == MemberOperator::Indirect {
            let Some(target) = object.ty.element().cloned() else {
                let message = format!("`{}` is not a pointer, so `->` does not apply", self.quote(inner));
                return self.invalid(whole, vec![object], message);
            };
            object = typed(ExprKind::Deref(Box::new(value(object))), target, inner);
        }
        let Some(path) = self.field_path(&object.ty, name) else {
            if self.lacks_declarations {
                return opaque("a member whose declaration is missing", vec![object], unknown(), whole);
            }
            return self.invalid(whole, vec![object], format!("`{}` has no member `{name}`", self.quote(inner)));
        };
        for position in path {
            let TypeKind::Record(id) = object.ty.kind else { break };
            let inherited = Qualifiers { is_restrict: false, ..object.ty.qualifiers };
            let ty = qualified(self.fields(id)[position].ty.clone(), inherited);
            object = typed(ExprKind::Member(Box::new(object), position), ty, inner);
        }
        Expr { span: whole, ..object }
    }

    /// `sizeof` or an alignment, as `keyword` says.
    fn measure(&self, ty: &Type, keyword: &str, span: Span) -> Expr {
        let measure = match keyword {
            "sizeof" => self.size(ty),
            _ => ty.innermost().layout(&self.program.records).map(|layout| size_constant(layout.align)),
        };
        match measure {
            Some(measure) => Expr { span, ..measure },
            None => opaque("the size of a type that only the host has", Vec::new(), Scalar::ULong, span),
        }
    }

    fn size(&self, ty: &Type) -> Option<Expr> {
        match (ty.layout(&self.program.records), &ty.kind) {
            (Some(layout), _) => Some(size_constant(layout.size)),
            (_, TypeKind::Void | TypeKind::Function(_)) => Some(size_constant(1)),
            (_, TypeKind::Array(element, Length::Fixed(length, _))) => {
                Some(build::binary(BinaryOp::Mul, size_constant(*length), self.size(element)?))
            }
            (_, TypeKind::Array(element, Length::Variable(length))) => Some(build::binary(
                BinaryOp::Mul,
                build::convert((**length).clone(), Scalar::ULong),
                self.size(element)?,
            )),
            _ => None,
        }
    }

    fn offset(&mut self, offset: &Node<OffsetOfExpression>) -> Expr {
        let whole = self.span(offset);
        let mut ty = self.type_name(&offset.node.type_name);
        let designator = &offset.node.designator.node;
        let first = OffsetMember::Member(designator.base.clone());
        let mut steps = std::iter::once(&first).chain(designator.members.iter().map(|member| &member.node));
        let bytes = steps.try_fold(0u64, |mut bytes, step| {
            match step {
                OffsetMember::Member(name) | OffsetMember::IndirectMember(name) => {
                    for position in self.field_path(&ty, self.word(name))? {
                        let TypeKind::Record(id) = ty.kind else { return None };
                        ty.layout(&self.program.records)?;
                        bytes = bytes.checked_add(self.fields(id)[position].offset)?;
                        ty = self.fields(id)[position].ty.clone();
                    }
                }
                OffsetMember::Index(index) => {
                    let index = u64::try_from(self.expression(index).int_value()?).ok()?;
                    ty = ty.element()?.clone();
                    bytes = bytes.checked_add(index.checked_mul(ty.layout(&self.program.records)?.size)?)?;
                }
            }
            Some(bytes)
        });
        match bytes {
            Some(bytes) => Expr { span: whole, ..size_constant(bytes) },
            None => opaque("an `offsetof` that is not constant", Vec::new(), Scalar::ULong, whole),
        }
    }

    fn selection(&mut self, selection: &Node<GenericSelection>) -> Expr {
        let controlling = value(self.expression(&selection.node.expression));
        let (mut chosen, mut default) = (None, None);
        for association in &selection.node.associations {
            match &association.node {
                GenericAssociation::Default(expression) => default = Some(expression),
                GenericAssociation::Type(case) => {
                    if are_compatible(&self.type_name(&case.node.type_name), &controlling.ty.unqualified()) {
                        chosen = Some(&case.node.expression);
                    }
                }
            }
        }
        match chosen.or(default) {
            Some(expression) => self.expression(expression),
            None => {
                self.invalid(self.span(selection), vec![controlling], "no case of this `_Generic` fits its operand")
            }
        }
    }

    fn sequence(&mut self, list: &[Node<Expression>]) -> Expr {
        // The comma is associative, so a long list need not make a deep tree.
        let (left, right) = match list.len() {
            1 => return value(self.expression(&list[0])),
            length @ ..=64 => list.split_at(length - 1),
            length => list.split_at(length / 2),
        };
        let whole = self.span(&list[0]).to(self.span(&list[list.len() - 1]));
        let (left, right) = (self.sequence(left), self.sequence(right));
        // glibc's `assert` is `(void) sizeof (…), ({ if (…) ; else __assert_fail (…); })`.
        if left.unconverted().int_value().is_some() && matches!(right.kind, ExprKind::Opaque(Expr::ASSERT, _)) {
            return Expr { span: whole, ..right };
        }
        let ty = right.ty.unqualified();
        typed(ExprKind::Comma(Box::new(left), Box::new(right)), ty, whole)
    }

    fn statement_expression(&mut self, block: &Node<Statement>) -> Expr {
        let block = self.statement(block);
        let whole = span(block.span.start - 1, block.span.end + 1);
        // Nothing would translate them in here.
        self.directives_read.retain(|&token| !whole.contains(single(token)));
        if let [only] = block.as_slice()
            && let StmtKind::If(condition, _, Some(otherwise)) = &only.kind
            && matches!(&otherwise.kind, StmtKind::Expr(call) if self.is_assertion_failure(call))
        {
            return opaque(Expr::ASSERT, vec![condition.clone()], TypeKind::Void, whole);
        }
        let mut operands = Vec::new();
        block.walk(&mut |stmt| operands.extend(stmt.expressions().into_iter().cloned()));
        let ty = match block.as_slice().last().map(|last| &last.kind) {
            Some(StmtKind::Expr(last)) => value(last.clone()).ty.unqualified(),
            _ => TypeKind::Void.into(),
        };
        opaque("a statement expression", operands, ty, whole)
    }

    /// Converts a value as assignment does.
    pub(super) fn assigned(&mut self, operand: Expr, ty: &Type) -> Expr {
        let operand = value(operand);
        let is_scalar = |ty: &Type| ty.is_arithmetic() || ty.is_pointer();
        let is_float_and_pointer = |a: &Type, b: &Type| a.is_pointer() && b.is_arithmetic() && !b.is_integer();
        let converts = is_scalar(ty)
            && is_scalar(&operand.ty)
            && !is_float_and_pointer(ty, &operand.ty)
            && !is_float_and_pointer(&operand.ty, ty);
        if !(converts || operand.ty == *ty || is_opaque(ty) || is_opaque(&operand.ty)) {
            self.reject(
                operand.span,
                format!("`{}` cannot be converted to the type that is needed here", self.quote(operand.span)),
            );
        }
        implicit(operand, ty)
    }
}

/// Unlike `==`, this heeds qualifiers.
pub fn are_compatible(a: &Type, b: &Type) -> bool {
    a == b && a.qualifiers == b.qualifiers && a.element().zip(b.element()).is_none_or(|(a, b)| are_compatible(a, b))
}

fn size_constant(bytes: u64) -> Expr {
    build::expr(ExprKind::Int(bytes.into()), Scalar::ULong)
}

fn narrow_string(bytes: Vec<u8>, span: Span) -> Expr {
    let ty = string_type(Scalar::Char, bytes.len());
    typed(ExprKind::String(bytes), ty, span)
}

fn string_type(element: Scalar, length: usize) -> Type {
    TypeKind::Array(Arc::new(element.into()), Length::Fixed(length as u64 + 1, None)).into()
}
