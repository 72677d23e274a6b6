//! C++ lets no `goto` or `switch` jump past an initialiser, so `int x = 1;` becomes `int x; x = 1;` where one does.

use std::collections::HashMap;
use std::sync::Arc;

use bstr::BString;

use super::Repair;
use crate::emit::c::cat;
use crate::program::{Declarator, ExprKind, Label, Qualifiers, Span, Stmt, StmtKind, Storage, Type, TypeKind};

impl Repair<'_, '_> {
    pub(super) fn jumps(&mut self, body: &Stmt) {
        let jumps = jumps_in(body);
        body.walk(&mut |block| {
            let StmtKind::Block(statements) = &block.kind else { return };
            for stmt in statements {
                let StmtKind::Declare(list) = &stmt.kind else { continue };
                let scope = Span { start: stmt.span.end, end: block.span.end };
                let is_skipped = || {
                    jumps
                        .iter()
                        .any(|&(from, to)| scope.contains(Span::of_token(to)) && !scope.contains(Span::of_token(from)))
                };
                let is_initialised = |item: &Declarator| item.value.is_some() && item.var.storage == Storage::Automatic;
                if list.iter().any(is_initialised) && is_skipped() {
                    let lines: Vec<_> = list.iter().flat_map(|item| self.declared_then_assigned(item)).collect();
                    self.rewriter.replace(stmt.span, bstr::join("\n", lines));
                } else {
                    list.iter().for_each(|item| self.initialise_constant(item, stmt.span));
                }
            }
        });
    }

    /// C++ refuses `const int x;`.
    pub(super) fn initialise_constant(&mut self, item: &Declarator, declaration: Span) {
        if item.value.is_none() && item.var.ty.innermost().qualifiers.is_const {
            let end = (item.var.span.end..declaration.end).find(|&token| matches!(self.word(token), b"," | b";"));
            self.before(Span::of_token(end.unwrap_or(declaration.end - 1)), " = {}");
        }
    }

    fn declared_then_assigned(&self, item: &Declarator) -> Vec<BString> {
        let (printer, name, ty) = (self.printer(), self.names.spell(&item.var.name), assignable(&item.var.ty));
        let mut lines = vec![cat![printer.declaration(&ty, name), ";"]];
        let Some(value) = &item.value else { return lines };
        let mut text = if value.span == Span::NONE { printer.assigned(value) } else { self.rewriter.text(value.span) };
        if matches!(value.kind, ExprKind::Aggregate(_)) && self.word(value.span.start) != b"(" {
            let braces = if text.starts_with(b"{") { text } else { cat!["{", text, "}"] };
            text = cat!["(", printer.type_name(&ty), ")", braces];
        }
        lines.push(match value.unconverted().kind {
            _ if ty.is_array() => cat!["std::memcpy(", name, ", ", text, ", sizeof ", name, ");"],
            ExprKind::Comma(..) => cat![name, " = (", text, ");"],
            _ => cat![name, " = ", text, ";"],
        });
        lines
    }
}

/// The type without `const`, on itself or on its elements.
pub fn assignable(ty: &Type) -> Type {
    match &ty.kind {
        TypeKind::Array(element, length) if ty.innermost().qualifiers.is_const => {
            TypeKind::Array(Arc::new(assignable(element)), length.clone()).into()
        }
        _ => Type { qualifiers: Qualifiers { is_const: false, ..ty.qualifiers }, ..ty.clone() },
    }
}

/// The token that each jump starts from, and that of its label.
fn jumps_in(body: &Stmt) -> Vec<(u32, u32)> {
    let (mut jumps, mut gotos, mut labels) = (Vec::new(), Vec::new(), HashMap::new());
    let mut switches: Vec<Span> = Vec::new();
    body.walk(&mut |stmt| match &stmt.kind {
        StmtKind::Goto(label) => gotos.push((stmt.span.start, label)),
        StmtKind::Switch(..) => switches.push(stmt.span),
        StmtKind::Labelled(Label::Named(label), _) => _ = labels.insert(label, stmt.span.start),
        StmtKind::Labelled(..) => {
            while switches.pop_if(|switch| !switch.contains(stmt.span)).is_some() {}
            jumps.extend(switches.last().map(|switch| (switch.start, stmt.span.start)));
        }
        _ => {}
    });
    jumps.extend(gotos.into_iter().filter_map(|(from, label)| Some((from, *labels.get(label)?))));
    jumps
}
