//! `suitecut why`: a test's fate, or the tests that run a line.

mod args;
mod line;
mod test;

use anyhow::Result;

pub(crate) use self::args::Args;
use crate::console::Console;
use crate::exit::Exit;
use crate::input;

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
