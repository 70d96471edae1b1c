//! Go's cover profiles: `path:line.column,line.column statements count`, one block of statements a line.

use std::collections::BTreeMap;
use std::path::Path;

use super::fields::{count, line_number, malformed, name, split, split_last};
use super::format::{Format, Reader};
use super::input;
use super::modules::go_import_path;
use super::sink::Sink;
use crate::Result;
use crate::model::Kind;

pub static FORMAT: Format = Format {
    name: "go",
    recognises: |file| matches!(file.lines().next(), Some(b"mode: set" | b"mode: count" | b"mode: atomic")),
    reader: Reader::Coverage(read),
    parts: None,
    per_test: "Run `go test -run '^NAME$' -coverpkg=./... -coverprofile=NAME.out PACKAGE` for each test, or let \
               `suitecut init` and `suitecut collect` do that.",
};

/// The line and column of a block's start and of its end.
type Extent = [(u32, u32); 2];

fn block(record: &[u8]) -> Option<(&[u8], Extent, i64)> {
    let (rest, hits) = split_last(record, b' ')?;
    let (rest, _statements) = split_last(rest, b' ')?;
    let (path, extent) = split_last(rest, b':')?;
    let (start, end) = split(extent, b',')?;
    let position = |text| split(text, b'.').and_then(|(line, column)| Some((line_number(line)?, line_number(column)?)));
    Some((path, [position(start)?, position(end)?], count(hits)?))
}

fn read(path: &Path, sink: &mut Sink<'_, '_>) -> Result<()> {
    let mut files = hashbrown::HashMap::<Vec<u8>, BTreeMap<Extent, i64>>::new();
    let mut counted = true;
    let ended = input::each_line(path, |record| {
        if let Some(mode) = record.strip_prefix(b"mode: ") {
            counted &= mode != b"set";
        } else if !record.is_empty() {
            // With -coverpkg, every test binary repeats every block.
            let (source, extent, hits) = block(record).ok_or_else(|| malformed(record))?;
            let total = files.entry_ref(source).or_default().entry(extent).or_default();
            *total = total.saturating_add(hits);
        }
        Ok(())
    })?;
    if !ended && files.is_empty() {
        return Err(input::cut_short("it has no blocks"));
    }
    sink.recorder.measure(Kind::Line);
    if !counted {
        sink.recorder.forget_counts(Kind::Line);
    }

    let root = sink.context.paths.root();
    let module = go_import_path(&root.join("go.mod"));
    for (source, blocks) in files.iter().collect::<BTreeMap<_, _>>() {
        let source = name(source);
        let in_root =
            module.as_ref().and_then(|module| Some(root.join(source.strip_prefix(module)?.strip_prefix('/')?)));
        let nested = || Some(root.join(sink.context.modules().go_file(&source).filter(|_| !source.starts_with('/'))?));
        let located = in_root.clone().filter(|file| file.exists()).or_else(nested).or(in_root);
        let Some(file) = sink.file(&located.as_ref().map_or(source, |file| file.to_string_lossy()), None) else {
            continue;
        };
        sink.check_build(file, &[sink.context.landmark("blocks", blocks.keys().collect::<Vec<_>>())])?;
        // Blocks share lines such as `if x {`, which ran if either did.
        let mut lines = BTreeMap::new();
        for ([start, end], &hits) in blocks {
            for line in sink.span(start.0, end.0)? {
                lines.entry(line).and_modify(|most| *most = hits.max(*most)).or_insert(hits);
            }
        }
        lines.into_iter().for_each(|(line, hits)| sink.line(file, line, hits));
    }
    Ok(())
}
