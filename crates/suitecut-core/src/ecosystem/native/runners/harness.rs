//! The part of a C or C++ runner that is its own: how its build system lists tests, and how its tool runs them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::Result;
use crate::config::RunnerConfig;
use crate::coverage::Launch;
use crate::ecosystem::native::build::BuildDir;
use crate::model::{Outcome, TestCase};
use crate::runner::{Account, Order};
use crate::site::{Finished, Invocation};

pub(crate) trait Harness: Send + Sync + 'static {
    /// What it keeps of a test in order to run it.
    type Start: Send + Sync;

    /// Where the config says that the user's build lies.
    fn folder(&self, root: &Path, config: &RunnerConfig) -> PathBuf {
        config.folder(root)
    }

    /// Brings a build that the user made with coverage up to date.
    fn build(&self, dir: &BuildDir) -> Result<()>;

    /// `wants_programs` says whether anyone will look at [`Listed::program`].
    fn list(&self, dir: &BuildDir, wants_programs: bool) -> Result<Vec<Listed<Self::Start>>>;

    /// Has the next build look for its tests again. `false` if every build does that.
    fn outdate(&self, _dir: &BuildDir) -> Result<bool> {
        Ok(false)
    }

    /// Starts the project's own command once, and without a choice gives it no filter. It may run more than is chosen.
    /// Each result has the test's output and its listed name. Namesakes come in the order of the list.
    fn run(&self, dir: &BuildDir, choice: Option<Choice<'_, Self::Start>>, order: &Order) -> Result<Account>;

    /// Runs one test, for measuring.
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

/// By its place in the list, each test that is to run, with the argument that picks among its cases.
pub(crate) type Chosen = BTreeMap<usize, Option<String>>;

/// Namesakes are chosen together, and with all their cases.
pub(crate) struct Choice<'a, Start> {
    pub(crate) listed: &'a [Listed<Start>],
    pub(crate) chosen: &'a Chosen,
}

impl<'a, Start> Choice<'a, Start> {
    pub(crate) fn tests(&self) -> impl Iterator<Item = (&'a Listed<Start>, Option<&'a str>)> {
        self.chosen.iter().map(|(&place, filter)| (&self.listed[place], filter.as_deref()))
    }
}

/// Runs the project's own command where the user sees it.
pub(crate) fn relay(command: &Invocation, order: &Order) -> Result<Finished> {
    command.follow(|stream, printed| order.progress.relay(stream, printed))
}
