//! Maps a chain of loops to an ND-range, with a work-item for each iteration.

use std::ops::Range;

use super::bind::Draft;
use super::loops::{self, Candidate};
use super::region::Scheduler;
use crate::plan::{Among, Flow, Grid, Step};
use crate::program::{Stmt, StmtKind, Var};

/// Some of a chain's loops, which share an axis or, with none, stay serial.
struct Band {
    loops: Range<usize>,
    axis: Option<usize>,
}

impl Scheduler<'_> {
    pub fn items(&mut self, mut draft: Draft, chain: &[Candidate]) -> Draft {
        let lanes = self.best_for_lanes(chain);
        let bands = bands(chain, lanes);
        let mut sizes = vec![None; bands.iter().flat_map(|band| band.axis).count()];
        let mut body = plain(chain[chain.len() - 1].body.as_slice());
        for Band { loops, axis } in bands.iter().rev() {
            let levels = &chain[loops.clone()];
            let step = match (axis, &levels[0].stmt.kind) {
                (None, StmtKind::Loop(header, _)) => Flow::Loop { header: header.clone(), body, span: levels[0].span },
                _ => {
                    let axis = axis.unwrap_or(0);
                    sizes[axis] = self.guess_size(levels, &chain[..loops.start]);
                    let mut space = self.space(levels);
                    let mut private = self.private_to_all(levels, loops.start == 0);
                    let mut after = Vec::new();
                    if loops.start == 0 {
                        after = self.carry_values(&mut draft, chain, &mut space, &mut private, &mut body);
                    }
                    body = self.declare_private(&mut draft, &levels[0], &private, body);
                    let spread = match axis == 0 && after.is_empty() {
                        true => self.spread_over_lanes(space, Among::Items(0), body, &mut sizes[0]),
                        false => space.spread(Among::Items(axis), body),
                    };
                    if loops.start == 0 {
                        draft.body.push(spread);
                        draft.body.append(&mut after);
                        break;
                    }
                    spread
                }
            };
            body = before_inner_loop(&chain[loops.start - 1]);
            body.push(step);
        }
        let spread = bands.iter().filter(|band| band.axis.is_some()).flat_map(|band| &chain[band.loops.clone()]);
        draft.summary = format!("a work-item per {}", counter_names(spread));
        if sizes.len() > 1 {
            draft.summary.push_str(&format!(", lanes on {}", chain[lanes].counted.counter.name));
        }
        draft.grid = Grid::Items(sizes);
        draft
    }

    /// What is private to loops that share one spread, other than their counters.
    pub fn private_to_all(&self, levels: &[Candidate], is_outermost: bool) -> Vec<Var> {
        let mut private: Vec<_> = levels.iter().flat_map(|level| self.private_to(level)).collect();
        if is_outermost {
            private.extend(self.written_by_gangs(&levels[0]));
        }
        private.retain(|var| levels.iter().all(|level| level.counted.counter != *var));
        private
    }
}

/// `i`, or `(i, j)`.
pub fn counter_names<'c, 's: 'c>(loops: impl IntoIterator<Item = &'c Candidate<'s>>) -> String {
    let names: Vec<_> = loops.into_iter().map(|level| level.counted.counter.name.as_str()).collect();
    if names.len() == 1 { names[0].to_owned() } else { format!("({})", names.join(", ")) }
}

pub fn plain(statements: &[Stmt]) -> Vec<Step> {
    statements.iter().cloned().map(Flow::Plain).collect()
}

fn before_inner_loop(outer: &Candidate) -> Vec<Step> {
    let mut statements = loops::statements(outer.body);
    statements.pop();
    statements.into_iter().cloned().map(Flow::Plain).collect()
}

/// Axis 0 goes to the loop at `lanes`. Past three loops, outer ones merge, and failing that inner ones stay serial.
fn bands(chain: &[Candidate], lanes: usize) -> Vec<Band> {
    let mut bands: Vec<_> = (0..chain.len()).map(|depth| Band { loops: depth..depth + 1, axis: None }).collect();
    let mut at = 0;
    while bands.len() > 3 && at + 1 < bands.len() {
        let (outer, inner) = (bands[at].loops.clone(), bands[at + 1].loops.start);
        if inner != lanes && !outer.contains(&lanes) && can_merge(&chain[outer.start..=inner]) {
            bands[at].loops.end = bands.remove(at + 1).loops.end;
        } else {
            at += 1;
        }
    }
    let (for_lanes, others): (Vec<_>, Vec<_>) = bands.iter_mut().partition(|band| band.loops.contains(&lanes));
    let slower = others.into_iter().take(2).rev();
    for (axis, band) in for_lanes.into_iter().chain(slower).enumerate() {
        band.axis = Some(axis);
    }
    bands
}

/// Whether the loops make one rectangular space.
pub fn can_merge(loops: &[Candidate]) -> bool {
    loops.iter().enumerate().all(|(depth, outer)| loops[depth + 1..].iter().all(|inner| outer.can_merge_with(inner)))
}
