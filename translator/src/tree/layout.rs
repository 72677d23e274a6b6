//! Gives each of the user's files a place in the port, such that every `#include` finds what it found before.
//!
//! An `#include` starts from an anchor: an input's folder or one on the search path. The anchor's reach is the lowest
//! folder that holds everything that such includes pass through, `..` steps too. The port mirrors the lowest folder
//! that holds all the reaches. Only absolute search folders outside it, such as an installed library's, are set apart
//! under `external`, so that they do not drag the root up to `/`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use crate::Options;
use crate::preprocess::{self, MacroOption};

#[derive(Debug, Clone)]
pub struct Layout {
    working_directory: PathBuf,
    /// Absolute folders and their places. The first is the root.
    mirrors: Vec<(PathBuf, PathBuf)>,
    /// Folders that a `..` steps out of. They must exist even if they hold no file.
    stepping_stones: BTreeSet<PathBuf>,
    /// `-iquote` and `-I`, each with a place.
    search: Vec<(&'static str, PathBuf)>,
    pub(super) forced_includes: Vec<ForcedInclude>,
    pub(super) macros: Vec<MacroOption>,
}

#[derive(Debug, Clone)]
pub(super) enum ForcedInclude {
    Place(PathBuf),
    System(PathBuf),
}

impl ForcedInclude {
    pub(super) fn path(&self, root: &Path) -> PathBuf {
        match self {
            ForcedInclude::Place(place) => root.join(place),
            ForcedInclude::System(name) => name.clone(),
        }
    }
}

impl Layout {
    /// `headers` are the user's, named as the preprocessor found them.
    pub fn new(inputs: &[&Path], headers: &[&Path], options: &Options) -> Self {
        let mut layout = Layout {
            working_directory: options.working_directory.clone(),
            mirrors: Vec::new(),
            stepping_stones: BTreeSet::new(),
            search: Vec::new(),
            forced_includes: Vec::new(),
            macros: Vec::new(),
        };
        let mut flag_anchors = BTreeSet::new();
        for paths in options.per_source.values().chain([options]).map(|options| &options.preprocess) {
            flag_anchors.extend(paths.quote_dirs.iter().chain(&paths.include_dirs).map(PathBuf::as_path));
            flag_anchors.extend(paths.forced_includes.iter().map(|file| folder_of(file)));
        }
        let anchors: Vec<&Path> = inputs.iter().copied().map(folder_of).chain(flag_anchors).collect();
        let reaches = layout.reaches(&anchors, inputs.len(), headers);
        layout.choose_mirrors(reaches);
        layout.with_flags(headers, &options.preprocess)
    }

    /// The same places, for a file that is compiled with other flags.
    pub(super) fn with_flags(&self, headers: &[&Path], paths: &preprocess::Options) -> Self {
        let mut layout =
            Layout { search: Vec::new(), forced_includes: Vec::new(), macros: paths.macros.clone(), ..self.clone() };
        let searched = [("-iquote", &paths.quote_dirs), ("-I", &paths.include_dirs)];
        for (flag, folders) in searched {
            let places: Vec<_> = folders.iter().filter_map(|folder| layout.place(folder)).collect();
            layout.search.extend(places.into_iter().map(|place| (flag, place)));
        }
        for file in &paths.forced_includes {
            let found = headers.iter().find(|header| header == &file).or(headers.iter().find(|it| it.ends_with(file)));
            let place = found.and_then(|header| layout.place(header));
            layout
                .forced_includes
                .push(place.map_or_else(|| ForcedInclude::System(file.clone()), ForcedInclude::Place));
        }
        layout
    }

    /// Where a file or folder of the user's stands in the port. Every input has a place.
    pub fn place(&self, path: &Path) -> Option<PathBuf> {
        let path = self.absolute(path);
        self.mirrors.iter().find_map(|(folder, place)| Some(place.join(path.strip_prefix(folder).ok()?)))
    }

    /// The folders that the port needs besides those that hold its files.
    pub fn folders(&self) -> impl Iterator<Item = PathBuf> {
        self.stepping_stones.iter().filter_map(|folder| self.place(folder))
    }

    /// The preprocessor flags, one word each, that compile the port when it stands in the folder `root`.
    pub fn compiler_flags(&self, root: &Path) -> Vec<OsString> {
        let mut flags = self.search_flags(root);
        flags.extend(self.macros.iter().map(super::macros::flag));
        flags.extend(self.forced_includes.iter().map(|file| joined("-include", &file.path(root))));
        flags
    }

    pub(super) fn search_flags(&self, root: &Path) -> Vec<OsString> {
        self.search.iter().map(|(flag, place)| joined(flag, &root.join(place))).collect()
    }

    /// The reach of each anchor in use, and whether it may be set apart.
    fn reaches(&mut self, anchors: &[&Path], input_count: usize, headers: &[&Path]) -> Vec<(PathBuf, bool)> {
        let mut reaches: Vec<_> = anchors[..input_count].iter().map(|anchor| (self.absolute(anchor), false)).collect();
        for header in headers {
            let nearest = (anchors.iter())
                .filter_map(|anchor| Some((anchor, header.strip_prefix(anchor).ok()?)))
                .filter(|(_, rest)| rest.is_relative())
                .min_by_key(|(_, rest)| rest.components().count());
            let Some((anchor, rest)) = nearest else { continue };
            let mut here = self.absolute(anchor);
            let mut reach = here.clone();
            for step in folder_of(rest).components() {
                if step == Component::ParentDir {
                    self.stepping_stones.insert(here.clone());
                }
                take_step(&mut here, step);
                reach = common_ancestor(&reach, &here);
            }
            reaches.push((reach, anchor.is_absolute() && !anchors[..input_count].contains(anchor)));
        }
        reaches
    }

    fn choose_mirrors(&mut self, reaches: Vec<(PathBuf, bool)>) {
        let mut root = reaches.first().map_or_else(|| self.working_directory.clone(), |(reach, _)| reach.clone());
        let mut apart = BTreeSet::new();
        for (reach, may_stand_apart) in reaches {
            if may_stand_apart {
                apart.insert(reach);
            } else {
                root = common_ancestor(&root, &reach);
            }
        }
        let root = apart.iter().find(|reach| root.starts_with(reach)).unwrap_or(&root).clone();
        self.mirrors.push((root, PathBuf::new()));
        // A folder sorts before those inside it, which it then covers.
        for reach in apart {
            if self.place(&reach).is_none() {
                self.mirrors.push((reach, Path::new("external").join(self.mirrors.len().to_string())));
            }
        }
    }

    /// Resolves `..` by name. That is exact inside the port, which has no symbolic links.
    fn absolute(&self, path: &Path) -> PathBuf {
        let mut absolute = PathBuf::new();
        for step in self.working_directory.join(path).components() {
            take_step(&mut absolute, step);
        }
        absolute
    }
}

fn joined(flag: &str, path: &Path) -> OsString {
    OsString::from_iter([flag.as_ref(), path.as_os_str()])
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

fn take_step(path: &mut PathBuf, step: Component) {
    match step {
        Component::CurDir => {}
        Component::ParentDir => _ = path.pop(),
        _ => path.push(step),
    }
}

fn common_ancestor(a: &Path, b: &Path) -> PathBuf {
    a.components().zip(b.components()).take_while(|(a, b)| a == b).map(|(a, _)| a).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The places of the input and then of each header, from the working directory `/solver`.
    fn places(input: &str, include_dirs: &[&str], headers: &[&str]) -> Vec<String> {
        let mut options = Options { working_directory: "/solver".into(), ..Options::default() };
        options.preprocess.include_dirs = include_dirs.iter().map(PathBuf::from).collect();
        let paths: Vec<_> = [&input].into_iter().chain(headers).map(Path::new).collect();
        let layout = Layout::new(&paths[..1], &paths[1..], &options);
        paths.iter().map(|path| layout.place(path).unwrap().display().to_string()).collect()
    }

    #[test]
    fn the_root_is_as_low_as_the_includes_allow() {
        assert_eq!(places("../far/a.c", &["unused"], &["../far/a.h"]), ["a.c", "a.h"]);
        assert_eq!(places("src/a.c", &[], &["src/../a.h"]), ["src/a.c", "a.h"]);
        assert_eq!(places("src/a.c", &[], &["src/../src/a.h"]), ["src/a.c", "src/a.h"]);
        assert_eq!(places("a.c", &["../inc"], &["../inc/a.h"]), ["solver/a.c", "inc/a.h"]);
    }

    #[test]
    fn installed_headers_stand_apart() {
        assert_eq!(places("a.c", &["/opt/mpi"], &["/opt/mpi/sub/mpi.h"]), ["a.c", "external/1/sub/mpi.h"]);
        assert_eq!(places("/p/src/a.c", &["/p"], &["/p/lib/a.h"]), ["src/a.c", "lib/a.h"]);
    }
}
