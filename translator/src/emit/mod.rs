//! The printers. They take a validated plan and decide nothing.

pub mod c;
pub mod host_c;
pub mod rewrite;
pub mod rust;
pub mod sycl;
pub mod wgsl;
