//! Finding, for each row, the seed that covers it most.
//!
//! This is a search for the best document, a column at a time, with MaxScore pruning (Turtle and Flood, 1995). A row's
//! rare columns weigh most and have the fewest seeds, so they come first. Once the columns that are left weigh less
//! than the best score, no further seed can win, and the long lists of the common columns are never scanned.
//! Invariant: every seed that can still win or tie is among the contenders, or has yet to be met.

use rayon::prelude::*;

use super::coefficients::Coefficients;
use super::seeds::Seeds;
use crate::analysis::rounding::{TIE, is_below};

/// Rows in one piece of parallel work, enough to outweigh setting up its scores.
const ROWS_PER_JOB: usize = 1024;
/// About how many entries of a list can be scanned in the time of one binary search.
const SCANS_PER_SEARCH: usize = 8;

/// The rank of each row's seed, the stronger one on a tie. `None` if no seed shares a point with the row.
pub(super) fn best_seeds(coefficients: &Coefficients, seeds: &Seeds) -> Vec<Option<u32>> {
    let search =
        || Search { coefficients, seeds, scores: vec![0.0; seeds.rows.len()], contenders: Vec::new(), best: 0.0 };
    let rows = (0..coefficients.matrix.row_count()).into_par_iter().with_min_len(ROWS_PER_JOB);
    rows.map_init(search, Search::best_seed).collect()
}

struct Search<'a> {
    coefficients: &'a Coefficients<'a>,
    seeds: &'a Seeds,
    /// By rank: the rarity that a contender shares with the row so far. Zero for every other seed.
    scores: Vec<f64>,
    contenders: Vec<u32>,
    best: f64,
}

impl Search<'_> {
    fn best_seed(&mut self, row: usize) -> Option<u32> {
        let coefficients = self.coefficients;
        let seeds = self.seeds;
        let total = coefficients.total_rarity(row);
        // The most that the columns still to come can add, with room for rounding and for ties.
        let mut to_come = total * (1.0 + 4.0 * TIE);
        let mut shared_by_all = 0.0;
        self.best = 0.0;
        for &column in coefficients.columns(row).iter().rev() {
            let rarity = coefficients.rarity[column as usize];
            let holders = &seeds.by_column[column as usize];
            if holders.len() == seeds.rows.len() {
                shared_by_all += rarity;
            } else if to_come >= self.best {
                self.admit(holders, rarity);
            } else if !holders.is_empty() {
                self.drop_below(self.best - to_come);
                if self.contenders.len() == 1 {
                    break;
                }
                self.credit(holders, rarity);
            }
            to_come -= rarity;
        }
        let is_tied = |&rank: &u32| !is_below(self.scores[rank as usize] + shared_by_all, self.best + shared_by_all);
        let winner = self.contenders.iter().copied().filter(is_tied).min();
        self.drop_below(f64::INFINITY);
        winner.or((shared_by_all > 0.0).then_some(0))
    }

    /// Adds a column's rarity to all the seeds that run it.
    fn admit(&mut self, holders: &[u32], rarity: f64) {
        for &rank in holders {
            if self.scores[rank as usize] == 0.0 {
                self.contenders.push(rank);
            }
            self.add(rank, rarity);
        }
    }

    /// Adds a column's rarity to the contenders that run it, by going through the shorter of the two lists.
    fn credit(&mut self, holders: &[u32], rarity: f64) {
        if holders.len() <= SCANS_PER_SEARCH * self.contenders.len() {
            for &rank in holders {
                if self.scores[rank as usize] > 0.0 {
                    self.add(rank, rarity);
                }
            }
        } else {
            for index in 0..self.contenders.len() {
                if holders.binary_search(&self.contenders[index]).is_ok() {
                    self.add(self.contenders[index], rarity);
                }
            }
        }
    }

    fn add(&mut self, rank: u32, rarity: f64) {
        self.scores[rank as usize] += rarity;
        self.best = self.best.max(self.scores[rank as usize]);
    }

    fn drop_below(&mut self, least: f64) {
        self.contenders.retain(|&rank| {
            let score = &mut self.scores[rank as usize];
            if *score < least {
                *score = 0.0;
            }
            *score > 0.0
        });
    }
}
