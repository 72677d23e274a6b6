//! Finds the Vulkan devices: the system's, and failing those, the lavapipe in accport's own tools folder.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use ash::{Entry, khr, lunarg, vk};
use etcetera::BaseStrategy;
use libloading::Library;
use wgpu::hal::{Instance as _, vulkan};

use super::{Adapter, DeviceInfo};

/// The Vulkan devices of this machine, best first.
pub fn devices() -> Vec<DeviceInfo> {
    adapters().iter().map(|adapter| adapter.info.clone()).collect()
}

/// The conda prefix into which accport's set-up installs lavapipe and the Vulkan loader.
pub fn tools_directory() -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.data_dir().join("accport/tools"))
}

/// Best first.
pub fn adapters() -> &'static [Adapter] {
    static ADAPTERS: LazyLock<Vec<Adapter>> = LazyLock::new(discover);
    &ADAPTERS
}

const LOADER: &str = "libvulkan.so.1";

fn discover() -> Vec<Adapter> {
    let own = |library: &str| Some(tools_directory()?.join("lib").join(library)).filter(|path| path.exists());
    let own_loader = || load(&own(LOADER)?);
    let from_system = || enumerate(load(Path::new(LOADER)).or_else(own_loader)?, None);
    let mut found = from_system().unwrap_or_default();

    let user_chose = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].iter().any(|name| std::env::var_os(name).is_some());
    if !user_chose
        && !found.iter().any(|adapter| adapter.is_usable && !adapter.may_cut_loops)
        && let Some(lavapipe) = own("libvulkan_lvp.so")
    {
        // This unloads the system's drivers, whose older libraries would stand in for those that ours needs.
        drop(found);
        let from_own = || enumerate(own_loader()?, Some(driver(&lavapipe)?));
        found = from_own().or_else(from_system).unwrap_or_default();
    }
    found.sort_by_key(Adapter::rank);
    found
}

fn load(loader: &Path) -> Option<Entry> {
    // SAFETY: this is a Vulkan loader.
    unsafe { Entry::load_from(loader) }.ok()
}

/// A driver's entry point. Its library stays loaded.
fn driver(library: &Path) -> Option<vk::PFN_vkGetInstanceProcAddrLUNARG> {
    // SAFETY: this is a Vulkan driver, and the symbol has that type in every driver.
    unsafe { Some(*Box::leak(Box::new(Library::new(library).ok()?)).get(b"vk_icdGetInstanceProcAddr").ok()?) }
}

/// The devices of `only`, or of every driver that the loader knows. Naming the driver here spares us changing the
/// environment, which is not safe once a program has threads.
fn enumerate(loader: Entry, only: Option<vk::PFN_vkGetInstanceProcAddrLUNARG>) -> Option<Vec<Adapter>> {
    let version = vk::API_VERSION_1_3;
    let mut extensions = vec![khr::get_physical_device_properties2::NAME];
    let application = vk::ApplicationInfo::default().application_name(c"accport").api_version(version);
    let drivers = [vk::DirectDriverLoadingInfoLUNARG::default().pfn_get_instance_proc_addr(only.flatten())];
    let mut list = vk::DirectDriverLoadingListLUNARG::default()
        .mode(vk::DirectDriverLoadingModeLUNARG::EXCLUSIVE)
        .drivers(&drivers);
    let mut info = vk::InstanceCreateInfo::default().application_info(&application);
    if only.is_some() {
        extensions.push(lunarg::direct_driver_loading::NAME);
        info = info.push_next(&mut list);
    }
    let names: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();

    // SAFETY: wgpu takes over an instance that was made with this loader, version and extensions.
    let exposed = unsafe {
        let raw = loader.create_instance(&info.enabled_extension_names(&names), None).ok()?;
        let flags = wgpu::InstanceFlags::DISCARD_HAL_LABELS;
        let (budget, swapchain) = Default::default();
        let instance = vulkan::Instance::from_raw(
            loader, raw, version, 0, None, extensions, flags, budget, false, swapchain, None, None,
        );
        instance.ok()?.enumerate_adapters(None)
    };
    Some(exposed.into_iter().map(Adapter::new).collect())
}
