//! What is known of a kind of runner before it runs: how a project shows it, and what its config may say.

use std::path::Path;

use serde::Serialize;

use super::filter::Names;
use super::own_command::OwnCommand;
use super::session::{Opening, Session};
use crate::Result;
use crate::config::RunnerConfig;

/// One value of `kind` under `[runner]`.
pub struct RunnerKind {
    pub name: &'static str,
    /// Its keys, besides those that every runner has.
    pub(crate) keys: &'static [Key],
    /// Whether the project at this root shows signs of it.
    pub(crate) detect: fn(&Path) -> Option<Evidence>,
    /// A dearer look, for a project in which no runner was detected.
    pub(crate) search: Option<fn(&Path) -> bool>,
    /// Fills in the settings that suit the project at this root.
    pub(crate) draft: fn(&Path, &mut Draft),
    /// What must be mended before it can measure the project, in the order in which to mend it.
    pub(crate) problems: fn(&Path, &RunnerConfig) -> Vec<Problem>,
    pub(crate) open: fn(&Opening) -> Result<Box<dyn Session>>,
    pub(crate) own_command: OwnCommand,
    /// What makes its own tool run at least the wanted tests. If none is wanted, it must not mean "all".
    pub(crate) filter: fn(&Names<'_>) -> Result<String>,
}

/// What speaks for a runner, strongest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Evidence {
    ConfiguredBuild,
    /// The files by which a language's own tools know a project.
    Manifest,
    BuildFile,
    ListOfTests,
    /// Many projects have a second build system only so that others can use the library.
    BuildFileWithoutTests,
}

/// A key under `[runner]`.
pub(crate) struct Key {
    pub(crate) name: &'static str,
    /// It takes a list of texts, and not one text.
    pub(crate) is_list: bool,
    /// What `init` writes above it.
    pub(crate) remark: &'static str,
}

impl Key {
    pub(crate) const ARGS: Self = Self::list("args", "More arguments for the runner's own tool.");
    pub(crate) const BUILD_FOLDER: Self =
        Self::text("folder", "Your own build, in which `suitecut run` runs the tests.");
    pub(crate) const START_FOLDER: Self = Self::text("folder", "The folder in which the runner is started.");

    pub(crate) const fn text(name: &'static str, remark: &'static str) -> Self {
        Self { name, is_list: false, remark }
    }

    pub(crate) const fn list(name: &'static str, remark: &'static str) -> Self {
        Self { name, is_list: true, remark }
    }
}

/// The settings that suit a project.
#[derive(Debug, Default)]
pub(crate) struct Draft {
    pub(crate) runner: RunnerConfig,
    /// The build system, for a project that suitecut builds itself.
    pub(crate) build_system: Option<&'static str>,
    /// The folder of its main file, if that is not the root.
    pub(crate) build_source: Option<String>,
    /// Test frameworks and the like that lie inside the project.
    pub(crate) exclude: Vec<String>,
    /// The folders of the tests' own code.
    pub(crate) tests: Vec<String>,
    /// What the user should know of these settings, each as a sentence.
    pub(crate) notes: Vec<String>,
}

impl Draft {
    /// For a runner that does not say by itself which code is test code.
    pub(crate) fn find_test_folders(&mut self, root: &Path) {
        let usual = ["test", "tests", "testsuite", "unittest", "unittests"];
        self.tests = usual.into_iter().filter(|name| root.join(name).is_dir()).map(String::from).collect();
    }
}

/// Something that would make `collect` fail, and the shell command that mends it.
#[derive(Debug, Serialize)]
pub struct Problem {
    pub problem: String,
    pub command: String,
    /// The project cannot be measured with the tools that it has chosen.
    #[serde(skip)]
    pub is_refusal: bool,
}

impl Problem {
    pub(crate) fn new(problem: impl Into<String>, command: impl Into<String>) -> Self {
        Self { problem: problem.into(), command: command.into(), is_refusal: false }
    }
}
