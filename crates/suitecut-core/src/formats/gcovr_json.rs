//! The output of `gcovr --json`.

use std::path::Path;

use hashbrown::HashMap;
use serde::Deserialize;

use super::format::{Format, Reader};
use super::input;
use super::json::{self, Count};
use super::sink::{Sink, branch_name};
use crate::Result;
use crate::model::{FileId, Kind};

pub(super) static FORMAT: Format = Format {
    name: "gcovr-json",
    // Older versions sort the keys, so that the version comes last.
    recognises: |file| file.has_json_key(&["gcovr/format_version", "gcovr/noncode", "gcovr/excluded"]),
    reader: Reader::Coverage(read),
    parts: None,
    per_test: "For each test: run it, and then `gcovr --delete --json NAME.json`. `suitecut collect` needs none of that.",
};

#[derive(Deserialize)]
struct Report {
    files: Vec<File>,
}

#[derive(Deserialize)]
struct File {
    file: String,
    lines: Vec<Line>,
    #[serde(default)]
    functions: Vec<Function>,
}

#[derive(Deserialize)]
struct Line {
    line_number: u32,
    count: Count,
    #[serde(default)]
    function_name: Option<String>,
    #[serde(default)]
    branches: Vec<Branch>,
    #[serde(default, rename = "gcovr/noncode")]
    noncode: bool,
}

#[derive(Deserialize)]
struct Branch {
    count: Count,
}

#[derive(Deserialize)]
struct Function {
    name: Option<String>,
    demangled_name: Option<String>,
    #[serde(default)]
    lineno: u32,
    #[serde(default, alias = "call_count")]
    execution_count: Count,
}

fn read(path: &Path, sink: &mut Sink<'_, '_>) -> Result<()> {
    json::each_document(&input::text(path)?, |report: Report| {
        for source in &report.files {
            if let Some(file) = sink.file(&source.file, None) {
                add(file, source, sink);
            }
        }
        Ok(())
    })
}

fn add(file: FileId, source: &File, sink: &mut Sink<'_, '_>) {
    sink.recorder.measure(Kind::Line);
    // A line of a template is listed once for each instance.
    let mut listings = HashMap::<u32, usize>::new();
    source.lines.iter().for_each(|line| *listings.entry(line.line_number).or_default() += 1);
    for line in source.lines.iter().filter(|line| !line.noncode) {
        sink.line(file, line.line_number, line.count.0);
        let scope = line.function_name.as_deref().filter(|_| listings[&line.line_number] > 1).unwrap_or_default();
        for (index, branch) in line.branches.iter().enumerate() {
            sink.branch(file, line.line_number, &branch_name(index, scope), branch.count.0);
        }
    }
    for function in &source.functions {
        if let Some(name) = function.name.as_ref().or(function.demangled_name.as_ref()) {
            sink.function(file, name, (function.lineno, 0), function.execution_count.0);
        }
    }
}
