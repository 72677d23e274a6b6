//! A C pointer, made safe.

use std::marker::PhantomData;

use bytemuck::Pod;

use super::{Array, Section, span_to_read, span_to_write};
use crate::context::Queue;
use crate::data::{Action, Dimension, is_device_address};
use crate::devices::Device;
use crate::error::{ErrorKind, Result};
use crate::site::Site;

/// A position in an array on the host or on a device, which knows the array's bounds.
///
/// As with a C pointer, copies of a view may be written through at once, by the host's code and by the regions that
/// have mapped it. That is sound for the reason that [`Cell`](std::cell::Cell) is: a view never lends out a reference,
/// and never leaves its thread.
#[derive(Debug, Clone, Copy)]
pub struct View<'a, T> {
    pub(super) place: Place<'a>,
    elements: PhantomData<*mut T>,
}

/// A view without its type.
#[derive(Debug, Clone, Copy)]
pub(super) struct Place<'a> {
    pub name: &'static str,
    pub address: usize,
    /// The array's first byte and its number of elements. A pointer from C has no known bounds.
    pub bounds: Option<(usize, usize)>,
    pub element_size: usize,
    pub is_writable: bool,
    /// The owner of a [`Buffer`](super::Buffer).
    pub device: Option<&'a Device>,
}

impl<'a, T: Pod> View<'a, T> {
    /// The first element of an array. Errors call it `name`.
    pub fn new(name: &'static str, array: impl Array<T> + 'a) -> Self {
        Self::at(Place { name, ..array.into_view().place })
    }

    /// A view with no elements, for a pointer that has no value yet.
    pub fn empty(name: &'static str) -> Self {
        Self::new(name, &[])
    }

    /// A pointer from C, to the host or to a device. It may overlap any other, and its accesses are not checked.
    ///
    /// # Safety
    /// For `'a`, each element that is read, written or transferred through the view is valid for that.
    pub unsafe fn from_c(pointer: *const T) -> Self {
        let mut view = Self::whole(pointer.expose_provenance(), 0, true);
        view.place.bounds = None;
        view
    }

    /// The position `count` elements on. It may lie outside the array.
    #[must_use]
    pub fn offset(self, count: i64) -> Self {
        let address = self.place.address.wrapping_add_signed((count as isize).wrapping_mul(size_of::<T>() as isize));
        Self::at(Place { address, ..self.place })
    }

    /// Reads an element. On a buffer, this waits for the device.
    #[inline]
    pub fn get(self, index: i64) -> Result<T> {
        let address = self.place.check(index.into(), 1, false)?;
        if self.place.is_on_device() {
            let mut value = [T::zeroed()];
            // SAFETY: a fetch waits for its download.
            self.site()?.fetch(address as u64, unsafe { span_to_write(&mut value) })?;
            return Ok(value[0]);
        }
        // SAFETY: the element lies within the array, which is still borrowed.
        Ok(unsafe { std::ptr::with_exposed_provenance::<T>(address).read() })
    }

    /// Writes an element.
    #[inline]
    pub fn set(self, index: i64, value: T) -> Result<()> {
        let address = self.place.check(index.into(), 1, true)?;
        if self.place.is_on_device() {
            // SAFETY: it is uploaded here.
            let span = unsafe { span_to_read(std::slice::from_ref(&value)) };
            return self.site()?.run(|context, _, _| context.stream.upload(&context.memory, span, address as u64));
        }
        // SAFETY: the element lies within the array, which is still borrowed and may be written.
        unsafe { std::ptr::with_exposed_provenance_mut::<T>(address).write(value) };
        Ok(())
    }

    /// A data clause for `[first:count]`.
    pub fn section(self, action: Action, first: i64, count: i64) -> Section<'a> {
        self.block(action, &[(first, count, 1)])
    }

    /// A data clause for a part of an array of arrays. Each dimension is its first index, its count, and the number
    /// of elements from one index to the next.
    pub fn block(self, action: Action, dimensions: &[(i64, i64, i64)]) -> Section<'a> {
        let dimensions = dimensions.iter().map(|&(first, count, stride)| Dimension {
            first: first as isize,
            count: if stride > 0 { count as isize } else { 0 },
            size: (stride.max(1) as usize).saturating_mul(size_of::<T>()).min(isize::MAX as usize),
        });
        Section::new(self.place, action, dimensions.collect())
    }

    /// Whether the `count` elements from here share no byte with the `other_count` from `other`.
    pub fn is_apart<U: Pod>(self, count: i64, other: View<U>, other_count: i64) -> bool {
        let bytes = |count: i64, size: usize| (count as isize).saturating_mul(size as isize);
        let (own, others) = (bytes(count, size_of::<T>()), bytes(other_count, size_of::<U>()));
        crate::data::are_apart((self.place.address, own), (other.place.address, others))
    }

    /// # Safety
    /// For `'a` the elements can be read, and written if `is_writable`, through `start` on this thread.
    pub(super) unsafe fn of_host(start: *mut T, len: usize, is_writable: bool) -> Self {
        Self::whole(start.expose_provenance(), len, is_writable)
    }

    pub(super) fn of_device(device: Option<&'a Device>, address: u64, len: usize, is_writable: bool) -> Self {
        assert!(is_device_address(address), "a view of the device must never reach the host's memory");
        Self::at(Place { device, ..Self::whole(address as usize, len, is_writable).place })
    }

    fn whole(address: usize, len: usize, is_writable: bool) -> Self {
        let (bounds, element_size) = (Some((address, len)), size_of::<T>());
        Self::at(Place { name: "", address, bounds, element_size, is_writable, device: None })
    }

    fn at(place: Place<'a>) -> Self {
        Self { place, elements: PhantomData }
    }

    fn site(self) -> Result<Site> {
        let device = self.place.device.cloned().map_or_else(Device::current, Ok)?;
        Ok(Site::new(device, self.place.name.into(), Queue::Synchronous))
    }
}

impl Place<'_> {
    pub fn is_on_device(self) -> bool {
        is_device_address(self.bounds.map_or(self.address, |(start, _)| start) as u64)
    }

    /// The index, in the whole array, of this position.
    pub fn index(self) -> Option<i128> {
        let (start, _) = self.bounds?;
        Some((self.address.wrapping_sub(start) as isize / self.element_size.max(1) as isize) as i128)
    }

    /// The address of `count` elements from `first`, if they may be accessed.
    #[inline]
    pub fn check(self, first: i128, count: i128, is_write: bool) -> Result<usize, ErrorKind> {
        if is_write && !self.is_writable {
            return Err(ErrorKind::Misuse(format!("`{}` may only be read", self.name)));
        }
        let size = self.element_size as i128;
        let address = (self.address as i128).saturating_add(first.saturating_mul(size));
        let end = address.saturating_add(count.saturating_mul(size));
        match self.bounds {
            Some((start, len)) if address < start as i128 || end > start as i128 + len as i128 * size => {
                let first = first.saturating_add(self.index().unwrap_or(0));
                Err(ErrorKind::OutOfRange { name: self.name, first, count, len })
            }
            _ => Ok(address as usize),
        }
    }
}
