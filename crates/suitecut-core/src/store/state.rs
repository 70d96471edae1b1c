//! What a writer holds under its lock: the open database, and what is in it so far.

use std::path::Path;

use hashbrown::HashMap;
use rusqlite::{Connection, params};

use super::checksums::Part;
use super::codec::{self, Table};
use super::dictionary::{self, Dictionary};
use super::entries::{BlobId, Test};
use super::{format, rows};
use crate::hashing::Digest;
use crate::model::{Catalogue, FileId, Kind};
use crate::{Error, Result};

pub(super) struct State {
    /// Always inside a transaction.
    pub(super) connection: Connection,
    pub(super) blobs: [HashMap<Digest, BlobId>; Table::ALL.len()],
    pub(super) dictionaries: [Dictionary; Table::ALL.len()],
    pub(super) tests: Vec<Test>,
    pub(super) indexes: HashMap<String, usize>,
    pub(super) unsaved_tests: Vec<usize>,
    pub(super) unsaved_sources: Vec<(FileId, BlobId)>,
    /// The first write that failed. SQLite may have undone earlier writes with it, so nothing more may be committed.
    pub(super) failure: Option<Error>,
}

impl State {
    fn new(connection: Connection) -> Result<Self> {
        connection.execute_batch("PRAGMA foreign_keys = OFF; BEGIN")?;
        Ok(Self {
            connection,
            blobs: Default::default(),
            dictionaries: Default::default(),
            tests: Vec::new(),
            indexes: HashMap::new(),
            unsaved_tests: Vec::new(),
            unsaved_sources: Vec::new(),
            failure: None,
        })
    }

    pub(super) fn fresh(path: &Path, pragmas: &str) -> Result<Self> {
        let connection = Connection::open(path)?;
        // Large pages waste less of their space on sets of a kilobyte or two.
        connection.execute_batch(&format!("PRAGMA page_size = 16384; {pragmas}"))?;
        format::create_schema(&connection)?;
        Self::new(connection)
    }

    pub(super) fn recover(path: &Path, key: &str) -> Result<Option<(Catalogue, Self)>> {
        if format::check(path, "")? != format::VERSION {
            return Ok(None);
        }
        let mut state = Self::new(Connection::open(path)?)?;
        if rows::read_meta::<String>(&state.connection, "resume")?.as_deref() != Some(key) {
            return Ok(None);
        }
        let catalogue = Catalogue::default();
        let files = rows::read_files(&state.connection)?;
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
        state.indexes =
            state.tests.iter().enumerate().map(|(index, test)| (test.name.as_str().into(), index)).collect();
        Ok(Some((catalogue, state)))
    }

    pub(super) fn insert(&mut self, table: Table, hash: Digest, data: Option<&[u8]>) -> Result<BlobId> {
        let known = &mut self.blobs[table as usize];
        if let Some(&id) = known.get(&hash) {
            return Ok(id);
        }
        let id = BlobId::MIN.saturating_add(known.len() as u32);
        let sql = format!("INSERT INTO {} (id, hash, crc, data) VALUES (?, ?, ?, ?)", table.name());
        self.connection.prepare_cached(&sql)?.execute(params![id, hash, data.map(|data| table.crc(id, data)), data])?;
        known.insert(hash, id);
        Ok(id)
    }

    /// A value that was inserted.
    pub(super) fn value(&self, table: Table, id: BlobId) -> Result<Vec<u8>> {
        let mut query = self.connection.prepare_cached(&format!("SELECT data FROM {} WHERE id = ?", table.name()))?;
        codec::unpack(query.query_row([id], |row| row.get(0))?, self.dictionaries[table as usize].for_reading.as_ref())
    }

    pub(super) fn put(&mut self, test: Test, combine: impl FnOnce(&mut Test, Test) -> Result<()>) -> Result<()> {
        let index = *self.indexes.entry_ref(test.name.as_str()).or_insert(self.tests.len());
        match self.tests.get_mut(index) {
            Some(known) => combine(known, test)?,
            None => self.tests.push(test),
        }
        self.unsaved_tests.push(index);
        Ok(())
    }

    pub(super) fn commit(&mut self, catalogue: &Catalogue) -> Result<()> {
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
        rows::write_tests(&self.connection, self.unsaved_tests.iter().map(|&index| (index, &self.tests[index])))?;
        self.connection.execute_batch("COMMIT; BEGIN")?;
        self.unsaved_tests.clear();
        Ok(())
    }

    /// Writes what is left and the checksums, and ends the transaction.
    pub(super) fn complete(&mut self, catalogue: &Catalogue) -> Result<()> {
        rows::write_meta(&self.connection, "complete", &true)?;
        rows::write_meta(&self.connection, "written_by", &concat!("suitecut ", env!("CARGO_PKG_VERSION")))?;
        self.connection.execute("DELETE FROM meta WHERE key = 'resume'", [])?;
        self.commit(catalogue)?;

        let connection = &self.connection;
        Part::Tests(&self.tests, &Kind::ALL).write_checksum(connection)?;
        Part::Files(&rows::read_files(connection)?).write_checksum(connection)?;
        for kind in Kind::ALL {
            catalogue.with_points(kind, |points| Part::Points(kind, points).write_checksum(connection))?;
        }
        Part::CallEntries(&rows::read_call_entries(connection)?).write_checksum(connection)?;
        let keys = rows::read_meta_keys(connection)?;
        Part::FactKeys(&keys).write_checksum(connection)?;
        for key in &keys {
            Part::Fact(key, rows::read_packed_meta(connection, key)?.as_deref()).write_checksum(connection)?;
        }
        Ok(connection.execute_batch("COMMIT")?)
    }
}
