//! Compute pipelines, their layouts and their bind groups.

use std::mem::ManuallyDrop;
use std::num::{NonZeroU32, NonZeroU64};
use std::sync::Arc;

use wgpu::hal::{self, Device as _, vulkan};

use super::{Gpu, Slice};
use crate::error::{ErrorKind, Fallible};

/// A storage binding. Those of a group are numbered from 0 in SPIR-V.
#[derive(Debug, Clone, Copy)]
pub struct Slot {
    /// More than 1 for a binding array.
    pub count: u32,
}

pub struct Layout {
    gpu: &'static Gpu,
    groups: Vec<(vulkan::BindGroupLayout, Vec<Slot>)>,
    pub(super) raw: ManuallyDrop<vulkan::PipelineLayout>,
}

pub struct Pipeline {
    pub(super) layout: Arc<Layout>,
    pub(super) raw: ManuallyDrop<vulkan::ComputePipeline>,
}

pub struct BindGroup {
    layout: Arc<Layout>,
    pub(super) group: u32,
    pub(super) raw: ManuallyDrop<vulkan::BindGroup>,
    _buffers: Vec<Slice>,
}

impl Layout {
    pub fn new(gpu: &'static Gpu, groups: Vec<Vec<Slot>>, immediate_size: u32) -> Fallible<Arc<Self>> {
        let group_layout = |slots: Vec<Slot>| {
            let entries: Vec<_> = (0..).zip(&slots).map(|(binding, slot)| slot.entry(binding)).collect();
            let flags = hal::BindGroupLayoutFlags::empty();
            let descriptor = hal::BindGroupLayoutDescriptor { label: None, flags, entries: &entries };
            // SAFETY: the entries are sorted and distinct.
            unsafe { gpu.device.create_bind_group_layout(&descriptor) }.map(|layout| (layout, slots))
        };
        let groups: Vec<_> =
            groups.into_iter().map(group_layout).collect::<Result<_, _>>().map_err(ErrorKind::driver)?;
        let descriptor = hal::PipelineLayoutDescriptor {
            label: None,
            flags: hal::PipelineLayoutFlags::empty(),
            bind_group_layouts: &groups.iter().map(|(layout, _)| Some(layout)).collect::<Vec<_>>(),
            immediate_size,
        };
        // SAFETY: the groups' layouts live as long as this one.
        let raw = unsafe { gpu.device.create_pipeline_layout(&descriptor) }.map_err(ErrorKind::driver)?;
        Ok(Arc::new(Self { gpu, groups, raw: ManuallyDrop::new(raw) }))
    }

    /// # Safety
    /// `words` is valid SPIR-V with this layout, and needs no feature that the device lacks.
    pub unsafe fn pipeline(self: &Arc<Self>, words: &[u32], entry_point: &str) -> Fallible<Arc<Pipeline>> {
        let device = &self.gpu.device;
        let descriptor =
            hal::ShaderModuleDescriptor { label: None, runtime_checks: wgpu::ShaderRuntimeChecks::unchecked() };
        // SAFETY: the caller vouches for the module, which a finished pipeline no longer needs.
        let raw = unsafe {
            let module =
                device.create_shader_module(&descriptor, hal::ShaderInput::SpirV(words)).map_err(ErrorKind::driver)?;
            let constants = &Default::default();
            let stage = hal::ProgrammableStage {
                module: &module,
                entry_point,
                constants,
                zero_initialize_workgroup_memory: false,
            };
            let raw = device.create_compute_pipeline(&hal::ComputePipelineDescriptor {
                label: None,
                layout: &*self.raw,
                stage,
                cache: None,
            });
            device.destroy_shader_module(module);
            raw.map_err(ErrorKind::driver)?
        };
        Ok(Arc::new(Pipeline { layout: self.clone(), raw: ManuallyDrop::new(raw) }))
    }

    /// `buffers` fill the group's slots in order, and start at multiples of 256 bytes.
    pub fn bind(self: &Arc<Self>, group: usize, buffers: Vec<Slice>) -> Fallible<Arc<BindGroup>> {
        let (layout, slots) = &self.groups[group];
        let mut entries = Vec::new();
        let mut resource_index = 0;
        for (binding, &Slot { count }) in (0..).zip(slots) {
            entries.push(hal::BindGroupEntry { binding, resource_index, count });
            resource_index += count;
        }
        assert_eq!(buffers.len(), resource_index as usize);
        assert!(buffers.iter().all(|slice| slice.offset % 256 == 0 && slice.len <= self.gpu.adapter.max_binding()));
        let size = |slice: &Slice| NonZeroU64::new(slice.len).expect("no slice is empty");
        let bindings = buffers
            .iter()
            .map(|slice| hal::BufferBinding::new_unchecked(&*slice.buffer.raw, slice.offset, size(slice)));
        let descriptor = hal::BindGroupDescriptor {
            label: None,
            layout,
            buffers: &bindings.collect::<Vec<_>>(),
            entries: &entries,
            samplers: &[],
            textures: &[],
            acceleration_structures: &[],
            external_textures: &[],
        };
        // SAFETY: the slices fit the layout and the device's limits, and the group keeps them alive.
        let raw = unsafe { self.gpu.device.create_bind_group(&descriptor) }.map_err(ErrorKind::driver)?;
        Ok(Arc::new(BindGroup {
            layout: self.clone(),
            group: group as u32,
            raw: ManuallyDrop::new(raw),
            _buffers: buffers,
        }))
    }
}

impl Slot {
    fn entry(self, binding: u32) -> wgpu::BindGroupLayoutEntry {
        let ty = wgpu::BufferBindingType::Storage { read_only: false };
        wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
            count: NonZeroU32::new(self.count).filter(|count| count.get() > 1),
        }
    }
}

impl Drop for Layout {
    fn drop(&mut self) {
        // SAFETY: pipelines and bind groups of this layout would hold a reference to it.
        unsafe {
            self.gpu.device.destroy_pipeline_layout(ManuallyDrop::take(&mut self.raw));
            self.groups.drain(..).for_each(|(layout, _)| self.gpu.device.destroy_bind_group_layout(layout));
        }
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        // SAFETY: commands that use the pipeline would hold a reference to it.
        unsafe { self.layout.gpu.device.destroy_compute_pipeline(ManuallyDrop::take(&mut self.raw)) }
    }
}

impl Drop for BindGroup {
    fn drop(&mut self) {
        // SAFETY: commands that use the group would hold a reference to it.
        unsafe { self.layout.gpu.device.destroy_bind_group(ManuallyDrop::take(&mut self.raw)) }
    }
}
