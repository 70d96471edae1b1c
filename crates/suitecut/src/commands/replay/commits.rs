//! What `replay` says of the commits.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;
use suitecut_core::InFile;
use suitecut_core::replay::{Cause, Cost, Overlooked, Replayed};

use super::totals::{describe_flaky, flaky, mean};
use crate::report::{ReplayedCommit, replay_chart};
use crate::summary::Summary;
use crate::words::{counted, duration, number, percent};

/// From this share of the tests on, a selection is explained.
const WIDE: f64 = 0.5;

/// Oldest first. It may be empty.
pub(super) struct CommitReport(pub(super) Vec<Replayed>);

/// A line of progress.
pub(super) fn note(commit: &Replayed) -> String {
    let times = commit.cost.map(|cost| format!(", {} in the place of {}", seconds(cost.run), seconds(cost.own)));
    format!("{}: {}{}", short(commit), selected(commit), times.unwrap_or_default())
}

impl CommitReport {
    pub(super) fn misses(&self) -> usize {
        self.overlooked().map(|it| it.missed.len()).sum()
    }

    fn overlooked(&self) -> impl Iterator<Item = &Overlooked> {
        self.0.iter().flat_map(|commit| &commit.overlooked)
    }

    /// `None` unless the tests were run.
    fn cost(&self) -> Option<Cost> {
        self.0.iter().filter_map(|commit| commit.cost).reduce(|sum, cost| sum + cost)
    }

    fn mean_share_of_time(&self) -> Option<f64> {
        mean(self.0.iter().filter_map(|commit| commit.share_of_time))
    }

    /// The answer, and the sentence that belongs beside it.
    fn headline(&self) -> [String; 2] {
        let over = format!("Over {}, selection", counted(self.0.len(), "commit"));
        let share = percent(mean_share(&self.0).unwrap_or(1.0), 1.0);
        let Some(Cost { own, run, upkeep }) = self.cost() else {
            let caveat = "That is not the time saved, since choosing, building and starting the tests take time too.";
            return [format!("{over} runs {share} of the tests in the mean"), caveat.into()];
        };
        let missed = (self.misses() > 0).then(|| format!(", and misses {}", counted(self.misses(), "failure")));
        [
            format!("{over} {}{}", saving(run, own), missed.unwrap_or_default()),
            format!("With {} more for keeping the store current, it {}.", seconds(upkeep), saving(run + upkeep, own)),
        ]
    }

    pub(super) fn write_chart(&self, path: &Path, root: &Path) -> Result<()> {
        let bar = |commit: &Replayed| ReplayedCommit {
            id: commit.commit.clone(),
            subject: commit.subject.clone(),
            share_of_tests: commit.share(),
            share_of_time: commit.cost.map_or(commit.share_of_time, Cost::ratio),
            cause: commit.cause.words().into(),
            missed: commit.overlooked.as_ref().map(|it| it.missed.len()),
        };
        let bars: Vec<ReplayedCommit> = self.0.iter().map(bar).collect();
        let page = replay_chart(&root.file_name().unwrap_or_default().to_string_lossy(), self.headline(), &bars)?;
        Ok(std::fs::write(path, page).in_file(path)?)
    }

    pub(super) fn describe(&self, summary: &mut Summary) {
        if self.0.is_empty() {
            return;
        }
        let [answer, remark] = self.headline();
        summary.heading(answer).line(remark).gap();
        self.describe_commits(summary);
        self.describe_causes(summary);
        if self.cost().is_some() {
            self.describe_check(summary);
        }
    }

    fn describe_commits(&self, summary: &mut Summary) {
        let row = |commit: &Replayed| {
            let of_time = || vec![commit.share_of_time.map(|share| percent(share, 1.0)).unwrap_or_default()];
            let start = vec![short(commit), selected(commit), percent(commit.share(), 1.0)];
            [start, commit.cost.map_or_else(of_time, times), vec![format!("{:.50}", commit.subject)]].concat()
        };
        let all = |cost| {
            let share = percent(mean_share(&self.0).unwrap_or(1.0), 1.0);
            [vec!["all".into(), String::new(), share], times(cost)].concat()
        };
        let of_time: &[&str] = match self.cost() {
            Some(_) => &[">own command", ">run --changed", ">upkeep"],
            None => &[">their time"],
        };
        let headers = [&["commit", ">selected", ">tests"], of_time, &[""]].concat();
        summary.table(&headers, self.0.iter().map(row).chain(self.cost().map(all)));
    }

    fn describe_causes(&self, summary: &mut Summary) {
        let by_cause = BTreeMap::from_iter(self.0.iter().into_group_map_by(|commit| commit.cause));
        let row = |(cause, commits): (Cause, Vec<&Replayed>)| {
            [cause.words().to_owned(), number(commits.len()), percent(mean_share(commits).unwrap_or(1.0), 1.0)]
        };
        let rows = by_cause.into_iter().map(row);
        summary.heading("By what the commits changed").table(&["", ">commits", ">tests"], rows);

        let wide: Vec<&Replayed> = self.0.iter().filter(|commit| commit.share() >= WIDE).collect();
        if !wide.is_empty() {
            let why = |commit: &&Replayed| {
                let reason = commit.reason.as_deref().unwrap_or("these tests are selected after any change");
                [short(commit), format!("{reason:.200}")]
            };
            summary.heading("Why half of the tests or more were selected").table(&["", ""], wide.iter().map(why));
        }
    }

    fn describe_check(&self, summary: &mut Summary) {
        let of_commit = |commit: &Replayed| {
            let missed = commit.overlooked.iter().flat_map(|it| &it.missed);
            missed.map(|test| [short(commit), test.clone()]).collect_vec()
        };
        let missed: Vec<[String; 2]> = self.0.iter().flat_map(of_commit).collect();
        match missed.len() {
            0 => summary.heading("No failure of these commits was missed"),
            count => {
                summary.heading(format!("Missed: {}", counted(count, "failure"))).list(&["", ""], missed.into_iter())
            }
        };
        describe_flaky(flaky(self.overlooked()), summary);
    }

    pub(super) fn json(&self) -> CommitsJson<'_> {
        CommitsJson {
            commits: self.0.iter().map(CommitJson::new).collect(),
            mean_share: mean_share(&self.0),
            mean_share_of_time: self.mean_share_of_time(),
            cost: self.cost().and_then(Cost::ratio),
            cost_with_upkeep: self.cost().and_then(Cost::ratio_with_upkeep),
        }
    }
}

/// What it does to take `ours` seconds in the place of `own`.
fn saving(ours: f64, own: f64) -> String {
    if ours < own {
        format!(
            "saves {} of the CPU time: it takes {} in the place of {}",
            percent(own - ours, own),
            seconds(ours),
            seconds(own)
        )
    } else {
        format!("saves no time: it takes {} of CPU time in the place of {}", seconds(ours), seconds(own))
    }
}

/// CPU time is counted in hundredths.
fn seconds(time: f64) -> String {
    if time < 10.0 { format!("{time:.2} s") } else { duration(time) }
}

fn times(cost: Cost) -> Vec<String> {
    [cost.own, cost.run, cost.upkeep].map(seconds).into()
}

fn mean_share<'a>(commits: impl IntoIterator<Item = &'a Replayed>) -> Option<f64> {
    mean(commits.into_iter().map(Replayed::share))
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

#[derive(Serialize)]
pub(super) struct CommitsJson<'a> {
    commits: Vec<CommitJson<'a>>,
    mean_share: Option<f64>,
    mean_share_of_time: Option<f64>,
    cost: Option<f64>,
    cost_with_upkeep: Option<f64>,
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
    missed: Option<&'a BTreeSet<String>>,
    flaky: BTreeSet<&'a str>,
    own_seconds: Option<f64>,
    run_seconds: Option<f64>,
    upkeep_seconds: Option<f64>,
}

impl<'a> CommitJson<'a> {
    fn new(commit: &'a Replayed) -> Self {
        Self {
            commit: &commit.commit,
            subject: &commit.subject,
            tests: commit.tests,
            selected: &commit.selected,
            share_of_time: commit.share_of_time,
            cause: commit.cause,
            reason: commit.reason.as_deref(),
            missed: commit.overlooked.as_ref().map(|it| &it.missed),
            flaky: flaky(commit.overlooked.iter()),
            own_seconds: commit.cost.map(|cost| cost.own),
            run_seconds: commit.cost.map(|cost| cost.run),
            upkeep_seconds: commit.cost.map(|cost| cost.upkeep),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loss_is_never_worded_as_a_saving() {
        assert_eq!(saving(3.0, 12.0), "saves 75.0 % of the CPU time: it takes 3.00 s in the place of 12.0 s");
        assert!([(2.0, 2.0), (3.0, 2.0), (0.0, 0.0)].iter().all(|it| saving(it.0, it.1).starts_with("saves no time")));
    }
}
