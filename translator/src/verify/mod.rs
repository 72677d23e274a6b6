//! What `accport verify` adds to a port, and how it judges a program's output.
//!
//! The checks are plain C statements among a region's host steps, so every printer prints them as they are. They call
//! the C in `c/`, which uses only the OpenACC library and so serves both backends.

pub mod codes;
mod instrument;
mod log;
pub mod output;
mod tables;

use crate::plan::{Plan, SiteKind};
use crate::program::Unit;
use crate::source::Location;
pub use log::Findings;
use tables::Types;

/// The regions of a program, numbered as in its log.
#[derive(Debug, Default)]
pub struct Probes {
    pub regions: Vec<Probe>,
    types: Types,
}

#[derive(Debug)]
pub struct Probe {
    /// The directive.
    pub location: Location,
    /// Why serial C cannot run the region, if it cannot.
    pub obstacle: Option<&'static str>,
    /// Its results may depend on the order of its atomic operations.
    pub order_is_free: bool,
}

/// How far a device's number may be from serial C's.
#[derive(Debug, Clone, Copy)]
pub struct Tolerance {
    /// Relative, for each type.
    pub float: f64,
    pub double: f64,
    pub absolute: f64,
    /// The multiple of serial C's own rounding error that is allowed on top.
    pub rounding: f64,
}

/// Declares what the checks call. Every checked file includes it first.
pub const HEADER: &str = "probes.h";
/// Linked with the checked port.
pub const PROBES: &str = "probes.c";
/// Linked with the serial build.
pub const SERIAL: &str = "serial.c";

impl Tolerance {
    /// What the user sets replaces all the defaults.
    pub fn new(relative: Option<f64>, absolute: Option<f64>) -> Self {
        if relative.or(absolute).is_none() {
            return Tolerance { float: 1e-5, double: 1e-12, absolute: 0.0, rounding: 8.0 };
        }
        let relative = relative.unwrap_or(0.0);
        Tolerance { float: relative, double: relative, absolute: absolute.unwrap_or(0.0), rounding: 0.0 }
    }
}

impl Probes {
    /// The C files to build the programs with, by name.
    pub fn files(&self) -> [(&'static str, String); 5] {
        let orders: String = self.regions.iter().map(|probe| format!("{}, ", u8::from(probe.order_is_free))).collect();
        [
            (HEADER, include_str!("c/probes.h").into()),
            (PROBES, include_str!("c/probes.c").into()),
            (SERIAL, include_str!("c/serial.c").into()),
            ("state.h", include_str!("c/state.h").into()),
            ("tables.h", format!("{}static const char order_is_free[] = {{{orders}0}};\n", self.types.table())),
        ]
    }

    /// Whether any region has `float` data, which then limits the precision of the program's output.
    pub fn has_floats(&self) -> bool {
        self.types.has_floats
    }

    /// Puts checks around each region of the plan.
    pub(crate) fn add(&mut self, unit: &Unit, plan: &mut Plan) {
        self.types.start_unit();
        for site in &mut plan.sites {
            if let SiteKind::Compute(region) = &mut site.kind {
                let location = unit.text.locate(site.directive).original();
                let probe = instrument::region(unit, region, location, self.regions.len(), &mut self.types);
                self.regions.push(probe);
            }
        }
    }
}
