//! Finds faults in how a program moves its data.
//!
//! A [`machine`] interprets the program from `main`, or from each function that nothing calls, over symbolic values
//! ([`memory`]). For each object it keeps what the present table holds, and the bytes in which the host's or the
//! device's copy is sure to be out of date ([`copies`]). Where paths meet, only what holds on all of them is kept, and
//! an object that the machine loses sight of is followed no further. So a fault may be missed, but is not made up.
//!
//! Four things are taken for granted: sizes are not negative, loops of unknown length and the writes in a region
//! run, pointers that come from outside the unit lead to different objects, and what another file's function returns
//! is not on the device if the first clause to name it is `copyout`.

pub mod codes;
mod copies;
mod fix;
mod machine;
mod memory;
mod outline;
mod range;
mod report;
#[cfg(test)]
mod tests;

use crate::diagnostic::Diagnostic;
use crate::plan::Plan;
use crate::program::Unit;

/// The faults of a unit that was planned without errors.
pub fn check(unit: &Unit, plan: &Plan) -> Vec<Diagnostic> {
    let outline = outline::Outline::new(unit, plan);
    let mut report = report::Report::new(unit);
    for root in outline.roots() {
        machine::run(&outline, root, &mut report);
    }
    report.finish(plan)
}
