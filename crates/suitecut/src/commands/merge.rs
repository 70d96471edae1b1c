//! `suitecut merge`: join the stores of shards into one.

use std::path::PathBuf;

use anyhow::Result;
use suitecut_core::store::Store;
use suitecut_core::{collect, mutate};

use super::collect::result::{Json, describe_run, suggest_analyses};
use crate::console::Console;
use crate::exit::Exit;
use crate::input;

const EXAMPLES: &str = "\
Examples:
  suitecut merge shard-*.db                 into the default store
  suitecut merge shard-*.db -o nightly.db

Exit code 3 means that a shard is missing. Shards of different builds or test lists are refused.";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// All the shards of one run, or whole stores that share no test
    #[arg(value_name = "STORE", required = true)]
    stores: Vec<PathBuf>,
    /// The store to write [default: .suitecut/suite.db]
    #[arg(short, long, value_name = "STORE")]
    output: Option<PathBuf>,
}

pub(crate) fn run(args: Args, console: &Console) -> Result<Exit> {
    let project = input::project()?;
    console.defer_interrupt();
    let output = args.output.unwrap_or_else(|| project.default_store());
    if Store::open(&args.stores[0]).and_then(|first| mutate::is_shard(&first)).unwrap_or(false) {
        return super::mutate::present(&mutate::merge(&args.stores, &output, console)?, None, console);
    }

    let store = collect::merge(&args.stores, &output, console)?;
    if console.wants_json() {
        console.print_json(&Json::new(&store, store.tests().len()))?;
    } else {
        let mut summary = console.summary();
        describe_run(&store, &mut summary)?;
        console.print(suggest_analyses(&store, &project, &mut summary))?;
    }
    Ok(Exit::Done)
}
