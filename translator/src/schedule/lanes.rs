//! Chooses the inner loops that a team's lanes share, and whether that beats a work-item per outer iteration.

use super::loops::{self, Candidate};
use super::region::Scheduler;
use super::teams::Team;
use super::{coalescing, items, space};
use crate::analysis::Base;
use crate::program::{Stmt, StmtKind, Var, build};

/// With fewer iterations than this, the outer loops alone leave most of a GPU idle.
const FEW_TEAMS: i128 = 2048;

/// With this many, they fill it by themselves.
pub const ENOUGH_ITEMS: i128 = 1 << 17;

impl Scheduler<'_> {
    /// Whether lanes are better spent on the inner loops than on the chain.
    pub fn teams_pay(&self, team: &Team, chain: &[Candidate]) -> bool {
        let mut inner = Vec::new();
        self.find_lane_loops(team, chain[chain.len() - 1].body, &mut inner);
        inner.retain(|loops| loops.len() > 1 || !coalescing::has_few_trips(&loops[0]));
        let best_outer = &chain[self.best_for_lanes(chain)];
        let (mut on_outer, mut on_inner) = (0, 0);
        for loops in &inner {
            let work = &loops[loops.len() - 1];
            on_outer += self.scatter(work, best_outer);
            on_inner += self.scatter(work, work);
        }
        let count = chain
            .iter()
            .try_fold(1, |count, level| Some(count * space::trips(&level.counted).int_value()?.min(FEW_TEAMS)));
        let breaks_tie = match count {
            Some(..FEW_TEAMS) => true,
            Some(ENOUGH_ITEMS..) => false,
            _ => inner.iter().any(|loops| loops[0].is_asked),
        };
        !inner.is_empty() && (on_inner < on_outer || on_inner == on_outer && breaks_tie)
    }

    pub fn find_lane_loops<'s>(&self, team: &Team, stmt: &'s Stmt, found: &mut Vec<Vec<Candidate<'s>>>) {
        match self.lane_loops(team, stmt) {
            Some(loops) => found.push(loops),
            None if matches!(stmt.kind, StmtKind::Switch(..)) => {}
            None => loops::without_directive(stmt)
                .children()
                .into_iter()
                .for_each(|child| self.find_lane_loops(team, child, found)),
        }
    }

    /// The loop, with those that merge into it, if lanes can share it and no loop inside it would suit them better.
    pub fn lane_loops<'s>(&self, team: &Team, stmt: &'s Stmt) -> Option<Vec<Candidate<'s>>> {
        let level = self.candidate(stmt)?;
        let own = self.private_to(&level);
        let is_flag =
            |var: &Var| level.facts.flags.iter().any(|(flag, _)| flag == var) && is_only_assigned(level.body, var);
        let is_safe = |var: &Var| {
            own.contains(var) || self.is_shared(team, var) || level.reduces(&build::var(var)) || is_flag(var)
        };
        let effects = self.facts.effects(level.body);
        let writes_section = |base: &Base| team.private_section(base).is_some_and(|pointer| !own.contains(pointer));
        let is_possible = level.is_simple()
            && level.facts.last_values.is_empty()
            && (level.is_asked || self.may_spread_unasked(&level))
            && effects.writes.iter().all(is_safe)
            && !effects.accesses.iter().any(|access| access.is_write && writes_section(&access.base));
        if !is_possible {
            return None;
        }
        let mut chain = self.chain(&level, &|reduction| level.reduces(&reduction.target));
        while !items::can_merge(&chain) || chain[1..].iter().any(|inner| !inner.tests.is_empty()) {
            chain.pop();
        }
        let innermost = &chain[chain.len() - 1];
        let mut deeper = Vec::new();
        self.find_lane_loops(team, innermost.body, &mut deeper);
        let is_better = |loops: &Vec<Candidate>| {
            let work = &loops[loops.len() - 1];
            !coalescing::has_few_trips(work) && self.scatter(work, work) < self.scatter(work, innermost)
        };
        (!deeper.iter().any(is_better)).then_some(chain)
    }
}

/// Whether each mention of `var` is a whole statement `var = …;`.
fn is_only_assigned(body: &Stmt, var: &Var) -> bool {
    let is_assignment = |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Expr(expr) if loops::assigns(expr, var));
    !body.any(&mut |stmt| !is_assignment(stmt) && stmt.expressions().iter().any(|expr| expr.mentions(var)))
}
