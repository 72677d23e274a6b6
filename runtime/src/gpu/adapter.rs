//! What a device can do, found without opening it.

use ash::{nv, vk};
use wgpu::hal::{ExposedAdapter, vulkan};
use wgpu::{DeviceType, Features};

/// A Vulkan device, as [`devices`](crate::devices()) lists it.
#[derive(Debug, Clone)]
pub struct DeviceInfo {
    pub name: String,
    /// Such as "discrete GPU" or "CPU".
    pub kind: String,
    pub vendor: String,
    /// The driver's name and version.
    pub driver: String,
    /// In bytes.
    pub memory: u64,
    /// Why some or all programs cannot run on it.
    pub problem: Option<String>,
}

pub struct Adapter {
    pub info: DeviceInfo,
    pub processor: Processor,
    /// False if no kernel can run on it.
    pub is_usable: bool,
    /// Older versions of lavapipe leave every loop once a work-item has run 65,535 iterations in all.
    pub may_cut_loops: bool,
    /// The widths of the floating-point types that can keep NaN, infinities and signed zeros.
    pub special_value_widths: Vec<u32>,
    /// Likewise for denormal numbers.
    pub denormal_widths: Vec<u32>,
    pub(super) exposed: ExposedAdapter<vulkan::Api>,
}

/// What the shape of a launch depends on.
#[derive(Debug, Clone, Copy)]
pub struct Processor {
    pub is_cpu: bool,
    /// Multiprocessors or cores.
    pub units: u64,
    pub subgroup_width: u64,
    /// The most work-items in a work-group.
    pub max_group: u64,
    /// The most work-groups along each axis.
    pub max_groups: [u64; 3],
}

pub(super) const BINDING_ARRAYS: Features = Features::BUFFER_BINDING_ARRAY
    .union(Features::STORAGE_RESOURCE_BINDING_ARRAY)
    .union(Features::SAMPLED_TEXTURE_AND_STORAGE_BUFFER_ARRAY_NON_UNIFORM_INDEXING);

/// Vulkan has no portable count of a GPU's multiprocessors. Guessing high costs less than guessing low.
const USUAL_UNITS: u64 = 64;

impl Adapter {
    pub(super) fn new(exposed: ExposedAdapter<vulkan::Api>) -> Self {
        let (raw, info) = (&exposed.adapter, &exposed.info);
        let instance = raw.shared_instance().raw_instance();
        let properties = raw.physical_device_capabilities().properties();
        let is_recent = properties.api_version >= vk::API_VERSION_1_2;

        let mut subgroup = vk::PhysicalDeviceSubgroupProperties::default();
        let mut floats = vk::PhysicalDeviceFloatControlsProperties::default();
        let mut nvidia = vk::PhysicalDeviceShaderSMBuiltinsPropertiesNV::default();
        if is_recent {
            let mut query = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroup).push_next(&mut floats);
            if raw.physical_device_capabilities().supports_extension(nv::shader_sm_builtins::NAME) {
                query = query.push_next(&mut nvidia);
            }
            // SAFETY: the device knows each structure in the chain.
            unsafe { instance.get_physical_device_properties2(raw.raw_physical_device(), &mut query) };
        }
        // SAFETY: the device belongs to the instance.
        let memory = unsafe { instance.get_physical_device_memory_properties(raw.raw_physical_device()) };
        let heaps = memory.memory_heaps_as_slice().iter();
        let local_heaps = heaps.filter(|heap| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));

        let is_cpu = info.device_type == DeviceType::Cpu;
        let units = match nvidia.shader_sm_count {
            0 if is_cpu => std::thread::available_parallelism().map_or(1, |cores| cores.get() as u64),
            0 => USUAL_UNITS,
            count => count.into(),
        };
        let limits = properties.limits;
        let max_group = limits.max_compute_work_group_invocations.min(limits.max_compute_work_group_size[0]);
        let processor = Processor {
            is_cpu,
            units,
            subgroup_width: subgroup.subgroup_size.into(),
            max_group: 1 << max_group.min(1024).ilog2(),
            max_groups: limits.max_compute_work_group_count.map(u64::from),
        };

        let collectives = vk::SubgroupFeatureFlags::ARITHMETIC | vk::SubgroupFeatureFlags::SHUFFLE;
        let is_usable = is_recent
            && exposed.features.contains(Features::SHADER_INT64)
            && subgroup.supported_operations.contains(collectives);
        let may_cut_loops = info.driver == "llvmpipe" && mesa_version(&info.driver_info).is_none_or(|major| major < 25);
        let problem = if !is_usable {
            Some("it lacks Vulkan 1.2, 64-bit integers or sub-group arithmetic")
        } else if may_cut_loops {
            Some("lavapipe before Mesa 25 may stop a kernel after 65,535 loop iterations")
        } else if !exposed.features.contains(Features::SHADER_F64) {
            Some("it lacks double precision")
        } else {
            None
        };

        let widths = |single, double| {
            [(32, single), (64, double)]
                .into_iter()
                .filter(|&(_, has)| has == vk::TRUE)
                .map(|(width, _)| width)
                .collect()
        };
        Self {
            info: DeviceInfo {
                name: info.name.clone(),
                kind: kind(info.device_type).1.to_owned(),
                vendor: vendor(info.vendor),
                driver: format!("{} {}", info.driver, info.driver_info),
                memory: local_heaps.map(|heap| heap.size).max().unwrap_or(0),
                problem: problem.map(str::to_owned),
            },
            processor,
            is_usable,
            may_cut_loops,
            special_value_widths: widths(
                floats.shader_signed_zero_inf_nan_preserve_float32,
                floats.shader_signed_zero_inf_nan_preserve_float64,
            ),
            denormal_widths: widths(floats.shader_denorm_preserve_float32, floats.shader_denorm_preserve_float64),
            exposed,
        }
    }

    pub fn has(&self, features: Features) -> bool {
        self.exposed.features.contains(features)
    }

    pub fn has_binding_arrays(&self) -> bool {
        self.has(BINDING_ARRAYS)
    }

    pub fn max_buffer(&self) -> u64 {
        self.exposed.capabilities.limits.max_buffer_size
    }

    pub fn max_binding(&self) -> u64 {
        self.exposed.capabilities.limits.max_storage_buffer_binding_size
    }

    pub fn max_bindings(&self) -> usize {
        self.exposed.capabilities.limits.max_storage_buffers_per_shader_stage as usize
    }

    /// Better devices have lower ranks.
    pub(super) fn rank(&self) -> impl Ord + use<> {
        (!self.is_usable, self.processor.is_cpu, self.info.problem.is_some(), kind(self.exposed.info.device_type).0)
    }
}

fn kind(device_type: DeviceType) -> (u8, &'static str) {
    match device_type {
        DeviceType::DiscreteGpu => (0, "discrete GPU"),
        DeviceType::VirtualGpu => (1, "virtual GPU"),
        DeviceType::IntegratedGpu => (2, "integrated GPU"),
        DeviceType::Other => (3, "accelerator"),
        DeviceType::Cpu => (4, "CPU"),
    }
}

fn vendor(id: u32) -> String {
    match id {
        0x1002 => "AMD".to_owned(),
        0x10de => "NVIDIA".to_owned(),
        0x8086 => "Intel".to_owned(),
        0x10005 => "Mesa".to_owned(),
        _ => format!("vendor {id:#x}"),
    }
}

/// The 22 of "Mesa 22.3.6 (LLVM 15.0.6)".
fn mesa_version(description: &str) -> Option<u32> {
    description.strip_prefix("Mesa ")?.split_once('.')?.0.parse().ok()
}
