//! Reading a finished store.

use itertools::Itertools;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use rayon::prelude::*;
use rusqlite::{Connection, OptionalExtension, Row};
use zstd::zstd_safe::DDict;

use super::checksums::{Checksums, Part};
use super::codec::{self, Table};
use super::dictionary;
use super::entries::{BlobId, SourceFile, Test, TestId};
use super::facts::{self, Fact, Share, Withheld};
use super::format::{self, damaged};
use super::ignored::Ignored;
use super::migration::Version;
use super::on_disk;
use super::rows::{self, CallEntries};
use crate::config::suites::{full_name, name_in};
use crate::hashing::Digest;
use crate::locking::lock;
use crate::model::{
    CallSequence, Criteria, Criterion, FileId, Hits, Kind, Mutant, Observation, Output, PerKind, Point, PointSet,
    demangle,
};
use crate::{Error, InFile, Result};

/// How many sets a thread fetches each time that it takes the connection.
const SETS_PER_FETCH: usize = 256;

/// An open store, or one suite of it. The tests and files are in memory; the rest is read on demand, from any thread.
#[derive(Clone)]
pub struct Store {
    pub(super) path: PathBuf,
    file: Arc<StoreFile>,
    pub(super) tests: Arc<Vec<Test>>,
    pub(super) files: Arc<Vec<SourceFile>>,
    pub(super) points: Arc<PerKind<OnceLock<Vec<Point>>>>,
    pub(super) withheld: Arc<OnceLock<Withheld>>,
    /// Set if this shows only one of several suites.
    pub(super) view: Option<Arc<View>>,
}

struct StoreFile {
    connection: Mutex<Connection>,
    version: Version,
    checksums: Option<Checksums>,
    /// By table.
    dictionaries: Vec<Option<DDict<'static>>>,
}

/// How one suite sees the store that it shares with others.
pub(super) struct View {
    pub(super) suite: String,
    pub(super) whole: Store,
    pub(super) share: Share,
}

/// A row of one of the tables of values.
struct ValueRow {
    id: BlobId,
    hash: Digest,
    crc: Option<u32>,
    data: Vec<u8>,
}

impl Store {
    /// Opens a store for reading. One from a newer release, or an unfinished one, is refused untouched.
    pub fn open(path: &Path) -> Result<Self> {
        let version = format::check(path, "Make one with `suitecut collect` or `suitecut import`.")?;
        Self::read(path, Version(version)).in_file(path)
    }

    fn read(path: &Path, version: Version) -> Result<Self> {
        let connection = format::connect(path)?;
        version.show_newest_tables(&connection)?;
        if rows::read_meta(&connection, "complete")? != Some(true) {
            return Err(
                Error::incomplete("this store was not finished").cure("Run the command that was writing it again.")
            );
        }
        let checksums = version.has_checksums().then(|| Checksums::read(&connection)).transpose()?;
        let mut tests = rows::read_tests(&connection)?;
        checksums.iter().try_for_each(|checksums| checksums.verify(Part::Tests(&tests, version.kinds())))?;
        version.upgrade_doubts(&mut tests);
        version.upgrade_definitions(&mut tests);
        Self::new(path, connection, version, checksums, tests)
    }

    /// The store of a writer, which still has the tests in memory.
    pub(super) fn just_written(path: &Path, connection: Connection, tests: Vec<Test>) -> Result<Self> {
        let checksums = Checksums::read(&connection)?;
        Self::new(path, connection, Version(format::VERSION), Some(checksums), tests)
    }

    fn new(
        path: &Path,
        connection: Connection,
        version: Version,
        checksums: Option<Checksums>,
        mut tests: Vec<Test>,
    ) -> Result<Self> {
        tests.par_sort_unstable_by(|a, b| a.name.cmp(&b.name));
        let dictionary = |table| Ok(dictionary::read(&connection, table)?.map(|bytes| DDict::create(&bytes)));
        let dictionaries = Table::ALL.into_iter().map(dictionary).collect::<Result<_>>()?;
        let store = Self {
            path: path.to_owned(),
            tests: Arc::new(tests),
            files: Arc::new(rows::read_files(&connection)?),
            points: Arc::default(),
            withheld: Arc::default(),
            file: Arc::new(StoreFile { connection: Mutex::new(connection), version, checksums, dictionaries }),
            view: None,
        };
        store.verify(Part::Files(&store.files))?;
        Ok(store)
    }

    fn verify(&self, part: Part<'_>) -> Result<()> {
        self.file.checksums.iter().try_for_each(|checksums| checksums.verify(part)).in_file(&self.path)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Sorted by name, bytewise. A [`TestId`] is an index in this list.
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
        self.tests.binary_search_by(|test| test.name.as_str().cmp(name)).ok().map(|index| index as TestId)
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
        let mut points = Vec::new();
        if let Some(view) = &self.view {
            points = view.share.points_among(kind, view.whole.points(kind)?);
        } else if self.file.version.kinds().contains(&kind) {
            points = rows::read_points(&self.connection(), kind, self.files.len()).in_file(&self.path)?;
            self.verify(Part::Points(kind, &points))?;
        }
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
            (Kind::Mutant, Some(path)) => match Mutant::from_point(path, &self.points(kind)?[id as usize]) {
                Some((mutant, _)) => format!("{path}:{line} {}", mutant.change()),
                None => format!("{path}:{line} mutant {name}"),
            },
            (_, Some(path)) => path.to_owned(),
            (_, None) => name.to_string(),
        })
    }

    pub(crate) fn meta<T: serde::de::DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        let full_key = full_name(self.suite_name(), key);
        let packed = rows::read_packed_meta(&self.connection(), &full_key).in_file(&self.path)?;
        self.verify(Part::Fact(&full_key, packed.as_deref()))?;
        packed
            .map(|packed| rows::decode_meta(self.file.version.upgrade_fact(key, packed)?))
            .transpose()
            .in_file(&self.path)
    }

    fn suite_name(&self) -> &str {
        self.view.as_ref().map_or("", |view| &view.suite)
    }

    /// The text of a source with this digest, whichever file it is of.
    pub(super) fn text_with(&self, digest: Digest) -> Result<Option<BlobId>> {
        let sql = "SELECT id FROM source WHERE hash = ? AND data IS NOT NULL";
        self.connection().query_row(sql, [digest], |row| row.get(0)).optional().in_file(&self.path)
    }

    /// The store's fact of this type, if it has one.
    pub fn fact<T: Fact>(&self) -> Result<Option<T>> {
        Ok(self.meta(T::KEY)?.flatten())
    }

    /// The fact of an earlier store, if there is one that has it.
    pub(crate) fn fact_or_default<T: Fact + Default>(store: Option<&Self>) -> Result<T> {
        Ok(store.map(Self::fact).transpose()?.flatten().unwrap_or_default())
    }

    /// Fails if this is one shard of several: a list made from it would lack the tests of the others.
    pub fn require_whole(&self) -> Result<()> {
        let Some(shard) = self.fact::<facts::Part>()?.map(|part| part.shard).filter(|shard| shard.count > 1) else {
            return Ok(());
        };
        let cause = format!("this store is only shard {} of {}, so it lacks tests", shard.number, shard.count);
        Err(Error::incomplete(cause)
            .in_file(&self.path)
            .cure("Join all the shards with `suitecut merge`, and use that store."))
    }

    /// The key of every fact.
    pub(crate) fn meta_keys(&self) -> Result<Vec<String>> {
        let keys = rows::read_meta_keys(&self.connection()).in_file(&self.path)?;
        self.verify(Part::FactKeys(&keys))?;
        Ok(keys.iter().filter_map(|key| name_in(self.suite_name(), key)).map(String::from).collect())
    }

    /// The points of a kind that a test reached, noise included, or `None` if that was not measured.
    pub fn set(&self, test: TestId, kind: Kind) -> Result<Option<PointSet>> {
        self.test(test).sets[kind].map(|id| self.set_with(id, kind)).transpose()
    }

    fn set_with(&self, id: BlobId, kind: Kind) -> Result<PointSet> {
        decode_set(&self.value(Table::PointSet, id)?, self.points(kind)?.len()).in_file(&self.path)
    }

    /// The points of [`Store::set`] that only some of the test's runs reached.
    pub fn noise(&self, test: TestId, kind: Kind) -> Result<PointSet> {
        self.noise_among(self.unsteady(test, kind)?, kind)
    }

    fn noise_among(&self, unsteady: PointSet, kind: Kind) -> Result<PointSet> {
        if unsteady.is_empty() {
            return Ok(unsteady);
        }
        let points = self.points(kind)?;
        Ok(unsteady.iter().filter(|&id| points[id as usize].noisy).collect())
    }

    /// The points of [`Store::set`] that do not count as the test's coverage: noise, and those that it inherited.
    pub fn unsteady(&self, test: TestId, kind: Kind) -> Result<PointSet> {
        if self.file.version.masks_noise_for_all() {
            let points = self.points(kind)?;
            return Ok(self.set(test, kind)?.iter().flatten().filter(|&id| points[id as usize].noisy).collect());
        }
        let Some(steady) = self.test(test).steady_sets[kind] else { return Ok(PointSet::new()) };
        let [mut all, mut steady] = [self.set(test, kind)?.unwrap_or_default(), self.set_with(steady, kind)?];
        // Runs are subtracted point by point.
        all.remove_run_compression();
        steady.remove_run_compression();
        Ok(all - steady)
    }

    /// Whether a point of a [`Test::steady_set`] says anything about what that test covers.
    pub fn is_evidence(&self, point: &Point) -> bool {
        point.is_evidence() && !(point.noisy && self.file.version.masks_noise_for_all())
    }

    /// The points that are noise in some test, and that none of `tests` ran.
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

    /// Streams sets of one kind through `map`, on all cores. It gets each set's index in `ids`; the results keep that
    /// order. This is the way to scan a large suite: pass each distinct id once, in ascending order.
    pub(crate) fn map_sets<T: Send>(
        &self,
        kind: Kind,
        ids: &[BlobId],
        map: impl Fn(usize, PointSet) -> T + Sync,
    ) -> Result<Vec<T>> {
        let points = self.points(kind)?.len();
        let decode = |row| decode_set(&self.unpack(Table::PointSet, row)?, points);
        let batches = ids.par_chunks(SETS_PER_FETCH).enumerate().map(|(batch, ids)| {
            let blobs = (batch * SETS_PER_FETCH..).zip(self.fetch(Table::PointSet, ids)?);
            blobs.map(|(index, blob)| Ok(map(index, decode(blob)?))).collect::<Result<Vec<T>>>()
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
        let result_of = |id| ids.binary_search(&id).ok().map(|index| results[index].clone());
        Ok(self.tests.iter().map(|test| test.sets[kind].and_then(result_of)).collect())
    }

    /// The points of a kind that any test reached.
    pub fn union(&self, kind: Kind) -> Result<PointSet> {
        let union = Mutex::new(PointSet::new());
        self.map_sets(kind, &self.distinct_sets(kind), |_, set| {
            let mut union = lock(&union);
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
    pub(crate) fn call_entries(&self) -> Result<CallEntries> {
        let entries = rows::read_call_entries(&self.connection()).in_file(&self.path)?;
        self.verify(Part::CallEntries(&entries))?;
        Ok(entries)
    }

    /// The distinct outputs of a test's runs; none if its output was not recorded.
    pub fn outputs(&self, test: TestId) -> Result<Vec<Output>> {
        Ok(self.json(Table::Output, self.test(test).output)?.unwrap_or_default())
    }

    /// The bytes of a file as it was measured, if they are known. Those that were withheld come from the project, if it
    /// still has them, so they are not for anything that is passed on: see [`Store::shareable_source`].
    pub fn source(&self, file: FileId) -> Result<Option<Vec<u8>>> {
        match &self.files[file.index()] {
            SourceFile { text: Some(id), .. } => self.value(Table::Source, *id).map(Some),
            SourceFile { path, digest: Some(digest), .. } if self.is_withheld(path)? => {
                Ok(on_disk::text(&self.path, path, *digest))
            }
            _ => Ok(None),
        }
    }

    /// The bytes of a file, if another store or a report may hold them.
    pub fn shareable_source(&self, file: FileId) -> Result<Option<Vec<u8>>> {
        if self.files[file.index()].text.is_none() || !self.may_quote(file)? { Ok(None) } else { self.source(file) }
    }

    /// Whether another store or a report may hold any part of a file, such as the text of a mutant.
    pub fn may_quote(&self, file: FileId) -> Result<bool> {
        let SourceFile { path, text, .. } = &self.files[file.index()];
        Ok(text.is_some() && !self.is_withheld(path)?)
    }

    /// Whether this is a source whose text must stay in the project.
    pub(crate) fn is_withheld(&self, path: &str) -> Result<bool> {
        if self.withheld.get().is_none() {
            let withheld = if self.may_hold_secrets() { self.ignored_now() } else { self.fact()?.unwrap_or_default() };
            self.withheld.get_or_init(|| withheld);
        }
        Ok(self.withheld.get().is_some_and(|it| it.0.contains(path)))
    }

    /// Earlier releases stored the text of any source, so only the project can tell which of them git ignores.
    fn ignored_now(&self) -> Withheld {
        let Some(ignored) = on_disk::roots(&self.path).first().map(|root| Ignored::at(root)) else {
            return Withheld::default();
        };
        let files = self.files.iter().filter(|file| file.text.is_some() && ignored.is_private(&file.path));
        Withheld(files.map(|file| file.path.clone()).collect())
    }

    pub(super) fn may_hold_secrets(&self) -> bool {
        self.file.version.may_hold_secrets()
    }

    /// The paths of [`Store::is_withheld`].
    pub(crate) fn withheld_sources(&self) -> Result<Withheld> {
        let withheld =
            |file: &SourceFile| self.is_withheld(&file.path).map(|it| it.then(|| file.path.clone())).transpose();
        self.files.iter().filter_map(withheld).collect::<Result<_>>().map(Withheld)
    }

    /// All that is known of a test, in this store's point ids.
    pub(crate) fn observation(&self, id: TestId) -> Result<Observation> {
        let test = self.test(id).clone();
        let mut observation = Observation {
            name: test.name,
            suite: test.suite.map(Into::into),
            file: test.file.map(Into::into),
            outcome: test.outcome,
            seconds: test.seconds,
            exit_code: test.exit_code,
            command: test.command.map(Into::into),
            calls: self.calls(id)?,
            outputs: self.outputs(id)?,
            doubts: test.doubts.into(),
            ..Observation::default()
        };
        for kind in Kind::ALL {
            observation.profile[kind] = self.hits(id, kind)?;
            let unsteady = self.unsteady(id, kind)?;
            observation.noise[kind] = self.noise_among(unsteady.clone(), kind)?;
            observation.inherited[kind] = unsteady - &observation.noise[kind];
        }
        Ok(observation)
    }

    fn distinct_sets(&self, kind: Kind) -> Vec<BlobId> {
        self.tests.iter().filter_map(|test| test.sets[kind]).sorted_unstable().dedup().collect()
    }

    fn connection(&self) -> MutexGuard<'_, Connection> {
        lock(&self.file.connection)
    }

    fn fetch(&self, table: Table, ids: &[BlobId]) -> Result<Vec<ValueRow>> {
        let connection = self.connection();
        let mut statement =
            connection.prepare_cached(&format!("SELECT hash, crc, data FROM {} WHERE id = ?", table.name()))?;
        let read = |id, row: &Row| Ok(ValueRow { id, hash: row.get(0)?, crc: row.get(1)?, data: row.get(2)? });
        ids.iter().map(|&id| Ok(statement.query_row([id], |row| read(id, row))?)).collect()
    }

    fn value(&self, table: Table, id: BlobId) -> Result<Vec<u8>> {
        let row = self.fetch(table, &[id]).in_file(&self.path)?.remove(0);
        self.unpack(table, row).in_file(&self.path)
    }

    /// Checks a value too, so that a damaged store never yields a wrong profile.
    fn unpack(&self, table: Table, row: ValueRow) -> Result<Vec<u8>> {
        if self.file.checksums.is_some() && row.crc != Some(table.crc(row.id, &row.data)) {
            return Err(damaged(format!("a row of {} does not match its checksum", table.name())));
        }
        let plain = codec::unpack(row.data, self.file.dictionaries[table as usize].as_ref())?;
        if self.file.checksums.is_none() {
            table.check_hash(row.hash, &plain)?;
        }
        Ok(plain)
    }

    fn json<T: serde::de::DeserializeOwned>(&self, table: Table, id: Option<BlobId>) -> Result<Option<T>> {
        id.map(|id| codec::decode_json(&self.value(table, id)?).in_file(&self.path)).transpose()
    }
}

/// A set of a kind that has so many `points`.
fn decode_set(bytes: &[u8], points: usize) -> Result<PointSet> {
    let set = codec::decode_set(bytes)?;
    if set.max().is_some_and(|last| last as usize >= points) { Err(damaged("a point is missing")) } else { Ok(set) }
}
