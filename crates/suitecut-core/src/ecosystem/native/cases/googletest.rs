//! GoogleTest, from 1.8.1. A case is named `Suite.Case`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use lazy_regex::regex;
use serde::Deserialize;

use super::framework::{Framework, ask, last_number};
use crate::Result;
use crate::coverage::Launch;
use crate::model::Outcome;
use crate::runner::TestResult;
use crate::site::{Finished, Invocation, json_values, scratch_folder};

pub(crate) const FILTER: &str = "--gtest_filter=";
const RESULTS: &str = "googletest.json";

pub(super) struct GoogleTest;

#[derive(Deserialize)]
struct Results {
    testsuites: Vec<Suite>,
}

#[derive(Deserialize)]
struct Suite {
    name: String,
    #[serde(default)]
    testsuite: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    #[serde(default)]
    name: String,
    file: Option<PathBuf>,
    status: Option<String>,
    result: Option<String>,
}

impl Framework for GoogleTest {
    fn marks(&self) -> &'static [&'static str] {
        &["This program contains tests written using", "libgtest"]
    }

    fn is_filter(&self, argument: &str) -> bool {
        argument.starts_with(FILTER)
    }

    fn list(&self, program: &Invocation) -> Result<Vec<String>> {
        let scratch = scratch_folder()?;
        ask(with_results(program, scratch.path()).arg("--gtest_list_tests"))?;
        Ok(read_results(scratch.path())?.into_iter().flatten().map(|case| case.name).collect())
    }

    fn filter(&self, cases: &[&str]) -> String {
        // A filter cannot escape its own signs, but `?` matches any byte.
        format!("{FILTER}{}", cases.iter().map(|case| case.replace([':', '-', '*'], "?")).join(":"))
    }

    fn results(&self, printed: &str, cases: &[&str]) -> Option<Vec<TestResult>> {
        let mut results: Vec<TestResult> = printed.split("[ RUN      ] ").skip(1).map(result_of_case).collect();
        if results.is_empty() && !printed.contains("Running 0 tests from") {
            return None;
        }
        let disabled = cases.iter().filter(|case| regex!(r"(^|[./])DISABLED_").is_match(case));
        results.extend(disabled.map(|case| TestResult::untimed(case, Outcome::Skipped, "")));
        Some(results)
    }

    fn execute(&self, cases: &Invocation, scratch: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)> {
        let finished = launch(with_results(cases, scratch))?;
        let checked = |case: &Case| case.status.as_deref() == Some("RUN") && case.result.as_deref() != Some("SKIPPED");
        let outcome = match finished.strict_outcome() {
            Outcome::Passed => match read_results(scratch)? {
                Some(cases) if cases.iter().any(checked) => Outcome::Passed,
                Some(_) => Outcome::Skipped,
                None => Outcome::Failed,
            },
            failure => failure,
        };
        Ok((outcome, finished))
    }

    fn files(&self, scratch: &Path) -> Vec<PathBuf> {
        // A program that was stopped may have left half a file, and then none is known.
        read_results(scratch).ok().flatten().into_iter().flatten().filter_map(|case| case.file).collect()
    }
}

/// Reads what is printed from a case's name on, up to the start of the next case.
fn result_of_case(printed: &str) -> TestResult {
    let name = printed.lines().next().unwrap_or_default();
    let ends =
        [("[  FAILED  ]", Outcome::Failed), ("[  SKIPPED ]", Outcome::Skipped), ("[       OK ]", Outcome::Passed)];
    let end = |(mark, outcome)| Some((printed.find(&format!("{mark} {name}"))?, outcome));
    let (place, outcome) =
        ends.into_iter().filter_map(end).min_by_key(|end| end.0).unwrap_or((printed.len(), Outcome::Crashed));
    let last_line = printed[place..].lines().next().unwrap_or_default();
    let milliseconds = last_number(regex!(r" \((\d+) ms\)$"), last_line).unwrap_or(0);
    TestResult { seconds: milliseconds as f64 / 1e3, ..TestResult::untimed(name, outcome, &printed[name.len()..place]) }
}

fn with_results(program: &Invocation, folder: &Path) -> Invocation {
    let mut flag = OsString::from("--gtest_output=json:");
    flag.push(folder.join(RESULTS));
    // Under a CI job's shard variables, the program would skip most cases that are asked for by name.
    program.clone().arg(flag).env("GTEST_TOTAL_SHARDS", "1").env("GTEST_SHARD_INDEX", "0")
}

/// Each case by its full name. A program that ended early has written none.
fn read_results(folder: &Path) -> Result<Option<Vec<Case>>> {
    let Ok(bytes) = std::fs::read(folder.join(RESULTS)) else { return Ok(None) };
    let Some(Results { testsuites }) = json_values("GoogleTest", &String::from_utf8_lossy(&bytes))?.pop() else {
        return Ok(None);
    };
    let cases = testsuites.into_iter().flat_map(|Suite { name, testsuite }| {
        testsuite.into_iter().map(move |case| Case { name: unescaped(format!("{name}.{}", case.name)), ..case })
    });
    Ok(Some(cases.collect()))
}

/// Where `char` is signed, GoogleTest escapes each byte of a non-ASCII letter as a character of its own.
fn unescaped(name: String) -> String {
    let bytes: Option<Vec<u8>> = name.chars().map(|character| character.try_into().ok()).collect();
    bytes.and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or(name)
}
