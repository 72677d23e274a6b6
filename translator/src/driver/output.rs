//! Writes files for the user: each one whole or not at all, and never over an input or over their own edits.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::tree::Tree;

/// Holds the hash of each file as it was written, which tells our files from the user's.
const MANIFEST: &str = ".accport-files.json";

/// Writes a port into `folder`, or nothing if any file is refused. `force` overwrites anything but an input.
pub fn write_tree(tree: &Tree, folder: &Path, force: bool) -> Result<()> {
    let recorded = fs::read(folder.join(MANIFEST)).unwrap_or_default();
    let mut manifest: BTreeMap<String, String> = serde_json::from_slice(&recorded).unwrap_or_default();
    let inputs: HashSet<_> = tree.inputs().filter_map(identity).collect();

    let mut changes = Vec::new();
    for (place, file) in &tree.files {
        let (path, name) = (folder.join(place), place.to_string_lossy().into_owned());
        let is_input = identity(&path).is_some_and(|file| inputs.contains(&file));
        match fs::read(&path) {
            Ok(old) if old == file.bytes => {}
            Ok(_) if is_input => bail!("the port would overwrite the input {}; choose another folder", path.display()),
            Ok(old) if !force && manifest.get(&name) != Some(&hash(&old)) => {
                bail!("{} was edited, or was not written by accport; pass --force to overwrite it", path.display())
            }
            _ => changes.push((path, &file.bytes)),
        }
        if !is_input {
            manifest.insert(name, hash(&file.bytes));
        }
    }

    create_folders(tree, folder)?;
    for (path, bytes) in changes {
        replace_file(&path, bytes)?;
    }
    replace_file(&folder.join(MANIFEST), &serde_json::to_vec_pretty(&manifest)?)
}

/// Whether accport has written a port into the folder.
pub fn is_port(folder: &Path) -> bool {
    folder.join(MANIFEST).exists()
}

/// Replaces a file in one step, and keeps its permissions.
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let replace = || -> Result<()> {
        let folder = path.parent().context("it is not a file name")?;
        let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
        file.write_all(bytes)?;
        if let Ok(old) = fs::metadata(path) {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.persist(path)?;
        Ok(())
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}

/// Writes a port into a folder that nobody else sees yet.
pub(super) fn write_sources(tree: &Tree, folder: &Path) -> Result<()> {
    create_folders(tree, folder)?;
    write_files(folder, tree.files.iter().map(|(place, file)| (place, &file.bytes)))
}

pub(super) fn write_files(
    folder: &Path,
    files: impl IntoIterator<Item = (impl AsRef<Path>, impl AsRef<[u8]>)>,
) -> Result<()> {
    for (place, bytes) in files {
        let path = folder.join(place);
        fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| fs::write(&path, bytes))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

fn create_folders(tree: &Tree, root: &Path) -> Result<()> {
    let parents = tree.files.keys().filter_map(|place| Some(place.parent()?.to_owned()));
    for folder in parents.chain(tree.layout.folders()).map(|place| root.join(place)) {
        fs::create_dir_all(&folder).with_context(|| format!("cannot create the folder {}", folder.display()))?;
    }
    Ok(())
}

/// The same for all the names and links of a file.
pub(super) fn identity(path: &Path) -> Option<(u64, u64)> {
    fs::metadata(path).ok().map(|file| (file.dev(), file.ino()))
}

fn hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_string()
}
