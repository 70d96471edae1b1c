//! The rows of the table of tests, and which tests get one when not all can.

use std::collections::HashMap;

use serde::Serialize;
use suitecut_core::matrix::NotJudged;
use suitecut_core::model::Outcome;
use suitecut_core::store::{BlobId, TestId};

use super::findings::Findings;
use super::names::NamedTest;
use crate::markup::shown;

/// More rows than these would make searching and sorting lag.
const MOST_TESTS: usize = 20_000;

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Fate {
    Kept,
    /// It can go, and runs exactly what another test runs.
    Duplicate,
    /// It can go, since kept tests run all that it runs.
    Covered,
    /// A list left it out, though it runs something that no kept test runs.
    Dropped,
    Unjudged,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Test {
    #[serde(flatten)]
    pub(super) named: NamedTest,
    fate: Fate,
    outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    seconds: Option<f64>,
    #[serde(flatten)]
    size: Option<Size>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cluster: Option<usize>,
    /// Why it is not judged, or else why it is left out of the search for duplicates.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(flatten)]
    duplicate: Option<Duplicate>,
    #[serde(skip_serializing_if = "Option::is_none")]
    subsumed_by: Option<NamedTest>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    affected: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    revealing: bool,
    /// The earlier measurement lacks it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_new: bool,
    /// What varied between its runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    noise: Option<Vec<&'static str>>,
    /// The number of its call sequence, which tests with the same calls share.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) calls: Option<usize>,
}

#[derive(Serialize)]
struct Size {
    points: u32,
    /// How many of them no other judged test runs.
    unique: u32,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Duplicate {
    duplicate_of: NamedTest,
    other_output: bool,
}

/// The tests in the order in which they get a place in the page. Each kind takes its turn, so that none crowds out
/// another: those that the page links to, the kept, the revealing, the affected, those not judged, and the slowest.
pub(super) fn by_priority(findings: &Findings, linked: &[TestId]) -> Vec<TestId> {
    let mut slowest: Vec<TestId> = findings.tests().collect();
    slowest.sort_by(|&a, &b| findings.seconds([b]).total_cmp(&findings.seconds([a])));
    let (kept, unjudged): (Vec<_>, Vec<_>) =
        findings.kept.iter().partition(|&&it| findings.matrix.row_of(it).is_some());
    let kinds = [linked, &kept, &findings.revealing(), &findings.affected(), &unjudged, &slowest];
    let turns = (0..slowest.len()).flat_map(|turn| kinds.iter().filter_map(move |kind| kind.get(turn).copied()));
    let mut seen = vec![false; slowest.len()];
    turns.filter(|&test| !std::mem::replace(&mut seen[test as usize], true)).take(MOST_TESTS).collect()
}

/// Looks up what the analyses found about one test.
pub(super) struct RowBuilder<'a> {
    findings: &'a Findings<'a>,
    covered: Vec<bool>,
    affected: Vec<TestId>,
    revealing: Vec<TestId>,
    cluster_of: Vec<Option<usize>>,
    /// A duplicate's keeper, and whether their outputs differ.
    keeper_of: Vec<Option<(TestId, bool)>>,
    /// The store's own ids depend on the order in which the tests finished.
    call_numbers: HashMap<BlobId, usize>,
}

impl<'a> RowBuilder<'a> {
    pub(super) fn new(findings: &'a Findings) -> Self {
        let mut cluster_of = vec![None; findings.tests().len()];
        for (number, cluster) in (1..).zip(&findings.clustered.clustering.clusters) {
            cluster.members.iter().for_each(|&test| cluster_of[test as usize] = Some(number));
        }
        let mut keeper_of = vec![None; findings.tests().len()];
        for group in &findings.redundancy.groups {
            group.redundant.iter().for_each(|&test| keeper_of[test as usize] = Some((group.keep, false)));
            group
                .different_output(&findings.matrix)
                .for_each(|test| keeper_of[test as usize] = Some((group.keep, true)));
        }
        let covered = findings.matrix.covered(findings.kept.iter().copied());
        Self {
            findings,
            covered,
            affected: findings.affected(),
            revealing: findings.revealing(),
            cluster_of,
            keeper_of,
            call_numbers: HashMap::new(),
        }
    }

    pub(super) fn row(&mut self, id: TestId) -> Test {
        let Findings { store, matrix, redundancy, calls_in_doubt, noise, change, .. } = self.findings;
        let test = store.test(id);
        let next_number = self.call_numbers.len();
        let subsumed = redundancy.subsumed.binary_search_by_key(&id, |inside| inside.test).ok();
        let reason = reason(matrix.not_judged(), id).or_else(|| reason(calls_in_doubt, id));
        let duplicate =
            |(keeper, other_output)| Duplicate { duplicate_of: NamedTest::new(store, keeper), other_output };
        Test {
            named: NamedTest::new(store, id),
            fate: self.fate(id),
            outcome: test.outcome,
            seconds: test.seconds.map(|seconds| (seconds * 1e6).round() / 1e6),
            size: matrix.row_of(id).map(|row| self.size(row)),
            cluster: self.cluster_of[id as usize],
            reason,
            duplicate: self.keeper_of[id as usize].map(duplicate),
            subsumed_by: subsumed.map(|place| NamedTest::new(store, redundancy.subsumed[place].by)),
            affected: self.affected.binary_search(&id).is_ok(),
            revealing: self.revealing.binary_search(&id).is_ok(),
            is_new: change.as_ref().is_some_and(|change| change.affected.only_new.binary_search(&id).is_ok()),
            noise: noise.get(&id).cloned(),
            calls: test.calls.map(|calls| *self.call_numbers.entry(calls).or_insert(next_number)),
        }
    }

    fn fate(&self, test: TestId) -> Fate {
        match self.findings.matrix.row_of(test).map(|row| self.findings.matrix.row(row)) {
            None => Fate::Unjudged,
            Some(_) if self.findings.keeps(test) => Fate::Kept,
            Some(row) if row.iter().any(|&column| !self.covered[column as usize]) => Fate::Dropped,
            Some(_) if self.keeper_of[test as usize].is_some() => Fate::Duplicate,
            Some(_) => Fate::Covered,
        }
    }

    fn size(&self, row: usize) -> Size {
        let matrix = &self.findings.matrix;
        let columns = matrix.row(row).iter().map(|&column| &matrix.columns()[column as usize]);
        Size {
            points: columns.clone().map(|column| column.weight()).sum(),
            unique: columns.filter(|column| column.tests == 1).map(|column| column.weight()).sum(),
        }
    }
}

fn reason(not_judged: &[NotJudged], test: TestId) -> Option<String> {
    not_judged.binary_search_by_key(&test, |it| it.test).ok().map(|place| shown(&not_judged[place].reason))
}
