//! Runs a loop for one typical iteration.

use super::{Counter, Nest, State, Tracer, Value};
use crate::analysis::Counted;
use crate::analysis::algebra::{Formula, Meaning, Poly, Root, Scope};
use crate::analysis::calls::{has_label, jumps_out};
use crate::analysis::counted::{self, Advance, Header, Uncounted};
use crate::analysis::liveness::names;
use crate::program::{
    BinaryOp, Builtin, ClauseKind, Directive, Expr, ExprKind, LoopHeader, Math, Scalar, Section, Stmt, StmtKind, Var,
    build,
};

impl<'u> Tracer<'_, 'u> {
    /// Notes which loops a `loop` directive governs.
    pub(super) fn govern(&mut self, directive: &'u Directive, body: &'u Stmt) {
        let depths = directive.clause_kinds().map(|kind| match kind {
            ClauseKind::Collapse { depth, .. } => *depth as usize,
            ClauseKind::Tile(sizes) => sizes.len(),
            _ => 1,
        });
        let loops = std::iter::successors(first_loop(body), |stmt| first_loop(stmt.children().last()?));
        for (position, stmt) in loops.take(depths.max().unwrap_or(1)).enumerate() {
            self.governed.insert(stmt.span, (directive, position));
        }
    }

    pub(super) fn repeat(&mut self, stmt: &'u Stmt, header: &'u LoopHeader, body: &'u Stmt) {
        let first_touch = self.trace.touches.len();
        if let LoopHeader::For { init, .. } = header {
            self.stmt(init);
        }
        let (id, parent) = (self.trace.nests.len(), self.scope);
        let (uses, in_body) = (self.calls.uses(stmt), self.calls.uses(body));
        let is_entered = self.is_entered_by_goto(stmt);
        let counter = match self.doubts.uncounted.get(&id) {
            _ if is_entered => Err(Uncounted::NoCounter),
            Some(place) => Err(Uncounted::Changes(place)),
            None => counted::header(header, &uses, &in_body).map(|header| self.count(header, id, first_touch)),
        };
        let counter_var = counter.as_ref().ok().map(|(counter, _)| counter.header.counted.counter.clone());
        let mut inductions = if counter.is_ok() { counted::inductions(header, body, &uses) } else { vec![] };
        inductions.retain(|advance| Some(advance.var) != counter_var.as_ref() && self.is_register(advance.var));
        let mut at_top = vec![];
        if let Ok((counter, _)) = &counter {
            at_top.extend(
                inductions.iter().map(|advance| (advance.var.clone(), self.advanced(advance, &counter.iteration))),
            );
            at_top.extend(counter_var.map(|var| (var, Value::Number(counter.value.clone()))));
        }
        let varying = uses.assigned.iter().filter(|var| !in_body.declared.contains(var));
        let varying: Vec<(Var, bool)> = varying
            .map(|var| (var.clone(), var.ty.is_pointer() && counted::only_advances(header, body, var)))
            .collect();

        let mut outside = self.state.clone();
        let directive = self.governed.get(&stmt.span).copied();
        let private_count = self.private.len();
        self.privatise(self.trace.private_sections(directive, stmt, parent), id);
        self.enter(Some(id));
        varying.iter().for_each(|(var, keeps_root)| self.forget(var, *keeps_root));
        self.state.values.extend(at_top);
        let (counter, range) = match counter {
            Ok((counter, range)) => (Ok(counter), range),
            Err(reason) => (Err(reason), self.unknown_condition()),
        };
        let is_counted = counter.is_ok();
        self.assume(range);
        self.trace.nests.push(Nest {
            stmt,
            body,
            parent,
            directive,
            counter,
            inductions,
            uses,
            exit: jumps_out(body).into_iter().find(|jump| !matches!(jump.kind, StmtKind::Continue)),
            exits_on_data: false,
            touches: first_touch..first_touch,
            nests: id..id,
            depth: self.state.path.len(),
            is_in_call: !self.call_stack.is_empty(),
        });

        let return_count = self.jumps.returns.len();
        let breaks = self.iterate(header, body, is_counted, is_entered);
        let (atoms, nest) = (&self.trace.atoms, &mut self.trace.nests[id]);
        let is_on_data =
            |state: &State| state.path.iter().skip(nest.depth).flat_map(|f| f.atoms()).any(|a| atoms[a].is_data);
        let returns = self.jumps.returns[return_count..].iter().map(|(state, _)| state);
        nest.exits_on_data = breaks.iter().chain(returns).all(is_on_data);
        self.trace.nests[id].touches.end = self.trace.touches.len();
        self.trace.nests[id].nests.end = self.trace.nests.len();
        self.private.truncate(private_count);
        self.enter(parent);
        outside.is_dead &= !is_entered;
        let at_end = std::mem::replace(&mut self.state, outside);
        for (var, keeps_root) in &varying {
            at_end.values.get(var).filter(|_| !keeps_root).into_iter().for_each(|value| self.escape(value));
            self.forget(var, *keeps_root);
        }
        self.summarise_returns(return_count);
    }

    fn enter(&mut self, scope: Scope) {
        self.scope = scope;
        self.recent_loads.clear();
    }

    /// Gives the states in which it breaks.
    fn iterate(&mut self, header: &'u LoopHeader, body: &'u Stmt, is_counted: bool, is_entered: bool) -> Vec<State> {
        let outer = (std::mem::take(&mut self.jumps.breaks), std::mem::take(&mut self.jumps.continues));
        if let Some(test) = header.condition().filter(|_| !is_counted && !matches!(header, LoopHeader::DoWhile(_))) {
            let holds = self.condition(test);
            self.assume(holds);
        }
        let frame_count = self.jumps.frames.len();
        self.jumps.frames.extend((!is_entered).then_some((body, self.state.path.len())));
        self.stmt(body);
        self.jumps.frames.truncate(frame_count);
        for state in std::mem::take(&mut self.jumps.continues) {
            self.join(state);
        }
        if let LoopHeader::For { step: Some(last), .. } | LoopHeader::DoWhile(last) = header {
            self.eval(last);
        }
        self.jumps.continues = outer.1;
        std::mem::replace(&mut self.jumps.breaks, outer.0)
    }

    /// Replaces the returns from within a finished loop, which speak of one iteration, with one that may have happened.
    fn summarise_returns(&mut self, earlier: usize) {
        let returns = self.jumps.returns.split_off(earlier);
        returns.iter().filter_map(|(_, value)| value.as_ref()).for_each(|value| self.escape(value));
        if !returns.is_empty() {
            let (has_returned, mut state) = (self.unknown_condition(), self.state.clone());
            state.path.push(has_returned.clone().into());
            self.jumps.returns.push((state, None));
            self.assume(!has_returned);
        }
    }

    /// The counter in a typical iteration, and the condition for that iteration to happen.
    fn count(&mut self, header: Header<'u>, id: usize, start: usize) -> (Counter<'u>, Formula) {
        let first = self.value_of(&header.counted.counter);
        let first = self.as_number(first);
        let mut bound = self.bound(header.bounds[0], &header.counted);
        for other in &header.bounds[1..] {
            let (other, atoms) = (self.number(other), &mut self.trace.atoms);
            bound = if header.counted.is_descending { atoms.greater(bound, other) } else { atoms.lesser(bound, other) };
        }
        if let Some((op, lead)) = header.lead {
            bound = bound + self.number(lead) * if op == BinaryOp::Add { -1 } else { 1 };
        }
        let amount = header.amount.map_or(1.into(), |amount| self.number(amount));
        let distance = if header.subtracts == header.counted.is_descending { amount } else { -amount };
        let distance = self.trace.atoms.whole(distance);

        let atom = self.trace.atoms.intern(Meaning::Counter(id), &Scalar::Long.into(), |_| None);
        let direction = if header.counted.is_descending { -1 } else { 1 };
        let (value, iteration) = match distance.as_constant() {
            Some(1) => (Poly::from(atom), (Poly::from(atom) - &first) * direction),
            _ => (&first + &distance * atom * direction, Poly::from(atom)),
        };
        let range = Formula::all([
            Formula::at_most(1, distance),
            Formula::at_most(0, &iteration),
            Formula::at_most(i128::from(!header.counted.is_inclusive), (&bound - &value) * direction),
        ]);
        (
            Counter { header, atom, value, iteration, first, bound, header_touches: start..self.trace.touches.len() },
            range,
        )
    }

    /// A floating bound is rounded to the integer that stops the counter at the same point.
    fn bound(&mut self, bound: &'u Expr, counted: &Counted) -> Poly {
        let value = self.number(bound);
        let rounds_up = counted.is_inclusive == counted.is_descending;
        match bound.kind {
            _ if bound.ty.is_integer() => value,
            ExprKind::Float(value) => Poly::from(if rounds_up { value.ceil() } else { value.floor() } as i128),
            _ => {
                let function = if rounds_up { Math::Ceil } else { Math::Floor };
                let rounded =
                    build::expr(ExprKind::Builtin(Builtin::Math(function), vec![bound.clone()]), bound.ty.clone());
                let meaning = Meaning::Apply(function.name(), Some(Scalar::Long), vec![value]);
                self.intern(meaning, &build::convert(rounded, Scalar::Long)).into()
            }
        }
    }

    fn advanced(&mut self, advance: &Advance<'u>, iteration: &Poly) -> Value {
        let amount = advance.amount.map_or(1.into(), |amount| self.unrecorded(|tracer| tracer.number(amount)));
        let distance = self.trace.atoms.whole(amount) * iteration * if advance.subtracts { -1 } else { 1 };
        match self.value_of(advance.var) {
            Value::Number(start) => Value::Number(start + distance),
            Value::Pointer(start) => Value::Pointer(self.moved(start, distance, &advance.var.ty)),
        }
    }

    fn privatise(&mut self, sections: Vec<&'u Section>, id: usize) {
        for section in sections {
            let root = match section.base.as_var() {
                Some(var) if names(section, var) => Root::Variable(var.clone()),
                _ if section.base.ty.is_pointer() => self.unrecorded(|tracer| tracer.pointer(&section.base)).root,
                _ => continue,
            };
            self.private.push((root, Some(id)));
        }
    }

    fn is_entered_by_goto(&self, stmt: &Stmt) -> bool {
        let enters = |jump: &Stmt| matches!(&jump.kind, StmtKind::Goto(label) if !stmt.span.contains(jump.span) && has_label(stmt, label));
        stmt.any(&mut |inner| matches!(inner.kind, StmtKind::Labelled(..)))
            && self.jumps.frames[0].0.any(&mut { enters })
    }
}

fn first_loop(stmt: &Stmt) -> Option<&Stmt> {
    match &stmt.kind {
        StmtKind::Loop(..) => Some(stmt),
        StmtKind::Block(statements) => statements.iter().find_map(first_loop),
        _ => None,
    }
}
