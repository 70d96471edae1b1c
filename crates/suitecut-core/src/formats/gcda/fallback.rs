//! Runs gcov on files of a version that the direct reader does not know.

use std::fs;
use std::path::Path;

use super::records::Version;
use crate::formats::sink::Sink;
use crate::formats::{gcov, gcov_json, input};
use crate::site::{Exit, Invocation};
use crate::{Error, Result};

/// Old gcov exits 0 after these messages, and writes that nothing ran.
const COMPLAINTS: [&str; 6] = ["corrupted", "mismatch", "no functions found", "not a gcov", "overflowed", "Invalid"];

/// The user's choice, else the gcov of that version, else the default one.
fn gcov_command(chosen: Option<String>, version: Version) -> Vec<String> {
    let versioned = || Some(format!("gcov-{}", version.major())).filter(|name| which::which(name).is_ok());
    let command = chosen.or_else(|| std::env::var("GCOV").ok()).or_else(versioned).unwrap_or_default();
    shlex::split(&command).filter(|words| !words.is_empty()).unwrap_or_else(|| vec!["gcov".into()])
}

pub(super) fn run_gcov(
    counters: &[u8],
    gcno: &Path,
    version: Version,
    chosen: Option<String>,
    sink: &mut Sink<'_, '_>,
) -> Result<()> {
    let command = gcov_command(chosen, version);
    let failed = |detail: &str| {
        Error::new(format!(
            "its version `{version}` is not read directly, and `{}` failed: {detail}",
            command.join(" ")
        ))
        .cure("Set the variable GCOV to the gcov of the compiler that built the program, or to `llvm-cov gcov`.")
    };
    sink.warn_once("this compiler's version is not read directly, so gcov is run on each file, which is slower.");

    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("object.gcda"), counters)?;
    fs::write(folder.path().join("object.gcno"), input::bytes(gcno)?)?;
    let program = which::which(&command[0]).map_err(|_| failed("it was not found"))?;
    // Every version takes -i for output that needs no sources: text up to GCC 8 and in LLVM, JSON from GCC 9.
    let output = Invocation::new(std::path::absolute(program)?, folder.path())
        .args(&command[1..])
        .args(["-i", "-b", "-c", "object.gcda"])
        .env("LC_ALL", "C")
        .run()?;
    let messages = String::from_utf8_lossy(&output.stderr);
    let complaint = messages.lines().find(|line| COMPLAINTS.iter().any(|complaint| line.contains(complaint)));
    if complaint.is_some() || output.exit != Exit::Code(0) {
        return Err(failed(complaint.or(messages.lines().next()).unwrap_or(&output.exit.to_string())));
    }

    let mut reports = 0;
    for entry in fs::read_dir(folder.path())? {
        let report = entry?.path();
        let read = match report.extension().and_then(|extension| extension.to_str()) {
            Some("gz") => gcov_json::read_unchecked,
            Some("gcov") => gcov::read_intermediate,
            _ => continue,
        };
        read(&report, sink).map_err(|error| failed(error.cause()))?;
        reports += 1;
    }
    if reports == 0 { Err(failed("it wrote no report")) } else { Ok(()) }
}
