//! Turns a command's inputs, which are files, folders and a compilation database, into sources and their flags.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use accport::driver::{Database, Executable, Flags, is_port};
use accport::tree::STDIN;
use accport::{Program, Source};
use anyhow::{Context, Result, bail, ensure};
use walkdir::{DirEntry, WalkDir};

use super::args::Inputs;

pub struct Project {
    pub sources: Vec<Source>,
    /// One for each source.
    pub source_flags: Vec<Flags>,
    /// Those that a database's link commands make.
    executables: Vec<Executable>,
    flags: Flags,
}

impl Project {
    pub fn read(inputs: &Inputs, mut flags: Flags) -> Result<Self> {
        let mut paths = Vec::new();
        for input in &inputs.paths {
            if input.is_dir() { paths.extend(search_folder(input, &mut flags)?) } else { paths.push(input.clone()) }
        }
        let mut files: Vec<_> = paths.into_iter().map(|path| (path, flags.clone())).collect();
        let database = inputs.database.as_ref().map(|path| Database::read(path, &flags)).transpose()?;
        let Database { sources, mut executables, skipped } = database.unwrap_or_default();
        for path in skipped {
            eprintln!("accport: warning: leaving out {}, which is missing or is not C", path.display());
        }
        files.extend(sources);
        if let Some(name) = &inputs.target {
            let known = names(&executables);
            executables.retain(|executable| executable.path.ends_with(name));
            let [only] = &executables[..] else { bail!("`--target` must name one of the executables: {known}") };
            files.retain(|(path, _)| only.sources.contains(path));
        }
        ensure!(!files.is_empty(), "the inputs hold no C file");
        let (paths, source_flags): (Vec<_>, _) = files.into_iter().unzip();
        Ok(Project { sources: read_sources(paths.iter().map(PathBuf::as_path))?, source_flags, executables, flags })
    }

    pub fn programs(&self) -> Result<Vec<Program>> {
        let program = |executable: &Executable| {
            let (name, sources) = (executable.path.file_name().unwrap_or_default().into(), executable.sources.clone());
            Ok(Program { name, sources, link_flags: Flags::parse(&executable.libraries)?.link_flags()? })
        };
        self.executables.iter().map(program).collect()
    }

    /// The flags that link the one program that the sources make.
    pub fn link_flags(&self) -> Result<Flags> {
        let known = names(&self.executables);
        ensure!(self.executables.len() < 2, "the project has several executables; choose one with `--target`: {known}");
        let mut flags = Flags::parse(self.executables.iter().flat_map(|executable| &executable.libraries))?;
        flags.extend(&self.flags.words)?;
        flags.dialect.clone_from(&self.source_flags[0].dialect);
        Ok(flags)
    }
}

pub fn read_sources<'a>(paths: impl Iterator<Item = &'a Path>) -> Result<Vec<Source>> {
    let read = |path: &Path| {
        if path == Path::new("-") {
            let mut bytes = Vec::new();
            io::stdin().read_to_end(&mut bytes).context("cannot read standard input")?;
            return Ok(Source { path: STDIN.into(), bytes });
        }
        let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Source { path: path.into(), bytes })
    };
    paths.map(read).collect()
}

/// The folder's C files. Its headers' folders join the search path: for `<…>` only those called `include`, since
/// another's `time.h` would hide the system's.
fn search_folder(root: &Path, flags: &mut Flags) -> Result<Vec<PathBuf>> {
    let is_wanted = |entry: &DirEntry| {
        let is_made = || is_port(entry.path()) || entry.file_name() == "CMakeFiles";
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".") && !is_made()
    };
    let mut sources = Vec::new();
    for entry in WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_wanted) {
        let path = entry?.into_path();
        let path = path.strip_prefix(".").unwrap_or(&path);
        let folder = path.parent().filter(|folder| folder != &Path::new("")).unwrap_or(Path::new("."));
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("c") if path.is_file() => sources.push(path.to_owned()),
            Some("h") if !flags.preprocess.quote_dirs.iter().any(|known| known == folder) => {
                flags.extend([Path::new("-iquote"), folder])?;
            }
            None if path.ends_with("include") && path.is_dir() => flags.extend([Path::new("-I"), path])?,
            _ => {}
        }
    }
    Ok(sources)
}

fn names(executables: &[Executable]) -> String {
    let names: Vec<_> = executables.iter().map(|executable| executable.path.to_string_lossy()).collect();
    if names.is_empty() { "none is recorded".into() } else { names.join(", ") }
}
