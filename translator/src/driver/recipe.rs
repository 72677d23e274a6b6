//! How an object of `accport cc` was made. The object holds this in a section that the linker drops, so that the link
//! step can translate its source again together with the others.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::Result;
use bstr::ByteSlice;

use super::Flags;
use crate::{Source, schedule};

const MARK: &str = "accport recipe 1:";

type Bytes = Vec<u8>;

#[derive(Debug, Clone)]
pub struct Recipe {
    directory: PathBuf,
    pub source: PathBuf,
    words: Vec<OsString>,
    /// Of the source and the scheduler's options.
    digest: u64,
    /// Its kernels call into another file, so the object is only a stand-in.
    pub is_waiting: bool,
}

impl Recipe {
    pub fn new(source: &Source, flags: &Flags, options: schedule::Options, is_waiting: bool) -> Result<Self> {
        let words = [&flags.preprocessor[..], &flags.dialect, &flags.compiler].concat();
        let digest = digest(&source.bytes, options);
        Ok(Recipe { directory: env::current_dir()?, source: source.path.clone(), words, digest, is_waiting })
    }

    /// Those in an object or an archive.
    pub fn all_in(file: &Path) -> Vec<Recipe> {
        let bytes = fs::read(file).unwrap_or_default();
        let parse = |start: usize| {
            let mut text = serde_json::Deserializer::from_slice(&bytes[start + MARK.len()..]).into_iter();
            let (directory, source, words, digest, is_waiting): (Bytes, Bytes, Vec<Bytes>, _, _) = text.next()?.ok()?;
            let [directory, source] = [directory, source].map(|path| OsString::from_vec(path).into());
            let words = words.into_iter().map(OsString::from_vec).collect();
            Some(Recipe { directory, source, words, digest, is_waiting })
        };
        bytes.find_iter(MARK).filter_map(parse).collect()
    }

    /// A header that puts the recipe in the object. A stand-in also needs a symbol that nothing defines.
    pub fn header(&self) -> String {
        let words: Vec<_> = self.words.iter().map(|word| word.as_bytes()).collect();
        let [directory, source] = [&self.directory, &self.source].map(|path| path.as_os_str().as_bytes());
        let text = serde_json::json!([directory, source, words, self.digest, self.is_waiting]);
        let mut assembly = format!(".pushsection .accport,\"e\"\n.ascii \"{MARK}{text}\"\n.popsection\n");
        if self.is_waiting {
            assembly +=
                ".pushsection .init_array,\"aw\"\n.quad this_object_must_be_linked_by_accport_cc\n.popsection\n";
        }
        format!("#pragma GCC system_header\n#ifndef __SYCL_DEVICE_ONLY__\n__asm__({assembly:?});\n#endif\n")
    }

    /// The source and its flags, with paths from the working directory. `None` if the source or the options differ.
    pub fn inputs(&self, options: schedule::Options) -> Option<(Source, Flags)> {
        let mut flags = Flags::in_directory(self.directory.clone());
        flags.extend(&self.words).ok()?;
        let path = flags.locate(&self.source);
        let bytes = fs::read(&path).ok().filter(|bytes| digest(bytes, options) == self.digest)?;
        Some((Source { path, bytes }, flags))
    }
}

fn digest(source: &[u8], options: schedule::Options) -> u64 {
    let mut hasher = DefaultHasher::new();
    (source, format!("{options:?}")).hash(&mut hasher);
    hasher.finish()
}
