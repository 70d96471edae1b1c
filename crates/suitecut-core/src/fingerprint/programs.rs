//! The fingerprints of a build whose programs are made of crates or packages, as a store keeps them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::marks::Mark;
use super::unit::Unit;
use crate::Result;
use crate::store::facts::{Fact, pack, unpack};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Programs {
    pub(crate) units: Vec<Packed>,
    pub(crate) programs: Vec<Program>,
    /// The compiler may have merged functions that have the same code.
    pub(crate) may_have_merged: bool,
}

impl Fact for Programs {
    const KEY: &'static str = "programs";
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Program {
    pub(crate) id: String,
    /// Places among [`Programs::units`]. A name is looked up in this order.
    pub(crate) units: Vec<usize>,
    /// What it takes from beyond these units, such as options and packages from elsewhere. One that is no longer there
    /// can affect all of it.
    pub(crate) setting: BTreeSet<Mark>,
    /// Each of its tests, with a hash of what the runner expects of it. `None` if it is no test program with known tests.
    pub(crate) tests: Option<BTreeMap<String, Mark>>,
}

/// A unit, which is unpacked only if a program with it differs.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Packed {
    /// Of the files that it was read from. They are not read again.
    pub(crate) digest: Mark,
    text: Arc<str>,
    #[serde(skip)]
    unit: OnceLock<Arc<Unit>>,
}

impl Packed {
    pub(crate) fn new(digest: Mark, unit: Unit) -> Result<Self> {
        Ok(Self { digest, text: pack(&unit)?.into(), unit: Arc::new(unit).into() })
    }

    pub(crate) fn tests(&self) -> Result<impl Iterator<Item = &String>> {
        Ok(self.unit()?.tests.keys())
    }

    pub(super) fn is_like(&self, other: &Self) -> bool {
        self.text == other.text
    }

    pub(super) fn unit(&self) -> Result<&Unit> {
        match self.unit.get() {
            Some(unit) => Ok(unit),
            None => unpack(&self.text).map(|unit| &**self.unit.get_or_init(|| Arc::new(unit))),
        }
    }
}

impl Programs {
    pub(crate) fn known(&self, digest: Mark) -> Option<Packed> {
        self.units.iter().find(|unit| unit.digest == digest).cloned()
    }
}
