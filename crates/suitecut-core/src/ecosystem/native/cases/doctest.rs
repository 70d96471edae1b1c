//! doctest. A case is a `TEST_CASE`, with all its subcases. Cases of one name count as one.

use std::collections::HashSet;
use std::path::Path;

use itertools::Itertools;
use lazy_regex::regex;

use super::framework::{Framework, ask, last_number, results_by_count};
use crate::Result;
use crate::coverage::Launch;
use crate::model::Outcome;
use crate::runner::TestResult;
use crate::site::{Exit, Finished, Invocation};

pub(super) struct Doctest;

impl Framework for Doctest {
    fn marks(&self) -> &'static [&'static str] {
        &["listing all test case names"]
    }

    fn is_filter(&self, argument: &str) -> bool {
        let option = argument.trim_start_matches('-').trim_start_matches("dt-");
        ["test-case=", "tc=", "first=", "f=", "last=", "l="].iter().any(|filter| option.starts_with(filter))
    }

    fn list(&self, program: &Invocation) -> Result<Vec<String>> {
        let finished = ask(program.clone().args(["--dt-list-test-cases", "--dt-no-colors"]))?;
        let printed = String::from_utf8_lossy(&finished.stdout);
        let is_rule = |line: &&str| line.starts_with("==========");
        let lines = printed.lines().skip_while(|line| !line.contains("listing all test case names"));
        let names = lines.skip_while(|line| !is_rule(line)).skip(1).take_while(|line| !is_rule(line));
        Ok(names.filter(|_| finished.exit == Exit::Code(0)).map(String::from).collect())
    }

    fn listing_of_files(&self) -> Option<(&'static [&'static str], &'static str)> {
        Some((&["--dt-list-test-cases", "--dt-reporters=xml"], r#" filename="([^"]+)""#))
    }

    fn filter(&self, cases: &[&str]) -> String {
        // Not every release can escape these, but `?` matches any byte.
        format!("--dt-test-case={}", cases.iter().map(|case| case.replace([',', '\\', '*'], "?")).join(","))
    }

    fn results(&self, printed: &str, cases: &[&str]) -> Option<Vec<TestResult>> {
        let ran = last_number(regex!(r"test cases: +(\d+)"), printed)?;
        let failed = last_number(regex!(r"test cases:.* (\d+) failed"), printed)?;
        let named: HashSet<&str> = printed.lines().filter_map(|line| line.strip_prefix("TEST CASE:  ")).collect();
        results_by_count(cases, [ran, failed], |case| named.contains(case))
    }

    fn execute(&self, cases: &Invocation, _: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)> {
        let finished = launch(cases.clone())?;
        let printed = String::from_utf8_lossy(&finished.stdout);
        let count = printed.rsplit_once("test cases:").and_then(|(_, rest)| rest.split_whitespace().next());
        let outcome = if count == Some("0") { Outcome::Failed } else { finished.strict_outcome() };
        Ok((outcome, finished))
    }
}
