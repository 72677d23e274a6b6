//! What the translating commands share: setting the options, showing progress and reporting diagnostics.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use accport::diagnostic::{self, Diagnostic, Severity, human, machine};
use accport::driver::{Backend, Builder, Cache, Disk, Flags, SystemCc};
use accport::tree::Tree;
use accport::{Options, STEPS_PER_SOURCE, Source, Target, Translation, schedule};
use anyhow::Result;
use codespan_reporting::term::termcolor::{BufferedStandardStream, ColorChoice};
use indicatif::{ProgressBar, ProgressStyle};

use super::Rejected;
use super::args::{Common, Format, Inputs, Schedule};
use super::project::Project;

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

    /// Reads the inputs, and sets the options that their flags ask for.
    pub fn open(common: &Common, inputs: &Inputs, flags: Flags) -> Result<(Self, Project)> {
        let link_flags = flags.link_flags()?;
        let project = Project::read(inputs, flags)?;
        let first = &project.source_flags[0];
        let are_alike =
            project.source_flags.iter().all(|it| it.preprocess == first.preprocess && it.dialect == first.dialect);
        let mut session = Session::new(common, &if are_alike { first.clone() } else { Flags::default() })?;
        session.options.schedule.managed |= project.source_flags.iter().any(|flags| flags.wants_managed);
        session.shows_remarks = common.remarks;
        if !are_alike {
            for (source, flags) in project.sources.iter().zip(&project.source_flags) {
                session.options.per_source.insert(source.path.clone(), flags.options(&session.cc, &session.cache)?);
            }
        }
        session.options.programs = project.programs()?;
        session.options.link_flags = link_flags;
        Ok((session, project))
    }

    pub fn builder<'a>(&'a self, backend: Backend, flags: &'a Flags) -> Result<Builder<'a>> {
        Builder::new(backend, self.options.schedule.strict_fp, flags, &self.cc, &self.cache)
    }

    /// Shows a progress bar on a terminal while several sources are translated.
    pub fn with_progress<T>(&self, sources: &[Source], translate: impl FnOnce() -> T) -> T {
        if sources.len() < 2 || !io::stderr().is_terminal() {
            return translate();
        }
        let style = ProgressStyle::with_template("translating {wide_bar} {percent}%").expect("the template is valid");
        let bar = ProgressBar::new((STEPS_PER_SOURCE * sources.len()) as u64).with_style(style);
        let steps = &self.options.progress;
        steps.store(0, Ordering::Relaxed);
        let (running, ended) = mpsc::channel::<()>();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                while ended.recv_timeout(Duration::from_millis(50)) == Err(RecvTimeoutError::Timeout) {
                    bar.set_position(steps.load(Ordering::Relaxed) as u64);
                }
                bar.finish_and_clear();
            });
            let _running = running;
            translate()
        })
    }

    /// The port of each source, once their diagnostics have been reported.
    pub fn port_each(&self, sources: &[Source], target: Target) -> Result<Vec<Tree>> {
        self.trees(self.with_progress(sources, || accport::translate_each(sources, target, &self.options, &Disk)))
    }

    /// Reports the translations' diagnostics, and gives their ports.
    pub fn trees(&self, translations: Vec<Translation>) -> Result<Vec<Tree>> {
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
