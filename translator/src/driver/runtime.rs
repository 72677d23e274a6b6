//! Finds the wgpu runtime's libraries and headers, and builds them from the embedded source if there are none.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use accport_runtime::{FINGERPRINT, FINGERPRINT_MARK, SOURCES};
use anyhow::{Context, Result};
use bstr::ByteSlice;

use super::Linkage;
use super::cache::{Cache, Key};
use super::output::write_files;

/// The library, if it needs no building. Cargo leaves one beside accport, which serves if it is of the same source.
pub fn built_library(linkage: Linkage, cache: &Cache) -> Option<PathBuf> {
    let executable = std::env::current_exe().ok()?;
    let folder = executable.parent()?;
    let matches = |path: &PathBuf| fs::read(path).is_ok_and(|bytes| bytes.contains_str(FINGERPRINT_MARK));
    let beside = [folder.join("deps"), folder.into()].map(|folder| folder.join(file_name(linkage)));
    beside.into_iter().find(matches).or_else(|| Some(cache.find(&key())?.join(file_name(linkage))))
}

pub(super) fn library(linkage: Linkage, cache: &Cache) -> Result<PathBuf> {
    if let Some(library) = built_library(linkage, cache) {
        return Ok(library);
    }
    // Under `make -j`, one process builds and the others wait.
    let lock = File::create(cache.root().join("runtime.lock"))?;
    lock.lock()?;
    let folder = cache.entry(&key(), |folder| build(folder, cache)).context("cannot build the wgpu runtime")?;
    Ok(folder.join(file_name(linkage)))
}

/// A folder with `openacc.h` and `accport.h`.
pub(super) fn include_folder(cache: &Cache) -> Result<PathBuf> {
    let headers = SOURCES.iter().filter(|(path, _)| path.ends_with(".h"));
    let headers = headers.filter_map(|&(path, text)| Some((path.strip_prefix("include/")?, text)));
    let key = headers.clone().fold(Key::new("include"), |key, (_, text)| key.bytes(text));
    cache.entry(&key, |folder| write_files(folder, headers))
}

fn build(destination: &Path, cache: &Cache) -> Result<()> {
    eprintln!("accport: building the wgpu runtime with cargo; this happens once and takes a few minutes");
    let scratch = cache.scratch()?;
    let workspace = scratch.path();
    write_files(&workspace.join("runtime"), SOURCES.iter().copied())?;
    fs::write(workspace.join("Cargo.toml"), "[workspace]\nmembers = [\"runtime\"]\nresolver = \"3\"\n")?;
    let arguments = ["build", "--quiet", "--release", "--target-dir", "target"];
    super::run_aside(Command::new("cargo").args(arguments).current_dir(workspace))?;

    fs::create_dir(destination)?;
    for name in [Linkage::Shared, Linkage::Static].map(file_name) {
        fs::rename(workspace.join("target/release").join(name), destination.join(name))?;
    }
    Ok(())
}

fn key() -> Key {
    Key::new("runtime").bytes(FINGERPRINT)
}

fn file_name(linkage: Linkage) -> &'static str {
    match linkage {
        Linkage::Shared => "libaccport_runtime.so",
        Linkage::Static => "libaccport_runtime.a",
    }
}
