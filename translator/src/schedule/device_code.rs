//! Checks that a device can run a region and the functions that it calls, and lists those functions.

use std::collections::BTreeMap;

use super::{codes, jumps};
use crate::diagnostic::Diagnostic;
use crate::program::{
    DirectiveKind, Expr, ExprKind, FunctionId, Scalar, Span, Stmt, StmtKind, TypeKind, Unit, Var, build,
};

pub struct DeviceCode<'u> {
    unit: &'u Unit,
    /// Each after those that it calls.
    pub functions: Vec<FunctionId>,
    /// For each of `functions`, the variables from outside that it and its callees use.
    globals: BTreeMap<FunctionId, Vec<Var>>,
    calling: Vec<FunctionId>,
}

impl<'u> DeviceCode<'u> {
    pub fn new(unit: &'u Unit) -> Self {
        DeviceCode { unit, functions: Vec::new(), globals: BTreeMap::new(), calling: Vec::new() }
    }

    pub fn check_region(&mut self, body: &Stmt, diagnostics: &mut Vec<Diagnostic>) {
        for jump in jumps::leaving(body) {
            let keyword = self.unit.text.quote(Span { end: jump.span.start + 1, ..jump.span });
            let message = format!("`{keyword}` leaves the compute construct");
            diagnostics.push(
                codes::JUMP_OUT_OF_REGION
                    .error(self.unit.text.locate(jump.span), message)
                    .help("set a flag, and test it after the region"),
            );
        }
        self.check(body, diagnostics);
    }

    /// Checks a function that another file's kernels call.
    pub fn check_lent(&mut self, id: FunctionId, diagnostics: &mut Vec<Diagnostic>) {
        let (function, callee) = (&self.unit[id], build::expr(ExprKind::Function(id), TypeKind::Void));
        self.check_call(&Expr { span: function.span, ..callee.clone() }, &callee, diagnostics);
    }

    /// The global variables that the calls in `stmt` use.
    pub fn globals_behind(&self, stmt: &Stmt) -> Vec<Var> {
        let mut globals = Vec::new();
        stmt.walk_expressions(&mut |expr| {
            if let ExprKind::Function(id) = expr.kind {
                globals.extend(self.globals.get(&self.unit.bound(id)).into_iter().flatten().cloned());
            }
        });
        globals.sort();
        globals.dedup();
        globals
    }

    fn check(&mut self, body: &Stmt, diagnostics: &mut Vec<Diagnostic>) {
        body.walk(&mut |stmt| diagnostics.extend(self.fault_in(stmt)));
        let mut long_double = None;
        body.walk_expressions(&mut |expr| {
            // A constant such as `DBL_MAX` is spelt as a `long double`, and loses nothing.
            let is_long =
                matches!(expr.ty.kind, TypeKind::Scalar(Scalar::LongDouble) | TypeKind::Complex(Scalar::LongDouble));
            if is_long && !matches!(expr.kind, ExprKind::Float(_)) {
                long_double.get_or_insert(expr.written_place().unwrap_or(expr));
            }
            match (&expr.kind, &expr.ty.kind) {
                (ExprKind::Call(callee, _), _) => self.check_call(expr, callee, diagnostics),
                (ExprKind::Opaque(Expr::MESSAGE, _), _) => {}
                (ExprKind::Opaque(what, _), _) => diagnostics.push(self.host_only(expr.span, what)),
                (ExprKind::Var(var), TypeKind::Opaque(name)) => {
                    diagnostics.push(self.host_only(expr.span, &format!("the type `{name}` of `{}`", var.name)));
                }
                _ => {}
            }
        });
        if let Some(expr) = long_double {
            let message =
                format!("`{}` is `long double`, and is computed as `double`", self.unit.text.quote(expr.span));
            diagnostics.push(codes::LONG_DOUBLE.warning(self.unit.text.locate(expr.span), message));
        }
    }

    fn fault_in(&self, stmt: &Stmt) -> Option<Diagnostic> {
        match &stmt.kind {
            StmtKind::Opaque(what) => Some(self.host_only(stmt.span, what)),
            StmtKind::Declare(list) => {
                let changes = |var: &&Var| var.is_global() && !var.ty.innermost().qualifiers.is_const;
                let var = list.iter().map(|item| &item.var).find(changes)?;
                Some(self.host_only(stmt.span, &format!("the static variable `{}`", var.name)))
            }
            StmtKind::Construct(directive, _) | StmtKind::Directive(directive) => match directive.kind {
                DirectiveKind::Loop | DirectiveKind::Cache | DirectiveKind::Routine(_) => None,
                _ => Some(codes::DIRECTIVE_IN_REGION.error(
                    self.unit.text.locate(directive.span),
                    format!("`{}` cannot stand in device code", directive.text),
                )),
            },
            _ => None,
        }
    }

    fn check_call(&mut self, call: &Expr, callee: &Expr, diagnostics: &mut Vec<Diagnostic>) {
        let (unit, place) = (self.unit, self.unit.text.locate(call.span));
        let ExprKind::Function(id) = callee.unconverted().kind else {
            let message = format!("a device cannot call through the pointer `{}`", unit.text.quote(callee.span));
            return diagnostics.push(codes::HOST_ONLY_CALL.error(place, message));
        };
        let id = self.unit.bound(id);
        let function = &unit[id];
        match &function.body {
            _ if self.globals.contains_key(&id) => {}
            _ if self.calling.contains(&id) => {
                diagnostics.push(codes::RECURSION.error(place, format!("`{}` is recursive", function.name)));
            }
            None if !function.is_static
                && !unit.syntax.library_functions.contains(&id)
                && advice(&function.name).is_none() =>
            {
                let message = format!("`{}` has no definition that a device can run", function.name);
                let error = codes::UNDEFINED_FUNCTION.error(place, message);
                diagnostics.push(error.help("name the one file that defines it among the inputs"));
            }
            None => {
                let message = format!("`{}` has no definition that a device can run", function.name);
                diagnostics.push(
                    codes::HOST_ONLY_CALL
                        .error(place, message)
                        .help(advice(&function.name).unwrap_or("call it outside the region")),
                );
            }
            Some(body) => {
                self.calling.push(id);
                self.check(body, diagnostics);
                self.calling.pop();
                let mut globals = self.globals_behind(body);
                globals.extend(body.free_variables().used.into_iter().filter(Var::is_global));
                self.globals.insert(id, globals);
                self.functions.push(id);
            }
        }
    }

    fn host_only(&self, span: Span, what: &str) -> Diagnostic {
        codes::HOST_ONLY_CODE.error(self.unit.text.locate(span), format!("device code cannot use {what}"))
    }
}

fn advice(function: &str) -> Option<&'static str> {
    Some(match function {
        "rand" | "random" | "drand48" | "lrand48" | "rand_r" => {
            "its hidden state would make iterations depend on each other; fill an array first, or hash the index"
        }
        "printf" | "fprintf" | "puts" | "putchar" | "fputs" | "fputc" | "putc" => {
            "a device can print to `stdout` or `stderr`, with a literal format that fits the arguments, if the call's \
             result is not used"
        }
        "malloc" | "calloc" | "realloc" | "free" => "allocate before the region, and name the memory in `private`",
        _ => return None,
    })
}
