//! What the translating commands share: reading the inputs, setting the options and reporting diagnostics.

use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use accport::diagnostic::{self, Diagnostic, Severity, human, machine};
use accport::driver::{Cache, Disk, Flags, SystemCc};
use accport::tree::{STDIN, Tree};
use accport::{Options, Source, Target, schedule};
use anyhow::{Context, Result};
use codespan_reporting::term::termcolor::{BufferedStandardStream, ColorChoice};

use super::Rejected;
use super::args::{Common, Format, Schedule};

pub struct Session {
    pub cache: Cache,
    pub cc: SystemCc,
    pub options: Options,
    shows_remarks: bool,
    denies_warnings: bool,
}

impl Session {
    pub fn new(common: &Common, flags: &Flags) -> Result<Self> {
        let (cache, cc) = (Cache::open()?, SystemCc::find()?);
        let schedule = schedule::Options {
            schedule: match common.schedule {
                Schedule::Tuned => schedule::Schedule::Tuned,
                Schedule::Direct => schedule::Schedule::Direct,
            },
            strict_fp: common.strict_fp,
            trust_directives: common.trust_directives,
            managed: common.managed || flags.wants_managed,
        };
        let options = Options { schedule, assumptions: common.assume.clone(), ..flags.options(&cc, &cache)? };
        let shows_remarks = common.remarks || flags.wants_remarks;
        Ok(Session { cache, cc, options, shows_remarks, denies_warnings: common.deny.is_some() })
    }

    /// The port of each source, once their diagnostics have been reported.
    pub fn port_each(&self, sources: &[Source], target: Target) -> Result<Vec<Tree>> {
        let translations = accport::translate_each(sources, target, &self.options, &Disk);
        let (trees, diagnostics): (Vec<_>, Vec<_>) =
            translations.into_iter().map(|translation| (translation.tree, translation.diagnostics)).unzip();
        self.report(diagnostics.concat(), Format::Human)?;
        Ok(trees.into_iter().flatten().collect())
    }

    /// Prints the diagnostics that were asked for, and fails if any is an error.
    pub fn report(&self, mut diagnostics: Vec<Diagnostic>, format: Format) -> Result<()> {
        diagnostics.retain(|diagnostic| self.shows_remarks || !diagnostic.is_optional());
        for diagnostic in &mut diagnostics {
            if self.denies_warnings && diagnostic.severity == Severity::Warning {
                diagnostic.severity = Severity::Error;
            }
        }
        diagnostic::sort(&mut diagnostics);

        let mut out = io::stdout();
        match format {
            Format::Human => print_for_people(&diagnostics)?,
            Format::Short => diagnostics.iter().try_for_each(|found| writeln!(out, "{}", human::short(found)))?,
            Format::Json => writeln!(out, "{:#}", machine::json(&diagnostics))?,
            Format::Sarif => writeln!(out, "{:#}", machine::sarif(&diagnostics))?,
        }
        if diagnostic::has_errors(&diagnostics) { Err(Rejected.into()) } else { Ok(()) }
    }
}

pub fn read_sources(inputs: &[PathBuf]) -> Result<Vec<Source>> {
    let read = |path: &PathBuf| {
        if path == Path::new("-") {
            let mut bytes = Vec::new();
            io::stdin().read_to_end(&mut bytes).context("cannot read standard input")?;
            return Ok(Source { path: STDIN.into(), bytes });
        }
        let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Source { path: path.clone(), bytes })
    };
    inputs.iter().map(read).collect()
}

fn print_for_people(diagnostics: &[Diagnostic]) -> io::Result<()> {
    // `Auto` heeds NO_COLOR and TERM.
    let colours = if io::stderr().is_terminal() { ColorChoice::Auto } else { ColorChoice::Never };
    let mut out = BufferedStandardStream::stderr(colours);
    human::write(&mut out, diagnostics)?;
    if let Some(worst) = diagnostics.iter().rev().max_by_key(|diagnostic| diagnostic.severity)
        && worst.severity > Severity::Remark
    {
        writeln!(out, "For an example and its fix, run `accport explain {}`.", worst.code.name)?;
    }
    out.flush()
}
