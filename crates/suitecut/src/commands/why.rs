//! `suitecut why`: a test's fate, or the tests that run a line.

mod line;
mod test;

use anyhow::{Result, bail};
use suitecut_core::store::Store;
use suitecut_core::text;

use super::select::{BaseArgs, StoreArgs};
use crate::console::Console;
use crate::exit::Exit;
use crate::input;

const EXAMPLES: &str = "\
Examples:
  suitecut why parse_empty                  why it is kept, dropped or selected
  suitecut why parse_empty --since main     the same, for the change since a revision
  suitecut why src/parse.c:120              the tests that run this line";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A test's name, or a line of a source file as it is now
    #[arg(value_name = "TEST|FILE:LINE")]
    subject: String,
    #[command(flatten)]
    store: StoreArgs,
    #[command(flatten)]
    base: BaseArgs,
}

pub(crate) fn run(args: Args, console: &Console) -> Result<Exit> {
    let project = input::project()?;
    let store = args.store.open(&project)?;
    let place = args.subject.rsplit_once(':').and_then(|(file, line)| Some((file, line.trim().parse().ok()?)));
    match place.filter(|_| store.find(&args.subject).is_none()) {
        Some((file, number)) => line::explain(&args, &project, &store, file, number, console)?,
        None => test::explain(&args, &project, &store, console)?,
    }
    Ok(Exit::Done)
}

fn unknown_test<T>(store: &Store, name: &str) -> Result<T> {
    let names = || store.tests().iter().map(|test| test.name.as_str());
    let meant = text::closest(name, names()).or_else(|| names().find(|it| it.contains(name)));
    let hint = meant.map(|meant| format!("Did you mean `{meant}`? ")).unwrap_or_default();
    bail!("there is no test `{name}`\n{hint}`suitecut show --all` lists the tests; for a line, write FILE:LINE.")
}
