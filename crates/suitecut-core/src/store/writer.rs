//! Writing a store from many threads, as the observations arrive.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rusqlite::{Connection, params};

use super::codec::{self, Table};
use super::dictionary::Dictionary;
use super::draft::Draft;
use super::entries::{BlobId, COUNTED, Test};
use super::facts::Fact;
use super::reader::Store;
use super::secrets::Secrets;
use super::state::State;
use super::{format, rows};
use crate::hashing::{Digest, digest};
use crate::locking::lock;
use crate::model::{Catalogue, Hits, Kind, Observation, Outcome, PointSet, Recorder};
use crate::{Error, InFile, Result};

/// A store under construction. Nothing replaces the store at its path until [`StoreWriter::finish`].
pub struct StoreWriter {
    path: PathBuf,
    catalogue: Catalogue,
    // Declared before the draft, so that the connection closes before its file is removed.
    state: Mutex<State>,
    draft: Option<Draft>,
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
        self.state().indexes.contains_key(test)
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

    /// What a test that was added has reached, if that was measured.
    pub(crate) fn hits(&self, test: &str, kind: Kind) -> Result<Option<Hits>> {
        let state = self.state();
        let Some(test) = state.indexes.get(test).map(|&index| &state.tests[index]) else { return Ok(None) };
        let Some(set) = test.sets[kind] else { return Ok(None) };
        let counts = test.counts[kind].map(|id| state.value(Table::HitCount, id)).transpose()?;
        let points = codec::decode_set(&state.value(Table::PointSet, set)?)?;
        Ok(Some(Hits { points, counts: counts.map(|bytes| codec::decode_counts(&bytes)) }))
    }

    /// Gives a test that was added further points, as in [`Observation::inherited`].
    pub(crate) fn inherit(&self, test: &str, kind: Kind, points: &PointSet) -> Result<()> {
        let Some(own) = self.hits(test, kind)?.filter(|own| !points.is_subset(&own.points)) else { return Ok(()) };
        let mut more = Observation::named(test);
        more.profile[kind] =
            Some(own.union(&Hits { points: points.clone(), counts: Some(vec![1; points.len() as usize]) }));
        let more = self.encode(more)?;
        self.state().put(more, |known, more| {
            known.steady_sets[kind] =
                known.steady_sets[kind].or(known.sets[kind].filter(|_| Kind::CODE.contains(&kind)));
            (known.sets[kind], known.counts[kind]) = (more.sets[kind], more.counts[kind]);
            Ok(())
        })
    }

    /// Notes the earlier tests without which a test that was added fails.
    pub(crate) fn add_needs<'n>(&self, test: &str, needed: impl IntoIterator<Item = &'n str>) -> Result<()> {
        let mut recorder = Recorder::new(&self.catalogue);
        needed.into_iter().for_each(|name| recorder.named(Kind::Needed, name));
        self.add(Observation { profile: recorder.finish(), ..Observation::named(test) })
    }

    /// Keeps the bytes of a file.
    pub(crate) fn add_source(&self, path: &str, bytes: &[u8]) -> Result<()> {
        let file = self.catalogue.file(path);
        let packed = Table::Source.pack(bytes.to_vec(), None)?;
        self.write(|state| {
            let id = state.insert(Table::Source, digest(bytes), None)?;
            let sql = "UPDATE source SET crc = ?, data = ? WHERE id = ? AND data IS NULL";
            state.connection.execute(sql, params![Table::Source.crc(id, &packed), packed, id])?;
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

    pub(crate) fn set_fact<T: Fact>(&self, fact: &T) -> Result<()> {
        self.set_meta(T::KEY, fact)
    }

    /// The fact of this type that this run has recorded, or the one that it resumes.
    pub(crate) fn fact<T: Fact>(&self) -> Result<Option<T>> {
        Ok(rows::read_meta(&self.state().connection, T::KEY).in_file(&self.path)?.flatten())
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
        self.write(|state| state.complete(&self.catalogue))?;
        let state = self.state.get_mut().unwrap_or_else(PoisonError::into_inner);
        let mut connection = std::mem::replace(&mut state.connection, Connection::open_in_memory()?);
        let tests = std::mem::take(&mut state.tests);
        if let Some(draft) = &mut self.draft {
            connection.close().map_err(|(_, error)| error).in_file(&self.path)?;
            draft.publish()?;
            connection = format::connect(&self.path).in_file(&self.path)?;
        }
        Store::just_written(&self.path, connection, tests).in_file(&self.path)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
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
        let Observation {
            name, suite, file, command, mut profile, noise, inherited, calls, mut outputs, doubts, ..
        } = observation;
        if name.trim().is_empty() {
            return Err(Error::new("a test has no name").cure("Give every test a name."));
        }
        let mut test = Test {
            name,
            suite: suite.map(Into::into),
            file: file.map(Into::into),
            outcome: observation.outcome,
            seconds: observation.seconds,
            exit_code: observation.exit_code,
            command: command.map(Into::into),
            doubts: doubts.into(),
            ..Test::default()
        };
        let keep = |table, bytes: Vec<u8>| self.keep(table, digest(&bytes), || Ok(bytes)).map(Some);
        for kind in Kind::ALL {
            let Some(hits) = profile[kind].take() else { continue };
            let unsteady = &noise[kind] | &inherited[kind];
            if !unsteady.is_empty() && Kind::CODE.contains(&kind) {
                test.steady_sets[kind] = keep(Table::PointSet, codec::encode_set(&hits.points - unsteady)?)?;
                noise[kind].iter().for_each(|id| self.catalogue.mark_noisy(kind, id));
            }
            test.sets[kind] = keep(Table::PointSet, codec::encode_set(hits.points)?)?;
            if let Some(counts) = hits.counts.filter(|_| COUNTED.contains(&kind)) {
                test.counts[kind] = keep(Table::HitCount, codec::encode_counts(&counts))?;
            }
        }
        if !outputs.is_empty() {
            // Tests that printed the same share a row, whatever was taken out of the text of each.
            let printed = digest(outputs.iter().map(|output| output.digest).collect::<Vec<_>>().as_flattened());
            test.output = Some(self.keep(Table::Output, printed, || {
                outputs.iter_mut().for_each(|output| Secrets::of_environment().conceal_output(output));
                Ok(codec::encode_json(&outputs)?.into_bytes())
            })?);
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

/// Adds the parts of `new` to `known`. A failure outranks a pass, and the longer time stands.
fn join(known: &mut Test, new: Test) -> Result<()> {
    let twice = Kind::ALL.into_iter().find(|&kind| known.sets[kind].and(new.sets[kind]).is_some()).map(Kind::plural);
    if let Some(part) = twice.or(known.calls.and(new.calls).map(|_| "calls")) {
        return Err(Error::new(format!("duplicate test name `{}`: its {part} are given twice", new.name))
            .cure("Give each test a name of its own, and each input only once."));
    }
    for kind in Kind::ALL {
        known.sets[kind] = known.sets[kind].or(new.sets[kind]);
        known.steady_sets[kind] = known.steady_sets[kind].or(new.steady_sets[kind]);
        known.counts[kind] = known.counts[kind].or(new.counts[kind]);
    }
    let rank = |outcome| (outcome != Outcome::Unknown, Outcome::is_failure(outcome), outcome);
    known.outcome = std::cmp::max_by_key(known.outcome, new.outcome, |&outcome| rank(outcome));
    known.seconds = known.seconds.into_iter().chain(new.seconds).reduce(f64::max);
    known.exit_code = known.exit_code.or(new.exit_code);
    known.suite = known.suite.take().or(new.suite);
    known.file = known.file.take().or(new.file);
    known.command = known.command.take().or(new.command);
    known.calls = known.calls.or(new.calls);
    known.output = known.output.or(new.output);
    known.doubts = [&known.doubts[..], &new.doubts].concat().into();
    Ok(())
}
