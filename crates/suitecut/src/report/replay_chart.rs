//! The chart of `replay`: the share of the suite that was selected for each commit, by cause, as a page of its own.

use std::collections::BTreeMap;

use anyhow::Result;
use askama::Template;

use super::gauge::Gauge;
use crate::markup::shown;
use crate::words::{counted, number, percent};

const STYLES: [&str; 2] = [include_str!("../../web/page.css"), include_str!("../../web/replay.css")];
/// `replay.css` has this many colours. Lesser causes are grey, and each row also names its own.
const COLOURS: usize = 5;
const ID_LENGTH: usize = 8;

pub(crate) struct ReplayedCommit {
    pub(crate) id: String,
    pub(crate) subject: String,
    /// From 0 to 1.
    pub(crate) share_of_tests: f64,
    /// Of the CPU time of the project's own command if the commit was checked, and then it may exceed 1. Otherwise of the
    /// tests' own times.
    pub(crate) share_of_time: Option<f64>,
    /// The main reason for the selection, in a few words that commits of its kind share.
    pub(crate) cause: String,
    /// How many failures were missed. `None` if that was not checked.
    pub(crate) missed: Option<usize>,
}

#[derive(Template)]
#[template(path = "replay.html")]
struct Chart {
    title: String,
    headline: String,
    remark: String,
    timed: bool,
    /// How many commits were checked for misses.
    checked: usize,
    missed: usize,
    /// Those that selected most come first.
    causes: Vec<Cause>,
    rows: Vec<Row>,
    style: String,
}

struct Cause {
    name: String,
    commits: usize,
    /// Its part of all the tests that were selected.
    part: Gauge,
    colour: usize,
}

struct Row {
    id: String,
    subject: String,
    cause: String,
    colour: usize,
    tests: Gauge,
    time: Option<Gauge>,
    missed: usize,
}

/// One HTML page that loads nothing. `commits` are oldest first.
pub(crate) fn replay_chart(title: &str, [headline, remark]: [String; 2], commits: &[ReplayedCommit]) -> Result<String> {
    let causes = causes(commits);
    let row = |commit: &ReplayedCommit| {
        let cause = shown(&commit.cause);
        Row {
            id: commit.id.chars().take(ID_LENGTH).collect(),
            subject: shown(&commit.subject),
            colour: causes.iter().find(|it| it.name == cause).map_or(COLOURS, |it| it.colour),
            cause,
            tests: share_gauge(commit.share_of_tests, 1.0),
            time: commit.share_of_time.map(|share| share_gauge(share, 1.0)),
            missed: commit.missed.unwrap_or(0),
        }
    };
    let rows = commits.iter().map(row).collect();
    let chart = Chart {
        title: shown(title),
        headline,
        remark,
        timed: commits.iter().any(|commit| commit.share_of_time.is_some()),
        checked: commits.iter().filter(|commit| commit.missed.is_some()).count(),
        missed: commits.iter().filter_map(|commit| commit.missed).sum(),
        causes,
        rows,
        style: STYLES.join("\n"),
    };
    Ok(chart.render()? + "\n")
}

fn share_gauge(part: f64, whole: f64) -> Gauge {
    Gauge::new(percent(part, whole), part.min(whole), whole)
}

fn causes(commits: &[ReplayedCommit]) -> Vec<Cause> {
    let mut by_name: BTreeMap<String, (usize, f64)> = BTreeMap::new();
    for commit in commits {
        let (count, selected) = by_name.entry(shown(&commit.cause)).or_default();
        *count += 1;
        *selected += commit.share_of_tests;
    }
    let whole = by_name.values().map(|(_, selected)| selected).sum();
    let mut ranked = Vec::from_iter(by_name);
    ranked.sort_by(|(_, (_, ours)), (_, (_, theirs))| theirs.total_cmp(ours));
    let cause = |(rank, (name, (commits, selected))): (usize, _)| Cause {
        name,
        commits,
        part: share_gauge(selected, whole),
        colour: rank.min(COLOURS),
    };
    ranked.into_iter().enumerate().map(cause).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn commit(cause: &str, share: f64, missed: Option<usize>) -> ReplayedCommit {
        ReplayedCommit {
            id: "0123456789abcdef".into(),
            subject: "Parse <img src=x> tags".into(),
            share_of_tests: share,
            share_of_time: Some(share / 2.0),
            cause: cause.into(),
            missed,
        }
    }

    #[test]
    fn causes_are_ranked_by_the_tests_that_they_select() {
        let commits = [commit("code", 0.1, None), commit("settings", 0.9, None), commit("code", 0.2, None)];
        let ranked: Vec<_> = causes(&commits).into_iter().map(|it| (it.name, it.commits, it.part.value)).collect();
        assert_eq!(ranked, [("settings".into(), 1, "75.0 %".into()), ("code".into(), 2, "25.0 %".into())]);
    }

    #[test]
    fn the_page_claims_no_safety_that_was_not_checked_and_keeps_subjects_as_text() {
        let page = |missed| replay_chart("calc", Default::default(), &[commit("code", 0.5, missed)]).unwrap();
        assert!(page(None).contains("was not checked") && !page(None).contains("<img"));
        assert!(page(Some(0)).contains("No failure was missed"));
        assert!(page(Some(2)).contains("2 missed"));
    }
}
