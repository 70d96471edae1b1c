//! The first large sets and counts of a store, against which the later ones are compressed.
//!
//! Tests of one program run much the same code, so their sets shrink about six times more than each does alone. A value
//! that was packed before the dictionary existed never refers to it, so a reader can use it for all.

use std::sync::Arc;

use rusqlite::{Connection, OptionalExtension, params};
use zstd::zstd_safe::{CDict, DDict};

use super::codec::{self, LEVEL, SMALLEST_PACKED_SET, Table};
use crate::Result;
use crate::model::digest;

const BYTES: usize = 256 << 10;

/// One table's dictionary in a store that is being written.
#[derive(Default)]
pub(super) struct Dictionary {
    sample: Vec<u8>,
    pub(super) ready: Option<Arc<CDict<'static>>>,
    pub(super) for_reading: Option<DDict<'static>>,
}

pub(super) fn read(connection: &Connection, table: Table) -> Result<Option<Vec<u8>>> {
    let sql = "SELECT hash, data FROM dictionary WHERE name = ?";
    let row = connection.query_row(sql, [table.name()], |row| Ok((row.get(0)?, row.get(1)?))).optional()?;
    let Some((hash, data)) = row else { return Ok(None) };
    let plain = codec::unpack(data, None)?;
    table.check_hash(hash, &plain)?;
    Ok(Some(plain))
}

impl Dictionary {
    pub(super) fn of(bytes: Option<&[u8]>) -> Self {
        let ready = bytes.map(|bytes| Arc::new(CDict::create(bytes, LEVEL)));
        Self { sample: Vec::new(), ready, for_reading: bytes.map(DDict::create) }
    }

    pub(super) fn learns_from(table: Table, plain: &[u8]) -> bool {
        matches!(table, Table::PointSet | Table::HitCount) && plain.len() >= SMALLEST_PACKED_SET
    }

    /// Adds a value to the sample, and stores the sample once it is full.
    pub(super) fn learn(&mut self, connection: &Connection, table: Table, plain: &[u8]) -> Result<()> {
        if self.ready.is_some() {
            return Ok(());
        }
        // With this in front, zstd never takes the sample for a dictionary in its own format.
        self.sample.resize(self.sample.len().max(1), 0);
        self.sample.extend(plain.iter().take(BYTES - self.sample.len()));
        if self.sample.len() == BYTES {
            let row = params![table.name(), digest(&self.sample), table.pack(self.sample.clone(), None)?];
            connection.execute("INSERT INTO dictionary (name, hash, data) VALUES (?, ?, ?)", row)?;
            *self = Self::of(Some(&self.sample));
        }
        Ok(())
    }
}
