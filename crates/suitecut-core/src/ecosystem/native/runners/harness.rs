//! The part of a C or C++ runner that is its own: how its build system lists tests and judges them.

use std::path::Path;

use crate::Result;
use crate::coverage::Launch;
use crate::ecosystem::native::build::BuildDir;
use crate::model::{Outcome, TestCase};
use crate::site::{Finished, Invocation};

pub(crate) trait Harness: Sync + 'static {
    /// What it keeps of a test in order to run it.
    type Start: Sync;

    /// Brings a build that the user made with coverage up to date.
    fn build(&self, dir: &BuildDir) -> Result<()>;

    /// `wants_programs` says whether anyone will look at [`Listed::program`].
    fn list(&self, dir: &BuildDir, wants_programs: bool) -> Result<Vec<Listed<Self::Start>>>;

    fn execute(
        &self,
        dir: &BuildDir,
        start: &Self::Start,
        scratch: &Path,
        launch: Launch<'_>,
    ) -> Result<(Outcome, Finished)>;
}

pub(crate) struct Listed<Start> {
    /// Its index is of no account, and its command may name the folders of the build.
    pub(crate) test: TestCase,
    pub(crate) start: Start,
    /// The test as one program, if its exit code alone judges it. Then it can be split into its cases.
    pub(crate) program: Option<Invocation>,
    pub(crate) needed_by_others: bool,
}

impl<Start> Listed<Start> {
    pub(crate) fn new(test: TestCase, start: Start) -> Self {
        Self { test, start, program: None, needed_by_others: false }
    }
}
