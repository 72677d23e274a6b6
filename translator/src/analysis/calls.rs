//! What a call may do to the variables that outlive it.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use crate::program::{Expr, ExprKind, FunctionId, Label, Stmt, StmtKind, Unit, Var};

/// Summaries of functions, each made when it is first needed.
pub struct Calls<'u> {
    pub unit: &'u Unit,
    summaries: Vec<OnceCell<Uses>>,
}

/// The variables that some code names, with the global ones that the functions that it calls name.
#[derive(Debug, Clone, Default)]
pub struct Uses {
    pub mentioned: BTreeSet<Var>,
    /// Assigned by name, in whole or in part.
    pub assigned: BTreeSet<Var>,
    /// Reached by `&`, or by an `atomic` construct.
    pub addressed: BTreeSet<Var>,
    pub declared: BTreeSet<Var>,
    pub stores_through_pointer: bool,
    /// It calls a function that the unit does not define.
    pub is_opaque: bool,
}

impl<'u> Calls<'u> {
    pub fn new(unit: &'u Unit) -> Self {
        Calls { unit, summaries: unit.functions.iter().map(|_| OnceCell::new()).collect() }
    }

    /// The function that a device runs for this callee, if the unit defines it.
    pub fn resolve(&self, callee: &Expr) -> Option<FunctionId> {
        let ExprKind::Function(named) = callee.unconverted().kind else { return None };
        Some(self.unit.bound(named)).filter(|&id| self.unit[id].body.is_some())
    }

    pub fn uses(&self, stmt: &Stmt) -> Uses {
        let (mut uses, callees) = self.own_uses(stmt);
        callees.into_iter().for_each(|callee| uses.add_globals(self.summary(callee)));
        uses
    }

    /// The global variables that a function uses, at any depth of calls.
    pub fn summary(&self, function: FunctionId) -> &Uses {
        self.summaries[function.0 as usize].get_or_init(|| {
            let mut summary = Uses::default();
            let (mut seen, mut pending) = (BTreeSet::from([function]), vec![function]);
            while let Some(next) = pending.pop() {
                if let Some(known) = self.summaries[next.0 as usize].get() {
                    summary.add_globals(known);
                } else if let Some(body) = &self.unit[next].body {
                    let (uses, callees) = self.own_uses(body);
                    summary.add_globals(&uses);
                    pending.extend(callees.into_iter().filter(|&callee| seen.insert(callee)));
                }
            }
            summary
        })
    }

    fn own_uses(&self, stmt: &Stmt) -> (Uses, BTreeSet<FunctionId>) {
        let (mut uses, mut callees) = (Uses::default(), BTreeSet::new());
        stmt.walk(&mut |stmt| match &stmt.kind {
            StmtKind::Declare(list) => {
                uses.declared.extend(list.iter().map(|item| item.var.clone()).filter(|var| !var.is_global()));
            }
            StmtKind::Atomic(atomic) => uses.addressed.extend(atomic.target.as_var().cloned()),
            _ => {}
        });
        stmt.walk_expressions(&mut |expr| match &expr.kind {
            ExprKind::Var(var) => uses.mentioned.extend([var.clone()]),
            ExprKind::AddressOf(place) => uses.addressed.extend(place.enclosing_var().cloned()),
            ExprKind::Call(callee, _) => match self.resolve(callee) {
                Some(function) => callees.extend([function]),
                None => uses.is_opaque = true,
            },
            _ => match expr.written_place().map(Expr::enclosing_var) {
                Some(Some(var)) => uses.assigned.extend([var.clone()]),
                Some(None) => uses.stores_through_pointer = true,
                None => {}
            },
        });
        (uses, callees)
    }
}

impl Uses {
    /// Whether the expression names a variable that this code assigns or declares.
    pub fn changes(&self, expr: &Expr) -> bool {
        expr.any(&mut |part| {
            part.as_var().is_some_and(|var| self.assigned.contains(var) || self.declared.contains(var))
        })
    }

    fn add_globals(&mut self, other: &Uses) {
        let globals = |vars: &BTreeSet<Var>| vars.iter().filter(|var| var.is_global()).cloned().collect::<Vec<_>>();
        self.mentioned.extend(globals(&other.mentioned));
        self.assigned.extend(globals(&other.assigned));
        self.addressed.extend(globals(&other.addressed));
        self.stores_through_pointer |= other.stores_through_pointer;
        self.is_opaque |= other.is_opaque;
    }
}

/// Whether the expression neither assigns nor calls.
pub fn is_pure(expr: &Expr) -> bool {
    !expr.any(&mut |part| match &part.kind {
        ExprKind::Call(..) | ExprKind::Opaque(..) => true,
        ExprKind::Builtin(_, operands) => operands.iter().any(|operand| operand.ty.is_pointer()),
        _ => part.written_place().is_some(),
    })
}

/// The `break`, `continue`, `return` and `goto` statements that leave this statement.
pub fn jumps_out(stmt: &Stmt) -> Vec<&Stmt> {
    fn collect<'a>(stmt: &'a Stmt, can_break: bool, can_continue: bool, jumps: &mut Vec<&'a Stmt>) {
        let (can_break, can_continue) = match &stmt.kind {
            StmtKind::Break if can_break => return jumps.push(stmt),
            StmtKind::Continue if can_continue => return jumps.push(stmt),
            StmtKind::Return(_) | StmtKind::Goto(_) => return jumps.push(stmt),
            StmtKind::Loop(..) => (false, false),
            StmtKind::Switch(..) => (false, can_continue),
            _ => (can_break, can_continue),
        };
        stmt.children().into_iter().for_each(|child| collect(child, can_break, can_continue, jumps));
    }
    let mut jumps = vec![];
    collect(stmt, true, true, &mut jumps);
    jumps.retain(|jump| !matches!(&jump.kind, StmtKind::Goto(name) if has_label(stmt, name)));
    jumps
}

pub fn has_label(stmt: &Stmt, name: &str) -> bool {
    stmt.any(&mut |inner| matches!(&inner.kind, StmtKind::Labelled(Label::Named(label), _) if label == name))
}
