//! `suitecut replay`: what selection would have saved over the last commits.

use itertools::Itertools;
use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use suitecut_core::InFile;
use suitecut_core::replay::{Cause, ReplayPlan, Replayed, replay};
use suitecut_core::store::facts::Settings;

use super::select::StoreArgs;
use crate::console::Console;
use crate::exit::Exit;
use crate::input;
use crate::report::{ReplayedCommit, replay_chart};
use crate::running::LimitArgs;
use crate::summary::Summary;
use crate::words::{counted, number, percent};

/// From this share of the tests on, a selection is explained.
const WIDE: f64 = 0.5;

const EXAMPLES: &str = "\
It works on a copy, with your present suitecut.toml, and changes nothing in the project.

Examples:
  suitecut replay                        the last 20 commits
  suitecut replay --commits 50 --check   also run the whole suite on each, and report any failure that was missed

The exit code is 1 if --check finds a missed failure.";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// How many of the last commits on the first-parent line to go through
    #[arg(long, value_name = "N", default_value = "20")]
    commits: NonZeroUsize,
    /// Also run the whole suite on each commit, and report the failures that the selection missed
    #[arg(long)]
    check: bool,
    /// Also write a page with a chart of the share selected for each commit
    #[arg(long, value_name = "FILE.html")]
    chart: Option<PathBuf>,
    /// Do not keep builds and tests from writing in the project, as on a system without Landlock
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
    let plan = ReplayPlan { commits: args.commits.get(), check: args.check, unconfined: args.unconfined };
    let note = |done: &Replayed| console.note(&format!("{}: {}", short(done), selected(done)));
    let commits = replay(&project, &plan, console, &note)?;
    if let Some(path) = &args.chart {
        write_chart(path, &project.root, &commits)?;
    }

    if console.wants_json() {
        console.print_json(&Json::new(&commits))?;
    } else {
        let mut summary = console.summary();
        describe(&commits, args.check, &mut summary);
        console.print(&summary)?;
    }
    Ok(if misses(&commits).next().is_some() { Exit::CheckFailed } else { Exit::Done })
}

fn write_chart(path: &Path, root: &Path, commits: &[Replayed]) -> Result<()> {
    let bar = |commit: &Replayed| ReplayedCommit {
        id: commit.commit.clone(),
        subject: commit.subject.clone(),
        share_of_tests: commit.share(),
        share_of_time: commit.share_of_time,
        cause: commit.cause.words().into(),
        missed: commit.missed.as_ref().map(Vec::len),
    };
    let bars: Vec<ReplayedCommit> = commits.iter().map(bar).collect();
    let page = replay_chart(&root.file_name().unwrap_or_default().to_string_lossy(), &bars)?;
    Ok(std::fs::write(path, page).in_file(path)?)
}

fn mean(shares: impl Iterator<Item = f64>) -> Option<f64> {
    let shares: Vec<f64> = shares.collect();
    (!shares.is_empty()).then(|| shares.iter().sum::<f64>() / shares.len() as f64)
}

fn mean_share<'a>(commits: impl IntoIterator<Item = &'a Replayed>) -> f64 {
    mean(commits.into_iter().map(Replayed::share)).unwrap_or(1.0)
}

fn mean_share_of_time(commits: &[Replayed]) -> Option<f64> {
    mean(commits.iter().filter_map(|commit| commit.share_of_time))
}

fn misses(commits: &[Replayed]) -> impl Iterator<Item = (&Replayed, &String)> {
    commits.iter().flat_map(|commit| commit.missed.iter().flatten().map(move |test| (commit, test)))
}

fn short(commit: &Replayed) -> String {
    format!("{:.8}", commit.commit)
}

fn selected(commit: &Replayed) -> String {
    match commit.cause {
        Cause::Unmeasured => "all tests".into(),
        _ => format!("{} of {}", number(commit.selected.len()), counted(commit.tests, "test")),
    }
}

fn describe(commits: &[Replayed], checked: bool, summary: &mut Summary) {
    let of_time = mean_share_of_time(commits).map(|share| format!(", and {} of their time", percent(share, 1.0)));
    summary.heading(format!(
        "Over {}, selection runs {} of the tests in the mean{}",
        counted(commits.len(), "commit"),
        percent(mean_share(commits), 1.0),
        of_time.unwrap_or_default()
    ));
    let row = |commit: &Replayed| {
        [
            short(commit),
            selected(commit),
            percent(commit.share(), 1.0),
            commit.share_of_time.map(|share| percent(share, 1.0)).unwrap_or_default(),
            format!("{:.60}", commit.subject),
        ]
    };
    summary.gap().table(&["commit", ">selected", ">tests", ">time", ""], commits.iter().map(row));
    describe_causes(commits, summary);
    if checked {
        describe_check(commits, summary);
        summary.next("suitecut collect", "measure the project as it is now, for `suitecut run --changed`");
    } else {
        summary.next(format!("suitecut replay --commits {} --check", commits.len()), "look for missed failures");
    }
}

fn describe_causes(commits: &[Replayed], summary: &mut Summary) {
    let by_cause = BTreeMap::from_iter(commits.iter().into_group_map_by(|commit| commit.cause));
    let row = |(cause, commits): (Cause, Vec<&Replayed>)| {
        [cause.words().to_owned(), number(commits.len()), percent(mean_share(commits), 1.0)]
    };
    summary.heading("By what the commits changed").table(&["", ">commits", ">tests"], by_cause.into_iter().map(row));

    let wide: Vec<&Replayed> = commits.iter().filter(|commit| commit.share() >= WIDE).collect();
    if !wide.is_empty() {
        let why = |commit: &&Replayed| {
            let reason = commit.reason.as_deref().unwrap_or("these tests are selected after any change");
            [short(commit), format!("{reason:.200}")]
        };
        summary.heading("Why half of the tests or more were selected").table(&["", ""], wide.iter().map(why));
    }
}

fn describe_check(commits: &[Replayed], summary: &mut Summary) {
    let missed: Vec<[String; 2]> = misses(commits).map(|(commit, test)| [short(commit), test.clone()]).collect();
    if missed.is_empty() {
        summary.heading("No failure was missed");
    } else {
        summary.heading(format!("Missed: {}", counted(missed.len(), "failure"))).list(&["", ""], missed.into_iter());
    }
    let flaky: BTreeSet<&str> = commits.iter().flat_map(|commit| &commit.flaky).map(String::as_str).collect();
    if !flaky.is_empty() {
        summary.line(format!("Not counted, since they passed when run again: {}.", summary.few(flaky.into_iter())));
    }
}

#[derive(Serialize)]
struct Json<'a> {
    commits: Vec<CommitJson<'a>>,
    mean_share: f64,
    mean_share_of_time: Option<f64>,
}

#[derive(Serialize)]
struct CommitJson<'a> {
    commit: &'a str,
    subject: &'a str,
    tests: usize,
    selected: &'a [String],
    share_of_time: Option<f64>,
    cause: Cause,
    reason: Option<&'a str>,
    missed: Option<&'a [String]>,
    flaky: &'a [String],
}

impl<'a> Json<'a> {
    fn new(commits: &'a [Replayed]) -> Self {
        let commit = |commit: &'a Replayed| CommitJson {
            commit: &commit.commit,
            subject: &commit.subject,
            tests: commit.tests,
            selected: &commit.selected,
            share_of_time: commit.share_of_time,
            cause: commit.cause,
            reason: commit.reason.as_deref(),
            missed: commit.missed.as_deref(),
            flaky: &commit.flaky,
        };
        Self {
            commits: commits.iter().map(commit).collect(),
            mean_share: mean_share(commits),
            mean_share_of_time: mean_share_of_time(commits),
        }
    }
}
