//! `suitecut compare`.

use crate::Exit;
use crate::console::Console;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(_: Args, _: &Console) -> anyhow::Result<Exit> {
    anyhow::bail!("`compare` is not available yet")
}
