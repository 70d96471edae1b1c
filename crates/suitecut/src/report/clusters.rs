//! The table of clusters under the heat map.

use std::cmp::Reverse;

use anyhow::Result;
use itertools::Itertools;
use suitecut_core::analysis::cluster;
use suitecut_core::store::TestId;

use super::findings::{Clustered, Findings};
use super::names::NamedTest;
use crate::markup::shown;

const CLUSTERS_IN_VIEW: usize = 10;
const CLUSTERS_SHOWN: usize = 100;

pub(super) struct Clusters {
    /// The largest, in order.
    pub(super) rows: Vec<Cluster>,
    pub(super) count: usize,
    pub(super) ragbag: usize,
    /// How many tests `--ignore-common` leaves with nothing to cluster by.
    pub(super) only_common: usize,
}

pub(super) struct Cluster {
    /// As `suitecut cluster` numbers it.
    pub(super) number: usize,
    pub(super) label: String,
    pub(super) seed: NamedTest,
    pub(super) tests: usize,
    pub(super) kept: usize,
}

/// The places of the clusters, largest first.
pub(super) fn by_size(clustered: &Clustered) -> Vec<usize> {
    let clusters = &clustered.clustering.clusters;
    (0..clusters.len()).sorted_by_key(|&place| Reverse(clusters[place].members.len())).collect()
}

impl Clusters {
    pub(super) fn new(findings: &Findings) -> Result<Self> {
        let Clustered { matrix, clustering } = &findings.clustered;
        let labels = cluster::labels(findings.store, matrix, clustering)?;
        let row = |place: usize| {
            let cluster = &clustering.clusters[place];
            Cluster {
                number: place + 1,
                label: shown(&labels[place]),
                seed: NamedTest::new(findings.store, cluster.seed),
                tests: cluster.members.len(),
                kept: cluster.members.iter().filter(|&&test| findings.keeps(test)).count(),
            }
        };
        let rows = by_size(&findings.clustered).into_iter().take(CLUSTERS_SHOWN).map(row).collect();
        Ok(Self {
            rows,
            count: clustering.clusters.len(),
            ragbag: clustering.ragbag.len(),
            only_common: clustering.only_common.len(),
        })
    }

    /// The rows that are in view, and those that are folded away.
    pub(super) fn folded(&self) -> (&[Cluster], &[Cluster]) {
        self.rows.split_at(self.rows.len().min(CLUSTERS_IN_VIEW))
    }

    pub(super) fn linked(&self) -> Vec<TestId> {
        self.rows.iter().map(|cluster| cluster.seed.id).collect()
    }
}
