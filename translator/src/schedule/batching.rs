//! Lets launches pile up wherever the host cannot tell that they have not finished.
//!
//! The host sees the device only through transfers, which wait by themselves, and through calls that we cannot see
//! into, such as a clock. So a region need not wait if another follows at once, or if it is in a loop with no such call.

use std::collections::BTreeMap;

use super::{jumps, sites};
use crate::plan::{Plan, Queue, Site, SiteKind};
use crate::program::{ExprKind, FunctionId, Span, Stmt, StmtKind, Unit};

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
            let is_region = |stmt: &Stmt| self.regions.contains_key(&stmt.span);
            self.visit(function, child, settles_later || is_region(child) && next.is_some_and(|next| is_region(next)));
        }
    }

    fn can_settle_after(&mut self, stmt: &Stmt) -> bool {
        jumps::leaving(stmt).is_empty() && self.is_quiet(stmt)
    }

    /// No call hides what it does, and no directive uses another queue or another device.
    fn is_quiet(&mut self, stmt: &Stmt) -> bool {
        use crate::program::{ClauseKind, DirectiveKind};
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
