//! Maps an imperfect nest to a team of lanes for each outer iteration.
//!
//! Between the loops that the lanes share, every lane holds the same values. So a statement that only sets private
//! variables runs in all lanes at once, and control flow stays uniform. A statement that writes memory runs in the
//! leader alone, which then broadcasts what it set.

use std::collections::BTreeSet;

use super::bind::Draft;
use super::loops::{self, Candidate};
use super::region::Scheduler;
use super::{items, jumps, names, reduction};
use crate::analysis::{Access, Base, Stride};
use crate::plan::{self, Among, Flow, Grid, KernelOp, Step};
use crate::program::{
    BinaryOp, Builtin, Declarator, Expr, ExprKind, LoopHeader, ReductionOp, Scalar, Span, Stmt, StmtKind, Var, build,
};

pub struct Team<'t, 's> {
    pub draft: Draft,
    /// The loops whose iterations each get a team.
    pub outer: &'t [Candidate<'s>],
    /// What they make private, which may be on the device outside them.
    pub private: BTreeSet<Var>,
    /// All that the kernel writes in memory.
    written: Vec<Base>,
    lane_counters: Vec<String>,
    notes: Vec<String>,
    widths: Vec<Option<Expr>>,
}

impl Scheduler<'_> {
    /// `None` if teams would not pay, or the body has code that they cannot run.
    pub fn teams(&mut self, draft: Draft, chain: &[Candidate]) -> Option<Draft> {
        if jumps::has_goto(chain[0].body) {
            return None;
        }
        let merged = (1..=chain.len()).rev().find(|&depth| items::can_merge(&chain[..depth]))?;
        let outer = &chain[..merged];
        let private = self.private_to_all(outer, true);
        let accesses = self.facts.effects(outer[0].body).accesses;
        let mut team = Team {
            draft,
            outer,
            private: private.iter().cloned().chain(outer.iter().map(|level| level.counted.counter.clone())).collect(),
            written: accesses.into_iter().filter(|access| access.is_write).map(|access| access.base).collect(),
            lane_counters: Vec::new(),
            notes: Vec::new(),
            widths: Vec::new(),
        };
        // Another variant of the nest may keep these on the device.
        outer[0].body.walk(&mut |stmt| team.private.extend(stmt.declared_variables()));
        team.private.retain(|var| !var.ty.is_pointer() || private.contains(var));
        if !self.teams_pay(&team, chain) {
            return None;
        }
        let body = self.team_steps(&mut team, outer[merged - 1].body.as_slice())?;
        let body = self.with_barriers(&team, body)?;
        let Team { mut draft, lane_counters, notes, widths, .. } = team;
        let body = self.declare_private(&mut draft, &outer[0], &private, body);
        draft.body = vec![self.space(outer).spread(Among::Teams, body)];
        let width = widths.into_iter().flatten().reduce(|a, b| build::extreme(Builtin::Max, a, b));
        draft.grid = Grid::Teams { count: self.guess_size(outer, &[]), width };
        let lanes = if lane_counters.is_empty() {
            String::new()
        } else {
            format!(", lanes on {}", lane_counters.join(" and "))
        };
        draft.summary = format!("a work-group per {}{lanes}{}", items::counter_names(outer), notes.concat());
        Some(draft)
    }

    /// Whether the ordinary mapping has teams.
    pub fn prefers_teams(&mut self, stmt: &Stmt, chain: &[Candidate]) -> bool {
        let names = self.names.clone();
        let draft = self.teams(Draft::new(std::slice::from_ref(stmt), Grid::Single, String::new()), chain);
        self.names = names;
        draft.is_some()
    }

    fn team_steps(&mut self, team: &mut Team, statements: &[Stmt]) -> Option<Vec<Step>> {
        let mut steps = Vec::new();
        for stmt in statements {
            let mut inner = Vec::new();
            self.find_lane_loops(team, stmt, &mut inner);
            if let Some(loops) = self.lane_loops(team, stmt) {
                self.share_among_lanes(team, stmt, &loops, &mut steps)?;
            } else if inner.is_empty() && self.is_uniform(team, stmt) {
                steps.push(Flow::Plain(stmt.clone()));
            } else if inner.is_empty() && jumps::leaving(stmt).is_empty() {
                self.in_leader(team, stmt, &mut steps)?;
            } else {
                self.around_lane_loops(team, stmt, &mut steps)?;
            }
        }
        Some(steps)
    }

    fn around_lane_loops(&mut self, team: &mut Team, stmt: &Stmt, steps: &mut Vec<Step>) -> Option<()> {
        let span = stmt.span;
        let step = match &loops::without_directive(stmt).kind {
            StmtKind::Block(statements) => Flow::Scope(self.team_steps(team, statements)?),
            StmtKind::If(condition, then, otherwise) => {
                let mut condition = condition.clone();
                if !self.is_uniform(team, &build::stmt(StmtKind::Expr(condition.clone()))) {
                    let holds = self.names.fresh("holds", Scalar::Int);
                    self.in_leader(team, &build::declare(&holds, Some(build::not(build::not(condition)))), steps)?;
                    condition = build::var(&holds);
                }
                let then = self.team_steps(team, then.as_slice())?;
                let otherwise =
                    self.team_steps(team, otherwise.as_ref().map_or(&[], |otherwise| otherwise.as_slice()))?;
                Flow::If { condition, then, otherwise, span }
            }
            StmtKind::Loop(header, body) => {
                let needs_copy = |var: &Var| self.is_shared(team, var) || self.facts.is_live_after(var, span);
                let mut private = loops::directive_of(stmt).into_iter().flat_map(|directive| directive.private());
                let has_private = private.any(|section| section.base.as_var().is_none_or(needs_copy));
                if has_private || !self.is_uniform(team, &header_only(header)) {
                    return None;
                }
                Flow::Loop { header: header.clone(), body: self.team_steps(team, body.as_slice())?, span }
            }
            _ => return None,
        };
        steps.push(step);
        Some(())
    }

    fn share_among_lanes(
        &mut self,
        team: &mut Team,
        stmt: &Stmt,
        loops: &[Candidate],
        steps: &mut Vec<Step>,
    ) -> Option<()> {
        let (level, counters) = (&loops[0], items::counter_names(loops));
        let private = self.private_to_all(loops, false);
        let mut body = self.declare_private(
            &mut team.draft,
            level,
            &private,
            items::plain(loops[loops.len() - 1].body.as_slice()),
        );

        let (mut before, mut after) = (Vec::new(), Vec::new());
        for (flag, value) in &level.facts.flags {
            if !self.is_shared(team, flag) {
                let is_set = self.names.fresh(&format!("sets_{}", flag.name), Scalar::Int);
                let sets = |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Expr(expr) if loops::assigns(expr, flag));
                plan::for_each_statement_mut(&mut body, &mut |root| {
                    root.walk_mut(&mut |stmt| {
                        if sets(stmt) {
                            *stmt = build::assign(build::var(&is_set), build::int(1));
                        }
                    });
                });
                before.push(Flow::Plain(build::declare(&is_set, Some(build::int(0)))));
                after.push(Flow::Op(KernelOp::Reduce(is_set.clone(), ReductionOp::Or)));
                after.push(Flow::Plain(build::when(
                    build::var(&is_set),
                    build::assign(build::var(flag), value.clone()),
                )));
                team.notes.push(format!("; {} is set by a group vote", flag.name));
            }
        }
        let own = level.facts.reductions.iter().filter(|reduction| !team.outer[0].reduces(&reduction.target));
        let own: Vec<_> = own.collect();
        for reduction in &own {
            let op = reduction::operation(reduction);
            let is_vote = matches!(op, ReductionOp::And | ReductionOp::Or);
            let note = format!(
                "; the {} over {counters} is a group {}",
                if is_vote { "test" } else { reduction::noun(op) },
                if is_vote { "vote" } else { "reduction" }
            );
            if !team.notes.contains(&note) {
                team.notes.push(note);
            }
            if let Some(var) = reduction
                .target
                .as_var()
                .filter(|var| !self.is_shared(team, var) && self.can_start_in_every_lane(var, op, steps))
            {
                after.insert(0, Flow::Op(KernelOp::Reduce(var.clone(), op)));
                continue;
            }
            let partial = self.partial_for(reduction, &mut body);
            let identity = reduction::identity(op, &partial.ty);
            before.push(Flow::Plain(build::declare(&partial, Some(identity.clone()))));
            after.insert(0, Flow::Op(KernelOp::Reduce(partial.clone(), op)));
            let mut total = reduction::combine(op, reduction.target.clone(), build::var(&partial));
            if reduction.target.enclosing_var().is_some_and(|var| !self.is_shared(team, var)) {
                after.push(Flow::Plain(total));
                continue;
            }
            if reduction::may_leave_alone(level, &reduction.target, team.outer) {
                total = build::when(build::binary(BinaryOp::Ne, build::var(&partial), identity), total);
            }
            after.push(Flow::Op(KernelOp::Leader(vec![total])));
        }
        if own.is_empty() && !team.lane_counters.contains(&counters) {
            team.lane_counters.push(counters);
        }
        let (space, mut width) = (self.space(loops), self.guess_size(loops, team.outer));
        let spread = self.spread_over_lanes(space, Among::Lanes, body, &mut width);
        if !team.widths.contains(&width) {
            team.widths.push(width);
        }
        let then = [before, vec![spread], after].concat();

        let Some(test) = level.tests.iter().cloned().reduce(|a, b| build::binary(BinaryOp::And, a, b)) else {
            steps.extend(then);
            return Some(());
        };
        let condition = self.pass_value(&mut team.draft, "no_overlap", test);
        let mut otherwise = Vec::new();
        self.in_leader(team, stmt, &mut otherwise)?;
        steps.push(Flow::If { condition, then, otherwise, span: Span::NONE });
        Some(())
    }

    fn in_leader(&mut self, team: &mut Team, stmt: &Stmt, steps: &mut Vec<Step>) -> Option<()> {
        let effects = self.facts.effects(stmt);
        let is_needed = |var: &Var| {
            !self.is_shared(team, var) && (stmt.span == Span::NONE || self.facts.is_live_after(var, stmt.span))
        };
        let mut changed: Vec<_> = effects.writes.into_iter().filter(is_needed).collect();
        let mut work = vec![stmt.clone()];
        if let StmtKind::Declare(list) = &stmt.kind {
            work.clear();
            for Declarator { var, value } in list {
                let var = names::assignable(var);
                steps.push(Flow::Plain(build::declare(&var, None)));
                work.extend(value.clone().map(|value| build::assign(build::var(&var), value)));
                changed.extend(value.is_some().then_some(var));
            }
        }
        if changed.iter().any(|var| var.ty.scalar().is_none())
            || effects.accesses.iter().any(|access| access.is_write && team.private_section(&access.base).is_some())
        {
            return None;
        }

        // The leader has the values that it broadcast, so it can go straight on.
        let start = steps.iter().rposition(|step| !matches!(step, Flow::Op(KernelOp::Broadcast(_))));
        match start.map(|start| &mut steps[start]) {
            Some(Flow::Op(KernelOp::Leader(earlier))) => earlier.append(&mut work),
            _ => steps.push(Flow::Op(KernelOp::Leader(work))),
        }
        let pending = |var: &Var| {
            steps
                .iter()
                .rev()
                .map_while(|step| if let Flow::Op(KernelOp::Broadcast(known)) = step { Some(known) } else { None })
                .any(|known| known == var)
        };
        changed.retain(|var| !pending(var));
        steps.extend(changed.into_iter().map(|var| Flow::Op(KernelOp::Broadcast(var))));
        Some(())
    }

    /// Whether all lanes can accumulate on top of the variable's present value: counting it again changes nothing.
    fn can_start_in_every_lane(&self, var: &Var, op: ReductionOp, earlier: &[Step]) -> bool {
        let neutral = match op {
            ReductionOp::Sum | ReductionOp::BitXor => 0.0,
            ReductionOp::Product => 1.0,
            _ => return true,
        };
        let changes = |code: &Stmt| self.facts.effects(code).writes.contains(var);
        for step in earlier.iter().rev() {
            let value = match step {
                Flow::Plain(Stmt { kind: StmtKind::Declare(list), .. })
                    if let Some(position) = list.iter().position(|item| item.var == *var) =>
                {
                    let mut later = list[position + 1..].iter().flat_map(|item| item.value.clone());
                    let is_kept = !later.any(|value| changes(&build::stmt(StmtKind::Expr(value))));
                    list[position].value.as_ref().filter(|_| is_kept)
                }
                Flow::Plain(Stmt {
                    kind: StmtKind::Expr(Expr { kind: ExprKind::Assign(target, value), .. }), ..
                }) if target.as_var() == Some(var) => Some(&**value),
                _ if changes(&plan::as_serial(std::slice::from_ref(step))) => None,
                _ => continue,
            };
            return value.is_some_and(|value| match value.unconverted().kind {
                ExprKind::Int(literal) => literal as f64 == neutral,
                ExprKind::Float(literal) => literal == neutral,
                _ => false,
            });
        }
        false
    }

    /// Whether every lane can run the statement, and get the same result.
    fn is_uniform(&self, team: &Team, stmt: &Stmt) -> bool {
        // A flag that other teams set may change between one lane's read and the next's.
        let is_racy = |access: &Access| {
            team.written.contains(&access.base)
                && team.outer.iter().all(|level| self.facts.stride(access, &level.counted.counter) == Stride::Bytes(0))
                && !access.place.any(&mut |expr| {
                    expr.as_var().is_some_and(|var| !self.environment.outer.contains(var) || team.private.contains(var))
                })
        };
        let effects = self.facts.effects(stmt);
        let written_by_teams = self.facts.effects(team.outer[0].body).writes;
        !stmt.any(&mut |inner| matches!(inner.kind, StmtKind::Atomic(_)))
            && !self.unit.prints(stmt)
            && !effects.writes.iter().any(|var| self.is_shared(team, var))
            && !effects
                .reads
                .iter()
                .any(|var| var.ty.is_arithmetic() && self.is_shared(team, var) && written_by_teams.contains(var))
            && !effects
                .accesses
                .iter()
                .any(|access| self.is_shared_memory(team, &access.base) && (access.is_write || is_racy(access)))
    }

    /// Whether all lanes see one copy of the variable.
    pub fn is_shared(&self, team: &Team, var: &Var) -> bool {
        self.environment.is_on_device(var) && !team.private.contains(var) && !var.ty.is_pointer()
    }

    pub fn is_shared_memory(&self, team: &Team, base: &Base) -> bool {
        match base {
            Base::Variable(var) => self.is_shared(team, var),
            _ => team.private_section(base).is_none(),
        }
    }
}

impl Team<'_, '_> {
    /// The private pointer that leads to `base`, if one does.
    pub fn private_section<'b>(&self, base: &'b Base) -> Option<&'b Var> {
        let Base::Pointee(pointer) = base else { return None };
        pointer.as_var().filter(|var| self.private.contains(var))
    }
}

/// A loop that has the header's effects and no others.
pub fn header_only(header: &LoopHeader) -> Stmt {
    build::stmt(StmtKind::Loop(Box::new(header.clone()), Box::new(build::stmt(StmtKind::Empty))))
}
