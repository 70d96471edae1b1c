//! Any two versions of a source file, parted by a form feed, give a selection. The first byte picks the language.
#![no_main]

use std::fs;

use suitecut_core::config::Project;
use suitecut_core::formats::{ImportOptions, import};
use suitecut_core::progress::Silent;
use suitecut_core::change::{Request, select};
use suitecut_core::store::StoreWriter;

const FILES: [&str; 5] = ["a.c", "a.cpp", "a.rs", "a.py", "a.go"];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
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
    import(&[tracefile], &ImportOptions { snapshot: true, ..options }, &writer, &Silent).unwrap();
    fs::write(&source, &texts[middle + 1..]).unwrap();
    select(&project, &writer.finish().unwrap(), &Request::default(), &Silent).unwrap();
});
