//! The SYCL port: the user's files with each directive replaced in place.

pub mod codes;
mod support;

pub use support::SUPPORT_FILES;

use super::rewrite::RewrittenFile;
use crate::diagnostic::Diagnostic;
use crate::plan::Plan;
use crate::program::Unit;

/// The main file, as C++, and then the user's headers.
pub fn port(unit: &Unit, plan: &Plan, diagnostics: &mut Vec<Diagnostic>) -> Vec<RewrittenFile> {
    todo!()
}
