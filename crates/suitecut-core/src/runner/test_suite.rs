//! A project's tests, as its runner and its config give them.

use std::collections::HashSet;
use std::ffi::OsString;
use std::time::{Duration, SystemTime};

use globset::GlobSet;

use super::interface::{Alone, Description, Next, Observed, Purpose, Report, RunOptions, Runner};
use super::kinds::kind_of;
use super::tools::build;
use crate::build::{Built, Variant, Workspace};
use crate::config::{CONFIG_FILE, Project, RunnerConfig};
use crate::coverage::Meter;
use crate::model::TestCase;
use crate::paths::glob_set;
use crate::process::Invocation;
use crate::progress::Silent;
use crate::store::facts::{Inputs, RunnerSettings};
use crate::{Error, InFile, Result};

/// A runner, with the settings that all runners share.
pub struct TestSuite {
    runner: Box<dyn Runner>,
    /// The config's own command for the build.
    build: Option<Invocation>,
    skip: GlobSet,
    /// Our own build, for a project that has `[build]` in its config.
    pub workspace: Option<Workspace>,
    /// How the next build in the workspace differs from the usual one.
    pub variant: Variant,
    built: Option<Built>,
}

/// The suite that a config describes. Nothing is built or run yet.
pub fn open(config: &RunnerConfig, project: &Project) -> Result<TestSuite> {
    let kind = kind_of(config).in_file(project.root.join(CONFIG_FILE))?;
    let build = config.text("build").filter(|command| !command.is_empty());
    // A file of tests on the command line names programs that the user has built.
    let is_the_projects = project.config.runner.as_ref().map(RunnerSettings::from) == Some(config.into());
    Ok(TestSuite {
        workspace: Workspace::of(project)?.filter(|_| is_the_projects),
        variant: Variant { calls: project.config.collect.calls == Some(true), ..Variant::default() },
        built: None,
        skip: glob_set(config.words("skip"))?,
        runner: (kind.open)(&project.root, config)?,
        build: build.map(|command| Invocation::shell(command, &project.root)),
    })
}

impl TestSuite {
    /// Brings the programs up to date.
    pub fn build(&mut self, purpose: Purpose) -> Result<()> {
        self.built = None;
        if let Some(workspace) = &self.workspace {
            let users = if purpose == Purpose::Run { workspace.update_users_build()? } else { None };
            match users {
                Some(site) => self.runner.use_build(&site),
                None => self.runner.use_build(&self.built.insert(workspace.update(&self.variant, &Silent)?).site),
            }
        } else if let Some(command) = &self.build {
            build(command)?;
        }
        self.runner.build(purpose)
    }

    pub fn has_own_build(&self) -> bool {
        self.workspace.is_some()
    }

    /// Our own build, if the latest [`TestSuite::build`] used it.
    pub fn built(&self) -> Option<&Built> {
        self.built.as_ref()
    }

    /// Says what will be done with the next list.
    pub(crate) fn prepare(&mut self, next: Next) {
        self.runner.prepare(next);
    }

    /// When the measurement began, if the listing was part of it.
    pub(crate) fn began(&self) -> Option<SystemTime> {
        self.runner.began()
    }

    /// Every test of the latest build, each with a name of its own. There is at least one.
    pub fn list(&mut self) -> Result<Vec<TestCase>> {
        let mut tests = self.runner.list()?;
        number_namesakes(&mut tests);
        tests.retain(|test| !self.skip.is_match(&test.name));
        if tests.is_empty() {
            return Err(Error::new("the runner lists no tests").cure(if self.has_own_build() {
                "In suitecut.toml, put the option that turns them on into `options` under [build]. For a Makefile, \
                 name the target that runs them in `target` under [runner]. If another build system has the \
                 tests, run `suitecut init --force --runner KIND`."
            } else {
                "Check that the build has its tests turned on, and the table [runner] of suitecut.toml."
            }));
        }
        Ok(tests)
    }

    pub fn build_and_list(&mut self, purpose: Purpose) -> Result<Vec<TestCase>> {
        self.build(purpose)?;
        self.list()
    }

    pub(crate) fn list_files(&mut self, files: &[String]) -> Result<Option<Vec<TestCase>>> {
        let mut tests = self.runner.list_files(files)?;
        tests.iter_mut().for_each(|tests| tests.retain(|test| !self.skip.is_match(&test.name)));
        Ok(tests)
    }

    /// Nobody knows what the config's own command for the build reads.
    pub(crate) fn inputs(&self) -> Result<Option<Inputs>> {
        if self.build.is_some() { Ok(None) } else { self.runner.inputs() }
    }

    pub(crate) fn describe(&self, sources: &[&[u8]]) -> Result<Option<Description>> {
        self.runner.describe(sources)
    }

    pub(crate) fn batches<'t>(&self, tests: &'t [TestCase], jobs: usize) -> Vec<&'t [TestCase]> {
        self.runner.batches(tests, jobs)
    }

    pub(crate) fn measure(&self, batch: &[TestCase], meter: &mut Meter<'_>, observed: Observed<'_>) -> Result<()> {
        self.runner.measure(batch, meter, observed)
    }

    /// Runs one test of the latest list on this thread, with more environment variables.
    pub(crate) fn run_one(
        &self,
        test: &TestCase,
        timeout: Duration,
        variables: &[(OsString, OsString)],
    ) -> Result<Alone> {
        self.runner
            .run_one(test, timeout, variables)?
            .ok_or_else(|| Error::new("this runner cannot run tests on mutants"))
    }

    /// Runs tests of the latest list without coverage. An empty list never reaches the runner, to which it could
    /// mean "all".
    pub fn run(&self, tests: &[TestCase], options: RunOptions, report: Report<'_>) -> Result<()> {
        if tests.is_empty() { Ok(()) } else { self.runner.run(tests, options, report) }
    }
}

/// CTest, for one, lets tests of different folders share a name. The second becomes `name (2)`.
fn number_namesakes(tests: &mut [TestCase]) {
    let mut taken = HashSet::new();
    for test in tests {
        let numbered = (2..).map(|number| format!("{} ({number})", test.name));
        let free = std::iter::once(test.name.clone()).chain(numbered).find(|name| taken.insert(name.clone()));
        let own = std::mem::replace(&mut test.name, free.expect("the numbers never end"));
        if own != test.name {
            test.part_of.get_or_insert(own);
        }
    }
}
