//! How much CPU time a piece of work takes, as a shell's `time` counts it.

use std::fs;

use crate::{Error, InFile, Result};

const STATUS: &str = "/proc/self/stat";
/// Linux reports in these units, whatever its own clock does.
const TICKS_PER_SECOND: f64 = 100.0;

/// Also gives the seconds of user and system time that this process, and each program that ended meanwhile, has spent.
pub(crate) fn with_cpu_time<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let before = ticks()?;
    let value = work()?;
    Ok((value, ticks()?.saturating_sub(before) as f64 / TICKS_PER_SECOND))
}

fn ticks() -> Result<u64> {
    let status = fs::read(STATUS).in_file(STATUS)?;
    // After the name in brackets, fields 12 to 15 are our own user and system time, and those of the children that ended.
    let status = String::from_utf8_lossy(&status);
    let times = status.rsplit(')').next().unwrap_or_default().split_whitespace().skip(11).take(4);
    times.map(|time| time.parse::<u64>().map_err(Error::wrap)).sum::<Result<u64>>().in_file(STATUS)
}
