//! What suitecut needs of a test framework.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use itertools::Itertools;
use regex::Regex;

use crate::Result;
use crate::coverage::{Launch, discard_counters};
use crate::model::Outcome;
use crate::runner::TestResult;
use crate::site::{Finished, Invocation, scratch_folder};

pub(super) trait Framework: Sync {
    /// A program that holds the framework, or loads it as a library, has one of these texts in it.
    fn marks(&self) -> &'static [&'static str];

    /// Whether an argument chooses among the cases, or might.
    fn is_filter(&self, argument: &str) -> bool;

    /// The names of the cases that the program would run. None if it does not answer as the framework does.
    fn list(&self, program: &Invocation) -> Result<Vec<String>>;

    /// The argument that runs these cases. Where a name cannot be said exactly, it errs toward running more.
    fn filter(&self, cases: &[&str]) -> String;

    /// What a program, which was to run these cases, has printed of them. `None` if that does not tell them apart.
    fn results(&self, printed: &str, cases: &[&str]) -> Option<Vec<TestResult>>;

    /// Runs the cases that an invocation's filter names. A filter that matches nothing is never a pass.
    fn execute(&self, cases: &Invocation, scratch: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)>;

    /// The files that define the cases which have just run, where the framework tells.
    fn files(&self, _scratch: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// For a framework that tells those files only in a listing: the arguments that ask for it, and a pattern whose
    /// group is a file.
    fn listing_of_files(&self) -> Option<(&'static [&'static str], &'static str)> {
        None
    }
}

/// A part of a test that can run alone.
pub(crate) struct Case {
    pub(crate) name: String,
    pub(super) invocation: Invocation,
    /// `None` for one that the config's command runs.
    pub(super) framework: Option<&'static dyn Framework>,
    /// Its whole program, until one of the cases that share this has asked it for its files.
    pub(super) unasked: Arc<Mutex<Option<Invocation>>>,
}

impl Case {
    pub(super) fn new(name: String, invocation: Invocation, framework: Option<&'static dyn Framework>) -> Self {
        Self { name, invocation, framework, unasked: Arc::default() }
    }

    pub(crate) fn execute(&self, scratch: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)> {
        match self.framework {
            Some(framework) => framework.execute(&self.invocation, scratch, launch),
            None => launch(self.invocation.clone()).map(|finished| (finished.exit.outcome(), finished)),
        }
    }

    /// Whether one start of its program can run it together with others.
    pub(crate) fn is_of_a_framework(&self) -> bool {
        self.framework.is_some()
    }

    /// For a case that was split off by a framework's filter, its program without that filter.
    pub(super) fn program(&self) -> Invocation {
        let mut program = self.invocation.clone();
        program.args.pop();
        program
    }

    /// The folder in which it runs.
    pub(crate) fn folder(&self) -> &Path {
        &self.invocation.folder
    }

    /// Files that define cases of its program, as the compiler named them. All its cases together give all files.
    pub(crate) fn files(&self, scratch: &Path) -> Vec<PathBuf> {
        let Some(framework) = self.framework else { return Vec::new() };
        let program = self.unasked.lock().ok().and_then(|mut unasked| unasked.take());
        program.and_then(|program| listed_files(framework, program)).unwrap_or_else(|| framework.files(scratch))
    }
}

/// `None` if the program does not tell, which only keeps more tests.
fn listed_files(framework: &dyn Framework, program: Invocation) -> Option<Vec<PathBuf>> {
    let (arguments, pattern) = framework.listing_of_files()?;
    let printed = ask(program.args(arguments)).ok()?.printed();
    let pattern = Regex::new(pattern).expect("the pattern is valid");
    let printed = String::from_utf8_lossy(&printed);
    Some(pattern.captures_iter(&printed).map(|found| PathBuf::from(&found[1])).sorted().dedup().collect())
}

/// Asks a program something, and throws away the coverage that it writes.
pub(super) fn ask(program: Invocation) -> Result<Finished> {
    let scratch = scratch_folder()?;
    discard_counters(program, scratch.path()).env("LLVM_PROFILE_FILE", scratch.path().join("profile")).run()
}

/// The outcome by the exit code, unless the program passed only because it ran nothing.
pub(super) fn fail_if_nothing_ran(finished: Finished, nothing_ran: &[&str]) -> (Outcome, Finished) {
    let printed = String::from_utf8_lossy(&finished.stdout);
    let outcome = match finished.strict_outcome() {
        Outcome::Passed if nothing_ran.iter().any(|words| printed.contains(words)) => Outcome::Failed,
        outcome => outcome,
    };
    (outcome, finished)
}

/// For a framework that names only the cases that fail, and counts them all. A program that passes with fewer cases than
/// it was to run has no results, since nobody knows which it missed.
pub(super) fn results_by_count(
    cases: &[&str],
    [ran, failed]: [usize; 2],
    has_failed: impl Fn(&str) -> bool,
) -> Option<Vec<TestResult>> {
    if ran < cases.len() {
        return (failed == 0).then(Vec::new);
    }
    let outcome = |case| if failed > 0 && has_failed(case) { Outcome::Failed } else { Outcome::Passed };
    let results = Vec::from_iter(cases.iter().map(|case| TestResult::untimed(case, outcome(case), "")));
    (results.iter().filter(|result| result.outcome.is_failure()).count() == failed).then_some(results)
}

/// The number in the first group of the pattern's last match.
pub(super) fn last_number(pattern: &Regex, printed: &str) -> Option<usize> {
    pattern.captures_iter(printed).last()?.get(1)?.as_str().parse().ok()
}
