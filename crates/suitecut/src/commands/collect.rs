//! `suitecut collect`: run each test alone under coverage.

pub(super) mod result;

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use anyhow::Result;
use suitecut_core::ErrorKind;
use suitecut_core::collect::slurm::{self, Farm};
use suitecut_core::collect::{self, Collected, Plan};
use suitecut_core::config::{Project, RunnerConfig};
use suitecut_core::store::facts::Shard;
use suitecut_core::store::is_store;

use self::result::{Json, describe_run, suggest_analyses};
use crate::console::Console;
use crate::exit::Exit;
use crate::input;
use crate::running::{FARM, FarmArgs, LimitArgs};
use crate::words::{counted, number};

const EXAMPLES: &str = "\
Examples:
  suitecut collect                              with the runner in suitecut.toml
  suitecut collect --tests tests.tsv            one `name<TAB>shell command` a line
  suitecut collect --calls --repeat 3           also call sequences, and mask what varies
  suitecut collect --changed                    only the tests that your edits can affect
  suitecut collect --shard 2/8 -o shard-2.db    one of 8 parts, for `suitecut merge`
  suitecut collect --on slurm --shards 50 -- --partition=short --time=30

Build C and C++ with --coverage. After an interrupt, the same command resumes.";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Take the tests from a file with one `name<TAB>shell command` a line, and run them from this folder
    #[arg(long, value_name = "FILE")]
    tests: Option<PathBuf>,
    /// The store to write [default: .suitecut/suite.db]
    #[arg(short, long, value_name = "STORE")]
    output: Option<PathBuf>,
    /// Also record call sequences: build with -finstrument-functions, or else gdb is used
    #[arg(long)]
    calls: bool,
    /// Run each test N times, and mask what varies
    #[arg(long, value_name = "N")]
    repeat: Option<NonZeroU32>,
    #[command(flatten)]
    limits: LimitArgs,
    /// Measure only source files that match
    #[arg(long, value_name = "GLOB")]
    include: Vec<String>,
    /// Leave out source files that match
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Run only the tests that the changes since the store was made can affect, and carry over the others
    #[arg(long, conflicts_with_all = ["shard", "on"])]
    changed: bool,

    /// Run only part K of N, counted from 1, into a store of its own
    #[arg(long, value_name = "K/N", conflicts_with = "on", help_heading = FARM)]
    shard: Option<Shard>,
    /// Balance the shards by the times in this store [default: .suitecut/suite.db, if it exists]
    #[arg(long, value_name = "STORE", help_heading = FARM)]
    times: Option<PathBuf>,
    #[command(flatten)]
    farm: FarmArgs,
}

pub(crate) fn run(args: Args, console: &Console) -> Result<Exit> {
    let project = args.project()?;
    console.supervise_children()?;
    let plan = args.plan(&project);
    let collected = match args.farm.on {
        Some(_) => slurm::collect(&project, &plan, &args.farm()?, console),
        None => collect::collect(&project, &plan, console),
    };
    let Collected { store, measured } = collected.map_err(|error| match error.kind() {
        ErrorKind::Interrupted if !args.changed => error.cure("The store is as it was. The same command resumes."),
        _ => error,
    })?;
    let reused = store.tests().len() - measured;
    if console.wants_json() {
        return console.print_json(&Json::new(&store, reused)).map(|()| Exit::Done);
    }
    let mut summary = console.summary();
    describe_run(&store, &mut summary)?;
    if reused > 0 {
        let from = if args.changed { "the earlier store" } else { "the interrupted run" };
        summary.line(format!("Ran {}; the other {} came from {from}.", counted(measured, "test"), number(reused)));
    }
    match args.shard {
        Some(shard) => summary.next("suitecut merge STORE...", &format!("join all {} shards", shard.count)),
        None => suggest_analyses(&store, &project, &mut summary),
    };
    console.print(&summary).map(|()| Exit::Done)
}

impl Args {
    /// The project, with the flags in the place of its settings.
    fn project(&self) -> Result<Project> {
        let mut project =
            if self.tests.is_some() { input::checked(Project::at(Path::new("."))?)? } else { input::project()? };
        let config = &mut project.config.collect;
        let sources = &mut project.config.sources;

        config.repeat = self.repeat.or(config.repeat);
        config.calls = self.calls.then_some(true).or(config.calls);
        sources.include.extend_from_slice(&self.include);
        sources.exclude.extend_from_slice(&self.exclude);
        Ok(self.limits.applied_to(project))
    }

    fn plan(&self, project: &Project) -> Plan {
        let default = project.default_store();
        let output = self.output.clone().unwrap_or_else(|| match self.shard {
            Some(Shard { number, count }) => default.with_file_name(format!("shard-{number}-of-{count}.db")),
            None => default.clone(),
        });
        let replaced = self.farm.on.as_ref().map(|_| output.clone());
        let times = self.times.clone().or_else(|| replaced.into_iter().chain([default]).find(|it| is_store(it)));
        let within_root = |file: &PathBuf| file.strip_prefix(&project.root).unwrap_or(file).to_owned();
        let runner = self.tests.as_ref().map(|file| (&RunnerConfig::commands(&within_root(file))).into());
        Plan { runner, output, shard: self.shard, times, changed: self.changed }
    }

    fn farm(&self) -> Result<Farm> {
        self.farm.farm(self.limits.jobs, |this| {
            this.arg("collect")
                .args(self.tests.iter().map(|file| format!("--tests={}", file.display())))
                .args(self.calls.then_some("--calls"))
                .args(self.repeat.map(|repeat| format!("--repeat={repeat}")))
                .args(self.limits.timeout.map(|timeout| format!("--timeout={}", timeout.0.as_secs_f64())))
                .args(self.include.iter().map(|glob| format!("--include={glob}")))
                .args(self.exclude.iter().map(|glob| format!("--exclude={glob}")))
        })
    }
}
