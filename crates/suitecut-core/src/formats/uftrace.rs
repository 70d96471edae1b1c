//! The output of `uftrace replay` and of `uftrace dump`.

use std::path::Path;

use memchr::memmem;

use super::call_log::CallLog;
use super::fields::{split, split_last};
use super::format::{Format, Reader};
use super::input;
use super::sink::Sink;
use crate::Result;

pub(super) static FORMAT: Format = Format {
    name: "uftrace",
    recognises: |file| {
        file.head.starts_with(b"uftrace file header:")
            || file.lines().any(|line| line.starts_with(b"# DURATION") && line.ends_with(b"FUNCTION"))
    },
    reader: Reader::Calls(read),
    parts: None,
    per_test: "Run `uftrace record` for each test, then `uftrace replay > NAME.txt`.",
};

/// The thread and function of `DURATION [ TID] | f() {` or `f();`, which may show arguments and a result.
fn replayed_call(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let (columns, event) = split(line, b'|')?;
    let thread = split(columns, b'[').and_then(|(_, rest)| split(rest, b']')).map_or(&b""[..], |(thread, _)| thread);
    let event = event.trim_ascii();
    if event.starts_with(b"}") || event.starts_with(b"/*") {
        return None;
    }
    let mut opening = memchr::memchr(b'(', event)?;
    // `operator()` and `operator(cast)` have brackets of their own.
    if event[..opening].ends_with(b"operator") {
        opening += 1 + memchr::memchr(b'(', &event[opening + 1..])?;
    }
    Some((thread, &event[..opening]))
}

/// The thread and function of `SECONDS TID: [entry] f(ADDRESS) depth: N`.
fn dumped_call(line: &[u8]) -> Option<(&[u8], &[u8])> {
    const ENTRY: &[u8] = b": [entry] ";
    let at = memmem::find(line, ENTRY)?;
    Some((split_last(&line[..at], b' ')?.1, split_last(&line[at + ENTRY.len()..], b'(')?.0))
}

fn read(path: &Path, sink: &mut Sink<'_, '_>) -> Result<()> {
    let mut log = CallLog::default();
    let mut is_dump = false;
    let ended = input::each_line(path, |line| {
        is_dump |= line.starts_with(b"uftrace file header:");
        if let Some((thread, function)) = if is_dump { dumped_call(line) } else { replayed_call(line) } {
            log.call(thread, function, b"");
        }
        Ok(())
    })?;
    if !ended {
        return Err(input::cut_short("its last line has no end"));
    }
    log.record(sink, "Build with -pg or -finstrument-functions, and record the test again.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_calls_with_arguments_and_operators() {
        let function =
            |line: &'static str| replayed_call(line.as_bytes()).map(|(_, name)| str::from_utf8(name).unwrap());
        assert_eq!(function("   2.0 us [ 7] |   atoi(\"(3\") = 3;"), Some("atoi"));
        assert_eq!(function("          [ 7] | Less::operator()() {"), Some("Less::operator()"));
        assert_eq!(function("   1.0 us [ 7] |   operator|();"), Some("operator|"));
        assert_eq!(function("   9.0 us [ 7] | } /* Less::operator() */"), None);
        assert_eq!(function("          [ 7] |   /* linux:sched-out (pre-empted) */"), None);
    }
}
