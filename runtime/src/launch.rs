//! Turns a kernel and its arguments into dispatches, as docs/shader-interface.md describes.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use crate::context::Context;
use crate::data::{ALIGNMENT, DevicePointer, Memory, is_device_address};
use crate::error::{ErrorKind, Fallible};
use crate::gpu::{Adapter, BindGroup, Layout, Slice};
use crate::grid::{Bounds, Grid};
use crate::shader::{ARGUMENTS, CANARY, PAGES, PARTIALS, Program, SERVICES, STORED_ARGS, Shader, Variant};

/// A kernel's shaders. Each device compiles them at the first launch.
#[derive(Debug)]
pub struct Kernel {
    pub(crate) name: &'static str,
    pub(crate) position: &'static str,
    source: &'static str,
    addressed_source: &'static str,
    units: &'static [u32],
    item_limit: Option<u32>,
}

#[derive(Debug, Clone, Copy)]
pub enum Argument<'a> {
    Value(&'a [u8]),
    Address(DevicePointer),
}

/// What a device has compiled and bound.
#[derive(Default)]
pub struct Kernels {
    /// By the kernel's address, and whether it is the addressed form.
    forms: HashMap<(usize, bool), Arc<Shader>>,
    /// By the shader's address.
    programs: HashMap<(usize, Variant), Arc<Program>>,
    /// By the layout's address and the group. The pages have no slices here, as they change only with `generation`.
    bind_groups: HashMap<(usize, usize, Vec<Slice>), Arc<BindGroup>>,
    generation: u64,
}

/// An argument's binding, and the pointer's offset in it.
struct Bound {
    slice: Slice,
    offset: i32,
}

const MAX_BIND_GROUPS: usize = 4096;
const BYTES_PER_PARTIAL: u64 = 16;

impl Kernel {
    /// `source` binds its arrays, and `addressed_source` follows device addresses, for launches whose arguments cannot
    /// be bound. `units` has, for each argument, the size in bytes of the unit in which `source` counts its offset.
    pub const fn new(
        name: &'static str,
        position: &'static str,
        source: &'static str,
        addressed_source: &'static str,
        units: &'static [u32],
    ) -> Self {
        Self { name, position, source, addressed_source, units, item_limit: None }
    }

    /// Bounds the work-items of a launch, for a kernel in which each owns a share of some scratch memory.
    ///
    /// # Panics
    /// If `limit` is less than 256.
    #[must_use]
    pub const fn with_item_limit(self, limit: u32) -> Self {
        assert!(limit >= 256, "a launch needs room for one work-group");
        Self { item_limit: Some(limit), ..self }
    }
}

impl Context {
    /// # Safety
    /// Unless `is_checked`, the kernel stays within the memory that its arguments lead to.
    pub unsafe fn launch(
        &mut self,
        kernel: &'static Kernel,
        grid: Grid,
        arguments: &[Argument],
        is_checked: bool,
    ) -> Fallible {
        let mut shader = self.kernels.form(kernel, false, self.gpu.adapter)?;
        if arguments.len() + usize::from(shader.reduces) != shader.members.len()
            || arguments.len() != kernel.units.len()
        {
            return Err(shader.fault(format!("it does not take {} arguments", arguments.len())));
        }
        let bound = match self.bind_arguments(kernel, &shader, arguments)? {
            Some(bound) => bound,
            None => {
                shader = self.kernels.form(kernel, true, self.gpu.adapter)?;
                if !shader.bindings[ARGUMENTS].is_empty()
                    || arguments.len() + usize::from(shader.reduces) != shader.members.len()
                {
                    return Err(shader.fault("its arguments cannot be bound, and it has no addressed form"));
                }
                Vec::new()
            }
        };
        let shape = grid.shape(&self.processor, Bounds { item_limit: kernel.item_limit, reduces: shader.reduces });
        let group_count = shape.groups.into_iter().fold(1, u32::saturating_mul);
        let args = pack(&shader, arguments, &bound, group_count)?;
        let services = self.services(&shader, &args, group_count)?;

        let pages = if shader.bindings[PAGES].is_empty() { 0 } else { self.memory.page_table_len() as u32 };
        let variant = Variant { group: shape.group, aliased: aliased(&shader, &bound), pages, is_checked };
        let program = match self.kernels.programs.entry((Arc::as_ptr(&shader).addr(), variant)) {
            Entry::Occupied(entry) => entry.get().clone(),
            Entry::Vacant(entry) => {
                let program = shader.compile(self.gpu, &entry.key().1)?;
                entry.insert(Arc::new(program)).clone()
            }
        };

        let mut groups = Vec::new();
        let slices = [bound.into_iter().map(|bound| bound.slice).collect(), services, Vec::new()];
        for (group, slices) in slices.into_iter().enumerate().filter(|&(group, _)| !shader.bindings[group].is_empty()) {
            groups.push(self.kernels.bind_group(&self.memory, &shader, &program.layout, group, slices)?);
        }
        let immediates = if shader.stores_args() { &[] } else { &args[..] };
        self.stream.launch(kernel, |timeline| {
            // SAFETY: the groups and immediates were made for this layout, and the shape for this device.
            unsafe {
                timeline.dispatch(&program.main, &groups, immediates, shape.groups)?;
                program.finish.iter().try_for_each(|finish| timeline.dispatch(finish, &groups, immediates, [1; 3]))
            }
        })
    }

    /// `None` if the launch needs the addressed form.
    fn bind_arguments(&self, kernel: &Kernel, shader: &Shader, arguments: &[Argument]) -> Fallible<Option<Vec<Bound>>> {
        if shader.bindings.iter().map(Vec::len).sum::<usize>() > self.gpu.adapter.max_bindings() {
            return Ok(None);
        }
        let bind = |index: usize| match arguments.get(index) {
            Some(&Argument::Address(pointer)) => Ok(self.bind(pointer, kernel.units[index].max(1).into())),
            _ => Err(shader.fault(format!("argument {index} must be an address"))),
        };
        shader.bindings[ARGUMENTS].iter().map(|binding| bind(binding.number as usize)).collect()
    }

    fn bind(&self, DevicePointer { address, anchor }: DevicePointer, unit: u64) -> Option<Bound> {
        if !is_device_address(address) {
            return Some(Bound { slice: self.memory.slice(self.placeholder, ALIGNMENT), offset: 0 });
        }
        let allocation = self.memory.allocation(anchor.unwrap_or(address))?;
        let range = match anchor {
            Some(_) => allocation,
            // The pointer may have strayed from a neighbour, so bind nearly all the chunk, in step with the allocation.
            None => self
                .memory
                .chunk(address)
                .map(|chunk| chunk.start + (allocation.start - chunk.start) % (ALIGNMENT * unit)..chunk.end)?,
        };
        let (len, bytes) = (range.end - range.start, address.wrapping_sub(range.start) as i64);
        let slice = self.memory.slice(range.start, len);
        let fits = slice.len() == len && len <= self.gpu.adapter.max_binding().min(i32::MAX as u64 * unit);
        let offset = i32::try_from(bytes / unit as i64).ok().filter(|_| fits && bytes % unit as i64 == 0)?;
        Some(Bound { slice, offset })
    }

    /// The bindings that the runtime provides.
    fn services(&mut self, shader: &Shader, args: &[u32], group_count: u32) -> Fallible<Vec<Slice>> {
        let bindings = &shader.bindings[SERVICES];
        if bindings.is_empty() {
            return Ok(Vec::new());
        }
        // Any argument but `groups` might be a reduction's target. Rounding lets more launches share a bind group.
        let partials =
            if shader.reduces { BYTES_PER_PARTIAL * u64::from(group_count) * shader.members.len() as u64 } else { 0 };
        let (args_size, partials) =
            ((shader.args_size as u64).next_multiple_of(ALIGNMENT), partials.next_power_of_two().max(ALIGNMENT));
        let address = self.allocate(args_size + partials, || "a launch's own needs".to_owned())?;
        let uploaded = if shader.stores_args() {
            self.stream.upload_bytes(&self.memory, bytemuck::cast_slice(args), address)
        } else {
            Ok(())
        };
        let slice = |number| match (number, &self.stream.canary) {
            (STORED_ARGS, _) if args_size > 0 => Ok(self.memory.slice(address, args_size)),
            (PARTIALS, _) => Ok(self.memory.slice(address + args_size, partials)),
            (CANARY, Some(canary)) => Ok(canary.clone()),
            _ => Err(shader.fault(format!("@group({SERVICES}) @binding({number}) has no meaning"))),
        };
        let slices = uploaded.and_then(|()| bindings.iter().map(|binding| slice(binding.number)).collect());
        // Whatever reuses the memory comes after this launch in the queue.
        self.memory.free(address);
        slices
    }
}

impl Kernels {
    /// Bind groups keep their buffers alive.
    pub fn forget_bindings(&mut self) {
        self.bind_groups.clear();
    }

    fn form(&mut self, kernel: &'static Kernel, is_addressed: bool, adapter: &Adapter) -> Fallible<Arc<Shader>> {
        let source = if is_addressed { kernel.addressed_source } else { kernel.source };
        Ok(match self.forms.entry((std::ptr::from_ref(kernel).addr(), is_addressed)) {
            Entry::Occupied(entry) => entry.get().clone(),
            Entry::Vacant(entry) => entry.insert(Arc::new(Shader::parse(kernel.name, source, adapter)?)).clone(),
        })
    }

    fn bind_group(
        &mut self,
        memory: &Memory,
        shader: &Shader,
        layout: &Arc<Layout>,
        group: usize,
        slices: Vec<Slice>,
    ) -> Fallible<Arc<BindGroup>> {
        if self.generation != memory.generation() || self.bind_groups.len() >= MAX_BIND_GROUPS {
            self.generation = memory.generation();
            self.forget_bindings();
        }
        Ok(match self.bind_groups.entry((Arc::as_ptr(layout).addr(), group, slices)) {
            Entry::Occupied(entry) => entry.get().clone(),
            Entry::Vacant(entry) => {
                let slices = match group {
                    PAGES => shader.bindings[PAGES].iter().flat_map(|_| memory.page_table()).collect(),
                    _ => entry.key().2.clone(),
                };
                entry.insert(layout.bind(group, slices)?).clone()
            }
        })
    }
}

/// The struct `args`.
fn pack(shader: &Shader, arguments: &[Argument], bound: &[Bound], group_count: u32) -> Fallible<Vec<u32>> {
    let mut words = vec![0; shader.args_size.div_ceil(4)];
    let mut store = |index: usize, value: &[u8]| -> Result<(), ErrorKind> {
        let member = bytemuck::cast_slice_mut(&mut words)[shader.members[index].clone()].get_mut(..value.len());
        member.ok_or_else(|| shader.fault(format!("argument {index} is too large")))?.copy_from_slice(value);
        Ok(())
    };
    let mut bound = shader.bindings[ARGUMENTS].iter().zip(bound).peekable();
    for (index, argument) in arguments.iter().enumerate() {
        match (argument, bound.next_if(|(binding, _)| binding.number as usize == index)) {
            (_, Some((_, bound))) => store(index, &bound.offset.to_ne_bytes()),
            (Argument::Address(pointer), None) => store(index, &pointer.address.to_ne_bytes()),
            (Argument::Value(value), None) => store(index, value),
        }?;
    }
    if shader.reduces {
        store(arguments.len(), &group_count.to_ne_bytes())?;
    }
    Ok(words)
}

/// The bindings that overlap another, where the kernel writes either.
fn aliased(shader: &Shader, bound: &[Bound]) -> Vec<usize> {
    let bindings = &shader.bindings[ARGUMENTS];
    let clash = |a: usize, b: usize| {
        a != b && (bindings[a].is_written || bindings[b].is_written) && bound[a].slice.overlaps(&bound[b].slice)
    };
    (0..bound.len()).filter(|&a| (0..bound.len()).any(|b| clash(a, b))).collect()
}
