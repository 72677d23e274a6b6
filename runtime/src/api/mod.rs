//! The safe Rust face of the runtime.

mod array;
mod buffer;
mod region;
mod section;
mod view;

pub use array::{Array, ArrayMut};
pub use buffer::Buffer;
pub use region::{Arg, Region};
pub use section::Section;
pub use view::View;

use bytemuck::Pod;

use crate::data::HostSpan;

/// # Safety
/// The span is only uploaded, and only while the slice is borrowed.
unsafe fn span_to_read<T: Pod>(slice: &[T]) -> HostSpan {
    // SAFETY: see above.
    unsafe { HostSpan::new(slice.as_ptr().expose_provenance(), size_of_val(slice)) }
}

/// # Safety
/// Every download to the span lands or is cancelled while the slice is borrowed.
unsafe fn span_to_write<T: Pod>(slice: &mut [T]) -> HostSpan {
    // SAFETY: see above. Any bytes are a valid `T`.
    unsafe { HostSpan::new(slice.as_mut_ptr().expose_provenance(), size_of_val(slice)) }
}
