//! The SYCL compiler, and the flags that make it compute what C does. `tree/preamble.cmake` has the same for CMake.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

pub struct SyclCompiler {
    path: PathBuf,
    /// `$ACCPORT_SYCL_FLAGS`, which may choose the device targets.
    extra_flags: Vec<String>,
}

impl SyclCompiler {
    /// `$ACCPORT_SYCL_CXX`, else `icpx` or `acpp` on the path, else `icpx` among accport's own tools.
    pub fn find() -> Result<Self> {
        let path = match std::env::var_os("ACCPORT_SYCL_CXX").filter(|name| !name.is_empty()) {
            Some(name) => which::which(&name)
                .ok()
                .with_context(|| format!("ACCPORT_SYCL_CXX is `{}`, which is not a program", name.display()))?,
            None => (["icpx", "acpp"].map(PathBuf::from).into_iter())
                .chain(accport_runtime::tools_directory().map(|tools| tools.join("bin/icpx")))
                .find_map(|name| which::which(name).ok())
                .context(
                    "no SYCL compiler found; put `icpx` (DPC++) or `acpp` (AdaptiveCpp) on PATH, set \
                     ACCPORT_SYCL_CXX, or run `scripts/setup sycl` in accport's source folder",
                )?,
        };
        let extra_flags = shlex::split(&std::env::var("ACCPORT_SYCL_FLAGS").unwrap_or_default())
            .context("ACCPORT_SYCL_FLAGS has an unclosed quote")?;
        Ok(SyclCompiler { path, extra_flags })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A command with the flags that compiling and linking share.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        if !self.is_named("acpp") {
            command.arg("-fsycl");
        }
        if self.is_named("icpx") {
            // By default icpx reorders floating-point arithmetic and replaces the C library's math functions.
            command.args(["-fp-model=precise", "-no-intel-lib"]);
            command.args(["-Wno-vla-cxx-extension", "-Wno-recommended-option"]);
        }
        if let Some(prefix) = self.conda_prefix() {
            // Conda's compilers bring an old C library, but the program's C files and libraries use the system's.
            command.arg("--sysroot=/");
            // OpenMP is a package of its own.
            command.arg("-idirafter").arg(prefix.join("include"));
        }
        command.arg("-std=c++17").args(&self.extra_flags);
        command
    }

    /// Lets a program find the SYCL runtime and its devices with no environment activated. A RUNPATH would not reach
    /// the libraries that the runtime loads in turn.
    pub fn link_flags(&self) -> Vec<OsString> {
        let Some(prefix) = self.conda_prefix() else { return Vec::new() };
        let libraries = OsString::from(prefix.join("lib"));
        vec!["-L".into(), libraries.clone(), "-Wl,--disable-new-dtags,-rpath".into(), "-Xlinker".into(), libraries]
    }

    fn is_named(&self, name: &str) -> bool {
        self.path.file_name().is_some_and(|file| file.to_string_lossy().starts_with(name))
    }

    fn conda_prefix(&self) -> Option<&Path> {
        self.path.ancestors().nth(2).filter(|prefix| prefix.join("conda-meta").is_dir())
    }
}
