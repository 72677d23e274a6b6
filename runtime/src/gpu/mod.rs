//! Owned wrappers of `wgpu::hal`, the layer of wgpu that talks to Vulkan.
//!
//! WebGPU's rules, which wgpu enforces above that layer, do not suit C: copies must be whole words, a buffer cannot be
//! mapped while the device uses any part of it, and every launch pays for tracking that one in-order queue does not
//! need. Here each object is destroyed when it is dropped, and recorded commands keep theirs alive until they have run.

mod adapter;
mod discover;
mod pipeline;
mod timeline;

use std::mem::ManuallyDrop;
use std::ptr::NonNull;
use std::sync::Arc;

use ash::vk;
use wgpu::hal::{self, Device as _, vulkan};
use wgpu::{BufferUses, Features};

pub use adapter::{Adapter, DeviceInfo, Processor};
pub use discover::{adapters, devices, tools_directory};
pub use pipeline::{BindGroup, Layout, Pipeline, Slot};
pub use timeline::{Ticket, Timeline};

use crate::error::{ErrorKind, Fallible};

/// An open device. It is never closed: drivers do not survive that while the process exits.
pub struct Gpu {
    pub adapter: &'static Adapter,
    device: vulkan::Device,
    queue: vulkan::Queue,
}

pub struct Buffer {
    gpu: &'static Gpu,
    raw: ManuallyDrop<vulkan::Buffer>,
    mapping: Option<NonNull<u8>>,
}

/// Some bytes of a buffer.
#[derive(Clone)]
pub struct Slice {
    buffer: Arc<Buffer>,
    offset: u64,
    len: u64,
}

impl Gpu {
    pub fn open(adapter: &'static Adapter) -> Fallible<&'static Self> {
        // Without `SUBGROUP`, wgpu does not let the driver vary the size of a sub-group. Its operations need no feature.
        let wanted = Features::IMMEDIATES
            | Features::SHADER_F64
            | Features::SHADER_I16
            | Features::SHADER_INT64
            | Features::SHADER_INT64_ATOMIC_ALL_OPS
            | Features::SHADER_FLOAT32_ATOMIC
            | Features::TIMESTAMP_QUERY
            | Features::PARTIALLY_BOUND_BINDING_ARRAY
            | adapter::BINDING_ARRAYS;
        let exposed = &adapter.exposed;
        // Our own allocator does the pooling, so wgpu's need not reserve large blocks.
        let hints = wgpu::MemoryHints::Manual { suballocated_device_memory_block_size: 4 << 20..4 << 20 };
        let mut wide_types =
            vk::PhysicalDeviceShaderSubgroupExtendedTypesFeatures::default().shader_subgroup_extended_types(true);
        let wide_types = &mut wide_types;
        // SAFETY: the adapter has these features and limits, and Vulkan 1.2 requires the extended types.
        let hal::OpenDevice { device, queue } = unsafe {
            exposed.adapter.open_with_callback(
                wanted & exposed.features,
                &exposed.capabilities.limits,
                &hints,
                Some(Box::new(move |arguments| *arguments.create_info = arguments.create_info.push_next(wide_types))),
            )
        }
        .map_err(ErrorKind::driver)?;
        Ok(Box::leak(Box::new(Self { adapter, device, queue })))
    }

    /// Memory of the device, or `None` if there is not enough.
    pub fn device_memory(&'static self, size: u64) -> Option<Slice> {
        self.buffer(size, BufferUses::empty()).ok()
    }

    /// Cached, coherent memory of the host, which the device can read and write.
    pub fn host_memory(&'static self, size: u64) -> Fallible<Slice> {
        self.buffer(size, BufferUses::MAP_READ).map_err(ErrorKind::driver)
    }

    fn buffer(&'static self, size: u64, host_access: BufferUses) -> Result<Slice, hal::DeviceError> {
        assert!(0 < size && size <= self.adapter.max_buffer());
        let usage = BufferUses::STORAGE_READ_WRITE | BufferUses::COPY_SRC | BufferUses::COPY_DST | host_access;
        let descriptor = hal::BufferDescriptor { label: None, size, usage, memory_flags: hal::MemoryFlags::empty() };
        // SAFETY: the size is within the device's limit.
        let (raw, _) = unsafe { self.device.create_buffer(&descriptor) }?;
        let mut buffer = Buffer { gpu: self, raw: ManuallyDrop::new(raw), mapping: None };
        if !host_access.is_empty() {
            // SAFETY: the buffer is mappable, and this is its whole range.
            buffer.mapping = Some(unsafe { self.device.map_buffer(&buffer.raw, 0..size) }?.ptr);
        }
        Ok(Slice { buffer: Arc::new(buffer), offset: 0, len: size })
    }
}

impl Slice {
    pub fn len(&self) -> u64 {
        self.len
    }

    /// The `len` bytes from `start`, or as many as there are.
    pub fn part(&self, start: u64, len: u64) -> Self {
        assert!(start < self.len && len > 0);
        Self { buffer: self.buffer.clone(), offset: self.offset + start, len: len.min(self.len - start) }
    }

    /// Where the host finds these bytes. They must be part of [`Gpu::host_memory`].
    pub fn host_pointer(&self) -> *mut u8 {
        self.buffer.mapping.expect("the buffer is in host memory").as_ptr().wrapping_add(self.offset as usize)
    }

    pub fn shares_buffer(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.buffer, &other.buffer)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.shares_buffer(other) && self.offset < other.offset + other.len && other.offset < self.offset + self.len
    }

    fn buffer_id(&self) -> usize {
        Arc::as_ptr(&self.buffer).addr()
    }
}

impl PartialEq for Slice {
    fn eq(&self, other: &Self) -> bool {
        self.shares_buffer(other) && (self.offset, self.len) == (other.offset, other.len)
    }
}

impl Eq for Slice {}

impl std::hash::Hash for Slice {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        [self.buffer_id() as u64, self.offset, self.len].hash(state);
    }
}

// SAFETY: the mapping is plain memory, and a `Buffer` only hands out its address.
unsafe impl Send for Buffer {}
// SAFETY: as above.
unsafe impl Sync for Buffer {}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: commands and bind groups that use the buffer would hold a reference to it.
        unsafe { self.gpu.device.destroy_buffer(ManuallyDrop::take(&mut self.raw)) }
    }
}
