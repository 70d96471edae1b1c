//! `suitecut run`: run a selection with the project's own command.

mod result;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::ArgGroup;
use suitecut_core::progress::Progress;
use suitecut_core::run::{self, Choice, Recording, RunPlan, junit};
use suitecut_core::store::facts::Shard;

use self::result::RunReport;
use super::select::{BaseArgs, StoreArgs, outputs};
use crate::console::Console;
use crate::exit::Exit;
use crate::input;
use crate::running::{LimitArgs, time_above_zero};

const EXAMPLES: &str = "\
Examples:
  suitecut run --changed                        the tests that your edits can affect
  suitecut run --changed --update               the same, and bring the store up to date
  suitecut run --list smoke.txt --junit out.xml
  suitecut run --changed --shard 2/4            a quarter of them, for one of four CI jobs
  suitecut run --budget 5m                      the likeliest to fail first, for five minutes
  suitecut run --changed --shadow               run everything, and check the selection against it

The exit code is 1 if the project's own command fails, and 3 if a test that was asked for did not run.";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES, group = ArgGroup::new("selection").args(["changed", "list", "test"]))]
#[command(group = ArgGroup::new("base").args(["since", "diff"]).requires("changed").conflicts_with_all(["list", "test"]))]
pub(crate) struct Args {
    /// Run the tests that the changes since the store was made can affect
    #[arg(long)]
    changed: bool,
    /// Also bring the store up to date, as `collect --changed` does
    #[arg(long, requires = "changed", conflicts_with_all = ["list", "test", "shadow", "shard", "budget"])]
    update: bool,
    /// Run the tests in a file, one name a line
    #[arg(long, value_name = "FILE")]
    list: Option<PathBuf>,
    /// Run this test; several run in the order given, as far as the runner allows
    #[arg(long, value_name = "NAME")]
    test: Vec<String>,
    #[command(flatten)]
    base: BaseArgs,
    #[command(flatten)]
    store: StoreArgs,
    /// Run every test, and report the failures that the selection would have missed
    #[arg(long, requires = "selection", conflicts_with = "budget")]
    shadow: bool,
    /// Run only part K of N of the tests, counted from 1; a test's part follows from its name
    #[arg(long, value_name = "K/N", conflicts_with = "shadow")]
    shard: Option<Shard>,
    /// Balance the parts by the times in this store, which must be the same file for all jobs
    #[arg(long, value_name = "STORE", requires = "shard")]
    times: Option<PathBuf>,
    /// Start no test after this long, such as 90s or 5m
    #[arg(long, value_name = "TIME", value_parser = time_above_zero)]
    budget: Option<Duration>,
    /// Run files of tests in the order of the list; under --budget without a list, in the runner's own
    #[arg(long)]
    keep_order: bool,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    limits: LimitArgs,
}

pub(crate) fn run(args: Args, console: &Console) -> Result<Exit> {
    let project = args.limits.applied_to(input::project()?);
    if let Some(path) = &args.junit {
        input::refuse_store(path)?;
        junit::check_target(path)?;
    }
    let store = if args.changed { Some(args.store.open(&project)?) } else { args.store.open_if_any(&project)? };

    console.supervise_children()?;
    // Looking at one failure again must not make `triage` forget the others.
    let recording =
        args.test.is_empty().then(|| Recording::begin(&project.root, store.as_ref(), args.update)).transpose()?;
    let ran = run::run(&project, store.as_ref(), &args.plan(), console)?;
    if let Some(Err(error)) = recording.map(|recording| recording.end(&ran.results)) {
        console.warn(&format!("`suitecut triage` will not know of this run: {error}"));
    }
    if ran.results.has_failed {
        console.show_withheld();
    }
    if let Some(path) = &args.junit {
        junit::write(path, &ran.results)?;
    }

    let report = RunReport::new(&ran, args.shadow);
    if console.wants_json() {
        console.print_json(&report.json())?;
    } else {
        let triage = args.test.is_empty().then(|| format!("suitecut triage{}", args.store.again()));
        let mut summary = console.summary();
        report.describe(ran.suite_size, ran.selection.as_ref(), args.update, triage.as_deref(), &mut summary);
        console.print(&summary)?;
    }
    Ok(report.exit())
}

impl Args {
    fn plan(&self) -> RunPlan {
        let choice = match &self.list {
            Some(path) => Choice::List(path.clone()),
            None if !self.test.is_empty() => Choice::Named(self.test.clone()),
            None if self.changed => Choice::Changed { base: self.base.base(), outputs: outputs(self.junit.clone()) },
            None => Choice::All,
        };
        RunPlan {
            choice,
            shadow: self.shadow,
            update: self.update,
            shard: self.shard,
            times: self.times.clone(),
            budget: self.budget,
            keep_order: self.keep_order,
        }
    }
}
