//! Given an earlier measurement: the changed files, the affected tests, the retrieval chart and the verdict.

use anyhow::Result;
use suitecut_core::analysis::affected::Rule;
use suitecut_core::store::TestId;

use super::findings::Findings;
use super::names::FirstTests;
use crate::commands::compare;
use crate::markup::shown;
use crate::versions::no_set_text;
use crate::words::{counted, number};

const NAMES_SHOWN: usize = 12;
const FILES_SHOWN: usize = 200;

pub(super) struct Change {
    pub(super) old_name: String,
    pub(super) headline: String,
    /// What makes a test affected.
    pub(super) rule: &'static str,
    pub(super) outputs_compared: bool,
    /// The files that are known to differ, of those that a test runs.
    pub(super) changed: Files,
    /// The files whose text a version lacks.
    pub(super) unknown: Files,
    pub(super) kinds: Vec<Kind>,
    /// How many tests only the earlier measurement has.
    pub(super) removed: usize,
    /// An `<svg>` element.
    pub(super) chart: String,
    pub(super) verdict: String,
}

pub(super) struct Files {
    pub(super) first: Vec<String>,
    pub(super) total: usize,
}

/// The tests that the change bears on in one way.
pub(super) struct Kind {
    pub(super) title: &'static str,
    /// The filter of the table that shows them all.
    pub(super) filter: &'static str,
    pub(super) tests: FirstTests,
}

impl Change {
    pub(super) fn new(findings: &Findings) -> Result<Option<Self>> {
        let Some(versions) = &findings.change else { return Ok(None) };
        let changes = &versions.affected;
        let affected = findings.affected();
        let kinds = [
            ("Revealing, with another output or exit status", "revealing", &findings.revealing()),
            ("Affected", "affected", &affected),
            ("New", "new", &changes.only_new),
        ];
        let kinds = kinds.into_iter().filter(|(.., tests)| !tests.is_empty()).map(|(title, filter, tests)| Kind {
            title,
            filter,
            tests: FirstTests::new(findings.store, tests, NAMES_SHOWN),
        });
        let shared = counted(changes.tests.len(), "test");
        let headline = match changes.no_set {
            Some(no_set) => format!("The rule finds no set of affected tests: {}.", no_set_text(no_set)),
            None if changes.unread_files.is_empty() => {
                format!("The change affects {} of {shared}.", number(affected.len()))
            }
            None => {
                format!("Some sources are unknown, so the change may affect {} of {shared}.", number(affected.len()))
            }
        };
        let compared = [("this version", &versions.comparison)];
        Ok(Some(Self {
            old_name: shown(&versions.old_name),
            headline,
            rule: match versions.rule {
                Rule::Any => "it runs a changed line in either version, or its output or exit status differs",
                Rule::Traversal => "enough of its run lies in changed lines",
                Rule::Profile => "the lines that it runs differ enough between the versions",
            },
            outputs_compared: versions.outputs_compared,
            changed: Files::new(changes.changed_files.iter().filter(|file| !changes.unread_files.contains(file))),
            unknown: Files::new(changes.unread_files.iter()),
            kinds: kinds.collect(),
            removed: changes.only_old.len(),
            chart: compare::chart(&compared)?,
            verdict: compare::conclusion(&compared),
        }))
    }

    pub(super) fn linked(&self) -> Vec<TestId> {
        self.kinds.iter().flat_map(|kind| kind.tests.ids()).collect()
    }
}

impl Files {
    fn new<'a>(paths: impl Iterator<Item = &'a String>) -> Self {
        let paths = Vec::from_iter(paths);
        Self { first: paths.iter().take(FILES_SHOWN).map(|path| shown(path)).collect(), total: paths.len() }
    }
}
