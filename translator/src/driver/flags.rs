//! gcc's command line, sorted by who needs each flag: the translator, the compiler or the linker.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::{Cache, SystemCc};
use crate::preprocess::{self, MacroOption};

#[derive(Debug, Clone, Default)]
pub struct Flags {
    /// All of them, as they were written.
    pub words: Vec<OsString>,
    /// Where the paths among them start, if that is not the working directory.
    pub(super) directory: Option<PathBuf>,
    /// `-D`, `-U`, `-I`, `-iquote` and `-include`.
    pub preprocess: preprocess::Options,
    /// The same, as they were written.
    pub preprocessor: Vec<OsString>,
    /// Flags that may change the predefined macros or the system's search path.
    pub dialect: Vec<OsString>,
    /// The rest of what the compiler takes, such as `-O2` and `-Wall`.
    pub compiler: Vec<OsString>,
    /// `-MD` and its relatives.
    pub dependencies: Vec<OsString>,
    /// In the order in which they are linked.
    pub operands: Vec<Operand>,
    pub output: Option<PathBuf>,
    pub stage: Stage,
    /// `-Minfo` was given.
    pub wants_remarks: bool,
    /// `-gpu=managed` or a flag like it was given.
    pub wants_managed: bool,
    /// Other compilers' flags that have no effect here.
    pub ignored: Vec<String>,
    /// `-x c` is in force.
    reads_c: bool,
}

#[derive(Debug, Clone)]
pub enum Operand {
    C(PathBuf),
    Assembly(PathBuf),
    /// An object, a library or a flag.
    Linker(OsString),
}

/// Where compilation stops. The earliest stage that is named wins.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Preprocess,
    Syntax,
    Assembly,
    Object,
    #[default]
    Program,
}

/// Flags whose value is joined to them, or is the next word.
const WITH_VALUE: &[&str] = &[
    "-D",
    "-U",
    "-I",
    "-L",
    "-l",
    "-o",
    "-x",
    "-iquote",
    "-include",
    "-imacros",
    "-isystem",
    "-idirafter",
    "-MF",
    "-MT",
    "-MQ",
];
/// Flags that need the next word, and that we only pass on.
const PAIRS: &[&str] = &["-Xlinker", "-z", "-u", "-T", "-Xassembler", "-isysroot", "--sysroot", "--param", "-B", "-tp"];
const LINKER: &[&str] = &["-shared", "-static", "-rdynamic", "-pie", "-no-pie", "-s", "-nostdlib", "-nostartfiles"];
/// The beginnings of NVIDIA's and Cray's flags. All of NVIDIA's `-M` flags but `-Minfo` are among them too.
const VENDOR: &[&str] = &[
    "-tp=",
    "-cuda",
    "-K",
    "-noacc",
    "-static-nvidia",
    "-Bstatic_pgi",
    "-nomp",
    "-hacc",
    "-acc",
    "-nofma",
    "-traceback",
];

impl Flags {
    pub fn parse(words: impl IntoIterator<Item = impl Into<OsString>>) -> Result<Self> {
        let mut flags = Flags::default();
        flags.extend(words)?;
        Ok(flags)
    }

    pub fn extend(&mut self, words: impl IntoIterator<Item = impl Into<OsString>>) -> Result<()> {
        let mut words: VecDeque<OsString> = words.into_iter().map(Into::into).collect();
        while let Some(word) = words.pop_front() {
            self.take(word, &mut words)?;
        }
        Ok(())
    }

    /// With `-O2`, unless they name another level.
    pub fn optimised(mut self) -> Self {
        self.compiler.insert(0, "-O2".into());
        self
    }

    /// Takes in one flag or operand, and its value from `rest` if it has one.
    pub fn take(&mut self, word: OsString, rest: &mut VecDeque<OsString>) -> Result<()> {
        let text = word.to_string_lossy().into_owned();
        let has_value = WITH_VALUE.iter().chain(PAIRS).any(|name| *name == text);
        self.words.extend([word.clone()].into_iter().chain(rest.front().filter(|_| has_value).cloned()));
        let mut next = || rest.pop_front().with_context(|| format!("`{text}` needs a value"));
        if let Some(&name) = WITH_VALUE.iter().find(|name| text.starts_with(**name)) {
            let joined = OsStr::from_bytes(&word.as_bytes()[name.len()..]);
            self.take_value(name, if joined.is_empty() { next()? } else { joined.into() })?;
        } else if PAIRS.contains(&text.as_str()) {
            self.take_pair(&text, next()?);
        } else if text.starts_with("-Wp,-D") || text.starts_with("-Wp,-U") || text.starts_with("-Wp,-I") {
            self.words.pop();
            text.split(',').skip(1).collect::<Vec<_>>().into_iter().rev().for_each(|flag| rest.push_front(flag.into()));
        } else if text.starts_with('-') && text != "-" {
            self.take_switch(&text, word);
        } else {
            let word = OsString::from(self.locate(word.as_ref()));
            self.operands.push(match Path::new(&word).extension().and_then(OsStr::to_str) {
                _ if self.reads_c || text == "-" => Operand::C(word.into()),
                Some("c" | "i" | "cpp" | "cc" | "cxx" | "C") => Operand::C(word.into()),
                Some("s" | "S") => Operand::Assembly(word.into()),
                _ => Operand::Linker(word),
            });
        }
        Ok(())
    }

    /// The translator's options under these flags, with the macros and the search path of the system's compiler.
    pub fn options(&self, cc: &SystemCc, cache: &Cache) -> Result<crate::Options> {
        let (predefined, system_dirs) = cc.environment(&self.dialect, cache)?;
        let working_directory = std::env::current_dir().context("cannot find the working directory")?;
        Ok(crate::Options {
            preprocess: preprocess::Options { predefined, system_dirs, ..self.preprocess.clone() },
            dialect_flags: self.dialect.iter().map(|flag| flag.to_string_lossy().into_owned()).collect(),
            link_flags: self.link_flags()?,
            working_directory,
            ..crate::Options::default()
        })
    }

    /// For a port's build file, which links in another folder.
    pub fn link_flags(&self) -> Result<Vec<String>> {
        let anchored = |flag: &OsString| {
            let text = flag.to_string_lossy();
            Ok(match text.strip_prefix("-L") {
                Some(folder) => format!("-L{}", std::path::absolute(folder)?.display()),
                None if Path::new(flag).is_file() => std::path::absolute(flag)?.display().to_string(),
                None => text.into_owned(),
            })
        };
        self.linker_operands().map(anchored).collect()
    }

    pub fn c_files(&self) -> impl Iterator<Item = &Path> {
        self.operands.iter().filter_map(|operand| if let Operand::C(path) = operand { Some(&**path) } else { None })
    }

    /// What `source` is compiled into, with gcc's defaults.
    pub fn output_for(&self, source: &Path) -> PathBuf {
        let beside = |extension| Path::new(source.file_name().unwrap_or_default()).with_extension(extension);
        self.output.clone().unwrap_or_else(|| match self.stage {
            Stage::Program => "a.out".into(),
            Stage::Assembly => beside("s"),
            Stage::Object | Stage::Syntax | Stage::Preprocess => beside("o"),
        })
    }

    pub(super) fn in_directory(directory: PathBuf) -> Self {
        Flags { directory: Some(directory), ..Flags::default() }
    }

    /// One name for each file: from the working directory if it lies there or was relative, and otherwise absolute.
    pub(super) fn locate(&self, path: &Path) -> PathBuf {
        let (Some(directory), Ok(here)) = (&self.directory, std::env::current_dir()) else { return path.into() };
        let joined = here.join(directory).join(path);
        // A source that is a link finds its headers beside the link.
        let beside = || Some(joined.parent()?.canonicalize().ok()?.join(joined.file_name()?));
        let absolute = beside().or_else(|| joined.canonicalize().ok()).unwrap_or(joined);
        let relative =
            pathdiff::diff_paths(&absolute, &here).filter(|_| path.is_relative() || absolute.starts_with(&here));
        relative.map_or(absolute, |path| if path.as_os_str().is_empty() { ".".into() } else { path })
    }

    /// For a program that runs at once, and must find the libraries that it was linked with.
    pub(super) fn linker_operands_with_run_paths(&self) -> Result<Vec<OsString>> {
        let mut operands = Vec::new();
        for word in self.linker_operands() {
            operands.push(word.clone());
            if let Some(folder) = word.as_bytes().strip_prefix(b"-L") {
                let folder = std::path::absolute(OsStr::from_bytes(folder))?;
                operands.extend(["-Wl,-rpath".into(), "-Xlinker".into(), folder.into()]);
            }
        }
        Ok(operands)
    }

    pub fn linker_operands(&self) -> impl Iterator<Item = &OsString> {
        self.operands.iter().filter_map(|operand| match operand {
            Operand::Linker(word) => Some(word),
            Operand::C(_) | Operand::Assembly(_) => None,
        })
    }

    fn take_value(&mut self, name: &str, value: OsString) -> Result<()> {
        let value = match name {
            "-I" | "-iquote" | "-isystem" | "-idirafter" | "-L" | "-o" => self.locate(value.as_ref()).into(),
            // These are looked for on the search path too.
            "-include" | "-imacros" => {
                Some(self.locate(value.as_ref())).filter(|it| it.exists()).map_or(value, Into::into)
            }
            _ => value,
        };
        let joined = OsString::from_iter([name.as_ref(), value.as_os_str()]);
        let text = value.to_string_lossy().into_owned();
        if ["-D", "-U", "-I", "-iquote", "-include", "-imacros"].contains(&name) {
            self.preprocessor.push(joined.clone());
        }
        match name {
            "-D" => self.preprocess.macros.push(MacroOption::Define(text)),
            "-U" => self.preprocess.macros.push(MacroOption::Undefine(text)),
            "-I" => self.preprocess.include_dirs.push(value.into()),
            "-iquote" => self.preprocess.quote_dirs.push(value.into()),
            "-include" | "-imacros" => self.preprocess.forced_includes.push(value.into()),
            "-isystem" | "-idirafter" => {
                self.dialect.push(OsString::from_iter([name.as_ref(), std::path::absolute(value)?.as_os_str()]));
            }
            "-L" | "-l" => self.operands.push(Operand::Linker(joined)),
            "-o" => self.output = Some(value.into()),
            "-x" if text == "c" || text == "none" => self.reads_c = text == "c",
            // Intel's -xHost and the like.
            "-x" if text.starts_with(char::is_uppercase) => self.ignored.push(format!("-x{text}")),
            "-x" => bail!("accport compiles C, not `-x {text}`"),
            _ => self.dependencies.push(joined),
        }
        Ok(())
    }

    fn take_pair(&mut self, name: &str, value: OsString) {
        match name {
            "-tp" => self.ignored.push(format!("{name} {}", value.display())),
            "-Xlinker" | "-z" | "-u" | "-T" => self.operands.extend([name.into(), value].map(Operand::Linker)),
            "-isysroot" | "--sysroot" => self.dialect.extend([name.into(), value]),
            _ => self.compiler.extend([name.into(), value]),
        }
    }

    fn take_switch(&mut self, text: &str, word: OsString) {
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| text.starts_with(prefix));
        let name = text.split(['=', ':']).next().unwrap_or(text);
        match name {
            "-E" => self.stage = Stage::Preprocess,
            "-fsyntax-only" => self.stage = self.stage.min(Stage::Syntax),
            "-S" => self.stage = self.stage.min(Stage::Assembly),
            "-c" => self.stage = self.stage.min(Stage::Object),
            "-M" | "-MM" => {
                self.stage = Stage::Preprocess;
                self.dependencies.push(word);
            }
            "-MD" | "-MMD" | "-MP" | "-MG" => self.dependencies.push(word),
            "-Minfo" => self.wants_remarks = true,
            "-ta" | "-gpu" if text.split(['=', ':', ',']).any(|part| matches!(part, "managed" | "unified")) => {
                self.wants_managed = true;
            }
            "-acc" | "-ta" | "-gpu" => {}
            "-fast" | "-fastsse" => self.compiler.push("-O3".into()),
            "-gopt" => self.compiler.push("-g".into()),
            "-mp" => self.dialect.push("-fopenmp".into()),
            "-c89" | "-c99" | "-c11" | "-c17" => self.dialect.push(format!("-std=gnu{}", &name[2..]).into()),
            _ if starts(&["-fopenacc", "-foffload"]) => {}
            _ if starts(&["-M"]) || starts(VENDOR) => self.ignored.push(text.into()),
            _ if starts(&["-Wl,", "-static-", "-fuse-ld"]) || LINKER.contains(&name) => {
                self.operands.push(Operand::Linker(word));
            }
            _ if starts(&["-f", "-m", "-std=", "-ansi", "-pthread", "-nostdinc", "--sysroot="]) => {
                self.dialect.push(word);
            }
            _ => self.compiler.push(word),
        }
    }
}
