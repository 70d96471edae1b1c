//! Starts a process of pytest or unittest with our plugin, and has it collect its tests.

use std::path::PathBuf;
use std::time::Duration;

use super::events::{Event, Job, Listed, Request};
use super::framework::{Framework, LINK};
use super::interpreter::{command, interpreter};
use super::{copies, tox};
use crate::ecosystem::python::coverage::{install_tracer, search_first};
use crate::hook::Hook;
use crate::runner::adapter::{Adapter, write_files};
use crate::runner::{Opening, Purpose};
use crate::site::{Exit, Invocation};
use crate::switch::Switchboard;
use crate::{Error, Result};

/// How the tests are started in a project.
pub(super) struct Launcher {
    pub(super) framework: Framework,
    pub(super) command: Invocation,
    pub(super) root: PathBuf,
    /// For measurements.
    pub(super) hook: Option<Hook>,
    /// The command is a wrapper such as tox, which may take our plugin's folder out of the environment. The hook puts it
    /// back.
    lender: Option<Hook>,
}

/// A process that has collected its tests, and waits for its orders.
pub(super) struct Process {
    pub(super) job: Job,
    pub(super) adapter: Adapter,
    /// The events that came before the listing and are no part of it.
    pub(super) early: Vec<Event>,
    /// Its tests use a database of a fixed name, so no other process may run any beside it.
    pub(super) has_database: bool,
}

impl Launcher {
    pub(super) fn new(Opening { suite, config, purpose, .. }: &Opening) -> Self {
        let framework = Framework::of(config);
        let mut command = command(&suite.site, config).args(config.words("args"));
        if framework == Framework::Pytest {
            command = command.args(["-p", "suitecut_pytest"]);
        }
        let is_direct = interpreter(&command).is_some() && !tox::is_started_by(&command);
        let is_wrapped = *purpose != Purpose::Mutants && !is_direct;
        let lender = is_wrapped.then(|| Hook::install(&[std::env::temp_dir(), "/dev/shm".into()], false)).flatten();
        Self { framework, command, root: suite.site.root.clone(), hook: None, lender }
    }

    /// The plugin's folder, and the command that finds the plugin there.
    pub(super) fn prepare(&self, request: &Request) -> Result<(Adapter, Invocation)> {
        let request = &Request { root: self.root.clone(), ..request.clone() };
        let adapter = Adapter::new(self.framework.name(), self.framework.plugin(), request)?;
        write_files(LINK, &adapter.folder)?;
        copies::write_originals(&self.root, &adapter.folder)?;
        let mut command = search_first(&adapter.folder, self.command.clone());
        if let Some(hook) = self.lender.as_ref().filter(|_| !request.is_watched) {
            hook.begin_large(&adapter.folder)?;
            hook.lend_python_path(&adapter.folder, &adapter.folder)?;
            command = hook.watch(&adapter.folder, command);
        }
        Ok((adapter, command))
    }

    pub(super) fn collect(&self, request: Request) -> Result<(Process, Vec<Listed>)> {
        let (process, listing) = self.try_to_collect(request, None, None)?;
        let listing = listing.ok_or_else(|| self.failure(&process.adapter))?;
        Ok((process, listing))
    }

    /// The listing is `None` if the process ends first, or runs out of time. `board` is for mutants.
    pub(super) fn try_to_collect(
        &self,
        mut request: Request,
        board: Option<&Switchboard>,
        limit: Option<Duration>,
    ) -> Result<(Process, Option<Vec<Listed>>)> {
        request.is_watched = request.job == Job::Measure && self.hook.is_some();
        let (mut adapter, command) = self.prepare(&request)?;
        let command = match board {
            Some(board) => board.attach(command, &adapter.folder),
            None => command,
        };
        adapter.start(&match (request.job, self.framework) {
            (Job::Measure, _) => install_tracer(command, &self.root, &adapter.folder, self.hook.as_ref())?,
            (Job::Run, _) | (_, Framework::Unittest) => command,
            (Job::List, _) => command.args(["--collect-only", "-qq"]),
            (Job::Serve, _) => command.args(["-p", "no:randomly", "-qq", "--basetemp"]).arg(adapter.folder.join("tmp")),
        })?;

        let mut listing = Vec::new();
        let (mut is_complete, mut has_database) = (false, false);
        let mut early = Vec::new();
        for event in adapter.gather(Duration::ZERO, limit, |event| matches!(event, Event::Listed { .. }))? {
            match event {
                Event::Broken { name, file, output } => {
                    listing.push(Listed { name, file, error: Some(output), ..Listed::default() });
                }
                Event::Listed { tests, has_database: found } => {
                    listing.extend(tests);
                    (is_complete, has_database) = (true, found);
                }
                Event::Refused { cause, cure } => return Err(Error::new(cause).cure(cure)),
                other => early.push(other),
            }
        }
        Ok((Process { job: request.job, adapter, early, has_database }, is_complete.then_some(listing)))
    }

    /// For a process that has ended.
    pub(super) fn failure(&self, adapter: &Adapter) -> Error {
        let exit = adapter.finished.as_ref().map_or(Exit::TimedOut, |finished| finished.exit);
        Error::new(format!("`{}` {exit} before it came to a test{}", self.command, adapter.last_words()))
            .cure(self.framework.cure())
    }
}
