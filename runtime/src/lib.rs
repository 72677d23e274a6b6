//! The wgpu runtime of programs that accport translates.
//!
//! Rust code opens a [`Region`] on a [`Device`], maps slices or resident [`Buffer`]s into it, and launches [`Kernel`]s.
//! C code does the same through `accport.h` and `openacc.h`. Both share each device's memory and present table.
//!
//! ```
//! use accport_runtime::{Action, Arg, Device, Grid, Kernel, View};
//!
//! const SOURCE: &str = "
//!     struct Args { v: i32, n: u32 }
//!     var<immediate> args: Args;
//!     @group(0) @binding(0) var<storage, read_write> v: array<f32>;
//!     override group_x: u32;
//!
//!     @compute @workgroup_size(group_x)
//!     fn main(@builtin(global_invocation_id) item: vec3u, @builtin(num_workgroups) groups: vec3u) {
//!         for (var i = item.x; i < args.n; i += groups.x * group_x) {
//!             v[args.v + i32(i)] *= 2;
//!         }
//!     }";
//! static DOUBLE: Kernel = Kernel::new("double", "double.c:3", SOURCE, "", &[4, 0]);
//!
//! let mut values = [1.0_f32, 2.0, 3.0];
//! let v = View::new("v", &mut values);
//! let mut region = Device::current()?.region("double.c:3");
//! region.map(&[v.section(Action::Copy, 0, 3)])?;
//! region.launch(&DOUBLE, Grid::Items([3, 1, 1]), &[v.into(), Arg::value(3_u32)])?;
//! region.finish()?;
//! assert_eq!(values, [2.0, 4.0, 6.0]);
//! # Ok::<(), accport_runtime::Error>(())
//! ```
//!
//! # Environment
//!
//! | Variable | Meaning |
//! |---|---|
//! | `ACC_DEVICE_TYPE` | `host` runs C's compute constructs on the host, and `cpu` picks lavapipe over a GPU. |
//! | `ACC_DEVICE_NUM` | The device, from 0. |
//! | `ACCPORT_PROFILE=1` | Prints each kernel's launches and time, and the transfers, at exit. |
//! | `ACCPORT_SHAPES=gpu` | Shapes launches on a CPU as for a GPU, so that tests reach the code of every width of team. |
//!
//! # Layers
//!
//! | Module | Job |
//! |---|---|
//! | `api`, `ffi` | The Rust face and the C face. |
//! | `site` | One run of one directive, and its queue. |
//! | `devices`, `context` | Which device a thread uses, and the state of an open one. |
//! | `data` | Device memory, transfers and the present table. |
//! | `launch`, `grid`, `shader` | From a kernel and its arguments to a dispatch. |
//! | `gpu` | Owned wrappers of wgpu's Vulkan layer. |

mod api;
mod context;
mod data;
mod devices;
mod error;
mod ffi;
mod gpu;
mod grid;
mod launch;
mod profile;
mod shader;
mod site;

pub use api::{Arg, Array, ArrayMut, Buffer, Region, Section, View};
pub use bytemuck;
pub use data::Action;
pub use devices::Device;
pub use error::{Error, ErrorKind, Result};
pub use ffi::{Launch, or_exit};
pub use gpu::{DeviceInfo, devices, tools_directory};
pub use grid::Grid;
pub use launch::Kernel;

/// The OpenACC run-time library's header.
pub const OPENACC_H: &str = include_str!("../include/openacc.h");

/// The relative path and the text of each file that this crate builds from.
pub const SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));
/// A hash of [`SOURCES`], in hexadecimal.
pub const FINGERPRINT: &str = env!("ACCPORT_FINGERPRINT");
/// Text that occurs in a static or shared library if it was built from the same [`SOURCES`].
pub const FINGERPRINT_MARK: &str = concat!("accport-runtime-fingerprint:", env!("ACCPORT_FINGERPRINT"));

#[used]
static EMBEDDED_MARK: &str = FINGERPRINT_MARK;
