//! Control flow other than loops: branches, jumps and calls.

use std::rc::Rc;

use super::{State, Tracer, Value};
use crate::analysis::accumulation::Accumulation;
use crate::analysis::algebra::{Formula, Poly};
use crate::program::{DirectiveKind, Expr, ExprKind, Label, Scalar, Stmt, StmtKind, Type, Var};

/// The states that wait for the end of a statement that they jumped out of, within one function.
pub(super) struct Jumps<'u> {
    pub breaks: Vec<State>,
    pub continues: Vec<State>,
    /// With the result, if that is known.
    pub returns: Vec<(State, Option<Value>)>,
    /// The function's body and the loop bodies within which a `goto` stays, each with the length of the path at its top.
    pub frames: Vec<(&'u Stmt, usize)>,
    switch: Option<Switch>,
}

struct Switch {
    entry: State,
    value: Poly,
    any_case: Formula,
}

const CALL_DEPTH: usize = 8;

impl<'u> Jumps<'u> {
    pub fn new(body: &'u Stmt, depth: usize) -> Self {
        Jumps { breaks: vec![], continues: vec![], returns: vec![], frames: vec![(body, depth)], switch: None }
    }
}

impl<'u> Tracer<'_, 'u> {
    pub(super) fn stmt(&mut self, stmt: &'u Stmt) {
        self.effort = self.effort.saturating_sub(usize::from(!self.call_stack.is_empty()));
        if self.accumulation.is_some() || self.atomic_target.is_some() {
            return self.run(stmt);
        }
        self.accumulation = Accumulation::of(stmt, self.calls).map(Rc::new);
        self.run(stmt);
        self.accumulation = None;
    }

    /// Runs `then` where the condition holds and `otherwise` where it does not, and gives both results.
    pub(super) fn branch<A, B>(
        &mut self,
        condition: Formula,
        then: impl FnOnce(&mut Self) -> A,
        otherwise: impl FnOnce(&mut Self) -> B,
    ) -> (A, B) {
        let before = self.state.clone();
        self.assume(condition.clone());
        let first = then(self);
        let after_then = std::mem::replace(&mut self.state, before);
        self.assume(!condition);
        let second = otherwise(self);
        self.join(after_then);
        (first, second)
    }

    pub(super) fn assume(&mut self, condition: Formula) {
        self.state.path.push(Rc::new(condition));
    }

    pub(super) fn unknown_condition(&mut self) -> Formula {
        Formula::less(0, self.trace.atoms.unknown(&Scalar::Int.into(), self.scope))
    }

    /// Merges another way of reaching this point into the present state, and gives the condition for that way.
    pub(super) fn join(&mut self, other: State) -> Formula {
        if other.is_dead {
            return Formula::FALSE;
        } else if self.state.is_dead {
            self.state = other;
            return Formula::TRUE;
        }
        let shared = self.state.path.iter().zip(&other.path).take_while(|(a, b)| Rc::ptr_eq(a, b)).count();
        let rest = |state: &State| Formula::all(state.path[shared..].iter().map(|part| (**part).clone()));
        let (theirs, ours) = (rest(&other), rest(&self.state));
        self.state.path.truncate(shared);
        if theirs != !ours.clone() {
            let either = theirs.clone().or(ours);
            let either = if either.polys().len() > 32 { self.unknown_condition() } else { either };
            self.assume(either);
        }
        let differs = |var: &&Var| self.state.values.get(*var) != other.values.get(*var);
        let mut changed: Vec<Var> =
            self.state.values.keys().chain(other.values.keys()).filter(differs).cloned().collect();
        changed.sort();
        changed.dedup();
        for var in changed {
            let is_declared_in_one = !(other.values.contains_key(&var) && self.state.values.contains_key(&var));
            if is_declared_in_one && self.homes.contains_key(&var) {
                self.state.values.remove(&var);
                continue;
            }
            let then = other.values.get(&var).cloned().unwrap_or_else(|| self.initial(&var));
            let otherwise = self.value_of(&var);
            let value = self.choose(theirs.clone(), then, otherwise, &var.ty);
            self.state.values.insert(var, value);
        }
        theirs
    }

    pub(super) fn choose(&mut self, condition: Formula, then: Value, otherwise: Value, ty: &Type) -> Value {
        match (then, otherwise) {
            (then, _) if condition == Formula::TRUE => then,
            (_, otherwise) if condition == Formula::FALSE => otherwise,
            (Value::Number(a), Value::Number(b)) => Value::Number(self.trace.atoms.choice(condition, a, b)),
            (Value::Pointer(mut a), Value::Pointer(b)) if a.root == b.root => {
                a.offset = self.trace.atoms.choice(condition, a.offset, b.offset);
                Value::Pointer(a)
            }
            (then, otherwise) => {
                self.escape(&then);
                self.escape(&otherwise);
                self.unknown(ty)
            }
        }
    }

    pub(super) fn call(&mut self, call: &'u Expr, callee: &'u Expr, arguments: &'u [Expr]) -> Value {
        if !matches!(callee.unconverted().kind, ExprKind::Function(_)) {
            self.eval(callee);
        }
        let values: Vec<Value> = arguments.iter().map(|argument| self.eval(argument)).collect();
        let id = self.calls.resolve(callee);
        let is_active = |outer: &&Expr| self.calls.resolve(outer.operands()[0]) == id;
        let may_follow =
            self.effort > 0 && self.call_stack.len() < CALL_DEPTH && !self.call_stack.iter().any(is_active);
        let function =
            id.map(|id| &self.calls.unit[id]).filter(|f| may_follow && f.parameters.len() <= arguments.len());
        self.call_stack.push(call);
        let result = match function.and_then(|function| Some((function, function.body.as_ref()?))) {
            Some((function, body)) => {
                let uses = self.calls.uses(body);
                self.addressed.extend(uses.addressed);
                for ((parameter, argument), value) in function.parameters.iter().zip(arguments).zip(values) {
                    self.declare(parameter, Some((argument, value)));
                }
                let result = self.run_function(body, &call.ty);
                function.parameters.iter().chain(&uses.declared).for_each(|var| _ = self.state.values.remove(var));
                result
            }
            None => {
                self.recent_loads.clear();
                self.trace.opaque_calls.push((self.scope, call));
                arguments.iter().zip(values).for_each(|(argument, value)| self.hand_over(argument, value));
                let globals = id.map(|id| self.calls.summary(id).assigned.clone()).unwrap_or_default();
                globals.iter().for_each(|var| self.forget(var, false));
                self.unknown(&call.ty)
            }
        };
        self.call_stack.pop();
        result
    }

    fn run_function(&mut self, body: &'u Stmt, result_type: &Type) -> Value {
        let (path, is_dead) = (self.state.path.clone(), self.state.is_dead);
        let jumps = std::mem::replace(&mut self.jumps, Jumps::new(body, path.len()));
        let outer = (self.accumulation.take(), self.atomic_target.take());
        self.stmt(body);
        (self.accumulation, self.atomic_target) = outer;
        let mut result = self.unknown(result_type);
        for (state, value) in std::mem::replace(&mut self.jumps, jumps).returns.into_iter().rev() {
            let (condition, value) = (self.join(state), value.unwrap_or_else(|| self.unknown(result_type)));
            result = self.choose(condition, value, result, result_type);
        }
        (self.state.path, self.state.is_dead) = (path, is_dead);
        result
    }

    fn run(&mut self, stmt: &'u Stmt) {
        match &stmt.kind {
            StmtKind::Empty | StmtKind::Directive(_) | StmtKind::Opaque(_) => {}
            StmtKind::Expr(expr) => _ = self.eval(expr),
            StmtKind::Declare(list) => {
                for item in list.iter().filter(|item| !item.var.is_global()) {
                    let value = item.value.as_ref().map(|value| (value, self.eval(value)));
                    self.declare(&item.var, value);
                }
            }
            StmtKind::Block(statements) => statements.iter().for_each(|stmt| self.stmt(stmt)),
            StmtKind::If(condition, then, otherwise) => {
                let condition = self.condition(condition);
                self.branch(condition, |t| t.stmt(then), |t| otherwise.iter().for_each(|stmt| t.stmt(stmt)));
            }
            StmtKind::Loop(header, body) => self.repeat(stmt, header, body),
            StmtKind::Switch(value, body) => self.switch(value, body),
            StmtKind::Labelled(label, inner) => {
                self.label(label);
                self.stmt(inner);
            }
            StmtKind::Goto(_) => _ = self.leave(),
            StmtKind::Break => {
                let state = self.leave();
                self.jumps.breaks.push(state);
            }
            StmtKind::Continue => {
                let state = self.leave();
                self.jumps.continues.push(state);
            }
            StmtKind::Return(value) => {
                let value = value.as_ref().map(|value| self.eval(value));
                let state = self.leave();
                self.jumps.returns.push((state, value));
            }
            StmtKind::Construct(directive, body) => {
                if directive.kind == DirectiveKind::Loop {
                    self.govern(directive, body);
                }
                self.stmt(body);
            }
            StmtKind::Atomic(atomic) => {
                self.atomic_target = Some(&atomic.target);
                self.stmt(&atomic.plain);
                self.atomic_target = None;
            }
        }
    }

    /// Ends the present way through the code, and gives its state.
    fn leave(&mut self) -> State {
        let state = self.state.clone();
        self.state.is_dead = true;
        self.assume(Formula::FALSE);
        state
    }

    fn switch(&mut self, value: &'u Expr, body: &'u Stmt) {
        let value = self.number(value);
        let mut labels = vec![];
        own_labels(body, &mut labels);
        let any_case = Formula::any(labels.iter().map(|label| matches_case(label, &value)));
        let entry = self.leave();
        let outer_breaks = std::mem::take(&mut self.jumps.breaks);
        let outer = self.jumps.switch.replace(Switch { entry, value, any_case });
        self.stmt(body);
        if !labels.contains(&&Label::Default) {
            self.label(&Label::Default);
        }
        self.jumps.switch = outer;
        for state in std::mem::replace(&mut self.jumps.breaks, outer_breaks) {
            self.join(state);
        }
    }

    fn label(&mut self, label: &Label) {
        match (label, &self.jumps.switch, self.jumps.frames.last()) {
            (Label::Named(_), _, Some(&(frame, depth))) => {
                self.recent_loads.clear();
                self.state.path.truncate(depth);
                self.state.is_dead = false;
                let is_reached = self.unknown_condition();
                self.assume(is_reached);
                let uses = self.calls.uses(frame);
                uses.assigned.union(&uses.declared).for_each(|var| self.forget(var, false));
            }
            (_, Some(Switch { entry, value, any_case }), _) => {
                let mut state = entry.clone();
                let condition = if *label == Label::Default { !any_case.clone() } else { matches_case(label, value) };
                state.path.push(Rc::new(condition));
                self.join(state);
            }
            _ => {}
        }
    }
}

fn own_labels<'a>(stmt: &'a Stmt, labels: &mut Vec<&'a Label>) {
    match &stmt.kind {
        StmtKind::Switch(..) => return,
        StmtKind::Labelled(label, _) => labels.push(label),
        _ => {}
    }
    stmt.children().into_iter().for_each(|child| own_labels(child, labels));
}

fn matches_case(label: &Label, value: &Poly) -> Formula {
    if let Label::Case(first, last) = label { Formula::between(*first, value, *last) } else { Formula::FALSE }
}
