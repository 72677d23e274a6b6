//! The routines of openacc.h that wait for queues.

use std::ffi::c_int;

use super::{ASYNC_DEFAULT, ASYNC_NOVAL, CURRENT, SYNC, list, queue, routine, selection};
use crate::devices::Selection;

#[unsafe(no_mangle)]
extern "C" fn acc_async_test(id: c_int) -> c_int {
    test(Some(id), CURRENT)
}

#[unsafe(no_mangle)]
extern "C" fn acc_async_test_device(id: c_int, number: c_int) -> c_int {
    test(Some(id), number)
}

#[unsafe(no_mangle)]
extern "C" fn acc_async_test_all() -> c_int {
    test(None, CURRENT)
}

#[unsafe(no_mangle)]
extern "C" fn acc_async_test_all_device(number: c_int) -> c_int {
    test(None, number)
}

#[unsafe(no_mangle)]
extern "C" fn acc_wait(id: c_int) {
    wait(Some(id), SYNC, CURRENT);
}

#[unsafe(no_mangle)]
extern "C" fn acc_async_wait(id: c_int) {
    acc_wait(id);
}

#[unsafe(no_mangle)]
extern "C" fn acc_wait_device(id: c_int, number: c_int) {
    wait(Some(id), SYNC, number);
}

#[unsafe(no_mangle)]
extern "C" fn acc_wait_async(id: c_int, waiter: c_int) {
    wait(Some(id), waiter, CURRENT);
}

#[unsafe(no_mangle)]
extern "C" fn acc_wait_device_async(id: c_int, waiter: c_int, number: c_int) {
    wait(Some(id), waiter, number);
}

#[unsafe(no_mangle)]
extern "C" fn acc_wait_all() {
    wait(None, SYNC, CURRENT);
}

#[unsafe(no_mangle)]
extern "C" fn acc_async_wait_all() {
    acc_wait_all();
}

#[unsafe(no_mangle)]
extern "C" fn acc_wait_all_device(number: c_int) {
    wait(None, SYNC, number);
}

#[unsafe(no_mangle)]
extern "C" fn acc_wait_all_async(waiter: c_int) {
    wait(None, waiter, CURRENT);
}

#[unsafe(no_mangle)]
extern "C" fn acc_wait_all_device_async(waiter: c_int, number: c_int) {
    wait(None, waiter, number);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn acc_wait_any(count: c_int, ids: *const c_int) -> c_int {
    // SAFETY: the arguments are the same.
    unsafe { acc_wait_any_device(count, ids, CURRENT) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn acc_wait_any_device(count: c_int, ids: *const c_int, number: c_int) -> c_int {
    // SAFETY: there are `count` of them.
    let candidates = (0..).zip(unsafe { list(count, ids) }).filter(|&(_, &id)| id != SYNC);
    let ticket = |id| routine("acc_wait_any", number, SYNC, |site| Ok(site.device.lock().ticket(Some(queue(id)))));
    let Some((index, &id)) = candidates.min_by_key(|&(_, &id)| ticket(id)) else { return -1 };
    wait(Some(id), SYNC, number);
    index
}

#[unsafe(no_mangle)]
extern "C" fn acc_get_default_async() -> c_int {
    selection().default_queue
}

#[unsafe(no_mangle)]
pub extern "C" fn acc_set_default_async(id: c_int) {
    if id != ASYNC_NOVAL {
        Selection { default_queue: if id == ASYNC_DEFAULT { 0 } else { id }, ..selection() }.make_current();
    }
}

/// Whether a queue of a device is done, or all are.
fn test(id: Option<c_int>, number: c_int) -> c_int {
    let queue = id.map(queue);
    let is_done = routine("acc_async_test", number, SYNC, |site| {
        site.run(|context, _, _| context.stream.test(context.ticket(queue)))
    });
    is_done.unwrap_or(true).into()
}

/// Makes `waiter` wait for a queue of a device, or for all.
fn wait(id: Option<c_int>, waiter: c_int, number: c_int) {
    routine("acc_wait", number, waiter, |site| site.wait_for(&site.device.clone(), id.map(queue)));
}
