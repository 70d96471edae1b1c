//! Names of tests, files and functions as the report shows them: bounded in length, and never markup.

use askama::filters::urlencode_strict;
use serde::Serialize;
use suitecut_core::store::{Store, TestId};

use crate::words::{Count, number, printable};

/// A longer text loses its middle. Parameterised tests can have whole files in their names.
const LONGEST: usize = 300;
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

/// A text on one line, with its control characters spelt out.
pub(super) fn shown(text: &str) -> String {
    let text = printable(text).replace('\n', "\\n");
    let head = text.char_indices().nth(LONGEST / 2);
    let tail = text.char_indices().nth_back(LONGEST / 2 - 1);
    match head.zip(tail) {
        Some(((head, _), (tail, _))) if head < tail => format!("{}…{}", &text[..head], &text[tail..]),
        _ => text,
    }
}

/// A [`shown`] text as Markdown code, inside which nothing is a tag, a link or a mention. It is not for tables,
/// whose cells are split before code is recognised.
pub(super) fn code_span(text: &str) -> String {
    let fence = "`".repeat(text.split(|character| character != '`').map(str::len).max().unwrap_or(0) + 1);
    let space = if text.is_empty() || text.starts_with(['`', ' ']) || text.ends_with('`') { " " } else { "" };
    format!("{fence}{space}{text}{space}{fence}")
}

/// The first few of `total` texts as Markdown code.
pub(super) fn code_spans<'a>(texts: impl Iterator<Item = &'a String>, total: impl Count) -> String {
    let spans: Vec<String> = texts.take(3).map(|text| code_span(text)).collect();
    match total.get() - spans.len() as u64 {
        0 => spans.join(", "),
        more => format!("{} and {} more", spans.join(", "), number(more)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_long_name_loses_its_middle() {
        let fits = "é".repeat(LONGEST);
        assert_eq!(shown(&fits), fits);
        let cut = shown(&format!("a{fits}z"));
        assert!(cut.starts_with('a') && cut.ends_with('z') && cut.contains('…'));
        assert_eq!(cut.chars().count(), LONGEST + 1);
    }

    #[test]
    fn a_name_cannot_leave_its_code_span() {
        assert_eq!(code_span("a"), "`a`");
        assert_eq!(code_span("a``b`"), "``` a``b` ```");
        assert_eq!(code_span(&shown("a\n\n# b")), "`a\\n\\n# b`");
    }
}
