//! Names of tests, files and functions as the report shows them: bounded in length, and never markup.

use serde::Serialize;
use suitecut_core::store::{Store, TestId};

use crate::words::printable;

/// A longer text loses its middle. Parameterised tests can have whole files in their names.
const LONGEST: usize = 300;

/// A test that the page links to.
#[derive(Serialize)]
pub(super) struct NamedTest {
    pub(super) id: TestId,
    pub(super) name: String,
}

impl NamedTest {
    pub(super) fn new(store: &Store, id: TestId) -> Self {
        Self { id, name: shown(&store.test(id).name) }
    }
}

/// The first few of some tests.
pub(super) struct FirstTests {
    pub(super) first: Vec<NamedTest>,
    pub(super) total: usize,
}

impl FirstTests {
    pub(super) fn new(store: &Store, tests: &[TestId], most: usize) -> Self {
        Self { first: tests.iter().take(most).map(|&test| NamedTest::new(store, test)).collect(), total: tests.len() }
    }

    pub(super) fn more(&self) -> usize {
        self.total - self.first.len()
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = TestId> {
        self.first.iter().map(|test| test.id)
    }

    /// A few of the names on one line of Markdown.
    pub(super) fn markdown(&self) -> String {
        let names: Vec<String> = self.first.iter().take(3).map(|test| code_span(&test.name)).collect();
        match self.total - names.len() {
            0 => names.join(", "),
            more => format!("{} and {} more", names.join(", "), crate::words::number(more)),
        }
    }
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
