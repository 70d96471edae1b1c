//! How Jest or Vitest is started with our adapters.

use std::path::{Path, PathBuf};

use super::arguments::arguments;
use super::exchange::{ADAPTERS, Request};
use crate::Result;
use crate::config::RunnerConfig;
use crate::ecosystem::javascript::packages;
use crate::runner::adapter::Adapter;
use crate::site::{Invocation, Site};

pub(super) const CURE: &str = "Check that the project's packages are installed, and that its tests start by hand.";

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
}

impl Launcher {
    pub(super) fn new(tool: Tool, site: &Site, config: &RunnerConfig) -> Result<Self> {
        let folder = config.folder(&site.root);
        let own = || site.command(tool.installed(&folder).unwrap_or_else(|| tool.name().into()), &folder);
        let command = site.command_of(config.words("command"), &folder).unwrap_or_else(own);
        Ok(Self { tool, command, args: config.words("args").to_vec() })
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
        let (mut adapter, command) = self.prepare(request)?;
        adapter.start(&watch(&adapter.folder, command)?)?;
        Ok(adapter)
    }

    /// The adapters' folder, and the command that uses them.
    pub(super) fn prepare(&self, request: &Request<'_>) -> Result<(Adapter, Invocation)> {
        // Vite loads no source from outside the project, but leaves packages to Node.js.
        let adapter = Adapter::new(packages::FOLDER, ADAPTERS, request)?;
        let command = self.command.clone().args(&self.args);
        let ours = arguments(self.tool, request, &adapter.folder, &command.to_string());
        let command = command.args(ours).env("SUITECUT_EXCHANGE", &adapter.folder);
        Ok((adapter, command))
    }
}
