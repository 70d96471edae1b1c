//! Tests as the report names them and links to them.

use askama::filters::urlencode_strict;
use serde::Serialize;
use suitecut_core::store::{Store, TestId};

use crate::markup::{code_spans, shown};

const KEY_DIGITS: usize = 16;

/// A test that the page links to.
#[derive(Serialize)]
pub(super) struct NamedTest {
    pub(super) id: TestId,
    pub(super) name: String,
    /// What links call it, if `name` is not its whole name. The id would not do: it changes with the suite.
    #[serde(skip_serializing_if = "Option::is_none")]
    key: Option<String>,
}

impl NamedTest {
    pub(super) fn new(store: &Store, id: TestId) -> Self {
        let whole = &store.test(id).name;
        let name = shown(whole);
        let key = (name != *whole).then(|| blake3::hash(whole.as_bytes()).to_hex()[..KEY_DIGITS].to_owned());
        Self { id, name, key }
    }

    pub(super) fn key(&self) -> &str {
        self.key.as_deref().unwrap_or(&self.name)
    }
}

/// The first few of some tests.
pub(super) struct FirstTests {
    pub(super) first: Vec<NamedTest>,
    pub(super) total: usize,
}

impl FirstTests {
    pub(super) fn new(store: &Store, tests: &[TestId], most: usize) -> Self {
        let mut sorted = tests.to_vec();
        sorted.sort_by_cached_key(|&test| natural_order(&store.test(test).name));
        Self { first: sorted.iter().take(most).map(|&test| NamedTest::new(store, test)).collect(), total: tests.len() }
    }

    pub(super) fn more(&self) -> usize {
        self.total - self.first.len()
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = TestId> {
        self.first.iter().map(|test| test.id)
    }

    /// A few of the names on one line of Markdown.
    pub(super) fn markdown(&self) -> String {
        code_spans(self.first.iter().map(|test| &test.name), self.total)
    }
}

/// A sort key that puts `t2` before `t10`: a run of digits counts by its length first.
fn natural_order(name: &str) -> Vec<(usize, &[u8])> {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { usize::MAX }, run)).collect()
}

/// The address of the table under one of the filters of `web/filters.js`, narrowed to one group, reason or the like.
pub(super) fn table_address(filter: &str, narrowed_to: &str) -> String {
    let Ok(narrowed_to) = urlencode_strict(narrowed_to);
    format!("#tests?show={filter}&of={narrowed_to}")
}
