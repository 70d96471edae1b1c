//! A copy of the project that one worker has to itself, so that several can try the same test at once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::workshop::Workshop;
use crate::model::TestCase;
use crate::store::TestId;
use crate::switch::Custody;
use crate::{InFile, Result};

pub(super) struct OwnCopy {
    workshops: Vec<Workshop>,
    cases: HashMap<TestId, TestCase>,
    temporary: PathBuf,
}

impl OwnCopy {
    /// The workshops are built. `temporary` is a new folder within the one that all tests may write in.
    pub(super) fn new(workshops: Vec<Workshop>, cases: HashMap<TestId, TestCase>, temporary: PathBuf) -> Result<Self> {
        std::fs::create_dir(&temporary).in_file(&temporary)?;
        Ok(Self { workshops, cases, temporary })
    }

    pub(super) fn workshops(&self) -> &[Workshop] {
        &self.workshops
    }

    pub(super) fn case(&self, test: TestId) -> Option<&TestCase> {
        self.cases.get(&test)
    }

    /// Turns the custody of a test in the first copy into that for this one.
    pub(super) fn adapt(&self, mut custody: Custody) -> Custody {
        let outside = || self.workshops.iter().filter_map(Workshop::outside).map(Path::to_owned);
        custody.confinement.iter_mut().for_each(|confinement| confinement.writable.extend(outside()));
        Custody { temporary: Some(self.temporary.clone()), ..custody }
    }
}
