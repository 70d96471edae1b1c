//! SimpleCov's `.resultset.json`: what Ruby's `Coverage` module counted, under the name of each command.

use std::collections::BTreeMap;
use std::path::Path;

use lazy_regex::{Lazy, bytes_lazy_regex};
use regex::bytes::Regex;
use serde::Deserialize;

use super::format::{Format, Reader};
use super::json::{self, Count};
use super::sink::Sink;
use super::{fields, input};
use crate::Result;
use crate::model::{FileId, Kind};

pub(super) static FORMAT: Format = Format {
    name: "simplecov",
    recognises: |file| first_command(file.head).is_some() && !file.contains("\"statementMap\""),
    reader: Reader::Coverage(read),
    parts: None,
    per_test: "Run each test alone, with `SimpleCov.command_name NAME` and a `merge_timeout` longer than the whole \
               suite, or with a `coverage_dir` of its own.",
};

/// What SimpleCov calls a run that was given no name.
const GUESSED_NAMES: [&str; 8] = [
    "RSpec",
    "Minitest",
    "MiniTest",
    "Unit Tests",
    "Functional Tests",
    "Integration Tests",
    "Cucumber Features",
    "Unknown Test Framework",
];

#[derive(Deserialize)]
struct Command {
    coverage: BTreeMap<String, File>,
}

/// `None` for a line without code.
type Lines = Vec<Option<Count>>;
/// By condition and then by arm, each written like `[:then, ID, LINE, COLUMN, LINE, COLUMN]`.
type Branches = BTreeMap<String, BTreeMap<String, Count>>;

#[derive(Deserialize)]
#[serde(untagged)]
enum File {
    /// Before SimpleCov 0.18.
    Lines(Lines),
    Criteria {
        lines: Option<Lines>,
        branches: Option<Branches>,
    },
}

/// The name of the first command, if `head` begins a result set.
pub(super) fn first_command(head: &[u8]) -> Option<&[u8]> {
    static START: Lazy<Regex> = bytes_lazy_regex!(
        r#"(?-u)^\s*\{\s*"((?:[^"\\]|\\.)*)"\s*:\s*\{\s*(?:"timestamp"[^,]*,\s*)?"coverage"\s*:\s*\{"#
    );
    head.trim_ascii_start().starts_with(b"{").then(|| Some(START.captures(head)?.get(1)?.as_bytes()))?
}

/// A forked child's results are those of its parent's command.
fn test_of(command: &str) -> &str {
    command.split(" (subprocess: ").next().unwrap_or(command)
}

fn read(path: &Path, sink: &mut Sink<'_, '_>) -> Result<()> {
    json::each_document(&input::text(path)?, |commands: BTreeMap<String, Command>| {
        let is_one_run = commands.keys().map(|it| test_of(it)).all(|test| GUESSED_NAMES.contains(&test));
        for (name, command) in &commands {
            sink.switch_test(if is_one_run { "" } else { test_of(name) });
            sink.recorder.measure(Kind::Line);
            for (source, counts) in &command.coverage {
                if let Some(file) = sink.file(source, None) {
                    add(file, counts, sink)?;
                }
            }
        }
        Ok(())
    })
}

fn add(file: FileId, counts: &File, sink: &mut Sink<'_, '_>) -> Result<()> {
    let (lines, branches) = match counts {
        File::Lines(lines) => (Some(lines), None),
        File::Criteria { lines, branches } => (lines.as_ref(), branches.as_ref()),
    };
    for (number, hits) in (1..).zip(lines.into_iter().flatten()) {
        hits.iter().for_each(|&Count(hits)| sink.line(file, number, hits));
    }
    let Some(branches) = branches else { return Ok(()) };
    sink.recorder.measure(Kind::Branch);
    for (condition, arms) in branches {
        let line = condition.split(',').nth(2).and_then(|line| fields::line_number(line.as_bytes()));
        let line = line.ok_or_else(|| fields::malformed(condition.as_bytes()))?;
        arms.iter().for_each(|(arm, &Count(taken))| sink.branch(file, line, arm, taken));
    }
    Ok(())
}
