//! `accport verify`: compares each region with serial C, and then the whole program with the serial build.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use accport::diagnostic::count;
use accport::driver::{Disk, Flags, Harness, Outcome, Trials};
use accport::verify::output::{Comparison, Difference, Expected, is_permutation};
use accport::verify::{Probes, Tolerance};
use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;

use super::args::{Format, Verify};
use super::run::{build, program_name};
use super::session::Session;

/// After this many runs of a region, only each power of two is checked.
const FIRST_RUNS: i64 = 64;

const ADVICE: &str =
    "No checked region differs, so suspect the data clauses: a missing `update`, `copyin`, `copyout` or `wait`.";

pub fn verify(arguments: &Verify, flags: Flags) -> Result<()> {
    let (session, project) = Session::open(&arguments.common, &arguments.inputs, flags)?;
    let target = arguments.port.is_none().then(|| arguments.backend.target());
    let (translations, probes) = session.with_progress(&project.sources, || {
        accport::translate_checked(&project.sources, target, &session.options, &Disk)
    });
    let trees = session.trees(translations)?;
    let harness = Harness::new(&probes, &session.cc, &session.cache)?;
    let port = match &arguments.port {
        Some(port) => port.canonicalize().with_context(|| format!("cannot find {}", port.display()))?,
        None => build(
            &session,
            &project,
            arguments.backend,
            &trees,
            &harness.compiler_flags(),
            &[harness.probes_object()?],
        )?,
    };
    let mut trials = Trials::new(program_name(&project), &arguments.arguments, &arguments.copy)?;
    let serial = trials.file("serial");
    harness.build_serial(&project.sources, &project.source_flags, &project.link_flags()?, &serial)?;

    let tolerance = Tolerance::new(arguments.rtol, arguments.atol);
    let comparison = Comparison { tolerance, has_floats: probes.has_floats() };
    let mut verifier = Verifier { session: &session, probes: &probes, trials: &mut trials, comparison };
    let first_runs = if arguments.every_run { i64::MAX } else { FIRST_RUNS };
    let checked = arguments.port.is_none().then(|| verifier.regions(&port, first_runs)).transpose()?;
    verifier.whole_program(&port, &serial, checked)
}

struct Verifier<'a> {
    session: &'a Session,
    probes: &'a Probes,
    trials: &'a mut Trials,
    comparison: Comparison,
}

impl Verifier<'_> {
    /// Runs the port with its checks on.
    fn regions(&mut self, port: &Path, first_runs: i64) -> Result<Outcome> {
        let Tolerance { float, double, absolute, rounding } = self.comparison.tolerance;
        let (log, settings) =
            (self.trials.file("log"), format!("{first_runs} {float:e} {double:e} {absolute:e} {rounding}"));
        fs::write(&log, "")?;
        let environment = [("ACCPORT_VERIFY_LOG", log.clone().into()), ("ACCPORT_VERIFY_SETTINGS", settings.into())];
        let outcome = self.trials.run(port, &environment)?;

        let findings = self.probes.read_log(&fs::read(log)?.to_str_lossy());
        self.session.report(findings.diagnostics, Format::Human)?;
        let (runs, regions) = (count(findings.runs, "run"), count(self.probes.regions.len(), "region"));
        writeln!(
            io::stdout(),
            "regions: {} of {regions} checked, in {runs}; none differs from serial C",
            findings.checked
        )?;
        Ok(outcome)
    }

    /// The checks wait for the device, which could hide a missing `wait`. So the port runs again without them.
    fn whole_program(&mut self, port: &Path, serial: &Path, checked: Option<Outcome>) -> Result<()> {
        let plain = self.trials.run(serial, &[])?;
        ensure!(
            plain.status.code().is_some(),
            "serial C cannot judge this program: its build ended with {}",
            plain.status
        );
        let ported = self.trials.run(port, &[])?;
        if ported.status != plain.status {
            io::stderr().write_all(&ported.stderr)?;
            bail!("the port ended with {}, and the serial build with {}", ported.status, plain.status);
        }
        let mut serial_runs = [plain.clone(), plain.clone(), plain];
        let mut verdict = self.compare(&ported, &serial_runs);
        if verdict.is_err() {
            for (run, disturbance) in serial_runs[1..].iter_mut().zip(["clock", "rounding"]) {
                *run = self.trials.run(serial, &[("ACCPORT_DISTURB", disturbance.into())])?;
            }
            verdict = self.compare(&ported, &serial_runs);
        }
        // The checks gave the atomic captures their serial order.
        if let Some(checked) = checked.as_ref().filter(|_| self.has_free_order()) {
            verdict = verdict.or_else(|error| self.compare(checked, &serial_runs).map_err(|_| error));
        }
        let timed = match verdict {
            Err(error) if checked.is_some() => bail!("{error}\n  {}", ADVICE),
            verdict => verdict?,
        };
        let mut out = io::stdout();
        let files = count(ported.files.len(), "written file");
        writeln!(out, "program: the exit status, the output and {files} agree with the serial build's")?;
        if timed > 0 {
            writeln!(out, "         what follows the clock was left out, in {}", count(timed, "line"))?;
        }
        if !ported.status.success() {
            writeln!(out, "         both ended with {}", ported.status)?;
        }
        Ok(())
    }

    /// If they agree, how many lines had timings.
    fn compare(&self, port: &Outcome, serial: &[Outcome; 3]) -> Result<usize> {
        let mut timed = self.compare_part("standard output", port, serial, |run| Some(&run.stdout))?;
        // Drivers have their own things to say here, so it only counts if the program uses it.
        if !serial[0].stderr.is_empty() {
            timed += self.compare_part("standard error", port, serial, |run| Some(&run.stderr))?;
        }
        // A file whose name follows the clock has no counterpart.
        let has_timed_names = serial[0].files.keys().ne(serial[1].files.keys());
        for path in BTreeSet::from_iter(port.files.keys().chain(serial[0].files.keys())) {
            if !has_timed_names || serial[..2].iter().all(|run| run.files.contains_key(path)) {
                timed += self
                    .compare_part(&format!("the file {}", path.display()), port, serial, |run| run.files.get(path))?;
            }
        }
        Ok(timed)
    }

    fn compare_part(
        &self,
        name: &str,
        port: &Outcome,
        serial: &[Outcome; 3],
        part: impl Fn(&Outcome) -> Option<&Vec<u8>>,
    ) -> Result<usize> {
        let port = part(port).with_context(|| format!("only the serial build wrote {name}"))?;
        let plain = part(&serial[0]).with_context(|| format!("only the port wrote {name}"))?;
        let [with_skewed_clock, rounded_up] = [1, 2].map(|run| part(&serial[run]).unwrap_or(plain));
        match self.comparison.compare(port, Expected { plain, with_skewed_clock, rounded_up }) {
            Ok(timed) => Ok(timed),
            Err(_) if self.has_free_order() && is_permutation(port, plain) => Ok(0),
            Err(Difference::Byte(offset)) => bail!("{name} differs from the serial build's at byte {offset}"),
            Err(Difference::Line { number, port, serial }) => {
                let [port, serial] =
                    [port, serial].map(|line| line.map_or("has ended".into(), |line| format!("{line:?}")));
                bail!("{name} differs from the serial build's at line {number}\n  port:   {port}\n  serial: {serial}")
            }
        }
    }

    fn has_free_order(&self) -> bool {
        self.probes.regions.iter().any(|probe| probe.order_is_free)
    }
}
