//! A program that stays, and answers each line that it is sent with one of its own. Its standard input is the socket.

use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::Value;

use super::invocation::Invocation;
use super::stop::check_stop;
use crate::{InFile, Result};

/// How often a wait looks for an interrupt.
const NAP: Duration = Duration::from_millis(100);
/// How long a busy server gets to end its work.
const GRACE: Duration = Duration::from_secs(1);

pub(crate) struct Server {
    child: Child,
    channel: BufReader<UnixStream>,
}

impl Server {
    /// What it prints goes to `log`.
    pub(crate) fn start(program: &Invocation, log: &Path) -> Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(NAP))?;
        let printed = File::create(log).in_file(log)?;
        let child = Command::new(&program.program)
            .args(&program.args)
            .envs(program.env.iter().cloned())
            .current_dir(&program.folder)
            .process_group(0)
            .stdin(OwnedFd::from(theirs))
            .stdout(printed.try_clone()?)
            .stderr(printed)
            .spawn()
            .in_file(&program.program)?;
        Ok(Self { child, channel: BufReader::new(ours) })
    }

    /// Sends a request, and waits for the answer as [`Server::receive`] does.
    pub(crate) fn ask(&mut self, request: &Value, go_on: &mut dyn FnMut() -> bool) -> Result<Option<Vec<u8>>> {
        if self.channel.get_mut().write_all(format!("{request}\n").as_bytes()).is_err() {
            return Ok(None);
        }
        self.receive(go_on)
    }

    /// The next line. `None` if the server has ended, or `go_on` ends the wait.
    pub(crate) fn receive(&mut self, go_on: &mut dyn FnMut() -> bool) -> Result<Option<Vec<u8>>> {
        let mut line = Vec::new();
        while go_on() {
            check_stop()?;
            match self.channel.read_until(b'\n', &mut line) {
                Ok(_) if line.ends_with(b"\n") => return Ok(Some(line)),
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {}
                _ => break,
            }
        }
        Ok(None)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.channel.get_ref().shutdown(std::net::Shutdown::Write);
        // It closes its end as it exits.
        let _ = self.channel.get_ref().set_read_timeout(Some(GRACE));
        let _ = std::io::copy(&mut self.channel, &mut std::io::sink());
        let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        let _ = self.child.wait();
    }
}
