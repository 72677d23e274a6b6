//! Statements, other than the jumps that WGSL lacks.

use super::jump::Exit;
use super::printer::{Lines, Printer, braced};
use super::types::repr_of;
use super::value::{Repr, Value};
use crate::program::{Expr, Label, LoopHeader, Stmt, StmtKind};

/// The labels of a `case` that does not fall through, and its statements.
type Arm<'a> = (Vec<&'a Label>, Vec<&'a Stmt>);

impl Printer<'_> {
    pub fn statement(&mut self, stmt: &Stmt) {
        self.at(stmt.span, |this| match &stmt.kind {
            StmtKind::Empty | StmtKind::Directive(_) => {}
            StmtKind::Expr(expr) => this.effect(expr),
            StmtKind::Declare(declarators) => declarators.iter().for_each(|declarator| this.declarator(declarator)),
            StmtKind::Block(_) => {
                let lines = this.nested(stmt);
                this.enclose(lines);
            }
            StmtKind::If(condition, then, otherwise) => {
                let condition = this.branch_condition(condition, stmt, then);
                let is_entered = this.body.jumps.enters(stmt);
                match condition.as_int().filter(|_| !is_entered) {
                    Some(0) => otherwise.iter().for_each(|otherwise| this.statements(&[otherwise])),
                    Some(_) => this.statements(&[then]),
                    None => {
                        let then = this.nested(then);
                        let otherwise = otherwise.as_ref().map(|otherwise| this.nested(otherwise));
                        this.branch(&condition, then, otherwise.unwrap_or_default());
                    }
                }
            }
            StmtKind::Loop(header, body) => {
                let is_entered = this.body.jumps.enters(body);
                this.serial_loop(header, is_entered, |this| {
                    this.statements(&body.as_slice().iter().collect::<Vec<_>>())
                });
            }
            StmtKind::Switch(selector, body) => match arms(body).filter(|_| !repr_of(&selector.ty).is_wide()) {
                Some(arms) => this.switch(selector, &arms),
                None => this.switch_by_jumps(selector, body),
            },
            StmtKind::Labelled(_, inner) | StmtKind::Construct(_, inner) => this.statements(&[inner]),
            StmtKind::Goto(label) => this.goto(label),
            StmtKind::Break => this.break_statement(),
            StmtKind::Continue => this.continue_statement(),
            StmtKind::Return(value) => this.return_statement(value.as_ref()),
            StmtKind::Atomic(atomic) => this.atomic(atomic),
            StmtKind::Opaque(what) => drop(this.refuse(format!("`{what}`"))),
        });
    }

    /// `is_entered` says that a jump may lead into the body, past the header.
    pub fn serial_loop(&mut self, header: &LoopHeader, is_entered: bool, body: impl FnOnce(&mut Self)) {
        let lines = self.scope(|this| {
            let (init, step) = match header {
                LoopHeader::For { init, step, .. } => (Some(init), step.as_ref()),
                _ => (None, None),
            };
            let (init, ()) = this.capture(|this| init.into_iter().for_each(|init| this.statement(init)));
            let (before_test, test) =
                this.capture(|this| header.condition().map(|condition| this.condition(condition)));
            let test = test.filter(|test| test.as_int() != Some(1));
            let step = this.scope(|this| step.into_iter().for_each(|step| this.effect(step)));
            this.exitable(Exit::LOOP, |this| {
                let may_fuse = this.may_fuse();
                let fused = std::mem::replace(&mut this.body.fuses, may_fuse);
                let body = this.scope(body);
                this.body.fuses = fused;
                let parts = LoopParts { init, before_test, test, step, body };
                match header {
                    LoopHeader::DoWhile(_) => this.tested_last(parts),
                    _ => this.tested_first(parts, is_entered),
                }
            });
        });
        self.enclose(lines);
    }

    /// The lines of a statement, without the braces of a block.
    fn nested(&mut self, stmt: &Stmt) -> Lines {
        self.scope(|this| this.statements(&stmt.as_slice().iter().collect::<Vec<_>>()))
    }

    fn tested_first(&mut self, LoopParts { init, mut before_test, test, step, body }: LoopParts, is_entered: bool) {
        let clause = |lines: &Lines| match &lines[..] {
            [] => Some(String::new()),
            [line] if !line.starts_with("let ") => Some(line.trim_end_matches(';').to_owned()),
            _ => None,
        };
        if let Some(step) = clause(&step).filter(|_| before_test.is_empty() && !is_entered) {
            let in_header = clause(&init).unwrap_or_else(|| {
                self.lines(init);
                String::new()
            });
            let head = match test {
                Some(test) if in_header.is_empty() && step.is_empty() => format!("while {test}"),
                None if in_header.is_empty() && step.is_empty() => "loop".to_owned(),
                _ => format!("for ({in_header}; {}; {step})", test.as_ref().map_or("", Value::bare)),
            };
            return self.block(&head, body);
        }
        before_test
            .extend(test.into_iter().flat_map(|test| braced(&format!("if {}", test.invert()), vec!["break;".into()])));
        let [init, before_test] =
            [init, before_test].map(|lines| if is_entered { self.unless_jumping(lines) } else { lines });
        self.lines(init);
        let continuing = if step.is_empty() { step } else { braced("continuing", step) };
        self.block("loop", [before_test, body, continuing].concat());
    }

    fn tested_last(&mut self, LoopParts { mut before_test, test, mut body, .. }: LoopParts) {
        if let Some(test) = test {
            before_test.push(format!("break if {};", test.invert()));
        }
        if !before_test.is_empty() {
            body.extend(braced("continuing", before_test));
        }
        self.block("loop", body);
    }

    fn switch(&mut self, selector: &Expr, arms: &[Arm]) {
        let selector = self.value(selector);
        let selector = if selector.repr == Repr::Bool { selector.cast(Repr::I32) } else { selector };
        self.exitable(Exit::SWITCH, |this| {
            let mut lines = Vec::new();
            for (labels, statements) in arms {
                let spell = |label: &&Label| match label {
                    Label::Case(value, _) => Value::int(*value, selector.repr).to_string(),
                    _ => "default".to_owned(),
                };
                let labels = labels.iter().map(spell).collect::<Vec<_>>().join(", ");
                let statements =
                    if let [only] = statements[..] { only.as_slice().iter().collect() } else { statements.clone() };
                let mut body = this.scope(|this| this.statements(&statements));
                if matches!(statements.last().map(|last| &last.kind), Some(StmtKind::Break)) {
                    body.pop();
                }
                lines.extend(braced(&if labels == "default" { labels } else { format!("case {labels}") }, body));
            }
            if !arms.iter().any(|(labels, _)| labels.contains(&&Label::Default)) {
                lines.push("default {}".to_owned());
            }
            this.block(&format!("switch {selector}"), lines);
        });
    }
}

struct LoopParts {
    init: Lines,
    before_test: Lines,
    /// `None` if it is always true.
    test: Option<Value>,
    step: Lines,
    body: Lines,
}

/// The arms of a `switch` that WGSL can express: it has no ranges, other labels, shared variables or falling through.
fn arms(body: &Stmt) -> Option<Vec<Arm<'_>>> {
    let mut arms: Vec<Arm> = Vec::new();
    for mut stmt in body.as_slice() {
        let mut labels = Vec::new();
        while let StmtKind::Labelled(label, inner) = &stmt.kind {
            if matches!(label, Label::Named(_)) || matches!(label, Label::Case(first, last) if first != last) {
                return None;
            }
            labels.push(label);
            stmt = inner;
        }
        let has_name = stmt.any(&mut |part| matches!(part.kind, StmtKind::Labelled(Label::Named(_), _)));
        if has_name || matches!(stmt.kind, StmtKind::Declare(_)) || !super::jump::cases(stmt).is_empty() {
            return None;
        }
        if !labels.is_empty() {
            if arms.last().is_some_and(|(_, statements)| !statements.last().is_some_and(|last| leaves(last))) {
                return None;
            }
            arms.push((labels, Vec::new()));
        }
        arms.last_mut()?.1.push(stmt);
    }
    Some(arms)
}

fn leaves(stmt: &Stmt) -> bool {
    match &stmt.kind {
        StmtKind::Block(statements) => statements.last().is_some_and(leaves),
        kind => matches!(kind, StmtKind::Break | StmtKind::Continue | StmtKind::Return(_) | StmtKind::Goto(_)),
    }
}
