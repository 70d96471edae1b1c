//! What the commands that deal with mutants share: their options, and the words for kills and losses.

use std::num::NonZeroUsize;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;
use suitecut_core::analysis::kills;
use suitecut_core::config::{Project, Timeout};
use suitecut_core::model::Mutant;
use suitecut_core::mutate::{self, Conditions, FairSample, MeasuredLoss, NotMutated};
use suitecut_core::store::{Store, TestId};

use crate::input;
use crate::summary::Summary;
use crate::words::{counted, number, percent};

/// The interval of a smaller sample says next to nothing.
const SMALLEST_SAMPLE: u32 = 10;

#[derive(Debug, Clone, Default, PartialEq, clap::Args)]
pub(crate) struct TrialArgs {
    /// A test also kills a mutant when its steady, masked output or its exit code changes
    #[arg(long)]
    by_output: bool,
    /// The shell command that builds the programs in a copy of the project [default: `build` under [runner]]
    #[arg(long, value_name = "COMMAND")]
    build: Option<String>,
    /// Start no test later than S seconds after the build; the same command goes on from there
    #[arg(long, value_name = "S", value_parser = seconds)]
    time_limit: Option<Duration>,
    /// Leave a mutant undecided after N tests besides the kept ones
    #[arg(long, value_name = "N")]
    max_tries: Option<usize>,
    /// Let mutants write, signal and connect anywhere, as they must on a system without Landlock
    #[arg(long)]
    unconfined: bool,

    /// How many tests run at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    pub(crate) jobs: Option<NonZeroUsize>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse::<Timeout>().map(|limit| limit.0).map_err(|_| "write a number of seconds, such as 600 or 0.5")
}

impl TrialArgs {
    /// The project, with the flags in the place of its settings.
    pub(crate) fn project(&self) -> Result<Project> {
        let mut project = input::project()?;
        project.config.collect.limit_jobs(self.jobs);
        Ok(project)
    }

    pub(crate) fn conditions(&self) -> Conditions {
        Conditions {
            by_output: self.by_output,
            time_limit: self.time_limit,
            most_tries: self.max_tries,
            build: self.build.clone(),
            unconfined: self.unconfined,
        }
    }

    /// The flags for a worker, which is given its own number of jobs.
    pub(crate) fn again(&self) -> impl Iterator<Item = String> {
        let flags = [
            self.by_output.then(|| "--by-output".into()),
            self.unconfined.then(|| "--unconfined".into()),
            self.build.as_ref().map(|command| format!("--build={command}")),
            self.time_limit.map(|limit| format!("--time-limit={}", limit.as_secs_f64())),
            self.max_tries.map(|tries| format!("--max-tries={tries}")),
        ];
        flags.into_iter().flatten()
    }
}

/// A mutant that only one test is known to kill.
#[derive(Serialize)]
pub(crate) struct SoleKill {
    #[serde(flatten)]
    mutant: Mutant,
    diff: Vec<String>,
}

pub(crate) fn sole_kills(store: &Store, test: TestId) -> Result<Vec<SoleKill>> {
    let mut kills = Vec::new();
    for finding in kills::findings(store)?.into_iter().filter(|finding| finding.killed_by == [test]) {
        kills.push(SoleKill { diff: mutate::diff(store, &finding.mutant)?, mutant: finding.mutant });
    }
    Ok(kills)
}

pub(crate) fn describe_kills(kills: &[SoleKill], summary: &mut Summary) {
    if kills.is_empty() {
        return;
    }
    summary.heading(format!("No other test is known to catch {}", counted(kills.len(), "fault")));
    let shown = summary.shown(kills.len());
    for SoleKill { mutant, diff } in &kills[..shown] {
        summary.line(format!("  {}:{}", mutant.file, mutant.line));
        for line in diff {
            summary.line(format!("    {}", line.replace('\t', "    ")));
        }
    }
    if shown < kills.len() {
        summary.line(format!("  ... and {} more (--all lists them)", number(kills.len() - shown)));
    }
}

/// What a run that was stopped says of all its mutants.
pub(crate) fn estimate(sample: FairSample) -> String {
    let planned = counted(sample.planned, "mutant");
    if sample.tried < SMALLEST_SAMPLE {
        return format!("The time ran out before a fair sample of the {planned} was decided");
    }
    let (low, high) = sample.interval();
    let (low, high, tried) = (percent(low, 1.0), percent(high, 1.0), number(sample.tried));
    format!("The time ran out. By a random {tried} of {planned}, the tests kill {low} to {high} (95 % interval)")
}

pub(crate) fn unmutated_code(not_mutated: &NotMutated) -> Option<String> {
    let (path, lines) = not_mutated.first_key_value()?;
    let count = counted(not_mutated.values().map(Vec::len).sum::<usize>(), "line");
    Some(format!(
        "Not mutated, since suitecut cannot read the code: {count} that tests run, from {path}:{} on. No kill speaks for those.",
        lines.first()?
    ))
}

/// Completes "The list …".
pub(crate) fn kept_power(loss: &MeasuredLoss) -> String {
    if loss.killed_by_suite == 0 {
        return "cannot be judged, since the whole suite kills none of the fresh mutants".into();
    }
    format!(
        "kills {} of the {} that the whole suite kills ({}; 95 % interval {} to {})",
        number(loss.killed_by_list),
        counted(loss.killed_by_suite, "fresh mutant"),
        percent(loss.killed_by_list.into(), loss.killed_by_suite.into()),
        percent(loss.low, 1.0),
        percent(loss.high, 1.0),
    )
}
