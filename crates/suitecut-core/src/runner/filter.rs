//! A choice of tests in the words of a runner's own tool, for those who start that tool themselves.

use std::collections::BTreeSet;

use crate::model::TestCase;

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
    pub(crate) fn new(tests: &'a [TestCase], is_wanted: impl Fn(&str) -> bool) -> Self {
        let names = tests.iter().map(|test| test.name.as_str()).collect::<BTreeSet<_>>();
        let (wanted, others) = names.into_iter().partition(|name| is_wanted(name));
        let wanted_tests = tests.iter().filter(|test| is_wanted(&test.name));
        let wholes: BTreeSet<&str> = wanted_tests.map(|test| test.part_of.as_deref().unwrap_or(&test.name)).collect();
        Self { wanted, others, wholes: wholes.into_iter().collect(), tests }
    }
}
