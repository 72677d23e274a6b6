//! What the test harnesses share.

use std::path::{Path, PathBuf};
use std::time::Duration;

use assert_cmd::Command;

pub const ACCPORT: &str = env!("CARGO_BIN_EXE_accport");

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the package is in the workspace")
}

/// Kept between test runs, so that unchanged ports are not compiled again.
pub fn build_folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

/// A program that runs in `folder`, keeps out of the user's cache, and is stopped if it hangs.
pub fn command(program: impl AsRef<Path>, folder: &Path) -> Command {
    let mut command = Command::new(program.as_ref());
    command.current_dir(folder).env("XDG_CACHE_HOME", build_folder("cache")).timeout(Duration::from_secs(900));
    command
}

/// True under `scripts/bless`, which rewrites what is expected instead of comparing with it.
pub fn is_blessing() -> bool {
    std::env::var_os("ACCPORT_BLESS").is_some()
}
