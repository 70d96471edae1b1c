//! `suitecut import`: coverage files into a store.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use suitecut_core::formats;
use suitecut_core::model::Criteria;
use suitecut_core::progress::Progress;
use suitecut_core::store::StoreWriter;

use super::show;
use crate::console::Console;
use crate::exit::Exit;
use crate::input::{self, ReadArgs};
use crate::words::quoted;

const EXAMPLES: &str = "\
Formats, recognised by content and gzipped or not:
  coverage   gcda, gcov, gcov-json, lcov, llvm-json, coverage-py, coverage-py-json, go, jacoco, cobertura,
             istanbul, purecov, matrix
  calls      uftrace, gdb
  others     junit (outcomes and times), table (CSV of requirements, coverage bins or times)

Examples:
  suitecut import coverage/                         a file or a folder for each test
  suitecut import .coverage junit.xml               with outcomes and times
  suitecut import .suitecut/suite.db trace.csv      add requirements to a store
  suitecut import ci/ --map /builds/app=. -o ci.db  recorded on another machine";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Coverage files and folders, reports and tables, and at most one store to add them to
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    /// The store to write [default: .suitecut/suite.db]
    #[arg(short, long, value_name = "STORE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    read: ReadArgs,
}

#[derive(Serialize)]
struct Json<'a> {
    store: &'a Path,
    tests: usize,
    criteria: Criteria,
}

pub(crate) fn run(args: Args, console: &Console) -> Result<Exit> {
    let project = input::project()?;
    let mut options = args.read.options(&project);
    options.snapshot = Some(suitecut_core::ecosystem::languages());
    console.defer_interrupt();
    let writer = StoreWriter::create(&args.output.clone().unwrap_or_else(|| project.default_store()))?;
    console.start("Finding the files", None);
    formats::import(&args.inputs, &options, &writer, console)?;
    console.check()?;
    console.start("Writing the store", None);
    let store = writer.finish()?;

    if console.wants_json() {
        console.print_json(&Json { store: store.path(), tests: store.tests().len(), criteria: store.criteria() })?;
        return Ok(Exit::Done);
    }
    let mut summary = console.summary();
    show::describe(&store, &mut summary)?;
    let path = store.path().strip_prefix(&project.root).unwrap_or(store.path()).to_string_lossy();
    summary.gap().line(format!("Written to {path}."));
    let operand = args.output.map(|_| format!(" {}", quoted(&store.path().to_string_lossy()))).unwrap_or_default();
    if store.criteria().is_empty() {
        summary.next("suitecut import COVERAGE REPORTS", "outcomes and times count beside coverage");
    } else {
        summary.next(format!("suitecut redundant{operand}"), "the tests that repeat another");
        summary.next(format!("suitecut minimize{operand}"), "the cheapest suite with the same coverage");
    }
    console.print(&summary)?;
    Ok(Exit::Done)
}
