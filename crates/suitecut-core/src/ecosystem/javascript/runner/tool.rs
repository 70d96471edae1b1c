//! How Jest or Vitest is started with our adapters.

use std::path::{Path, PathBuf};

use super::exchange::{ADAPTERS, Job, Request};
use crate::Result;
use crate::config::RunnerConfig;
use crate::ecosystem::javascript::packages;
use crate::runner::adapter::Adapter;
use crate::site::{Invocation, Site};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Tool {
    Jest,
    Vitest,
}

/// A tool as a project's config starts it.
pub(crate) struct Launcher {
    pub(super) tool: Tool,
    pub(super) command: Invocation,
    args: Vec<String>,
}

impl Tool {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Jest => "jest",
            Self::Vitest => "vitest",
        }
    }

    /// The project's own copy of the tool, from its folder or from one above it.
    pub(super) fn installed(self, folder: &Path) -> Option<PathBuf> {
        let programs = folder.ancestors().map(|above| above.join(packages::FOLDER).join(".bin").join(self.name()));
        programs.into_iter().find(|path| path.exists())
    }

    fn arguments(self, request: &Request<'_>, exchange: &Path) -> Vec<String> {
        let adapter = |option: &str, name: &str| format!("{option}={}", exchange.join(name).display());
        let mut words = match self {
            Self::Jest => vec![adapter("--testRunner", "jest-runner.cjs"), "--watchman=false".into()],
            Self::Vitest => vec!["run".into(), adapter("--reporter", "vitest-reporter.mjs")],
        };
        match (self, request.job) {
            (Self::Jest, Job::Serve) => words.extend([adapter("--runner", "jest-server.cjs"), "--bail=0".into()]),
            (Self::Vitest, Job::Serve) => words.push("--bail=0".into()),
            (Self::Vitest, _) => words.push("--reporter=dot".into()),
            (Self::Jest, _) => {}
        }
        if request.job == Job::Measure {
            // V8's counters cannot tell apart tests that run side by side.
            words.push("--maxConcurrency=1".into());
        }
        // A threshold of coverage cannot be met by a part of the suite, and the tool's counters would disturb ours.
        words.push(if self == Self::Jest { "--coverage=false" } else { "--coverage.enabled=false" }.into());
        words.push(match (self, request.jobs) {
            // The hook can tell the files of tests apart only while they run in turn.
            (Self::Vitest, 1) => "--no-file-parallelism".into(),
            (Self::Jest, 1) => "--runInBand".into(),
            (_, jobs) => format!("--maxWorkers={jobs}"),
        });
        if self == Self::Jest && !request.files.is_empty() {
            words.push("--runTestsByPath".into());
        }
        words.extend(request.files.iter().map(|file| file.display().to_string()));
        words
    }
}

impl Launcher {
    pub(super) fn new(tool: Tool, site: &Site, config: &RunnerConfig) -> Self {
        let folder = config.folder(&site.root);
        let own = || site.command(tool.installed(&folder).unwrap_or_else(|| tool.name().into()), &folder);
        let command = site.command_of(config.words("command"), &folder).unwrap_or_else(own);
        Self { tool, command, args: config.words("args").to_vec() }
    }

    /// Whether the tool is started without a script of `package.json`.
    pub(super) fn is_direct(&self) -> bool {
        let program = Path::new(&self.command.program);
        [self.tool.name(), "node", "npx"].iter().any(|name| program.ends_with(name))
    }

    /// A program that tells the hook which test the next accesses belong to.
    pub(super) fn marking(&self, test: &str) -> Invocation {
        let node = Invocation { program: "node".into(), args: Vec::new(), ..self.command.clone() };
        let mark = format!("/suitecut-mark/{}", test.replace('\0', ""));
        node.args(["-e", "require('fs').access(process.argv[1], () => {})", &mark]).env("NODE_OPTIONS", "")
    }

    /// `watch` gives the command what else it needs, and learns the adapter's folder.
    pub(super) fn start(
        &self,
        request: &Request<'_>,
        watch: impl FnOnce(&Path, Invocation) -> Result<Invocation>,
    ) -> Result<Adapter> {
        // Vite loads no source from outside the project, but leaves packages to Node.js.
        let mut adapter = Adapter::new(packages::FOLDER, ADAPTERS, request)?;
        // Files come before the user's `args`, since an option of Jest's can take all the words after it.
        let command = self.command.clone().args(self.tool.arguments(request, &adapter.folder)).args(&self.args);
        adapter.start(&watch(&adapter.folder, command.env("SUITECUT_EXCHANGE", &adapter.folder))?)?;
        Ok(adapter)
    }
}
