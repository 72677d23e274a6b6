//! A case: a C file, and the `// key: value` lines in it that say what to expect.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Output;

use anyhow::{Context, Result, ensure};
use assert_cmd::Command;
use bstr::{BString, ByteSlice};

use crate::support::{ACCPORT, command, repository};

#[derive(Clone)]
pub struct Case {
    /// Its path in the corpus, without the extension.
    pub name: String,
    pub path: PathBuf,
    pub text: BString,
}

impl Case {
    /// Every C file that is not among another's `// files:`.
    pub fn all() -> Result<Vec<Case>> {
        let corpus = repository().join("corpus");
        let mut cases = Vec::new();
        for path in files_under(&corpus)?.into_iter().filter(|path| path.extension() == Some("c".as_ref())) {
            let name = path.strip_prefix(&corpus)?.with_extension("").display().to_string();
            cases.push(Case { name, text: fs::read(&path)?.into(), path });
        }
        let parts_of = |case: &Case| Vec::from_iter(case.words("files").iter().map(|file| case.folder().join(file)));
        let parts: Vec<_> = cases.iter().flat_map(parts_of).collect();
        cases.retain(|case| !parts.contains(&case.path));
        ensure!(!cases.is_empty(), "{} holds no case", corpus.display());
        Ok(cases)
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().expect("a case is in a folder")
    }

    /// The value of each line with this key.
    pub fn notes(&self, key: &str) -> Vec<String> {
        self.text.lines().filter_map(|line| note(line, key)).collect()
    }

    /// The values of a key, split as a shell would.
    pub fn words(&self, key: &str) -> Vec<String> {
        let split = |line: &String| shlex::split(line).unwrap_or_else(|| panic!("{}: unclosed quote", self.name));
        self.notes(key).iter().flat_map(split).collect()
    }

    /// The C files, relative to the case's folder.
    pub fn inputs(&self) -> Vec<String> {
        let own = self.path.file_name().unwrap_or_default().display().to_string();
        [vec![own], self.words("files")].concat()
    }

    /// The codes of the errors with which this backend must refuse the case.
    pub fn errors_on(&self, backend: &str) -> Vec<String> {
        [self.words("error"), self.words(&format!("{backend} error"))].concat()
    }

    /// accport with these arguments, and then the case's flags and inputs.
    pub fn accport(&self, arguments: &[&str]) -> Command {
        let mut accport = command(ACCPORT, self.folder());
        accport.args(arguments).args(self.words("flags")).args(self.inputs());
        accport
    }
}

/// The value of a `// key: value` line.
pub fn note(line: &[u8], key: &str) -> Option<String> {
    let value = line.trim_start().strip_prefix(format!("// {key}:").as_bytes())?;
    Some(value.trim().to_str_lossy().into_owned())
}

/// Runs a command that must end with this status.
pub fn output(command: &mut Command, status: i32) -> Result<Output> {
    let output = command.output().with_context(|| format!("cannot run {}", command.get_program().display()))?;
    let (stdout, stderr) = (output.stdout.as_bstr(), output.stderr.as_bstr());
    ensure!(output.status.code() == Some(status), "expected status {status}, got {}\n{stdout}{stderr}", output.status);
    Ok(output)
}

/// In order of path.
pub fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        files.extend(if path.is_dir() { files_under(&path)? } else { vec![path] });
    }
    files.sort();
    Ok(files)
}
