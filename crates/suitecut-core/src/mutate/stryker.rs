//! The mutation-testing report schema, version 2, which Stryker's viewer and dashboard read.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::Result;
use crate::analysis::kills::Finding;
use crate::ecosystem::switches_for;
use crate::model::{FileId, MutantStatus};
use crate::store::Store;

/// `findings` are in the order of their files. A file whose text must not be passed on is left out.
pub fn stryker_report(store: &Store, findings: &[Finding]) -> Result<Value> {
    let ids: BTreeMap<&str, FileId> =
        store.files().iter().map(|file| file.path.as_str()).zip((0..).map(FileId)).collect();
    let mut numbers = 1..;
    let mut files = BTreeMap::new();
    for in_file in findings.chunk_by(|a, b| a.mutant.file == b.mutant.file) {
        let path = in_file[0].mutant.file.as_str();
        let Some(bytes) = store.shareable_source(ids[path])? else { continue };
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let lines: Vec<&[u8]> = bytes.split(|&byte| byte == b'\n').collect();
        let mutants: Vec<Value> =
            in_file.iter().zip(&mut numbers).map(|(it, number)| mutant(it, number, &lines)).collect();
        let language = switches_for(path).map_or("", |language| language.facts().name);
        files.insert(
            path,
            json!({ "language": language, "source": String::from_utf8_lossy(bytes), "mutants": mutants }),
        );
    }
    let witnesses: BTreeSet<_> = findings.iter().flat_map(|finding| &finding.killed_by).collect();
    let tests: Vec<Value> =
        witnesses.into_iter().map(|&test| json!({ "id": test.to_string(), "name": store.test(test).name })).collect();
    Ok(json!({
        "schemaVersion": "2",
        "thresholds": { "high": 80, "low": 60 },
        "framework": { "name": "suitecut", "version": env!("CARGO_PKG_VERSION") },
        "files": files,
        "testFiles": { "": { "tests": tests } },
    }))
}

fn mutant(Finding { mutant, status, killed_by, .. }: &Finding, number: u32, lines: &[&[u8]]) -> Value {
    // The viewer counts as JavaScript does, in UTF-16.
    let position = |line: u32, column: u32| {
        let before = lines.get(line as usize - 1).and_then(|text| text.get(..column as usize - 1));
        let width = before.map_or(0, |bytes| String::from_utf8_lossy(bytes).encode_utf16().count());
        json!({ "line": line, "column": width + 1 })
    };
    json!({
        "id": number.to_string(),
        "mutatorName": mutant.operator,
        "replacement": mutant.replacement,
        "location": {
            "start": position(mutant.line, mutant.column),
            "end": position(mutant.end_line, mutant.end_column),
        },
        "status": match status {
            MutantStatus::Killed => "Killed",
            MutantStatus::Survived => "Survived",
            MutantStatus::NotCovered => "NoCoverage",
            MutantStatus::Invalid => "CompileError",
            MutantStatus::Undecided => "Pending",
        },
        "killedBy": killed_by.iter().map(ToString::to_string).collect::<Vec<_>>(),
    })
}
