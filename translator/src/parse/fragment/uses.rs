//! How a bare loop uses its variables.

use std::collections::{BTreeMap, BTreeSet};

use crate::program::{
    BinaryOp, ClauseKind, DataClause, Directive, Expr, ExprKind, LoopHeader, Section, Stmt, StmtKind, UnaryOp, Var,
};

#[derive(Default)]
pub struct Uses<'u> {
    /// The token of each mention, directives included.
    pub mentions: BTreeMap<&'u Var, Vec<u32>>,
    /// For an array, these concern its elements.
    pub read: BTreeSet<&'u Var>,
    pub written: BTreeSet<&'u Var>,
    pub written_in_loop: BTreeSet<&'u Var>,
    pub integers: BTreeSet<&'u Var>,
    /// The `for` loops that start by assigning each counter.
    pub counted_loops: BTreeMap<&'u Var, Vec<&'u Stmt>>,
    /// For an array and a dimension, the length that each subscript or section suggests, if any.
    pub lengths: BTreeMap<(&'u Var, usize), Vec<Option<&'u Expr>>>,
    assignments: Vec<(&'u Var, &'u Expr)>,
    /// The counters of the loops around the current statement, each with what it stays below.
    bounds: Vec<(&'u Var, &'u Expr)>,
    loop_depth: usize,
}

impl<'u> Uses<'u> {
    pub fn of(body: &'u Stmt) -> Self {
        let mut uses = Uses::default();
        uses.stmt(body);
        // What is assigned to an integer is taken for one too.
        let mut known = 0;
        while known != uses.integers.len() {
            known = uses.integers.len();
            for (target, value) in uses.assignments.clone() {
                if uses.integers.contains(target) {
                    uses.integer(value);
                }
            }
        }
        uses
    }

    fn stmt(&mut self, stmt: &'u Stmt) {
        let (bound_count, loop_depth) = (self.bounds.len(), self.loop_depth);
        match &stmt.kind {
            StmtKind::Construct(directive, _) | StmtKind::Directive(directive) => self.directive(directive),
            StmtKind::Switch(selector, _) => self.integer(selector),
            StmtKind::Declare(list) => {
                let integers = list.iter().filter(|item| item.var.ty.is_integer());
                integers.filter_map(|item| item.value.as_ref()).for_each(|value| self.integer(value));
            }
            StmtKind::Loop(header, _) => {
                self.loop_depth += 1;
                self.header(stmt, header);
            }
            _ => {}
        }
        if !matches!(stmt.kind, StmtKind::Atomic(_)) {
            stmt.expressions().into_iter().for_each(|expr| self.expr(expr));
        }
        stmt.children().into_iter().for_each(|child| self.stmt(child));
        self.bounds.truncate(bound_count);
        self.loop_depth = loop_depth;
    }

    fn header(&mut self, stmt: &'u Stmt, header: &'u LoopHeader) {
        let LoopHeader::For { init, condition, step } = header else { return };
        let counter = match &init.kind {
            StmtKind::Expr(Expr { kind: ExprKind::Assign(target, _), .. }) => {
                target.as_var().inspect(|counter| self.counted_loops.entry(counter).or_default().push(stmt))
            }
            StmtKind::Declare(list) => list.first().map(|item| &item.var),
            _ => step.as_ref().and_then(|step| step.written_place()?.as_var()),
        };
        let Some(counter) = counter.filter(|counter| counter.ty.is_integer()) else { return };
        self.integers.insert(counter);
        let Some(condition) = condition else { return };
        condition.walk(&mut |test| match &test.kind {
            ExprKind::Binary(op, left, right) if op.is_comparison() && left.unconverted().as_var() == Some(counter) => {
                self.integer(right);
                self.bounds.extend((*op == BinaryOp::Lt).then_some((counter, right.unconverted())));
            }
            _ => {}
        });
    }

    fn directive(&mut self, directive: &'u Directive) {
        use ClauseKind::*;
        for clause in directive.clause_kinds() {
            let numbers: Vec<&Expr> = match clause {
                Data(_, list) | Private(list) | FirstPrivate(list) | Reduction(_, list) | Cache(list) => {
                    list.iter().flat_map(|section| self.section(section)).collect()
                }
                If(value) | NumWorkers(value) | VectorLength(value) | DeviceNum(value) | DefaultAsync(value) => {
                    vec![value]
                }
                OnHost(value) | Async(value) | Worker(value) | Vector(value) => value.iter().collect(),
                Wait { device, queues } => device.iter().chain(queues).collect(),
                NumGangs(counts) => counts.iter().collect(),
                Gang { count, chunk, .. } => count.iter().chain(chunk).collect(),
                Tile(sizes) => sizes.iter().flatten().collect(),
                _ => Vec::new(),
            };
            for number in numbers {
                self.integer(number);
                self.expr(number);
            }
        }
        // A clause may copy back into the array.
        let copied_out = directive.data_sections().filter(|(clause, _)| is_copied_out(*clause));
        self.written
            .extend(copied_out.filter_map(|(_, section)| root(&section.base)).filter(|var| var.ty.element().is_some()));
    }

    /// Returns its bounds.
    fn section(&mut self, section: &'u Section) -> Vec<&'u Expr> {
        if let Some(var) = root(&section.base) {
            self.mentions.entry(var).or_default().push(section.span.start);
            for (dimension, range) in section.ranges.iter().enumerate() {
                let is_whole = range.first.as_ref().is_none_or(|first| first.int_value() == Some(0));
                self.lengths.entry((var, dimension)).or_default().push(range.count.as_ref().filter(|_| is_whole));
            }
        }
        let subscripts = std::iter::successors(Some(&section.base), |place| place.operands().first().copied());
        let subscripts = subscripts
            .filter_map(|place| if let ExprKind::Index(_, index) = &place.kind { Some(&**index) } else { None });
        section.ranges.iter().flat_map(|range| range.first.iter().chain(&range.count)).chain(subscripts).collect()
    }

    fn expr(&mut self, expr: &'u Expr) {
        use BinaryOp::*;
        if let Some(var) = expr.written_place().and_then(root) {
            self.written.insert(var);
            self.written_in_loop.extend((self.loop_depth > 0).then_some(var));
        }
        match &expr.kind {
            ExprKind::Var(var) => {
                self.mentions.entry(var).or_default().push(expr.span.start);
                self.read.insert(var);
            }
            ExprKind::Assign(target, value) => {
                self.assignments.extend(root(target).map(|var| (var, &**value)));
                if let Some(var) = target.as_var() {
                    self.mentions.entry(var).or_default().push(target.span.start);
                    return self.expr(value);
                }
            }
            ExprKind::Index(base, index) => self.subscript(base, index),
            ExprKind::Binary(Rem | Shl | Shr | BitAnd | BitOr | BitXor, left, right)
            | ExprKind::Update { op: Rem | Shl | Shr | BitAnd | BitOr | BitXor, target: left, value: right, .. } => {
                self.integer(left);
                self.integer(right);
            }
            ExprKind::Binary(Add | Sub, pointer, offset) if pointer.ty.is_pointer() => self.integer(offset),
            ExprKind::Update { target, value, .. } => self.assignments.extend(root(target).map(|var| (var, &**value))),
            ExprKind::Unary(UnaryOp::Complement, operand) | ExprKind::Step { target: operand, .. } => {
                self.integer(operand)
            }
            // The callee may write through it.
            ExprKind::Call(_, arguments) => {
                self.written.extend(arguments.iter().filter(|argument| argument.ty.is_pointer()).filter_map(root));
            }
            _ => {}
        }
        expr.operands().into_iter().for_each(|operand| self.expr(operand));
    }

    fn subscript(&mut self, base: &'u Expr, index: &'u Expr) {
        self.integer(index);
        let Some(array) = root(base) else { return };
        let outer = |place: &&'u Expr| if let ExprKind::Index(base, _) = &place.kind { Some(&**base) } else { None };
        let dimension = std::iter::successors(Some(base), outer).count() - 1;
        // Under `j < m - 1`, both `a[i][j]` and `a[i][j + 1]` suggest rows of `m`.
        let (counter, offset) = without_constant(index);
        let bound = self.bounds.iter().rfind(|(bounded, _)| counter.as_var() == Some(bounded));
        let length =
            bound.map(|(_, bound)| without_constant(bound)).filter(|(_, slack)| offset + slack <= 0 && *slack <= 0);
        self.lengths.entry((array, dimension)).or_default().push(length.map(|(length, _)| length));
    }

    /// Marks what decides the type of an expression that must be an integer.
    fn integer(&mut self, expr: &'u Expr) {
        match &expr.kind {
            ExprKind::Var(_) | ExprKind::Index(..) | ExprKind::Deref(_) if expr.ty.is_integer() => {
                self.integers.extend(root(expr))
            }
            ExprKind::Convert(operand) if expr.is_implied() && operand.ty.is_integer() => self.integer(operand),
            ExprKind::Unary(op, operand) if *op != UnaryOp::Not => self.integer(operand),
            ExprKind::Binary(op, ..) if op.is_comparison() || op.is_logical() => {}
            ExprKind::Binary(_, a, b) | ExprKind::Conditional(_, a, b) => {
                [a, b].into_iter().for_each(|part| self.integer(part))
            }
            _ => {}
        }
    }
}

/// Whether `stmt` surely assigns `var` before it reads it, or `None` if it does neither.
pub fn assigns_first(stmt: &Stmt, var: &Var) -> Option<bool> {
    let inner = || stmt.children().into_iter().find_map(|child| assigns_first(child, var));
    match &stmt.kind {
        StmtKind::Expr(Expr { kind: ExprKind::Assign(target, value), .. }) if target.as_var() == Some(var) => {
            Some(!value.mentions(var))
        }
        StmtKind::Loop(header, _) if matches!(&**header, LoopHeader::For { init, .. } if assigns_first(init, var) == Some(true)) => {
            Some(true)
        }
        _ if stmt.expressions().iter().any(|expr| expr.mentions(var)) => Some(false),
        StmtKind::If(_, then, otherwise) => {
            match (assigns_first(then, var), otherwise.as_ref().and_then(|branch| assigns_first(branch, var))) {
                (None, None) => None,
                (then, otherwise) => Some(then == Some(true) && otherwise == Some(true)),
            }
        }
        _ => inner(),
    }
}

fn is_copied_out(clause: DataClause) -> bool {
    matches!(clause, DataClause::Copy | DataClause::CopyOut { .. } | DataClause::UpdateSelf)
}

/// The variable that a place is reached from.
fn root(place: &Expr) -> Option<&Var> {
    use ExprKind::*;
    match &place.kind {
        Var(var) => Some(var),
        Index(base, _) | Deref(base) | Member(base, _) | AddressOf(base) | Convert(base) => root(base),
        Binary(_, base, _) if place.ty.is_pointer() => root(base),
        _ => None,
    }
}

/// Splits `x + 1` or `x - 1` into `x` and the number.
fn without_constant(expr: &Expr) -> (&Expr, i128) {
    match &expr.unconverted().kind {
        ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), rest, number)
            if let Some(number) = number.int_value() =>
        {
            (rest.unconverted(), if *op == BinaryOp::Add { number } else { -number })
        }
        _ => (expr.unconverted(), 0),
    }
}
