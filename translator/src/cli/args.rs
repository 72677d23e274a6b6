//! The command line. clap reads accport's own options, and [`Flags`] reads the gcc-style ones among them.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;

use accport::driver::{Backend, Flags};
use clap::error::ErrorKind;
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};
use clap_complete::Shell;

/// What the commands other than `cc` take of gcc's flags.
const COMPILER_FLAGS: &[&str] =
    &["-I", "-D", "-U", "-std=", "-L", "-l", "-O", "-include", "-iquote", "-isystem", "-fopenmp", "-pthread"];

macro_rules! with_compiler_flags {
    ($examples:literal) => {
        concat!(
            "Compiler flags, as in gcc and in any position:\n",
            "  -I DIR  -D NAME[=VALUE]  -U NAME  -std=STANDARD  -L DIR  -l LIBRARY\n",
            "  -include FILE  -iquote DIR  -isystem DIR  -OLEVEL  -fopenmp  -pthread\n\n",
            "Examples:\n",
            $examples
        )
    };
}

/// Ports OpenACC C to SYCL 2020, or to Rust with WGSL kernels on wgpu
#[derive(Parser)]
#[command(
    version,
    after_help = "\
Examples:
  accport run saxpy.c                       Run on a GPU, or on the CPU through lavapipe
  accport check --remarks saxpy.c           See how each loop is mapped
  accport translate --to sycl saxpy.c       Print the SYCL port
  accport translate --to rust *.c -o port   Write a Cargo crate
  accport verify saxpy.c                    Compare the device's results with serial C's
  make CC=\"accport cc\"                      Build with an existing makefile

Exit status: 0 with no errors, 1 for errors in the input or a failed verify, 2 for bad usage."
)]
#[command(name = "accport")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write the port
    #[command(after_help = with_compiler_flags!("  accport translate --to sycl saxpy.c > saxpy.cpp
  accport translate --to sycl -I include src/*.c -o port
  accport translate --to rust -p compile_commands.json -o port
  accport translate --to sycl --assume 'float *table' - < loop.c"))]
    Translate(Translate),
    /// Report on the directives, and write nothing
    #[command(after_help = with_compiler_flags!("  accport check --remarks solver.c
  accport check --fix solver.c
  accport check --format sarif --deny warnings src/*.c > accport.sarif"))]
    Check(Check),
    /// Build a program and run it
    #[command(after_help = with_compiler_flags!("  accport run -DN=4096 jacobi.c -- 100
  ACCPORT_PROFILE=1 accport run --backend sycl main.c solver.c"))]
    Run(Run),
    /// Compare the device with serial C: region by region, and then the whole program's output and files
    #[command(after_help = with_compiler_flags!("  accport verify jacobi.c -- 100
  accport verify --backend sycl -p compile_commands.json --copy data
  accport verify --port port/build/jacobi --rtol 1e-6 jacobi.c"))]
    Verify(Verify),
    /// Compile and link as gcc does, to objects and stand-alone programs
    #[command(
        override_usage = "accport cc [OPTIONS] <GCC-STYLE-ARGUMENTS>...",
        after_help = "\
Any other argument means what it does to gcc. NVIDIA's -acc, -fast, -mp, -ta= and -gpu= are
accepted, and -Minfo prints the remarks.

Examples:
  accport cc -O2 jacobi.c -o jacobi
  accport cc --backend sycl -c solver.c
  make CC=\"accport cc\""
    )]
    Cc(Cc),
    /// Print a diagnostic's page, or list the codes
    Explain {
        /// The name in brackets after `error` or `warning`
        code: Option<String>,
    },
    /// List the devices and toolchains found, and what is missing
    Devices,
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  accport completions bash > ~/.local/share/bash-completion/completions/accport")]
    Completions { shell: Shell },
}

#[derive(Args)]
pub struct Translate {
    /// The language of the port
    #[arg(long)]
    pub to: Language,
    #[command(flatten)]
    pub inputs: Inputs,
    /// The folder for the port. Without it, one SYCL file goes to standard output
    #[arg(short, long, value_name = "DIR")]
    pub output: Option<PathBuf>,
    /// Overwrite files in DIR that were edited, or that accport did not write
    #[arg(long, requires = "output")]
    pub force: bool,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    pub inputs: Inputs,
    /// `human` goes to standard error, the others to standard output
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Apply the safe fixes to the files, and check again
    #[arg(long)]
    pub fix: bool,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Run {
    /// What runs the kernels
    #[arg(long, value_enum, default_value_t)]
    pub backend: Backend,
    #[command(flatten)]
    pub inputs: Inputs,
    /// The program's arguments
    #[arg(last = true, value_name = "ARGS")]
    pub arguments: Vec<OsString>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Verify {
    /// What runs the kernels
    #[arg(long, value_enum, default_value_t)]
    pub backend: Backend,
    #[command(flatten)]
    pub inputs: Inputs,
    /// Compare this program, a port that you have built, with the serial build of the inputs
    #[arg(long, value_name = "EXE", conflicts_with_all = ["backend", "every_run"])]
    pub port: Option<PathBuf>,
    /// The relative tolerance for floating-point numbers, in place of the automatic ones
    #[arg(long, value_name = "NUMBER", value_parser = tolerance)]
    pub rtol: Option<f64>,
    /// The absolute tolerance, likewise
    #[arg(long, value_name = "NUMBER", value_parser = tolerance)]
    pub atol: Option<f64>,
    /// Check every run of a region, not only the first 64 and each power of two
    #[arg(long)]
    pub every_run: bool,
    /// A file or folder that the program reads, to copy into its scratch folder
    #[arg(long, value_name = "PATH")]
    pub copy: Vec<PathBuf>,
    /// The program's arguments
    #[arg(last = true, value_name = "ARGS")]
    pub arguments: Vec<OsString>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct Inputs {
    /// C files, folders of them, or - for standard input
    #[arg(required_unless_present = "database", value_name = "INPUT")]
    pub paths: Vec<PathBuf>,
    /// A compile_commands.json, or its folder, which gives the files and their flags
    #[arg(short = 'p', value_name = "DATABASE", conflicts_with = "paths")]
    pub database: Option<PathBuf>,
    /// Take only the files of this executable, whose link `accport cc --record` recorded
    #[arg(long, value_name = "NAME", requires = "database")]
    pub target: Option<PathBuf>,
}

#[derive(Args)]
pub struct Cc {
    /// What runs the kernels. Compile and link with the same one
    #[arg(long, value_enum, default_value_t)]
    pub backend: Backend,
    /// Add this command to a compile_commands.json. Give an absolute path if the build changes folder
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// Print the versions of accport and of the C compiler
    #[arg(long)]
    pub version: bool,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
#[command(next_help_heading = "Translation")]
pub struct Common {
    /// How loops map to the device
    #[arg(long, value_enum, default_value_t)]
    pub schedule: Schedule,
    /// Keep the source's order in floating-point loops that declare no reduction, and fuse no multiply-add
    #[arg(long)]
    pub strict_fp: bool,
    /// Take directives at their word, and repair nothing
    #[arg(long)]
    pub trust_directives: bool,
    /// Port a program that was written for unified memory
    #[arg(long)]
    pub managed: bool,
    /// Declare a name that a bare loop uses, as in 'float *table'
    #[arg(long, value_name = "DECLARATION")]
    pub assume: Vec<String>,
    /// Tell each loop's mapping and each implicit transfer
    #[arg(long)]
    pub remarks: bool,
    /// Make warnings errors
    #[arg(long, value_name = "LEVEL")]
    pub deny: Option<Deny>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Language {
    Sycl,
    Rust,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Human,
    Short,
    Json,
    Sarif,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Schedule {
    /// The fastest mapping
    #[default]
    Tuned,
    /// A work-item per parallel iteration, and other loops serial
    Direct,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Deny {
    Warnings,
}

/// Exits with status 2 on bad usage.
pub fn parse() -> (Command, Flags) {
    let mut words: VecDeque<_> = std::env::args_os().collect();
    let mut own: Vec<_> = words.drain(..words.len().min(2)).collect();
    let mut flags = Flags::default();
    let cli = Cli::command();
    if let Some(command) = own.get(1).and_then(|name| cli.find_subcommand(name)).cloned() {
        let name = command.get_name();
        if name == "cc" {
            words = expand_response_files(words);
        }
        while let Some(word) = words.pop_front() {
            let text = word.to_string_lossy();
            let long = text.strip_prefix("--").map(|option| option.split('=').next());
            let option = long.and_then(|long| command.get_arguments().find(|option| option.get_long() == long));
            let is_compiler_flag = match name {
                "cc" => option.is_none() && text != "--help" && text != "-h",
                "explain" | "devices" | "completions" => false,
                _ => COMPILER_FLAGS.iter().any(|flag| text.starts_with(flag)),
            };
            if is_compiler_flag {
                flags.take(word, &mut words).unwrap_or_else(|error| bad_usage(name, error));
            } else {
                let rest = if text == "--" { words.len() } else { 0 };
                let has_value = option.is_some_and(|option| option.get_action().takes_values()) && !text.contains('=');
                own.push(word);
                own.extend(words.drain(..if has_value { words.len().min(1) } else { rest }));
            }
        }
    }
    own.extend(words);
    (Cli::parse_from(own).command, flags)
}

/// Prints the message with the command's usage, and exits with status 2.
pub fn bad_usage(command: &str, message: impl std::fmt::Display) -> ! {
    let mut cli = Cli::command();
    cli.build();
    cli.find_subcommand_mut(command).expect("the command exists").error(ErrorKind::InvalidValue, message).exit()
}

pub fn print_completions(shell: Shell) -> io::Result<()> {
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "accport", &mut script);
    io::stdout().write_all(&script)
}

fn tolerance(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number| (0.0..f64::INFINITY).contains(number)).ok_or("it must be a number, 0 or more")
}

/// As in gcc, `@FILE` stands for the words in the file, or for itself if it cannot be read.
fn expand_response_files(words: VecDeque<OsString>) -> VecDeque<OsString> {
    let read = |word: &OsString| shlex::split(&std::fs::read_to_string(word.to_str()?.strip_prefix('@')?).ok()?);
    let expand = |word| read(&word).map_or_else(|| vec![word], |words| words.into_iter().map(Into::into).collect());
    words.into_iter().flat_map(expand).collect()
}
