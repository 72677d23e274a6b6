//! Translates OpenACC C to SYCL 2020, or to Rust with WGSL kernels. The library does no I/O of its own.

pub mod analysis;
pub mod diagnostic;
pub mod emit;
pub mod parse;
pub mod plan;
pub mod preprocess;
pub mod program;
pub mod schedule;
pub mod source;
