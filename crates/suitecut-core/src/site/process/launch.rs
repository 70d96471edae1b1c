//! Starts a program under supervision, and words its failure.

use std::io::ErrorKind;
use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::time::{Duration, Instant};

use super::finished::{Exit, Finished};
use super::invocation::Invocation;
use super::protection::present_confinement;
use super::stop::check_stop;
use super::supervise::Running;
use crate::progress::Stream;
use crate::{Error, Result};

/// How many bytes of each stream [`Invocation::run`] keeps. A digest of the rest is appended to them.
const STREAM_CAP: usize = 16 << 20;

/// How soon a followed program that is silent is seen to be overdue, or to be interrupted.
pub(crate) const NAP: Duration = Duration::from_millis(100);

/// How many of its last lines an error quotes from a tool.
const QUOTED_LINES: usize = 20;

/// All that a failed tool printed. It is the source of the error that quotes its last lines.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Printed(pub(crate) String);

impl Invocation {
    /// Runs a test. Only a program that cannot be started, and an interrupt, are errors.
    pub fn run(&self) -> Result<Finished> {
        let mut running = self.start()?;
        let mut timeout = self.timeout;
        if let Some(seconds) = self.cpu_seconds
            && let Some(rest) = timeout.unwrap_or(Duration::MAX).checked_sub(Duration::from_secs(seconds))
        {
            running.limit_cpu_time(seconds)?;
            timeout = Some(rest);
        }
        running.finish(timeout, self.leave_running)
    }

    /// Runs the project's own command, and gives `listen` what it prints, as it does. It is ended as timed out once it has
    /// printed nothing for as long as its time limit. What it leaves running stays, as it would without us.
    pub(crate) fn follow(&self, mut listen: impl FnMut(Stream, &[u8])) -> Result<Finished> {
        let mut running = self.start()?;
        let mut last_heard = Instant::now();
        loop {
            let has_ended = running.follow_for(NAP, |stream, printed| {
                last_heard = Instant::now();
                listen(stream, printed);
            })?;
            if has_ended || self.timeout.is_some_and(|limit| last_heard.elapsed() >= limit) {
                return running.finish(Some(Duration::ZERO), true);
            }
        }
    }

    /// As [`Self::follow`], with whole lines. `listen` says when the program is to be ended as timed out.
    pub(crate) fn follow_lines(&self, mut listen: impl FnMut(Stream, &[u8]) -> Option<Instant>) -> Result<Finished> {
        let mut running = self.start()?;
        let mut pending = [(Stream::Output, Vec::new()), (Stream::Errors, Vec::new())];
        let mut deadline = None;
        loop {
            let has_ended = running.follow_for(NAP, |stream, printed| {
                let text = &mut pending[usize::from(stream == Stream::Errors)].1;
                for piece in printed.split_inclusive(|&byte| byte == b'\n') {
                    text.extend_from_slice(piece);
                    if piece.ends_with(b"\n") {
                        deadline = listen(stream, text);
                        text.clear();
                    }
                }
            })?;
            if has_ended || deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                pending
                    .iter()
                    .filter(|(_, text)| !text.is_empty())
                    .for_each(|(stream, text)| _ = listen(*stream, text));
                return running.finish(Some(Duration::ZERO), true);
            }
        }
    }

    /// Runs a tool for all that it prints. Anything but exit code 0 is an error that quotes it.
    pub fn output(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.output_bytes()?).into_owned())
    }

    pub(crate) fn output_bytes(&self) -> Result<Vec<u8>> {
        let finished = self.start_keeping(usize::MAX)?.finish(self.timeout, true)?;
        if finished.exit == Exit::Code(0) { Ok(finished.stdout) } else { Err(self.failure(&finished)) }
    }

    /// As `output`, for a tool that prints data even when it fails. Only its error messages are quoted.
    pub(crate) fn data(&self) -> Result<String> {
        let mut finished = self.start_keeping(usize::MAX)?.finish(self.timeout, true)?;
        let data = String::from_utf8_lossy(&std::mem::take(&mut finished.stdout)).into_owned();
        if finished.exit == Exit::Code(0) { Ok(data) } else { Err(self.failure(&finished)) }
    }

    pub(crate) fn start(&self) -> Result<Running> {
        self.start_keeping(STREAM_CAP)
    }

    /// An error that quotes the end of what a tool printed.
    pub(crate) fn failure(&self, finished: &Finished) -> Error {
        let said = [&finished.stdout, &finished.stderr].map(|stream| last_lines(&String::from_utf8_lossy(stream)));
        let printed = Printed(String::from_utf8_lossy(&finished.printed()).into_owned());
        Error::new(format!("`{:.500}` {}{}", self.to_string(), finished.exit, said.concat())).caused_by(printed)
    }

    fn start_keeping(&self, cap: usize) -> Result<Running> {
        if !self.despite_interrupt {
            check_stop()?;
        }
        let mut command = self.command();
        command.process_group(0).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let child = match self.confinement.clone().or_else(present_confinement) {
            Some(confinement) => confinement.spawn(&mut command),
            None => command.spawn(),
        };
        Ok(Running::new(child.map_err(|error| self.not_started(&error))?, cap, !self.despite_interrupt))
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

/// The end of what a tool said, each line indented and after a line break.
pub(crate) fn last_lines(text: &str) -> String {
    let lines: Vec<&str> = text.lines().rev().take(QUOTED_LINES).collect();
    lines.iter().rev().map(|line| format!("\n  {line:.300}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::site::process::supervise;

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
    fn a_limit_on_processor_time_ends_a_busy_child_and_spares_one_that_sleeps() {
        let script = "(while :; do :; done) & sleep 1.5 && wait $! || echo ended";
        let finished = Invocation { cpu_seconds: Some(1), ..Invocation::shell(script, "/") }.run().unwrap();
        assert_eq!((finished.exit, &finished.stdout[..]), (Exit::Code(0), &b"ended\n"[..]));
        assert!(finished.seconds >= 1.5);
    }

    #[test]
    fn output_past_the_cap_still_tells_runs_apart() {
        let print = |last| {
            Invocation::shell(&format!("echo 12345678{last}"), "/")
                .start_keeping(4)
                .unwrap()
                .finish(None, false)
                .unwrap()
        };
        assert!(print("a").stdout.starts_with(b"1234\n[6 more bytes"));
        assert_ne!(print("a").stdout, print("b").stdout);
    }

    #[test]
    fn a_failed_tool_is_quoted() {
        let error = Invocation::shell("echo no licence >&2; exit 4", "/").output().unwrap_err().to_string();
        assert!(error.ends_with("exited with code 4\n  no licence"), "{error}");
    }
}
