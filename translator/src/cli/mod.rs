//! The commands, one file each, and their exit statuses.

mod args;
mod cc;
mod check;
mod devices;
mod explain;
mod project;
mod relink;
mod run;
mod session;
mod translate;
mod verify;

use std::io;
use std::process::ExitCode;

use args::Command;

/// The input has errors, which have been reported.
#[derive(Debug, thiserror::Error)]
#[error("the input has errors")]
struct Rejected;

pub fn main() -> ExitCode {
    let (command, flags) = args::parse();
    let outcome = match command {
        Command::Translate(arguments) => translate::translate(&arguments, flags),
        Command::Check(arguments) => check::check(&arguments, flags),
        Command::Run(arguments) => run::run(&arguments, flags),
        Command::Verify(arguments) => verify::verify(&arguments, flags),
        Command::Cc(arguments) => cc::cc(arguments, &flags),
        Command::Explain { code } => explain::explain(code.as_deref()),
        Command::Devices => devices::devices(),
        Command::Completions { shell } => args::print_completions(shell).map_err(Into::into),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    let reader_left = error.downcast_ref().is_some_and(|error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe);
    if !reader_left && !error.is::<Rejected>() {
        eprintln!("accport: error: {error:#}");
    }
    ExitCode::FAILURE
}
