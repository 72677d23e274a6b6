//! The C face of the runtime: accport.h and openacc.h, which say what each call requires of its arguments.
//!
//! C has no way to handle an error here, so one ends the program. When the current device type is `host` there are no
//! sites, and calls that concern data do nothing, as the host's memory is the device's.

mod data_routines;
mod device_routines;
mod directives;
mod queue_routines;

use std::ffi::{CStr, c_char, c_int, c_void};
use std::io::Write;

pub use directives::Launch;

use crate::context::Queue;
use crate::data::Name;
use crate::devices::Selection;
use crate::error::{Error, Fallible, Result};
use crate::site::Site;

const ASYNC_NOVAL: c_int = -1;
const SYNC: c_int = -2;
const ASYNC_DEFAULT: c_int = -3;
const BATCHED: c_int = -4;
const OVERLAPPED: c_int = -5;
/// As a device's type or number.
const CURRENT: c_int = -1;

/// An address of the host or the device, which C passes as a pointer.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Pointer(*mut c_void);

impl Pointer {
    const NULL: Self = Self(std::ptr::null_mut());

    fn to(address: u64) -> Self {
        Self(std::ptr::with_exposed_provenance_mut(address as usize))
    }

    fn host(self) -> usize {
        self.0.expose_provenance()
    }

    fn device(self) -> u64 {
        self.0.addr() as u64
    }
}

fn fail(error: &Error) -> ! {
    _ = writeln!(std::io::stderr(), "accport: error: {error}");
    std::process::exit(1)
}

/// Ends the program on an error, which is all that can be done for a caller in C.
pub fn or_exit<T>(outcome: Result<T>) -> T {
    outcome.unwrap_or_else(|error| fail(&error))
}

fn or_exit_at<T>(position: &str, outcome: Fallible<T>) -> T {
    or_exit(outcome.map_err(|error| error.at(position)))
}

fn selection() -> Selection {
    or_exit(Selection::current().map_err(Error::from))
}

/// The current selection, with another device's number unless that is negative.
fn selection_of(number: c_int) -> Selection {
    let current = selection();
    Selection { number: number.try_into().unwrap_or(current.number), ..current }
}

fn queue(id: c_int) -> Queue {
    match id {
        SYNC => Queue::Synchronous,
        BATCHED => Queue::Batched,
        OVERLAPPED => Queue::Overlapped,
        ASYNC_NOVAL => queue(selection().default_queue),
        ASYNC_DEFAULT => Queue::Async(0),
        _ => Queue::Async(id),
    }
}

/// `None` on the host.
fn begin(position: Name, number: c_int, id: c_int) -> Option<Site> {
    let device = or_exit_at(&position, selection_of(number).device())?;
    Some(Site::new(device, position, queue(id)))
}

/// Runs a routine as a site of its own on a device. `None` on the host.
fn routine<T>(name: &'static str, number: c_int, id: c_int, work: impl FnOnce(&mut Site) -> Result<T>) -> Option<T> {
    let mut site = begin(name.into(), number, id)?;
    let value = or_exit(work(&mut site));
    or_exit(site.end(true));
    Some(value)
}

/// # Safety
/// `text` is a string literal.
unsafe fn literal(text: *const c_char) -> Name {
    // SAFETY: see above.
    unsafe { CStr::from_ptr(text) }.to_string_lossy()
}

/// # Safety
/// `items` has `count` elements, if that is positive.
unsafe fn list<'a, T>(count: c_int, items: *const T) -> &'a [T] {
    // SAFETY: see above.
    if count > 0 { unsafe { std::slice::from_raw_parts(items, count as usize) } } else { &[] }
}
