//! The standard headers that a bare loop may rely on without including them.

use crate::parse::typer::math_function;
use crate::program::Math;

/// The header that declares a function, if `is_called`, or else a type or a macro.
pub fn declaring(name: &str, is_called: bool) -> Option<&'static str> {
    let is_sized_integer = name.trim_start_matches('u').starts_with("int") && name.ends_with("_t");
    Some(match (name, is_called) {
        _ if name.starts_with("acc_")
            && (is_called || name.starts_with("acc_device_") || name.starts_with("acc_async_")) =>
        {
            "openacc.h"
        }
        ("printf", true) => "stdio.h",
        ("assert", true) => "assert.h",
        ("malloc" | "calloc" | "free" | "rand" | "exit", true) => "stdlib.h",
        ("memcpy" | "memset", true) => "string.h",
        (_, true) if math_function(name)?.0 == Math::Abs => "stdlib.h",
        (_, true) => "math.h",
        ("M_PI" | "M_E" | "M_SQRT2" | "INFINITY" | "NAN" | "HUGE_VAL", _) => "math.h",
        ("size_t" | "ptrdiff_t" | "NULL", _) => "stddef.h",
        ("bool" | "true" | "false", _) => "stdbool.h",
        ("INT_MAX" | "INT_MIN" | "UINT_MAX" | "LONG_MAX" | "LONG_MIN", _) => "limits.h",
        _ if name.starts_with("DBL_") || name.starts_with("FLT_") => "float.h",
        _ if is_sized_integer => "stdint.h",
        _ => return None,
    })
}
