//! Runs programs one after another on the same input, each in a fresh scratch folder, and keeps all that they put out.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::{Component, Path, PathBuf};
use std::process::{ChildStdin, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use anyhow::{Context, Result};
use tempfile::TempDir;
use walkdir::WalkDir;

/// Larger files of the working folder are copied only on request.
const LARGEST_UNASKED: u64 = 16 << 20;

pub struct Trials {
    scratch: TempDir,
    working_directory: PathBuf,
    name: PathBuf,
    arguments: Vec<OsString>,
    /// The files and folders that each run gets a copy of.
    copied: Vec<PathBuf>,
    /// What the first run took from standard input.
    input: Option<Vec<u8>>,
}

#[derive(Clone)]
pub struct Outcome {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// Those that it wrote, from its working folder.
    pub files: BTreeMap<PathBuf, Vec<u8>>,
}

impl Trials {
    /// The runs see the working folder's own files, empty copies of its folders, the files that `arguments` name, and
    /// everything in `wanted`.
    pub fn new(name: PathBuf, arguments: &[OsString], wanted: &[PathBuf]) -> Result<Self> {
        let is_small = |path: &PathBuf| path.is_dir() || is_small_file(path);
        let mut copied: Vec<_> = fs::read_dir(".")?.flatten().map(|entry| entry.path()).filter(is_small).collect();
        let values = arguments.iter().map(|word| {
            word.to_str().and_then(|word| word.split_once('=')).map_or(&**word, |(_, value)| value.as_ref())
        });
        copied.extend(values.map(PathBuf::from).filter(|path| path.is_relative() && (path.is_file() || path.is_dir())));
        for entry in wanted.iter().flat_map(|path| WalkDir::new(path).follow_links(true)) {
            copied.push(entry?.into_path());
        }
        let (scratch, working_directory) = (TempDir::with_prefix("accport-verify-")?, std::env::current_dir()?);
        Ok(Trials { scratch, working_directory, name, arguments: arguments.to_vec(), copied, input: None })
    }

    /// A place outside the runs' folder.
    pub fn file(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    pub fn run(&mut self, program: &Path, environment: &[(&str, OsString)]) -> Result<Outcome> {
        let root = self.file("root");
        let folder = self.populate(&root).context("cannot fill the scratch folder")?;
        let mut command = Command::new(program);
        command.arg0(&self.name).args(&self.arguments).current_dir(&folder).env_remove("ACCPORT_PROFILE");
        command.envs(environment.iter().cloned()).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().with_context(|| format!("cannot run {}", program.display()))?;

        let (mut pipe, taken) = (child.stdin.take().expect("it is piped"), Arc::new(Mutex::new(Vec::new())));
        // A program need not read its input, so neither thread is waited for, and a closed pipe is no error.
        match (self.input.clone(), Arc::clone(&taken)) {
            (Some(input), _) => std::thread::spawn(move || pipe.write_all(&input)),
            (None, taken) => std::thread::spawn(move || relay_input(pipe, &taken)),
        };
        let output = child.wait_with_output()?;
        self.input.get_or_insert_with(|| taken.lock().expect("the relay does not panic").clone());

        let mut files = BTreeMap::new();
        for entry in WalkDir::new(&root) {
            let entry = entry?;
            if entry.file_type().is_file() && entry.metadata()?.modified()? != SystemTime::UNIX_EPOCH {
                files.insert(pathdiff::diff_paths(entry.path(), &folder).unwrap_or_default(), fs::read(entry.path())?);
            }
        }
        fs::remove_dir_all(root)?;
        Ok(Outcome { status: output.status, stdout: output.stdout, stderr: output.stderr, files })
    }

    /// The working folder keeps its whole path under `root`, so that `../data` leads to a copy too.
    fn populate(&self, root: &Path) -> Result<PathBuf> {
        let place = |path: &Path| {
            let mut place = root.to_owned();
            for step in self.working_directory.join(path).components() {
                match step {
                    Component::Normal(name) => place.push(name),
                    Component::ParentDir if place != root => _ = place.pop(),
                    _ => {}
                }
            }
            place
        };
        let folder = place(Path::new(""));
        fs::create_dir_all(&folder)?;
        for path in &self.copied {
            let copy = place(path);
            if path.is_dir() {
                fs::create_dir_all(copy)?;
            } else if !copy.exists() {
                fs::create_dir_all(copy.parent().unwrap_or(root))?;
                match fs::copy(path, &copy) {
                    // It has been removed since it was listed.
                    Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                    outcome => outcome.with_context(|| format!("cannot copy {}", path.display()))?,
                };
                // Any write then shows in the date.
                File::open(copy)?.set_modified(SystemTime::UNIX_EPOCH)?;
            }
        }
        Ok(folder)
    }
}

fn is_small_file(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() <= LARGEST_UNASKED) && File::open(path).is_ok()
}

fn relay_input(mut pipe: ChildStdin, taken: &Mutex<Vec<u8>>) -> io::Result<()> {
    let mut buffer = [0; 1 << 13];
    loop {
        let count = io::stdin().read(&mut buffer)?;
        if count == 0 {
            return Ok(());
        }
        taken.lock().expect("nothing panics with the lock").extend(&buffer[..count]);
        pipe.write_all(&buffer[..count])?;
    }
}
