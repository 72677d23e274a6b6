//! Why a loop whose iterations are independent may still run on one work-item, and the warning that says so.

use super::region::Scheduler;
use super::{coalescing, codes, jumps, loops, reduction};
use crate::analysis::{LoopFacts, Order, Reduction};
use crate::plan::{Grid, Kernel};
use crate::program::{ClauseKind, Compute, Directive, DirectiveKind, Expr, Span, Stmt, StmtKind, Var};

impl Scheduler<'_> {
    /// What, in the loop itself, keeps it from being spread.
    pub fn obstacle(&self, directive: Option<&Directive>, body: &Stmt, facts: &LoopFacts) -> Option<String> {
        let counted = facts.counted.as_ref()?;
        if counted.first.mentions(&counted.counter) {
            return Some(format!("it does not set `{}` at its start", counted.counter.name));
        }
        if !self.is_asserted(directive) && self.unit.prints(body) {
            return Some("it prints, and no directive says that the order does not matter".into());
        }
        let is_exposed =
            |var: &Var| body.any_expression(&mut |expr| expr.addressed_place().and_then(Expr::as_var) == Some(var));
        let mut last_values = facts.last_values.iter().chain(&facts.conditional_last_values);
        if let Some(var) = last_values.find(|var| !var.ty.is_arithmetic() || is_exposed(var)) {
            return Some(format!("the value that it leaves in `{}` is used afterwards", var.name));
        }
        facts.reductions.iter().find_map(|reduction| self.obstacle_in(reduction, body))
    }

    /// Warns of each parallel loop that no kernel spreads.
    pub fn report_unspread(&mut self, stmt: &Stmt, kernels: &[&Kernel], is_in_switch: bool) {
        let inner = loops::without_directive(stmt);
        let mut around = kernels.iter().filter(|kernel| kernel.span.contains(inner.span)).peekable();
        if let StmtKind::Loop(_, body) = &inner.kind
            && let facts @ LoopFacts { order: Order::Parallel { .. }, counted: Some(counted), .. } =
                self.facts.of_loop(inner.span)
            && around.peek().is_some()
            && !self.candidate(stmt).is_some_and(|level| coalescing::has_few_trips(&level))
            && around.all(|kernel| matches!(kernel.grid, Grid::Single))
        {
            let cause = self.obstacle(loops::directive_of(stmt), body, facts).unwrap_or_else(|| {
                let cause = match () {
                    _ if self.is_indivisible && jumps::has_goto(self.body) => {
                        "a `goto` leads across the loops of the region"
                    }
                    _ if is_in_switch => "it stands in a `switch`",
                    _ if self.is_indivisible => {
                        "the region carries a pointer or an array that it sets up from one loop to another"
                    }
                    _ if !facts.reductions.is_empty() => "the host cannot find the address that it reduces into",
                    _ => "the host cannot run the loop around it",
                };
                cause.into()
            });
            let message = format!("the loop over `{}` runs on one work-item, because {cause}", counted.counter.name);
            let place = self.unit.text.locate(Span { end: body.span.start, ..inner.span });
            let is_chosen = self.options.strict_fp || self.unit.prints(body);
            let code = &codes::UNSPREAD_LOOP;
            return self.diagnostics.push(if is_chosen {
                code.remark(place, message)
            } else {
                code.warning(place, message)
            });
        }
        let is_in_switch = is_in_switch || matches!(inner.kind, StmtKind::Switch(..));
        inner.children().into_iter().for_each(|child| self.report_unspread(child, kernels, is_in_switch));
    }

    fn obstacle_in(&self, reduction: &Reduction, body: &Stmt) -> Option<String> {
        let target = &reduction.target;
        if self.options.strict_fp && reduction::rounds(reduction) && !reduction.is_declared {
            Some(format!("`--strict-fp` keeps the order of its updates of `{}`", self.describe(target)))
        } else if self.by_member(std::slice::from_ref(reduction), body).is_some() {
            None
        } else {
            Some(format!("it reduces `{}`, which cannot be taken apart into numbers", self.describe(target)))
        }
    }

    fn is_asserted(&self, directive: Option<&Directive>) -> bool {
        let is_parallel = self.directive.kind == DirectiveKind::Compute(Compute::Parallel);
        directive.is_some_and(|directive| {
            directive.has(|clause| matches!(clause, ClauseKind::Independent))
                || is_parallel && !directive.has(|clause| matches!(clause, ClauseKind::Auto | ClauseKind::Seq))
        })
    }
}
