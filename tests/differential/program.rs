//! Puts generated functions in one program, and finds those whose port differs from the serial build.

use std::fs;
use std::path::Path;
use std::process::Output;

use anyhow::{Result, ensure};
use bstr::ByteSlice;

use crate::generate::{Function, Recipe};
use crate::support::{ACCPORT, command};

pub const SOURCE: &str = "program.c";

/// A way to port and run a program.
#[derive(Clone, Copy)]
pub struct Target {
    pub name: &'static str,
    pub backend: &'static str,
    pub schedule: &'static str,
    /// Give a CPU device the team widths of a GPU.
    pub has_gpu_shapes: bool,
}

pub struct Failure {
    pub function: Function,
    /// A word or two that stay the same while the function shrinks.
    pub kind: String,
    pub detail: String,
}

pub struct Program {
    functions: Vec<Function>,
    /// The line that each function starts on.
    lines: Vec<usize>,
    pub text: String,
}

impl Program {
    pub fn new(recipes: &[Recipe]) -> Program {
        let functions: Vec<_> = recipes.iter().enumerate().map(|(label, recipe)| recipe.generate(label)).collect();
        let (mut text, mut lines, mut calls) = (include_str!("prelude.h").to_owned(), Vec::new(), String::new());
        for (label, function) in functions.iter().enumerate() {
            lines.push(text.lines().count() + 1);
            text += &format!("\n{}", function.text);
            calls += &format!("    run_{label}();\n    finish({}ul);\n", function.recipe.seed);
        }
        text += &format!("\nint main(void) {{\n{calls}    return 0;\n}}\n");
        Program { functions, lines, text }
    }

    /// What the serial build prints: a line for each function.
    pub fn expected(&self, folder: &Path) -> Result<Vec<u8>> {
        fs::write(folder.join(SOURCE), &self.text)?;
        let build = command("cc", folder).args([SOURCE, "-w", "-lm", "-o", "serial"]).output()?;
        ensure!(build.status.success(), "the generator wrote invalid C:\n{}", build.stderr.as_bstr());
        let run = command(folder.join("serial"), folder).output()?;
        ensure!(run.status.success(), "the serial build failed after printing:\n{}", run.stdout.as_bstr());
        Ok(run.stdout)
    }

    /// The diagnostics that no function deserves.
    fn complaints(&self, folder: &Path, target: Target) -> Result<Vec<Failure>> {
        let arguments = ["check", "--format", "short", "--schedule", target.schedule, SOURCE];
        let report = command(ACCPORT, folder).args(arguments).output()?.stdout;
        let complaint = |line: &str| {
            let number: usize = line.split(':').nth(1)?.parse().ok()?;
            let function = &self.functions[self.lines.partition_point(|&start| start <= number).checked_sub(1)?];
            let code = line.rsplit_once('[')?.1.trim_end_matches(']');
            let is_fair = line.contains(": warning: ")
                && (ABOUT_SPEED.contains(&code) || function.needs_repair && ABOUT_REPAIRS.contains(&code));
            (!is_fair).then(|| Failure { function: function.clone(), kind: code.into(), detail: line.into() })
        };
        Ok(report.to_str_lossy().lines().filter_map(complaint).collect())
    }
}

/// The warnings that a valid program may draw: they tell why a loop stays serial.
const ABOUT_SPEED: &[&str] = &[
    "loop-dependence",
    "possible-dependence",
    "possible-alias",
    "uncountable-loop",
    "early-exit",
    "load-imbalance",
    "unspread-loop",
];

const ABOUT_REPAIRS: &[&str] = &["missing-reduction", "missing-private", "missing-atomic", "gang-dependence"];

const UNKNOWN_EXTENT: &str = "unknown-extent";

pub fn failures(recipes: &[Recipe], target: Target) -> Result<Vec<Failure>> {
    if recipes.is_empty() {
        return Ok(Vec::new());
    }
    let (program, scratch) = (Program::new(recipes), tempfile::tempdir()?);
    let expected = program.expected(scratch.path())?;
    let mut found = program.complaints(scratch.path(), target)?;
    if !found.is_empty() {
        let mut rest = Vec::new();
        for Function { recipe, text, .. } in &program.functions {
            // An extent that accport says it cannot infer is no fault, so the caller maps the arrays instead.
            let mut own = found.iter().filter(|failure| failure.function.text == *text).peekable();
            let is_always_mapped = recipe.is_always_mapped || own.peek().is_some();
            if own.all(|failure| failure.kind == UNKNOWN_EXTENT && !recipe.is_always_mapped) {
                rest.push(Recipe { is_always_mapped, ..recipe.clone() });
            }
        }
        found.retain(|failure| failure.kind != UNKNOWN_EXTENT || failure.function.recipe.is_always_mapped);
        found.extend(failures(&rest, target)?);
        return Ok(found);
    }

    let run = port_and_run(scratch.path(), target)?;
    let failure = |index: usize, kind: &str, detail| Failure {
        function: program.functions[index].clone(),
        kind: kind.into(),
        detail,
    };
    for (index, (actual, expected)) in run.stdout.lines().zip(expected.lines()).enumerate() {
        if actual != expected {
            let detail = format!("it prints {:?}, not {:?}", actual.as_bstr(), expected.as_bstr());
            found.push(failure(index, "wrong result", detail));
        }
    }
    let finished = run.stdout.lines().count();
    if finished == 0 && recipes.len() > 1 {
        // Nothing tells which function stopped the build.
        let (left, right) = recipes.split_at(recipes.len() / 2);
        found.extend(failures(left, target)?.into_iter().chain(failures(right, target)?));
        ensure!(!found.is_empty(), "the functions fail only together:\n{}", run.stderr.as_bstr());
    } else if finished < recipes.len() {
        found.push(failure(finished, "no result", format!("{}\n{}", run.status, run.stderr.as_bstr())));
        found.extend(failures(&recipes[finished + 1..], target)?);
    } else {
        ensure!(run.status.success(), "the program failed at its exit:\n{}", run.stderr.as_bstr());
    }
    Ok(found)
}

/// Omits one statement after another, for as long as the function fails in the same way.
pub fn shrink(mut failure: Failure, target: Target) -> Result<Failure> {
    loop {
        let without = |&part: &u64| {
            let mut recipe = failure.function.recipe.clone();
            recipe.omitted.insert(part);
            recipe
        };
        let smaller: Vec<_> = failure.function.parts.iter().map(without).collect();
        let alike = failures(&smaller, target)?.into_iter().filter(|other| other.kind == failure.kind);
        match alike.min_by_key(|other| other.function.text.len()) {
            Some(other) if other.function.parts.len() < failure.function.parts.len() => failure = other,
            _ => return Ok(failure),
        }
    }
}

fn port_and_run(folder: &Path, target: Target) -> Result<Output> {
    let mut accport = command(ACCPORT, folder);
    accport.args(["run", "--backend", target.backend, "--schedule", target.schedule, SOURCE]);
    if target.has_gpu_shapes {
        accport.env("ACCPORT_SHAPES", "gpu");
    }
    Ok(accport.output()?)
}
