//! The `[select]` table of the config.

use globset::GlobSet;

use crate::config::SelectConfig;
use crate::paths::glob_set;
use crate::store::{Store, TestId};
use crate::{Error, Result};

pub(crate) struct ConfigRules<'a> {
    ignore: GlobSet,
    map: Vec<(GlobSet, Vec<TestId>)>,
    store: &'a Store,
}

impl<'a> ConfigRules<'a> {
    pub(crate) fn new(config: &SelectConfig, store: &'a Store) -> Result<Self> {
        let mut rules = Self { ignore: glob_set(&config.ignore)?, map: Vec::new(), store };
        for (files, patterns) in &config.map {
            let mut tests = Vec::new();
            for pattern in patterns {
                let matched = rules.tests(pattern);
                if matched.is_empty() {
                    return Err(Error::new(format!("[select.map] gives `{files}` to `{pattern}`, which is no test"))
                        .cure("Correct the name, or measure that test; `suitecut show --all` lists the tests."));
                }
                tests.extend(matched);
            }
            rules.map.push((glob_set(std::slice::from_ref(files))?, tests));
        }
        Ok(rules)
    }

    /// The tests that a pattern names. Only `*` is special, since names hold brackets, braces and question marks.
    pub(crate) fn tests(&self, pattern: &str) -> Vec<TestId> {
        let (start, rest) = pattern.split_once('*').map_or((pattern, None), |(start, rest)| (start, Some(rest)));
        let fits = |name: &str| match rest.map(|rest| rest.rsplit_once('*').unwrap_or(("", rest))) {
            None => name.is_empty(),
            Some((middle, end)) => {
                let skip = |name: &'_ str, part| name.find(part).map(|at| at + str::len(part));
                let mut parts = middle.split('*');
                name.strip_suffix(end)
                    .is_some_and(|name| parts.try_fold(0, |at, it| Some(at + skip(&name[at..], it)?)).is_some())
            }
        };
        starting_with(self.store, start).filter(|&test| fits(&self.store.test(test).name[start.len()..])).collect()
    }

    /// The tests that the config gives to a file: none if it ignores the file, `None` if it does not know it.
    pub(crate) fn tests_of(&self, path: &str) -> Option<Vec<TestId>> {
        let mut entries = self.map.iter().filter(|(files, _)| files.is_match(path)).peekable();
        let is_known = entries.peek().is_some() || self.ignore.is_match(path);
        is_known.then(|| entries.flat_map(|(_, tests)| tests).copied().collect())
    }
}

/// The tests whose names begin so.
fn starting_with(store: &Store, start: &str) -> std::ops::Range<TestId> {
    let first = store.tests().partition_point(|test| test.name.as_str() < start);
    let count = store.tests()[first..].partition_point(|test| test.name.starts_with(start));
    first as TestId..(first + count) as TestId
}
