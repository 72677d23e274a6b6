//! Checks the rules of the kernel IR that no target's compiler would: above all, that every lane of a team reaches each
//! barrier and each collective.

use std::collections::BTreeSet;

use super::{Among, Argument, Flow, Grid, Kernel, KernelOp, Step, as_serial};
use crate::program::{Builtin, Expr, ExprKind, Stmt, StmtKind, Var, build};

impl Kernel {
    /// Says which rule the kernel breaks, if any.
    pub fn validate(&self) -> Result<(), String> {
        let free = as_serial(&self.body).free_variables();
        for var in free.used.iter().filter(|var| !self.shared.contains(var)) {
            match self.parameters.iter().find(|parameter| parameter.var == *var).map(|parameter| &parameter.argument) {
                None => return Err(format!("`{}` is neither declared nor a parameter", var.name)),
                Some(Argument::Value(_) | Argument::Pointer(_)) if free.written.contains(var) => {
                    return Err(format!("the parameter `{}` is written", var.name));
                }
                Some(_) => {}
            }
        }
        let declares = |var: &Var| {
            self.body.iter().any(|step| matches!(step, Flow::Plain(stmt) if stmt.declared_variables().contains(var)))
        };
        if let Some(reduction) = self.reductions.iter().find(|reduction| !declares(&reduction.partial)) {
            return Err(format!("the partial result `{}` is not declared at the top", reduction.partial.name));
        }
        Checker { kernel: self, inside: Vec::new(), varying: BTreeSet::new() }.steps(&self.body)
    }
}

struct Checker<'k> {
    kernel: &'k Kernel,
    /// The spreads around the present step.
    inside: Vec<Among>,
    /// Variables whose values may differ between a team's lanes.
    varying: BTreeSet<Var>,
}

impl Checker<'_> {
    fn steps(&mut self, steps: &[Step]) -> Result<(), String> {
        steps.iter().try_for_each(|step| self.step(step))
    }

    fn step(&mut self, step: &Step) -> Result<(), String> {
        match step {
            Flow::Plain(stmt) => self.plain(stmt),
            Flow::Scope(steps) => self.steps(steps),
            Flow::If { condition, then, otherwise, .. } => {
                self.uniform(condition)?;
                let before = self.varying.clone();
                self.steps(then)?;
                let after_then = std::mem::replace(&mut self.varying, before);
                self.steps(otherwise)?;
                self.varying.extend(after_then);
                Ok(())
            }
            // The second round sees what the first left varying.
            Flow::Loop { header, body, .. } => (0..2).try_for_each(|_| {
                if let crate::program::LoopHeader::For { init, .. } = &**header {
                    self.plain(init)?;
                }
                header.expressions().into_iter().try_for_each(|expr| self.uniform(expr))?;
                self.steps(body)
            }),
            Flow::Op(KernelOp::Spread(spread)) => {
                let fits = match (&self.kernel.grid, spread.among) {
                    (Grid::Items(sizes), Among::Items(axis)) => {
                        axis < sizes.len() && !self.inside.contains(&spread.among)
                    }
                    (Grid::Teams { .. } | Grid::Groups { .. }, Among::Teams) => self.inside.is_empty(),
                    (Grid::Teams { .. } | Grid::Groups { .. }, Among::Lanes) => self.is_whole_team(),
                    _ => false,
                };
                if !fits {
                    return Err(format!(
                        "the loop over `{}` is spread among {:?} where there are none",
                        spread.counter.name, spread.among
                    ));
                }
                [&spread.first, &spread.end].into_iter().try_for_each(|bound| self.uniform(bound))?;
                self.inside.push(spread.among);
                self.steps(&spread.body)?;
                self.inside.pop();
                if spread.among == Among::Lanes {
                    self.diverge(step);
                }
                Ok(())
            }
            Flow::Op(_) if !self.is_whole_team() => Err("a team's operation is not reached by the whole team".into()),
            Flow::Op(KernelOp::Leader(_)) => {
                self.diverge(step);
                Ok(())
            }
            Flow::Op(KernelOp::Broadcast(var) | KernelOp::Reduce(var, _)) => {
                self.varying.remove(var);
                Ok(())
            }
            Flow::Op(KernelOp::Barrier) => Ok(()),
        }
    }

    /// A statement that all lanes run may only read what they agree on, and they then agree on what it sets.
    fn plain(&mut self, stmt: &Stmt) -> Result<(), String> {
        if !self.is_whole_team() {
            return Ok(());
        }
        let mut assigned = stmt.declared_variables();
        stmt.walk_expressions(&mut |expr| {
            if let ExprKind::Assign(target, value) = &expr.kind {
                assigned.extend(target.as_var().filter(|var| !value.mentions(var)).cloned());
            }
        });
        self.varying.retain(|var| !assigned.contains(var));
        let asks_lane = stmt.any_expression(&mut |expr| matches!(expr.kind, ExprKind::Builtin(Builtin::Lane, _)));
        let verdict = self.reads_uniform(stmt);
        // The lanes of a tile work on their own cells, and only their control flow must agree.
        if matches!(self.kernel.grid, Grid::Groups { .. }) && (asks_lane || verdict.is_err()) {
            self.varying.extend(stmt.declared_variables().into_iter().chain(stmt.free_variables().written));
            return Ok(());
        }
        verdict
    }

    fn uniform(&self, expr: &Expr) -> Result<(), String> {
        self.reads_uniform(&build::stmt(StmtKind::Expr(expr.clone())))
    }

    fn reads_uniform(&self, stmt: &Stmt) -> Result<(), String> {
        match stmt.free_variables().used.iter().find(|var| self.is_whole_team() && self.varying.contains(var)) {
            Some(var) => Err(format!("the lanes of a team may disagree on `{}`", var.name)),
            None => Ok(()),
        }
    }

    fn diverge(&mut self, step: &Step) {
        let code = as_serial(std::slice::from_ref(step));
        let free = code.free_variables().used;
        code.walk_expressions(&mut |expr| {
            let private =
                expr.written_place().and_then(Expr::as_var).filter(|var| free.contains(var) && !self.is_object(var));
            self.varying.extend(private.cloned());
        });
    }

    fn is_object(&self, var: &Var) -> bool {
        self.kernel.parameters.iter().any(|parameter| parameter.var == *var)
    }

    fn is_whole_team(&self) -> bool {
        self.inside == [Among::Teams]
    }
}
