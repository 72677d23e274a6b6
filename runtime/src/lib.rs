//! The wgpu runtime of programs that accport translates.
