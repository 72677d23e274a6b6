//! Compiles and links ports.
//!
//! A port's sources go into the cache under a hash of their bytes, so a command that names them describes its result
//! but for the headers outside the port. The compiler lists those, and their stamps complete an object's key.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use bstr::ByteSlice;

use super::cache::{Cache, Key};
use super::output::{identity, write_sources};
use super::{Flags, SyclCompiler, SystemCc, run_aside, runtime};
use crate::Target;
use crate::tree::{Tree, macros, openacc_flag};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Backend {
    /// WGSL kernels on any Vulkan device
    #[default]
    Wgpu,
    /// SYCL, through DPC++ or AdaptiveCpp
    Sycl,
}

impl Backend {
    pub fn target(self) -> Target {
        match self {
            Backend::Wgpu => Target::HostC,
            Backend::Sycl => Target::Sycl,
        }
    }
}

/// How a program takes in the wgpu runtime.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Linkage {
    /// Quick to link.
    Shared,
    /// The program stands alone.
    Static,
}

pub struct Builder<'a> {
    flags: &'a Flags,
    cache: &'a Cache,
    cc: &'a SystemCc,
    /// `None` on wgpu.
    sycl: Option<SyclCompiler>,
    strict_fp: bool,
}

impl<'a> Builder<'a> {
    pub fn new(
        backend: Backend,
        strict_fp: bool,
        flags: &'a Flags,
        cc: &'a SystemCc,
        cache: &'a Cache,
    ) -> Result<Self> {
        let sycl = (backend == Backend::Sycl).then(SyclCompiler::find).transpose()?;
        Ok(Builder { flags, cache, cc, sycl, strict_fp })
    }

    /// The system's compiler, set up to read the user's own files as the translator does.
    pub fn original_command(&self) -> Result<Command> {
        let mut command = self.c_command()?;
        command.args(&self.flags.preprocessor);
        Ok(command)
    }

    /// The command that compiles the port of one source, but for its stage and its output.
    pub fn port_command(&self, tree: &Tree, source: &Path) -> Result<Command> {
        let unit = &tree.units[0];
        let key = tree.layout.folders().fold(Key::new("port"), Key::path);
        let key = tree.files.iter().fold(key, |key, (place, file)| key.path(place).bytes(&file.bytes));
        let root = self.cache.entry(&key, |folder| write_sources(tree, folder))?;
        let main = root.join(&unit.path);

        let mut command;
        if let Some(sycl) = self.sycl.as_ref().filter(|_| unit.is_ported) {
            command = self.cxx_command(sycl);
            command.arg(openacc_flag()).args(macros::cxx_flags(&tree.layout, &root, None)).arg("-idirafter").arg(&root);
        } else {
            command = self.c_command()?;
            if unit.is_ported && !self.flags.preprocess.forced_includes.is_empty() {
                // A ported header that is forced in comes before the main file's own `#include`.
                command.args(["-include", "accport.h"]);
            }
            command.args(tree.layout.compiler_flags(&root));
        }
        if self.strict_fp {
            command.arg("-ffp-contract=off");
        }
        // The compiler's own macros may lead it to headers that the translator never read.
        let search = &self.flags.preprocess;
        let beside = source.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        for folder in
            [beside].into_iter().chain(search.quote_dirs.iter().chain(&search.include_dirs).map(AsRef::as_ref))
        {
            command.arg("-idirafter").arg(std::path::absolute(folder)?);
        }
        let parts = ["-fmacro-prefix-map=".as_ref(), main.as_os_str(), "=".as_ref(), source.as_os_str()];
        command.arg(OsString::from_iter(parts)).arg(main);
        Ok(command)
    }

    /// The object of one source's port, from the cache if nothing has changed.
    pub fn cached_object(&self, tree: &Tree, source: &Path) -> Result<PathBuf> {
        let mut command = self.port_command(tree, source)?;
        let listing = Key::new("headers").command(command.args(["-w", "-c"]));
        let object_key = |rule: &[u8]| prerequisites(rule).into_iter().fold(listing.for_kind("object"), Key::stamp);
        let reads_clock =
            (tree.files.values()).any(|file| ["__DATE__", "__TIME__"].iter().any(|name| file.bytes.contains_str(name)));
        if !reads_clock
            && let Some(rule) = self.cache.find(&listing)
            && let Some(object) = self.cache.find(&object_key(&fs::read(rule)?))
        {
            return Ok(object.join("port.o"));
        }

        let scratch = self.cache.scratch()?;
        let (folder, rule) = (scratch.path().join("object"), scratch.path().join("port.d"));
        fs::create_dir(&folder)?;
        run_aside(command.args(["-MD", "-MT", "port", "-MF"]).arg(&rule).arg("-o").arg(folder.join("port.o")))?;
        let key = object_key(&fs::read(&rule)?);
        let key = if reads_clock { key.bytes(fs::read(folder.join("port.o"))?) } else { key };
        let object = self.cache.store(&key, &folder)?;
        self.cache.store(&listing, &rule)?;
        Ok(object.join("port.o"))
    }

    /// A program to run at once, from cached objects and the flags' libraries.
    pub fn cached_program(&self, objects: &[PathBuf]) -> Result<PathBuf> {
        let mut inputs: Vec<OsString> = objects.iter().map(Into::into).collect();
        inputs.extend(self.flags.linker_operands_with_run_paths()?);
        let mut command = self.link_command(&inputs, Linkage::Shared)?;
        let key = Key::new("program").command(&command).bytes(accport_runtime::FINGERPRINT);
        let link = |program: &Path| run_aside(command.arg("-o").arg(program));
        // Only the linker knows which files the user's libraries are, and whether they have changed.
        if self.flags.linker_operands().all(|word| word == "-lm") {
            self.cache.entry(&key, link)
        } else {
            self.cache.remake(&key, link)
        }
    }

    /// The command that links `inputs` with the backend's runtime and libm, but for its output.
    pub fn link_command(&self, inputs: &[OsString], linkage: Linkage) -> Result<Command> {
        if let Some(sycl) = &self.sycl {
            let mut command = self.cxx_command(sycl);
            command.args(inputs).args(sycl.link_flags()).arg("-lm");
            return Ok(command);
        }
        let mut command = self.cc.command();
        command.args(&self.flags.dialect).args(&self.flags.compiler);
        command.args(inputs).arg(runtime::library(linkage, self.cache)?).args(["-lm", "-ldl", "-lpthread"]);
        if linkage == Linkage::Static {
            command.arg("-Wl,--gc-sections");
            if !self.flags.compiler.iter().any(|flag| flag.as_encoded_bytes().starts_with(b"-g")) {
                command.arg("-Wl,--strip-debug");
            }
        }
        Ok(command)
    }

    /// The compiler only sees the port, so it cannot make this check itself.
    pub fn protect_sources(&self, output: &Path) -> Result<()> {
        let is_output = |source| identity(source).is_some_and(|source| Some(source) == identity(output));
        let clashes = self.flags.c_files().any(is_output);
        ensure!(!clashes, "the output {} is also an input", output.display());
        Ok(())
    }

    fn c_command(&self) -> Result<Command> {
        let mut command = self.cc.command();
        command.args(&self.flags.dialect).args(&self.flags.compiler);
        command.arg(openacc_flag()).arg("-isystem").arg(runtime::include_folder(self.cache)?);
        Ok(command)
    }

    /// The user's flags were meant for C, so those that choose its standard and its warnings are left out.
    fn cxx_command(&self, sycl: &SyclCompiler) -> Command {
        let is_for_c = |flag: &OsStr| {
            ["-std=", "-ansi", "-W", "-pedantic"].iter().any(|start| flag.as_encoded_bytes().starts_with_str(start))
        };
        let mut command = sycl.command();
        command.args(self.flags.dialect.iter().chain(&self.flags.compiler).filter(|flag| !is_for_c(flag)));
        command
    }
}

/// The files after the target of a make rule. Compilers escape spaces and `#` with a backslash, and double `$`.
fn prerequisites(rule: &[u8]) -> Vec<PathBuf> {
    let rule = rule.replace("\\\n", " ").replace("\\ ", "\0").replace("\\#", "#").replace("$$", "$");
    let words = rule.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).skip(1);
    words.map(|word| word.replace("\0", " ").to_path_lossy().into_owned()).collect()
}
