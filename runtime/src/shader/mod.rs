//! Reads a kernel's WGSL, as docs/shader-interface.md describes it, and compiles its variants.

mod compile;
mod patch;

use std::ops::Range;

use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{AddressSpace, Module, Statement, StorageAccess, TypeInner};

pub use compile::{Program, Variant};

use crate::error::{ErrorKind, Fallible};
use crate::gpu::Adapter;

/// The bind groups.
pub const ARGUMENTS: usize = 0;
pub const SERVICES: usize = 1;
pub const PAGES: usize = 2;

/// The bindings of [`SERVICES`].
pub const STORED_ARGS: u32 = 0;
pub const PARTIALS: u32 = 1;
pub const CANARY: u32 = 2;

pub struct Shader {
    name: &'static str,
    module: Module,
    info: ModuleInfo,
    /// The bytes of each member of `args`.
    pub members: Vec<Range<usize>>,
    pub args_size: usize,
    /// Each group's bindings, in order.
    pub bindings: [Vec<Binding>; 3],
    /// It has a second pass, and the last member of `args` is `groups`.
    pub reduces: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Binding {
    pub number: u32,
    pub is_written: bool,
}

impl Shader {
    pub fn parse(name: &'static str, source: &str, adapter: &Adapter) -> Fallible<Self> {
        let fault = |reason| ErrorKind::Shader { kernel: name, reason };
        let source = source.to_owned() + if adapter.may_cut_loops { include_str!("canary.wgsl") } else { "" };
        let mut module = naga::front::wgsl::parse_str(&source).map_err(|error| fault(error.emit_to_string(&source)))?;
        // naga 31 panics when it resolves a named override after an unnamed one, such as an array's length.
        for (handle, unnamed) in module.overrides.iter_mut().filter(|(_, declared)| declared.name.is_none()) {
            unnamed.name = Some(format!("length {}", handle.index()));
        }
        if adapter.may_cut_loops {
            check_loops_last(&mut module);
        }
        let info = validator().validate(&module).map_err(|error| fault(error.emit_to_string(&source)))?;

        let (mut members, mut args_size) = (Vec::new(), 0);
        let mut bindings: [Vec<Binding>; 3] = Default::default();
        for (_, global) in module.global_variables.iter() {
            let place = global.binding.map(|binding| (binding.group as usize, binding.binding));
            let ty = &module.types[global.ty].inner;
            if let TypeInner::Struct { members: fields, span } = ty
                && (global.space == AddressSpace::Immediate || place == Some((SERVICES, STORED_ARGS)))
            {
                let size = |ty| module.types[ty].inner.size(module.to_ctx());
                members = fields
                    .iter()
                    .map(|field| field.offset as usize..(field.offset + size(field.ty)) as usize)
                    .collect();
                args_size = *span as usize;
            }
            let is_array = matches!(ty, TypeInner::BindingArray { .. });
            match (place, global.space) {
                (None, _) => {}
                (Some((group, number)), AddressSpace::Storage { access })
                    if group <= PAGES && is_array == (group == PAGES) =>
                {
                    bindings[group].push(Binding { number, is_written: access != StorageAccess::LOAD });
                }
                (Some((group, number)), _) => {
                    return Err(fault(format!("@group({group}) @binding({number}) has no meaning")));
                }
            }
        }
        bindings.iter_mut().for_each(|group| group.sort_by_key(|binding| binding.number));
        let reduces = module.entry_points.iter().any(|entry| entry.name == "finish");
        Ok(Self { name, module, info, members, args_size, bindings, reduces })
    }

    /// False if `args` is immediate, or absent.
    pub fn stores_args(&self) -> bool {
        self.bindings[SERVICES].first().is_some_and(|binding| binding.number == STORED_ARGS)
    }

    pub fn fault(&self, reason: impl ToString) -> ErrorKind {
        ErrorKind::Shader { kernel: self.name, reason: reason.to_string() }
    }
}

/// What the device lacks is found later, from what an entry point really uses.
fn validator() -> Validator {
    Validator::new(ValidationFlags::all(), Capabilities::all())
}

/// Ends each entry point with a call to the function of canary.wgsl.
fn check_loops_last(module: &mut Module) {
    let canary = module.functions.iter().find(|(_, function)| function.name.as_deref() == Some("accport_check_loops"));
    let (function, _) = canary.expect("canary.wgsl defines it");
    for body in module.entry_points.iter_mut().map(|entry| &mut entry.function.body) {
        if matches!(body.last(), Some(Statement::Return { .. })) {
            body.cull(body.len() - 1..);
        }
        body.push(Statement::Call { function, arguments: Vec::new(), result: None }, naga::Span::UNDEFINED);
        body.push(Statement::Return { value: None }, naga::Span::UNDEFINED);
    }
}
