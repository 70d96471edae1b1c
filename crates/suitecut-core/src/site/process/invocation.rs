//! A program to run, with its arguments, environment and time limit.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::confinement::Confinement;

/// A program to run. Its standard input is empty.
#[derive(Debug, Clone, Default)]
pub struct Invocation {
    pub program: OsString,
    pub args: Vec<OsString>,
    /// Added to our own environment; a later entry wins.
    pub env: Vec<(OsString, OsString)>,
    /// Taken out of our own environment.
    pub unset: Vec<OsString>,
    pub folder: PathBuf,
    pub timeout: Option<Duration>,
    /// The seconds of processor time after which each of its processes is killed.
    pub cpu_seconds: Option<u64>,
    /// Whether background processes may outlive the program, as a fixture's server must.
    pub leave_running: bool,
    /// Whether it also runs after an interrupt, as a clean-up must.
    pub despite_interrupt: bool,
    /// What it and its children are limited to.
    pub confinement: Option<Confinement>,
}

impl Invocation {
    pub fn new(program: impl AsRef<OsStr>, folder: impl AsRef<Path>) -> Self {
        Self { program: program.as_ref().into(), folder: folder.as_ref().into(), ..Self::default() }
    }

    pub fn shell(script: &str, folder: impl AsRef<Path>) -> Self {
        Self::new("/bin/sh", folder).args(["-c", script])
    }

    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().into()));
        self
    }

    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.env.push((name.as_ref().into(), value.as_ref().into()));
        self
    }

    pub(crate) fn without(mut self, variables: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.unset.extend(variables.into_iter().map(Into::into));
        self
    }

    pub(crate) fn despite_interrupt(self) -> Self {
        Self { despite_interrupt: true, ..self }
    }

    /// Every process starts from this. Only the watchdog, and what stands in for another program inside a supervised
    /// one, use it directly.
    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        self.unset.iter().for_each(|name| _ = command.env_remove(name));
        command.args(&self.args).envs(self.env.iter().cloned()).current_dir(&self.folder);
        command
    }

    pub fn timeout(self, timeout: Option<Duration>) -> Self {
        Self { timeout, ..self }
    }

    pub(crate) fn leave_running(self, leave_running: bool) -> Self {
        Self { leave_running, ..self }
    }

    /// The value that the program will see for an environment variable.
    pub(crate) fn variable(&self, name: &str) -> Option<OsString> {
        let own = self.env.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.clone());
        own.or_else(|| std::env::var_os(name))
    }
}

/// The command line, quoted for a shell.
impl fmt::Display for Invocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words: Vec<_> =
            std::iter::once(&self.program).chain(&self.args).map(|word| word.to_string_lossy()).collect();
        let line = shlex::Quoter::new().allow_nul(true).join(words.iter().map(AsRef::as_ref));
        f.write_str(&line.map_err(|_| fmt::Error)?)
    }
}
