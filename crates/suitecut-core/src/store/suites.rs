//! One store for several suites.
//!
//! The analyses see all the tests together. Selection must know exactly what each suite measured, so the store of each
//! also lies whole inside the joint one.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};

use super::copy::Copier;
use super::entries::TestId;
use super::facts::{Fact, MeasuredAt};
use super::reader::Store;
use super::writer::StoreWriter;
use crate::config::suites::full_name;
use crate::model::{Observation, Recorder};
use crate::progress::Progress;
use crate::{Error, InFile, Result};

/// By its name, the bytes of each suite's own store, in Base64.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct SuiteStores(BTreeMap<String, String>);

impl Fact for SuiteStores {
    const KEY: &'static str = "suites";
}

impl SuiteStores {
    /// Writes the store of a suite to `path`, and opens it. `None` if that suite was not measured.
    pub(crate) fn unpack(&self, suite: &str, path: &Path) -> Result<Option<Store>> {
        let Some(text) = self.0.get(suite) else { return Ok(None) };
        fs::write(path, BASE64_STANDARD.decode(text).map_err(Error::new)?).in_file(path)?;
        Store::open(path).map(Some)
    }
}

impl Store {
    /// Whether its tests come from several suites.
    pub fn has_suites(&self) -> bool {
        self.tests().iter().any(|test| test.suite.is_some())
    }
}

/// Finishes `writer` with the tests of all suites, each under its suite's name.
pub(crate) fn join(suites: &[(&str, Store)], writer: StoreWriter, progress: &dyn Progress) -> Result<Store> {
    let mut whole = SuiteStores::default();
    let mut recorder = Recorder::new(writer.catalogue());
    for (suite, store) in suites {
        let copier = Copier::new(store, &writer)?;
        copier.copy_sources()?;
        for test in 0..store.tests().len() as TestId {
            progress.check()?;
            let own = copier.observation(test, &mut recorder)?;
            writer.add(Observation { name: full_name(suite, &own.name), suite: Some((*suite).into()), ..own })?;
        }
        store.fact::<MeasuredAt>()?.iter().try_for_each(|when| writer.set_fact(when))?;
        whole.0.insert((*suite).into(), BASE64_STANDARD.encode(fs::read(store.path()).in_file(store.path())?));
    }
    drop(recorder);
    writer.set_fact(&whole)?;
    writer.finish()
}
