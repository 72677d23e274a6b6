//! `goto`, and a `switch` that falls through, in structured control flow.
//!
//! The smallest list of statements that holds a label and all its `goto`s is wrapped in a `loop`. A `goto` sets the
//! variable `jump` to the label's number and starts that loop again; while `jump` is set, every statement that does not
//! hold the label is skipped.
//!
//! ```text
//! first();                loop {
//! again:                      if jump == 0 { first(); }
//! second();                   jump = 0; // again
//! if (more) goto again;       second();
//!                             if more { jump = 1; continue; }
//!                             break;
//!                         }
//! ```
//!
//! WGSL's `break` and `continue` only reach the innermost construct, so `jump` also carries them out of several.

use super::facts::Node;
use super::printer::{Lines, Printer, braced};
use super::value::{Repr, Value};
use crate::program::{BinaryOp, Expr, Label, Stmt, StmtKind};

#[derive(Default)]
pub struct Jumps {
    /// The WGSL loops and switches around the current statement, innermost last.
    exits: Vec<(Exit, Vec<Jump>)>,
    /// The labels that can be jumped to from here.
    labels: Vec<Target>,
    variable: Option<String>,
    count: u32,
}

/// What a WGSL loop or switch stands for.
#[derive(Clone, Copy)]
pub struct Exit {
    takes_break: bool,
    takes_continue: bool,
    is_loop: bool,
}

struct Target {
    statement: Node,
    label: Label,
    jump: Jump,
}

#[derive(Clone, Copy, PartialEq)]
struct Jump {
    /// The position in `exits` of the construct that it leaves or starts again.
    depth: usize,
    kind: JumpKind,
    number: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum JumpKind {
    Break,
    Continue,
    Goto,
}

impl Exit {
    pub const LOOP: Exit = Exit { takes_break: true, takes_continue: true, is_loop: true };
    pub const SWITCH: Exit = Exit { takes_break: true, takes_continue: false, is_loop: false };
    const LABELS: Exit = Exit { takes_break: false, takes_continue: false, is_loop: true };
    const CASES: Exit = Exit { takes_break: true, ..Exit::LABELS };
}

impl Jumps {
    pub fn has_labels(&self) -> bool {
        !self.labels.is_empty()
    }

    /// True if a jump may lead to a label in the statement.
    pub fn enters(&self, stmt: &Stmt) -> bool {
        !self.numbers_in(stmt).is_empty()
    }

    fn numbers_in(&self, stmt: &Stmt) -> Vec<u32> {
        let mut numbers = Vec::new();
        if self.has_labels() {
            stmt.walk(&mut |part| numbers.extend(self.number_of(part)));
        }
        numbers
    }

    fn number_of(&self, stmt: &Stmt) -> Option<u32> {
        self.labels.iter().find(|target| target.statement == Node::of(stmt)).map(|target| target.jump.number)
    }

    fn new_jump(&mut self, depth: usize, kind: JumpKind) -> Jump {
        self.count += 1;
        Jump { depth, kind, number: self.count }
    }

    /// Makes labelled statements the targets of the construct that opens next.
    fn add_labels(&mut self, statements: &[&Stmt]) {
        for stmt in statements {
            if let StmtKind::Labelled(label, _) = &stmt.kind {
                let jump = self.new_jump(self.exits.len(), JumpKind::Goto);
                self.labels.push(Target { statement: Node::of(*stmt), label: label.clone(), jump });
            }
        }
    }
}

impl Printer<'_> {
    pub fn statements(&mut self, list: &[&Stmt]) {
        let labels: Vec<&Stmt> =
            labels_to_wrap(list).filter(|stmt| self.body.jumps.number_of(stmt).is_none()).collect();
        if labels.is_empty() {
            return self.guarded(list);
        }
        let outer = self.body.jumps.labels.len();
        self.body.jumps.add_labels(&labels);
        self.wrap(Exit::LABELS, |this| this.guarded(list));
        self.body.jumps.labels.truncate(outer);
    }

    pub fn switch_by_jumps(&mut self, selector: &Expr, body: &Stmt) {
        let (outer, is_entered) = (self.body.jumps.labels.len(), self.body.jumps.enters(body));
        self.body.jumps.add_labels(&cases(body));
        if is_entered {
            let choice = self.scope(|this| this.choose_case(selector, outer));
            let choice = self.unless_jumping(choice);
            self.lines(choice);
        } else {
            self.choose_case(selector, outer);
        }
        let lines = self.scope(|this| {
            this.wrap(Exit::CASES, |this| this.statements(&body.as_slice().iter().collect::<Vec<_>>()));
        });
        let jump = self.jump_variable();
        self.block(&format!("if {jump} != 0"), lines);
        self.body.jumps.labels.truncate(outer);
    }

    /// The condition of an `if`, which a jump into one of its branches overrides.
    pub fn branch_condition(&mut self, condition: &Expr, whole: &Stmt, then: &Stmt) -> Value {
        if !self.body.jumps.enters(whole) {
            return self.condition(condition);
        }
        let leads_here = self.jump_is_among(self.body.jumps.numbers_in(then));
        let holds = self.mutable("holds", leads_here);
        let test = self.scope(|this| {
            let condition = this.condition(condition);
            this.line(format!("{holds} = {condition};"));
        });
        let test = self.unless_jumping(test);
        self.lines(test);
        holds
    }

    pub fn unless_jumping(&mut self, lines: Lines) -> Lines {
        if lines.is_empty() { lines } else { braced(&format!("if {} == 0", self.jump_variable()), lines) }
    }

    /// Prints a WGSL loop or switch, and after it passes on the jumps that lead further out.
    pub fn exitable(&mut self, exit: Exit, print: impl FnOnce(&mut Self)) {
        self.body.jumps.exits.push((exit, Vec::new()));
        print(self);
        let (_, passing) = self.body.jumps.exits.pop().expect("it was pushed above");
        for jump in passing {
            let variable = self.jump_variable();
            let (lines, ()) = self.capture(|this| this.take(jump, true));
            self.block(&format!("if {variable} == {}", jump.number), lines);
        }
    }

    pub fn break_statement(&mut self) {
        self.leave(JumpKind::Break, |exit| exit.takes_break);
    }

    pub fn continue_statement(&mut self) {
        self.leave(JumpKind::Continue, |exit| exit.takes_continue);
    }

    pub fn goto(&mut self, name: &str) {
        let is_named = |target: &&Target| matches!(&target.label, Label::Named(own) if own == name);
        match self.body.jumps.labels.iter().rfind(is_named) {
            Some(target) => self.take(target.jump, false),
            None => drop(self.refuse(format!("a jump to `{name}` into or out of a parallel loop"))),
        }
    }

    fn leave(&mut self, kind: JumpKind, takes: impl Fn(Exit) -> bool) {
        let Some(depth) = self.body.jumps.exits.iter().rposition(|(exit, _)| takes(*exit)) else {
            return drop(self.refuse("a jump out of the region"));
        };
        let jump = self.body.jumps.new_jump(depth, kind);
        self.take(jump, false);
    }

    /// Goes as far as one `break` or `continue` can. `is_under_way` says that the variable holds the jump's number.
    fn take(&mut self, jump: Jump, is_under_way: bool) {
        let between = &self.body.jumps.exits[jump.depth + 1..];
        let arrives = between.iter().all(|(exit, _)| !exit.is_loop && jump.kind != JumpKind::Break);
        let is_needed = !arrives || jump.kind == JumpKind::Goto;
        if is_needed != is_under_way {
            let variable = self.jump_variable();
            self.line(format!("{variable} = {};", if is_needed { jump.number } else { 0 }));
        }
        self.line(if arrives && jump.kind != JumpKind::Break { "continue;" } else { "break;" });
        if let Some((_, passing)) =
            self.body.jumps.exits.last_mut().filter(|(_, passing)| !arrives && !passing.contains(&jump))
        {
            passing.push(jump);
        }
    }

    fn jump_variable(&mut self) -> String {
        if let Some(name) = &self.body.jumps.variable {
            return name.clone();
        }
        let name = self.names.function_wide("jump");
        self.body.hoisted.push(format!("var {name} = 0;"));
        self.body.jumps.variable.insert(name).clone()
    }

    fn jump_is_among(&mut self, numbers: Vec<u32>) -> Value {
        let variable = Value::new(self.jump_variable(), Repr::I32);
        let tests = numbers.into_iter().map(|number| variable.clone().with(BinaryOp::Eq, number));
        tests.reduce(|a, b| a.binary(BinaryOp::Or, b)).unwrap_or(Value::int(0, Repr::Bool))
    }

    fn wrap(&mut self, exit: Exit, print: impl FnOnce(&mut Self)) {
        self.exitable(exit, |this| {
            let (mut lines, ()) = this.capture(print);
            if lines.last().is_none_or(|last| last != "break;") {
                lines.push("break;".to_owned());
            }
            this.block("loop", lines);
        });
    }

    /// Sets the variable to the number of a case, from among the labels from `first` on.
    fn choose_case(&mut self, selector: &Expr, first: usize) {
        let selector = self.value(selector);
        let (selector, variable) = (self.pin("selector", selector), self.jump_variable());
        let cases: Vec<_> = self.body.jumps.labels[first..]
            .iter()
            .map(|target| (target.label.clone(), vec![format!("{variable} = {};", target.jump.number)]))
            .collect();
        let mut chain = cases
            .iter()
            .find(|(label, _)| *label == Label::Default)
            .map(|(_, lines)| lines.clone())
            .unwrap_or_default();
        for (label, lines) in cases.into_iter().rev() {
            let Label::Case(low, high) = label else { continue };
            let is = |op, value| selector.clone().with(op, value);
            let test = if low == high {
                is(BinaryOp::Eq, low)
            } else {
                is(BinaryOp::Ge, low).binary(BinaryOp::And, is(BinaryOp::Le, high))
            };
            (chain, ()) = self.capture(|this| this.branch(&test, lines, chain));
        }
        self.lines(chain);
    }

    /// Prints statements so that a jump under way passes those before its label.
    fn guarded(&mut self, list: &[&Stmt]) {
        let mut labels_ahead: usize = list.iter().map(|stmt| self.body.jumps.numbers_in(stmt).len()).sum();
        let mut skipped = Vec::new();
        for &(mut stmt) in list {
            while let (Some(number), StmtKind::Labelled(label, inner)) = (self.body.jumps.number_of(stmt), &stmt.kind) {
                let (variable, lines) = (self.jump_variable(), self.unless_jumping(std::mem::take(&mut skipped)));
                self.lines(lines);
                labels_ahead -= 1;
                let arrival = format!("{variable} = 0; // {}", describe(label));
                if labels_ahead == 0 {
                    self.line(arrival)
                } else {
                    self.block(&format!("if {variable} == {number}"), vec![arrival])
                }
                stmt = inner;
            }
            let inside = self.body.jumps.numbers_in(stmt);
            labels_ahead -= inside.len();
            let (lines, ()) = self.capture(|this| this.statement(stmt));
            if inside.is_empty() && labels_ahead > 0 {
                skipped.extend(lines);
                continue;
            }
            let before = self.unless_jumping(std::mem::take(&mut skipped));
            self.lines(before);
            if labels_ahead == 0 {
                self.lines(lines);
            } else {
                let enters = self.jump_is_among([vec![0], inside].concat());
                self.branch(&enters, lines, Vec::new());
            }
        }
    }
}

/// The `case` and `default` statements in `stmt` that belong to a `switch` around it.
pub fn cases(stmt: &Stmt) -> Vec<&Stmt> {
    match &stmt.kind {
        StmtKind::Switch(..) => Vec::new(),
        StmtKind::Labelled(Label::Case(..) | Label::Default, inner) => [vec![stmt], cases(inner)].concat(),
        _ => stmt.children().into_iter().flat_map(cases).collect(),
    }
}

/// The labelled statements for which no smaller list than this one holds both the label and its `goto`s.
fn labels_to_wrap<'a>(list: &[&'a Stmt]) -> impl Iterator<Item = &'a Stmt> {
    let mut labelled = Vec::new();
    for stmt in list {
        stmt.walk(&mut |part| {
            if let StmtKind::Labelled(Label::Named(name), _) = &part.kind {
                labelled.push((part, name));
            }
        });
    }
    labelled.into_iter().filter_map(|(target, name)| {
        let total: usize = list.iter().map(|stmt| gotos(stmt, name)).sum();
        let confines = |stmt: &Stmt| stmt.any(&mut |part| std::ptr::eq(part, target)) && gotos(stmt, name) == total;
        let has_smaller_list = list.iter().any(|stmt| match stmt.kind {
            StmtKind::Block(_) => confines(stmt),
            StmtKind::Labelled(..) => false,
            _ => stmt.children().into_iter().any(confines),
        });
        (total > 0 && !has_smaller_list).then_some(target)
    })
}

fn gotos(stmt: &Stmt, label: &str) -> usize {
    let mut count = 0;
    stmt.walk(&mut |part| count += usize::from(matches!(&part.kind, StmtKind::Goto(name) if name == label)));
    count
}

fn describe(label: &Label) -> String {
    match label {
        Label::Named(name) => name.clone(),
        Label::Case(value, _) => format!("case {value}"),
        Label::Default => "default".to_owned(),
    }
}
