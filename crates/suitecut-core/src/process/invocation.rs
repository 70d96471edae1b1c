//! A program to run, with its arguments, environment and time limit.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::io::ErrorKind;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use super::finished::{Exit, Finished};
use super::stop::check_stop;
use super::{supervise, variables};
use crate::{Error, Result};

/// How many bytes of each stream [`Invocation::run`] keeps. A digest of the rest is appended to them.
const STREAM_CAP: usize = 16 << 20;
/// How many of its last lines an error quotes from a tool.
const QUOTED_LINES: usize = 20;

/// A program to run. Its standard input is empty.
#[derive(Debug, Clone)]
pub struct Invocation {
    pub program: OsString,
    pub args: Vec<OsString>,
    /// Added to our own environment; a later entry wins.
    pub env: Vec<(OsString, OsString)>,
    pub folder: PathBuf,
    pub timeout: Option<Duration>,
    /// Whether background processes may outlive the program, as a fixture's server must.
    pub leave_running: bool,
}

/// All that a failed tool printed. It is the source of the error that quotes its last lines.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Printed(pub(crate) String);

impl Invocation {
    pub fn new(program: impl AsRef<OsStr>, folder: impl AsRef<Path>) -> Self {
        Self {
            program: program.as_ref().into(),
            args: Vec::new(),
            env: variables::current(),
            folder: folder.as_ref().into(),
            timeout: None,
            leave_running: false,
        }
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

    /// Runs a test. Only a program that cannot be started, and an interrupt, are errors.
    pub fn run(&self) -> Result<Finished> {
        self.run_watching(&mut || true)
    }

    /// Like [`Invocation::run`], and calls `go_on` at least every 100 ms. `false` stops the program as timed out.
    pub(crate) fn run_watching(&self, go_on: &mut dyn FnMut() -> bool) -> Result<Finished> {
        self.supervise(STREAM_CAP, go_on)
    }

    /// Runs a tool for all that it prints. Anything but exit code 0 is an error that quotes it.
    pub fn output(&self) -> Result<String> {
        let finished = self.clone().leave_running(true).supervise(usize::MAX, &mut || true)?;
        if finished.exit == Exit::Code(0) {
            return Ok(String::from_utf8_lossy(&finished.stdout).into_owned());
        }
        Err(self.failure(&finished))
    }

    /// An error that quotes the end of what a tool printed.
    pub(crate) fn failure(&self, finished: &Finished) -> Error {
        let said = [&finished.stdout, &finished.stderr].map(|stream| last_lines(&String::from_utf8_lossy(stream)));
        let printed = Printed(String::from_utf8_lossy(&finished.printed()).into_owned());
        Error::new(format!("`{:.500}` {}{}", self.to_string(), finished.exit, said.concat())).caused_by(printed)
    }

    fn supervise(&self, cap: usize, go_on: &mut dyn FnMut() -> bool) -> Result<Finished> {
        check_stop()?;
        let mut command = Command::new(&self.program);
        command.args(&self.args).envs(self.env.iter().cloned()).current_dir(&self.folder).process_group(0);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let running = supervise::Running::start(&mut command, cap).map_err(|error| self.not_started(&error))?;
        running.finish(self.timeout, self.leave_running, go_on)
    }

    fn not_started(&self, error: &std::io::Error) -> Error {
        let program = self.program.display();
        match error.kind() {
            ErrorKind::NotFound if !self.folder.is_dir() => {
                Error::new(format!("there is no such folder to run `{program}` in")).in_file(&self.folder)
            }
            ErrorKind::NotFound => {
                Error::new(format!("`{program}` was not found")).cure("Install or build it, or add its folder to PATH.")
            }
            ErrorKind::ArgumentListTooLong => {
                Error::new(format!("the command `{:.80}…` is too long", self.to_string()))
                    .cure("Move it into a script: the system allows 128 KiB for one argument.")
            }
            _ => Error::new(format!("`{program}` could not be started: {error}")),
        }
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

/// The end of what a tool said, each line indented and after a line break.
pub(crate) fn last_lines(text: &str) -> String {
    let lines: Vec<&str> = text.lines().rev().take(QUOTED_LINES).collect();
    lines.iter().rev().map(|line| format!("\n  {line:.300}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(script: &str) -> Finished {
        Invocation::shell(script, "/").run().unwrap()
    }

    #[test]
    fn tells_the_outcomes_apart() {
        let scripts = ["true", "exit 1", "exit 77", "kill -KILL $$", "sh -c 'kill -KILL $$'; exit $?"];
        let outcomes = scripts.map(|script| run(script).exit.outcome().name());
        assert_eq!(outcomes, ["passed", "failed", "skipped", "crashed", "crashed"]);
    }

    #[test]
    fn waits_for_what_a_background_process_prints() {
        let finished = run("(sleep 0.2; echo late) & echo early; echo aside >&2");
        assert_eq!((&finished.stdout[..], &finished.stderr[..]), (&b"early\nlate\n"[..], &b"aside\n"[..]));
        assert!(!finished.killed_stragglers);
    }

    #[test]
    fn a_time_out_ends_the_whole_group_even_if_it_ignores_the_polite_signal() {
        let script = Invocation::shell("trap '' TERM; sleep 600 & wait", "/");
        let finished = script.timeout(Some(Duration::from_millis(200))).run().unwrap();
        assert_eq!(finished.exit, Exit::TimedOut);
        assert!(!supervise::group_lives(finished.process));
    }

    #[test]
    fn output_past_the_cap_still_tells_runs_apart() {
        let print = |last| Invocation::shell(&format!("echo 12345678{last}"), "/").supervise(4, &mut || true).unwrap();
        assert!(print("a").stdout.starts_with(b"1234\n[6 more bytes"));
        assert_ne!(print("a").stdout, print("b").stdout);
    }

    #[test]
    fn a_failed_tool_is_quoted() {
        let error = Invocation::shell("echo no licence >&2; exit 4", "/").output().unwrap_err().to_string();
        assert!(error.ends_with("exited with code 4\n  no licence"), "{error}");
    }
}
