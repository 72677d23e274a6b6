//! Prints a kernel as WGSL, and has naga validate it.

pub mod codes;

use crate::diagnostic::Diagnostic;
use crate::plan::Kernel;
use crate::program::Unit;

#[derive(Debug, Clone)]
pub struct Shader {
    /// The fast form, in which a pointer is a binding and an offset wherever the code allows.
    pub source: String,
    /// The form in which every pointer is a device address, for launches whose arguments cannot be bound.
    pub addressed_source: String,
    /// For each of the kernel's parameters and then each reduction's target, the size in bytes of the unit in which
    /// `source` counts its offset. It means nothing for a value.
    pub units: Vec<u32>,
}

pub fn shader(unit: &Unit, kernel: &Kernel) -> Result<Shader, Box<Diagnostic>> {
    todo!()
}
