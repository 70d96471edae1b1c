//! The funnel of the Regression Optimizer, and the groups that it leaves.

use std::iter;

use suitecut_core::analysis::redundant::{self, Stage};
use suitecut_core::model::Criterion;
use suitecut_core::store::TestId;

use super::findings::Findings;
use super::gauge::Gauge;
use super::names::{FirstTests, NamedTest};
use crate::words::{duration, number};

const GROUPS_IN_VIEW: usize = 6;
const GROUPS_SHOWN: usize = 60;
const NAMES_SHOWN: usize = 5;

pub(super) struct Duplicates {
    pub(super) steps: Vec<Step>,
    /// Those whose outputs differ, then those that save most.
    pub(super) groups: Vec<Group>,
    pub(super) group_count: usize,
    /// How many tests repeat a keeper.
    pub(super) redundant: usize,
    /// How many of those the proposed suite has all the same, as a given list may.
    pub(super) kept: usize,
    /// How many print something else than it does.
    pub(super) other_output: usize,
    pub(super) subsumed: usize,
    pub(super) calls_in_doubt: usize,
}

pub(super) struct Step {
    pub(super) number: u8,
    pub(super) title: &'static str,
    /// Why it was skipped, if it was.
    pub(super) skipped: Option<&'static str>,
    /// The tests that are still like another.
    pub(super) alike: Gauge,
    pub(super) groups: usize,
    pub(super) candidates: usize,
}

pub(super) struct Group {
    pub(super) keep: NamedTest,
    /// Whether the proposed suite has `keep`. If not, other tests cover the whole group.
    pub(super) is_kept: bool,
    pub(super) redundant: FirstTests,
    pub(super) saves: String,
    pub(super) other_output: usize,
}

impl Duplicates {
    pub(super) fn new(findings: &Findings) -> Self {
        let found = &findings.redundancy;
        let saving = |group: &redundant::Group| findings.seconds(group.redundant.iter().copied());
        let mut groups: Vec<(f64, &redundant::Group)> =
            found.groups.iter().map(|group| (saving(group), group)).collect();
        groups.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.redundant.len().cmp(&a.1.redundant.len())));
        let other_output = |group: &redundant::Group| group.different_output(&findings.matrix).count();
        groups.sort_by_cached_key(|(_, group)| other_output(group) == 0);
        let timed = findings.total_seconds().is_some();
        let describe = |&(seconds, group): &(f64, &redundant::Group)| Group {
            keep: NamedTest::new(findings.store, group.keep),
            is_kept: findings.keeps(group.keep),
            redundant: FirstTests::new(findings.store, &group.redundant, NAMES_SHOWN),
            saves: if timed { duration(seconds) } else { number(group.redundant.len()) },
            other_output: other_output(group),
        };
        Self {
            steps: found.stages.iter().map(|stage| Step::new(findings, stage)).collect(),
            groups: groups.iter().take(GROUPS_SHOWN).map(describe).collect(),
            group_count: groups.len(),
            redundant: found.groups.iter().map(|group| group.redundant.len()).sum(),
            kept: found.groups.iter().flat_map(|group| &group.redundant).filter(|&&test| findings.keeps(test)).count(),
            other_output: found.groups.iter().map(other_output).sum(),
            subsumed: found.subsumed.len(),
            calls_in_doubt: findings.calls_in_doubt.len(),
        }
    }

    /// The groups that are in view, and those that are folded away.
    pub(super) fn folded(&self) -> (&[Group], &[Group]) {
        self.groups.split_at(self.groups.len().min(GROUPS_IN_VIEW))
    }

    pub(super) fn linked(&self) -> Vec<TestId> {
        self.groups.iter().flat_map(|group| iter::once(group.keep.id).chain(group.redundant.ids())).collect()
    }
}

impl Step {
    fn new(findings: &Findings, stage: &Stage) -> Self {
        let title = match stage.criterion {
            _ if stage.step == 1 => "All judged tests",
            Criterion::Function => "Same functions",
            Criterion::Calls => "Same order of calls",
            Criterion::Line => "Same lines",
            Criterion::Branch => "Same branches",
            Criterion::Mutant => "No kill is lost",
            _ => "Same requirements",
        };
        let why =
            if findings.store.criteria().contains(stage.criterion) { "left out with --by" } else { "not recorded" };
        let whole = findings.redundancy.stages[0].tests;
        Self {
            number: stage.step,
            title,
            // The first step only lists the tests, which it does with any criteria.
            skipped: (stage.skipped && stage.step > 1).then_some(why),
            alike: Gauge::new(number(stage.tests), stage.tests as f64, whole as f64),
            groups: stage.groups,
            candidates: stage.candidates,
        }
    }
}
