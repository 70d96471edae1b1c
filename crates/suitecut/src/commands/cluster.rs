//! `suitecut cluster`.

use crate::Exit;
use crate::console::Console;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(_: Args, _: &Console) -> anyhow::Result<Exit> {
    anyhow::bail!("`cluster` is not available yet")
}
