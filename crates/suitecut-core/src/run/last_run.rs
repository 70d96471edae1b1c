//! What is kept of a run, so that `triage` can explain its failures.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::results::Results;
use crate::model::Outcome;
use crate::paths::WORK_FOLDER;
use crate::runner::TestResult;
use crate::site::{remove, write_whole};
use crate::store::secrets::Secrets;
use crate::store::{Store, work_folder};
use crate::{Error, InFile, Result};

/// So much of each end of a failure's output is kept.
const KEPT_BYTES: usize = 16 << 10;

#[derive(Serialize, Deserialize)]
pub(crate) struct LastRun {
    pub(crate) ended: SystemTime,
    /// In the runner's order. None if all have passed.
    pub(crate) tests: Vec<Reported>,
    /// When the store was written that took the place of the kept one.
    replaced: Option<SystemTime>,
}

/// How a test ended.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Reported {
    pub(crate) name: String,
    pub(crate) outcome: Outcome,
    pub(crate) seconds: f64,
    /// Only a failure has one.
    pub(crate) message: String,
}

/// A run that has begun. The record of the one before it is gone.
pub struct Recording {
    root: PathBuf,
    /// The store, if an earlier version of it is kept.
    store: Option<PathBuf>,
}

fn record_path(root: &Path) -> PathBuf {
    root.join(WORK_FOLDER).join("last-run.json")
}

fn kept_store_path(root: &Path) -> PathBuf {
    root.join(WORK_FOLDER).join("before-failures.db")
}

fn written(store: &Path) -> Option<SystemTime> {
    store.metadata().and_then(|it| it.modified()).ok()
}

impl LastRun {
    /// `None` unless the last run has come to its end.
    pub(crate) fn read(root: &Path) -> Result<Option<Self>> {
        let path = record_path(root);
        let parse = |bytes: Vec<u8>| {
            serde_json::from_slice(&bytes).map_err(|error| Error::wrap(error).cure("Run `suitecut run` again."))
        };
        path.exists().then(|| fs::read(&path).map_err(Error::from).and_then(parse).in_file(&path)).transpose()
    }

    /// The store as it was before `run --update` took the failures into it, if one did.
    pub(crate) fn earlier_store(&self, root: &Path, store: &Store) -> Option<PathBuf> {
        self.replaced.filter(|&time| written(store.path()) == Some(time)).map(|_| kept_store_path(root))
    }
}

impl Recording {
    /// A run that `updates` the store would wipe out the change that broke the tests. So the old store is kept until they pass.
    pub fn begin(root: &Path, store: Option<&Store>, updates: bool) -> Result<Self> {
        let last = LastRun::read(root).ok().flatten();
        let is_kept = last.zip(store).is_some_and(|(last, store)| last.earlier_store(root, store).is_some());
        remove(&record_path(root))?;
        let kept = kept_store_path(root);
        if !is_kept {
            remove(&kept)?;
        }
        if let Some(store) = store.filter(|_| updates && !is_kept) {
            work_folder::prepare(root);
            fs::hard_link(store.path(), &kept).or_else(|_| fs::copy(store.path(), &kept).map(drop)).in_file(&kept)?;
        }
        Ok(Self { root: root.into(), store: store.filter(|_| updates || is_kept).map(|store| store.path().into()) })
    }

    pub fn end(self, results: &Results) -> Result<()> {
        let has_failed = results.failures().next().is_some();
        if !has_failed {
            remove(&kept_store_path(&self.root))?;
        }
        let secrets = Secrets::telling(std::iter::empty());
        let reported = |TestResult { name, outcome, seconds, output, .. }: &TestResult| Reported {
            name: name.clone(),
            outcome: *outcome,
            seconds: *seconds,
            message: both_ends(secrets.conceal(&String::from_utf8_lossy(output))),
        };
        let record = LastRun {
            ended: SystemTime::now(),
            tests: results.ran.iter().filter(|_| has_failed).map(reported).collect(),
            replaced: self.store.as_deref().filter(|_| has_failed).and_then(written),
        };
        work_folder::prepare(&self.root);
        write_whole(&record_path(&self.root), &serde_json::to_vec(&record).map_err(Error::wrap)?, 0o600)
    }
}

fn both_ends(mut text: String) -> String {
    if text.len() > 2 * KEPT_BYTES {
        let middle = text.floor_char_boundary(KEPT_BYTES)..text.ceil_char_boundary(text.len() - KEPT_BYTES);
        text.replace_range(middle, "\n...\n");
    }
    text
}
