//! The wgpu runtime of programs that accport translates.

/// The OpenACC run-time library's header.
pub const OPENACC_H: &str = include_str!("../include/openacc.h");
/// The header of the calls that stand in for directives in host C.
pub const ACCPORT_H: &str = include_str!("../include/accport.h");
