//! What the fuzzers in `fuzz/` run. It lies here so that the tests compile it, and replay the saved inputs.
#![allow(unreachable_pub, reason = "it is also the library of the fuzzers")]

use std::fs;

use suitecut_core::Suite;
use suitecut_core::analysis::verify::Certificate;
use suitecut_core::change::{Request, select};
use suitecut_core::config::{Config, Project, RunnerConfig};
use suitecut_core::formats::Readers;
use suitecut_core::formats::{ImportOptions, import};
use suitecut_core::model::{Catalogue, Recorder};
use suitecut_core::paths::{Paths, SourcesConfig};
use suitecut_core::progress::Silent;
use suitecut_core::run::Suites;
use suitecut_core::source::patch::Diff;
use suitecut_core::store::StoreWriter;
use suitecut_core::text::TestList;

/// Any coverage file, call log, report, table or matrix is read or refused, and never panics.
pub fn coverage(data: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    // A matrix is known by its name, and every other format by its content.
    let file = folder.path().join(if data.starts_with(b"t") { "line.tsv" } else { "input" });
    fs::write(&file, data).unwrap();
    if let Ok(suite) = Suite::read(folder.path(), [file]) {
        _ = suite.redundant();
    }
}

/// A .gcno file followed by its .gcda file.
pub fn counters(data: &[u8]) {
    let Some(middle) = data.windows(4).position(|magic| magic == b"adcg") else { return };
    let folder = tempfile::tempdir().unwrap();
    let [gcno, gcda] = ["a.gcno", "a.gcda"].map(|name| folder.path().join(name));
    fs::write(&gcno, &data[..middle]).and_then(|()| fs::write(&gcda, &data[middle..])).unwrap();
    let (paths, catalogue) = (Paths::new(folder.path(), &SourcesConfig::default()).unwrap(), Catalogue::default());
    // An unknown version would go to gcov, which is not under test.
    let readers = Readers::new(&paths, &catalogue, &Silent).with_gcov(Some("false".into()));
    _ = readers.gcda(&gcda, &gcno, &mut Recorder::new(&catalogue));
}

/// The other files that users hand over: diffs, lists of tests, files of commands, certificates and the config.
pub fn typed(data: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("input");
    fs::write(&file, data).unwrap();
    _ = Diff::read(&file).and_then(|diff| diff.files());
    _ = TestList::read(&file, &["one", "two [b]", "zwölf"]);
    _ = Certificate::read(&file);
    _ = Config::parse(&String::from_utf8_lossy(data));
    // Listing reads the commands, and runs none.
    let mut project = Project::at(folder.path()).unwrap();
    project.config.runner = Some(RunnerConfig::commands(&file));
    _ = Suites::open(&project, None).and_then(|mut suite| suite.list());
}

const FILES: [&str; 5] = ["a.c", "a.cpp", "a.rs", "a.py", "a.go"];

/// Any two versions of a source file, parted by a form feed, give a selection. The first byte picks the language.
pub fn edit(data: &[u8]) {
    let [language, texts @ ..] = data else { return };
    let Some(middle) = texts.iter().position(|&byte| byte == 0x0c) else { return };
    let folder = tempfile::tempdir().unwrap();
    let (project, name) = (Project::at(folder.path()).unwrap(), FILES[usize::from(*language) % FILES.len()]);
    let (source, tracefile) = (project.root.join(name), project.root.join("suite.info"));
    let test = |step| {
        let lines: String = (1..40).step_by(step).map(|line| format!("DA:{line},1\n")).collect();
        format!("TN:t{step}\nSF:{name}\n{lines}end_of_record\n")
    };
    fs::write(&source, &texts[..middle]).and_then(|()| fs::write(&tracefile, test(2) + &test(3))).unwrap();

    let (writer, options) = (StoreWriter::temporary().unwrap(), ImportOptions::new(&project));
    import(
        &[tracefile],
        &ImportOptions { snapshot: Some(suitecut_core::ecosystem::languages()), ..options },
        &writer,
        &Silent,
    )
    .unwrap();
    fs::write(&source, &texts[middle + 1..]).unwrap();
    select(&project, &writer.finish().unwrap(), &Request::default(), &Silent).unwrap();
}
