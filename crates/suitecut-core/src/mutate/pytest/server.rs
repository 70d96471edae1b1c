//! One pytest process with the plugin `suitecut_forks.py`, which says what they tell each other.

use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use serde::Deserialize;

use crate::model::{Outcome, TestCase};
use crate::process::{Invocation, check_stop};
use crate::{Error, InFile, Result};

/// How often a wait looks for an interrupt.
const NAP: Duration = Duration::from_millis(100);
/// How long a busy server gets to end its fork.
const GRACE: Duration = Duration::from_secs(1);

#[derive(Default, Deserialize)]
pub(super) struct Answer {
    pub(super) passed: usize,
    pub(super) outcome: Outcome,
    pub(super) output: String,
    pub(super) seconds: f64,
}

pub(super) struct Server {
    child: Child,
    channel: BufReader<UnixStream>,
    pub(super) start_time: Duration,
}

impl Server {
    /// `None` if pytest ends, or runs out of time, before it has collected the tests.
    pub(super) fn start(pytest: &Invocation, log: &Path, timeout: Option<Duration>) -> Result<Option<Self>> {
        let began = Instant::now();
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(NAP))?;
        let printed = File::create(log).in_file(log)?;
        let child = Command::new(&pytest.program)
            .args(&pytest.args)
            .envs(pytest.env.iter().cloned())
            .current_dir(&pytest.folder)
            .process_group(0)
            .stdin(OwnedFd::from(theirs))
            .stdout(printed.try_clone()?)
            .stderr(printed)
            .spawn()
            .in_file(&pytest.program)?;
        let mut server = Self { child, channel: BufReader::new(ours), start_time: Duration::ZERO };
        let is_ready = server.receive(timeout)?.is_some();
        server.start_time = began.elapsed();
        Ok(is_ready.then_some(server))
    }

    /// `None` if the server has ended.
    pub(super) fn ask(&mut self, tests: &[&TestCase], timeout: Duration) -> Result<Option<Answer>> {
        let names: Vec<&str> = tests.iter().map(|test| test.name.as_str()).collect();
        let request = serde_json::json!({ "tests": names, "seconds": timeout.as_secs_f64() });
        if self.channel.get_mut().write_all(format!("{request}\n").as_bytes()).is_err() {
            return Ok(None);
        }
        self.receive(None)?.map(|line| serde_json::from_slice(&line).map_err(Error::new)).transpose()
    }

    fn receive(&mut self, timeout: Option<Duration>) -> Result<Option<Vec<u8>>> {
        let began = Instant::now();
        let mut line = Vec::new();
        while timeout.is_none_or(|timeout| began.elapsed() < timeout) {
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
