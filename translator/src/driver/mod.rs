//! Everything that touches the machine: compiler flags, toolchains, the cache, and writing and building ports.

mod build;
mod cache;
mod database;
mod flags;
mod output;
mod recipe;
mod runtime;
mod serial;
mod sycl;
mod system_cc;
mod trial;

use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

pub use build::{Backend, Builder, Linkage};
pub use cache::Cache;
pub use database::{Database, Executable, record};
pub use flags::{Flags, Operand, Stage};
pub use output::{is_port, replace_file, write_tree};
pub use recipe::Recipe;
pub use runtime::built_library;
pub use serial::Harness;
pub use sycl::SyclCompiler;
pub use system_cc::SystemCc;
pub use trial::{Outcome, Trials};

/// Reads headers from the file system.
pub struct Disk;

impl crate::FileReader for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        std::fs::read(path)
    }
}

/// A tool ran and failed. It has already said why.
#[derive(Debug, thiserror::Error)]
#[error("`{program}` failed ({status})")]
pub struct ToolFailed {
    program: String,
    status: std::process::ExitStatus,
}

/// Runs a tool on our standard streams.
pub fn run_tool(command: &mut Command) -> Result<()> {
    let program = command.get_program().to_string_lossy().into_owned();
    let status = command.status().with_context(|| format!("cannot run `{program}`"))?;
    if status.success() { Ok(()) } else { Err(ToolFailed { program, status }.into()) }
}

/// Runs a tool away from the input and output that belong to the user's program.
fn run_aside(command: &mut Command) -> Result<()> {
    run_tool(command.stdin(Stdio::null()).stdout(io::stderr()))
}
