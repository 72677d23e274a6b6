//! The CMakeLists.txt of a SYCL port: a program for each file with `main`, or a library if there is none.

use std::path::Path;

use super::{Tree, TreeUnit, identifier, macros, openacc_flag};
use crate::Options;

/// Stands for the port's folder until a word has been escaped. No path or flag can hold a NUL.
const ROOT: &str = "\0";

pub fn project(tree: &Tree, options: &Options) -> String {
    let name = tree.name();
    let mut lines = vec![include_str!("preamble.cmake").replace("@NAME@", &name)];

    if options.schedule.strict_fp {
        lines.push("add_compile_options(-ffp-contract=off)".into());
    }
    let preprocessor = macros::cxx_flags(&tree.layout, Path::new(ROOT));
    let flags = [openacc_flag().into()].into_iter().chain(preprocessor.iter().map(|flag| flag.to_string_lossy()));
    lines.push(command("add_compile_options", flags));
    if tree.files.contains_key(Path::new(macros::HEADER)) {
        lines.push(format!("add_compile_options(\"$<$<COMPILE_LANGUAGE:C>:-include{}>\")", macros::HEADER));
    }
    let (standards, dialect): (Vec<_>, Vec<_>) =
        options.dialect_flags.iter().partition(|flag| flag.starts_with("-std=") || *flag == "-ansi");
    if !dialect.is_empty() {
        lines.push(command("add_compile_options", &dialect));
        lines.push(command("add_link_options", &dialect));
    }
    if let Some(standard) = standards.last() {
        lines.push(format!("string(APPEND CMAKE_C_FLAGS {})", argument(&format!(" {standard}"))));
    }
    lines.push(command("link_libraries", options.link_flags.iter().map(String::as_str).chain(["m"])));
    lines.push(String::new());

    let (programs, shared): (Vec<_>, Vec<_>) = tree.units.iter().partition(|unit| unit.defines_main);
    let target = |kind, name: &str, units: &[&TreeUnit]| {
        let sources = units.iter().map(|unit| unit.path.to_string_lossy());
        command(kind, [name.into()].into_iter().chain(sources))
    };
    if programs.is_empty() {
        lines.push(target("add_library", &name, &shared));
    }
    for &program in &programs {
        let name = if programs.len() == 1 { name.clone() } else { identifier(&program.path.with_extension("")) };
        lines.push(target("add_executable", &name, &[&[program], shared.as_slice()].concat()));
    }
    lines.join("\n") + "\n"
}

fn command(name: &str, words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let words: Vec<_> = words.into_iter().map(|word| argument(word.as_ref())).collect();
    let line = format!("{name}({})", words.join(" "));
    if line.len() <= 100 { line } else { format!("{name}(\n  {})", words.join("\n  ")) }
}

fn argument(word: &str) -> String {
    if word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./=+".contains(c)) {
        return word.into();
    }
    let escaped = word.replace('\\', r"\\").replace('"', "\\\"").replace('$', r"\$").replace(';', r"\;");
    format!("\"{}\"", escaped.replace(ROOT, "${PROJECT_SOURCE_DIR}"))
}
