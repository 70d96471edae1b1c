//! Catch2, versions 2 and 3. A case is a `TEST_CASE`, with all its sections.

use std::collections::HashSet;
use std::path::Path;

use itertools::Itertools;
use lazy_regex::regex;

use super::framework::{Framework, ask, fail_if_nothing_ran, last_number, results_by_count};
use crate::Result;
use crate::coverage::Launch;
use crate::model::Outcome;
use crate::runner::TestResult;
use crate::site::{Exit, Finished, Invocation};

/// Version 3 exits with this when every case that it ran was skipped.
const ALL_SKIPPED: Exit = Exit::Code(4);

pub(super) enum Catch2 {
    Two,
    Three,
}

impl Framework for Catch2 {
    fn marks(&self) -> &'static [&'static str] {
        match self {
            Self::Two => &["list all/matching test cases names only"],
            Self::Three => &["list all listeners", "libCatch2.so", "libCatch2d.so"],
        }
    }

    fn is_filter(&self, argument: &str) -> bool {
        !argument.starts_with('-') || argument.starts_with("--shard") || argument.starts_with("--input-file")
    }

    fn list(&self, program: &Invocation) -> Result<Vec<String>> {
        let arguments: &[&str] = match self {
            Self::Two => &["--list-test-names-only"],
            Self::Three => &["--list-tests", "--verbosity", "quiet"],
        };
        let finished = ask(program.clone().args(arguments))?;
        let printed = String::from_utf8_lossy(&finished.stdout);
        // A name that begins with `#` is printed in quotes.
        let unquoted = |line: &str| match line.strip_prefix("\"#").and_then(|rest| rest.strip_suffix('"')) {
            Some(rest) => format!("#{rest}"),
            None => line.to_owned(),
        };
        let names: Vec<String> = printed.lines().filter(|line| !line.is_empty()).map(unquoted).collect();
        // Version 2 exits with the number of cases.
        let codes = [0, names.len().min(255), names.len() % 256].map(|code| Exit::Code(code as i32));
        let ran_instead = printed.contains("All tests passed") || printed.contains("=========");
        Ok(if codes.contains(&finished.exit) && !ran_instead { names } else { Vec::new() })
    }

    fn listing_of_files(&self) -> Option<(&'static [&'static str], &'static str)> {
        Some(match self {
            Self::Two => (&["--list-test-names-only", "--verbosity", "high"], r"(?m)\t@(.+):\d+$"),
            Self::Three => (&["--list-tests", "--reporter", "xml"], "<File>([^<]+)</File>"),
        })
    }

    fn filter(&self, cases: &[&str]) -> String {
        cases.iter().map(|case| escaped(case)).join(",")
    }

    fn results(&self, printed: &str, cases: &[&str]) -> Option<Vec<TestResult>> {
        let ran = last_number(regex!(r"(?m)^(?:test cases: +|All tests passed \(\d+ assertions? in )(\d+)"), printed);
        let ran = ran.or(printed.contains("No tests ran").then_some(0))?;
        let failed = last_number(regex!(r"(?m)^test cases:.* (\d+) failed(?: \||$)"), printed).unwrap_or(0);
        // A long name is wrapped, and the names of sections follow it with an indent.
        let headings = regex!(r"(?m)^-{20,}\n((?:\S.*\n)+?)(?: .*\n)*-{20,}$").captures_iter(printed);
        let joined = |name: &str| name.split_whitespace().collect::<String>();
        let named: HashSet<String> = headings.map(|found| joined(&found[1])).collect();
        results_by_count(cases, [ran, failed], |case| named.contains(&joined(case)))
    }

    fn execute(&self, cases: &Invocation, _: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)> {
        let finished = launch(cases.clone())?;
        // Earlier releases exit with the number of failed assertions.
        let printed = String::from_utf8_lossy(&finished.stdout);
        if finished.exit == ALL_SKIPPED && printed.contains(" skipped") && !printed.contains("failed") {
            return Ok((Outcome::Skipped, finished));
        }
        Ok(fail_if_nothing_ran(finished, &["No test cases matched", "No tests ran"]))
    }
}

fn escaped(case: &str) -> String {
    let mut filter = String::new();
    for (offset, character) in case.char_indices() {
        let is_special_start = offset == 0 && (character == '-' || case.starts_with("exclude:"));
        if is_special_start || "\\,[]\"~".contains(character) {
            filter.push('\\');
        }
        filter.push(character);
    }
    filter
}
