//! `accport translate`

use std::io::{self, Write};

use accport::driver::{Disk, Flags, write_tree};
use accport::tree::{Origin, Tree};
use accport::{Target, report};
use anyhow::Result;

use super::Rejected;
use super::args::{Format, Inputs, Language, Translate, bad_usage};
use super::session::Session;

/// The page has the rest.
const TASKS_SHOWN: usize = 10;

pub fn translate(arguments: &Translate, flags: Flags) -> Result<()> {
    let (target, next_step) = match arguments.to {
        Language::Sycl => (Target::Sycl, "cmake -B build && cmake --build build"),
        Language::Rust => (Target::Rust, "cargo build --release"),
    };
    let Inputs { paths, .. } = &arguments.inputs;
    if arguments.output.is_none() && (target == Target::Rust || !matches!(&paths[..], [only] if !only.is_dir())) {
        bad_usage("translate", "this port has several files; name a folder for them with -o DIR");
    }
    let (mut session, project) = Session::open(&arguments.common, &arguments.inputs, flags)?;
    session.options.reports = arguments.output.is_some();
    let port = || accport::translate(project.sources.clone(), target, &session.options, &Disk);
    let translation = session.with_progress(&project.sources, port);
    session.report(translation.diagnostics, Format::Human)?;
    let tree = translation.tree.ok_or(Rejected)?;

    let Some(folder) = &arguments.output else { return print_main_file(&tree) };
    write_tree(&tree, folder, arguments.force)?;
    if let Some(report) = translation.report {
        eprintln!("accport: ported {}", report.summary());
        report.tasks().take(TASKS_SHOWN).for_each(|task| eprintln!("  {task}"));
        eprintln!("accport: the report is {}", folder.join(report::PAGE).display());
    }
    eprintln!("accport: wrote the port to {}; build it there with `{next_step}`", folder.display());
    Ok(())
}

fn print_main_file(tree: &Tree) -> Result<()> {
    let unit = &tree.units[0];
    let mut out = io::stdout();
    out.write_all(&tree.files[&unit.path].bytes)?;
    out.flush()?;

    if !unit.is_ported {
        eprintln!("accport: this file uses no OpenACC, so it stays C");
        return Ok(());
    }
    let ported_headers = (tree.files.iter())
        .filter(|(place, file)| **place != unit.path && matches!(file.origin, Origin::Rewritten(_)))
        .map(|(place, _)| format!(" and the ported {}", place.display()));
    eprintln!(
        "accport: this port needs accport.hpp{}; add `-o DIR` to write them all, with a CMakeLists.txt",
        ported_headers.collect::<String>()
    );
    Ok(())
}
