//! Compares the ports of random programs with their serial builds. README.md has the options.

mod generate;
mod program;
#[allow(dead_code, reason = "nothing here is blessed or read from the repository")]
#[path = "../support.rs"]
mod support;

use std::ops::Range;
use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use libtest_mimic::{Arguments, Trial};

use generate::Recipe;
use program::{Program, Target};

/// Each target, and the seeds that it gets by default.
const TARGETS: [(Target, Range<u64>); 4] = [
    (Target { name: "wgpu", backend: "wgpu", schedule: "tuned", has_gpu_shapes: false }, 20..35),
    (Target { name: "wgpu-wide", backend: "wgpu", schedule: "tuned", has_gpu_shapes: true }, 40..80),
    (Target { name: "wgpu-direct", backend: "wgpu", schedule: "direct", has_gpu_shapes: true }, 120..135),
    (Target { name: "sycl", backend: "sycl", schedule: "tuned", has_gpu_shapes: false }, 160..175),
];

const FUNCTIONS_PER_PROGRAM: usize = 40;

fn main() -> Result<()> {
    let chosen = env::var("ACCPORT_SEEDS").ok().map(|text| parse_seeds(&text)).transpose()?;
    if let Some(folder) = env::var_os("ACCPORT_PROGRAMS") {
        return write_programs(Path::new(&folder), chosen.context("ACCPORT_PROGRAMS needs ACCPORT_SEEDS")?);
    }
    let mut trials = Vec::new();
    for (target, seeds) in TARGETS {
        for batch in batches(chosen.clone().unwrap_or(seeds)) {
            let name = format!("random/{}::{}", batch[0].seed, target.name);
            trials.push(Trial::test(name, move || check(&batch, target).map_err(|error| format!("{error:#}").into())));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}

/// Shrinking costs many builds, so only the shortest failure of a program gets it.
fn check(batch: &[Recipe], target: Target) -> Result<()> {
    let mut failures = program::failures(batch, target)?;
    let list: String =
        (failures.iter()).map(|failure| format!("seed {}: {}\n", failure.function.recipe.seed, failure.kind)).collect();
    failures.sort_by_key(|failure| std::cmp::Reverse(failure.function.text.len()));
    let Some(shortest) = failures.pop() else { return Ok(()) };
    let smallest = program::shrink(shortest, target)?;
    anyhow::bail!("{list}\n{}\n{}", smallest.function.text, smallest.detail)
}

fn write_programs(folder: &Path, seeds: Range<u64>) -> Result<()> {
    fs::create_dir_all(folder)?;
    for batch in batches(seeds) {
        let (program, path) = (Program::new(&batch), folder.join(batch[0].seed.to_string()));
        fs::write(path.with_extension("out"), program.expected(tempfile::tempdir()?.path())?)?;
        fs::write(path.with_extension("c"), program.text)?;
    }
    Ok(())
}

fn batches(seeds: Range<u64>) -> Vec<Vec<Recipe>> {
    let recipes: Vec<_> = seeds.map(Recipe::new).collect();
    recipes.chunks(FUNCTIONS_PER_PROGRAM).map(<[Recipe]>::to_vec).collect()
}

/// `17` or `1000..2000`.
fn parse_seeds(text: &str) -> Result<Range<u64>> {
    let number = |word: &str| word.parse::<u64>().with_context(|| format!("ACCPORT_SEEDS: `{word}` is not a number"));
    let seeds = match text.split_once("..") {
        Some((first, end)) => number(first)?..number(end)?,
        None => number(text)?..number(text)? + 1,
    };
    ensure!(!seeds.is_empty(), "ACCPORT_SEEDS: `{text}` holds no seed");
    Ok(seeds)
}
