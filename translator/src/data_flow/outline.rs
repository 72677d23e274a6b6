//! What is known of a unit before it is interpreted: its sites, its lasting variables, and which code moves data.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::plan::{Plan, Site, SiteKind};
use crate::program::{Declarator, Entity, Expr, ExprKind, FunctionId, Label, Span, Stmt, StmtKind, Unit, Var};

pub struct Outline<'a> {
    pub unit: &'a Unit,
    /// The variables that last as long as the program.
    pub statics: Vec<&'a Declarator>,
    /// Those of them that another file defines.
    pub imported: BTreeSet<&'a Var>,
    sites: HashMap<Span, &'a Site>,
    callers: BTreeMap<FunctionId, BTreeSet<FunctionId>>,
    /// The `acc_` routines, and the functions that reach one or reach a site.
    movers: BTreeSet<FunctionId>,
    /// The functions in which a `goto` makes a loop.
    tangled: BTreeSet<FunctionId>,
}

impl<'a> Outline<'a> {
    pub fn new(unit: &'a Unit, plan: &'a Plan) -> Self {
        let active = || plan.sites.iter().filter(|site| !matches!(site.kind, SiteKind::Inert | SiteKind::Settle));
        let mut outline = Outline {
            unit,
            statics: Vec::new(),
            imported: imported(unit),
            sites: active().map(|site| (site.directive, site)).collect(),
            callers: BTreeMap::new(),
            movers: BTreeSet::new(),
            tangled: BTreeSet::new(),
        };
        unit.globals.iter().for_each(|stmt| outline.add_statics(stmt));
        unit.function_ids().for_each(|id| outline.add_function(id));

        let routines = unit.function_ids().filter(|&id| outline.routine(id).is_some());
        let mut found: Vec<FunctionId> = active().filter_map(|site| site.function).chain(routines).collect();
        while let Some(id) = found.pop() {
            if outline.movers.insert(id) {
                found.extend(outline.callers.get(&id).into_iter().flatten());
            }
        }
        outline
    }

    /// The functions that move data and that no other calls.
    pub fn roots(&self) -> impl Iterator<Item = FunctionId> {
        self.movers.iter().copied().filter(|id| !self.callers.contains_key(id) && self.body(*id).is_some())
    }

    /// The body of a function that the machine can follow.
    pub fn body(&self, id: FunctionId) -> Option<&'a Stmt> {
        self.unit[id].body.as_ref().filter(|_| !self.tangled.contains(&id))
    }

    /// The name of a routine of OpenACC, after its `acc_`.
    pub fn routine(&self, id: FunctionId) -> Option<&'a str> {
        let function = &self.unit[id];
        function.name.strip_prefix("acc_").filter(|_| function.body.is_none())
    }

    pub fn site(&self, directive: Span) -> Option<&'a Site> {
        self.sites.get(&directive).copied()
    }

    /// Whether the host's statement may reach a site or an `acc_` routine.
    pub fn moves_data(&self, stmt: &Stmt) -> bool {
        let is_site = |stmt: &Stmt| match &stmt.kind {
            StmtKind::Construct(directive, _) | StmtKind::Directive(directive) => self.site(directive.span).is_some(),
            _ => false,
        };
        stmt.any(&mut { is_site })
            || stmt.any_expression(&mut |expr| callee(expr).is_some_and(|id| self.movers.contains(&id)))
    }

    fn add_function(&mut self, id: FunctionId) {
        let Some(body) = &self.unit[id].body else { return };
        body.walk_expressions(&mut |expr| {
            if let Some(callee) = callee(expr).filter(|&callee| callee != id) {
                self.callers.entry(callee).or_default().insert(id);
            }
        });
        let mut labels = BTreeSet::new();
        body.walk(&mut |stmt| match &stmt.kind {
            StmtKind::Labelled(Label::Named(label), _) => _ = labels.insert(label),
            StmtKind::Goto(label) if labels.contains(label) => _ = self.tangled.insert(id),
            _ => self.add_statics(stmt),
        });
    }

    fn add_statics(&mut self, stmt: &'a Stmt) {
        if let StmtKind::Declare(list) = &stmt.kind {
            self.statics.extend(list.iter().filter(|declarator| declarator.var.is_global()));
        }
    }
}

/// The function that a direct call calls.
pub fn callee(expr: &Expr) -> Option<FunctionId> {
    let ExprKind::Call(callee, _) = &expr.kind else { return None };
    if let ExprKind::Function(id) = callee.kind { Some(id) } else { None }
}

fn imported(unit: &Unit) -> BTreeSet<&Var> {
    let mut is_defined: BTreeMap<&Var, bool> = BTreeMap::new();
    for declarator in &unit.syntax.linked {
        if let Entity::Variable(var) = &declarator.entity {
            *is_defined.entry(var).or_default() |= declarator.is_definition || !declarator.is_extern;
        }
    }
    is_defined.into_iter().filter(|(_, is_defined)| !is_defined).map(|(var, _)| var).collect()
}
