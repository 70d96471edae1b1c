//! All that differs in the stores of earlier releases. Each is read as it is, and shown in the newest shape.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use rusqlite::Connection;
use serde_json::Value;

use super::definition;
use super::entries::Test;
use super::format::{damaged, undecodable};
use super::rows;
use crate::model::{Flaw, Kind};
use crate::{InFile, Result};

/// In format 2, the fact with each suite's own store: the whole file in Base64, by the suite's name.
pub(super) const NESTED_STORES: &str = "suites";

/// The format version of a store.
#[derive(Clone, Copy)]
pub(super) struct Version(pub(super) u32);

impl Version {
    pub(super) fn show_newest_tables(self, connection: &Connection) -> Result<()> {
        match self.0 {
            1 if connection.table_exists(None, "checksum")? => {
                Err(damaged("its format version does not fit its tables"))
            }
            1 => Ok(connection.execute_batch(include_str!("format_1.sql"))?),
            2 => Ok(connection.execute_batch(include_str!("format_2.sql"))?),
            _ => Ok(()),
        }
    }

    /// Format 1 has only the hashes of its values.
    pub(super) fn has_checksums(self) -> bool {
        self.0 > 1
    }

    /// Format 1 does not say in which tests a point came and went.
    pub(super) fn masks_noise_for_all(self) -> bool {
        self.0 == 1
    }

    /// The kinds of points that it can hold.
    pub(super) fn kinds(self) -> &'static [Kind] {
        if self.0 < 3 { &Kind::ALL[..=Kind::Listed as usize] } else { &Kind::ALL }
    }

    /// Doubts were sentences. Those that nothing needs to tell apart stay so.
    pub(super) fn upgrade_doubts(self, tests: &mut [Test]) {
        for doubt in tests.iter_mut().filter(|_| self.0 < 3).flat_map(|test| &mut test.doubts) {
            doubt.reason = match doubt.reason.name().as_str() {
                "its outcome varies between runs" => Flaw::OutcomeVaries,
                sentence if sentence.starts_with("unstable ") => Flaw::Unstable,
                _ => continue,
            };
        }
    }

    /// Outputs were stored as they were printed, and so were the sources that git ignores.
    pub(super) fn may_hold_secrets(self) -> bool {
        self.0 < 3
    }

    /// The definitions of tests were stored as text.
    pub(super) fn upgrade_definitions(self, tests: &mut [Test]) {
        for test in tests.iter_mut().filter(|_| self.0 < 3) {
            let sealed = test.command.as_deref().map(|it| definition::seal_test(test.name_in_suite(), it, || false));
            test.command = sealed.map(Into::into);
        }
    }

    /// The build's options were stored as text.
    ///
    /// Format 1 lists the runner's keys that are not set too, as null or as an empty list. Copies in format 2 kept them.
    pub(super) fn upgrade_fact(self, key: &str, packed: Vec<u8>) -> Result<Vec<u8>> {
        if self.0 >= 3 || !["recipe", "snapshot"].contains(&key) {
            return Ok(packed);
        }
        let mut fact: Value = rows::decode_meta(packed)?;
        for option in fact.get_mut("settings").and_then(Value::as_array_mut).into_iter().flatten() {
            *option = definition::seal_option(option.as_str().unwrap_or_default()).into();
        }
        if let Some(keys) = fact.get_mut("runner").and_then(Value::as_object_mut) {
            keys.retain(|_, value| !value.is_null() && *value != Value::Array(Vec::new()));
        }
        Ok(fact.to_string().into_bytes())
    }
}

/// Opens each store of the fact [`NESTED_STORES`]. Its file is unlinked at once, and lasts as long as it is open.
pub(super) fn unpack_nested<S>(
    stores: BTreeMap<String, String>,
    open: impl Fn(&Path) -> Result<S>,
) -> Result<BTreeMap<String, S>> {
    let unpack = |(suite, text): (String, String)| {
        let file = tempfile::NamedTempFile::new()?;
        fs::write(&file, BASE64_STANDARD.decode(text).map_err(undecodable)?).in_file(&file)?;
        Ok((suite, open(file.path())?))
    };
    stores.into_iter().map(unpack).collect()
}
