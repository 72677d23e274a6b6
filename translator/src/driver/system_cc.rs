//! The system's C compiler. It builds the host code, so its macros and headers are the ones to translate with.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;

use super::cache::{Cache, Key};

pub struct SystemCc {
    path: PathBuf,
}

impl SystemCc {
    /// `$ACCPORT_CC`, or else `cc`. `$CC` would not do: under make it may name accport itself.
    pub fn find() -> Result<Self> {
        let name = std::env::var_os("ACCPORT_CC").filter(|name| !name.is_empty()).unwrap_or_else(|| "cc".into());
        let path = which::which(&name).ok().with_context(|| {
            format!("cannot find the C compiler `{}`; install gcc or clang, or set ACCPORT_CC", name.display())
        })?;
        Ok(SystemCc { path })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn command(&self) -> Command {
        Command::new(&self.path)
    }

    /// The `#define` lines that it predefines, and the folders in which it finds system headers.
    pub(super) fn environment(&self, dialect: &[OsString], cache: &Cache) -> Result<(String, Vec<PathBuf>)> {
        let mut command = self.command();
        command.args(dialect).args(["-E", "-dM", "-v", "-x", "c", "/dev/null"]).env("LC_ALL", "C");
        // The compiler leaves out the folders that do not exist yet.
        let extra_folders = dialect.iter().filter_map(|flag| flag.to_str()?.strip_prefix("-isystem"));
        let key = extra_folders.fold(Key::new("environment").command(&command), Key::stamp);
        let entry = cache.entry(&key, |folder| {
            let output = command.output().with_context(|| format!("cannot run {}", self.path.display()))?;
            let complaints: Vec<_> = output.stderr.lines().filter(|line| line.contains_str("error")).collect();
            let complaints = complaints.join(&b'\n');
            ensure!(output.status.success(), "{} rejects the flags:\n{}", self.path.display(), complaints.as_bstr());
            fs::create_dir(folder)?;
            fs::write(folder.join("macros"), output.stdout)?;
            Ok(fs::write(folder.join("log"), output.stderr)?)
        })?;

        let log = fs::read(entry.join("log"))?;
        let folders = (log.lines())
            .skip_while(|line| !line.starts_with(b"#include <...>"))
            .skip(1)
            .map_while(|line| line.strip_prefix(b" "))
            .map(|line| line.to_path_lossy().into_owned());
        Ok((fs::read(entry.join("macros"))?.to_str_lossy().into_owned(), folders.collect()))
    }
}
