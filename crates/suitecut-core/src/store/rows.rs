//! Tests, files, points and facts as rows of their tables.

use std::collections::BTreeMap;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OptionalExtension, Row, params};
use serde::de::DeserializeOwned;

use super::codec::{self, decode_json, encode_json};
use super::entries::{BlobId, COUNTED, SourceFile, Test};
use super::format::{damaged, undecodable};
use crate::Result;
use crate::model::{FileId, Kind, Outcome, Point};

/// A shorter fact stays text, which users can query.
const SMALLEST_PACKED_FACT: usize = 16 << 10;

const TEST_COLUMNS: &str = "name, suite, file, outcome, seconds, exit_code, command, doubts, calls, output, \
    function_set, line_set, branch_set, requirement_set, mutant_set, fault_set, opened_set, asked_set, listed_set, \
    variable_set, outside_set, needed_set, \
    function_steady, line_steady, branch_steady, function_counts, line_counts";
const FIRST_SET: usize = 10;
const FIRST_STEADY: usize = FIRST_SET + Kind::ALL.len();
const FIRST_COUNT: usize = FIRST_STEADY + Kind::CODE.len();

/// The function in which each call sequence starts.
pub(crate) type CallEntries = BTreeMap<BlobId, Option<String>>;

/// A test's references to values, in the order of their columns.
pub(super) fn blob_ids<'t>(test: &'t Test, kinds: &'t [Kind]) -> impl Iterator<Item = &'t Option<BlobId>> {
    let sets = kinds.iter().map(|&kind| &test.sets[kind]);
    let steady_sets = Kind::CODE.iter().map(|&kind| &test.steady_sets[kind]);
    let counts = COUNTED.iter().map(|&kind| &test.counts[kind]);
    [&test.calls, &test.output].into_iter().chain(sets).chain(steady_sets).chain(counts)
}

pub(super) fn write_tests<'a>(connection: &Connection, tests: impl Iterator<Item = (usize, &'a Test)>) -> Result<()> {
    let sql = format!("REPLACE INTO test (id, {TEST_COLUMNS}) VALUES (?{})", ", ?".repeat(FIRST_COUNT + COUNTED.len()));
    let mut statement = connection.prepare_cached(&sql)?;
    for (id, test) in tests {
        let doubts = (!test.doubts.is_empty()).then(|| encode_json(&test.doubts)).transpose()?;
        let Test { name, suite, file, outcome, seconds, exit_code, command, .. } = test;
        let plain = params![id as i64, name, suite, file, outcome.name(), seconds, exit_code, command, doubts];
        statement.execute(rusqlite::params_from_iter(
            plain.iter().copied().chain(blob_ids(test, &Kind::ALL).map(|id| id as _)),
        ))?;
    }
    Ok(())
}

/// In the order of their rows.
pub(super) fn read_tests(connection: &Connection) -> Result<Vec<Test>> {
    let mut statement = connection.prepare(&format!("SELECT {TEST_COLUMNS} FROM test ORDER BY id"))?;
    statement.query_and_then([], read_test)?.collect()
}

fn read_test(row: &Row) -> Result<Test> {
    let outcome = row.get_ref(3)?.as_str().map_err(undecodable)?;
    let outcome = Outcome::ALL.into_iter().find(|it| it.name() == outcome);
    let doubts = row.get::<_, Option<String>>(7)?.map(|json| decode_json(json.as_bytes())).transpose()?;
    let mut test = Test {
        name: row.get(0)?,
        suite: row.get(1)?,
        file: row.get(2)?,
        outcome: outcome.ok_or_else(|| damaged("an unknown outcome"))?,
        seconds: row.get(4)?,
        exit_code: row.get(5)?,
        command: row.get(6)?,
        doubts: doubts.unwrap_or_default(),
        calls: row.get(8)?,
        output: row.get(9)?,
        ..Test::default()
    };
    for (column, kind) in (FIRST_SET..).zip(Kind::ALL) {
        test.sets[kind] = row.get(column)?;
    }
    // Each column that is read costs time, and most tests have sets of few kinds.
    for (column, kind) in (FIRST_STEADY..).zip(Kind::CODE).filter(|&(_, kind)| test.sets[kind].is_some()) {
        test.steady_sets[kind] = row.get(column)?;
    }
    for (column, kind) in (FIRST_COUNT..).zip(COUNTED).filter(|&(_, kind)| test.sets[kind].is_some()) {
        test.counts[kind] = row.get(column)?;
    }
    Ok(test)
}

pub(super) fn read_call_entries(connection: &Connection) -> Result<CallEntries> {
    let mut statement = connection.prepare("SELECT id, entry FROM call_sequence")?;
    let entries = statement.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?;
    Ok(entries.collect::<Result<_, _>>()?)
}

pub(super) fn write_path(connection: &Connection, file: FileId, path: &str) -> Result<()> {
    let sql = "INSERT INTO file (id, path) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET path = ?2";
    connection.prepare_cached(sql)?.execute(params![file.0, path])?;
    Ok(())
}

pub(super) fn read_files(connection: &Connection) -> Result<Vec<SourceFile>> {
    let mut statement = connection.prepare(
        "SELECT path, hash, iif(typeof(data) = 'blob', source, NULL) \
         FROM file LEFT JOIN source ON source.id = file.source ORDER BY file.id",
    )?;
    let files =
        statement.query_map([], |row| Ok(SourceFile { path: row.get(0)?, digest: row.get(1)?, text: row.get(2)? }));
    Ok(files?.collect::<Result<_, _>>()?)
}

pub(super) fn write_point(connection: &Connection, kind: Kind, id: u32, point: &Point) -> Result<()> {
    let Point { file, line, end_line, name, noisy, shared, test_code } = point;
    let values = params![kind.name(), id, file.map(|file| file.0), line, end_line, name, noisy, shared, test_code];
    connection.prepare_cached("REPLACE INTO point VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")?.execute(values)?;
    Ok(())
}

/// By id. `files` is the number of files that they may refer to.
pub(super) fn read_points(connection: &Connection, kind: Kind, files: usize) -> Result<Vec<Point>> {
    let mut statement = connection.prepare(
        "SELECT id, file, line, end_line, name, noisy, shared, test_code FROM point WHERE kind = ? ORDER BY id",
    )?;
    let mut rows = statement.query([kind.name()])?;
    let mut points = Vec::new();
    while let Some(row) = rows.next()? {
        let file = row.get::<_, Option<u32>>(1)?.map(FileId);
        if row.get::<_, u32>(0)? as usize != points.len() || file.is_some_and(|file| file.index() >= files) {
            return Err(damaged("a point or a file is missing"));
        }
        let line = row.get(2)?;
        let end_line = row.get(3)?;
        let name = row.get(4)?;
        points.push(Point {
            file,
            line,
            end_line,
            name,
            noisy: row.get(5)?,
            shared: row.get(6)?,
            test_code: row.get(7)?,
        });
    }
    Ok(points)
}

pub(super) fn write_meta(connection: &Connection, key: &str, value: &impl serde::Serialize) -> Result<()> {
    let sql = "REPLACE INTO meta VALUES (?, ?)";
    let json = encode_json(value)?;
    if json.len() < SMALLEST_PACKED_FACT {
        connection.execute(sql, params![key, json])?;
    } else {
        connection.execute(sql, params![key, codec::compress(json.as_bytes(), None)?])?;
    }
    Ok(())
}

/// In order.
pub(super) fn read_meta_keys(connection: &Connection) -> Result<Vec<String>> {
    let mut statement = connection.prepare("SELECT key FROM meta ORDER BY key")?;
    let keys = statement.query_map([], |row| row.get(0))?;
    Ok(keys.collect::<Result<_, _>>()?)
}

/// A fact's bytes as they are stored, for [`decode_meta`].
pub(super) fn read_packed_meta(connection: &Connection, key: &str) -> Result<Option<Vec<u8>>> {
    let bytes = |row: &Row| match row.get_ref(0)? {
        ValueRef::Text(bytes) => Ok(bytes.to_vec()),
        _ => row.get(0),
    };
    Ok(connection.query_row("SELECT value FROM meta WHERE key = ?", [key], bytes).optional()?)
}

pub(super) fn decode_meta<T: DeserializeOwned>(packed: Vec<u8>) -> Result<T> {
    decode_json(&codec::unpack(packed, None)?)
}

pub(super) fn read_meta<T: DeserializeOwned>(connection: &Connection, key: &str) -> Result<Option<T>> {
    read_packed_meta(connection, key)?.map(decode_meta).transpose()
}
