//! Calls. Those of the mathematical library, and the compiler's built-ins behind its macros, become nodes of their own.

use std::sync::Arc;

use lang_c::ast::{CallExpression, Expression};
use lang_c::span::Node;

use super::expressions::are_compatible;
use super::{Typer, implicit, library, typed, value};
use crate::parse::tokens::single;
use crate::program::{
    BinaryOp, Builtin, Expr, ExprKind, FunctionId, Math, Scalar, Signature, Span, Type, TypeKind, build,
};

impl Typer<'_, '_> {
    pub(super) fn call(&mut self, call: &Node<CallExpression>) -> Expr {
        let (CallExpression { callee, arguments }, span) = (&call.node, self.span(call));
        let undeclared = match &callee.node {
            Expression::Identifier(name) => Some(self.map.token(name)),
            _ => None,
        };
        let undeclared = undeclared.filter(|&name| self.scopes.symbol(self.tokens.word(name)).is_none());
        let callee = match undeclared {
            Some(token) => {
                let name = self.tokens.word(token);
                let built_in = name.strip_prefix("__builtin_").and_then(|name| self.built_in(name, arguments, span));
                if let Some(expr) = built_in {
                    return expr;
                }
                let is_new = !self.function_ids.contains_key(name);
                let id = self.function_named(name, single(token));
                if is_new {
                    self.function_mut(id).signature.result = library::undeclared_result(name);
                }
                self.function_designator(id, single(token))
            }
            None => self.expression(callee),
        };
        let arguments = self.values(arguments);
        self.apply(callee, arguments, span)
    }

    pub(super) fn function_designator(&self, id: FunctionId, span: Span) -> Expr {
        let signature = self.program.functions[id.0 as usize].signature.clone();
        typed(ExprKind::Function(id), TypeKind::Function(Arc::new(signature)), span)
    }

    pub(super) fn is_assertion_failure(&self, expr: &Expr) -> bool {
        matches!(&expr.kind, ExprKind::Call(callee, _) if self.library_name(callee) == Some("__assert_fail"))
    }

    /// A call may come before its function's parameters are known.
    pub(super) fn retype_early_calls(&mut self) {
        let signatures: Vec<_> = self.program.functions.iter().map(|function| function.signature.clone()).collect();
        for body in self.program.functions.iter_mut().filter_map(|function| function.body.as_mut()) {
            body.walk_mut(&mut |stmt| {
                stmt.expressions_mut().into_iter().for_each(|expr| retype_calls(expr, &signatures))
            });
        }
    }

    fn values(&mut self, arguments: &[Node<Expression>]) -> Vec<Expr> {
        arguments.iter().map(|argument| value(self.expression(argument))).collect()
    }

    fn apply(&mut self, callee: Expr, arguments: Vec<Expr>, span: Span) -> Expr {
        let TypeKind::Function(signature) = callee.ty.element().unwrap_or(&callee.ty).kind.clone() else {
            let message = format!("`{}` is not a function", self.quote(callee.span));
            return self.invalid(span, [vec![callee], arguments].concat(), message);
        };
        let (builtin, signature) = match self.as_builtin(&callee, &signature, &arguments) {
            Some((builtin, signature)) => (Some(builtin), signature),
            None => (None, (*signature).clone()),
        };
        let (given, wanted) = (arguments.len(), signature.parameters.len());
        if given < wanted || (given > wanted && wanted > 0 && !signature.is_variadic) {
            let plural = if wanted == 1 { "" } else { "s" };
            let message = format!("`{}` takes {wanted} argument{plural}, not {given}", self.quote(callee.span));
            return self.invalid(span, arguments, message);
        }
        let mut parameters = signature.parameters.iter();
        let arguments = arguments.into_iter().map(|argument| self.argument(argument, parameters.next())).collect();
        let kind = match builtin {
            Some(builtin) => ExprKind::Builtin(builtin, arguments),
            None => ExprKind::Call(Box::new(callee), arguments),
        };
        typed(kind, signature.result, span)
    }

    fn argument(&mut self, argument: Expr, parameter: Option<&Type>) -> Expr {
        match parameter {
            // The lengths in the parameter's type mean nothing in the caller.
            Some(ty) if ty.is_variably_modified() && argument.ty.element().is_some_and(Type::is_array) => argument,
            // A transparent union, as the socket functions take.
            Some(ty) if matches!(ty.kind, TypeKind::Record(_)) && argument.ty.is_pointer() => argument,
            Some(ty) => self.assigned(argument, ty),
            None if argument.ty.scalar() == Some(Scalar::Float) => implicit(argument, &Scalar::Double.into()),
            None => self.promoted(argument),
        }
    }

    /// The name of a function that the user's files do not define.
    fn library_name(&self, callee: &Expr) -> Option<&str> {
        let ExprKind::Function(id) = callee.kind else { return None };
        let name = &self.program.functions[id.0 as usize].name[..];
        (!self.defined_functions.contains(name)).then_some(name)
    }

    fn as_builtin(&self, callee: &Expr, declared: &Signature, arguments: &[Expr]) -> Option<(Builtin, Signature)> {
        let name = self.library_name(callee)?;
        if name == "acc_on_device" {
            let int = Type::from(Scalar::Int);
            return Some((
                Builtin::OnDevice,
                Signature { result: int.clone(), parameters: vec![int], is_variadic: false },
            ));
        }
        let (function, mut signature) = library::math_function(name.strip_prefix("__builtin_").unwrap_or(name))?;
        // Any other prototype is that of the user's own function, in another file.
        if *declared != signature && !declared.parameters.is_empty() {
            return None;
        }
        if library::is_classification(function) {
            let precision = arguments.first()?.ty.scalar().filter(|scalar| scalar.is_float());
            signature = library::signature(function, precision.unwrap_or(Scalar::Double));
        }
        Some((Builtin::Math(function), signature))
    }

    /// A built-in of GCC that is no ordinary function, by the name after `__builtin_`.
    fn built_in(&mut self, name: &str, arguments: &[Node<Expression>], span: Span) -> Option<Expr> {
        if let Some((value, scalar)) = library::special_value(name) {
            return Some(typed(ExprKind::Float(value), scalar, span));
        }
        let truth = |is_true: bool| typed(ExprKind::Int(is_true.into()), Scalar::Int, span);
        let mut compare = |op, left, right| {
            let (left, right) = (self.expression(left), self.expression(right));
            self.combine(op, left, right, span)
        };
        Some(match (name, arguments) {
            ("isgreater", [left, right]) => compare(BinaryOp::Gt, left, right),
            ("isgreaterequal", [left, right]) => compare(BinaryOp::Ge, left, right),
            ("isless", [left, right]) => compare(BinaryOp::Lt, left, right),
            ("islessequal", [left, right]) => compare(BinaryOp::Le, left, right),
            ("constant_p", [operand]) => truth(self.expression(operand).int_value().is_some()),
            ("expect", [operand, _]) => {
                typed(ExprKind::Convert(Box::new(value(self.expression(operand)))), Scalar::Long, span)
            }
            ("choose_expr", [condition, then, otherwise]) => {
                let chosen = if self.required_constant(condition)? != 0 { then } else { otherwise };
                self.expression(chosen)
            }
            (
                "types_compatible_p",
                [Node { node: Expression::SizeOfTy(a), .. }, Node { node: Expression::SizeOfTy(b), .. }],
            ) => truth(are_compatible(
                &self.type_name(&a.node.0).unqualified(),
                &self.type_name(&b.node.0).unqualified(),
            )),
            ("fpclassify", [_, _, _, _, _, operand]) => {
                let operand = self.expression(operand);
                typed(ExprKind::Builtin(Builtin::Math(Math::Fpclassify), vec![operand]), Scalar::Int, span)
            }
            ("complex", [real, imaginary]) => {
                let (real, imaginary) = (self.expression(real), self.expression(imaginary));
                let unit = build::expr(ExprKind::Imaginary(1.0), TypeKind::Complex(real.ty.scalar()?));
                Expr { span, ..build::binary(BinaryOp::Add, real, build::binary(BinaryOp::Mul, imaginary, unit)) }
            }
            ("tgmath", _) => self.type_generic(arguments, span)?,
            _ => return None,
        })
    }

    /// `__builtin_tgmath(sqrtf, sqrt, …, x)` calls the narrowest of the functions that can take its arguments.
    fn type_generic(&mut self, operands: &[Node<Expression>], span: Span) -> Option<Expr> {
        let operands = operands.iter().map(|operand| self.expression(operand));
        let (functions, arguments): (Vec<_>, Vec<_>) =
            operands.partition(|operand| matches!(operand.kind, ExprKind::Function(_)));
        let takes = |parameter: &Type, argument: &Expr| {
            let given = if argument.ty.is_integer() { Scalar::Double.into() } else { argument.ty.clone() };
            !parameter.is_arithmetic()
                || parameter.is_integer()
                || build::operation_type(BinaryOp::Add, parameter, &given) == *parameter
        };
        let callee = functions.into_iter().find(|function| {
            matches!(&function.ty.kind, TypeKind::Function(signature)
                if signature.parameters.iter().zip(&arguments).all(|(parameter, argument)| takes(parameter, argument)))
        })?;
        Some(self.apply(callee, arguments.into_iter().map(value).collect(), span))
    }
}

fn retype_calls(expr: &mut Expr, signatures: &[Signature]) {
    expr.operands_mut().into_iter().for_each(|operand| retype_calls(operand, signatures));
    let ExprKind::Call(callee, arguments) = &mut expr.kind else { return };
    let ExprKind::Function(id) = callee.kind else { return };
    for (argument, parameter) in arguments.iter_mut().zip(&signatures[id.0 as usize].parameters) {
        if argument.ty != *parameter && argument.ty.is_arithmetic() && parameter.is_arithmetic() {
            *argument = implicit(argument.clone(), parameter);
        }
    }
}
