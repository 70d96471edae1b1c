//! The SQLite file that coverage.py measures into, schema 7.

use std::io::Read;
use std::path::Path;

use rusqlite::{Connection, OpenFlags};

use super::contexts::{Contexts, Meaning};
use crate::formats::input;
use crate::formats::sink::Sink;
use crate::model::Kind;
use crate::{Error, Result};

const SCHEMA: i64 = 7;
const TABLES: &str = "'coverage_schema', 'file', 'context', 'line_bits', 'arc'";

fn damaged(error: rusqlite::Error) -> Error {
    input::cut_short(&error.to_string()).caused_by(error)
}

pub(super) fn read(path: &Path, sink: &mut Sink<'_, '_>) -> Result<()> {
    let mut magic = [0; 6];
    std::fs::File::open(path)?.read_exact(&mut magic).map_err(|_| input::cut_short("it is empty"))?;
    if &magic == b"SQLite" {
        input::check_size(path)?;
        return add(&open(path)?, sink);
    }
    let unpacked = tempfile::NamedTempFile::new()?;
    std::fs::write(&unpacked, input::bytes(path)?)?;
    add(&open(unpacked.path())?, sink)
}

fn open(path: &Path) -> Result<Connection> {
    let database = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY).map_err(damaged)?;
    let number = |sql: &str| database.query_row(sql, [], |row| row.get::<_, i64>(0)).map_err(damaged);
    // A view in the place of a table could run for ever.
    let tables = number(&format!("SELECT count(*) FROM sqlite_schema WHERE type = 'table' AND name IN ({TABLES})"))?;
    if tables != 5 || number("SELECT version FROM coverage_schema")? != SCHEMA {
        return Err(Error::new(format!("this is not a coverage.py database of schema {SCHEMA}"))
            .cure("Import the output of `coverage json --show-contexts` instead."));
    }
    Ok(database)
}

fn contexts(database: &Connection) -> rusqlite::Result<Contexts> {
    let mut statement = database.prepare("SELECT context FROM context")?;
    let names: Vec<String> = statement.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
    Ok(Contexts::new(names.iter().map(String::as_str)))
}

/// Passes what each context ran in each file, context by context: the lines, and with branch coverage the arcs from
/// line to line. A negative end of an arc is the entry or exit of the code that starts on that line.
fn each_row(
    database: &Connection,
    mut visit: impl FnMut(&str, &str, &[u32], &[(i32, i32)]) -> Result<()>,
) -> Result<()> {
    let rows_of = |what: &str, table: &str, grouping: &str| {
        format!(
            "SELECT context.context, file.path, {what} FROM {table} \
             JOIN context ON context.id = context_id JOIN file ON file.id = file_id {grouping}"
        )
    };
    let lines = rows_of("numbits, ''", "line_bits", "");
    let arcs = rows_of("x'', group_concat(fromno || ' ' || tono, ' ')", "arc", "GROUP BY context_id, file_id");
    let mut statement = database.prepare(&format!("{lines} UNION ALL {arcs} ORDER BY 1, 2")).map_err(damaged)?;
    let mut rows = statement.query([]).map_err(damaged)?;
    while let Some(row) = rows.next().map_err(damaged)? {
        let (context, file, bits, arcs): (String, String, Vec<u8>, String) = row.try_into().map_err(damaged)?;
        let ends: Result<Vec<i32>, _> = arcs.split_ascii_whitespace().map(str::parse).collect();
        let ends = ends.map_err(|_| input::cut_short("an arc is not a pair of lines"))?;
        let marked = (0..bits.len() * 8).filter(|line| bits[line / 8] >> (line % 8) & 1 == 1).map(|line| line as u32);
        let mut lines: Vec<u32> = marked.chain(ends.iter().filter_map(|&end| u32::try_from(end).ok())).collect();
        lines.sort_unstable();
        lines.dedup();
        let arcs: Vec<_> = ends.as_chunks().0.iter().map(|&[from, to]| (from, to)).collect();
        visit(&context, &file, &lines, &arcs)?;
    }
    Ok(())
}

fn add(database: &Connection, sink: &mut Sink<'_, '_>) -> Result<()> {
    let contexts = contexts(database).map_err(damaged)?;
    let mut tests = hashbrown::HashMap::new();
    let mut shares_a_line = false;
    let mut first_runner = hashbrown::HashMap::new();
    each_row(database, |context, source, lines, arcs| {
        let Meaning { test, is_fixture } = contexts.meaning(context);
        sink.switch_test(test);
        let next = tests.len();
        let index = *tests.entry_ref(test).or_insert(next);
        sink.recorder.measure(Kind::Line);
        [Kind::Line, Kind::Branch].into_iter().for_each(|kind| sink.recorder.forget_counts(kind));
        let Some(file) = sink.file(source, None) else { return Ok(()) };
        for &line in lines {
            shares_a_line = shares_a_line || *first_runner.entry((file, line)).or_insert(index) != index;
            sink.line(file, line, 1);
            if is_fixture {
                sink.share_line(file, line);
            }
        }
        // Which lines have a choice only the source can tell, so every step from line to line counts as an outcome.
        for &(from, to) in arcs.iter().filter(|(from, _)| *from > 0) {
            let outcome = if to > 0 { format!("to {to}") } else { format!("out of {}", to.unsigned_abs()) };
            sink.branch(file, from.unsigned_abs(), &outcome, 1);
        }
        Ok(())
    })?;
    if tests.len() > 3 && !shares_a_line {
        sink.warn_once(
            "no two tests share a line. If coverage.py used its sysmon core, the default from Python 3.14, it credited \
             each line only to the first test that ran it: record again with COVERAGE_CORE=ctrace.",
        );
    }
    Ok(())
}
