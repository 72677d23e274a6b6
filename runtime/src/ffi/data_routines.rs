//! The routines of openacc.h that manage data.

use std::ffi::{c_int, c_void};

use super::{CURRENT, Pointer, SYNC, routine};
use crate::context::Context;
use crate::data::{Action, Clause, HostSpan, Name, Piece};
use crate::error::{ErrorKind, Fallible};

unsafe extern "C" {
    safe fn malloc(bytes: usize) -> *mut c_void;
    fn free(pointer: *mut c_void);
}

/// Defines a routine, and its `_async` twin that also takes a queue, from a function of its name, arguments and queue.
macro_rules! with_async_twin {
    ($($name:ident, $twin:ident: $parameters:tt => $function:expr;)*) => {
        $(with_async_twin!(@one $name, $twin, $parameters, $function);)*
    };
    (@one $name:ident, $twin:ident, ($($parameter:ident: $type:ty),*), $function:expr) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter: $type),*) {
            // SAFETY: OpenACC requires the host's bytes to be valid until the routine's work is done.
            unsafe { $function(stringify!($name), $($parameter,)* SYNC) };
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $twin($($parameter: $type,)* queue: c_int) {
            // SAFETY: as above.
            unsafe { $function(stringify!($twin), $($parameter,)* queue) };
        }
    };
}

const KEEP_COUNT: bool = false;
const FINALIZE: bool = true;

with_async_twin! {
    acc_copyout, acc_copyout_async: (host: Pointer, bytes: usize) => exit::<true, KEEP_COUNT>;
    acc_copyout_finalize, acc_copyout_finalize_async: (host: Pointer, bytes: usize) => exit::<true, FINALIZE>;
    acc_delete, acc_delete_async: (host: Pointer, bytes: usize) => exit::<false, KEEP_COUNT>;
    acc_delete_finalize, acc_delete_finalize_async: (host: Pointer, bytes: usize) => exit::<false, FINALIZE>;
    acc_update_device, acc_update_device_async: (host: Pointer, bytes: usize) => update_device;
    acc_update_self, acc_update_self_async: (host: Pointer, bytes: usize) => update_self;
    acc_attach, acc_attach_async: (holder: Option<&Pointer>) => attach;
    acc_detach, acc_detach_async: (holder: Option<&Pointer>) => detach::<KEEP_COUNT>;
    acc_detach_finalize, acc_detach_finalize_async: (holder: Option<&Pointer>) => detach::<FINALIZE>;
    acc_memcpy_to_device, acc_memcpy_to_device_async: (to: Pointer, from: Pointer, bytes: usize) => copy_to_device;
    acc_memcpy_from_device, acc_memcpy_from_device_async: (to: Pointer, from: Pointer, bytes: usize) => copy_from_device;
    acc_memcpy_device, acc_memcpy_device_async: (to: Pointer, from: Pointer, bytes: usize) => copy_on_device;
    acc_memcpy_d2d, acc_memcpy_d2d_async: (to: Pointer, from: Pointer, bytes: usize, to_number: c_int, from_number: c_int) => copy_between_devices;
}

/// Defines routines that enter data and return its device address.
macro_rules! entering {
    ($action:expr => $($name:ident),*; $twin:ident) => {
        $(#[unsafe(no_mangle)]
        unsafe extern "C" fn $name(host: Pointer, bytes: usize) -> Pointer {
            // SAFETY: OpenACC requires the host's bytes to be valid.
            unsafe { enter(stringify!($name), $action, host, bytes, SYNC) };
            acc_deviceptr(host)
        })*

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $twin(host: Pointer, bytes: usize, queue: c_int) {
            // SAFETY: as above.
            unsafe { enter(stringify!($twin), $action, host, bytes, queue) }
        }
    };
}

entering!(Action::CopyIn => acc_copyin, acc_pcopyin, acc_present_or_copyin; acc_copyin_async);
entering!(Action::Create => acc_create, acc_pcreate, acc_present_or_create; acc_create_async);

#[unsafe(no_mangle)]
extern "C" fn acc_is_present(host: Pointer, bytes: usize) -> c_int {
    let range = host.host()..host.host().saturating_add(bytes);
    let is_present = run("acc_is_present", SYNC, |context, _| {
        Ok(context.table.holding(range.start).is_some_and(|block| block.covers(&range)))
    });
    is_present.unwrap_or(true).into()
}

#[unsafe(no_mangle)]
extern "C" fn acc_deviceptr(host: Pointer) -> Pointer {
    let found = run("acc_deviceptr", SYNC, |context, _| {
        Ok(context.table.holding(host.host()).map(|block| block.translate(host.host())))
    });
    found.map_or(host, |found| found.map_or(Pointer::NULL, |pointer| Pointer::to(pointer.address)))
}

/// For `accport verify`: the size of the block that a pointer leads to, or 0, and where it starts on each side.
#[unsafe(no_mangle)]
extern "C" fn accport_block(pointer: Pointer, host: &mut Pointer, device: &mut Pointer) -> usize {
    let size = run("accport_block", SYNC, |context, _| {
        let Some(block) = context.table.reached_by(pointer.host()) else { return Ok(0) };
        (*host, *device) = (Pointer::to(block.host.start as u64), Pointer::to(block.device));
        Ok(block.host.len())
    });
    size.unwrap_or(0)
}

#[unsafe(no_mangle)]
extern "C" fn acc_hostptr(device: Pointer) -> Pointer {
    let found = run("acc_hostptr", SYNC, |context, _| {
        Ok(context.table.blocks().find_map(|block| {
            let offset =
                device.device().checked_sub(block.device).filter(|&offset| offset < block.host.len() as u64)?;
            Some(Pointer::to(block.host.start as u64 + offset))
        }))
    });
    found.map_or(device, |found| found.unwrap_or(Pointer::NULL))
}

#[unsafe(no_mangle)]
extern "C" fn acc_malloc(bytes: usize) -> Pointer {
    if bytes == 0 {
        return Pointer::NULL;
    }
    let allocated = run("acc_malloc", SYNC, |context, _| match context.allocate(bytes as u64, String::new) {
        Err(ErrorKind::OutOfMemory { .. }) => Ok(Pointer::NULL),
        outcome => outcome.map(Pointer::to),
    });
    allocated.unwrap_or_else(|| Pointer(malloc(bytes)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn acc_free(device: Pointer) {
    let address = device.device();
    let freed = run("acc_free", SYNC, |context, _| {
        let is_ours =
            address == context.placeholder || context.table.blocks().any(|block| block.allocation == Some(address));
        if address == 0 || !is_ours && context.memory.free(address) {
            return Ok(());
        }
        Err(ErrorKind::Misuse(format!("{address:#x} did not come from acc_malloc, or has been freed")))
    });
    // SAFETY: on the host, it came from `malloc`.
    freed.unwrap_or_else(|| unsafe { free(device.0) });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn acc_map_data(host: Pointer, device: Pointer, bytes: usize) {
    // SAFETY: nothing is transferred.
    let piece = unsafe { piece(Action::Create.into(), host, bytes) };
    run("acc_map_data", SYNC, |context, position| context.map_onto(&piece, device.device(), position));
}

#[unsafe(no_mangle)]
extern "C" fn acc_unmap_data(host: Pointer) {
    run("acc_unmap_data", SYNC, |context, _| context.unmap_from(host.host()));
}

/// `None` on the host.
fn run<T>(name: &'static str, queue: c_int, work: impl FnOnce(&mut Context, &Name) -> Fallible<T>) -> Option<T> {
    routine(name, CURRENT, queue, |site| site.run(|context, _, position| work(context, position)))
}

// Each function below requires of the host's bytes what `HostSpan::new` does.

unsafe fn piece(clause: Clause, host: Pointer, bytes: usize) -> Piece {
    let bytes = if host.host() == 0 { 0 } else { bytes };
    Piece::new("".into(), clause, host.host(), unsafe { HostSpan::new(host.host(), bytes) }, 1)
}

unsafe fn enter(name: &'static str, action: Action, host: Pointer, bytes: usize, queue: c_int) {
    run(name, queue, |context, position| {
        context.enter_data(vec![unsafe { piece(action.into(), host, bytes) }], position)
    });
}

unsafe fn exit<const COPY_OUT: bool, const FINALIZE: bool>(
    name: &'static str,
    host: Pointer,
    bytes: usize,
    queue: c_int,
) {
    let clause = Clause { finalize: FINALIZE, ..if COPY_OUT { Action::CopyOut } else { Action::Delete }.into() };
    run(name, queue, |context, _| context.exit_data(vec![unsafe { piece(clause, host, bytes) }]));
}

unsafe fn update_device(name: &'static str, host: Pointer, bytes: usize, queue: c_int) {
    run(name, queue, |context, _| context.update(&[unsafe { piece(Action::CopyIn.into(), host, bytes) }]));
}

unsafe fn update_self(name: &'static str, host: Pointer, bytes: usize, queue: c_int) {
    run(name, queue, |context, _| context.update(&[unsafe { piece(Action::CopyOut.into(), host, bytes) }]));
}

unsafe fn pointer_piece(clause: Clause, holder: Option<&Pointer>) -> Vec<Piece> {
    let mut pieces = Vec::new();
    if let Some(holder) = holder {
        unsafe {
            Piece::cut(&"".into(), clause, holder.host(), Some(std::ptr::from_ref(holder).addr()), &[], &mut pieces)
        };
    }
    pieces
}

unsafe fn attach(name: &'static str, holder: Option<&Pointer>, queue: c_int) {
    run(name, queue, |context, position| {
        context.enter_data(unsafe { pointer_piece(Action::Attach.into(), holder) }, position)
    });
}

unsafe fn detach<const FINALIZE: bool>(name: &'static str, holder: Option<&Pointer>, queue: c_int) {
    let clause = Clause { finalize: FINALIZE, ..Action::Detach.into() };
    run(name, queue, |context, _| context.exit_data(unsafe { pointer_piece(clause, holder) }));
}

unsafe fn copy_on_host(to: Pointer, from: Pointer, bytes: usize) {
    unsafe { std::ptr::copy(from.0.cast::<u8>(), to.0.cast(), bytes) }
}

unsafe fn copy_to_device(name: &'static str, to: Pointer, from: Pointer, bytes: usize, queue: c_int) {
    let host = unsafe { HostSpan::new(from.host(), bytes) };
    run(name, queue, |context, _| context.stream.upload(&context.memory, host, to.device()))
        .unwrap_or_else(|| unsafe { copy_on_host(to, from, bytes) });
}

unsafe fn copy_from_device(name: &'static str, to: Pointer, from: Pointer, bytes: usize, queue: c_int) {
    let host = unsafe { HostSpan::new(to.host(), bytes) };
    run(name, queue, |context, _| context.stream.download(&context.memory, from.device(), host))
        .unwrap_or_else(|| unsafe { copy_on_host(to, from, bytes) });
}

unsafe fn copy_on_device(name: &'static str, to: Pointer, from: Pointer, bytes: usize, queue: c_int) {
    run(name, queue, |context, _| context.stream.copy(&context.memory, from.device(), to.device(), bytes as u64))
        .unwrap_or_else(|| unsafe { copy_on_host(to, from, bytes) });
}

/// `to` and `from` are host addresses, whose copies on the two devices are meant. The bytes pass through the host.
unsafe fn copy_between_devices(
    name: &'static str,
    to: Pointer,
    from: Pointer,
    bytes: usize,
    to_number: c_int,
    from_number: c_int,
    queue: c_int,
) {
    if bytes == 0 {
        return;
    }
    let counterpart = |context: &Context, host: Pointer| {
        let piece = unsafe { piece(Action::Present.into(), host, bytes) };
        let block = context.table.find(&piece)?.ok_or_else(|| ErrorKind::NotPresent { data: piece.to_string() })?;
        Ok(block.translate(host.host()).address)
    };
    let mut between = vec![0_u8; bytes];
    let span = unsafe { HostSpan::new(between.as_mut_ptr().expose_provenance(), bytes) };
    routine(name, from_number, SYNC, |site| {
        let address = site.run(|context, _, _| counterpart(context, from))?;
        site.fetch(address, span)
    });
    routine(name, to_number, queue, |site| {
        site.run(|context, _, _| context.stream.upload(&context.memory, span, counterpart(context, to)?))
    })
    .unwrap_or_else(|| unsafe { copy_on_host(to, from, bytes) });
}
