//! Makes the user's C valid C++ with the same meaning, by small edits to its text.
//!
//! Both SYCL compilers are built on Clang, so what Clang accepts in GNU C++ stays: variable-length arrays, `_Complex`,
//! compound literals, `_Generic`. Edits go from the smallest to the largest, since a larger one reuses the edited text
//! inside it. Those in headers keep them valid C, for the files that are not ported.

mod complex;
mod conversions;
mod functions;
mod initializers;
mod jumps;
mod linkage;
mod names;
mod operators;
mod tags;
mod words;

use std::collections::HashSet;
use std::sync::Arc;

use bstr::BString;

pub use self::names::Names;
use crate::emit::c::{Dialect, Namer, Printer, cat};
use crate::emit::rewrite::Rewriter;
use crate::program::{ArrayParameter, DirectiveKind, Expr, ExprKind, Span, Stmt, StmtKind, Type, Unit};

/// Returns the new names, for whoever prints more code. It adds to the lines that are prepended so far.
pub fn apply(unit: &Unit, rewriter: &mut Rewriter, namer: &mut Namer) -> Names {
    let names = Names::new(unit, namer);
    let mut repair =
        Repair { unit, rewriter, names, namer, is_in_kernel: false, cast: HashSet::new(), preambles: Vec::new() };
    repair.words();
    let stand_ins = repair.complex_header();
    repair.rewriter.prepend(stand_ins);
    repair.measures();
    unit.globals.iter().for_each(|global| repair.statement(global, None));
    for function in &unit.functions {
        let Some(body) = function.own_body() else { continue };
        repair.statement(body, Some(&function.signature.result));
        repair.lasting_literals(body, body.span);
        repair.jumps(body);
    }
    repair.functions();
    repair.tags();
    repair.linkage();
    repair.names
}

/// True if a file must be ported even without directives, since other files' ports change what its headers declare.
pub fn is_needed(unit: &Unit) -> bool {
    let names = Names::new(unit, &mut Namer::new(unit));
    let changes_type = |parameter: &&ArrayParameter| parameter.var.ty.is_variably_modified();
    let mut parameters =
        unit.syntax.array_parameters.iter().filter(changes_type).map(|parameter| parameter.declaration.start);
    let mut respelt = (0..unit.text.token_count()).filter(|&token| {
        words::new_spelling(unit, &names, token).is_some_and(|new| !new.starts_with("__") && !new.is_empty())
    });
    parameters.any(|token| is_in_header(unit, token)) || respelt.any(|token| is_in_header(unit, token))
}

struct Repair<'a, 't> {
    unit: &'a Unit,
    rewriter: &'a mut Rewriter<'t>,
    names: Names,
    namer: &'a mut Namer,
    is_in_kernel: bool,
    /// The expressions that have been given a cast. Some stand in a tree twice.
    cast: HashSet<Span>,
    /// Lines to put before the declarations that start at these tokens, after every other edit.
    preambles: Vec<(u32, BString)>,
}

impl Repair<'_, '_> {
    /// `result` is that of the function around it.
    fn statement(&mut self, stmt: &Stmt, result: Option<&Type>) {
        let was_in_kernel = self.is_in_kernel;
        match &stmt.kind {
            StmtKind::Construct(directive, _) => {
                self.is_in_kernel |= matches!(directive.kind, DirectiveKind::Compute(_))
            }
            StmtKind::Declare(list) => list.iter().for_each(|item| self.declarator(item)),
            StmtKind::Expr(expr) => self.expression(expr, false),
            StmtKind::Atomic(_) => {}
            _ => stmt.expressions().into_iter().for_each(|expr| self.expression(expr, true)),
        }
        if let (StmtKind::Return(value), Some(result)) = (&stmt.kind, result) {
            self.returned(stmt.span, value.as_ref(), result);
        }
        stmt.children().into_iter().for_each(|child| self.statement(child, result));
        self.is_in_kernel = was_in_kernel;
    }

    fn expression(&mut self, expr: &Expr, is_used: bool) {
        expr.operands().into_iter().for_each(|operand| self.expression(operand, true));
        if expr.span == Span::NONE || expr.is_implied() || self.is_library_text(expr.span) {
            return;
        }
        self.convert_operands(expr);
        self.operator(expr, is_used);
        if matches!(expr.kind, ExprKind::Aggregate(_)) {
            self.order_items(expr);
        }
    }

    /// True for a part of a system header's macro. C++ has its own version of that macro.
    fn is_library_text(&self, span: Span) -> bool {
        self.is_spelt_by_library(span.start) && self.unit.text.spelling(span).is_none()
    }

    fn is_spelt_by_library(&self, token: u32) -> bool {
        words::spelling(self.unit, token).file.is_system
    }

    fn word(&self, token: u32) -> &[u8] {
        words::word(self.unit, token)
    }

    fn printer(&self) -> Printer<'_> {
        Printer::new(self.unit, Dialect::Cpp).with_text(self.rewriter).with_hooks(&self.names)
    }

    fn before(&mut self, span: Span, text: impl Into<BString>) {
        self.rewriter.wrap(span, text, "");
    }

    /// Puts whole lines before the code that starts at `token`.
    fn lines_before(&mut self, token: u32, lines: impl AsRef<[u8]>) {
        self.before(Span::of_token(token), cat![lines, "\n"]);
    }
}

fn is_in_header(unit: &Unit, token: u32) -> bool {
    !Arc::ptr_eq(&unit.text.locate(Span::of_token(token)).file, &unit.text.files()[0])
}
