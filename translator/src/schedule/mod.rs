//! Turns a unit's directives into a plan.

pub mod codes;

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
    todo!()
}
