//! What suitecut needs of a test framework.

use std::path::{Path, PathBuf};

use crate::Result;
use crate::coverage::{Launch, discard_counters};
use crate::model::Outcome;
use crate::process::{Finished, Invocation, scratch_folder};

pub(super) trait Framework: Sync {
    /// A program that holds the framework, or loads it as a library, has one of these texts in it.
    fn marks(&self) -> &'static [&'static str];

    /// Whether an argument chooses among the cases, or might.
    fn is_filter(&self, argument: &str) -> bool;

    /// The names of the cases that the program would run. None if it does not answer as the framework does.
    fn list(&self, program: &Invocation) -> Result<Vec<String>>;

    /// The argument that runs one case. Where a name cannot be said exactly, it errs toward running more.
    fn filter(&self, case: &str) -> String;

    /// Runs the cases that an invocation's filter names. A filter that matches nothing is never a pass.
    fn execute(&self, cases: &Invocation, scratch: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)>;

    /// The files that define the cases which have just run, where the framework tells.
    fn files(&self, _scratch: &Path) -> Vec<PathBuf> {
        Vec::new()
    }
}

/// A part of a test that can run alone.
pub(in crate::runner) struct Case {
    pub(in crate::runner) name: String,
    pub(super) invocation: Invocation,
    /// `None` for one that the config's command runs.
    pub(super) framework: Option<&'static dyn Framework>,
}

impl Case {
    pub(in crate::runner) fn execute(&self, scratch: &Path, launch: Launch<'_>) -> Result<(Outcome, Finished)> {
        match self.framework {
            Some(framework) => framework.execute(&self.invocation, scratch, launch),
            None => launch(self.invocation.clone()).map(|finished| (finished.exit.outcome(), finished)),
        }
    }

    pub(in crate::runner) fn files(&self, scratch: &Path) -> Vec<PathBuf> {
        self.framework.map(|framework| framework.files(scratch)).unwrap_or_default()
    }
}

/// Asks a program something, and throws away the coverage that it writes.
pub(super) fn ask(program: Invocation) -> Result<Finished> {
    let scratch = scratch_folder()?;
    discard_counters(program, scratch.path()).env("LLVM_PROFILE_FILE", scratch.path().join("profile")).run()
}

/// The outcome by the exit code, unless the program passed only because it ran nothing.
pub(super) fn unless_it_says(finished: Finished, nothing_ran: &[&str]) -> (Outcome, Finished) {
    let printed = String::from_utf8_lossy(&finished.stdout);
    let outcome = match finished.strict_outcome() {
        Outcome::Passed if nothing_ran.iter().any(|words| printed.contains(words)) => Outcome::Failed,
        outcome => outcome,
    };
    (outcome, finished)
}
