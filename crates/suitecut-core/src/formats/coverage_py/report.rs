//! The output of `coverage json`. Lines and functions have contexts; branches do not.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::contexts::Contexts;
use crate::Result;
use crate::formats::sink::Sink;
use crate::formats::{input, json};
use crate::model::{FileId, Kind};

#[derive(Deserialize)]
struct Report {
    files: BTreeMap<String, File>,
}

#[derive(Deserialize)]
struct File {
    executed_lines: Vec<u32>,
    #[serde(default)]
    missing_lines: Vec<u32>,
    contexts: Option<BTreeMap<u32, Vec<String>>>,
    #[serde(default)]
    executed_branches: Vec<(u32, i64)>,
    /// The empty name stands for the module's own code.
    #[serde(default)]
    functions: BTreeMap<String, Function>,
}

#[derive(Deserialize)]
struct Function {
    executed_lines: Vec<u32>,
    #[serde(default)]
    missing_lines: Vec<u32>,
    start_line: Option<u32>,
}

pub(super) fn read(path: &Path, sink: &mut Sink<'_, '_>) -> Result<()> {
    json::each_document(&input::text(path)?, |report: Report| {
        let names =
            report.files.values().flat_map(|source| source.contexts.iter().flatten()).flat_map(|(_, names)| names);
        let has_tests = names.clone().any(|name| !name.is_empty());
        let contexts = has_tests.then(|| Contexts::new(names.map(String::as_str)));
        for (name, source) in &report.files {
            if let Some(file) = sink.file(name, None) {
                add(file, source, contexts.as_ref(), sink);
            }
        }
        Ok(())
    })
}

/// `contexts` is `None` for a report that names no tests.
fn add(file: FileId, source: &File, contexts: Option<&Contexts>, sink: &mut Sink<'_, '_>) {
    let mut function_at = hashbrown::HashMap::new();
    for (name, function) in source.functions.iter().filter(|(name, _)| !name.is_empty()) {
        let body = || function.executed_lines.iter().chain(&function.missing_lines).copied();
        let id =
            sink.recorder.intern(Kind::Function, Some(file), function.start_line.or(body().min()).unwrap_or(0), name);
        sink.context.catalogue.set_end_line(id, body().max().unwrap_or(0));
        function_at.extend(body().map(|line| (line, id)));
    }
    for &line in &source.missing_lines {
        sink.recorder.intern(Kind::Line, Some(file), line, "");
    }

    let mut lines_of = BTreeMap::<&str, Vec<u32>>::new();
    match (&source.contexts, contexts) {
        (Some(names_by_line), Some(contexts)) => {
            for (&line, names) in names_by_line {
                for meaning in names.iter().map(|name| contexts.meaning(name)) {
                    lines_of.entry(meaning.test).or_default().push(line);
                    if meaning.is_fixture {
                        sink.share_line(file, line);
                    }
                }
            }
        }
        _ => drop(lines_of.insert("", source.executed_lines.clone())),
    }
    for (test, lines) in lines_of {
        sink.switch_test(test);
        [Kind::Function, Kind::Line, Kind::Branch].into_iter().for_each(|kind| sink.recorder.forget_counts(kind));
        if !source.functions.is_empty() {
            sink.recorder.measure(Kind::Function);
        }
        for line in lines {
            sink.line(file, line, 1);
            function_at.get(&line).into_iter().for_each(|&id| sink.hit(Kind::Function, id, 1));
        }
    }
    // Without contexts the whole report is one test, and the branches are its own.
    for (from, to) in source.executed_branches.iter().filter(|_| contexts.is_none()) {
        sink.branch(file, *from, &format!("to {to}"), 1);
    }
}
