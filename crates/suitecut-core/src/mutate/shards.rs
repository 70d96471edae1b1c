//! Joins the stores of `mutate --shard`. Each holds the whole suite, and the verdicts on its part of the mutants.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::fair_sample::FairSample;
use super::population::NotMutated;
use crate::analysis::kills::{self, Finding};
use crate::collect::slurm::{self, Farm};
use crate::hashing::hex;
use crate::model::{Mutant, MutantStatus};
use crate::progress::Progress;
use crate::source::disk::DiskFile;
use crate::store::Store;
use crate::store::facts::{Fact, Shard};
use crate::{Error, Result};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct MutantShard {
    /// `None` once all are joined, and for a run without shards.
    pub(super) shard: Option<Shard>,
    /// Identifies the tests, and the mutants of all shards.
    pub(super) run: String,
    #[serde(default)]
    pub(super) sample: FairSample,
    #[serde(default)]
    pub(super) not_mutated: NotMutated,
}

impl Fact for MutantShard {
    const KEY: &'static str = "mutant_shard";
}

/// Whether `mutate --shard` wrote this store.
pub fn is_shard(store: &Store) -> Result<bool> {
    Ok(store.fact::<MutantShard>()?.is_some_and(|part| part.shard.is_some()))
}

/// `None` if the latest `mutate` came to all its mutants.
pub fn sample_if_stopped(store: &Store) -> Result<Option<FairSample>> {
    Ok(store.fact::<MutantShard>()?.map(|part| part.sample).filter(FairSample::is_partial))
}

pub fn not_mutated(store: &Store) -> Result<NotMutated> {
    Ok(store.fact::<MutantShard>()?.map(|part| part.not_mutated).unwrap_or_default())
}

/// Has Slurm run the shards of the farm's worker on this store, and joins them. Finished shards outlive an interrupt.
pub fn mutate_on_slurm(store: &Store, farm: &Farm, output: &Path, progress: &dyn Progress) -> Result<Store> {
    let folder = std::path::absolute(output.with_added_extension("mutants.slurm"))?;
    let key = hex(DiskFile::read(store.path()).map(|file| file.digest).unwrap_or_default());
    let joined = merge(&slurm::run_shards(farm, &folder, &key, progress)?, output, progress)?;
    // A task that Slurm is still winding up may hold its log open.
    let _ = std::fs::remove_dir_all(folder);
    Ok(joined)
}

/// `paths` is not empty.
pub fn merge(paths: &[PathBuf], output: &Path, progress: &dyn Progress) -> Result<Store> {
    let first = Store::open(&paths[0])?;
    let (Shard { count, .. }, run, _) = part(&first)?;
    let mut missing: Vec<u32> = (1..=count).collect();
    let mut joined: BTreeMap<Mutant, Finding> = BTreeMap::new();
    let mut sample = FairSample::default();
    for path in paths {
        let store = Store::open(path)?;
        let (shard, its_run, its_sample) = part(&store)?;
        if its_run != run || shard.count != count {
            return Err(Error::new(format!("this shard has other tests or mutants than {}", paths[0].display()))
                .in_file(path)
                .cure("Run every shard on the same store, with the same options."));
        }
        if missing.contains(&shard.number) {
            sample += its_sample;
        }
        missing.retain(|&number| number != shard.number);
        for finding in kills::recorded(&store)? {
            if joined.get(&finding.mutant).is_none_or(|known| rank(&finding) > rank(known)) {
                joined.insert(finding.mutant.clone(), finding);
            }
        }
    }
    if let Some(number) = missing.first() {
        return Err(Error::incomplete(format!("{} of {count} shards of the mutants are missing", missing.len())).cure(
            format!("Run `suitecut mutate --shard {number}/{count}` and any other that is missing, and merge all."),
        ));
    }
    let writer = kills::write(&first, &Vec::from_iter(joined.into_values()), output, progress)?;
    writer.set_fact(&MutantShard { shard: None, run, sample, not_mutated: not_mutated(&first)? })?;
    writer.finish()
}

/// A shard repeats the earlier verdicts on the mutants of the others, and the one that has tried more is right.
fn rank(finding: &Finding) -> (bool, bool, bool) {
    (finding.status != MutantStatus::Undecided, finding.status == MutantStatus::Killed, finding.by_output)
}

fn part(store: &Store) -> Result<(Shard, String, FairSample)> {
    match store.fact::<MutantShard>()? {
        Some(MutantShard { shard: Some(shard), run, sample, .. }) => Ok((shard, run, sample)),
        _ => Err(Error::new("this store is no shard of `suitecut mutate`, unlike the first")
            .in_file(store.path())
            .cure("Merge the shards of `collect` first, and those of `mutate` apart from them.")),
    }
}
