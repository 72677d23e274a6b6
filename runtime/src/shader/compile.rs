//! Compiles a shader for one shape of work-group and one pattern of arguments.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use naga::back::pipeline_constants::process_overrides;
use naga::back::spv::{self, Capability};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::{Expression, Module, ResourceBinding, ShaderStage, TypeInner};
use wgpu::Features;

use super::patch::{Patch, Sharing};
use super::{ARGUMENTS, PAGES, Shader, validator};
use crate::error::{ErrorKind, Fallible};
use crate::gpu::{Adapter, Gpu, Layout, Pipeline, Slot};
use crate::grid::Group;

/// All that a compilation depends on, besides the shader and the device.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Variant {
    pub group: Group,
    /// The places in the group of arguments of the bindings that share memory with another.
    pub aliased: Vec<usize>,
    /// The length of each array of pages.
    pub pages: u32,
    /// No index leaves its array, and integer division is defined for all operands.
    pub is_checked: bool,
}

pub struct Program {
    pub layout: Arc<Layout>,
    pub main: Arc<Pipeline>,
    pub finish: Option<Arc<Pipeline>>,
}

/// Vulkan guarantees this much immediate data.
const MAX_IMMEDIATE: usize = 128;

impl Shader {
    pub fn compile(&self, gpu: &'static Gpu, variant: &Variant) -> Fallible<Program> {
        let immediate_size = if self.stores_args() { 0 } else { self.args_size };
        if immediate_size > MAX_IMMEDIATE {
            return Err(self.fault(format!("its immediate arguments take more than {MAX_IMMEDIATE} bytes")));
        }
        if variant.pages > 1 && !gpu.adapter.has_binding_arrays() {
            return Err(self.unsupported(gpu.adapter, "binding arrays to follow pointers over this much memory"));
        }
        let slots = |group: usize| {
            vec![Slot { count: if group == PAGES { variant.pages } else { 1 } }; self.bindings[group].len()]
        };
        let layout = Layout::new(gpu, (0..=PAGES).map(slots).collect(), immediate_size as u32)?;
        let pipeline = |entry_point, group| {
            let words = catch_unwind(AssertUnwindSafe(|| self.spirv(gpu.adapter, variant, entry_point, group)))
                .unwrap_or_else(|_| Err(self.fault("naga panicked")))?;
            // SAFETY: naga wrote it from a valid module, for this layout, and the device has its capabilities.
            unsafe { layout.pipeline(&words, entry_point) }
        };
        let main = pipeline("main", variant.group)?;
        let finish = self.reduces.then(|| pipeline("finish", Group::finishing(&gpu.adapter.processor))).transpose()?;
        Ok(Program { layout, main, finish })
    }

    fn spirv(&self, adapter: &Adapter, variant: &Variant, entry_point: &str, group: Group) -> Fallible<Vec<u32>> {
        let [x, y, z] = group.size;
        let subgroup_width = adapter.processor.subgroup_width as u32;
        let overrides = [
            ("group_x", x),
            ("group_y", y),
            ("group_z", z),
            ("lanes", group.lanes),
            ("subgroup_width", subgroup_width),
        ];
        let is_declared =
            |name| self.module.overrides.iter().any(|(_, declared)| declared.name.as_deref() == Some(name));
        let constants = overrides.into_iter().filter(|&(name, _)| is_declared(name));
        let constants = constants.map(|(name, value)| (name.to_owned(), f64::from(value))).collect();
        let (mut module, mut info) =
            process_overrides(&self.module, &self.info, Some((ShaderStage::Compute, entry_point)), &constants)
                .map_err(|error| self.fault(causes(&error)))?;
        if variant.pages == 1 {
            use_first_page(module.to_mut());
            *info.to_mut() = validator().validate(&module).map_err(|error| self.fault(causes(&error)))?;
        }

        let mut words = Vec::new();
        let stage = spv::PipelineOptions { shader_stage: ShaderStage::Compute, entry_point: entry_point.to_owned() };
        let mut writer = spv::Writer::new(&self.options(variant)).map_err(|error| self.fault(error))?;
        writer.write(&module, &info, Some(&stage), &None, &mut words).map_err(|error| self.fault(causes(&error)))?;
        let needs = [
            (Capability::Float64, Features::SHADER_F64, "double precision"),
            (Capability::Int16, Features::SHADER_I16, "16-bit integers"),
            (Capability::Int64Atomics, Features::SHADER_INT64_ATOMIC_ALL_OPS, "64-bit atomics"),
            (Capability::AtomicFloat32AddEXT, Features::SHADER_FLOAT32_ATOMIC, "floating-point atomics"),
        ];
        let used = writer.get_capabilities_used();
        if let Some((.., name)) =
            needs.iter().find(|(capability, feature, _)| used.contains(capability) && !adapter.has(*feature))
        {
            return Err(self.unsupported(adapter, name));
        }

        // The pages hold all of device memory, so they overlap each other and every argument.
        let sharing = |group: u32, place: u32| match group as usize {
            ARGUMENTS if variant.pages == 0 && !variant.aliased.contains(&(place as usize)) => Sharing::Alone,
            ARGUMENTS | PAGES => Sharing::Aliased,
            _ => Sharing::Alone,
        };
        let present = |widths: &[u32]| {
            widths.iter().copied().filter(|&width| width == 32 || used.contains(&Capability::Float64)).collect()
        };
        let patch = Patch {
            special_value_widths: present(&adapter.special_value_widths),
            denormal_widths: present(&adapter.denormal_widths),
            is_lockstep: adapter.processor.is_cpu,
            sharing: &sharing,
        };
        Ok(patch.apply(&words))
    }

    fn options(&self, variant: &Variant) -> spv::Options<'static> {
        let mut binding_map = spv::BindingMap::new();
        for (group, bindings) in (0..).zip(&self.bindings) {
            for (place, binding) in (0..).zip(bindings) {
                let binding_array_size = (group as usize == PAGES).then_some(variant.pages);
                let target = spv::BindingInfo {
                    descriptor_set: group,
                    binding: place,
                    binding_array_size,
                    external_texture: false,
                };
                binding_map.insert(ResourceBinding { group, binding: binding.number }, target);
            }
        }
        let policy = if variant.is_checked { BoundsCheckPolicy::Restrict } else { BoundsCheckPolicy::Unchecked };
        spv::Options {
            // From 1.6 on, the driver may vary the size of a sub-group.
            lang_version: (1, 5),
            flags: spv::WriterFlags::empty(),
            fake_missing_bindings: false,
            binding_map,
            // wgpu turns on Vulkan's robust buffer access, so the device itself checks buffers.
            bounds_check_policies: BoundsCheckPolicies { index: policy, binding_array: policy, ..Default::default() },
            zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
            force_loop_bounding: false,
            emit_int_div_checks: variant.is_checked,
            ..Default::default()
        }
    }

    fn unsupported(&self, adapter: &Adapter, feature: &'static str) -> ErrorKind {
        ErrorKind::Unsupported { kernel: self.name, feature, device: adapter.info.name.clone() }
    }
}

/// When only one page is in use, a constant index is faster, and works on drivers without binding arrays.
fn use_first_page(module: &mut Module) {
    let Module { types, global_variables, functions, entry_points, .. } = module;
    let functions = functions.iter_mut().map(|(_, function)| function);
    for function in functions.chain(entry_points.iter_mut().map(|entry| &mut entry.function)) {
        let expressions = &mut function.expressions;
        for handle in expressions.iter().map(|(handle, _)| handle).collect::<Vec<_>>() {
            if let Expression::Access { base, .. } | Expression::AccessIndex { base, .. } = expressions[handle]
                && let Expression::GlobalVariable(global) = expressions[base]
                && matches!(types[global_variables[global].ty].inner, TypeInner::BindingArray { .. })
            {
                *expressions.get_mut(handle) = Expression::AccessIndex { base, index: 0 };
            }
        }
    }
}

/// naga's errors say little without their sources.
fn causes(error: &dyn std::error::Error) -> String {
    std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
