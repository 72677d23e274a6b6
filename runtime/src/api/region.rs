//! A compute or data construct, in Rust.

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::Pod;

use super::{Array, Buffer, Contents, span_to_read, span_to_write};
use crate::context::Queue;
use crate::data::{Action, DevicePointer, HostSpan, Piece};
use crate::devices::Device;
use crate::error::{Error, ErrorKind, Result};
use crate::grid::Grid;
use crate::launch::{Argument, Kernel};
use crate::site::Site;

/// Maps arrays to a device and launches kernels on them. The arrays stay borrowed for `'a`.
///
/// Mapping follows OpenACC: memory that is already present, through an outer region or through C, is used as it is, and
/// only the last region to let go of it copies it back. End a region with [`finish`](Self::finish). Dropping it, as `?`
/// does, unmaps its arrays and leaves the host's elements as they were.
#[must_use = "a region copies nothing back until it is finished"]
pub struct Region<'a> {
    site: Site,
    arrays: PhantomData<&'a mut ()>,
}

/// The device address of an element of a mapped array. It means nothing once its region has ended.
#[derive(Debug)]
pub struct Data<T> {
    pointer: DevicePointer,
    elements: PhantomData<fn() -> T>,
}

/// An argument of a kernel: a [`Data`], through `into`, or a value.
#[derive(Debug, Clone, Copy)]
pub struct Arg<'a>(Argument<'a>);

impl Device {
    /// Opens a region. `position` is the `file:line` that its errors name.
    pub fn region<'a>(&self, position: &'static str) -> Region<'a> {
        Region { site: Site::new(self.clone(), position.into(), Queue::Synchronous), arrays: PhantomData }
    }
}

impl<'a> Region<'a> {
    /// The `copy` clause: to the device now, and back at the end.
    pub fn copy<T: Pod>(&mut self, name: &'static str, array: &'a mut (impl Array<T> + ?Sized)) -> Result<Data<T>> {
        let all = 0..array.len();
        self.map(name, Action::Copy, array, all)
    }

    /// The `copyout` clause: back at the end. Elements that no kernel writes come back with any value.
    pub fn copy_out<T: Pod>(&mut self, name: &'static str, array: &'a mut (impl Array<T> + ?Sized)) -> Result<Data<T>> {
        let all = 0..array.len();
        self.map(name, Action::CopyOut, array, all)
    }

    /// The `copyin` clause: to the device now.
    pub fn copy_in<T: Pod>(&mut self, name: &'static str, array: &'a (impl Array<T> + ?Sized)) -> Result<Data<T>> {
        self.map_in(name, array, 0..array.len())
    }

    /// The `create` clause: room on the device, with no transfer.
    pub fn create<T: Pod>(&mut self, name: &'static str, array: &'a (impl Array<T> + ?Sized)) -> Result<Data<T>> {
        self.map_shared(name, Action::Create, array, 0..array.len())
    }

    /// The `present` clause: an error unless the elements are on the device already.
    pub fn present<T: Pod>(&mut self, name: &'static str, array: &'a (impl Array<T> + ?Sized)) -> Result<Data<T>> {
        self.map_shared(name, Action::Present, array, 0..array.len())
    }

    /// Any clause, for a section of an array. The result points at element 0, even if the section starts later.
    pub fn map<T: Pod, I: TryInto<usize> + PartialOrd>(
        &mut self,
        name: &'static str,
        action: Action,
        array: &'a mut (impl Array<T> + ?Sized),
        section: Range<I>,
    ) -> Result<Data<T>> {
        match array.contents_mut() {
            Contents::Host(slice) => {
                let section = self.check(name, section, slice.len())?;
                let first = section.start;
                // SAFETY: only `finish` downloads, and it waits while the slice is still borrowed.
                self.map_span(name, action, unsafe { span_to_write(&mut slice[section]) }, first)
            }
            Contents::Device(buffer) => {
                self.check(name, section, buffer.len()).and_then(|_| self.on_this_device(name, buffer))
            }
        }
    }

    /// `copyin` for a section of an array. The result points at element 0, even if the section starts later.
    pub fn map_in<T: Pod, I: TryInto<usize> + PartialOrd>(
        &mut self,
        name: &'static str,
        array: &'a (impl Array<T> + ?Sized),
        section: Range<I>,
    ) -> Result<Data<T>> {
        self.map_shared(name, Action::CopyIn, array, section)
    }

    /// The elements of a buffer, which belongs to this region's device.
    pub fn resident<T: Pod>(&mut self, buffer: &'a Buffer<T>) -> Result<Data<T>> {
        self.on_this_device("the buffer", buffer)
    }

    /// Room for `count` elements until the region ends.
    pub fn scratch<T: Pod>(&mut self, count: usize) -> Result<Data<T>> {
        self.site
            .scratch(count.saturating_mul(size_of::<T>()) as u64, None)
            .map(|address| Data::new(DevicePointer::to(address)))
    }

    /// A private copy of `elements` until the region ends.
    pub fn scratch_from<T: Pod>(&mut self, elements: &[T]) -> Result<Data<T>> {
        // SAFETY: it is uploaded here.
        let span = unsafe { span_to_read(elements) };
        self.site.scratch(span.len() as u64, Some(span)).map(|address| Data::new(DevicePointer::to(address)))
    }

    /// Launches a kernel with bounds checks. Wrong arguments may give wrong elements, but cannot reach the host's memory.
    pub fn launch_checked(&mut self, kernel: &'static Kernel, grid: Grid, arguments: &[Arg]) -> Result<()> {
        let arguments: Vec<_> = arguments.iter().map(|argument| argument.0).collect();
        // SAFETY: it is checked.
        self.site.run(|context, _, _| unsafe { context.launch(kernel, grid, &arguments, true) })
    }

    /// Launches a kernel without bounds checks.
    ///
    /// # Safety
    /// With these arguments, the kernel indexes no array out of its range, and divides no integer by zero.
    pub unsafe fn launch(&mut self, kernel: &'static Kernel, grid: Grid, arguments: &[Arg]) -> Result<()> {
        let arguments: Vec<_> = arguments.iter().map(|argument| argument.0).collect();
        // SAFETY: see above.
        self.site.run(|context, _, _| unsafe { context.launch(kernel, grid, &arguments, false) })
    }

    /// Waits for the launches so far, and reads one element.
    pub fn fetch<T: Pod>(&mut self, data: Data<T>) -> Result<T> {
        let mut value = [T::zeroed()];
        // SAFETY: a fetch waits for its download.
        self.site.fetch(data.pointer.address, unsafe { span_to_write(&mut value) })?;
        Ok(value[0])
    }

    /// Copies results back, and waits for the device.
    pub fn finish(mut self) -> Result<()> {
        self.site.end(true)
    }

    /// As [`finish`](Self::finish), but if there is nothing to copy back, launches may still be running. Later work
    /// sees their results, and [`Device::wait`] waits for them.
    pub fn finish_batched(mut self) -> Result<()> {
        self.site.batch();
        self.site.end(true)
    }

    /// `action` does not copy out.
    fn map_shared<T: Pod, I: TryInto<usize> + PartialOrd>(
        &mut self,
        name: &'static str,
        action: Action,
        array: &'a (impl Array<T> + ?Sized),
        section: Range<I>,
    ) -> Result<Data<T>> {
        match array.contents() {
            Contents::Host(slice) => {
                let section = self.check(name, section, slice.len())?;
                let first = section.start;
                // SAFETY: it is uploaded here, if at all.
                self.map_span(name, action, unsafe { span_to_read(&slice[section]) }, first)
            }
            Contents::Device(buffer) => {
                self.check(name, section, buffer.len()).and_then(|_| self.on_this_device(name, buffer))
            }
        }
    }

    fn map_span<T>(&mut self, name: &'static str, action: Action, span: HostSpan, first: usize) -> Result<Data<T>> {
        let base = span.start() - first * size_of::<T>();
        self.site.map(vec![Piece::new(name.into(), action.into(), base, span, size_of::<T>())])?;
        // Two sections of one array may be different blocks, so look up this one rather than the array.
        let block = self
            .site
            .run(|context, _, _| Ok(context.table.holding(span.start()).map(|block| block.translate(base))))?;
        Ok(Data::new(block.unwrap_or(DevicePointer::raw(0))))
    }

    fn on_this_device<T>(&self, name: &str, buffer: &Buffer<T>) -> Result<Data<T>> {
        if buffer.device != self.site.device {
            return Err(self.error(ErrorKind::Misuse(format!("{name} is on another device"))));
        }
        Ok(Data::new(DevicePointer::to(buffer.address)))
    }

    fn check<I: TryInto<usize> + PartialOrd>(
        &self,
        name: &'static str,
        section: Range<I>,
        len: usize,
    ) -> Result<Range<usize>> {
        if section.is_empty() {
            return Ok(0..0);
        }
        match (section.start.try_into(), section.end.try_into()) {
            (Ok(start), Ok(end)) if end <= len => Ok(start..end),
            _ => Err(self.error(ErrorKind::OutOfRange { name, len })),
        }
    }

    fn error(&self, kind: ErrorKind) -> Error {
        kind.at(&self.site.position)
    }
}

impl Drop for Region<'_> {
    fn drop(&mut self) {
        // This does nothing after `finish`. Otherwise an earlier error is on its way to the caller.
        _ = self.site.end(false);
    }
}

impl<T> Data<T> {
    /// The address `count` elements on.
    #[must_use]
    pub fn offset(self, count: isize) -> Self {
        let address = self.pointer.address.wrapping_add_signed(count.wrapping_mul(size_of::<T>() as isize) as i64);
        Self::new(DevicePointer { address, ..self.pointer })
    }

    /// The address from which this one is element `first`.
    #[must_use]
    pub fn starting_at(self, first: usize) -> Self {
        self.offset((first as isize).wrapping_neg())
    }

    fn new(pointer: DevicePointer) -> Self {
        Self { pointer, elements: PhantomData }
    }
}

impl<T> Clone for Data<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Data<T> {}

impl<'a> Arg<'a> {
    /// A number or a struct, as it is now.
    pub fn value<T: Pod>(value: &'a T) -> Self {
        Self(Argument::Value(bytemuck::bytes_of(value)))
    }
}

impl<T> From<Data<T>> for Arg<'_> {
    fn from(data: Data<T>) -> Self {
        Self(Argument::Address(data.pointer))
    }
}
