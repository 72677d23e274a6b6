//! Removes the `int i, j;` above a region whose kernels declare those counters again, which would now be unused.

use bstr::ByteSlice;

use super::Port;
use crate::emit::c::list;
use crate::emit::rewrite::Rewriter;
use crate::plan::{Flow, HostOp, Plan, Region, Site, SiteKind, as_serial};
use crate::program::{Declarator, Span, Stmt, StmtKind, Var};

pub fn remove(port: &Port, plan: &Plan, text: &mut Rewriter) {
    for sites in plan.sites.chunk_by(|a, b| a.function == b.function) {
        let Some(body) = sites[0].function.and_then(|id| port.unit[id].body.as_ref()) else { continue };
        // A branch that was not taken may use the variables.
        let location = port.unit.text.locate(body.span);
        let mut directives = location.file.bytes[location.range].lines().filter_map(|it| it.trim().strip_prefix(b"#"));
        if directives.any(|line| line.trim().starts_with(b"if")) {
            continue;
        }
        let function = Function { port, body: body.span, regions: sites.iter().filter_map(offloaded).collect() };
        body.walk(&mut |block| {
            if let StmtKind::Block(statements) = &block.kind {
                statements.iter().for_each(|stmt| function.prune(stmt, text));
            }
        });
    }
}

struct Function<'a> {
    port: &'a Port<'a>,
    body: Span,
    /// The statements that leave no copy on the host.
    regions: Vec<(Span, &'a Region)>,
}

impl Function<'_> {
    /// Only touches a declaration that is a list of plain names.
    fn prune(&self, stmt: &Stmt, text: &mut Rewriter) {
        let StmtKind::Declare(declarators) = &stmt.kind else { return };
        let (Some(first), tokens) = (declarators.first(), &self.port.unit.text) else { return };
        let names = Span { start: first.var.span.start, end: stmt.span.end - 1 };
        let is_plain = |item: &Declarator| item.var.ty.scalar().is_some() && !item.var.is_global();
        if !stmt.span.contains(names)
            || (names.end - names.start) as usize != 2 * declarators.len() - 1
            || !declarators.iter().all(is_plain)
            || (stmt.span.start..names.start).any(|token| tokens.token(token) == b"{")
            || self.is_in_region(stmt.span)
        {
            return;
        }
        let kept: Vec<_> = declarators.iter().map(|item| &item.var).filter(|var| !self.is_left_over(var)).collect();
        if kept.is_empty() {
            text.replace(stmt.span, "");
        } else if kept.len() < declarators.len() {
            text.replace(names, list(kept.iter().map(|var| self.port.identifier(&var.name))));
        }
    }

    fn is_left_over(&self, var: &Var) -> bool {
        let later =
            (var.span.end..self.body.end).filter(|&token| self.port.unit.text.token(token) == var.name.as_bytes());
        let uses: Vec<_> = later.map(|token| Span { start: token, end: token + 1 }).collect();
        !uses.is_empty()
            && uses.iter().all(|&span| self.is_in_region(span))
            && !self.regions.iter().any(|(_, region)| needs_on_host(region, var))
    }

    fn is_in_region(&self, span: Span) -> bool {
        self.regions.iter().any(|(region, _)| region.contains(span))
    }
}

fn offloaded(site: &Site) -> Option<(Span, &Region)> {
    match &site.kind {
        SiteKind::Compute(region) if site.condition.is_none() => Some((site.span, region)),
        _ => None,
    }
}

fn needs_on_host(region: &Region, var: &Var) -> bool {
    let in_op = |op: &HostOp| match op {
        HostOp::Launch(kernel) => kernel.receives(var),
        HostOp::Scratch { initial, .. } => initial.as_ref().is_some_and(|source| source.mentions(var)),
        HostOp::OpenMessages(_) | HostOp::PrintMessages(_) => false,
        HostOp::Fetch { target, .. } => target == var,
    };
    region.reach.is_some()
        || region.mappings.iter().any(|mapping| mapping.base.mentions(var))
        || region.steps.iter().flat_map(Flow::ops).any(in_op)
        || as_serial(&region.steps).any_expression(&mut |expr| expr.as_var() == Some(var))
}
