//! The other files that users hand over: diffs, lists of tests, files of commands, certificates and the config.
#![no_main]

use suitecut_core::analysis::verify::Certificate;
use suitecut_core::config::{Config, Project, RunnerConfig};
use suitecut_core::runner;
use suitecut_core::source::patch::Diff;
use suitecut_core::text::TestList;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("input");
    std::fs::write(&file, data).unwrap();
    _ = Diff::read(&file).and_then(|diff| diff.files());
    _ = TestList::read(&file, &["one", "two [b]", "zwölf"]);
    _ = Certificate::read(&file);
    _ = Config::parse(&String::from_utf8_lossy(data));
    // Listing reads the commands, and runs none.
    let project = Project::at(folder.path()).unwrap();
    _ = runner::open(&RunnerConfig::commands(&file), &project).and_then(|mut suite| suite.list());
});
