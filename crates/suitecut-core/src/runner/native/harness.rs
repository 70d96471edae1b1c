//! The part of a C or C++ runner that is its own: how its build system lists tests and judges them.

use std::path::Path;

use crate::Result;
use crate::build::Site;
use crate::coverage::Launch;
use crate::model::{Outcome, TestCase};
use crate::process::{Finished, Invocation};

pub(in crate::runner) trait Harness: Sync + 'static {
    /// What it keeps of a test in order to run it.
    type Start: Sync;

    /// Brings a build that the user made with coverage up to date.
    fn build(&self, site: &Site) -> Result<()>;

    /// `wants_programs` says whether anyone will look at [`Listed::program`].
    fn list(&self, site: &Site, wants_programs: bool) -> Result<Vec<Listed<Self::Start>>>;

    fn execute(
        &self,
        site: &Site,
        start: &Self::Start,
        scratch: &Path,
        launch: Launch<'_>,
    ) -> Result<(Outcome, Finished)>;
}

pub(in crate::runner) struct Listed<Start> {
    /// Its index is of no account, and its command may name the folders of the build.
    pub(in crate::runner) test: TestCase,
    pub(in crate::runner) start: Start,
    /// The test as one program, if its exit code alone judges it. Then it can be split into its cases.
    pub(in crate::runner) program: Option<Invocation>,
    pub(in crate::runner) needed_by_others: bool,
}

impl<Start> Listed<Start> {
    pub(in crate::runner) fn new(test: TestCase, start: Start) -> Self {
        Self { test, start, program: None, needed_by_others: false }
    }
}
