//! Ends programs that a fault has made loop, allocate or write without end.

use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::stop::{check_stop, set_halted};
use crate::Result;

const NAP: Duration = Duration::from_millis(100);
/// The programs are ended once the free memory or disk space has shrunk by this factor. A limit on each process's address
/// space would stop sanitizers and virtual machines, which reserve far more than they use.
const MOST_SHRINKAGE: u64 = 4;

/// Gives `None` if the programs that `work` starts had to be ended. They write in `folder`.
pub(crate) fn unless_runaway<T>(limit: Duration, folder: &Path, work: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
    let room = || [free_memory(), free_space(folder)];
    let (began, before) = (Instant::now(), room());
    let is_short = || room().into_iter().zip(before).any(|(now, before)| now < before / MOST_SHRINKAGE);
    let (working, ended) = mpsc::channel::<()>();
    let result = std::thread::scope(|scope| {
        scope.spawn(move || {
            while ended.recv_timeout(NAP) == Err(RecvTimeoutError::Timeout) {
                if began.elapsed() > limit || is_short() {
                    set_halted(true);
                }
            }
        });
        let _working = working;
        work()
    });
    if set_halted(false) { check_stop().map(|()| None) } else { result.map(Some) }
}

/// In KiB, or 0 if it is not known.
fn free_memory() -> u64 {
    let table = std::fs::read_to_string("/proc/meminfo").unwrap_or_default();
    let amount = table.split_whitespace().skip_while(|word| *word != "MemAvailable:").nth(1);
    amount.and_then(|amount| amount.parse().ok()).unwrap_or(0)
}

/// In blocks, or 0 if it is not known.
fn free_space(folder: &Path) -> u64 {
    rustix::fs::statvfs(folder).map_or(0, |disk| disk.f_bavail)
}
