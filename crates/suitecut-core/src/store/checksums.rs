//! Notices damage, which SQLite does not: it reads a flipped byte as another number or another name.
//!
//! Each part that is read in one go has a CRC-32 of what it decodes to, so a command pays only for what it reads, and
//! a user's own index or `VACUUM` does no harm. The bytes that are summed here are part of the format.

use std::collections::HashMap;

use rusqlite::{Connection, params};

use super::entries::{BlobId, SourceFile, Test};
use super::format::damaged;
use super::rows::{self, CallEntries};
use crate::Result;
use crate::model::{Criterion, Kind, Point};

/// The CRC is quickest on long stretches.
const BUFFER_BYTES: usize = 16 << 10;

/// What is read in one go.
#[derive(Clone, Copy)]
pub(super) enum Part<'a> {
    /// In the order of their rows, with the kinds of sets that the format has.
    Tests(&'a [Test], &'a [Kind]),
    Files(&'a [SourceFile]),
    Points(Kind, &'a [Point]),
    CallEntries(&'a CallEntries),
    FactKeys(&'a [String]),
    /// A key and its packed value, if it has one.
    Fact(&'a str, Option<&'a [u8]>),
}

impl Part<'_> {
    fn name(self) -> String {
        match self {
            Self::Tests(..) => "tests".into(),
            Self::Files(_) => "files".into(),
            Self::Points(kind, _) => format!("points: {}", kind.name()),
            Self::CallEntries(_) => "entries".into(),
            Self::FactKeys(_) => "keys".into(),
            Self::Fact(key, _) => format!("fact: {key}"),
        }
    }

    fn crc(self) -> Option<u32> {
        let mut sum = Sum::default();
        match self {
            Self::Tests(tests, kinds) => tests.iter().for_each(|test| sum.test(test, kinds)),
            Self::Files(files) => files.iter().for_each(|file| sum.file(file)),
            Self::Points(_, points) => points.iter().for_each(|point| sum.point(point)),
            Self::CallEntries(entries) => {
                for (&id, entry) in entries {
                    sum.id(Some(id));
                    sum.optional(entry.as_ref());
                }
            }
            Self::FactKeys(keys) => keys.iter().for_each(|key| sum.bytes(key)),
            Self::Fact(_, value) => return value.map(crc32fast::hash),
        }
        sum.hasher.update(&sum.buffer);
        Some(sum.hasher.finalize())
    }

    pub(super) fn write_checksum(self, connection: &Connection) -> Result<()> {
        connection.prepare_cached("REPLACE INTO checksum VALUES (?, ?)")?.execute(params![self.name(), self.crc()])?;
        Ok(())
    }
}

/// The checksum of each part of one store, by its name.
pub(super) struct Checksums(HashMap<String, u32>);

impl Checksums {
    pub(super) fn read(connection: &Connection) -> Result<Self> {
        let mut statement = connection.prepare("SELECT part, crc FROM checksum")?;
        let sums = statement.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?;
        Ok(Self(sums.collect::<Result<_, _>>()?))
    }

    pub(super) fn verify(&self, part: Part<'_>) -> Result<()> {
        let name = part.name();
        if self.0.get(&name).copied() != part.crc() {
            return Err(damaged(format!("the checksum of `{name}` is wrong")));
        }
        Ok(())
    }
}

/// Numbers are little-endian, and text follows its length.
#[derive(Default)]
struct Sum {
    hasher: crc32fast::Hasher,
    buffer: Vec<u8>,
}

impl Sum {
    fn number(&mut self, number: u32) {
        self.buffer.extend_from_slice(&number.to_le_bytes());
    }

    fn id(&mut self, id: Option<BlobId>) {
        self.number(id.map_or(0, BlobId::get));
    }

    fn bytes(&mut self, bytes: impl AsRef<[u8]>) {
        if self.buffer.len() >= BUFFER_BYTES {
            self.hasher.update(&self.buffer);
            self.buffer.clear();
        }
        self.number(bytes.as_ref().len() as u32);
        self.buffer.extend_from_slice(bytes.as_ref());
    }

    fn optional(&mut self, bytes: Option<impl AsRef<[u8]>>) {
        match bytes {
            Some(bytes) => self.bytes(bytes),
            None => self.number(u32::MAX),
        }
    }

    fn test(&mut self, test: &Test, kinds: &[Kind]) {
        self.bytes(&test.name);
        for text in [&test.suite, &test.file, &test.command] {
            self.optional(text.as_deref());
        }
        self.bytes(test.outcome.name());
        // SQLite keeps neither NaN nor the sign of a zero.
        self.optional(test.seconds.filter(|time| !time.is_nan()).map(|time| (time + 0.0).to_le_bytes()));
        self.optional(test.exit_code.map(i32::to_le_bytes));
        self.number(test.doubts.len() as u32);
        for doubt in &test.doubts {
            self.optional(doubt.criterion.map(Criterion::name));
            self.bytes(doubt.reason.name());
        }
        rows::blob_ids(test, kinds).for_each(|&id| self.id(id));
    }

    fn file(&mut self, file: &SourceFile) {
        self.bytes(&file.path);
        self.optional(file.digest);
        self.id(file.text);
    }

    fn point(&mut self, point: &Point) {
        self.number(point.file.map_or(u32::MAX, |file| file.0));
        self.number(point.line);
        self.number(point.end_line);
        self.bytes(&*point.name);
        self.buffer.extend([point.noisy, point.shared, point.test_code].map(u8::from));
    }
}
