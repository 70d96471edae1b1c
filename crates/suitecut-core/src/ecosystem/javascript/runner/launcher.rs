//! How a tool is started with our adapters.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use itertools::Itertools;
use tempfile::TempDir;

use super::arguments::{arguments, concurrency_of_node};
use super::exchange::{ADAPTERS, Job, Request};
use super::tool::{Tool, programs_of};
use crate::config::RunnerConfig;
use crate::ecosystem::javascript::coverage::NEXT_START;
use crate::ecosystem::javascript::packages;
use crate::ecosystem::javascript::scripts::{Scripts, Step};
use crate::paths::WORK_FOLDER;
use crate::runner::adapter::{Adapter, write_files};
use crate::runner::quoted;
use crate::site::{Invocation, Site, scratch_folder};
use crate::{Error, Result};

pub(super) const CURE: &str = "Check that the project's packages are installed, and that its tests start by hand.";

/// A tool as a project's config starts it.
pub(crate) struct Launcher {
    pub(super) tool: Tool,
    /// For a script, only its folder and variables count.
    pub(super) command: Invocation,
    /// Empty, unless the config names a script.
    script: Vec<Step>,
    args: Vec<String>,
    /// Holds the adapters for all of Jest's measurements in this session.
    scratch: OnceLock<Option<TempDir>>,
}

impl Launcher {
    pub(super) fn new(tool: Tool, site: &Site, config: &RunnerConfig) -> Result<Self> {
        let folder = config.folder(&site.root);
        if let Some((cause, command)) = tool.refusal(&folder) {
            return Err(Error::new(cause).cure(format!("Run `{command}`.")));
        }
        let own = || match tool {
            Tool::NodeTest => site.command("node", &folder).arg("--test"),
            _ => site.command(tool.installed(&folder).unwrap_or_else(|| tool.name().into()), &folder),
        };
        let mut command = site.command_of(config.words("command"), &folder).unwrap_or_else(own);
        let mut script = Vec::new();
        if let Some(name) = config.text("script").filter(|_| config.words("command").is_empty()) {
            script = Scripts::in_folder(&folder).steps(name, tool.name()).testing;
            if script.is_empty() {
                let cause =
                    format!("package.json has no script `{name}` with a plain command that starts {}", tool.name());
                return Err(config.blame("script", Error::new(cause).cure("Name another script, or set `command`.")));
            }
            let path = command.variable("PATH").unwrap_or_default();
            let folders = programs_of(&folder).filter(|it| it.is_dir()).chain(std::env::split_paths(&path));
            command = command.env("PATH", std::env::join_paths(folders).map_err(Error::wrap)?);
        }
        Ok(Self { tool, command, script, args: config.words("args").to_vec(), scratch: OnceLock::new() })
    }

    /// Whether the tool is started without a package manager, which could read anything in `package.json`.
    pub(super) fn is_direct(&self) -> bool {
        let program = Path::new(&self.command.program);
        [self.tool.name(), "node", "npx"].iter().any(|name| program.ends_with(name))
    }

    /// Whether Jest is set up to load ES modules as they are, which leaves the counting to V8.
    pub(super) fn has_jest_load_modules(&self) -> bool {
        let steps = self.script.iter().map(|(Step::Start(command) | Step::Other(command))| command.clone());
        let options = self.command.variable("NODE_OPTIONS").unwrap_or_default().to_string_lossy().into_owned();
        let mut texts = steps.chain([self.command.to_string(), options]);
        self.tool == Tool::Jest && texts.any(|text| text.contains("experimental-vm-modules"))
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

    /// The adapters' paths are part of the keys of Jest's cache, so new ones would have it transform every file again.
    /// A measurement is to see that happen once. `None` where no copy is wanted, or none can be written.
    fn lasting_copy(&self, request: &Request<'_>) -> Option<PathBuf> {
        let copy_in =
            |parent: &Path| Some(parent.join(packages::FOLDER)).filter(|it| write_files(ADAPTERS, it).is_ok());
        match (self.tool, request.job) {
            (Tool::Jest, Job::Run) => copy_in(&request.root.join(WORK_FOLDER).join("jest")),
            (Tool::Jest, Job::Measure) => {
                let scratch =
                    self.scratch.get_or_init(|| scratch_folder().ok().filter(|it| copy_in(it.path()).is_some()));
                Some(scratch.as_ref()?.path().join(packages::FOLDER))
            }
            _ => None,
        }
    }

    /// The adapters' folder, and the command that uses them.
    pub(super) fn prepare(&self, request: &Request<'_>) -> Result<(Adapter, Invocation)> {
        // Vite loads no source from outside the project, but leaves packages to Node.js.
        let adapter = Adapter::new(packages::FOLDER, ADAPTERS, request)?;
        let code = self.lasting_copy(request).unwrap_or(adapter.folder.clone());
        let added = |own: &str| {
            let ours = arguments(self.tool, request, &code, &format!("{own} {}", self.args.join(" ")));
            self.args.iter().cloned().chain(ours)
        };
        let concurrency = concurrency_of_node(request).filter(|_| self.tool == Tool::NodeTest);
        let command = if self.script.is_empty() {
            let mut command = self.command.clone().args(added(&self.command.to_string()));
            if let Some((option, place)) = concurrency.zip(command.args.iter().position(|word| word == "--test")) {
                command.args.insert(place + 1, option.into());
            }
            command
        } else {
            let steps = self.script.iter().map(|step| match step {
                Step::Other(command) => command.clone(),
                Step::Start(command) => {
                    let whole = format!("{command} {}", added(command).map(quoted).join(" "));
                    concurrency
                        .as_ref()
                        .map_or(whole.clone(), |it| whole.replacen(" --test ", &format!(" --test {it} "), 1))
                }
            });
            // A measurement goes on after a failure, and the hook is told where each start begins.
            let script = match request.job {
                Job::Run => steps.collect_vec().join(" && "),
                _ => {
                    steps.collect_vec().join(&format!(" || failed=1; test -e /suitecut-mark/{NEXT_START}; "))
                        + " && exit ${failed:-0}"
                }
            };
            Invocation { program: "/bin/sh".into(), args: Vec::new(), ..self.command.clone() }.args(["-c", &script])
        };
        let mut command = command.env("SUITECUT_EXCHANGE", &adapter.folder);
        if !self.tool.has_plugins() {
            let preload = serde_json::to_string(&code.join("preload.cjs")).map_err(Error::wrap)?;
            let own = command.variable("NODE_OPTIONS").unwrap_or_default();
            let options = format!("{} --require {preload}", own.to_string_lossy());
            command = command.env("NODE_OPTIONS", options).env("SUITECUT_TOOL", self.tool.name());
        }
        Ok((adapter, command))
    }
}
