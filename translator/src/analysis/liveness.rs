//! Whether a variable's value may still be read.
//!
//! A scan follows the statements in order, carrying one bit: whether the value can reach this point without having been
//! overwritten. Only an assignment to the whole variable overwrites it.

use std::collections::BTreeSet;

use super::calls::{Calls, has_label, jumps_out};
use crate::program::{
    BinaryOp, ClauseKind, DataClause, Directive, DirectiveKind, Expr, ExprKind, Label, Length, LoopHeader, Section,
    Span, Stmt, StmtKind, Type, TypeKind, Var,
};

/// What becomes of a value within some statement.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Read,
    Overwritten,
    /// It is not read, and may last to the end.
    Survives,
}

/// The fate of the value that `var` has before the statement.
pub fn fate_within(calls: &Calls, var: &Var, stmt: &Stmt) -> Fate {
    let mut scan = Scan::new(calls, var, &|_| false);
    let survives = scan.stmt(stmt, true) || scan.breaks || scan.continues;
    scan.fate(survives, stmt)
}

/// The fate, within `root`, of the value that `var` has after the statement with this span. The compute constructs that
/// `ignores` accepts are known not to read it.
pub fn fate_after(calls: &Calls, var: &Var, span: Span, root: &Stmt, ignores: &dyn Fn(&Stmt) -> bool) -> Fate {
    let path = path_to(root, span);
    let Some(start) = path.last().filter(|stmt| stmt.span == span) else { return Fate::Read };
    let mut scan = Scan::new(calls, var, ignores);
    jumps_out(start).into_iter().for_each(|jump| scan.jump(jump));
    let mut reaches = true;
    for pair in path.windows(2).rev() {
        let (parent, child) = (pair[0], pair[1]);
        match &parent.kind {
            StmtKind::Block(statements) => {
                let position = statements.partition_point(|stmt| stmt.span.end <= child.span.end);
                reaches = scan.block(&statements[position..], reaches);
            }
            StmtKind::Loop(header, body) if std::ptr::eq(child, &**body) => {
                let again = reaches || std::mem::take(&mut scan.continues);
                let (left, again) = (std::mem::take(&mut scan.breaks), scan.step(header, again));
                reaches = scan.iterate(header, body, again, false) || left;
            }
            StmtKind::Loop(header, body) => reaches = scan.iterate(header, body, reaches, false),
            StmtKind::Switch(..) => reaches |= std::mem::take(&mut scan.breaks),
            StmtKind::Construct(directive, _) if is_private(directive, var) => return scan.fate(false, root),
            StmtKind::Construct(directive, _) if directive.kind == DirectiveKind::Data && !var.ty.is_aggregate() => {
                // The host's own assignments do not overwrite what will be copied out.
                scan.is_read |= directive.data_sections().any(|(clause, s)| names(s, var) && leaves_device(clause));
            }
            _ => {}
        }
    }
    scan.fate(reaches, root)
}

/// The statements from `root` down to the outermost one with this span, or to the innermost that holds it.
pub fn path_to(root: &Stmt, span: Span) -> Vec<&Stmt> {
    let mut path = vec![root];
    while let Some(&last) = path.last().filter(|stmt| stmt.span != span)
        && let Some(child) = last.children().into_iter().find(|child| child.span.contains(span))
    {
        path.push(child);
    }
    path
}

pub fn names(section: &Section, var: &Var) -> bool {
    section.base.enclosing_var() == Some(var) && (section.ranges.is_empty() || !var.ty.is_pointer())
}

/// Whether the host may come to see what the device writes to data in this clause.
fn leaves_device(clause: DataClause) -> bool {
    !matches!(clause, DataClause::CopyIn | DataClause::Create { .. } | DataClause::Delete)
}

fn is_private(directive: &Directive, var: &Var) -> bool {
    directive.private().chain(directive.first_private()).any(|section| names(section, var))
}

struct Scan<'a> {
    calls: &'a Calls<'a>,
    var: &'a Var,
    ignores: &'a dyn Fn(&Stmt) -> bool,
    is_read: bool,
    /// Where the value goes other than to the next statement.
    breaks: bool,
    continues: bool,
    returns: bool,
    labels: BTreeSet<String>,
    reaches_cases: bool,
}

impl<'a> Scan<'a> {
    fn new(calls: &'a Calls<'a>, var: &'a Var, ignores: &'a dyn Fn(&Stmt) -> bool) -> Self {
        let (is_read, breaks, continues, returns, labels, reaches_cases) = Default::default();
        Scan { calls, var, ignores, is_read, breaks, continues, returns, labels, reaches_cases }
    }

    fn fate(&self, reaches_end: bool, root: &Stmt) -> Fate {
        let jumps_back = self.labels.iter().any(|label| has_label(root, label));
        match () {
            () if self.is_read || jumps_back => Fate::Read,
            () if reaches_end || self.returns || !self.labels.is_empty() => Fate::Survives,
            () => Fate::Overwritten,
        }
    }

    /// Takes whether the value reaches the statement, and gives whether it reaches the next.
    fn stmt(&mut self, stmt: &Stmt, reaches: bool) -> bool {
        if self.is_settled(reaches) {
            return false;
        }
        match &stmt.kind {
            StmtKind::Empty | StmtKind::Opaque(_) => reaches,
            StmtKind::Expr(expr) => self.expr(expr, reaches),
            StmtKind::Declare(list) => list.iter().fold(reaches, |reaches, item| {
                self.lengths(&item.var.ty, reaches);
                let reaches = reaches && (item.var != *self.var || item.var.is_global());
                item.value.as_ref().map_or(reaches, |value| self.expr(value, reaches))
            }),
            StmtKind::Block(statements) => self.block(statements, reaches),
            StmtKind::If(condition, then, otherwise) => {
                let reaches = self.expr(condition, reaches);
                self.stmt(then, reaches) | otherwise.as_ref().map_or(reaches, |otherwise| self.stmt(otherwise, reaches))
            }
            StmtKind::Loop(header, body) => match &**header {
                LoopHeader::For { init, condition, .. } => {
                    let reaches = self.stmt(init, reaches);
                    self.iterate(header, body, reaches, condition.as_ref().is_some_and(|test| holds_after(init, test)))
                }
                _ => self.iterate(header, body, reaches, matches!(**header, LoopHeader::DoWhile(_))),
            },
            StmtKind::Switch(value, body) => {
                let reaches = self.expr(value, reaches);
                let outer = (std::mem::take(&mut self.breaks), std::mem::replace(&mut self.reaches_cases, reaches));
                let has_default = body.as_slice().iter().any(is_default);
                let leaves = self.stmt(body, false) || self.breaks || reaches && !has_default;
                (self.breaks, self.reaches_cases) = outer;
                leaves
            }
            StmtKind::Labelled(Label::Named(name), inner) => {
                let is_target = self.labels.remove(name);
                self.stmt(inner, reaches || is_target)
            }
            StmtKind::Labelled(_, inner) => self.stmt(inner, reaches || self.reaches_cases),
            StmtKind::Goto(_) | StmtKind::Break | StmtKind::Continue | StmtKind::Return(_) => {
                if stmt.expressions().into_iter().fold(reaches, |reaches, value| self.expr(value, reaches)) {
                    self.jump(stmt);
                }
                false
            }
            StmtKind::Construct(directive, body) => {
                self.directive(directive, reaches);
                let is_compute = matches!(directive.kind, DirectiveKind::Compute(_));
                if is_private(directive, self.var) || is_compute && reaches && (self.ignores)(stmt) {
                    return reaches;
                }
                // A compute construct may overwrite only its own copy.
                self.stmt(body, reaches) || is_compute && reaches
            }
            StmtKind::Directive(directive) => {
                self.directive(directive, reaches);
                reaches
            }
            StmtKind::Atomic(atomic) => self.stmt(&atomic.plain, reaches),
        }
    }

    fn is_settled(&self, reaches: bool) -> bool {
        self.is_read || !reaches && !self.reaches_cases && self.labels.is_empty()
    }

    fn block(&mut self, statements: &[Stmt], mut reaches: bool) -> bool {
        for stmt in statements {
            if self.is_settled(reaches) {
                return false;
            }
            reaches = self.stmt(stmt, reaches);
        }
        reaches
    }

    fn jump(&mut self, jump: &Stmt) {
        match &jump.kind {
            StmtKind::Break => self.breaks = true,
            StmtKind::Continue => self.continues = true,
            StmtKind::Goto(label) => self.labels.extend([label.clone()]),
            _ => self.returns = true,
        }
    }

    /// A loop from its first test. One pass is enough, since later ones are reached no more often.
    fn iterate(&mut self, header: &LoopHeader, body: &Stmt, reaches: bool, runs: bool) -> bool {
        let test = |scan: &mut Self, reaches| header.condition().map_or(reaches, |test| scan.expr(test, reaches));
        let enters = if runs { reaches } else { test(self, reaches) };
        let outer = (std::mem::take(&mut self.breaks), std::mem::take(&mut self.continues));
        let again = self.stmt(body, enters) || self.continues;
        let again = self.step(header, again);
        let leaves = (test(self, again) || enters && !runs) && header.condition().is_some() || self.breaks;
        (self.breaks, self.continues) = outer;
        leaves
    }

    fn step(&mut self, header: &LoopHeader, reaches: bool) -> bool {
        if let LoopHeader::For { step: Some(step), .. } = header { self.expr(step, reaches) } else { reaches }
    }

    fn expr(&mut self, expr: &Expr, reaches: bool) -> bool {
        if !reaches {
            return false;
        }
        match &expr.kind {
            ExprKind::Var(var) => self.is_read |= var == self.var,
            ExprKind::Assign(target, value) if target.as_var() == Some(self.var) => {
                self.expr(value, true);
                return false;
            }
            ExprKind::Assign(target, value) if target.enclosing_var() == Some(self.var) => {
                let mut place = &**target;
                while let [whole, subscripts @ ..] = &place.operands()[..] {
                    subscripts.iter().for_each(|subscript| _ = self.expr(subscript, true));
                    place = whole;
                }
                return self.expr(value, true);
            }
            ExprKind::Binary(op, left, right) if op.is_logical() => {
                let reaches = self.expr(left, true);
                self.expr(right, reaches);
                return reaches;
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                let reaches = self.expr(condition, true);
                return self.expr(then, reaches) | self.expr(otherwise, reaches);
            }
            ExprKind::Call(callee, _) if self.var.is_global() => {
                let summary = self.calls.resolve(callee).map(|function| self.calls.summary(function));
                self.is_read |= summary.is_none_or(|uses| uses.is_opaque || uses.mentioned.contains(self.var));
            }
            _ => {}
        }
        expr.operands().into_iter().fold(true, |reaches, operand| self.expr(operand, reaches))
    }

    fn lengths(&mut self, ty: &Type, reaches: bool) {
        if let TypeKind::Array(_, Length::Variable(length)) = &ty.kind {
            self.expr(length, reaches);
        }
        if let Some(element) = ty.element() {
            self.lengths(element, reaches);
        }
    }

    fn directive(&mut self, directive: &Directive, reaches: bool) {
        for kind in directive.clause_kinds() {
            let (sections, values) = clause_parts(kind);
            let only_allocates = matches!(
                kind,
                ClauseKind::Private(_) | ClauseKind::Data(DataClause::Create { .. } | DataClause::Delete, _)
            );
            // Nothing overwrites an aggregate, so a copy of one matters only if a read follows.
            let is_read = |base: &&Expr| base.ty.is_pointer() || !only_allocates && !base.ty.is_aggregate();
            let bases = sections.iter().map(|section| &section.base).filter(is_read);
            let ranges = sections.iter().flat_map(|section| &section.ranges);
            let bounds = ranges.flat_map(|range| range.first.iter().chain(&range.count));
            bases.chain(bounds).chain(values).for_each(|expr| _ = self.expr(expr, reaches));
        }
    }
}

fn clause_parts(kind: &ClauseKind) -> (&[Section], Vec<&Expr>) {
    use ClauseKind::*;
    match kind {
        Data(_, list) | Private(list) | FirstPrivate(list) | Reduction(_, list) => (list, vec![]),
        If(value) | NumWorkers(value) | VectorLength(value) | DeviceNum(value) | DefaultAsync(value) => {
            (&[], vec![value])
        }
        OnHost(value) | Async(value) | Worker(value) | Vector(value) => (&[], value.iter().collect()),
        Wait { device, queues } => (&[], device.iter().chain(queues).collect()),
        NumGangs(values) => (&[], values.iter().collect()),
        Gang { count, chunk, .. } => (&[], count.iter().chain(chunk).collect()),
        _ => (&[], vec![]),
    }
}

fn is_default(stmt: &Stmt) -> bool {
    matches!(&stmt.kind, StmtKind::Labelled(label, inner) if *label == Label::Default || is_default(inner))
}

/// Whether constants alone make a loop's test true after its initialiser.
fn holds_after(init: &Stmt, test: &Expr) -> bool {
    let (var, value) = match &init.kind {
        StmtKind::Declare(list) if list.len() == 1 => (Some(&list[0].var), list[0].value.as_ref()),
        StmtKind::Expr(Expr { kind: ExprKind::Assign(target, value), .. }) => (target.as_var(), Some(&**value)),
        _ => return false,
    };
    let mut test = test.clone();
    test.replace(&mut |part| value.filter(|_| var.is_some() && part.as_var() == var).cloned());
    matches!(test.kind, ExprKind::Binary(BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge, ..))
        && test.int_value() == Some(1)
}
