//! Statements and jumps.

use super::{Jump, Machine};
use crate::data_flow::memory::{Address, Object, Value};
use crate::program::{Declarator, Expr, Label, Stmt, StmtKind, Var};

impl<'a> Machine<'a, '_> {
    pub(super) fn execute(&mut self, stmt: &'a Stmt) {
        self.spend(1);
        let is_label = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Labelled(..));
        if self.steps_left == 0 || !self.memory.is_reached && !stmt.any(&mut { is_label }) {
            return;
        }
        match &stmt.kind {
            StmtKind::Empty | StmtKind::Opaque(_) => {}
            StmtKind::Expr(expr) => self.discard(expr),
            StmtKind::Declare(list) => list.iter().for_each(|declarator| self.declare(declarator)),
            StmtKind::Block(statements) => self.block(statements),
            StmtKind::If(condition, then, otherwise) => {
                let truth = self.evaluate(condition).truth();
                self.branch(truth, |machine, holds| {
                    if holds { Some(then) } else { otherwise.as_ref() }.inspect(|stmt| machine.execute(stmt));
                    Value::Unknown
                });
            }
            StmtKind::Loop(header, body) => self.repeat(stmt, header, body),
            StmtKind::Switch(selector, body) => self.switch(selector, body),
            StmtKind::Labelled(label, inner) => {
                self.reach_label(label);
                self.execute(inner);
            }
            StmtKind::Goto(label) => self.jump(Jump::Goto(label)),
            StmtKind::Break => self.jump(Jump::Break),
            StmtKind::Continue => self.jump(Jump::Continue),
            StmtKind::Return(value) => {
                let value = value.as_ref().map_or(Value::Unknown, |value| self.evaluate(value));
                self.jump(Jump::Return(value));
            }
            StmtKind::Construct(directive, body) => self.directive(directive, Some(body)),
            StmtKind::Directive(directive) => self.directive(directive, None),
            StmtKind::Atomic(atomic) => self.execute(&atomic.plain),
        }
    }

    pub(super) fn bind(&mut self, var: &'a Var, value: Value) {
        let size = self.size_of(&var.ty);
        self.memory.create(var.into(), Object::fresh(size));
        self.put(Some(&Address::start_of(var)), &var.ty, value);
    }

    /// Ends the lives of the variables that a statement declares.
    pub(super) fn undeclare(&mut self, stmt: &Stmt) {
        stmt.declared_variables().iter().filter(|var| !var.is_global()).for_each(|var| self.memory.destroy(var.into()));
    }

    /// Joins in the paths that made this jump since there were `jump_count` jumps.
    pub(super) fn land(&mut self, jump_count: usize, target: &Jump<'a>) {
        for (_, memory) in self.jumps.extract_if(jump_count.., |(jump, _)| jump == target) {
            self.memory.join(&memory);
        }
    }

    fn jump(&mut self, jump: Jump<'a>) {
        if self.memory.is_reached {
            self.jumps.push((jump, std::mem::take(&mut self.memory)));
        }
    }

    fn declare(&mut self, Declarator { var, value }: &'a Declarator) {
        if !var.is_global() {
            let unassigned = if var.ty.is_pointer() { Value::Unset } else { Value::Unknown };
            let value = value.as_ref().map_or(unassigned, |value| self.evaluate(value));
            self.bind(var, value);
        }
    }

    fn block(&mut self, statements: &'a [Stmt]) {
        let (jump_count, declared_count) = (self.jumps.len(), self.declared.len());
        let is_anchor = self.sweep.is_none() && self.launch.is_none();
        let outer = self.frames.last().and_then(|frame| frame.statement);
        for stmt in statements {
            self.set_statement(if is_anchor { Some(stmt) } else { outer });
            self.execute(stmt);
        }
        self.set_statement(outer);
        for scope in self.declared.split_off(declared_count).iter().rev() {
            self.on_every_exit(jump_count, |machine| machine.close(scope));
        }
        statements.iter().for_each(|stmt| self.undeclare(stmt));
    }

    fn set_statement(&mut self, statement: Option<&'a Stmt>) {
        self.frames.last_mut().into_iter().for_each(|frame| frame.statement = statement);
    }

    fn switch(&mut self, selector: &'a Expr, body: &'a Stmt) {
        let mut is_named = false;
        let mut has_default = false;
        let value = self.evaluate(selector).constant();
        for_each_case(body, &mut |label| match label {
            Label::Case(first, last) => is_named |= value.is_some_and(|value| (*first..=*last).contains(&value)),
            _ => has_default = true,
        });
        let (jump_count, case) = (self.jumps.len(), value.filter(|_| is_named));
        self.jumps.push((Jump::Case(case), std::mem::take(&mut self.memory)));
        let was_guarded = self.set_guarded(true);
        self.execute(body);
        let (_, skipped) = self.jumps.remove(jump_count);
        if !is_named && !has_default {
            self.memory.join(&skipped);
        }
        self.land(jump_count, &Jump::Break);
        self.set_guarded(was_guarded || self.jumps.len() > jump_count);
    }

    fn reach_label(&mut self, label: &'a Label) {
        if let Label::Named(name) = label {
            // Constructs that are open count the jumps before them, so these stay in the list, with no state.
            for (_, memory) in self.jumps.iter_mut().filter(|(jump, _)| *jump == Jump::Goto(name)) {
                self.memory.join(&std::mem::take(memory));
            }
        } else if let Some((Jump::Case(case), memory)) =
            self.jumps.iter().rfind(|(jump, _)| matches!(jump, Jump::Case(_)))
            && case.is_none_or(|value| matches!(label, Label::Case(first, last) if (*first..=*last).contains(&value)))
        {
            self.memory.join(memory);
        }
    }
}

/// Visits the `case` and `default` labels of a `switch` with this body.
fn for_each_case(stmt: &Stmt, visit: &mut impl FnMut(&Label)) {
    match &stmt.kind {
        StmtKind::Switch(..) => return,
        StmtKind::Labelled(label @ (Label::Case(..) | Label::Default), _) => visit(label),
        _ => {}
    }
    stmt.children().into_iter().for_each(|child| for_each_case(child, visit));
}
