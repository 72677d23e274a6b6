//! A store of ports, objects and programs, each named by a hash of everything that went into it.
//!
//! An entry is made under a temporary name and then renamed, so an interrupted or concurrent run never sees half of
//! one. Entries that have not been used for a month are removed.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use etcetera::BaseStrategy;
use tempfile::TempDir;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const DAYS_KEPT: u32 = 30;

pub struct Cache {
    root: PathBuf,
}

/// The name of an entry, built up from its ingredients.
#[derive(Clone)]
pub struct Key {
    kind: &'static str,
    hasher: blake3::Hasher,
}

impl Cache {
    /// Opens `$XDG_CACHE_HOME/accport`.
    pub fn open() -> Result<Self> {
        let root = etcetera::choose_base_strategy()?.cache_dir().join("accport");
        fs::create_dir_all(&root).with_context(|| {
            format!("cannot create the cache {}; set XDG_CACHE_HOME to a writable folder", root.display())
        })?;
        let cache = Cache { root };
        cache.prune();
        Ok(cache)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub(super) fn find(&self, key: &Key) -> Option<PathBuf> {
        let path = self.path(key);
        let entry = File::open(&path).ok()?;
        // The date only guides pruning.
        _ = entry.set_modified(SystemTime::now());
        Some(path)
    }

    /// A folder in which to make entries. It is removed when dropped.
    pub(super) fn scratch(&self) -> Result<TempDir> {
        TempDir::with_prefix_in("scratch-", &self.root)
            .with_context(|| format!("cannot write to the cache {}", self.root.display()))
    }

    /// Moves a file or a folder from a scratch folder into the cache.
    pub(super) fn store(&self, key: &Key, made: &Path) -> Result<PathBuf> {
        let path = self.path(key);
        match fs::rename(made, &path) {
            // Another run has just stored the same folder.
            Err(_) if path.is_dir() => Ok(path),
            outcome => outcome.with_context(|| format!("cannot write {}", path.display())).map(|()| path),
        }
    }

    /// The entry, which `make` creates at the path that it is given if there is none.
    pub(super) fn entry(&self, key: &Key, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        self.find(key).map_or_else(|| self.remake(key, make), Ok)
    }

    pub(super) fn remake(&self, key: &Key, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        let scratch = self.scratch()?;
        let made = scratch.path().join(key.kind);
        make(&made)?;
        self.store(key, &made)
    }

    fn path(&self, key: &Key) -> PathBuf {
        self.root.join(format!("{}-{}", key.kind, &key.hasher.finalize().to_hex()[..32]))
    }

    /// Runs at most once a day. What cannot be removed now is tried again then.
    fn prune(&self) {
        let age = |path: &Path| fs::metadata(path).ok()?.modified().ok()?.elapsed().ok();
        let marker = self.root.join("pruned");
        if age(&marker).is_some_and(|age| age < DAY) || File::create(&marker).is_err() {
            return;
        }
        for path in fs::read_dir(&self.root).into_iter().flatten().flatten().map(|entry| entry.path()) {
            if age(&path).is_some_and(|age| age > DAY * DAYS_KEPT)
                && let Ok(bin) = self.scratch()
            {
                _ = fs::rename(&path, bin.path().join("old"));
            }
        }
    }
}

impl Key {
    pub fn new(kind: &'static str) -> Self {
        Key { kind, hasher: blake3::Hasher::new() }.bytes(env!("CARGO_PKG_VERSION"))
    }

    /// The key of another kind of entry with the same ingredients.
    pub fn for_kind(&self, kind: &'static str) -> Self {
        Key { kind, hasher: self.hasher.clone() }
    }

    pub fn bytes(mut self, bytes: impl AsRef<[u8]>) -> Self {
        let bytes = bytes.as_ref();
        self.hasher.update(&bytes.len().to_le_bytes()).update(bytes);
        self
    }

    pub fn path(self, path: impl AsRef<Path>) -> Self {
        self.bytes(path.as_ref().as_os_str().as_encoded_bytes())
    }

    /// A file that is too large to read on every run. Its change time moves even if its modification time is set back.
    pub fn stamp(self, path: impl AsRef<Path>) -> Self {
        let stamp = fs::metadata(&path).ok().map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec()));
        self.path(path).bytes(format!("{stamp:?}"))
    }

    /// A compiler, its arguments, and the variables that steer it.
    pub fn command(self, command: &Command) -> Self {
        let key = command.get_args().fold(self.stamp(command.get_program()), Key::path);
        let variables = ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "ICPXCFG", "ACPP_TARGETS"];
        variables.into_iter().map(|name| std::env::var_os(name).unwrap_or_default()).fold(key, Key::path)
    }
}
