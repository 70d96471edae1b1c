//! Runs each test once without a mutant and without confinement, to see what it needs outside the copy.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use itertools::Itertools;
use tempfile::TempDir;

use super::allowance::Allowance;
use super::journal::{Entry, Rehearsal};
use super::search::side_by_side;
use super::trial::{Shared, TriedTest, Worker};
use crate::Result;
use crate::hook::{Hook, How, Section};
use crate::locking::lock;
use crate::site::scratch_folder;
use crate::switch::Watch;

/// A worker, and for each workshop what it has run since that journal began.
struct Watcher<'w, 'a> {
    worker: &'w mut Worker<'a>,
    /// Without it, nothing is seen and so nothing more is allowed.
    hook: Option<Arc<Hook>>,
    takes: HashMap<usize, Take<'a>>,
}

struct Take<'a> {
    folder: TempDir,
    exchanges: Arc<Mutex<Vec<PathBuf>>>,
    tests: Vec<(&'a TriedTest, Rehearsal)>,
}

/// Rehearses the tests that the journal lacks, until the time is over.
pub(super) fn rehearse(workers: &mut [Worker<'_>]) -> Result<()> {
    let shared = workers[0].shared;
    let is_waiting =
        |test: &&TriedTest| test.is_listed && !lock(&shared.journal).memo.rehearsals.contains_key(&test.id);
    let waiting: Vec<&TriedTest> = shared.tests.iter().filter(is_waiting).collect();
    let hook = Hook::install(&[std::env::temp_dir(), shared.ours[0].clone()], false).map(Arc::new);
    let watcher = |worker| Watcher { worker, hook: hook.clone(), takes: HashMap::new() };
    let mut watchers = workers.iter_mut().map(watcher).collect_vec();
    shared.progress.start("Seeing what each test needs outside the copy", Some(waiting.len() as u64));
    let ran = side_by_side(&waiting, &mut watchers, |watcher, test| watcher.run(test));
    // What was seen before an interrupt is kept too.
    for (_, take) in watchers.into_iter().flat_map(|watcher| watcher.takes) {
        take.record(hook.as_deref(), shared)?;
    }
    ran.map(drop)
}

impl<'a> Watcher<'_, 'a> {
    fn run(&mut self, test: &'a TriedTest) -> Result<()> {
        let shared = self.worker.shared;
        if shared.is_out_of_time() {
            return Ok(());
        }
        let mut take = match self.takes.remove(&test.workshop) {
            Some(take) => take,
            None => Take::begin(self.hook.as_deref())?,
        };
        let watch = self.hook.clone().map(|hook| Watch {
            hook,
            folder: take.folder.path().into(),
            exchanges: take.exchanges.clone(),
        });
        let rehearsed = self.worker.rehearse(test, watch).map(|rehearsal| take.tests.push((test, rehearsal)));
        shared.progress.advance(1);
        if shared.workshops[test.workshop].session().is_resident() {
            self.takes.insert(test.workshop, take);
        } else {
            take.record(self.hook.as_deref(), shared)?;
        }
        rehearsed
    }
}

impl Take<'_> {
    fn begin(hook: Option<&Hook>) -> Result<Self> {
        let folder = scratch_folder()?;
        hook.map(|hook| hook.begin_large(folder.path())).transpose()?;
        Ok(Self { folder, exchanges: Arc::default(), tests: Vec::new() })
    }

    /// A process that runs many tests marks each by its name. All of them need what came before the first mark.
    fn record(self, hook: Option<&Hook>, shared: &Shared<'_>) -> Result<()> {
        let journal = hook.map(|hook| hook.read(self.folder.path(), &[])).transpose()?;
        let mut written: HashMap<&str, BTreeSet<&Path>> = HashMap::new();
        for Section { label, accesses, .. } in journal.iter().flat_map(|journal| journal.sections()) {
            let paths = accesses.iter().filter(|access| access.how == How::Wrote).map(|access| access.path.as_path());
            written.entry(label).or_default().extend(paths);
        }
        let ours = [&shared.ours[..], &lock(&self.exchanges)].concat();
        let has_one_test = self.tests.len() == 1;
        for (test, rehearsal) in self.tests {
            let sets = match has_one_test {
                true => written.values().collect_vec(),
                false => ["", &test.case.name].into_iter().filter_map(|label| written.get(label)).collect(),
            };
            let allowance = Allowance::for_writer_of(&sets.into_iter().flatten().copied().collect(), &ours);
            let allowance = allowance.writing_counters(rehearsal.allowance.writes_counters);
            shared.record(Entry::Rehearsed(test.id, Rehearsal { allowance, ..rehearsal }))?;
        }
        Ok(())
    }
}
