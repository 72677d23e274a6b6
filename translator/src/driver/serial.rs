//! Builds the parts of `accport verify` that are plain C: the checks, and the program without its directives.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::cache::{Cache, Key};
use super::output::write_files;
use super::{Backend, Builder, Flags, SystemCc, run_aside, runtime};
use crate::Source;
use crate::tree::STDIN;
use crate::verify::{HEADER, PROBES, Probes, SERIAL};

pub struct Harness<'a> {
    cc: &'a SystemCc,
    cache: &'a Cache,
    key: Key,
    folder: PathBuf,
}

impl<'a> Harness<'a> {
    pub fn new(probes: &Probes, cc: &'a SystemCc, cache: &'a Cache) -> Result<Self> {
        let files = probes.files();
        let key = files.iter().fold(Key::new("checks").stamp(cc.path()), |key, (_, text)| key.bytes(text));
        let folder = cache.entry(&key, |folder| write_files(folder, files))?;
        Ok(Harness { cc, cache, key, folder })
    }

    /// What each checked file is compiled with.
    pub fn compiler_flags(&self) -> [PathBuf; 2] {
        ["-include".into(), self.folder.join(HEADER)]
    }

    /// What the checked port is linked with.
    pub fn probes_object(&self) -> Result<PathBuf> {
        self.object(PROBES)
    }

    /// Builds the sources as they are, each with its flags. The compiler ignores their directives.
    pub fn build_serial(&self, sources: &[Source], flags: &[Flags], link_flags: &Flags, program: &Path) -> Result<()> {
        let compile = |(index, (source, flags)): (usize, (&Source, &Flags))| {
            let object = program.with_extension(format!("{index}.o"));
            let flags = flags.clone().optimised();
            let mut command = Builder::new(Backend::Wgpu, true, &flags, self.cc, self.cache)?.original_command()?;
            let mut path = source.path.clone();
            if path == Path::new(STDIN) {
                path = object.with_extension("c");
                fs::write(&path, &source.bytes)?;
                command.arg("-iquote.");
            }
            run_aside(command.args(["-w", "-ffp-contract=off", "-c", "-x", "c"]).arg(path).arg("-o").arg(&object))?;
            Ok(object)
        };
        let link = || {
            let objects: Vec<_> = sources.par_iter().zip(flags).enumerate().map(compile).collect::<Result<_>>()?;
            let mut command = self.cc.command();
            command.args(&link_flags.dialect).args(objects).arg(self.object(SERIAL)?);
            run_aside(command.args(link_flags.linker_operands_with_run_paths()?).args(["-lm", "-o"]).arg(program))
        };
        link().context("cannot build the program as serial C")
    }

    fn object(&self, name: &str) -> Result<PathBuf> {
        let compile = |folder: &Path| {
            fs::create_dir(folder)?;
            let mut command = self.cc.command();
            command.args(["-O2", "-w", "-fPIC", "-c", "-isystem"]).arg(runtime::include_folder(self.cache)?);
            run_aside(command.arg(self.folder.join(name)).arg("-o").arg(folder.join("checks.o")))
        };
        Ok(self.cache.entry(&self.key.for_kind("object").bytes(name), compile)?.join("checks.o"))
    }
}
