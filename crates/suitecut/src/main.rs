//! The `suitecut` command: arguments in, text or JSON out. The work is done in `suitecut-core`.

mod cli;
mod commands;
mod console;
mod goal;
mod input;
mod loss;
mod report;
mod summary;
mod versions;
mod words;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};
use suitecut_core::ErrorKind;

use crate::cli::Cli;
use crate::console::Console;

/// The cases that scripts tell apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exit {
    Done = 0,
    /// A requested check, or a test that was run, failed.
    CheckFailed = 1,
    BadInput = 2,
    Incomplete = 3,
    Interrupted = 130,
}

impl Exit {
    fn of(error: &anyhow::Error) -> Self {
        match error.downcast_ref().map(suitecut_core::Error::kind) {
            Some(ErrorKind::Incomplete) => Self::Incomplete,
            Some(ErrorKind::Interrupted) => Self::Interrupted,
            _ => Self::BadInput,
        }
    }
}

fn main() -> ExitCode {
    let arguments = Cli::command().get_matches();
    let cli = Cli::from_arg_matches(&arguments).unwrap_or_else(|error| error.exit());
    let console = Console::new(cli.display);
    let ready = console.watch_signals().and_then(|()| input::refuse_to_overwrite(&arguments));
    let exit = ready.and_then(|()| cli.command.run(&console)).unwrap_or_else(|error| {
        console.error(&error);
        Exit::of(&error)
    });
    ExitCode::from(exit as u8)
}
