//! A session of a suite's runner, with the settings that all runners share.

use std::collections::BTreeSet;
use std::path::PathBuf;

use globset::GlobSet;

use super::kinds::{ecosystem_of, kind_of};
use crate::config::{CONFIG_FILE, SuiteConfig};
use crate::model::TestCase;
use crate::paths::glob_set;
use crate::progress::Progress;
use crate::runner::{Opening, Purpose, Session, number_namesakes, unbuilt};
use crate::site::Invocation;
use crate::store::ignored::Ignored;
use crate::store::snapshot::Snapshot;
use crate::store::{Store, StoreWriter, definition, work_folder};
use crate::{Error, InFile, Result};

pub(crate) struct TestSuite {
    pub(crate) session: Box<dyn Session>,
    /// The config's command for the build, unless a build of our own runs it.
    build: Option<Invocation>,
    has_own_build: bool,
    skip: GlobSet,
    root: PathBuf,
}

impl TestSuite {
    /// Nothing is built or run yet.
    pub(crate) fn open(opening: &Opening) -> Result<Self> {
        let Opening { suite, config, .. } = opening;
        let config_file = suite.site.root.join(CONFIG_FILE);
        let kind = kind_of(config).in_file(&config_file)?;
        let has_own_build = suite.build.is_some();
        if has_own_build && !ecosystem_of(kind).has_own_builds() {
            return Err(Error::new(format!(
                "the runner `{}` cannot work in the build that [build] describes",
                kind.name
            ))
            .in_file(config_file)
            .cure("Give it a `build` command in the place of [build] or `own_build`."));
        }
        work_folder::prepare(&suite.site.root);
        Ok(Self {
            session: (kind.open)(opening)?,
            build: build_command(suite),
            has_own_build,
            skip: glob_set(config.words("skip"))?,
            root: suite.site.root.clone(),
        })
    }

    /// The tests of a suite that is not run now.
    pub(crate) fn list_only(suite: &SuiteConfig, purpose: Purpose) -> Result<Vec<TestCase>> {
        Self::open(&Opening { only_lists: true, ..Opening::new(suite, purpose)? })?.build_and_list()
    }

    /// Brings the programs up to date.
    pub(crate) fn build(&mut self) -> Result<()> {
        self.build.iter().try_for_each(|command| command.output().map(drop).map_err(unbuilt))?;
        self.session.build()
    }

    /// Every test of the latest build, each with a name of its own. There is at least one.
    pub(crate) fn list(&mut self) -> Result<Vec<TestCase>> {
        let mut tests = self.session.list()?;
        number_namesakes(&mut tests);
        self.settle(&mut tests);
        if tests.is_empty() {
            return Err(Error::new("the runner lists no tests").cure(if self.has_own_build {
                "In suitecut.toml, put the option that turns them on into `options` under [build]. For a Makefile, \
                 name the target that runs them in `target` under [runner]. If another build system has the \
                 tests, run `suitecut init --force --runner KIND`."
            } else {
                "Check that the build has its tests turned on, and the table [runner] of suitecut.toml."
            }));
        }
        Ok(tests)
    }

    pub(crate) fn build_and_list(&mut self) -> Result<Vec<TestCase>> {
        self.build()?;
        self.list()
    }

    /// As [`Self::list`], but a runner that lists while it measures gives only its files.
    pub(crate) fn list_coarsely(&mut self) -> Result<Vec<TestCase>> {
        let files = if self.skip.is_empty() { self.session.list_whole_files()? } else { None };
        files.map_or_else(|| self.list(), Ok)
    }

    pub(crate) fn list_files(&mut self, files: &BTreeSet<String>) -> Result<Option<Vec<TestCase>>> {
        let mut tests = self.session.list_files(files)?;
        tests.iter_mut().for_each(|tests| self.settle(tests));
        Ok(tests)
    }

    /// Leaves out the tests that the config skips, and gives the others their definitions as a store holds them.
    fn settle(&self, tests: &mut Vec<TestCase>) {
        tests.retain(|test| !self.skip.is_match(&test.name));
        let ignored = std::cell::LazyCell::new(|| Ignored::at(&self.root));
        for test in tests {
            let is_private = || test.file.as_deref().is_some_and(|file| ignored.is_private(file));
            test.command = definition::seal_test(&test.name, &test.command, is_private);
        }
    }

    /// Adds what is known of the latest build to the store of the tests that ran on it.
    pub(crate) fn record(&self, writer: &StoreWriter, earlier: Option<&Store>, progress: &dyn Progress) -> Result<()> {
        let mut snapshot: Snapshot = writer.fact()?.unwrap_or_default();
        // Nobody knows what the config's own command for the build reads.
        let inputs = if self.build.is_some() { Ok(None) } else { self.session.inputs() };
        snapshot.inputs = inputs.or_else(|error| {
            let error = error.unless_interrupted()?;
            progress
                .warn(&format!("it is not known which files the build reads, so any may select every test: {error}"));
            Ok::<_, Error>(None)
        })?;
        snapshot.watch_inputs(&self.root, writer)?;
        writer.set_fact(&snapshot)?;
        self.session.record_build(writer, earlier)
    }
}

fn build_command(suite: &SuiteConfig) -> Option<Invocation> {
    let command = suite.runner.as_ref()?.text("build").filter(|command| !command.is_empty() && suite.build.is_none());
    Some(suite.site.command("/bin/sh", "").args(["-c", command?]))
}

/// Runs the config's command for the build, unless a build of our own does.
pub(crate) fn run_build_command(suite: &SuiteConfig) -> Result<()> {
    build_command(suite).iter().try_for_each(|command| command.output().map(drop).map_err(unbuilt))
}
