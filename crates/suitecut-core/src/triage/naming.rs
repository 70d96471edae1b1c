//! Finds the test that a case of a JUnit report stands for. Each writer of reports splits and joins names in its own way.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use crate::ecosystem::languages;
use crate::formats::junit::Case;

/// The names of the tests, by their last word.
pub(super) struct Names<'a> {
    by_last_word: HashMap<&'a str, Vec<(&'a str, Vec<&'a str>)>>,
    exact: HashSet<&'a str>,
}

fn words(name: &str) -> Vec<&str> {
    name.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|word| !word.is_empty()).collect()
}

/// A file that cannot be loaded is a test of its own, which a report may name as a module.
fn without_extension(name: &str) -> &str {
    name.rsplit_once('.').filter(|_| languages().of(name).is_some() && !name.contains("::")).map_or(name, |it| it.0)
}

impl<'a> Names<'a> {
    pub(super) fn new(known: &'a [String]) -> Self {
        let with_words = known.iter().map(|name| (name.as_str(), words(without_extension(name))));
        Self {
            by_last_word: with_words.into_group_map_by(|(_, words)| words.last().copied().unwrap_or_default()),
            exact: known.iter().map(String::as_str).collect(),
        }
    }

    /// The test whose name ends as the case's does, and has most in common with its class, file and suites. A case may also be
    /// a part of a test, as `a/b` is of `a`, or as the methods are of a class. `None` if there is none, or no telling.
    pub(super) fn test_of(&self, case: &Case) -> Option<&'a str> {
        if let Some(exact) = self.exact.get(&*case.full_name()) {
            return Some(exact);
        }
        let around = [&case.class, &case.file].into_iter().chain(&case.suites);
        let context: HashSet<&str> = around.flat_map(|text| words(text)).collect();
        let outer = case.name.rmatch_indices('/').map(|(at, _)| &case.name[..at]);
        let wholes = [&case.class].into_iter().chain(case.suites.iter().rev()).map(String::as_str);
        let mut names = [&*case.name].into_iter().chain(outer).chain(wholes);
        names
            .find_map(|name| Some(self.ending_as(name.trim(), &context)).filter(|found| !found.is_empty()))?
            .into_iter()
            .exactly_one()
            .ok()
    }

    fn ending_as(&self, name: &str, context: &HashSet<&str>) -> Vec<&'a str> {
        let own = words(name);
        let candidates = own.last().and_then(|last| self.by_last_word.get(last)).into_iter().flatten();
        let likeness = |(test, words): &&(&str, Vec<&str>)| {
            let shared = words[..words.len() - own.len()].iter().filter(|word| context.contains(*word)).count();
            (shared, test.ends_with(name), std::cmp::Reverse(words.len()))
        };
        let best = candidates.filter(|(_, words)| words.ends_with(&own)).max_set_by_key(likeness);
        best.into_iter().map(|(test, _)| *test).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_case_finds_its_test_however_the_name_is_split() {
        let known = [
            "tests/test_a.py::Sum::test_of[-1]",
            "tests/test_a.py::Sum::test_of[1]",
            "tests/test_a.py::test_twin",
            "tests/test_b.py::test_twin",
            "example.com/m/sort::TestMerge",
            "src/a.test.js::sum > adds two",
            "unit::Queue.Pops",
            "unit::Stack.Pops",
            "tests/test_broken.py",
        ]
        .map(String::from);
        let found = |class: &str, name: &str| {
            let test = Names::new(&known).test_of(&Case { class: class.into(), name: name.into(), ..Case::default() });
            test.and_then(|test| known.iter().position(|name| name == test))
        };
        assert_eq!(found("tests.test_a.Sum", "test_of[-1]"), Some(0));
        assert_eq!(found("tests.test_a.Sum", "test_of[1]"), Some(1));
        assert_eq!(found("tests.test_b", "test_twin"), Some(3));
        assert_eq!(found("example.com/m/sort", "TestMerge/empty_list"), Some(4));
        assert_eq!(found("sum adds two", "sum adds two"), Some(5));
        assert_eq!(found("Stack", "Pops"), Some(7));
        assert_eq!(found("", "tests.test_broken"), Some(8));
        assert_eq!([found("", "test_twin"), found("tests.test_a", "test_new")], [None, None]);
    }
}
