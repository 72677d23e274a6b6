//! Prints a kernel as WGSL, and has naga validate it. `docs/shader-interface.md` says what the runtime expects.
//!
//! How a variable is declared depends on its later uses: whether it is assigned, has its address taken, is punned or is
//! the target of an atomic. So the kernel is printed in the fastest form that the [`Facts`] allow, each use records
//! what it needs, and printing starts again until nothing new is learnt. No separate analysis has to agree with it.

mod aggregate;
mod alignment;
mod arithmetic;
mod atomic;
mod block;
mod bytes;
pub mod codes;
mod entry;
mod expr;
mod facts;
mod function;
mod interface;
mod jump;
mod layout;
mod library;
mod math;
mod names;
mod place;
mod pointer;
mod printer;
mod stmt;
mod types;
mod value;
mod variable;

use naga::valid::{Capabilities, ValidationFlags, Validator};

use crate::diagnostic::Diagnostic;
use crate::plan::Kernel;
use crate::program::Unit;
use facts::Facts;
use interface::Module;
use printer::Printer;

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
    let Module { source, units } = print(unit, kernel, Facts::default())?;
    let addressed_source = print(unit, kernel, Facts::without_bindings())?.source;
    Ok(Shader { source, addressed_source, units })
}

fn print(unit: &Unit, kernel: &Kernel, mut facts: Facts) -> Result<Module, Box<Diagnostic>> {
    let module = loop {
        let module = Printer::new(unit, kernel, &mut facts).module();
        if facts.end_pass() {
            break module?;
        }
    };
    validate(&module.source).map_err(|report| {
        let location = unit.text.locate(kernel.span);
        codes::INVALID_SHADER.error(location, format!("the shader for `{}` is not valid", kernel.name)).note(report)
    })?;
    Ok(module)
}

fn validate(source: &str) -> Result<(), String> {
    let module = naga::front::wgsl::parse_str(source).map_err(|error| error.emit_to_string(source))?;
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    validator.validate(&module).map(drop).map_err(|error| error.emit_to_string(source))
}
