//! Reading a finished store.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use rayon::prelude::*;
use rusqlite::{Connection, OpenFlags};
use zstd::zstd_safe::DDict;

use super::codec::{self, Table};
use super::dictionary;
use super::format::{self, damaged};
use super::{BlobId, SourceFile, Test, TestId, rows};
use crate::model::{
    CallSequence, Criteria, Criterion, Digest, FileId, Hits, Kind, Observation, Output, PerKind, Point, PointSet,
    demangle,
};
use crate::{Error, InFile, Result};

/// How many sets a thread fetches each time that it takes the connection.
const SETS_PER_FETCH: usize = 256;

/// An open store. The tests and files are in memory; the rest is read on demand, from any thread.
pub struct Store {
    path: PathBuf,
    connection: Mutex<Connection>,
    tests: Arc<Vec<Test>>,
    files: Vec<SourceFile>,
    points: PerKind<OnceLock<Vec<Point>>>,
    /// By table.
    dictionaries: Vec<Option<DDict<'static>>>,
}

pub(super) fn connect(path: &Path) -> Result<Connection> {
    Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX).in_file(path)
}

impl Store {
    /// Opens a store for reading. One from a newer release, or an unfinished one, is refused untouched.
    pub fn open(path: &Path) -> Result<Self> {
        format::check(path, "Make one with `suitecut collect` or `suitecut import`.")?;
        let connection = connect(path)?;
        if rows::read_meta(&connection, "complete").in_file(path)? != Some(true) {
            return Err(Error::incomplete("this store was not finished")
                .in_file(path)
                .cure("Run the command that was writing it again."));
        }
        let tests = rows::read_tests(&connection).in_file(path)?;
        Self::with_tests(path, connection, tests).in_file(path)
    }

    pub(super) fn with_tests(path: &Path, connection: Connection, mut tests: Vec<Test>) -> Result<Self> {
        tests.par_sort_unstable_by(|a, b| a.name.cmp(&b.name));
        let files = rows::read_files(&connection)?;
        let dictionary = |table| Ok(dictionary::read(&connection, table)?.map(|bytes| DDict::create(&bytes)));
        let dictionaries = Table::ALL.into_iter().map(dictionary).collect::<Result<_>>()?;
        let (path, connection, points) = (path.to_owned(), Mutex::new(connection), PerKind::default());
        Ok(Self { path, connection, tests: Arc::new(tests), files, points, dictionaries })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Sorted by name, bytewise. A [`TestId`] is a place in this list.
    pub fn tests(&self) -> &[Test] {
        &self.tests
    }

    pub(crate) fn shared_tests(&self) -> Arc<Vec<Test>> {
        Arc::clone(&self.tests)
    }

    pub fn test(&self, test: TestId) -> &Test {
        &self.tests[test as usize]
    }

    pub fn find(&self, name: &str) -> Option<TestId> {
        self.tests.binary_search_by(|test| test.name.as_str().cmp(name)).ok().map(|place| place as TestId)
    }

    /// The criteria that at least one test has.
    pub fn criteria(&self) -> Criteria {
        Criterion::ALL.into_iter().filter(|&criterion| self.tests.iter().any(|test| test.has(criterion))).collect()
    }

    /// By [`FileId`].
    pub fn files(&self) -> &[SourceFile] {
        &self.files
    }

    pub fn file_path(&self, file: FileId) -> &str {
        &self.files[file.index()].path
    }

    /// Every point of a kind, run or not, by id.
    pub fn points(&self, kind: Kind) -> Result<&[Point]> {
        if let Some(points) = self.points[kind].get() {
            return Ok(points);
        }
        let points = rows::read_points(&self.connection(), kind, self.files.len()).in_file(&self.path)?;
        Ok(self.points[kind].get_or_init(|| points))
    }

    /// A point as people read it, such as `src/a.c:12` or `parse (src/a.c)`.
    pub fn describe(&self, kind: Kind, id: u32) -> Result<String> {
        let Point { file, line, name, .. } = &self.points(kind)?[id as usize];
        Ok(match (kind, file.map(|file| self.file_path(file))) {
            (Kind::Function, None) => demangle(name).into_owned(),
            (Kind::Function, Some(path)) => format!("{} ({path})", demangle(name)),
            (Kind::Line, Some(path)) => format!("{path}:{line}"),
            (Kind::Branch, Some(path)) => format!("{path}:{line} branch {name}"),
            (_, Some(path)) => path.to_owned(),
            (_, None) => name.to_string(),
        })
    }

    /// A fact about the whole store.
    pub(crate) fn meta<T: serde::de::DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        rows::read_meta(&self.connection(), key).in_file(&self.path)
    }

    /// The store's fact of this type, if it has one.
    pub fn fact<T: super::facts::Fact>(&self) -> Result<Option<T>> {
        Ok(self.meta(T::KEY)?.flatten())
    }

    /// The key of every fact.
    pub(crate) fn meta_keys(&self) -> Result<Vec<String>> {
        let connection = self.connection();
        let statement = connection.prepare("SELECT key FROM meta");
        statement.and_then(|mut it| it.query_map([], |row| row.get(0))?.collect()).in_file(&self.path)
    }

    /// The points of a kind that a test reached, noise included, or `None` if that was not measured.
    pub fn set(&self, test: TestId, kind: Kind) -> Result<Option<PointSet>> {
        let Some(id) = self.test(test).sets[kind] else { return Ok(None) };
        Ok(self.map_sets(kind, &[id], |_, set| set)?.pop())
    }

    /// The points that are masked as noise, and that none of `tests` ran.
    pub fn noise_outside(&self, kind: Kind, tests: &[TestId]) -> Result<PointSet> {
        let is_noise = |(_, point): &(u32, &Point)| point.noisy && !point.test_code;
        let noise: PointSet = (0..).zip(self.points(kind)?).filter(is_noise).map(|(id, _)| id).collect();
        if noise.is_empty() {
            return Ok(noise);
        }
        let sets: Vec<BlobId> = tests.iter().filter_map(|&test| self.test(test).sets[kind]).collect();
        let run = self.map_sets(kind, &sets, |_, set| set & &noise)?;
        Ok(run.into_iter().fold(noise, |left, run| left - run))
    }

    /// Streams sets of one kind through `map`, on all cores. It gets each set's place in `ids`; the results keep that
    /// order. This is the way to scan a large suite: pass each distinct id once, in ascending order.
    pub(crate) fn map_sets<T: Send>(
        &self,
        kind: Kind,
        ids: &[BlobId],
        map: impl Fn(usize, PointSet) -> T + Sync,
    ) -> Result<Vec<T>> {
        let points = self.points(kind)?.len();
        let decode = |(hash, data)| {
            let set = codec::decode_set(&self.unpack(Table::PointSet, hash, data)?)?;
            if set.max().is_some_and(|last| last as usize >= points) {
                Err(damaged("a point is missing"))
            } else {
                Ok(set)
            }
        };
        let batches = ids.par_chunks(SETS_PER_FETCH).enumerate().map(|(batch, ids)| {
            let blobs = (batch * SETS_PER_FETCH..).zip(self.fetch(Table::PointSet, ids)?);
            blobs.map(|(place, blob)| Ok(map(place, decode(blob)?))).collect::<Result<Vec<T>>>()
        });
        Ok(batches.collect::<Result<Vec<_>>>().in_file(&self.path)?.into_iter().flatten().collect())
    }

    /// Like [`Store::map_sets`], with one result for each test: `None` where the kind was not measured. `map` runs
    /// once for each distinct set.
    pub(crate) fn map_tests<T: Send + Clone>(
        &self,
        kind: Kind,
        map: impl Fn(PointSet) -> T + Sync,
    ) -> Result<Vec<Option<T>>> {
        let ids = self.distinct_sets(kind);
        let results = self.map_sets(kind, &ids, |_, set| map(set))?;
        let result_of = |id| ids.binary_search(&id).ok().map(|place| results[place].clone());
        Ok(self.tests.iter().map(|test| test.sets[kind].and_then(result_of)).collect())
    }

    /// The points of a kind that any test reached.
    pub fn union(&self, kind: Kind) -> Result<PointSet> {
        let union = Mutex::new(PointSet::new());
        self.map_sets(kind, &self.distinct_sets(kind), |_, set| {
            let mut union = union.lock().unwrap_or_else(PoisonError::into_inner);
            if !set.is_subset(&union) {
                *union |= set;
                // Bitmap containers answer the next question more quickly than runs.
                union.remove_run_compression();
            }
        })?;
        Ok(union.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    /// A set with its counts, where the store has them.
    pub fn hits(&self, test: TestId, kind: Kind) -> Result<Option<Hits>> {
        let Some(points) = self.set(test, kind)? else { return Ok(None) };
        let counts = self.test(test).counts[kind].map(|id| self.value(Table::HitCount, id)).transpose()?;
        Ok(Some(Hits { points, counts: counts.map(|bytes| codec::decode_counts(&bytes)) }))
    }

    pub fn calls(&self, test: TestId) -> Result<Option<CallSequence>> {
        self.json(Table::CallSequence, self.test(test).calls)
    }

    /// The function in which each call sequence starts, by [`Test::calls`].
    pub(crate) fn call_entries(&self) -> Result<HashMap<BlobId, Option<String>>> {
        let connection = self.connection();
        let entries = connection.prepare("SELECT id, entry FROM call_sequence").and_then(|mut statement| {
            statement.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect::<Result<_, _>>()
        });
        entries.in_file(&self.path)
    }

    /// The distinct outputs of a test's runs; none if its output was not recorded.
    pub fn outputs(&self, test: TestId) -> Result<Vec<Output>> {
        Ok(self.json(Table::Output, self.test(test).output)?.unwrap_or_default())
    }

    /// The bytes of a file as it was measured, if they were kept.
    pub fn source(&self, file: FileId) -> Result<Option<Vec<u8>>> {
        self.files[file.index()].text.map(|id| self.value(Table::Source, id)).transpose()
    }

    /// All that is known of a test, in this store's point ids.
    pub(crate) fn observation(&self, id: TestId) -> Result<Observation> {
        let Test { name, outcome, seconds, exit_code, command, doubts, .. } = self.test(id).clone();
        let (command, doubts, calls, outputs) =
            (command.map(Into::into), doubts.into(), self.calls(id)?, self.outputs(id)?);
        let mut profile = PerKind::default();
        for kind in Kind::ALL {
            profile[kind] = self.hits(id, kind)?;
        }
        Ok(Observation { name, outcome, seconds, exit_code, command, profile, calls, outputs, doubts })
    }

    fn distinct_sets(&self, kind: Kind) -> Vec<BlobId> {
        let mut ids: Vec<BlobId> = self.tests.iter().filter_map(|test| test.sets[kind]).collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    fn connection(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn fetch(&self, table: Table, ids: &[BlobId]) -> Result<Vec<(Digest, Vec<u8>)>> {
        let mut connection = self.connection();
        // One transaction takes SQLite's file lock once, not for each row.
        let reading = connection.transaction()?;
        let mut statement = reading.prepare_cached(&format!("SELECT hash, data FROM {} WHERE id = ?", table.name()))?;
        ids.iter().map(|id| Ok(statement.query_row([id], |row| Ok((row.get(0)?, row.get(1)?)))?)).collect()
    }

    fn value(&self, table: Table, id: BlobId) -> Result<Vec<u8>> {
        let (hash, data) = self.fetch(table, &[id]).in_file(&self.path)?.remove(0);
        self.unpack(table, hash, data).in_file(&self.path)
    }

    fn unpack(&self, table: Table, hash: Digest, data: Vec<u8>) -> Result<Vec<u8>> {
        table.unpack(hash, data, self.dictionaries[table as usize].as_ref())
    }

    fn json<T: serde::de::DeserializeOwned>(&self, table: Table, id: Option<BlobId>) -> Result<Option<T>> {
        id.map(|id| codec::decode_json(&self.value(table, id)?).in_file(&self.path)).transpose()
    }
}
