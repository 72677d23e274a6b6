//! Arrays that stay on the device between regions.

use std::marker::PhantomData;

use bytemuck::Pod;

use super::{span_to_read, span_to_write};
use crate::context::Queue;
use crate::devices::Device;
use crate::error::{ErrorKind, Result};
use crate::site::Site;

/// An array in a device's memory, which is freed on drop. Regions use it in place, with no transfer.
#[derive(Debug)]
pub struct Buffer<T> {
    pub(super) device: Device,
    pub(super) address: u64,
    len: usize,
    elements: PhantomData<T>,
}

impl Device {
    /// A buffer with a copy of `elements`.
    pub fn upload<T: Pod>(&self, elements: &[T]) -> Result<Buffer<T>> {
        let mut buffer = self.buffer(elements.len())?;
        buffer.write(elements)?;
        Ok(buffer)
    }

    /// A buffer of `len` zeros.
    pub fn zeroed<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let buffer = self.buffer(len)?;
        buffer.site("Device::zeroed").run(|context, _, _| context.stream.zero(&context.memory, buffer.address))?;
        Ok(buffer)
    }

    /// Waits for all the work that this device has been given.
    pub fn wait(&self) -> Result<()> {
        Ok(self.lock().stream.finish()?)
    }

    fn buffer<T>(&self, len: usize) -> Result<Buffer<T>> {
        let bytes = len.saturating_mul(size_of::<T>()) as u64;
        let address = self.lock().allocate(bytes, || format!("a buffer of {bytes} bytes"))?;
        Ok(Buffer { device: self.clone(), address, len, elements: PhantomData })
    }
}

impl<T: Pod> Buffer<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Replaces the elements with as many from the host.
    pub fn write(&mut self, elements: &[T]) -> Result<()> {
        self.check_len(elements.len())?;
        // SAFETY: it is uploaded here.
        let span = unsafe { span_to_read(elements) };
        self.site("Buffer::write").run(|context, _, _| context.stream.upload(&context.memory, span, self.address))
    }

    /// Copies the elements to a slice of the same length, once the work before has finished.
    pub fn read(&self, elements: &mut [T]) -> Result<()> {
        self.check_len(elements.len())?;
        // SAFETY: a fetch waits for its download.
        self.site("Buffer::read").fetch(self.address, unsafe { span_to_write(elements) })
    }

    /// The elements, once the work before has finished.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut elements = vec![T::zeroed(); self.len];
        self.read(&mut elements)?;
        Ok(elements)
    }

    fn check_len(&self, len: usize) -> Result<()> {
        let mismatch = || ErrorKind::Misuse(format!("the buffer has {} elements and the slice {len}", self.len)).into();
        if len == self.len { Ok(()) } else { Err(mismatch()) }
    }

    fn site(&self, position: &'static str) -> Site {
        Site::new(self.device.clone(), position.into(), Queue::Synchronous)
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        self.device.lock().memory.free(self.address);
    }
}
