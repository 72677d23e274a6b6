//! Cuts a region into launches.
//!
//! Each outermost parallel nest is a kernel, so that it sees all that the one before it wrote. The host runs the loops
//! and tests around the nests, and statements that only set its own scalars. Any other code runs as one work-item.

use super::bind::Draft;
use super::environment::Home;
use super::loops::{self, Candidate};
use super::region::Scheduler;
use super::{coalescing, jumps, names, sections, space};
use crate::plan::{Address, Flow, Grid, HostOp, HostStep};
use crate::program::{Declarator, Expr, ExprKind, LoopHeader, Scalar, Span, Stmt, StmtKind, Type, Var, build};

/// A loop with this many iterations is long, and so is one whose count is not known.
const MANY_LAUNCHES: i128 = 32;

impl Scheduler<'_> {
    pub fn split(&mut self, body: &Stmt) -> Vec<HostStep> {
        if let Some(steps) = self.once_per_gang(body) {
            steps
        } else if self.is_indivisible || !self.has_nest(body) {
            self.serial(body.as_slice())
        } else {
            self.sequence(body.as_slice())
        }
    }

    pub fn sequence(&mut self, statements: &[Stmt]) -> Vec<HostStep> {
        let (mut steps, mut pending) = (Vec::new(), Vec::new());
        for stmt in statements {
            let (mut own_steps, for_device) = self.statement(stmt);
            if !own_steps.is_empty() {
                steps.extend(self.serial(&std::mem::take(&mut pending)));
                steps.append(&mut own_steps);
            }
            pending.extend(for_device);
        }
        steps.extend(self.serial(&pending));
        steps
    }

    /// A kernel of one work-item.
    pub fn serial(&mut self, statements: &[Stmt]) -> Vec<HostStep> {
        if statements.is_empty() {
            return Vec::new();
        }
        let mut draft = Draft::new(statements, Grid::Single, "one work-item".into());
        draft.body = statements.iter().cloned().map(Flow::Plain).collect();
        self.bind(draft)
    }

    /// The steps for a statement, and then what is left of it for one work-item to do.
    fn statement(&mut self, stmt: &Stmt) -> (Vec<HostStep>, Vec<Stmt>) {
        let steps = match &stmt.kind {
            StmtKind::Empty | StmtKind::Directive(_) => Some(Vec::new()),
            StmtKind::Declare(declarators) => return self.declaration(stmt, declarators),
            _ if self.environment.host_can_run(stmt) => Some(vec![Flow::Plain(stmt.clone())]),
            _ if !self.has_nest(stmt) && jumps::leaving(stmt).is_empty() => self.once_per_gang(stmt),
            _ => self.once_per_gang(stmt).or_else(|| self.around_nests(stmt)),
        };
        match steps {
            Some(steps) => (steps, Vec::new()),
            None => {
                self.is_indivisible |= !jumps::leaving(stmt).is_empty();
                (Vec::new(), vec![stmt.clone()])
            }
        }
    }

    pub fn around_nests(&mut self, stmt: &Stmt) -> Option<Vec<HostStep>> {
        if let Some(nest) = self.outermost_loop(stmt) {
            return Some(self.nest(stmt, &nest));
        }
        match &loops::without_directive(stmt).kind {
            StmtKind::Block(statements) => Some(vec![Flow::Scope(self.sequence(statements))]),
            StmtKind::If(condition, then, otherwise) => {
                let (mut steps, condition) = self.on_host_value(condition);
                let then = self.sequence(then.as_slice());
                let otherwise = otherwise.as_ref().map_or(Vec::new(), |otherwise| self.sequence(otherwise.as_slice()));
                steps.push(Flow::If { condition, then, otherwise, span: stmt.span });
                Some(steps)
            }
            StmtKind::Loop(header, body) if !self.has_only_short_nests(stmt) => {
                self.host_loop(loops::without_directive(stmt), header, body)
            }
            _ => None,
        }
    }

    fn host_loop(&mut self, stmt: &Stmt, header: &LoopHeader, body: &Stmt) -> Option<Vec<HostStep>> {
        let (init, step) = match header {
            LoopHeader::For { init, step, .. } => (Some(init), step.as_ref()),
            _ => (None, None),
        };
        let declared = init.map_or(Vec::new(), Stmt::declared_variables);
        let mut expressions = header.expressions().into_iter().chain(init.into_iter().flat_map(Stmt::expressions));
        if expressions.all(|expr| self.environment.host_can_compute(expr))
            && !declared.iter().any(|var| self.environment.is_on_device(var))
        {
            self.declared_on_host.extend(declared);
            let body = self.sequence(body.as_slice());
            return Some(vec![Flow::Loop { header: Box::new(header.clone()), body, span: stmt.span }]);
        }
        // The test moves into the body, where a `continue` would skip the step or a `do` loop's test.
        let tests_last = matches!(header, LoopHeader::DoWhile(_));
        if jumps::has_continue(body) && (step.is_some() || tests_last) {
            return None;
        }
        let mut steps = self.sequence(init.map_or(&[], std::slice::from_ref));
        let (mut test, condition) = header.condition().map_or((Vec::new(), build::int(1)), |c| self.on_host_value(c));
        test.push(Flow::Plain(build::when(build::not(condition), build::stmt(StmtKind::Break))));
        let step = step.map(|step| Stmt { kind: StmtKind::Expr(step.clone()), span: Span::NONE });
        let work = [self.sequence(body.as_slice()), self.sequence(step.as_slice())].concat();
        let body = if tests_last { [work, test].concat() } else { [test, work].concat() };
        steps.push(Flow::Loop { header: Box::new(LoopHeader::While(build::int(1))), body, span: stmt.span });
        Some(vec![Flow::Scope(steps)])
    }

    /// Steps that fetch what a condition needs from the device, and the condition as the host then evaluates it.
    fn on_host_value(&mut self, condition: &Expr) -> (Vec<HostStep>, Expr) {
        let mut fetched: Vec<(Var, Var)> = Vec::new();
        let mut on_host = condition.clone();
        on_host.replace(&mut |expr| {
            let var = expr.as_var().filter(|var| var.ty.is_arithmetic() && self.environment.is_on_device(var))?;
            if !fetched.iter().any(|(known, _)| known == var) {
                fetched.push((var.clone(), self.names.fresh(&format!("{}_now", var.name), var.ty.unqualified())));
            }
            fetched.iter().find(|(known, _)| known == var).map(|(_, copy)| build::var(copy))
        });
        let mut steps = Vec::new();
        let changes_copy = |expr: &Expr| expr.written_place().is_some() && !fetched.is_empty();
        if self.environment.host_can_compute(&on_host) && !condition.any(&mut |expr| changes_copy(expr)) {
            for (var, target) in fetched {
                let from = self.environment.address_of(&build::var(&var));
                self.located.insert(var);
                steps.extend([Flow::Plain(build::declare(&target, None)), Flow::Op(HostOp::Fetch { target, from })]);
            }
            return (steps, on_host);
        }
        let target = self.names.fresh("holds", Scalar::Int);
        let pointer = self.scratch(&mut steps, "outcome", &target.ty, build::int(1));
        let outcome = build::index(build::var(&pointer), build::int(0));
        let test = build::assign(outcome, build::not(build::not(condition.clone())));
        steps.extend(self.serial(&[test]));
        let from = Address::Device(build::var(&pointer));
        steps.extend([
            Flow::Plain(build::declare(&target, None)),
            Flow::Op(HostOp::Fetch { target: target.clone(), from }),
        ]);
        (steps, build::var(&target))
    }

    /// The host declares a variable that stands between nests. If the device needs it, it gets scratch memory too.
    fn declaration(&mut self, stmt: &Stmt, declarators: &[Declarator]) -> (Vec<HostStep>, Vec<Stmt>) {
        self.declared_on_host.extend(declarators.iter().map(|declarator| declarator.var.clone()));
        let stays_on_host = |Declarator { var, value }: &Declarator| {
            !self.environment.is_on_device(var) && value.iter().all(|value| self.environment.host_can_compute(value))
        };
        if declarators.iter().all(stays_on_host) {
            return (vec![Flow::Plain(stmt.clone())], Vec::new());
        }
        let (mut steps, mut for_device) = (Vec::new(), Vec::new());
        for Declarator { var, value } in declarators {
            let on_host = value.clone().filter(|value| self.environment.host_can_compute(value));
            if let (Some(value), None) = (value, &on_host) {
                self.is_indivisible |= var.ty.is_array() || var.ty.is_pointer();
                self.environment.move_to_device(var, &mut self.names);
                for_device.push(build::assign(build::var(&names::assignable(var)), value.clone()));
            }
            if on_host.is_some() || !self.environment.is_on_device(var) {
                steps.push(Flow::Plain(build::declare(var, on_host.clone())));
            }
            steps.extend(self.scratch_home(var, on_host.is_some()));
        }
        (steps, for_device)
    }

    pub fn scratch_for_outer_variables(&mut self) -> Vec<HostStep> {
        let is_initialised = |var: &Var| self.environment.own.get(var).is_none_or(|own| own.is_initialised);
        self.environment.outer.iter().filter_map(|var| self.scratch_home(var, is_initialised(var))).collect()
    }

    /// Allocates the memory of a variable that lives in scratch.
    fn scratch_home(&self, var: &Var, is_initialised: bool) -> Option<HostStep> {
        let Home::Scratch(pointer) = self.environment.home(var) else { return None };
        let value = build::var(var);
        let range =
            self.environment.own.get(var).and_then(|own| own.section.ranges.first()).filter(|_| var.ty.is_pointer());
        let count = range.and_then(|range| range.count.clone()).or_else(|| sections::length(&value));
        let initial = match range.and_then(|range| range.first.clone()).filter(|first| first.int_value() != Some(0)) {
            _ if var.ty.element().is_none() => build::address_of(value),
            first => build::add(value, first.unwrap_or(build::int(0))),
        };
        let (pointer, count) = (pointer.clone(), count.unwrap_or(build::int(1)));
        Some(Flow::Op(HostOp::Scratch { pointer, count, initial: is_initialised.then_some(initial) }))
    }

    /// Adds a step that allocates `count` elements, and gives the pointer to them.
    pub fn scratch(&mut self, steps: &mut Vec<HostStep>, stem: &str, element: &Type, count: Expr) -> Var {
        let pointer = self.names.fresh(stem, element.unqualified().pointer_to());
        self.environment.add_device_pointer(&pointer);
        steps.push(Flow::Op(HostOp::Scratch { pointer: pointer.clone(), count, initial: None }));
        pointer
    }

    /// Whether a loop around nests would spend far longer on launches than on its few parallel iterations.
    pub fn has_only_short_nests(&self, stmt: &Stmt) -> bool {
        let is_worth_launching = |inner: &Stmt| {
            self.candidate(inner).is_some_and(|level| level.is_asked && !coalescing::has_few_trips(&level))
        };
        let is_long = self.is_long_loop(loops::without_directive(stmt));
        let is_light = !stmt.any(&mut |inner| {
            self.candidate(inner)
                .is_some_and(|level| level.is_asked && level.body.any(&mut |work| self.is_long_loop(work)))
        });
        is_long && is_light && !stmt.any(&mut |inner| is_worth_launching(inner))
    }

    fn is_long_loop(&self, stmt: &Stmt) -> bool {
        let trips = || space::trips(self.facts.of_loop(stmt.span).counted.as_ref()?).int_value();
        matches!(stmt.kind, StmtKind::Loop(..)) && trips().is_none_or(|trips| trips >= MANY_LAUNCHES)
    }

    fn has_nest(&self, stmt: &Stmt) -> bool {
        stmt.any(&mut |inner| self.candidate(inner).is_some_and(|candidate| candidate.is_asked))
    }

    /// The loop, if a kernel can start at it. One that is merely unmarked serves when it holds a parallel loop.
    fn outermost_loop<'s>(&self, stmt: &'s Stmt) -> Option<Candidate<'s>> {
        let candidate = self.candidate(stmt)?;
        let is_wanted = candidate.is_asked || !candidate.is_seq && self.has_nest(candidate.body);
        let is_locatable = |target: &Expr| {
            matches!(target.kind, ExprKind::Var(_))
                || target.enclosing_var().is_some_and(|var| self.environment.is_on_device(var))
                    && !target.any(&mut |expr| matches!(expr.kind, ExprKind::Index(..)))
                || self.environment.host_can_locate(target)
        };
        (is_wanted && candidate.facts.reductions.iter().all(|reduction| is_locatable(&reduction.target)))
            .then_some(candidate)
    }
}
