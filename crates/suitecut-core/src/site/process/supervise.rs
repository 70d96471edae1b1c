//! Sees one process group through to its end, and reads its output meanwhile.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::process::Child;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

use super::finished::{Exit, Finished};
use super::stop::check_stop;
use super::watchdog;
use crate::{Error, Result, progress};

/// How long background processes may go on after the program itself has ended.
const LINGER: Duration = Duration::from_secs(3);
/// The time between the polite signal and the kill.
const GRACE: Duration = Duration::from_secs(1);
/// How long to sleep where the system wakes us when the program ends, and where it does not.
const LONG_NAP: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };
const SHORT_NAP: Timespec = Timespec { tv_sec: 0, tv_nsec: 5_000_000 };
/// More reads than it takes to empty a pipe, yet a bound on a daemon that keeps filling it.
const LAST_READS: usize = 64;
/// After fewer bytes than this, a followed program is left alone for one more nap.
const TRICKLE: usize = 4096;

pub(crate) struct Running {
    heeds_interrupt: bool,
    child: Child,
    started: Instant,
    /// Becomes readable when the program ends.
    end_signal: Option<OwnedFd>,
    ended: Option<(Exit, Duration)>,
    streams: [Stream; 2],
}

#[derive(Default)]
struct Stream {
    pipe: Option<File>,
    kept: Vec<u8>,
    cap: usize,
    rest: blake3::Hasher,
    /// What was read since it was last handed on, for a program that is followed.
    fresh: Option<Vec<u8>>,
}

impl Running {
    /// `child` has just started, in a process group of its own and with piped output.
    pub(super) fn new(mut child: Child, cap: usize, heeds_interrupt: bool) -> Self {
        let started = Instant::now();
        watchdog::guard(child.id());
        let pipes = [child.stdout.take().map(OwnedFd::from), child.stderr.take().map(OwnedFd::from)];
        let stream = |pipe: Option<OwnedFd>| Stream { pipe: pipe.map(File::from), cap, ..Stream::default() };
        Self {
            heeds_interrupt,
            end_signal: end_signal(&child),
            child,
            started,
            ended: None,
            streams: pipes.map(stream),
        }
    }

    /// Reads output for at most this long, and says whether the program has ended.
    pub(crate) fn has_ended_after(&mut self, nap: Duration) -> Result<bool> {
        self.check_stop()?;
        self.look(&Timespec::try_from(nap).map_err(Error::wrap)?)?;
        Ok(self.ended.is_some())
    }

    /// Gives `listen` what the program prints in about this long, and says whether it has ended.
    pub(crate) fn follow_for(
        &mut self,
        nap: Duration,
        mut listen: impl FnMut(progress::Stream, &[u8]),
    ) -> Result<bool> {
        self.streams.iter_mut().for_each(|stream| stream.fresh = Some(Vec::new()));
        let has_ended = self.has_ended_after(nap)?;
        // A runner prints a dot for each test, and waking for each would cost as much as a quick test.
        let fresh = self.streams.iter().flat_map(|stream| &stream.fresh).map(Vec::len).sum();
        if !has_ended && (1..TRICKLE).contains(&fresh) {
            // However this ends, the next call looks again.
            let mut end = Vec::from_iter(self.end_signal.iter().map(|end| PollFd::new(end, PollFlags::IN)));
            let _ = poll(&mut end, Some(&Timespec::try_from(nap).map_err(Error::wrap)?));
        }
        self.read_the_rest()?;
        for (stream, name) in self.streams.iter_mut().zip([progress::Stream::Output, progress::Stream::Errors]) {
            stream.fresh.take().filter(|it| !it.is_empty()).iter().for_each(|it| listen(name, it));
        }
        Ok(has_ended)
    }

    fn read_the_rest(&mut self) -> io::Result<()> {
        for _ in 0..LAST_READS {
            if !self.read(&Timespec::default())? {
                break;
            }
        }
        Ok(())
    }

    fn check_stop(&self) -> Result<()> {
        if self.heeds_interrupt { check_stop() } else { Ok(()) }
    }

    /// Waits as long as that many seconds, and then has the system kill each of its processes that has computed so long.
    pub(super) fn limit_cpu_time(&mut self, seconds: u64) -> Result<()> {
        let is_over = |running: &Self| running.ended.is_some() || running.check_stop().is_err();
        if !self.wait(Duration::from_secs(seconds), is_over)? {
            #[cfg(target_os = "linux")]
            for member in members(self.child.id())? {
                let limit = rustix::process::Rlimit { current: Some(seconds), maximum: Some(seconds) };
                // The process may have ended since.
                let _ = rustix::process::prlimit(Some(member), rustix::process::Resource::Cpu, limit);
            }
        }
        Ok(())
    }

    /// Waits for the program's end, or ends it as timed out.
    pub(crate) fn finish(mut self, timeout: Option<Duration>, leave_running: bool) -> Result<Finished> {
        let limit = timeout.unwrap_or(Duration::MAX);
        self.wait(limit, |running| running.ended.is_some() || running.check_stop().is_err())?;
        let (exit, time) = self.ended.unwrap_or((Exit::TimedOut, self.started.elapsed()));
        let settled = self.ended.is_some()
            && (leave_running || self.wait(LINGER, |running| running.is_over() || running.check_stop().is_err())?);
        if !settled || self.check_stop().is_err() {
            self.terminate()?;
        }
        // A program that our interrupt also reached has not failed.
        self.check_stop()?;
        self.read_the_rest()?;
        let [stdout, stderr] = self.streams.each_mut().map(Stream::take);
        let killed_stragglers = !settled && exit != Exit::TimedOut;
        Ok(Finished { exit, seconds: time.as_secs_f64(), stdout, stderr, killed_stragglers, process: self.child.id() })
    }

    fn is_over(&self) -> bool {
        self.ended.is_some() && !group_lives(self.child.id())
    }

    fn terminate(&mut self) -> io::Result<()> {
        for signal in [Signal::TERM, Signal::KILL] {
            self.signal(signal);
            if self.wait(GRACE, Self::is_over)? {
                break;
            }
        }
        Ok(())
    }

    fn signal(&self, signal: Signal) {
        // This fails only if the group is gone, or is not ours to end.
        let _ = kill_process_group(Pid::from_child(&self.child), signal);
    }

    /// Reads output until `done`, which gives `true`, or for `limit`.
    fn wait(&mut self, limit: Duration, mut done: impl FnMut(&Self) -> bool) -> io::Result<bool> {
        let began = Instant::now();
        while !done(self) {
            if began.elapsed() >= limit {
                return Ok(false);
            }
            self.look(if self.end_signal.is_some() { &LONG_NAP } else { &SHORT_NAP })?;
        }
        Ok(true)
    }

    fn look(&mut self, nap: &Timespec) -> io::Result<()> {
        self.read(nap)?;
        if self.ended.is_none()
            && let Some(status) = self.child.try_wait()?
        {
            let exit = status.code().map_or(Exit::Signal(status.signal().unwrap_or(0)), Exit::Code);
            (self.ended, self.end_signal) = (Some((exit, self.started.elapsed())), None);
        }
        Ok(())
    }

    /// Sleeps until there is output, the program ends or `nap` has passed. Returns whether it read anything.
    fn read(&mut self, nap: &Timespec) -> io::Result<bool> {
        let pipes = self.streams.iter().filter_map(|stream| Some(PollFd::new(stream.pipe.as_ref()?, PollFlags::IN)));
        let mut watched: Vec<_> =
            pipes.chain(self.end_signal.iter().map(|end| PollFd::new(end, PollFlags::IN))).collect();
        match poll(&mut watched, Some(nap)) {
            Ok(_) | Err(rustix::io::Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        let ready: Vec<bool> = watched.iter().map(|watch| !watch.revents().is_empty()).collect();
        let open = self.streams.iter_mut().filter(|stream| stream.pipe.is_some());
        open.zip(ready).filter(|(_, ready)| *ready).try_fold(false, |_, (stream, _)| stream.read().map(|()| true))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if self.ended.is_none() {
            self.signal(Signal::KILL);
        }
        watchdog::release(self.child.id());
    }
}

impl Stream {
    fn read(&mut self) -> io::Result<()> {
        let mut buffer = [0; 1 << 15];
        let Some(pipe) = &mut self.pipe else { return Ok(()) };
        let length = pipe.read(&mut buffer)?;
        if length == 0 {
            self.pipe = None;
        }
        self.fresh.iter_mut().for_each(|fresh| fresh.extend_from_slice(&buffer[..length]));
        let (kept, rest) = buffer[..length].split_at(length.min(self.cap - self.kept.len()));
        self.kept.extend_from_slice(kept);
        self.rest.update(rest);
        Ok(())
    }

    fn take(&mut self) -> Vec<u8> {
        if let Some(mut pipe) = self.pipe.take() {
            // A daemon still holds the other end, and would die of SIGPIPE if nobody read it.
            std::thread::spawn(move || io::copy(&mut pipe, &mut io::sink()));
        }
        if self.rest.count() > 0 {
            self.kept
                .extend(format!("\n[{} more bytes, BLAKE3 {}]\n", self.rest.count(), self.rest.finalize()).bytes());
        }
        std::mem::take(&mut self.kept)
    }
}

#[cfg(target_os = "linux")]
fn end_signal(child: &Child) -> Option<OwnedFd> {
    rustix::process::pidfd_open(Pid::from_child(child), rustix::process::PidfdFlags::empty()).ok()
}

#[cfg(not(target_os = "linux"))]
fn end_signal(_: &Child) -> Option<OwnedFd> {
    None
}

/// Whether a process of the group still runs. In a container, orphans may stay zombies for ever; those do not count.
pub(super) fn group_lives(group: u32) -> bool {
    if Pid::from_raw(group as i32).is_none_or(|group| test_kill_process_group(group).is_err()) {
        return false;
    }
    members(group).map_or(true, |mut members| members.next().is_some())
}

fn members(group: u32) -> io::Result<impl Iterator<Item = Pid>> {
    let group = group.to_string();
    let stats = fs::read_dir("/proc")?.flatten().filter_map(|process| fs::read(process.path().join("stat")).ok());
    Ok(stats.filter_map(move |stat| {
        // After the name in brackets come the state, the parent and the group.
        let stat = String::from_utf8_lossy(&stat);
        let fields: Vec<&str> = stat.rsplit(')').next()?.split_whitespace().take(3).collect();
        let is_member = matches!(fields[..], [state, _, its_group] if state != "Z" && its_group == group);
        Pid::from_raw(stat.split(' ').next()?.parse().ok()?).filter(|_| is_member)
    }))
}
