//! The JSON of `llvm-cov export`. It has no line counts; they follow from the segments as in `llvm-cov show`.

use std::borrow::Cow;
use std::path::Path;

use serde::de::{Error as _, IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::format::{Format, Reader};
use super::input;
use super::json::{self, Count};
use super::sink::{Sink, branch_name};
use crate::model::FileId;
use crate::{Error, Result};

pub static FORMAT: Format = Format {
    name: "llvm-json",
    recognises: |file| {
        file.has_json_key(&["llvm.coverage.json.export"])
            || file.has_json_key(&["data"])
                && file.has_json_key(&["segments", "expansions", "branches", "instantiations"])
    },
    reader: Reader::Coverage(read),
    parts: None,
    per_test: "Run each test with its own LLVM_PROFILE_FILE, then `llvm-profdata merge` and \
               `llvm-cov export BINARY -instr-profile=NAME.profdata > NAME.json`.",
};

#[derive(Deserialize)]
struct Document<'a> {
    #[serde(borrow)]
    data: Vec<Export<'a>>,
}

#[derive(Deserialize)]
struct Export<'a> {
    files: Vec<File>,
    #[serde(default, borrow)]
    functions: Vec<Function<'a>>,
}

#[derive(Deserialize)]
struct File {
    filename: String,
    segments: Option<Vec<Segment>>,
    /// Without those inside macros, so only used when the functions are left out.
    #[serde(default)]
    branches: Vec<Branch>,
}

#[derive(Deserialize)]
struct Function<'a> {
    #[serde(borrow)]
    name: Cow<'a, str>,
    count: Count,
    filenames: Vec<String>,
    regions: Vec<Region>,
    #[serde(default)]
    branches: Vec<Branch>,
}

/// Line, column, count, whether it has a count, whether a region starts here, whether that is a gap.
type Segment = Row<6>;
/// First line and column, last line and column, count, file.
type Region = Row<6>;
/// First line and column, last line and column, true count, false count, file.
type Branch = Row<7>;

/// The first `N` items of an array of numbers and flags. Releases of LLVM append more, and old ones lack the last.
struct Row<const N: usize>([i64; N]);

impl<'de, const N: usize> Deserialize<'de> for Row<N> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Row([0; N]))
    }
}

impl<'de, const N: usize> Visitor<'de> for Row<N> {
    type Value = Self;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "an array of {N} numbers or flags")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        for index in 0..N {
            self.0[index] = match items.next_element()? {
                Some(serde_json::Value::Bool(flag)) => i64::from(flag),
                Some(serde_json::Value::Number(number)) => number.as_i64().unwrap_or(i64::MAX),
                None if index == N - 1 => return Ok(self),
                _ => return Err(A::Error::invalid_length(index, &self)),
            };
        }
        while items.next_element::<IgnoredAny>()?.is_some() {}
        Ok(self)
    }
}

impl<const N: usize> Row<N> {
    fn line(&self, index: usize) -> u32 {
        self.0[index].clamp(0, u32::MAX.into()) as u32
    }
}

/// llvm-cov clamps a count that wrapped round.
fn unclamped(count: i64) -> i64 {
    if count == i64::MAX { -1 } else { count }
}

fn read(path: &Path, sink: &mut Sink<'_, '_>) -> Result<()> {
    json::each_document(&input::text(path)?, |document: Document<'_>| {
        for export in &document.data {
            // `functions` also has those of the files that -ignore-filename-regex left out.
            let mut files = hashbrown::HashMap::new();
            for source in &export.files {
                let segments = source.segments.as_ref().ok_or_else(|| {
                    Error::new("this is a summary, without lines").cure("Run `llvm-cov export` without -summary-only.")
                })?;
                let Some(file) = sink.file(&source.filename, None) else { continue };
                files.insert(source.filename.as_str(), file);
                add_lines(file, segments, sink)?;
                if export.functions.is_empty() {
                    add_branches(&source.branches, "", |_| Some(file), sink);
                }
            }
            for function in &export.functions {
                let file_at = |index: i64| files.get(function.filenames.get(index as usize)?.as_str()).copied();
                add_branches(&function.branches, &function.name, file_at, sink);
                let Some(body) = function.regions.first() else { continue };
                let Some(file) = file_at(body.0[5]) else { continue };
                sink.check_build(file, &[sink.context.landmark(&function.name, body.line(0))])?;
                sink.function(file, &function.name, (body.line(0), body.line(2)), unclamped(function.count.0));
            }
        }
        Ok(())
    })
}

fn add_lines(file: FileId, segments: &[Segment], sink: &mut Sink<'_, '_>) -> Result<()> {
    let count_of = |Row([_, _, count, has_count, ..]): &Segment| (*has_count != 0).then_some(*count);
    // The last segment of an earlier line, which goes on until the next one.
    let mut wrapped: Option<&Segment> = None;
    for on_line in segments.chunk_by(|a, b| a.line(0) == b.line(0)) {
        let line = on_line[0].line(0);
        let carried = wrapped.and_then(count_of);
        if let (Some(before), Some(count)) = (wrapped, carried) {
            for between in sink.span(before.line(0).saturating_add(1), line.saturating_sub(1))? {
                sink.line(file, between, unclamped(count));
            }
        }
        let starts = on_line.iter().filter(|Row([.., is_entry, is_gap])| *is_entry != 0 && *is_gap == 0);
        let skipped = matches!(on_line[0], Row([_, _, _, 0, 1, _]));
        let count = starts.filter_map(count_of).chain(carried).max();
        if let Some(count) = count.filter(|_| !skipped) {
            sink.line(file, line, unclamped(count));
        }
        wrapped = on_line.last();
    }
    Ok(())
}

fn add_branches(branches: &[Branch], scope: &str, file_at: impl Fn(i64) -> Option<FileId>, sink: &mut Sink<'_, '_>) {
    for (index, branch @ Row([.., if_true, if_false, file])) in branches.iter().enumerate() {
        let Some(file) = file_at(*file) else { continue };
        for (side, count) in [if_true, if_false].into_iter().enumerate() {
            sink.branch(file, branch.line(0), &branch_name(2 * index + side, scope), unclamped(*count));
        }
    }
}
