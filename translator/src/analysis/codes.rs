//! The diagnostics of this stage.

use crate::diagnostic::Code;

pub static ALL: &[&Code] = &[];
