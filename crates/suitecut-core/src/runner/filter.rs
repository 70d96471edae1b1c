//! A choice of tests in the words of a runner's own tool, for those who start that tool themselves.

use std::collections::BTreeSet;

use crate::model::TestCase;
use crate::{Error, Result};

/// CTest matches nothing against a much longer pattern, and exits 0.
const LONGEST_CTEST_PATTERN: usize = 30_000;

/// A suite's tests, sorted by name.
pub(crate) struct Names<'a> {
    pub(crate) wanted: Vec<&'a str>,
    pub(crate) others: Vec<&'a str>,
    /// The wanted tests as the build system knows them: a case is replaced by the test that it is a part of.
    pub(crate) wholes: Vec<&'a str>,
    /// All of them, in the runner's order.
    pub(crate) tests: &'a [TestCase],
}

impl<'a> Names<'a> {
    pub(super) fn new(tests: &'a [TestCase], is_wanted: impl Fn(&str) -> bool) -> Self {
        let names = tests.iter().map(|test| test.name.as_str()).collect::<BTreeSet<_>>();
        let (wanted, others) = names.into_iter().partition(|name| is_wanted(name));
        let wanted_tests = tests.iter().filter(|test| is_wanted(&test.name));
        let wholes: BTreeSet<&str> = wanted_tests.map(|test| test.part_of.as_deref().unwrap_or(&test.name)).collect();
        Self { wanted, others, wholes: wholes.into_iter().collect(), tests }
    }
}

/// The value of `ctest -R`.
pub(super) fn ctest_pattern(names: &Names<'_>) -> Result<String> {
    let pattern = if names.wholes.is_empty() { "^$".into() } else { ctest_alternatives(&names.wholes) };
    if pattern.len() > LONGEST_CTEST_PATTERN {
        return Err(Error::new("so many tests do not fit into a pattern for `ctest -R`")
            .cure("Use `suitecut run --changed`, or write the names with --list-out."));
    }
    Ok(pattern)
}

/// A pattern for exactly these names, in CTest's own kind of regular expression.
pub(super) fn ctest_alternatives(names: &[&str]) -> String {
    let mut pattern = String::from("^(");
    for (index, name) in names.iter().enumerate() {
        if index > 0 {
            pattern.push('|');
        }
        for character in name.chars() {
            if r"\^$.[]|()?*+".contains(character) {
                pattern.push('\\');
            }
            pattern.push(character);
        }
    }
    pattern + ")$"
}

/// The value of `--gtest_filter`, or of the variable `GTEST_FILTER`.
pub(super) fn googletest_pattern(names: &Names<'_>) -> Result<String> {
    if names.wanted.is_empty() {
        return Ok("-*".into());
    }
    // A program's name stands before a case that two programs have. A filter cannot escape, but `?` matches any byte.
    let case = |name: &&str| name.rsplit(':').next().unwrap_or(name).replace(['-', '*'], "?");
    Ok(names.wanted.iter().map(case).collect::<Vec<_>>().join(":"))
}

/// A file for `pytest @FILE`, with one argument a line. Without any, pytest would run every test.
pub(super) fn argument_file(names: &Names<'_>) -> Result<String> {
    Ok(if names.wanted.is_empty() { "--collect-only\n-qq".into() } else { names.wanted.join("\n") })
}
