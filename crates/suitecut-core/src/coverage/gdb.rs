//! Call sequences through gdb, as in the Regression Optimizer paper: for builds without `-finstrument-functions`.
//!
//! The test is run a second time, with a breakpoint on each function that it reached the first time.

use std::fs;
use std::path::Path;

use crate::model::{CallSequence, Criterion};
use crate::site::{Exit, Invocation};
use crate::{Error, InFile, Result};

const SCRIPT: &str = include_str!("gdb_calls.py");

/// Fails unless there is a gdb that can run the script.
pub(super) fn check() -> Result<()> {
    let trial = Invocation::new("gdb", "/").args(["-nx", "-batch", "-ex", "python import json"]).output();
    trial.map(drop).map_err(|error| match error.kind() {
        crate::ErrorKind::Input => Error::new(format!(
            "the tests do not report their calls, and gdb with Python cannot stand in: {}",
            error.cause()
        ))
        .cure(format!("{} Or install gdb, which is far slower.", Criterion::Calls.how_to_record())),
        _ => error,
    })
}

/// Runs a test's programs again. `None` unless each ends as it did before. `folder` is for scratch files.
pub(super) fn calls(runs: &[(Invocation, Exit)], functions: &[String], folder: &Path) -> Result<Option<CallSequence>> {
    let script = folder.join("calls.py");
    let log = folder.join("calls.json");
    fs::write(&script, SCRIPT).in_file(&script)?;
    fs::write(folder.join("functions.json"), serde_json::to_vec(functions).map_err(Error::new)?).in_file(folder)?;
    for (run, exit) in runs {
        // gdb can start only a binary, and does so through $SHELL.
        let debugged = Invocation { program: "gdb".into(), args: Vec::new(), ..run.clone() }
            .args(["-nx", "-batch", "-iex", "set auto-load off", "-x"])
            .arg(&script)
            .args(["--args", "/bin/sh", "-c", r#"exec "$0" "$@""#])
            .arg(&run.program)
            .args(&run.args)
            .env("SUITECUT_SHELL", run.variable("SHELL").unwrap_or_else(|| "/bin/sh".into()))
            .env("SHELL", "/bin/sh")
            .env("DEBUGINFOD_URLS", "")
            .env("SUITECUT_GDB", folder)
            .env("GCOV_PREFIX", folder.join("unused"));
        if debugged.run()?.exit != *exit {
            return Ok(None);
        }
    }
    let log = fs::read_to_string(log).unwrap_or_default();
    let logged: Vec<Vec<Vec<String>>> = log.lines().map_while(|line| serde_json::from_str(line).ok()).collect();
    let sequence = CallSequence::from_names(logged.iter().flatten());
    Ok((logged.len() == runs.len() && sequence.length() > 0).then_some(sequence))
}
