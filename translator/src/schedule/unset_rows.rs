//! Some programs map `rows[0:n][0:1]` straight after allocating the table, to attach its rows one by one later. The
//! table holds garbage then, so only the table itself is mapped.

use super::codes;
use crate::diagnostic::Diagnostic;
use crate::plan::Mapping;
use crate::program::{Expr, ExprKind, Stmt, StmtKind, Storage, Unit, Var};

/// `mappings` are those of `directive`, a statement within `function`.
pub fn leave_out(
    unit: &Unit,
    function: &Stmt,
    directive: &Stmt,
    mappings: &mut [Mapping],
    found: &mut Vec<Diagnostic>,
) {
    for mapping in mappings.iter_mut().filter(|mapping| mapping.dimensions.len() > 1) {
        let is_table =
            |var: &&Var| var.storage == Storage::Automatic && var.ty.element().is_some_and(|row| row.is_pointer());
        let Some(table) = mapping.base.as_var().filter(is_table) else { continue };
        let is_unset = function.any(&mut |block| {
            let StmtKind::Block(statements) = &block.kind else { return false };
            let position = statements.iter().position(|stmt| stmt.span == directive.span);
            position.is_some_and(|position| is_left_unset(unit, &statements[..position], table))
        });
        if is_unset {
            mapping.dimensions.truncate(1);
            let message = format!("the rows of `{}` have no addresses yet, so only the table is mapped", table.name);
            let warning = codes::UNSET_ROWS.warning(unit.text.locate(mapping.base.span), message);
            found.push(warning.help("leave out the second range"));
        }
    }
}

/// Whether the last thing that the statements do with the table, other than to test it, is to allocate it.
fn is_left_unset(unit: &Unit, statements: &[Stmt], table: &Var) -> bool {
    let uses = |stmt: &Stmt| {
        stmt.any(&mut |inner| match &inner.kind {
            StmtKind::Labelled(..) => true,
            StmtKind::If(condition, ..) if is_test(condition) => false,
            _ => inner.declared_variables().contains(table) || inner.expressions().iter().any(|e| e.mentions(table)),
        })
    };
    let value = match statements.iter().rfind(|stmt| uses(stmt)).map(|stmt| &stmt.kind) {
        Some(StmtKind::Expr(Expr { kind: ExprKind::Assign(target, value), .. })) if target.as_var() == Some(table) => {
            Some(&**value)
        }
        Some(StmtKind::Declare(list)) => {
            list.last().filter(|last| last.var == *table).and_then(|last| last.value.as_ref())
        }
        _ => None,
    };
    let Some(ExprKind::Call(callee, _)) = value.map(|value| &value.unconverted().kind) else { return false };
    matches!(callee.kind, ExprKind::Function(id) if unit[id].name == "malloc")
}

fn is_test(condition: &Expr) -> bool {
    !condition.any(&mut |part| part.written_place().is_some() || matches!(part.kind, ExprKind::Call(..)))
}
