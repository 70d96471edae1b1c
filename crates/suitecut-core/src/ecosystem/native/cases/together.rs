//! Several cases in one start of their program: the filter for them, and what became of each.

use std::collections::{HashMap, HashSet};

use lazy_regex::regex;

use super::framework::Case;
use crate::Result;
use crate::coverage::Launch;
use crate::model::Outcome;
use crate::runner::TestResult;
use crate::site::Finished;
use crate::syntax::contains_any;

/// The system allows 128 KiB for one argument, and make puts ours into a longer one.
const LONGEST_FILTER: usize = 100_000;

fn names<'a>(cases: &[&'a Case]) -> Vec<&'a str> {
    cases.iter().map(|case| case.name.as_str()).collect()
}

/// The argument that makes a program run these of its cases. `None` if it must run all.
pub(crate) fn filter_for(cases: &[&Case]) -> Option<String> {
    Some(cases.first()?.framework?.filter(&names(cases))).filter(|filter| filter.len() <= LONGEST_FILTER)
}

/// Runs cases of one program in one start, and gives the outcome of each that the program tells of.
pub(crate) fn execute_together(cases: &[&Case], launch: Launch<'_>) -> Result<(HashMap<String, Outcome>, Finished)> {
    let finished = launch(cases[0].program().args(filter_for(cases)))?;
    let program = TestResult::untimed("", finished.strict_outcome(), finished.printed());
    Ok((results_of(cases, &program).into_iter().flatten().map(|it| (it.name, it.outcome)).collect(), finished))
}

/// Whether a test has printed what a framework does. If not, a list of its cases would add nothing to its result.
pub(crate) fn may_have_cases(test: &TestResult) -> bool {
    contains_any(&test.output, &["[==========]", " test case", "test cases:"])
}

/// The results of the cases that a program was to run, by the framework's names for them. One that it did not come to
/// has none. `None` if the program has failed, and does not tell where.
pub(crate) fn results_of(cases: &[&Case], program: &TestResult) -> Option<Vec<TestResult>> {
    let (names, printed) = (names(cases), without_colours(&program.output));
    let has_failed = program.outcome.is_failure();
    let told = cases.first()?.framework.and_then(|framework| framework.results(&printed, &names));
    // The verdict is the runner's, whatever the program has printed.
    let told = told.filter(|results| results.iter().any(|result| result.outcome.is_failure()) == has_failed);
    let Some(mut results) = told.filter(|_| program.outcome != Outcome::Skipped) else {
        let seconds = program.seconds / names.len() as f64;
        let alike = |name: &&str| TestResult { seconds, ..TestResult::untimed(name, program.outcome, "") };
        return (!has_failed).then(|| names.iter().map(alike).collect());
    };
    let names: HashSet<&str> = names.into_iter().collect();
    results.retain(|result| names.contains(result.name.as_str()));
    let is_untimed = results.iter().all(|result| result.seconds == 0.0);
    for result in &mut results {
        if is_untimed {
            result.seconds = program.seconds / names.len() as f64;
        }
        if result.outcome == Outcome::Crashed {
            result.outcome = program.outcome;
        }
        if result.outcome.is_failure() && result.output.is_empty() {
            result.output.clone_from(&program.output);
        }
    }
    (results.iter().any(|result| result.outcome.is_failure()) == has_failed).then_some(results)
}

pub(crate) fn without_colours(printed: &[u8]) -> String {
    regex!(r"\x1b\[[0-9;]*m").replace_all(&String::from_utf8_lossy(printed), "").into_owned()
}
