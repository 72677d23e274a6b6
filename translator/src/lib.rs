//! Translates OpenACC C to SYCL 2020, or to Rust with WGSL kernels.
//!
//! [`check`] and [`translate`] take sources and options, and return diagnostics, plans and the port's files. They read
//! headers through a [`FileReader`] and do no other I/O. [`driver`] is the one module that touches the machine: it
//! finds compilers, and writes and builds ports.
//!
//! ```no_run
//! use accport::driver::{Cache, Disk, Flags, SystemCc};
//! use accport::{Source, Target};
//!
//! # fn main() -> anyhow::Result<()> {
//! let options = Flags::default().options(&SystemCc::find()?, &Cache::open()?)?;
//! let source = Source { path: "saxpy.c".into(), bytes: std::fs::read("saxpy.c")? };
//! let translation = accport::translate(vec![source], Target::Sycl, &options, &Disk);
//! for path in translation.tree.iter().flat_map(|tree| tree.files.keys()) {
//!     println!("{}", path.display());
//! }
//! # Ok(())
//! # }
//! ```

pub mod analysis;
mod cuda;
pub mod data_flow;
pub mod diagnostic;
pub mod driver;
pub mod emit;
pub mod link;
pub mod messages;
pub mod parse;
pub mod plan;
pub mod preprocess;
pub mod program;
pub mod report;
pub mod schedule;
pub mod source;
pub mod tree;
pub mod verify;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use diagnostic::Diagnostic;
use plan::Plan;
pub use preprocess::FileReader;
use program::Unit;
use report::Report;
use tree::Tree;
use verify::Probes;

/// A C file to translate.
#[derive(Debug, Clone)]
pub struct Source {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub preprocess: preprocess::Options,
    pub schedule: schedule::Options,
    /// Declarations for the names in a bare loop, such as `float *table`.
    pub assumptions: Vec<String>,
    /// The absolute folder from which relative paths start.
    pub working_directory: PathBuf,
    /// Flags that change the C dialect, such as `-std=c99`, for the port's build file.
    pub dialect_flags: Vec<String>,
    /// `-L` and `-l` flags, for the port's build file.
    pub link_flags: Vec<String>,
    /// Where the sources' flags differ: the `preprocess` and `dialect_flags` of each, by its path.
    pub per_source: BTreeMap<PathBuf, Options>,
    /// The executables. If none is given, each file with `main` makes one with all the files that have none.
    pub programs: Vec<Program>,
    /// Whether a port comes with its report.
    pub reports: bool,
    /// Goes up by [`STEPS_PER_SOURCE`] for each source, for another thread to show.
    pub progress: Arc<AtomicUsize>,
}

/// A source is parsed, and then planned.
pub const STEPS_PER_SOURCE: usize = 2;

/// An executable of a project.
#[derive(Debug, Clone)]
pub struct Program {
    pub name: PathBuf,
    pub sources: Vec<PathBuf>,
    pub link_flags: Vec<String>,
}

impl Options {
    fn of(&self, source: &Path) -> &Options {
        self.per_source.get(source).unwrap_or(self)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Target {
    /// SYCL 2020 in the user's own text, with a support header and a CMake project.
    Sycl,
    /// A Cargo crate with WGSL kernels.
    Rust,
    /// C that holds its WGSL kernels and calls the runtime's C interface.
    HostC,
}

#[derive(Debug)]
pub struct Translation {
    /// In source order, without duplicates.
    pub diagnostics: Vec<Diagnostic>,
    /// One for each source.
    pub plans: Vec<Plan>,
    /// The port, if one was asked for and there is no error.
    pub tree: Option<Tree>,
    /// Its page is among the port's files.
    pub report: Option<Report>,
}

/// Analyses and schedules the sources, and prints nothing.
pub fn check(sources: Vec<Source>, options: &Options, reader: &dyn FileReader) -> Translation {
    workers(sources.len()).install(|| finish(plan_sources(sources, options, reader), None, options))
}

/// Ports the sources, which together make one program or library.
pub fn translate(sources: Vec<Source>, target: Target, options: &Options, reader: &dyn FileReader) -> Translation {
    workers(sources.len()).install(|| finish(plan_sources(sources, options, reader), Some(target), options))
}

/// As [`translate`], but each source gets a tree of its own. Their versions of a header then need not agree.
pub fn translate_each(
    sources: &[Source],
    target: Target,
    options: &Options,
    reader: &dyn FileReader,
) -> Vec<Translation> {
    workers(sources.len())
        .install(|| finish_each(plan_sources(sources.to_vec(), options, reader), Some(target), options))
}

/// As [`translate_each`], with the checks of `accport verify` around each region. With no target it prints nothing.
pub fn translate_checked(
    sources: &[Source],
    target: Option<Target>,
    options: &Options,
    reader: &dyn FileReader,
) -> (Vec<Translation>, Probes) {
    workers(sources.len()).install(|| {
        let (mut planned, mut probes) = (plan_sources(sources.to_vec(), options, reader), Probes::default());
        planned.iter_mut().for_each(|((unit, plan), _)| probes.add(unit, plan));
        (finish_each(planned, target, options), probes)
    })
}

/// Every stage recurses on the syntax tree, so they run on threads with deep stacks.
fn workers(file_count: usize) -> ThreadPool {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let builder = ThreadPoolBuilder::new().num_threads(file_count.clamp(1, cores)).stack_size(256 << 20);
    builder.build().expect("the system can start threads")
}

/// A source's unit and plan, and what was found on the way.
type Planned = ((Unit, Plan), Vec<Diagnostic>);

fn plan_sources(sources: Vec<Source>, options: &Options, reader: &dyn FileReader) -> Vec<Planned> {
    let parse = |Source { path, bytes }| {
        let mut diagnostics = Vec::new();
        let unit =
            parse::parse(&path, bytes, &options.of(&path).preprocess, &options.assumptions, reader, &mut diagnostics);
        options.progress.fetch_add(1, Ordering::Relaxed);
        (unit, diagnostics)
    };
    let (mut units, mut diagnostics): (Vec<_>, Vec<_>) = sources.into_par_iter().map(parse).unzip();
    link::link(&mut units, &mut diagnostics);
    let plan = |(mut unit, mut diagnostics)| {
        messages::lower(&mut unit);
        let plan = schedule::plan(&unit, options.schedule, &mut diagnostics);
        diagnostics.extend(cuda::report(&unit));
        if !diagnostic::has_errors(&diagnostics) && !options.schedule.managed {
            diagnostics.extend(data_flow::check(&unit, &plan));
        }
        options.progress.fetch_add(1, Ordering::Relaxed);
        ((unit, plan), diagnostics)
    };
    units.into_par_iter().zip(diagnostics).map(plan).collect()
}

fn finish_each(planned: Vec<Planned>, target: Option<Target>, options: &Options) -> Vec<Translation> {
    let port = |planned: Planned| {
        let ((unit, _), _) = &planned;
        let options = options.of(&unit.text.files()[0].path);
        finish(vec![planned], target, options)
    };
    planned.into_par_iter().map(port).collect()
}

fn finish(planned: Vec<Planned>, target: Option<Target>, options: &Options) -> Translation {
    let (planned, diagnostics): (Vec<_>, Vec<_>) = planned.into_iter().unzip();
    let mut diagnostics = diagnostics.concat();
    let mut tree = target
        .filter(|_| !diagnostic::has_errors(&diagnostics))
        .map(|target| tree::assemble(&planned, target, options, &mut diagnostics))
        .filter(|_| !diagnostic::has_errors(&diagnostics));
    diagnostic::sort(&mut diagnostics);
    let report = tree.as_mut().zip(target).filter(|_| options.reports).map(|(tree, target)| {
        let report = Report::new(&planned, tree, target, &diagnostics);
        tree.add(report::PAGE, report.page(), tree::Origin::Generated);
        report
    });
    Translation { diagnostics, plans: planned.into_iter().map(|(_, plan)| plan).collect(), tree, report }
}
