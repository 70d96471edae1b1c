//! `suitecut mutate`: make small faults in the code, and find a test that notices each.

mod result;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use suitecut_core::ErrorKind;
use suitecut_core::collect::slurm::Farm;
use suitecut_core::mutate::{self, Budget, Plan};
use suitecut_core::store::Store;
use suitecut_core::store::facts::Shard;

use crate::console::Console;
use crate::exit::Exit;
use crate::input::{self, refuse_store};
use crate::mutants::TrialArgs;
use crate::running::{FARM, FarmArgs};
use crate::words::time;

pub(super) use self::result::present;

const EXAMPLES: &str = "\
Examples:
  suitecut mutate                       after `suitecut collect`; `minimize` then keeps the kills
  suitecut mutate --by-output           for tests that print results and check little
  suitecut mutate --budget 50x          as long as 50 runs of the suite, spent on finding needed tests
  suitecut mutate --time-limit 600      ten minutes now, and the rest with the same command
  suitecut mutate --changed             after `suitecut collect --changed`
  suitecut mutate --shard 2/8           one of 8 parts, for `suitecut merge`
  suitecut mutate --on slurm --shards 50 -- --partition=short

The mutants are built and run in a copy of the project under .suitecut. They can write, signal and connect only
where their test does without them.";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The measured suite [default: .suitecut/suite.db]
    #[arg(long, value_name = "STORE")]
    store: Option<PathBuf>,
    /// The store to write [default: the one that was read]
    #[arg(short, long, value_name = "STORE")]
    output: Option<PathBuf>,
    /// Where to write the report for Stryker's viewer [default: mutation-report.json beside the store]
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Keep the verdicts that `collect --changed` carried over, and decide the rest
    #[arg(long)]
    changed: bool,
    /// Mutate only the files that match [default: all measured files but tests]
    #[arg(long, value_name = "GLOB")]
    include: Vec<String>,
    /// Make only N of the mutants, drawn at random
    #[arg(long, value_name = "N")]
    sample: Option<NonZeroUsize>,
    /// Spend a time (20min) or so many runs of the suite (50x) after the build, mostly on finding tests that a cover lacks
    #[arg(long, value_name = "X", value_parser = budget)]
    budget: Option<Budget>,
    /// Shuffle the mutants in another way
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    trials: TrialArgs,
    /// Try only part K of N of the mutants, counted from 1, into a store of its own
    #[arg(long, value_name = "K/N", conflicts_with = "on", help_heading = FARM)]
    shard: Option<Shard>,
    #[command(flatten)]
    farm: FarmArgs,
}

fn budget(text: &str) -> Result<Budget, &'static str> {
    let budget = match text.trim().strip_suffix(['x', 'X', '×']) {
        Some(runs) => runs.trim().parse().ok().filter(|&runs: &f64| runs > 0.0 && runs.is_finite()).map(Budget::Runs),
        None => time(text).filter(|time| !time.is_zero()).map(Budget::Time),
    };
    budget.ok_or("give a time with its unit (90s, 20min, 8h), or a number of runs of the suite (50x)")
}

pub(crate) fn run(args: Args, console: &Console) -> Result<Exit> {
    args.report.as_deref().map(refuse_store).transpose()?;
    let project = args.trials.project()?;
    let store = match &args.store {
        Some(path) => Store::open(path)?,
        None => input::default_store(&project)?,
    };

    let plan = args.plan(&store);
    console.supervise_children()?;
    let mutated = match args.farm.on {
        Some(_) => mutate::mutate_on_slurm(&store, &args.farm(&store)?, &plan.output, console),
        None => mutate::mutate(&project, &store, &plan, console),
    };
    let mutated = mutated.map_err(|error| match error.kind() {
        ErrorKind::Interrupted => error.cure("The store is as it was. The same command resumes."),
        _ => error,
    })?;
    present(&mutated, args.report.as_deref(), console)
}

impl Args {
    fn farm(&self, store: &Store) -> Result<Farm> {
        self.farm.farm(self.trials.jobs, |this| {
            this.args(["mutate", "--store"])
                .arg(store.path())
                .arg(format!("--seed={}", self.seed))
                .args(self.changed.then_some("--changed"))
                .args(self.budget.map(|budget| match budget {
                    Budget::Time(time) => format!("--budget={}", humantime::format_duration(time)),
                    Budget::Runs(runs) => format!("--budget={runs}x"),
                }))
                .args(self.sample.map(|size| format!("--sample={size}")))
                .args(self.include.iter().map(|glob| format!("--include={glob}")))
                .args(self.trials.again())
        })
    }

    fn plan(&self, store: &Store) -> Plan {
        let output = self.output.clone().unwrap_or_else(|| match self.shard {
            Some(Shard { number, count }) => store.path().with_file_name(format!("mutants-{number}-of-{count}.db")),
            None => store.path().to_owned(),
        });
        Plan {
            conditions: self.trials.conditions(),
            budget: self.budget,
            changed: self.changed,
            seed: self.seed,
            sample: self.sample.map(NonZeroUsize::get),
            include: self.include.clone(),
            shard: self.shard,
            output,
        }
    }
}
