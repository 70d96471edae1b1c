//! The log of a gdb session that stops at every function and continues, as `rbreak` sets up.

use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::call_log::CallLog;
use super::fields::split_last;
use super::format::{Format, Reader};
use super::input;
use super::sink::Sink;
use crate::model::{CallSequence, Outcome};
use crate::{InFile, Result};

pub(super) static FORMAT: Format = Format {
    name: "gdb",
    recognises: |file| file.contains("Breakpoint 1 at 0x") || file.lines().any(|line| STOP.is_match(line)),
    reader: Reader::Calls(read),
    parts: None,
    per_test: "Log each test in a file named after it, with `rbreak FILE:.` and `commands 1-$bpnum` that continue.",
};

/// A name can hold ` (` too, so it ends only before an argument, or before `()` and the place.
static STOP: LazyLock<Regex> = LazyLock::new(|| {
    let stop = r#"(?-u)^(?:\(gdb\) )*(?:Thread ([0-9.]+)(?: ".*?")? hit )?(?:Temporary b|B)reakpoint [0-9.]+, "#;
    let frame = r"(?:0x[0-9a-f]+ in )?(.+?) \((?:[\w@#$.]+=|\.\.\.\)|\)(?:$| at | from )|$)";
    Regex::new(&format!("{stop}{frame}")).expect("the pattern is valid")
});

/// The calls, and how the program ended if the log says.
fn parse(path: &Path) -> Result<(CallLog, Option<Outcome>)> {
    let mut log = CallLog::default();
    let mut ending = None;
    let mut groups = STOP.capture_locations();
    input::each_line(path, |line| {
        if STOP.captures_read(&mut groups, line).is_some() {
            let group = |index| groups.get(index).map(|(start, end)| &line[start..end]);
            let place =
                memchr::memmem::rfind(line, b") at ").and_then(|at| split_last(&line[at + b") at ".len()..], b':'));
            // gdb names threads only once there are two, and `1.1` only once there are two processes.
            let thread = group(1).map_or(&b"1"[..], |thread| thread.strip_prefix(b"1.").unwrap_or(thread));
            log.call(thread, group(2).unwrap_or_default(), place.map_or(b"", |(file, _line)| file));
            ending = None;
        } else if line.starts_with(b"[Inferior ") {
            // A status other than 0 may be just what the test expects.
            ending = Some(Outcome::Unknown);
        } else if [&b" received signal "[..], b"Program terminated with signal"].iter().any(|mark| {
            (line.starts_with(b"Program") || line.starts_with(b"Thread")) && memchr::memmem::find(line, mark).is_some()
        }) {
            ending = Some(Outcome::Crashed);
        }
        Ok(())
    })?;
    Ok((log, ending))
}

/// The calls in a log, with a strand for each thread.
pub fn calls(path: &Path) -> Result<CallSequence> {
    Ok(parse(path).in_file(path)?.0.sequence())
}

fn read(path: &Path, sink: &mut Sink<'_, '_>) -> Result<()> {
    let (log, ending) = parse(path)?;
    log.record(sink, FORMAT.per_test)?;
    match ending {
        Some(outcome) => sink.outcome = outcome,
        None => sink.warn_once("the log ends before the program does, so calls may be missing."),
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_name_in_every_form_of_stop() {
        for (line, function) in [
            ("Breakpoint 2, main (argc=2, argv=0x7ffe) at calc.c:22", "main"),
            (r#"Thread 2 "a b" hit Breakpoint 1.2, 0x0000555 in work () from /lib/w.so"#, "work"),
            (
                "Breakpoint 3, std::function<void ()>::operator() (this=0x1) at f.h:1",
                "std::function<void ()>::operator()",
            ),
            (r#"Breakpoint 4, (anonymous namespace)::f (s=0x1 "g (x=") at a.cc:3"#, "(anonymous namespace)::f"),
            ("Breakpoint 5, wrapped (", "wrapped"),
        ] {
            assert_eq!(&STOP.captures(line.as_bytes()).unwrap()[2], function.as_bytes(), "{line}");
        }
        assert!(!STOP.is_match(b"Breakpoint 1 at 0x11ab: file calc.c, line 12."));
    }
}
