//! Writes the results of a run as JUnit XML, which CI services display.

use std::path::Path;
use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::results::{Results, Unrun};
use crate::model::{OUTPUT_CAP, Outcome};
use crate::runner::TestResult;
use crate::{Error, InFile, Result, text};

/// Refuses a file that holds anything but an earlier report: it could be the list, the config, a store or a source.
pub fn check_target(path: &Path) -> Result<()> {
    let start = if path.exists() { text::head(path, 4096).in_file(path)? } else { Vec::new() };
    if start.trim_ascii().is_empty() || memchr::memmem::find(&start, b"<testsuite").is_some() {
        return Ok(());
    }
    Err(Error::new("this file is no JUnit report, and it was not overwritten")
        .in_file(path)
        .cure("Choose another name for --junit, or delete the file."))
}

pub fn write(path: &Path, results: &Results) -> Result<()> {
    let ran = results.ran.iter().map(|TestResult { name, outcome, seconds, output, .. }| {
        let mut status = match outcome {
            Outcome::Passed => TestCaseStatus::success(),
            Outcome::Skipped => TestCaseStatus::skipped(),
            Outcome::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
            _ => TestCaseStatus::non_success(NonSuccessKind::Error),
        };
        let end = String::from_utf8_lossy(&output[output.len().saturating_sub(OUTPUT_CAP)..]);
        status.set_description(legal(&end));
        case(name, *seconds, status, outcome.name())
    });
    let left = results.unrun.iter().map(|(name, reason)| match reason {
        Unrun::OverBudget => case(name, 0.0, TestCaseStatus::skipped(), "the time budget was spent"),
        Unrun::Lost => case(name, 0.0, TestCaseStatus::non_success(NonSuccessKind::Error), "the runner did not run it"),
    });
    let mut suite = TestSuite::new("suitecut");
    suite.add_test_cases(ran.chain(left));
    // Jenkins and others take a report without any case for a broken job.
    if suite.tests == 0 {
        suite.add_test_case(case("(no test was selected)", 0.0, TestCaseStatus::skipped(), "there was nothing to run"));
    }
    suite.set_time(suite.test_cases.iter().filter_map(|case| case.time).sum());
    let xml = Report::new("suitecut").add_test_suite(suite).to_string().map_err(Error::wrap)?;
    std::fs::write(path, xml).in_file(path)
}

fn case(name: &str, seconds: f64, mut status: TestCaseStatus, message: &str) -> TestCase {
    status.set_message(message);
    let mut case = TestCase::new(legal(name), status);
    case.set_classname("").set_time(Duration::try_from_secs_f64(seconds).unwrap_or_default());
    case
}

/// quick-junit drops tabs, and keeps two characters that XML cannot carry.
fn legal(text: &str) -> String {
    text.replace('\t', "    ").replace(['\u{fffe}', '\u{ffff}'], "")
}
