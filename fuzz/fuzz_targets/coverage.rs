//! Any coverage file, call log, report, table or matrix is read or refused, and never panics.
#![no_main]

use suitecut_core::Suite;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    // A matrix is known by its name, and every other format by its content.
    let file = folder.path().join(if data.starts_with(b"t") { "line.tsv" } else { "input" });
    std::fs::write(&file, data).unwrap();
    if let Ok(suite) = Suite::read(folder.path(), [file]) {
        _ = suite.redundant();
    }
});
