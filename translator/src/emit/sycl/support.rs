//! The headers that a port includes.

macro_rules! headers {
    ($($name:literal,)*) => {
        &[$(($name, include_str!(concat!("../../../../runtime/include/", $name))),)*]
    };
}

/// Each file's path from the root of the port, and its text.
pub const SUPPORT_FILES: &[(&str, &str)] = headers![
    "openacc.h",
    "accport.hpp",
    "accport_managed.h",
    "accport_messages.h",
    "accport/clauses.hpp",
    "accport/data.hpp",
    "accport/device.hpp",
    "accport/hide_macros.hpp",
    "accport/kernel.hpp",
    "accport/library.hpp",
    "accport/managed.hpp",
    "accport/messages.hpp",
    "accport/numbers.hpp",
    "accport/present.hpp",
    "accport/region.hpp",
];
