//! A build on disk, ours or the user's, and how to start programs in it.

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use path_clean::PathClean;

use crate::config::{BuildConfig, RunnerConfig};
use crate::site::{Exit, Invocation, Site, git};
use crate::{InFile, Result};

#[derive(Debug, Clone, Default)]
pub(crate) struct BuildDir {
    /// The top of the sources.
    pub(crate) source: PathBuf,
    /// The top of their repository, or of its mirror.
    pub(crate) repository: PathBuf,
    /// The top of the build, which may be the same folder.
    pub(crate) folder: PathBuf,
    /// For every program that is started here.
    pub(crate) env: Vec<(OsString, OsString)>,
    /// Variables for each call of a hand-written Makefile.
    pub(crate) variables: Vec<String>,
    pub(crate) config: BuildConfig,
    /// The arguments of the runner, some of which choose what is built.
    pub(crate) runner_args: Vec<String>,
    /// Globs for the tests that are no part of the suite, and need not be built.
    pub(crate) skip: Vec<String>,
    /// The target that runs the tests, where the config names it.
    pub(super) test_target: Option<String>,
    /// Whether a build goes on after an error, to report them all.
    pub(super) keep_going: bool,
    /// The most compilers to run at once, if the user has said.
    pub(super) most_jobs: Option<NonZeroUsize>,
    /// The file that takes all that the steps print.
    pub(super) log: Option<PathBuf>,
}

impl BuildDir {
    pub(crate) fn new(site: &Site, folder: &Path, runner: &RunnerConfig) -> Self {
        // With programs that are named one by one, the arguments are theirs.
        let arguments = if runner.words("programs").is_empty() { runner.words("args") } else { &[] };
        Self {
            source: site.root.clone(),
            repository: git::top(&site.root),
            env: site.env.clone(),
            folder: folder.into(),
            runner_args: arguments.to_vec(),
            skip: runner.words("skip").to_vec(),
            test_target: runner.text("target").map(String::from),
            ..Self::default()
        }
    }

    /// A text without the folders of this build, so that it is the same for any other build of the project.
    pub(crate) fn portable(&self, text: &str) -> String {
        let folders = [(&self.folder, "$BUILD"), (&self.source, "$ROOT"), (&self.repository, "$REPOSITORY")];
        folders.iter().fold(text.into(), |text, (folder, name)| text.replace(&*folder.to_string_lossy(), name))
    }

    /// The folder of the main build file, such as CMakeLists.txt.
    pub(crate) fn top(&self) -> PathBuf {
        self.source.join(&self.config.source).clean()
    }

    /// A program, to be started in a folder of this build.
    pub(crate) fn invocation(&self, program: impl AsRef<OsStr>, folder: impl AsRef<Path>) -> Invocation {
        Invocation { env: self.env.clone(), ..Invocation::new(program, self.folder.join(folder).clean()) }
    }

    /// A shell command, to be started at the top of the sources.
    pub(crate) fn shell(&self, script: &str) -> Invocation {
        self.invocation("/bin/sh", &self.source).args(["-c", script])
    }

    /// Runs a step of the build, which must succeed.
    pub(crate) fn step(&self, step: &Invocation) -> Result<()> {
        let finished = step.clone().leave_running(true).run()?;
        if let Some(log) = &self.log {
            let text = [format!("$ {step}\n").as_bytes(), &finished.printed()].concat();
            let mut file = std::fs::File::options().create(true).append(true).open(log).in_file(log)?;
            file.write_all(&text).in_file(log)?;
        }
        if finished.exit == Exit::Code(0) {
            return Ok(());
        }
        let error = step.failure(&finished);
        Err(if self.log.is_some() { error } else { error.cure("Mend the build, then run this command again.") })
    }

    /// Whether it is a build in our own folder, while it is being made.
    pub(super) fn is_ours(&self) -> bool {
        self.log.is_some()
    }

    /// The number of compilers that a build may run at once.
    pub(super) fn jobs(&self) -> String {
        self.most_jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from).to_string()
    }
}
