//! The routines of openacc.h that choose and describe devices.

use std::collections::BTreeSet;
use std::ffi::{CString, c_char, c_int};
use std::sync::{Mutex, PoisonError};

use super::{CURRENT, or_exit, or_exit_at, selection};
use crate::devices::{self, DEFAULT, Device, HOST, NONE, NOT_HOST, NVIDIA, RADEON, Selection};
use crate::error::{Error, Fallible};

const MEMORY: c_int = 1;
const FREE_MEMORY: c_int = 2;
const SHARED_MEMORY_SUPPORT: c_int = 3;
const NAME: c_int = 0x10001;
const VENDOR: c_int = 0x10002;
const DRIVER: c_int = 0x10003;

/// The `set` directive. A negative number means the default.
pub fn select(device_type: c_int, number: Option<c_int>) -> Fallible {
    let mut chosen = selection();
    if device_type != NONE {
        chosen.device_type = resolve(device_type);
    }
    if let Some(number) = number.filter(|_| chosen.device_type != HOST) {
        chosen.number = number.try_into().or_else(|_| Selection::initial().map(|initial| initial.number))?;
        devices::info(chosen.number)?;
    }
    chosen.make_current();
    Ok(())
}

/// The `init` directive.
pub fn init(device_type: c_int, number: Option<c_int>) -> Fallible {
    select(device_type, number)?;
    selection().device().map(drop)
}

/// The `shutdown` directive. The device forgets its data, and starts afresh if it is used again.
pub fn shut_down(device_type: c_int, number: Option<c_int>) -> Fallible {
    if !is_accelerator(device_type) {
        return Ok(());
    }
    let only = number.and_then(|number| usize::try_from(number).ok()).map(Device::numbered).transpose()?;
    Device::all_open().filter(|device| only.as_ref().is_none_or(|only| only == device)).try_for_each(|device| {
        let mut context = device.lock();
        context.clear_table();
        context.declared = 0;
        context.release_unused()
    })
}

#[unsafe(no_mangle)]
extern "C" fn acc_get_num_devices(device_type: c_int) -> c_int {
    if is_accelerator(device_type) { Device::count() as c_int } else { (device_type != NONE).into() }
}

#[unsafe(no_mangle)]
extern "C" fn acc_set_device_type(device_type: c_int) {
    or_exit_at("acc_set_device_type", select(device_type, None));
}

#[unsafe(no_mangle)]
extern "C" fn acc_get_device_type() -> c_int {
    let chosen = selection();
    if chosen.device_type == HOST {
        return HOST;
    }
    match devices::info(chosen.number).map(|info| info.vendor.as_str()) {
        Ok("NVIDIA") => NVIDIA,
        Ok("AMD") => RADEON,
        Ok(_) => NOT_HOST,
        Err(_) => NONE,
    }
}

#[unsafe(no_mangle)]
extern "C" fn acc_set_device_num(number: c_int, device_type: c_int) {
    or_exit_at("acc_set_device_num", select(device_type, Some(number)));
}

#[unsafe(no_mangle)]
extern "C" fn acc_get_device_num(device_type: c_int) -> c_int {
    if is_accelerator(device_type) { selection().number as c_int } else { 0 }
}

#[unsafe(no_mangle)]
extern "C" fn acc_get_property(number: c_int, device_type: c_int, property: c_int) -> usize {
    let Some(number) = accelerator(number, device_type) else {
        return (resolve(device_type) == HOST && property == SHARED_MEMORY_SUPPORT).into();
    };
    let bytes = match property {
        MEMORY => devices::info(number).map(|info| info.memory),
        FREE_MEMORY => Device::numbered(number).map(|device| device.info().memory - device.lock().memory.used()),
        _ => Ok(0),
    };
    or_exit_at("acc_get_property", bytes) as usize
}

#[unsafe(no_mangle)]
extern "C" fn acc_get_property_string(number: c_int, device_type: c_int, property: c_int) -> *const c_char {
    static STRINGS: Mutex<BTreeSet<CString>> = Mutex::new(BTreeSet::new());
    let text = match (accelerator(number, device_type).and_then(|number| devices::info(number).ok()), property) {
        (Some(info), NAME) => &info.name,
        (Some(info), VENDOR) => &info.vendor,
        (Some(info), DRIVER) => &info.driver,
        (None, NAME) if resolve(device_type) == HOST => "host",
        _ => return std::ptr::null(),
    };
    let text = CString::new(text).unwrap_or_default();
    let mut strings = STRINGS.lock().unwrap_or_else(PoisonError::into_inner);
    strings.insert(text.clone());
    strings.get(&text).expect("it was just added").as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn acc_init(device_type: c_int) {
    or_exit_at("acc_init", init(device_type, None));
}

#[unsafe(no_mangle)]
extern "C" fn acc_init_device(number: c_int, device_type: c_int) {
    or_exit_at("acc_init_device", init(device_type, Some(number)));
}

#[unsafe(no_mangle)]
extern "C" fn acc_shutdown(device_type: c_int) {
    or_exit_at("acc_shutdown", shut_down(device_type, None));
}

#[unsafe(no_mangle)]
extern "C" fn acc_shutdown_device(number: c_int, device_type: c_int) {
    or_exit_at("acc_shutdown_device", shut_down(device_type, Some(number)));
}

/// Kernels have their own.
#[unsafe(no_mangle)]
extern "C" fn acc_on_device(device_type: c_int) -> c_int {
    (device_type == HOST).into()
}

fn resolve(device_type: c_int) -> c_int {
    match device_type {
        CURRENT => selection().device_type,
        DEFAULT => or_exit(Selection::initial().map_err(Error::from)).device_type,
        _ => device_type,
    }
}

fn is_accelerator(device_type: c_int) -> bool {
    resolve(device_type) >= NOT_HOST
}

/// The number of the accelerator that these arguments name, if there is one.
fn accelerator(number: c_int, device_type: c_int) -> Option<usize> {
    let number = if device_type == CURRENT { selection().number } else { number.try_into().ok()? };
    (is_accelerator(device_type) && number < Device::count()).then_some(number)
}
