//! Lists the crate's own files, and hashes them, for `SOURCES` and `FINGERPRINT`.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let mut files = Vec::new();
    for root in ["Cargo.toml", "build.rs", "include", "src"] {
        println!("cargo::rerun-if-changed={root}");
        collect(Path::new(root), &mut files)?;
    }
    files.sort();

    let mut hasher = DefaultHasher::new();
    let mut entries = String::new();
    for file in &files {
        // `cargo package` rewrites the manifest, and keeps the one that we wrote beside it.
        let source =
            Some(file.with_extension("toml.orig")).filter(|original| original.exists()).unwrap_or(file.clone());
        fs::read(&source)?.hash(&mut hasher);
        entries += &format!("({file:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {source:?}))),\n");
    }
    println!("cargo::rustc-env=ACCPORT_FINGERPRINT={:016x}", hasher.finish());
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("sources.rs"), format!("&[\n{entries}]"))
}

fn collect(path: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    if path.is_dir() {
        return fs::read_dir(path)?.try_for_each(|entry| collect(&entry?.path(), files));
    }
    if path
        .extension()
        .is_some_and(|extension| ["h", "hpp", "rs", "toml", "wgsl"].iter().any(|known| extension == *known))
    {
        files.push(path.to_owned());
    }
    Ok(())
}
