//! Lets device code call the functions of other files.
//!
//! A unit *borrows* such a function: it gets a copy of the typed body, with the functions, globals and structs that it
//! needs, so later stages treat it as their own. The file that defines it *lends* it. The host still runs the one
//! original, and shares its globals through the linker.

pub mod codes;
mod copy;
mod reach;
mod records;

use crate::diagnostic::Diagnostic;
use crate::program::Unit;

/// `diagnostics` has a list for each unit.
pub fn link(units: &mut [Unit], diagnostics: &mut [Vec<Diagnostic>]) {
    let reach = reach::Reach::of(units);
    let loans: Vec<_> =
        diagnostics.iter_mut().enumerate().map(|(home, found)| copy::borrow(units, &reach, home, found)).collect();
    units.iter_mut().zip(loans).for_each(|(unit, loan)| loan.add_to(unit));
}
