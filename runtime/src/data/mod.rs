//! Device memory, transfers and the present table.

mod clauses;
mod host;
mod memory;
mod section;
mod stream;
mod table;
#[cfg(test)]
mod tests;

pub use clauses::Hold;
pub use host::{HostSpan, are_apart};
pub use memory::{ALIGNMENT, DevicePointer, Memory, is_device_address};
pub use section::{Action, Clause, Dimension, Name, Piece};
pub use stream::Stream;
pub use table::Table;
