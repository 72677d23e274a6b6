//! Turns a unit's directives into a plan.
//!
//! A compute construct goes through these in order:
//!
//! 1. `device_code` checks that the device can run it.
//! 2. `environment` gives each variable a home on the host or the device, and `implicit` maps what no clause does.
//! 3. `split` cuts it into launches, and the host's control flow around them.
//! 4. `nest` maps each parallel nest, to an ND-range (`items`) or a team per iteration (`lanes`, `teams`, `barriers`).
//!    `variants` adds a faster kernel for large sizes where one applies: `tiles`, `slices`, `counters` or `transpose`.
//! 5. `bind` finds each kernel's parameters.

mod barriers;
mod batching;
mod bind;
mod blocks;
mod coalescing;
pub mod codes;
mod counters;
mod device_code;
mod environment;
mod frame;
mod host_data;
mod implicit;
mod items;
mod jumps;
mod lanes;
mod last_values;
mod loops;
mod managed;
mod members;
mod names;
mod nest;
mod obstacles;
mod private;
mod reduction;
mod region;
mod reuse;
mod sections;
mod sites;
mod slices;
mod space;
mod split;
mod staging;
mod sweep;
mod teams;
mod tiles;
mod transpose;
mod unset_rows;
mod variants;

pub(crate) use self::sections::is_bare_pointer;
use crate::analysis::{self, Facts};
use crate::diagnostic::Diagnostic;
use crate::plan::Plan;
use crate::program::Unit;

#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    pub schedule: Schedule,
    /// Keep the source's order in floating-point loops that declare no reduction.
    pub strict_fp: bool,
    /// Take directives at their word, and repair nothing.
    pub trust_directives: bool,
    /// The program is written for unified memory: the host and the device agree whenever no region runs.
    pub managed: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Schedule {
    /// The fastest mapping.
    #[default]
    Tuned,
    /// A work-item per parallel iteration; other loops are serial.
    Direct,
}

/// The plan is only fit to print if no error was reported.
pub fn plan(unit: &Unit, options: Options, diagnostics: &mut Vec<Diagnostic>) -> Plan {
    let facts = Facts::new(unit, analysis::Options { trust_directives: options.trust_directives });
    let mut plan = sites::Planner::new(unit, &facts, options, diagnostics).plan();
    if options.managed {
        plan.substitutes = managed::substitutes(unit);
    }
    batching::batch(unit, &mut plan);
    plan.sites.sort_by_key(|site| (site.span.start, std::cmp::Reverse(site.span.end)));
    if !crate::diagnostic::has_errors(diagnostics) {
        for kernel in plan.kernels() {
            if let Err(fault) = kernel.validate() {
                let message = format!("the kernel made for this code is invalid: {fault}");
                diagnostics.push(codes::INVALID_KERNEL.error(unit.text.locate(kernel.span), message));
            }
        }
    }
    plan
}
