//! Which variables a statement takes from outside itself.

use std::collections::BTreeSet;

use super::{Expr, ExprKind, Length, Stmt, StmtKind, Type, TypeKind, Var};

#[derive(Debug, Default)]
pub struct FreeVariables {
    /// In order of first use. The lengths of variable-length arrays count; called functions do not.
    pub used: Vec<Var>,
    /// Those that are assigned, in whole or in part, or whose address is taken.
    pub written: BTreeSet<Var>,
}

impl Stmt {
    /// A variable may be free in one place and declared again in another.
    pub fn free_variables(&self) -> FreeVariables {
        let mut search = Search::default();
        search.statement(self);
        search.free
    }

    /// What this statement itself declares.
    pub fn declared_variables(&self) -> Vec<Var> {
        match &self.kind {
            StmtKind::Declare(list) => list.iter().map(|declarator| declarator.var.clone()).collect(),
            _ => Vec::new(),
        }
    }
}

#[derive(Default)]
struct Search {
    free: FreeVariables,
    in_scope: Vec<Var>,
}

impl Search {
    fn statement(&mut self, stmt: &Stmt) {
        let depth = self.in_scope.len();
        let mut children = stmt.children();
        match &stmt.kind {
            StmtKind::Declare(list) => list.iter().for_each(|declarator| {
                self.lengths(&declarator.var.ty);
                self.in_scope.push(declarator.var.clone());
            }),
            StmtKind::Loop(..) if children.len() == 2 => self.statement(children.remove(0)),
            _ => {}
        }
        stmt.expressions().into_iter().for_each(|expr| expr.walk(&mut |inner| self.node(inner)));
        children.into_iter().for_each(|child| self.statement(child));
        if matches!(stmt.kind, StmtKind::Block(_) | StmtKind::Loop(..)) {
            self.in_scope.truncate(depth);
        }
    }

    fn node(&mut self, expr: &Expr) {
        let exposed = match &expr.kind {
            ExprKind::AddressOf(place) => Some(&**place),
            ExprKind::Convert(array) if array.ty.is_array() => Some(&**array),
            _ => expr.written_place(),
        };
        self.free
            .written
            .extend(exposed.and_then(Expr::enclosing_var).filter(|var| !self.in_scope.contains(var)).cloned());
        if let Some(var) = expr.as_var().filter(|var| !self.in_scope.contains(var) && !self.free.used.contains(var)) {
            self.free.used.push(var.clone());
        }
        // An array's own length is not needed to subscript it, but the lengths of its rows are.
        if let (ExprKind::Var(_) | ExprKind::Convert(_), Some(element)) = (&expr.kind, expr.ty.element()) {
            self.lengths(element);
        }
    }

    fn lengths(&mut self, ty: &Type) {
        if let TypeKind::Array(_, Length::Variable(length)) = &ty.kind {
            length.walk(&mut |inner| self.node(inner));
        }
        ty.element().into_iter().for_each(|element| self.lengths(element));
    }
}
