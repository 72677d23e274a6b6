//! Turns each C file in corpus/ into tests named `FOLDER/CASE::KIND`. corpus/README.md describes them.

mod case;
mod coverage;
mod execute;
mod golden;
mod plan;
#[path = "../support.rs"]
mod support;

use anyhow::Result;
use libtest_mimic::{Arguments, Trial};

use case::Case;

type Check = fn(&Case) -> Result<()>;

const KINDS: &[(&str, Check)] = &[
    ("plan", plan::check),
    ("golden", golden::check),
    ("wgpu", |case| execute::check(case, "wgpu", &[])),
    ("wgpu-direct", |case| execute::check(case, "wgpu", &["--schedule", "direct"])),
    ("sycl", |case| execute::check(case, "sycl", &[])),
];

fn main() -> Result<()> {
    let mut trials = vec![Trial::test("coverage", || Ok(coverage::check()?))];
    for case in Case::all()? {
        for &(kind, check) in KINDS {
            let case = case.clone();
            let name = format!("{}::{kind}", case.name);
            trials.push(Trial::test(name, move || check(&case).map_err(|error| format!("{error:#}").into())));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}
