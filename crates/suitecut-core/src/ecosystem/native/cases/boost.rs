//! Boost.Test, from 1.59. A case is named by its path, as in `suite/case`.

use std::collections::HashSet;
use std::path::Path;

use lazy_regex::regex;

use super::framework::{Framework, ask, last_number, results_by_count};
use crate::Result;
use crate::coverage::Launch;
use crate::model::Outcome;
use crate::runner::TestResult;
use crate::site::{Exit, Finished, Invocation};

const INDENT: usize = 4;

pub(super) struct BoostTest;

impl Framework for BoostTest {
    fn marks(&self) -> &'static [&'static str] {
        &["BOOST_TEST_LIST_CONTENT", "libboost_unit_test_framework"]
    }

    fn is_filter(&self, argument: &str) -> bool {
        // What follows `--` is the program's own, and so would be our filter.
        argument.starts_with("--run_test") || argument.starts_with("-t") || argument == "--"
    }

    fn list(&self, program: &Invocation) -> Result<Vec<String>> {
        let finished = ask(program.clone().arg("--list_content"))?;
        Ok(if finished.exit == Exit::Code(0) { leaves(&String::from_utf8_lossy(&finished.stderr)) } else { Vec::new() })
    }

    fn listing_of_files(&self) -> Option<(&'static [&'static str], &'static str)> {
        Some((&["--list_content=DOT"], r#"label="[^"|]*\|([^"|]+)\(\d+\)"#))
    }

    fn filter(&self, cases: &[&str]) -> String {
        format!("--run_test={}", cases.join(":"))
    }

    fn results(&self, printed: &str, cases: &[&str]) -> Option<Vec<TestResult>> {
        // The count comes first, and a signal ends the program in the middle.
        let is_complete = regex!(r"\*\*\* (No errors|\d+ failures? \w+) detected").is_match(printed);
        let ran = last_number(regex!(r"Running (\d+) test case"), printed)?;
        let errors = regex!(r#"error: in "([^"]+)": "#).captures_iter(printed);
        let failed: HashSet<&str> = errors.map(|found| found.extract::<1>().1[0]).collect();
        let has_crashed = printed.contains("memory access violation") || printed.contains("signal: ");
        results_by_count(cases, [ran, failed.len()], |case| failed.contains(case))
            .filter(|_| is_complete && !has_crashed)
    }

    /// Boost fails by itself on a filter that matches nothing.
    fn execute(&self, cases: &Invocation, _: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)> {
        launch(cases.clone()).map(|finished| (finished.strict_outcome(), finished))
    }
}

/// Reads an indented tree, in which `*` ends each name that is enabled and a description may follow.
fn leaves(tree: &str) -> Vec<String> {
    let depth = |line: &str| (line.len() - line.trim_start().len()) / INDENT;
    let mut cases = Vec::new();
    let mut path = Vec::new();
    let mut lines = tree.lines().filter(|line| !line.trim().is_empty()).peekable();
    while let Some(line) = lines.next() {
        let label = line.trim_start();
        let enabled = label.split_once("*: ").map(|(name, _)| name).or(label.strip_suffix('*'));
        path.truncate(depth(line));
        path.push(enabled.unwrap_or(label));
        if enabled.is_some() && lines.peek().is_none_or(|next| depth(next) <= depth(line)) {
            cases.push(path.join("/"));
        }
    }
    cases
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_enabled_leaves_are_cases() {
        assert_eq!(
            leaves("top*\nmath*\n    add*: sums\n    off \n    deep*\n        _0*\n"),
            ["top", "math/add", "math/deep/_0"]
        );
    }
}
