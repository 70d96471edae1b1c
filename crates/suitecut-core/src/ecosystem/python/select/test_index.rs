//! Finds pytest's tests by the names in their ids.

use std::collections::{HashMap, HashSet};

use crate::select::defining_file;
use crate::source::kinds::file_name;
use crate::store::{Store, TestId};
use crate::syntax::words;

#[derive(Default)]
pub(super) struct TestIndex<'a> {
    /// By the name of a class or function in the id.
    by_name: HashMap<&'a str, Vec<TestId>>,
    /// By each word in the text of a doctest.
    by_text: HashMap<&'a str, Vec<TestId>>,
    /// The files that have tests other than doctests.
    test_modules: HashSet<&'a str>,
    pub(super) has_doctests: bool,
}

impl<'a> TestIndex<'a> {
    pub(super) fn new(store: &'a Store) -> Self {
        let mut index = Self::default();
        for (id, test) in (0..).zip(store.tests()) {
            let text = test.command.as_deref().filter(|text| text.contains(">>>"));
            index.has_doctests |= text.is_some();
            for word in words(text.unwrap_or_default().as_bytes()) {
                index.by_text.entry(word).or_default().push(id);
            }
            let without_parameters = test.name.split('[').next().unwrap_or_default();
            for name in without_parameters.split("::").skip(1) {
                index.by_name.entry(name).or_default().push(id);
                if name.starts_with("test") && !name.contains('.') {
                    index.test_modules.extend(defining_file(test));
                }
            }
        }
        index
    }

    pub(super) fn named(&self, name: &str) -> &[TestId] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    pub(super) fn doctests_with(&self, word: &str) -> &[TestId] {
        self.by_text.get(word).map_or(&[], Vec::as_slice)
    }

    pub(super) fn is_test_module(&self, path: &str) -> bool {
        file_name(path).starts_with("test_") || path.ends_with("_test.py") || self.test_modules.contains(path)
    }
}

pub(super) fn is_conftest(path: &str) -> bool {
    file_name(path) == "conftest.py"
}

/// Whether pytest looks for this name by itself.
pub(super) fn is_read_by_pytest(name: &str) -> bool {
    let starts = ["pytest", "setup", "setUp", "teardown", "tearDown", "collect_ignore", "__test__", "load_tests"];
    starts.iter().any(|start| name.starts_with(start))
}
