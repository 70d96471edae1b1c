//! Writing a store from many threads, as the observations arrive.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use hashbrown::HashMap;
use rusqlite::{Connection, params};

use super::codec::{self, Table};
use super::dictionary::{self, Dictionary};
use super::draft::Draft;
use super::{BlobId, COUNTED, Store, Test, format, rows};
use crate::model::{Catalogue, Digest, FileId, Kind, Observation, Outcome, digest};
use crate::{Error, InFile, Result};

/// A store under construction. Nothing replaces the store at its path until [`StoreWriter::finish`].
pub struct StoreWriter {
    path: PathBuf,
    catalogue: Catalogue,
    // Declared before the draft, so that the connection closes before its file is removed.
    state: Mutex<State>,
    draft: Option<Draft>,
}

struct State {
    /// Always inside a transaction.
    connection: Connection,
    blobs: [HashMap<Digest, BlobId>; Table::ALL.len()],
    dictionaries: [Dictionary; Table::ALL.len()],
    tests: Vec<Test>,
    places: HashMap<String, usize>,
    unsaved_tests: Vec<usize>,
    unsaved_sources: Vec<(FileId, BlobId)>,
    /// The first write that failed. SQLite may have undone earlier writes with it, so nothing more may be committed.
    failure: Option<Error>,
}

impl StoreWriter {
    /// Begins the store at `path`. Fails if another writer has it, or if something else lies there.
    pub fn create(path: &Path) -> Result<Self> {
        let draft = Draft::begin(path)?;
        draft.clear()?;
        let state = State::fresh(&draft.path(), "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF").in_file(path)?;
        Ok(Self { path: path.into(), catalogue: Catalogue::default(), state: Mutex::new(state), draft: Some(draft) })
    }

    /// Begins a store that vanishes when it is closed.
    pub fn temporary() -> Result<Self> {
        let path = PathBuf::from("the temporary store");
        // SQLite takes the empty name for a file of its own choosing, which it unlinks at once.
        let state = State::fresh(Path::new(""), "PRAGMA journal_mode = OFF").in_file(&path)?;
        Ok(Self { path, catalogue: Catalogue::default(), state: Mutex::new(state), draft: None })
    }

    /// Like [`StoreWriter::create`], but each [`StoreWriter::checkpoint`] outlives the process. If an unfinished run
    /// had the same `key`, this goes on from its last checkpoint; otherwise it starts afresh.
    pub(crate) fn resume(path: &Path, key: &str) -> Result<Self> {
        let mut draft = Draft::begin(path)?;
        let (catalogue, state) = match State::recover(&draft.path(), key) {
            Ok(Some(recovered)) => recovered,
            // A draft that cannot be read holds nothing that cannot be measured again.
            Ok(None) | Err(_) => {
                draft.clear()?;
                let state = State::fresh(&draft.path(), "PRAGMA journal_mode = TRUNCATE").in_file(path)?;
                rows::write_meta(&state.connection, "resume", &key).in_file(path)?;
                (Catalogue::default(), state)
            }
        };
        draft.keep = !state.tests.is_empty();
        Ok(Self { path: path.into(), catalogue, state: Mutex::new(state), draft: Some(draft) })
    }

    pub fn catalogue(&self) -> &Catalogue {
        &self.catalogue
    }

    pub fn contains(&self, test: &str) -> bool {
        self.state().places.contains_key(test)
    }

    pub(crate) fn test_count(&self) -> usize {
        self.state().tests.len()
    }

    /// A copy of the tests so far, in order of arrival.
    pub fn tests(&self) -> Vec<Test> {
        self.state().tests.clone()
    }

    /// Adds a test, or further parts of one. A part that the test already has means that two tests share a name.
    pub fn add(&self, observation: Observation) -> Result<()> {
        let test = self.encode(observation)?;
        self.state().put(test, join)
    }

    /// Adds a test, in the place of any that has its name.
    pub fn replace(&self, observation: Observation) -> Result<()> {
        let test = self.encode(observation)?;
        self.state().put(test, |old, new| {
            *old = new;
            Ok(())
        })
    }

    /// Keeps the bytes of a file.
    pub(crate) fn add_source(&self, path: &str, bytes: &[u8]) -> Result<()> {
        let (file, packed) = (self.catalogue.file(path), Table::Source.pack(bytes.to_vec(), None)?);
        self.write(|state| {
            let id = state.insert(Table::Source, digest(bytes), None)?;
            state
                .connection
                .execute("UPDATE source SET data = ? WHERE id = ? AND data IS NULL", params![packed, id])?;
            state.unsaved_sources.push((file, id));
            Ok(())
        })
    }

    /// Keeps only the [`digest`] of a file's bytes, which is enough to notice a change.
    pub(crate) fn add_source_digest(&self, path: &str, digest: Digest) -> Result<()> {
        let file = self.catalogue.file(path);
        self.write(|state| {
            let id = state.insert(Table::Source, digest, None)?;
            state.unsaved_sources.push((file, id));
            Ok(())
        })
    }

    /// Records a fact about the whole store.
    pub(crate) fn set_meta(&self, key: &str, value: &impl serde::Serialize) -> Result<()> {
        self.write(|state| rows::write_meta(&state.connection, key, value))
    }

    /// A fact recorded by this run, or by the one that it resumes.
    pub(crate) fn meta<T: serde::de::DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        rows::read_meta(&self.state().connection, key).in_file(&self.path)
    }

    pub(crate) fn set_fact<T: super::facts::Fact>(&self, fact: &T) -> Result<()> {
        self.set_meta(T::KEY, fact)
    }

    /// The fact of this type that this run has recorded, or the one that it resumes.
    pub(crate) fn fact<T: super::facts::Fact>(&self) -> Result<Option<T>> {
        Ok(self.meta(T::KEY)?.flatten())
    }

    /// Commits all that was added. It syncs the disk, so call it about once a second and not for each test.
    pub(crate) fn checkpoint(&self) -> Result<()> {
        self.write(|state| state.commit(&self.catalogue))
    }

    /// Gives up the store, and its checkpoints with it.
    pub(crate) fn discard(self) -> Result<()> {
        self.draft.as_ref().map_or(Ok(()), Draft::clear)
    }

    /// Completes the store, puts it in place and opens it.
    pub fn finish(mut self) -> Result<Store> {
        self.write(|state| {
            rows::write_meta(&state.connection, "complete", &true)?;
            rows::write_meta(&state.connection, "written_by", &concat!("suitecut ", env!("CARGO_PKG_VERSION")))?;
            state.connection.execute("DELETE FROM meta WHERE key = 'resume'", [])?;
            state.commit(&self.catalogue)?;
            Ok(state.connection.execute_batch("COMMIT")?)
        })?;
        let state = self.state.get_mut().unwrap_or_else(PoisonError::into_inner);
        let mut connection = std::mem::replace(&mut state.connection, Connection::open_in_memory()?);
        let tests = std::mem::take(&mut state.tests);
        if let Some(draft) = &mut self.draft {
            connection.close().map_err(|(_, error)| error).in_file(&self.path)?;
            draft.publish()?;
            connection = super::reader::connect(&self.path)?;
        }
        Store::with_tests(&self.path, connection, tests).in_file(&self.path)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn write<T>(&self, change: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
        let mut state = self.state();
        if let Some(failure) = &state.failure {
            return Err(failure.clone());
        }
        change(&mut state).in_file(&self.path).inspect_err(|error| state.failure = Some(error.clone()))
    }

    /// Stores the large parts. Hashing and packing happen outside the lock, on the caller's thread.
    fn encode(&self, observation: Observation) -> Result<Test> {
        let Observation { name, outcome, seconds, exit_code, command, mut profile, calls, outputs, doubts } =
            observation;
        if name.trim().is_empty() {
            return Err(Error::new("a test has no name").cure("Give every test a name."));
        }
        let (command, doubts) = (command.map(Into::into), doubts.into());
        let mut test = Test { name, outcome, seconds, exit_code, command, doubts, ..Test::default() };
        let keep = |table, bytes: Vec<u8>| self.keep(table, digest(&bytes), || Ok(bytes)).map(Some);
        for kind in Kind::ALL {
            let Some(hits) = profile[kind].take() else { continue };
            test.sets[kind] = keep(Table::PointSet, codec::encode_set(hits.points)?)?;
            if let Some(counts) = hits.counts.filter(|_| COUNTED.contains(&kind)) {
                test.counts[kind] = keep(Table::HitCount, codec::encode_counts(&counts))?;
            }
        }
        if !outputs.is_empty() {
            test.output = keep(Table::Output, codec::encode_json(&outputs)?.into_bytes())?;
        }
        if let Some(calls) = calls {
            let id = self.keep(Table::CallSequence, calls.digest(), || Ok(codec::encode_json(&calls)?.into_bytes()))?;
            let sql = "UPDATE call_sequence SET entry = ? WHERE id = ? AND entry IS NULL";
            self.write(|state| Ok(state.connection.prepare_cached(sql)?.execute(params![calls.entry(), id])?))?;
            test.calls = Some(id);
        }
        Ok(test)
    }

    fn keep(&self, table: Table, hash: Digest, plain: impl FnOnce() -> Result<Vec<u8>>) -> Result<BlobId> {
        let state = self.state();
        if let Some(&id) = state.blobs[table as usize].get(&hash) {
            return Ok(id);
        }
        let dictionary = state.dictionaries[table as usize].ready.clone();
        drop(state);
        let plain = plain()?;
        if dictionary.is_none() && Dictionary::learns_from(table, &plain) {
            self.write(|state| state.dictionaries[table as usize].learn(&state.connection, table, &plain))?;
        }
        let packed = table.pack(plain, dictionary.as_deref())?;
        self.write(|state| state.insert(table, hash, Some(&packed)))
    }
}

impl Drop for StoreWriter {
    fn drop(&mut self) {
        let state = self.state.get_mut().unwrap_or_else(PoisonError::into_inner);
        if let Some(draft) = &mut self.draft {
            draft.keep |= state.tests.len() > state.unsaved_tests.len();
        }
    }
}

impl State {
    fn new(connection: Connection) -> Result<Self> {
        connection.execute_batch("PRAGMA foreign_keys = OFF; BEGIN")?;
        let (blobs, dictionaries, tests, places, unsaved_tests, unsaved_sources) = Default::default();
        Ok(Self { connection, blobs, dictionaries, tests, places, unsaved_tests, unsaved_sources, failure: None })
    }

    fn fresh(path: &Path, pragmas: &str) -> Result<Self> {
        let connection = Connection::open(path)?;
        // Large pages waste less of their space on sets of a kilobyte or two.
        connection.execute_batch(&format!("PRAGMA page_size = 16384; {pragmas}"))?;
        format::create_schema(&connection)?;
        Self::new(connection)
    }

    fn recover(path: &Path, key: &str) -> Result<Option<(Catalogue, Self)>> {
        format::check(path, "")?;
        let mut state = Self::new(Connection::open(path)?)?;
        if rows::read_meta::<String>(&state.connection, "resume")?.as_deref() != Some(key) {
            return Ok(None);
        }
        let (catalogue, files) = (Catalogue::default(), rows::read_files(&state.connection)?);
        for file in &files {
            catalogue.file(&file.path);
        }
        for kind in Kind::ALL {
            for point in rows::read_points(&state.connection, kind, files.len())? {
                catalogue.adopt(kind, &point);
            }
        }
        catalogue.take_unsaved();
        for table in Table::ALL {
            let mut statement = state.connection.prepare(&format!("SELECT hash, id FROM {}", table.name()))?;
            let known = statement.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?;
            state.blobs[table as usize] = known.collect::<Result<_, _>>()?;
            state.dictionaries[table as usize] = Dictionary::of(dictionary::read(&state.connection, table)?.as_deref());
        }
        state.tests = rows::read_tests(&state.connection)?;
        state.places = state.tests.iter().enumerate().map(|(place, test)| (test.name.as_str().into(), place)).collect();
        Ok(Some((catalogue, state)))
    }

    fn insert(&mut self, table: Table, hash: Digest, data: Option<&[u8]>) -> Result<BlobId> {
        let known = &mut self.blobs[table as usize];
        if let Some(&id) = known.get(&hash) {
            return Ok(id);
        }
        let id = BlobId::MIN.saturating_add(known.len() as u32);
        let sql = format!("INSERT INTO {} (id, hash, data) VALUES (?, ?, ?)", table.name());
        self.connection.prepare_cached(&sql)?.execute(params![id, hash, data])?;
        known.insert(hash, id);
        Ok(id)
    }

    fn put(&mut self, test: Test, combine: impl FnOnce(&mut Test, Test) -> Result<()>) -> Result<()> {
        let place = *self.places.entry_ref(test.name.as_str()).or_insert(self.tests.len());
        match self.tests.get_mut(place) {
            Some(known) => combine(known, test)?,
            None => self.tests.push(test),
        }
        self.unsaved_tests.push(place);
        Ok(())
    }

    fn commit(&mut self, catalogue: &Catalogue) -> Result<()> {
        let unsaved = catalogue.take_unsaved();
        for (file, path) in unsaved.files {
            rows::write_path(&self.connection, file, &path)?;
        }
        for (kind, id, point) in unsaved.points {
            rows::write_point(&self.connection, kind, id, &point)?;
        }
        for (file, source) in self.unsaved_sources.drain(..) {
            self.connection
                .prepare_cached("UPDATE file SET source = ? WHERE id = ?")?
                .execute(params![source, file.0])?;
        }
        self.unsaved_tests.sort_unstable();
        self.unsaved_tests.dedup();
        rows::write_tests(&self.connection, self.unsaved_tests.iter().map(|&place| (place, &self.tests[place])))?;
        self.connection.execute_batch("COMMIT; BEGIN")?;
        self.unsaved_tests.clear();
        Ok(())
    }
}

/// Adds the parts of `new` to `known`. A failure outranks a pass, and the longer time stands.
fn join(known: &mut Test, new: Test) -> Result<()> {
    let twice = Kind::ALL.into_iter().find(|&kind| known.sets[kind].and(new.sets[kind]).is_some()).map(Kind::plural);
    if let Some(part) = twice.or(known.calls.and(new.calls).map(|_| "calls")) {
        return Err(Error::new(format!("duplicate test name `{}`: its {part} are given twice", new.name))
            .cure("Give each test a name of its own, and each input only once."));
    }
    for kind in Kind::ALL {
        known.sets[kind] = known.sets[kind].or(new.sets[kind]);
        known.counts[kind] = known.counts[kind].or(new.counts[kind]);
    }
    let rank = |outcome| (outcome != Outcome::Unknown, Outcome::is_failure(outcome), outcome);
    known.outcome = std::cmp::max_by_key(known.outcome, new.outcome, |&outcome| rank(outcome));
    known.seconds = known.seconds.into_iter().chain(new.seconds).reduce(f64::max);
    known.exit_code = known.exit_code.or(new.exit_code);
    known.command = known.command.take().or(new.command);
    known.calls = known.calls.or(new.calls);
    known.output = known.output.or(new.output);
    known.doubts = [&known.doubts[..], &new.doubts].concat().into();
    Ok(())
}
