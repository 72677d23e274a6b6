//! The CMakeLists.txt of a SYCL port: the project's programs, or one for each file with `main`, or else a library.

use std::collections::BTreeSet;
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
    let preprocessor = macros::cxx_flags(&tree.layout, Path::new(ROOT), None);
    let flags = [openacc_flag().into()].into_iter().chain(preprocessor.iter().map(|flag| flag.to_string_lossy()));
    lines.push(command("add_compile_options", flags));
    if tree.files.contains_key(Path::new(macros::HEADER)) && options.per_source.is_empty() {
        lines.push(format!("add_compile_options(\"$<$<COMPILE_LANGUAGE:C>:-include{}>\")", macros::HEADER));
    }
    let (standards, dialect): (Vec<_>, Vec<_>) = options.dialect_flags.iter().partition(|flag| is_standard(flag));
    if !dialect.is_empty() {
        lines.push(command("add_compile_options", &dialect));
        lines.push(command("add_link_options", &dialect));
    }
    if let Some(standard) = standards.last() {
        lines.push(format!("string(APPEND CMAKE_C_FLAGS {})", argument(&format!(" {standard}"))));
    }
    lines.extend(link(None, &[&options.link_flags[..], &["m".into()]].concat()));
    lines.extend(own_flags(tree));
    lines.push(String::new());

    let (programs, shared): (Vec<_>, Vec<_>) = tree.units.iter().partition(|unit| unit.defines_main);
    let target = |kind, name: &str, units: &[&TreeUnit]| {
        let sources = units.iter().map(|unit| unit.path.to_string_lossy());
        command(kind, [name.into()].into_iter().chain(sources))
    };
    if !options.programs.is_empty() {
        let mut taken = BTreeSet::new();
        let mut fresh = |mut name: String| {
            while !taken.insert(name.clone()) {
                name.push('_');
            }
            name
        };
        for program in &options.programs {
            let name = fresh(identifier(&program.name));
            lines.push(target("add_executable", &name, &tree.units_of(program)));
            lines.extend(link(Some(&name), &program.link_flags));
        }
        let is_linked = |unit: &TreeUnit| options.programs.iter().any(|it| it.sources.contains(&unit.source));
        let rest: Vec<_> = tree.units.iter().filter(|unit| !is_linked(unit)).collect();
        if !rest.is_empty() {
            lines.push(target("add_library", &fresh(format!("{name}_library")), &rest));
        }
        return lines.join("\n") + "\n";
    }
    if programs.is_empty() {
        lines.push(target("add_library", &name, &shared));
    }
    for &program in &programs {
        let name = if programs.len() == 1 { name.clone() } else { identifier(&program.path.with_extension("")) };
        lines.push(target("add_executable", &name, &[&[program], shared.as_slice()].concat()));
    }
    lines.join("\n") + "\n"
}

/// Links one target, or all. Among the libraries, CMake would split a `-L` at its spaces.
fn link(target: Option<&str>, flags: &[String]) -> Vec<String> {
    let folders: Vec<_> = flags.iter().filter_map(|flag| flag.strip_prefix("-L")).collect();
    let libraries: Vec<_> = flags.iter().map(String::as_str).filter(|flag| !flag.starts_with("-L")).collect();
    let lists = [("link_directories", folders), ("link_libraries", libraries)];
    let line = |(name, words): (&str, Vec<&str>)| match target {
        Some(target) => command(&format!("target_{name}"), [target, "PRIVATE"].into_iter().chain(words)),
        None => command(name, words),
    };
    lists.into_iter().filter(|(_, words)| !words.is_empty()).map(line).collect()
}

/// The commands that give each file its own flags.
fn own_flags(tree: &Tree) -> Vec<String> {
    let (mut lines, mut linked) = (Vec::new(), BTreeSet::new());
    for (index, unit) in tree.units.iter().enumerate() {
        let Some(own) = &unit.own_flags else { continue };
        let preprocessor = match unit.is_ported {
            true => macros::cxx_flags(&own.layout, Path::new(ROOT), Some(index)),
            false => own.layout.compiler_flags(Path::new(ROOT)),
        };
        let dialect = own.dialect.iter().filter(|flag| !unit.is_ported || !is_standard(flag));
        let flags: Vec<_> =
            preprocessor.iter().map(|flag| flag.to_string_lossy()).chain(dialect.map(Into::into)).collect();
        if !flags.is_empty() {
            let head = ["SOURCE".into(), unit.path.to_string_lossy(), "PROPERTY".into(), "COMPILE_OPTIONS".into()];
            lines.push(command("set_property", [&head[..], &flags].concat()));
        }
        linked.extend(own.dialect.iter().filter(|flag| !is_standard(flag)));
    }
    lines.extend((!linked.is_empty()).then(|| command("add_link_options", linked)));
    lines
}

fn is_standard(flag: &str) -> bool {
    flag.starts_with("-std=") || flag == "-ansi"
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
