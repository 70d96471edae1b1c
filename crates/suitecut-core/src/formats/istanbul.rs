//! Istanbul's `coverage-final.json`, as nyc, Jest, Vitest and c8 write it.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::format::{Format, Reader};
use super::input;
use super::json::{self, Count};
use super::sink::Sink;
use crate::Result;
use crate::model::{FileId, Kind};

pub(super) static FORMAT: Format = Format {
    name: "istanbul",
    recognises: |file| file.has_json_key(&["statementMap", "fnMap", "branchMap"]),
    reader: Reader::Coverage(read),
    parts: None,
    per_test: "Run each test alone, with `nyc --reporter=json --report-dir=coverage/NAME` or its like for c8 or Jest.",
};

type ById<T> = BTreeMap<u32, T>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    path: Option<String>,
    statement_map: ById<Range>,
    s: ById<Count>,
    #[serde(default)]
    fn_map: ById<Function>,
    #[serde(default)]
    f: ById<Count>,
    #[serde(default)]
    branch_map: ById<Branch>,
    #[serde(default)]
    b: ById<Vec<Count>>,
}

#[derive(Deserialize, Default, Clone, Copy, Hash)]
#[serde(default)]
struct Range {
    start: Position,
    end: Position,
}

#[derive(Deserialize, Default, Clone, Copy, Hash)]
struct Position {
    line: Option<u32>,
    column: Option<i64>,
}

impl Position {
    fn line(self) -> u32 {
        self.line.unwrap_or(0)
    }
}

#[derive(Deserialize)]
struct Function {
    name: String,
    #[serde(default)]
    loc: Range,
    decl: Option<Range>,
}

#[derive(Deserialize)]
struct Branch {
    #[serde(default, rename = "type")]
    kind: String,
    #[serde(default)]
    loc: Range,
    line: Option<u32>,
}

fn read(path: &Path, sink: &mut Sink<'_, '_>) -> Result<()> {
    json::each_document(&input::text(path)?, |files: BTreeMap<String, File>| {
        [Kind::Function, Kind::Line, Kind::Branch].into_iter().for_each(|kind| sink.recorder.measure(kind));
        for (key, source) in &files {
            let Some(file) = sink.file(source.path.as_ref().unwrap_or(key), None) else { continue };
            sink.check_build(file, &[sink.context.landmark("statements", &source.statement_map)])?;
            add(file, source, sink)
                .ok_or_else(|| input::cut_short(&format!("{key} has an entry without its count")))?;
        }
        Ok(())
    })
}

fn add(file: FileId, source: &File, sink: &mut Sink<'_, '_>) -> Option<()> {
    let mut lines = BTreeMap::new();
    for (id, statement) in &source.statement_map {
        let Count(hits) = *source.s.get(id)?;
        lines.entry(statement.start.line()).and_modify(|most| *most = hits.max(*most)).or_insert(hits);
    }
    lines.into_iter().for_each(|(line, hits)| sink.line(file, line, hits));

    for (id, Function { name, loc, decl }) in &source.fn_map {
        sink.function(file, name, (decl.unwrap_or(*loc).start.line(), loc.end.line()), source.f.get(id)?.0);
    }
    // c8 derives branches from what ran, so an id means different places in different tests; a location does not.
    let mut repeats = hashbrown::HashMap::<String, usize>::new();
    for (id, Branch { kind, loc: Range { start, end }, line }) in &source.branch_map {
        let place =
            format!("{kind} {}:{}-{}:{}", start.line(), start.column.unwrap_or(0), end.line(), end.column.unwrap_or(0));
        let arms = repeats.entry_ref(&place).or_default();
        for Count(taken) in source.b.get(id)? {
            sink.branch(file, start.line.or(*line).unwrap_or(0), &format!("{place} arm {arms}"), *taken);
            *arms += 1;
        }
    }
    Some(())
}
