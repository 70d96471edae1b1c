//! Given an earlier measurement: the affected tests, the retrieval chart and the verdict.

use anyhow::Result;
use suitecut_core::store::TestId;

use super::findings::Findings;
use super::names::{FirstTests, shown};
use crate::commands::compare;
use crate::words::{counted, number};

const NAMES_SHOWN: usize = 12;

pub(super) struct Change {
    pub(super) old_name: String,
    pub(super) headline: String,
    /// Each kind of test that the change bears on, with those of that kind.
    pub(super) kinds: Vec<(&'static str, FirstTests)>,
    /// How many tests only the earlier measurement has.
    pub(super) removed: usize,
    /// An `<svg>` element.
    pub(super) chart: String,
    pub(super) verdict: String,
}

impl Change {
    pub(super) fn new(findings: &Findings) -> Result<Option<Self>> {
        let Some(versions) = &findings.change else { return Ok(None) };
        let changes = &versions.affected;
        let affected = findings.affected();
        let revealing: Vec<TestId> = changes.tests.iter().filter(|it| it.revealing).map(|it| it.new).collect();
        let kinds =
            [("Affected", &affected), ("With another output or exit status", &revealing), ("New", &changes.only_new)];
        let kinds = kinds.into_iter().filter(|(_, tests)| !tests.is_empty());
        let compared = [("this version", &versions.comparison)];
        Ok(Some(Self {
            old_name: shown(&versions.old_name),
            headline: format!(
                "The change affects {} of {}.",
                number(affected.len()),
                counted(changes.tests.len(), "test")
            ),
            kinds: kinds.map(|(kind, tests)| (kind, FirstTests::new(findings.store, tests, NAMES_SHOWN))).collect(),
            removed: changes.only_old.len(),
            chart: compare::chart(&compared)?,
            verdict: compare::conclusion(&compared),
        }))
    }

    pub(super) fn linked(&self) -> Vec<TestId> {
        self.kinds.iter().flat_map(|(_, tests)| tests.ids()).collect()
    }
}
