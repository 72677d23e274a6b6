//! Lets launches pile up wherever the host cannot tell that they have not finished.
//!
//! The host sees the device only through transfers, which wait by themselves, and through calls that we cannot see
//! into, such as a clock. So a region need not wait if another follows at once, or if it is in a loop with no such
//! call.

use std::collections::BTreeMap;

use super::{jumps, sites};
use crate::plan::{Action, Mapping, Plan, Queue, Site, SiteKind};
use crate::program::{ClauseKind, DirectiveKind, Expr, ExprKind, FunctionId, Span, Stmt, StmtKind, Unit, Var};

pub fn batch(unit: &Unit, plan: &mut Plan) {
    let is_plain = |site: &Site| matches!((&site.kind, &site.queue), (SiteKind::Compute(_), Queue::Synchronous));
    let regions = plan.sites.iter().enumerate().filter(|(_, site)| is_plain(site) && site.condition.is_none());
    let regions = regions.map(|(index, site)| (site.span, index)).collect();
    let mut batcher = Batcher { unit, plan, regions, quiet_functions: BTreeMap::new() };
    for id in unit.function_ids() {
        unit[id].body.iter().for_each(|body| batcher.visit(id, body, false));
    }
}

struct Batcher<'a> {
    unit: &'a Unit,
    plan: &'a mut Plan,
    /// The sites that may be batched, by span.
    regions: BTreeMap<Span, usize>,
    quiet_functions: BTreeMap<FunctionId, bool>,
}

impl Batcher<'_> {
    fn visit(&mut self, function: FunctionId, stmt: &Stmt, mut settles_later: bool) {
        if let Some(&index) = self.regions.get(&stmt.span) {
            if settles_later {
                self.plan.sites[index].queue = Queue::Batched;
            }
            return;
        }
        let first_inside = self.regions.range(Span { start: stmt.span.start, end: 0 }..).next();
        if !first_inside.is_some_and(|(span, _)| stmt.span.contains(*span)) {
            return;
        }
        if !settles_later && matches!(stmt.kind, StmtKind::Loop(..)) && self.can_settle_after(stmt) {
            self.settle_after(function, stmt.span);
            settles_later = true;
        }
        let children = stmt.children();
        for (position, child) in children.iter().enumerate() {
            let next = children.get(position + 1).filter(|_| matches!(stmt.kind, StmtKind::Block(_)));
            let pair = next.and_then(|next| Some([*self.regions.get(&child.span)?, *self.regions.get(&next.span)?]));
            self.visit(function, child, settles_later || pair.is_some());
            if let (Some([first, second]), Some(next)) = (pair, next)
                && self.can_overlap(function, &self.plan.sites[first], &self.plan.sites[second], next)
            {
                self.plan.sites[first].queue = Queue::Overlapped;
            }
        }
    }

    /// Whether all that the first region copies out is local scalars, of which the second knows nothing.
    fn can_overlap(&self, function: FunctionId, first: &Site, second: &Site, next: &Stmt) -> bool {
        let (SiteKind::Compute(region), Some(body)) = (&first.kind, &self.unit[function].body) else { return false };
        let is_unseen = |var: &Var| {
            let is_named =
                (next.span.start..next.span.end).any(|token| self.unit.text.token(token) == var.name.as_bytes());
            let is_exposed =
                body.any_expression(&mut |expr| expr.addressed_place().and_then(Expr::as_var) == Some(var));
            var.ty.is_arithmetic() && !var.is_global() && !is_named && !is_exposed
        };
        let results: Vec<_> = region
            .mappings
            .iter()
            .filter(|mapping| matches!(mapping.action, Action::Copy | Action::CopyOut { .. }))
            .collect();
        let is_late = |mapping: &&Mapping| mapping.base.addressed_place().and_then(Expr::as_var).is_some_and(is_unseen);
        second.wait.is_none() && !results.is_empty() && results.iter().all(is_late)
    }

    fn can_settle_after(&mut self, stmt: &Stmt) -> bool {
        jumps::leaving(stmt).is_empty() && self.is_quiet(stmt)
    }

    /// No call hides what it does, and no directive uses another queue or another device.
    fn is_quiet(&mut self, stmt: &Stmt) -> bool {
        let switches = stmt.any(&mut |inner| match &inner.kind {
            StmtKind::Construct(directive, _) | StmtKind::Directive(directive) => {
                matches!(directive.kind, DirectiveKind::Set | DirectiveKind::Shutdown | DirectiveKind::HostData)
                    || directive.has(|clause| matches!(clause, ClauseKind::Async(_)))
            }
            kind => matches!(kind, StmtKind::Opaque(_)),
        });
        !switches
            && !stmt.any_expression(&mut |expr| match &expr.kind {
                ExprKind::Call(callee, _) => {
                    !matches!(callee.kind, ExprKind::Function(id) if self.is_quiet_function(id))
                }
                kind => matches!(kind, ExprKind::Opaque(..)),
            })
    }

    fn is_quiet_function(&mut self, id: FunctionId) -> bool {
        if let Some(&known) = self.quiet_functions.get(&id) {
            return known;
        }
        self.quiet_functions.insert(id, false);
        let is_quiet = self.unit[id].body.as_ref().is_some_and(|body| self.is_quiet(body));
        self.quiet_functions.insert(id, is_quiet);
        is_quiet
    }

    fn settle_after(&mut self, function: FunctionId, span: Span) {
        self.plan.sites.push(Site {
            function: Some(function),
            span,
            directive: Span::NONE,
            text: String::new(),
            position: sites::position(self.unit, span),
            condition: None,
            wait: None,
            queue: Queue::Synchronous,
            kind: SiteKind::Settle,
        });
    }
}
