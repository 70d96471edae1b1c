//! Tests, files, points and facts as rows of their tables.

use rusqlite::{Connection, OptionalExtension, Row, params};
use serde::de::DeserializeOwned;

use super::codec::{decode_json, encode_json};
use super::format::damaged;
use super::{COUNTED, SourceFile, Test};
use crate::Result;
use crate::model::{FileId, Kind, Outcome, Point};

const TEST_COLUMNS: &str = "name, outcome, seconds, exit_code, command, doubts, calls, output, \
    function_set, line_set, branch_set, requirement_set, fault_set, opened_set, \
    function_counts, line_counts";
const FIRST_SET: usize = 8;
const FIRST_COUNT: usize = FIRST_SET + Kind::ALL.len();

pub(super) fn write_tests<'a>(connection: &Connection, tests: impl Iterator<Item = (usize, &'a Test)>) -> Result<()> {
    let sql = format!("REPLACE INTO test (id, {TEST_COLUMNS}) VALUES (?{})", ", ?".repeat(FIRST_COUNT + COUNTED.len()));
    let mut statement = connection.prepare_cached(&sql)?;
    for (id, test) in tests {
        let doubts = (!test.doubts.is_empty()).then(|| encode_json(&test.doubts)).transpose()?;
        let (id, outcome) = (id as i64, test.outcome.name());
        let facts = params![id, test.name, outcome, test.seconds, test.exit_code, test.command, doubts];
        let sets = Kind::ALL.iter().map(|&kind| &test.sets[kind]);
        let counts = COUNTED.iter().map(|&kind| &test.counts[kind]);
        let blobs = [&test.calls, &test.output].into_iter().chain(sets).chain(counts);
        statement.execute(rusqlite::params_from_iter(facts.iter().copied().chain(blobs.map(|id| id as _))))?;
    }
    Ok(())
}

/// In the order of their rows.
pub(super) fn read_tests(connection: &Connection) -> Result<Vec<Test>> {
    let mut statement = connection.prepare(&format!("SELECT {TEST_COLUMNS} FROM test ORDER BY id"))?;
    statement.query_and_then([], read_test)?.collect()
}

fn read_test(row: &Row) -> Result<Test> {
    let outcome = row.get_ref(1)?.as_str().map_err(damaged)?;
    let doubts = row.get::<_, Option<String>>(5)?.map(|json| decode_json(json.as_bytes())).transpose()?;
    let mut test = Test {
        name: row.get(0)?,
        outcome: Outcome::ALL
            .into_iter()
            .find(|it| it.name() == outcome)
            .ok_or_else(|| damaged("an unknown outcome"))?,
        seconds: row.get(2)?,
        exit_code: row.get(3)?,
        command: row.get(4)?,
        doubts: doubts.unwrap_or_default(),
        calls: row.get(6)?,
        output: row.get(7)?,
        ..Test::default()
    };
    for (column, kind) in (FIRST_SET..).zip(Kind::ALL) {
        test.sets[kind] = row.get(column)?;
    }
    for (column, kind) in (FIRST_COUNT..).zip(COUNTED) {
        test.counts[kind] = row.get(column)?;
    }
    Ok(test)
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
    let (mut rows, mut points) = (statement.query([kind.name()])?, Vec::new());
    while let Some(row) = rows.next()? {
        let file = row.get::<_, Option<u32>>(1)?.map(FileId);
        if row.get::<_, u32>(0)? as usize != points.len() || file.is_some_and(|file| file.index() >= files) {
            return Err(damaged("a point or a file is missing"));
        }
        let (line, end_line, name) = (row.get(2)?, row.get(3)?, row.get(4)?);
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
    connection.execute("REPLACE INTO meta VALUES (?, ?)", [key, &encode_json(value)?])?;
    Ok(())
}

pub(super) fn read_meta<T: DeserializeOwned>(connection: &Connection, key: &str) -> Result<Option<T>> {
    let json: Option<String> =
        connection.query_row("SELECT value FROM meta WHERE key = ?", [key], |row| row.get(0)).optional()?;
    json.map(|json| decode_json(json.as_bytes())).transpose()
}
