//! The calls of accport.h.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::{c_char, c_int, c_long, c_uint};
use std::sync::{Mutex, PoisonError};

use super::device_routines::{init, select, shut_down};
use super::queue_routines::acc_set_default_async;
use super::{CURRENT, Pointer, begin, fail, list, literal, or_exit, or_exit_at, queue, selection, selection_of};
use crate::context::{Context, Queue};
use crate::data::{Action, Clause, DevicePointer, Dimension, Hold, HostSpan, Piece, are_apart};
use crate::devices::{Device, HOST, device_type_named};
use crate::error::{ErrorKind, Fallible};
use crate::grid::Grid;
use crate::launch::{Argument, Kernel};
use crate::site::{Site, declare};

#[repr(C)]
struct CData {
    name: *const c_char,
    action: c_int,
    base: Pointer,
    holder: Pointer,
    dimensions: [Dimension; 8],
}

#[repr(C)]
struct CKernel {
    name: *const c_char,
    position: *const c_char,
    source: *const c_char,
    addressed_source: *const c_char,
    units: *const c_uint,
    item_limit: c_uint,
}

#[repr(C)]
struct CGrid {
    kind: c_int,
    sizes: [c_long; 3],
}

#[repr(C)]
struct CArgument {
    kind: c_int,
    pointer: Pointer,
    size: usize,
    name: *const c_char,
}

/// `accport_call` of accport.h: a launch that C has prepared, of a kernel that Rust holds.
#[repr(C)]
pub struct Launch<'a> {
    site: Option<&'a mut Site>,
    grid: CGrid,
    count: c_int,
    arguments: *const CArgument,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn accport_begin(position: *const c_char, queue: c_int) -> Option<Box<Site>> {
    // SAFETY: see accport.h.
    begin(unsafe { literal(position) }, CURRENT, queue).map(Box::new)
}

#[unsafe(no_mangle)]
extern "C" fn accport_end(site: &mut Option<Box<Site>>) {
    if let Some(mut site) = site.take() {
        or_exit(site.end(true));
    }
}

#[unsafe(no_mangle)]
extern "C" fn accport_offloads() -> c_int {
    (selection().device_type != HOST).into()
}

#[unsafe(no_mangle)]
extern "C" fn accport_settle() {
    for device in Device::all_open() {
        or_exit(
            Site::new(device.clone(), "a loop of kernels".into(), Queue::Synchronous)
                .wait_for(&device, Some(Queue::Batched)),
        );
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn accport_wait(site: Option<&mut Site>, number: c_int, count: c_int, queues: *const c_int) {
    let Some(site) = site else { return };
    let device = or_exit_at(&site.position, Device::numbered(selection_of(number).number));
    // SAFETY: see accport.h.
    match unsafe { list(count, queues) } {
        [] => or_exit(site.wait_for(&device, None)),
        ids => ids.iter().for_each(|&id| or_exit(site.wait_for(&device, Some(queue(id))))),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn accport_device(
    position: *const c_char,
    verb: c_int,
    type_name: *const c_char,
    number: Option<&c_int>,
    default_queue: Option<&c_int>,
) {
    // SAFETY: see accport.h.
    let (position, type_name) = unsafe { (literal(position), (!type_name.is_null()).then(|| literal(type_name))) };
    if let Some(&id) = default_queue {
        acc_set_default_async(id);
    }
    let device_type = match type_name.as_deref() {
        None | Some("*") => Some(CURRENT),
        Some(name) => device_type_named(name),
    };
    // A directive for a type of device that we never have is meant for another compiler.
    let Some(device_type) = device_type else { return };
    let action = [init, shut_down, select][verb as usize];
    or_exit_at(&position, action(device_type, number.copied()));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn accport_map(site: Option<&mut Site>, count: c_int, data: *const CData) {
    let Some(site) = site else { return };
    // SAFETY: see accport.h.
    or_exit(site.map(unsafe { pieces(count, data) }));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn accport_enter_data(site: Option<&mut Site>, count: c_int, data: *const CData) {
    let Some(site) = site else { return };
    // SAFETY: see accport.h.
    or_exit(site.run(|context, _, position| context.enter_data(unsafe { pieces(count, data) }, position)));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn accport_exit_data(site: Option<&mut Site>, count: c_int, data: *const CData) {
    let Some(site) = site else { return };
    // SAFETY: see accport.h.
    or_exit(site.run(|context, _, _| context.exit_data(unsafe { pieces(count, data) })));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn accport_update(site: Option<&mut Site>, count: c_int, data: *const CData) {
    let Some(site) = site else { return };
    // SAFETY: see accport.h.
    or_exit(site.run(|context, _, _| context.update(&unsafe { pieces(count, data) })));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn accport_declare(position: *const c_char, count: c_int, data: *const CData) {
    // SAFETY: see accport.h.
    unsafe { declare(&literal(position), pieces(count, data)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn accport_use_device(
    site: Option<&mut Site>,
    name: *const c_char,
    host: Pointer,
    if_present: c_int,
) -> Pointer {
    let Some(site) = site else { return host };
    // SAFETY: see accport.h.
    let name = unsafe { literal(name) };
    or_exit(site.run(|context, _, _| {
        if if_present != 0 && context.table.named_by(host.host()).is_none() {
            return Ok(host);
        }
        Ok(Pointer::to(context.counterpart(&[], &name, host.host())?.address))
    }))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn accport_scratch(site: Option<&mut Site>, count: isize, size: usize, initial: Pointer) -> Pointer {
    let bytes = usize::try_from(count).unwrap_or(0).saturating_mul(size);
    // SAFETY: see accport.h.
    let initial = (initial.host() != 0).then(|| unsafe { HostSpan::new(initial.host(), bytes) });
    Pointer::to(or_exit(on_device(site).scratch(bytes as u64, initial)))
}

#[unsafe(no_mangle)]
extern "C" fn accport_apart(p: Pointer, p_bytes: isize, q: Pointer, q_bytes: isize) -> c_int {
    are_apart((p.host(), p_bytes), (q.host(), q_bytes)).into()
}

#[unsafe(no_mangle)]
extern "C" fn accport_separately_mapped(site: Option<&mut Site>, p: Pointer, q: Pointer) -> c_int {
    or_exit(on_device(site).run(|context, holds, _| Ok(context.separately_mapped(holds, p.host(), q.host()).into())))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn accport_launch(
    site: Option<&mut Site>,
    kernel: &'static CKernel,
    grid: CGrid,
    count: c_int,
    arguments: *const CArgument,
) {
    // SAFETY: see accport.h.
    unsafe { Launch { site, grid, count, arguments }.run(kernel.intern(count)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn accport_fetch(site: Option<&mut Site>, target: Pointer, size: usize, from: CArgument) {
    let site = on_device(site);
    // SAFETY: see accport.h.
    unsafe {
        let from = or_exit(site.run(|context, holds, _| from.address(context, holds)));
        or_exit(site.fetch(from.address, HostSpan::new(target.host(), size)));
    }
}

#[unsafe(no_mangle)]
extern "C" fn accport_clear(site: Option<&mut Site>, address: Pointer, size: usize) {
    let zeros = vec![0; size];
    or_exit(
        on_device(site).run(|context, _, _| context.stream.upload_bytes(&context.memory, &zeros, address.device())),
    );
}

fn on_device(site: Option<&mut Site>) -> &mut Site {
    site.unwrap_or_else(|| {
        fail(&ErrorKind::Misuse("a kernel cannot run while the device type is `host`".to_owned()).into())
    })
}

/// # Safety
/// See accport.h.
unsafe fn pieces(count: c_int, data: *const CData) -> Vec<Piece> {
    use Action::{Attach, Copy, CopyIn, CopyOut, Create, Delete, Detach, NoCreate, Present};
    let mut pieces = Vec::new();
    // SAFETY: see above.
    for CData { name, action: bits, base, holder, dimensions } in unsafe { list(count, data) } {
        let clause = Clause {
            action: [Copy, CopyIn, CopyOut, Create, Present, NoCreate, Delete, Attach, Detach][*bits as usize & 0xf],
            zero: bits & 0x10 != 0,
            is_inferred: bits & 0x20 != 0,
            finalize: bits & 0x40 != 0,
            if_present: bits & 0x80 != 0,
        };
        let holder = Some(holder.host()).filter(|&holder| holder != 0);
        let dimensions = &dimensions[..dimensions.iter().take_while(|dimension| dimension.size != 0).count()];
        // SAFETY: see above.
        unsafe { Piece::cut(&literal(*name), clause, base.host(), holder, dimensions, &mut pieces) };
    }
    pieces
}

impl Launch<'_> {
    /// Launches the kernel without bounds checks, or ends the program with an error.
    ///
    /// # Safety
    /// The arguments are those of this kernel, which is as safe as the C that it was made from.
    pub unsafe fn run(&mut self, kernel: &'static Kernel) {
        let grid = match (self.grid.kind, self.grid.sizes) {
            (0, _) => Grid::Single,
            (1, sizes) => Grid::Items(sizes),
            (3, [count, size, _]) => Grid::Groups { count, size: size as u32 },
            (_, [count, width, _]) => Grid::Teams { count, width },
        };
        // SAFETY: see above, and accport.h.
        or_exit(on_device(self.site.as_deref_mut()).run(|context, holds, _| unsafe {
            let arguments = list(self.count, self.arguments).iter().map(|argument| match argument.kind {
                0 => Ok(Argument::Value(list(argument.size as c_int, argument.pointer.0.cast()))),
                _ => argument.address(context, holds).map(Argument::Address),
            });
            let arguments = arguments.collect::<Fallible<Vec<_>>>()?;
            context.launch(kernel, grid, &arguments, false)
        }));
    }
}

impl CArgument {
    /// # Safety
    /// This is an `ACCPORT_MAPPED` or an `ACCPORT_DEVICE`.
    unsafe fn address(&self, context: &Context, holds: &[Hold]) -> Fallible<DevicePointer> {
        match self.kind {
            // SAFETY: see above.
            1 => context.counterpart(holds, &unsafe { literal(self.name) }, self.pointer.host()),
            _ => Ok(DevicePointer::raw(self.pointer.device())),
        }
    }
}

impl CKernel {
    /// The same kernel in Rust's terms, made once.
    ///
    /// # Safety
    /// It is as accport.h describes, with this many arguments.
    unsafe fn intern(&'static self, arguments: c_int) -> &'static Kernel {
        static KERNELS: Mutex<BTreeMap<usize, &Kernel>> = Mutex::new(BTreeMap::new());
        let mut kernels = KERNELS.lock().unwrap_or_else(PoisonError::into_inner);
        kernels.entry(std::ptr::from_ref(self).addr()).or_insert_with(|| {
            // SAFETY: see above.
            let text = |text| match unsafe { literal(text) } {
                Cow::Borrowed(text) => text,
                Cow::Owned(text) => text.leak(),
            };
            // SAFETY: see above.
            let units = unsafe { list(arguments, self.units) };
            let kernel = Kernel::new(
                text(self.name),
                text(self.position),
                text(self.source),
                text(self.addressed_source),
                units,
            );
            Box::leak(Box::new(if self.item_limit == 0 { kernel } else { kernel.with_item_limit(self.item_limit) }))
        })
    }
}
