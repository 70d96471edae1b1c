//! `suitecut replay`: what selection would have saved over the last commits, and which failures it would miss.

mod commits;
mod faults;
mod totals;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use suitecut_core::progress::Progress;
use suitecut_core::replay::{FaultPlan, ReplayPlan, replay, seed_faults};
use suitecut_core::store::facts::Settings;

use self::commits::{CommitReport, CommitsJson};
use self::faults::{FaultReport, FaultsJson};
use super::select::StoreArgs;
use crate::console::Console;
use crate::exit::Exit;
use crate::input;
use crate::running::LimitArgs;
use crate::summary::Summary;

const USUAL_COMMITS: usize = 20;

const EXAMPLES: &str = "\
It works on copies, with your present suitecut.toml, and changes nothing in the project.

Examples:
  suitecut replay                        the share of the tests that the last 20 commits select
  suitecut replay --commits 50 --check   also run the tests, for the time saved and for missed failures
  suitecut replay --faults 100           make 100 edits to the last commit, and look for missed failures

The exit code is 1 if --check or --faults finds a missed failure.";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// How many of the last commits on the first-parent line to go through [default: 20, or none with --faults alone]
    #[arg(long, value_name = "N")]
    commits: Option<NonZeroUsize>,
    /// Also run and time the project's own command and `run --changed` on each commit, and report missed failures
    #[arg(long)]
    check: bool,
    /// Make N seeded edits anywhere in the project, and report the failures that `run --changed` misses
    #[arg(long, value_name = "N")]
    faults: Option<NonZeroUsize>,
    /// The same seed gives the same edits
    #[arg(long, value_name = "S", default_value = "1", requires = "faults")]
    seed: u64,
    /// Also write a page with a chart of the share selected for each commit
    #[arg(long, value_name = "FILE.html")]
    chart: Option<PathBuf>,
    /// Let builds and tests write anywhere, as on a system without Landlock
    #[arg(long)]
    unconfined: bool,

    #[command(flatten)]
    limits: LimitArgs,
}

pub(crate) fn run(args: Args, console: &Console) -> Result<Exit> {
    let mut project = args.limits.applied_to(input::project()?);
    if project.config.runner.is_none() && project.config.suite.is_empty() {
        let store = StoreArgs::default().open_if_any(&project)?;
        let measured = store.map(|store| store.fact::<Settings>()).transpose()?.flatten();
        project.config.runner = measured.map(|settings| settings.runner.config());
        project.suite("").runner()?;
    }
    args.chart.as_deref().map(input::refuse_store).transpose()?;

    console.supervise_children()?;
    let plan = args.replay_plan();
    let replayed = plan.map(|plan| replay(&project, &plan, console, &|it| console.note(&commits::note(it))));
    let commits = CommitReport(replayed.transpose()?.unwrap_or_default());
    args.chart.as_deref().map(|path| commits.write_chart(path, &project.root)).transpose()?;
    let plan = args.fault_plan();
    let seeded = plan.map(|plan| seed_faults(&project, &plan, console, &|it| console.note(&faults::note(it))));
    let faults = seeded.transpose()?.map(|faults| FaultReport { faults, seed: args.seed });

    let has_missed = commits.misses() > 0 || faults.as_ref().is_some_and(|faults| faults.misses().next().is_some());
    if console.wants_json() {
        console.print_json(&Json { commits: commits.json(), faults: faults.as_ref().map(FaultReport::json) })?;
    } else {
        let mut summary = console.summary();
        commits.describe(&mut summary);
        faults.iter().for_each(|faults| faults.describe(&mut summary));
        args.suggest(has_missed, &mut summary);
        console.print(&summary)?;
    }
    Ok(match has_missed {
        true => Exit::CheckFailed,
        false if console.interrupted() => Exit::Interrupted,
        false => Exit::Done,
    })
}

impl Args {
    fn replay_plan(&self) -> Option<ReplayPlan> {
        let is_wanted = self.faults.is_none() || self.commits.is_some() || self.check || self.chart.is_some();
        is_wanted.then(|| ReplayPlan { commits: self.commits(), check: self.check, unconfined: self.unconfined })
    }

    fn fault_plan(&self) -> Option<FaultPlan> {
        self.faults.map(|edits| FaultPlan { edits: edits.get(), seed: self.seed, unconfined: self.unconfined })
    }

    fn commits(&self) -> usize {
        self.commits.map_or(USUAL_COMMITS, NonZeroUsize::get)
    }

    fn suggest(&self, has_missed: bool, summary: &mut Summary) {
        if has_missed {
            summary.next("suitecut why TEST", "after `collect` and the same change, see why a test is left out");
            return;
        }
        if !self.check {
            summary.next(format!("suitecut replay --commits {} --check", self.commits()), "measure the time saved");
        }
        match self.faults {
            None => summary.next("suitecut replay --faults 50", "look for failures that selection would miss"),
            Some(_) => summary.next("suitecut collect", "measure the project, for `suitecut run --changed`"),
        };
    }
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    commits: CommitsJson<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    faults: Option<FaultsJson<'a>>,
}
