//! The `[runner]` table of the config.

use std::path::{Path, PathBuf};

use path_clean::PathClean;
use serde::{Deserialize, Serialize};

use crate::collect::process::Invocation;
use crate::{Error, Result};

/// Paths are relative to the project root.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RunnerConfig {
    pub kind: RunnerKind,
    /// For plain commands: the file with one `name<TAB>shell command` a line.
    pub tests: Option<PathBuf>,
    /// The build folder, or the folder in which the tool is started.
    pub folder: Option<PathBuf>,
    /// GoogleTest programs. Without any, those that CTest knows.
    pub programs: Vec<PathBuf>,
    /// The words that start pytest.
    pub command: Vec<String>,
    /// More arguments for the runner's own tool.
    pub args: Vec<String>,
    /// A shell command that brings the build up to date, in the place of `make` or `cmake --build`.
    pub build: Option<String>,
    /// Globs for the names of tests that are no part of the suite.
    pub skip: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RunnerKind {
    #[default]
    Commands,
    Automake,
    Ctest,
    Googletest,
    Pytest,
    Cargo,
    Nextest,
    Go,
}

impl RunnerKind {
    pub const ALL: [Self; 8] = [
        Self::Commands,
        Self::Automake,
        Self::Ctest,
        Self::Googletest,
        Self::Pytest,
        Self::Cargo,
        Self::Nextest,
        Self::Go,
    ];

    pub fn name(self) -> &'static str {
        ["commands", "automake", "ctest", "googletest", "pytest", "cargo", "nextest", "go"][self as usize]
    }
}

impl RunnerConfig {
    /// What `--tests FILE` stands for.
    pub fn commands(tests: PathBuf) -> Self {
        Self { kind: RunnerKind::Commands, tests: Some(tests), ..Self::default() }
    }

    pub(crate) fn folder(&self, root: &Path) -> PathBuf {
        root.join(self.folder.as_deref().unwrap_or(Path::new(""))).clean()
    }

    pub(crate) fn pytest(&self, root: &Path) -> Invocation {
        match self.command.split_first() {
            Some((path, args)) if path.contains('/') => Invocation::new(root.join(path), self.folder(root)).args(args),
            Some((program, args)) => Invocation::new(program, self.folder(root)).args(args),
            None => Invocation::new("python3", self.folder(root)).args(["-m", "pytest"]),
        }
    }

    /// Refuses a key that this kind of runner would ignore.
    pub(super) fn check(&self) -> Result<()> {
        use RunnerKind::{Commands, Go, Googletest, Pytest};
        let misplaced = [
            ("tests", self.tests.is_some() && self.kind != Commands),
            ("folder", self.folder.is_some() && matches!(self.kind, Commands | Go)),
            ("programs", !self.programs.is_empty() && self.kind != Googletest),
            ("command", !self.command.is_empty() && self.kind != Pytest),
            ("args", !self.args.is_empty() && self.kind == Commands),
        ];
        let Some((key, _)) = misplaced.iter().find(|(_, misplaced)| *misplaced) else { return Ok(()) };
        Err(Error::new(format!("the runner `{}` has no use for the key `{key}`", self.kind.name()))
            .cure("Remove the key, or change `kind`; docs/runners.md lists the keys of each runner."))
    }
}
