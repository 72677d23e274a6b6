//! Prints the control flow around a plan's operations.

use super::{Printer, Writer, cat};
use crate::plan::Flow;

impl Printer<'_> {
    /// `op` prints each operation, as any number of statements.
    pub fn flow<Op>(&self, out: &mut Writer, steps: &[Flow<Op>], op: &mut dyn FnMut(&mut Writer, &Op)) {
        for step in steps {
            match step {
                Flow::Plain(stmt) => self.statements(out, std::slice::from_ref(stmt)),
                Flow::Op(operation) => op(out, operation),
                Flow::Scope(steps) => out.block("", |out| self.flow(out, steps, op)),
                Flow::If { condition, then, otherwise, span } => {
                    self.comments_before(out, *span);
                    let head = cat!["if (", self.expr(condition), ")"];
                    if otherwise.is_empty() {
                        out.governed(head, self.is_single(then), |out| self.flow(out, then, op));
                    } else {
                        out.open(head);
                        self.flow(out, then, op);
                        out.reopen("else");
                        self.flow(out, otherwise, op);
                        out.close("");
                    }
                }
                Flow::Loop { header, body, span } => {
                    self.comments_before(out, *span);
                    self.repeat(out, header, self.is_single(body), |out| self.flow(out, body, op));
                }
            }
        }
    }

    /// True for steps that need no braces as a body.
    pub fn is_single<Op>(&self, steps: &[Flow<Op>]) -> bool {
        matches!(steps, [Flow::Plain(stmt)] if self.is_simple(stmt))
    }
}
