//! Tests of the command line, each in a scratch folder of its own.

mod cc;
mod check;
mod project;
mod run;
mod rust;
#[path = "../support.rs"]
mod support;
mod translate;
mod usage;
mod verify;

use std::fs;
use std::path::PathBuf;

use assert_cmd::Command;
use bstr::ByteSlice;
use tempfile::TempDir;

/// Prints the sum of the numbers below N.
const SUM: &str = r#"#include <stdio.h>
#ifndef N
#define N 100
#endif
int main(void)
{
    long sum = 0;
#pragma acc parallel loop reduction(+:sum)
    for (int i = 0; i < N; i++)
        sum += i;
    printf("%ld\n", sum);
    return 0;
}
"#;

/// A program of two files that prints `14 sums`. Its headers are found through `..` and through `-I include`.
const PROJECT: &[(&str, &str)] = &[
    ("size.h", "#define SIZE 4\n"),
    ("include/squares.h", "long squares(int count);\n"),
    (
        "src/squares.c",
        r#"#include <squares.h>
long squares(int count)
{
    long sum = 0;
#pragma acc parallel loop reduction(+:sum)
    for (int i = 0; i < count; i++)
        sum += i * i;
    return sum;
}
"#,
    ),
    (
        "src/main.c",
        r#"#include <stdio.h>
#include "../size.h"
#include "squares.h"
int main(void)
{
    const char *class = LABEL;
    printf("%ld %s\n", squares(SIZE), class);
    return 0;
}
"#,
    ),
];

struct Folder(TempDir);

struct Outcome {
    stdout: String,
    stderr: String,
}

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Folder(TempDir::with_prefix("accport test ").unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}")).to_str_lossy().into_owned()
    }

    /// A command line, split as a shell would, whose program is accport, on the path, or in this folder.
    fn command(&self, line: &str) -> Command {
        let words = shlex::split(line).unwrap();
        let program = match words[0].as_str() {
            "accport" => support::ACCPORT.into(),
            name if name.contains('/') => self.path(name),
            name => name.into(),
        };
        let mut command = support::command(program, self.0.path());
        command.args(&words[1..]);
        command
    }

    #[track_caller]
    fn succeeds(&self, line: &str) -> Outcome {
        self.command(line).exits(0)
    }
}

trait Exits {
    fn exits(&mut self, status: i32) -> Outcome;
}

impl Exits for Command {
    #[track_caller]
    fn exits(&mut self, status: i32) -> Outcome {
        let assertion = self.assert().code(status);
        let output = assertion.get_output();
        Outcome { stdout: output.stdout.to_str_lossy().into(), stderr: output.stderr.to_str_lossy().into() }
    }
}

#[track_caller]
fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "expected `{part}` in:\n{text}");
}
