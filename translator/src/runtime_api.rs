//! What the driver takes from the runtime crate.

pub const OPENACC_H: &str = include_str!("../../runtime/include/openacc.h");
pub const ACCPORT_H: &str = include_str!("../../runtime/include/accport.h");
pub const SOURCES: &[(&str, &str)] = &[];
pub const FINGERPRINT: &str = "";
pub const FINGERPRINT_MARK: &str = "accport-runtime-fingerprint:";

pub struct DeviceInfo {
    pub name: String,
    pub kind: String,
    pub driver: String,
    pub problem: Option<String>,
}

pub fn devices() -> Vec<DeviceInfo> {
    Vec::new()
}

pub fn tools_directory() -> Option<std::path::PathBuf> {
    Some(std::env::home_dir()?.join(".local/share/accport/tools"))
}
