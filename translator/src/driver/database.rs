//! Compilation databases: reads `compile_commands.json`, and records the commands of `accport cc` in one.
//!
//! The format has no link commands. We record one as an entry without `-c`, and follow its objects and archives back
//! to the entries that made them, which gives each executable's sources.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use serde_json::{Value, json};

use super::{Flags, Operand, Stage};

/// Paths start from the working directory.
#[derive(Default)]
pub struct Database {
    pub sources: Vec<(PathBuf, Flags)>,
    pub executables: Vec<Executable>,
    /// Entries for files that are gone, or that are not C.
    pub skipped: Vec<PathBuf>,
}

pub struct Executable {
    pub path: PathBuf,
    pub sources: Vec<PathBuf>,
    /// The linker's operands that the project does not build.
    pub libraries: Vec<OsString>,
}

impl Database {
    /// `path` is the file or its folder. The `extra` flags follow those of each entry.
    pub fn read(path: &Path, extra: &Flags) -> Result<Self> {
        let path = if path.is_dir() { path.join("compile_commands.json") } else { path.into() };
        let read = || {
            let entries: Vec<Value> = serde_json::from_slice(&fs::read(&path)?)?;
            let mut reader = Reader::default();
            for (index, entry) in entries.iter().enumerate() {
                let folder = path.parent().unwrap_or(&path);
                reader.take(entry, folder, extra).with_context(|| format!("entry {}", index + 1))?;
            }
            anyhow::Ok(reader.finish())
        };
        read().with_context(|| format!("cannot read the compilation database {}", path.display()))
    }
}

/// Adds a command to the database, in place of any earlier one with the same result.
pub fn record(path: &Path, flags: &Flags, is_managed: bool) -> Result<()> {
    let directory = std::env::current_dir()?.to_string_lossy().into_owned();
    let words = flags.words.iter().map(|word| word.to_string_lossy().into_owned());
    let words = words.chain(is_managed.then(|| "-gpu=managed".into()));
    let arguments: Vec<_> = ["accport".to_owned(), "cc".to_owned()].into_iter().chain(words).collect();
    let mut files: Vec<_> = flags.c_files().map(Path::to_owned).collect();
    if files.is_empty() && flags.stage == Stage::Program {
        files.push(flags.output_for(Path::new("")));
    }
    let entry = |file: &PathBuf| {
        let (output, file) = (flags.output_for(file), file.to_string_lossy());
        json!({"directory": directory, "file": file, "output": output.to_string_lossy(), "arguments": arguments})
    };
    let new: Vec<_> = files.iter().map(entry).collect();

    let update = || {
        // The lock is for `make -j`, and so the file must be rewritten in place.
        let mut file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        file.lock()?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        let mut entries: Vec<Value> = if bytes.is_empty() { Vec::new() } else { serde_json::from_slice(&bytes)? };
        let result = |entry: &Value| ["directory", "output"].map(|key| entry[key].to_string());
        entries.retain(|old| new.iter().all(|new| result(new) != result(old)));
        entries.extend(new.iter().cloned());
        entries.sort_by_cached_key(result);
        let text = format!("{:#}\n", Value::from(entries));
        file.rewind()?;
        file.write_all(text.as_bytes())?;
        anyhow::Ok(file.set_len(text.len() as u64)?)
    };
    update().with_context(|| format!("cannot record the command in {}", path.display()))
}

#[derive(Default)]
struct Reader {
    database: Database,
    /// The source of each object.
    objects: BTreeMap<PathBuf, PathBuf>,
    /// By the executable.
    links: BTreeMap<PathBuf, Flags>,
}

impl Reader {
    fn take(&mut self, entry: &Value, folder: &Path, extra: &Flags) -> Result<()> {
        let directory = folder.join(entry["directory"].as_str().context("it has no `directory`")?);
        let mut words: Vec<String> = match entry["command"].as_str() {
            Some(command) => shlex::split(command).context("its `command` has an unclosed quote")?,
            None => serde_json::from_value(entry["arguments"].clone()).context("it has no `command` or `arguments`")?,
        };
        let is_ours = words.first().is_some_and(|program| Path::new(program).ends_with("accport"));
        words.retain(|word| !is_ours || !word.starts_with("--"));
        let mut flags = Flags::in_directory(directory);
        let file = entry["file"].as_str().map(|file| flags.locate(file.as_ref()));
        let is_c = |file: &&PathBuf| file.extension().is_some_and(|extension| extension == "c") && file.is_file();
        // Other tools may leave out `-c`, but only a link has no file.
        let may_link = is_ours || file.is_none();
        if !may_link && file.as_ref().filter(is_c).is_none() {
            self.database.skipped.extend(file);
            return Ok(());
        }
        flags.extend(words.iter().skip(if is_ours { 2 } else { 1 }))?;

        let output = flags
            .output
            .clone()
            .unwrap_or_else(|| flags.locate(&flags.output_for(file.as_deref().unwrap_or("".as_ref()))));
        if may_link && flags.stage == Stage::Program && flags.linker_operands().all(|word| word != "-shared") {
            self.links.insert(output.clone(), flags.clone());
        }
        match file.filter(|file| *file != output) {
            Some(file) if file.is_file() => {
                flags.directory = None;
                flags.operands.clear();
                flags.extend(&extra.words)?;
                self.objects.insert(output, file.clone());
                self.add_source(file, flags)?;
            }
            gone => self.database.skipped.extend(gone),
        }
        Ok(())
    }

    fn add_source(&mut self, file: PathBuf, flags: Flags) -> Result<()> {
        match self.database.sources.iter().find(|(known, _)| *known == file) {
            None => self.database.sources.push((file, flags)),
            Some((_, known)) => ensure!(
                known.preprocess.macros == flags.preprocess.macros,
                "{} is compiled twice with different macros, and a port holds it once; give each build its own database",
                file.display()
            ),
        }
        Ok(())
    }

    fn finish(mut self) -> Database {
        let executables = self.links.iter().map(|(path, flags)| self.executable(path, flags));
        self.database.executables = executables.filter(|executable| !executable.sources.is_empty()).collect();
        self.database
    }

    fn executable(&self, path: &Path, flags: &Flags) -> Executable {
        let mut executable = Executable { path: path.into(), sources: Vec::new(), libraries: Vec::new() };
        for operand in &flags.operands {
            match operand {
                Operand::C(source) if source.is_file() => executable.sources.push(source.clone()),
                Operand::C(_) | Operand::Assembly(_) => {}
                Operand::Linker(word) => match self.sources_of(word.as_ref(), flags) {
                    Some(sources) => executable.sources.extend(sources),
                    None => executable.libraries.push(word.clone()),
                },
            }
        }
        executable.sources.sort();
        executable.sources.dedup();
        executable
    }

    /// `None` unless the operand is an object that the project compiles, or an archive of those.
    fn sources_of(&self, operand: &Path, flags: &Flags) -> Option<Vec<PathBuf>> {
        if let Some(source) = self.objects.get(operand) {
            return Some(vec![source.clone()]);
        }
        let archive = match operand.to_str()?.strip_prefix("-l") {
            None => Some(operand.to_owned()).filter(|path| path.extension().is_some_and(|extension| extension == "a")),
            Some(name) => (flags.linker_operands().filter_map(|word| word.to_str()?.strip_prefix("-L")))
                .map(|folder| Path::new(folder).join(format!("lib{name}.a")))
                .find(|path| path.is_file()),
        };
        let archive = std::path::absolute(archive?).ok()?;
        let listing = Command::new("ar").arg("t").arg(&archive).output().ok().filter(|ar| ar.status.success())?;
        // An archive keeps only its members' names, so of several such objects the nearest is taken.
        let distance = |object: &Path| {
            pathdiff::diff_paths(std::path::absolute(object).ok()?, &archive).map(|path| path.components().count())
        };
        let source = |member: &[u8]| {
            let named = self.objects.iter().filter(|(object, _)| object.ends_with(member.to_path_lossy()));
            Some(named.min_by_key(|(object, _)| distance(object))?.1.clone())
        };
        listing.stdout.lines().map(source).collect()
    }
}
