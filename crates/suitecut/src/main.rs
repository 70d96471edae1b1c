//! The `suitecut` command: arguments in, text or JSON out. The work is done in `suitecut-core`.

mod cli;
mod commands;
mod console;
mod exit;
mod goal;
mod input;
mod loss;
mod markup;
mod mutants;
mod report;
mod running;
mod summary;
mod versions;
mod words;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};

use crate::cli::Cli;
use crate::console::Console;
use crate::exit::Exit;

fn main() -> ExitCode {
    if let Some(result) = suitecut_core::ecosystem::stand_in(&std::env::args_os().skip(1).collect::<Vec<_>>()) {
        return ExitCode::from(result.unwrap_or_else(|error| {
            eprintln!("suitecut: {error}");
            Exit::BadInput as u8
        }));
    }
    let arguments = Cli::command().get_matches();
    let cli = Cli::from_arg_matches(&arguments).unwrap_or_else(|error| error.exit());
    let console = Console::new(cli.display);
    let ready = console.watch_signals().and_then(|()| input::refuse_to_overwrite(&arguments));
    let exit = ready.and_then(|()| cli.command.run(Cli::command, &console)).unwrap_or_else(|error| {
        console.error(&error);
        Exit::of(&error)
    });
    ExitCode::from(exit as u8)
}
