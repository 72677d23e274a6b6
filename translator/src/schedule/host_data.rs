//! Plans the `use_device` clauses of `host_data`.
//!
//! A variable is declared again inside the construct. A member cannot be, so its uses there name a new variable.

use super::codes;
use super::names::Names;
use super::sites::Planner;
use crate::plan::DeviceView;
use crate::program::{DataClause, Directive, Expr, ExprKind, Section, Span, Stmt, StmtKind, build};

impl Planner<'_> {
    pub fn device_views(&mut self, construct: &Stmt, directive: &Directive) -> Vec<DeviceView> {
        let unit = self.unit;
        let mut names = Names::new(unit, &self.macros, construct.span, self.next_variable);
        let mut views: Vec<DeviceView> = Vec::new();
        for (_, section) in directive.data_sections().filter(|(clause, _)| *clause == DataClause::UseDevice) {
            let (host, name) = (section.base.clone(), unit.text.quote(section.base.span));
            if let Some(fault) = fault(section, construct) {
                let message = format!("`use_device` cannot take `{name}`, which {fault}");
                self.diagnostics.push(codes::INVALID_SECTION.error(unit.text.locate(section.span), message));
            } else if views.iter().all(|view| view.host != host) {
                let ty = build::decay(host.clone()).ty;
                let (pointer, uses) = match host.as_var() {
                    Some(var) => (names.stand_in(var, ty), Vec::new()),
                    None => {
                        let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
                        (names.fresh(&Vec::from_iter(words).join("_"), ty), uses(&host, construct))
                    }
                };
                views.push(DeviceView { name, host, pointer, uses });
            }
        }
        self.next_variable = names.next_id;
        views
    }
}

fn fault(section: &Section, construct: &Stmt) -> Option<&'static str> {
    let place = &section.base;
    if place.ty.element().is_none() {
        return Some("is neither a pointer nor an array");
    }
    if place.as_var().is_some() {
        return None;
    }
    let has_directive = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Construct(..) | StmtKind::Directive(_));
    if construct.children().into_iter().any(|body| body.any(&mut { has_directive })) {
        return Some("is no variable, while the construct holds other directives");
    }
    let changes = |expr: &Expr| {
        expr.written_place().is_some_and(|written| place.any(&mut |part| part == written))
            || matches!(&expr.kind, ExprKind::AddressOf(operand) if **operand == *place && place.ty.is_pointer())
    };
    construct.any_expression(&mut { changes }).then_some("the construct may change")
}

fn uses(place: &Expr, construct: &Stmt) -> Vec<Span> {
    let mut spans = Vec::new();
    construct.walk_expressions(&mut |expr| spans.extend((expr == place).then_some(expr.span)));
    spans
}
