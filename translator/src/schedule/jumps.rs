//! Finds the jumps that leave a statement.

use crate::program::{Label, Stmt, StmtKind};

/// The `break`, `continue`, `goto` and `return` statements in `stmt` whose targets lie outside it.
pub fn leaving(stmt: &Stmt) -> Vec<&Stmt> {
    let mut labels = Vec::new();
    stmt.walk(&mut |inner| {
        if let StmtKind::Labelled(Label::Named(name), _) = &inner.kind {
            labels.push(name);
        }
    });
    let mut jumps = Vec::new();
    collect(stmt, &mut jumps);
    jumps.retain(|jump| !matches!(&jump.kind, StmtKind::Goto(name) if labels.contains(&name)));
    jumps
}

pub fn has_continue(body: &Stmt) -> bool {
    leaving(body).iter().any(|jump| matches!(jump.kind, StmtKind::Continue))
}

/// An iteration with a `goto` stays with one work-item, since cutting it apart could part the jump from its label.
pub fn has_goto(stmt: &Stmt) -> bool {
    stmt.any(&mut |inner| matches!(inner.kind, StmtKind::Goto(_)))
}

fn collect<'s>(stmt: &'s Stmt, jumps: &mut Vec<&'s Stmt>) {
    use StmtKind::{Break, Continue, Goto, Loop, Return, Switch};
    if matches!(stmt.kind, Break | Continue | Goto(_) | Return(_)) {
        jumps.push(stmt);
    }
    let mut inner = Vec::new();
    stmt.children().into_iter().for_each(|child| collect(child, &mut inner));
    let ends_here =
        |jump: &Stmt| matches!((&stmt.kind, &jump.kind), (Loop(..), Break | Continue) | (Switch(..), Break));
    jumps.extend(inner.into_iter().filter(|jump| !ends_here(jump)));
}
