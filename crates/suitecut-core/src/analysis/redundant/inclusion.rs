//! Finding the sets that lie inside others, without trying all pairs.
//!
//! A set that holds another has its rarest column, so only the sets with that column are tried. Sets are taken by
//! rarest column, which lets a whole batch scan one short array of sketches; few candidates get past those. Where
//! no column is rare, the batches are large, and are split further by the bits of the sketches.

use rayon::prelude::*;

use crate::matrix::Lists;

const SKETCH_WORDS: usize = 4;
/// How many columns an average sketch is made of. With many more, every bit would be set.
const COLUMNS_PER_SKETCH: usize = 96;

/// With fewer sets or holders, a batch is scanned more quickly than it is split.
const LARGE_BATCH: usize = 128;

/// A set's rarer columns, folded into a few words. A subset's sketch has no bit that its superset's lacks.
#[derive(Clone, Copy, Default)]
pub(super) struct Sketch([u64; SKETCH_WORDS]);

impl Sketch {
    /// One for each set. Columns are numbered from the commonest, and sets are in ascending order.
    pub(super) fn all(sets: &[&[u32]], columns: usize) -> Vec<Self> {
        // A sample tells well enough where the rare columns start, and that choice changes no result.
        let sample: Vec<&[u32]> = sets.iter().copied().step_by(sets.len() / 4096 + 1).collect();
        let rare = |set: &[u32], first: u32| set.partition_point(|&column| column < first)..;
        let too_full = |&first: &u32| {
            sample.iter().map(|set| set[rare(set, first)].len()).sum::<usize>() > COLUMNS_PER_SKETCH * sample.len()
        };
        let first = Vec::from_iter(0..columns as u32).partition_point(too_full) as u32;
        let fold = |set: &&[u32]| {
            let mut words = [0; SKETCH_WORDS];
            set[rare(set, first)]
                .iter()
                .for_each(|&it| crate::bits::set(&mut words, it as usize % (64 * SKETCH_WORDS)));
            Self(words)
        };
        sets.par_iter().map(fold).collect()
    }

    /// At least this many of our columns are not among the other's.
    pub(super) fn beyond(&self, other: &Self) -> u32 {
        self.0.iter().zip(other.0).map(|(ours, theirs)| (ours & !theirs).count_ones()).sum()
    }

    #[inline]
    fn fits(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).fold(0, |beyond, (ours, theirs)| beyond | (ours & !theirs)) == 0
    }
}

/// For each set, the first of the proper supersets that `may_hold` it and that no other set holds in turn.
/// `may_hold` is an equivalence of the sets' indexes. An empty set is given no holder.
pub(super) fn outermost_holders(
    sets: &[&[u32]],
    columns: usize,
    may_hold: impl Fn(usize, usize) -> bool + Sync,
) -> Vec<Option<usize>> {
    let search = Search { sets, columns, sketches: Sketch::all(sets, columns) };
    let inside = search.first_holders(|_| true, |_| true, &may_hold);
    search.first_holders(|set| inside[set].is_some(), |holder| inside[holder].is_none(), &may_hold)
}

struct Search<'a> {
    sets: &'a [&'a [u32]],
    columns: usize,
    sketches: Vec<Sketch>,
}

impl Search<'_> {
    fn first_holders(
        &self,
        is_asked: impl Fn(usize) -> bool,
        is_holder: impl Fn(usize) -> bool + Sync,
        may_hold: &(impl Fn(usize, usize) -> bool + Sync),
    ) -> Vec<Option<usize>> {
        let Self { sets, sketches, .. } = self;
        let rarest = |set: usize| Some((*sets[set].last()? as usize, set));
        let asked = Lists::grouped(self.columns, (0..sets.len()).filter(|&set| is_asked(set)).filter_map(rarest));
        let wanted: Vec<bool> = asked.iter().map(|sets| !sets.is_empty()).collect();
        // Each share of the sets has an index of its own, so that they are built side by side.
        let share = sets.len().div_ceil(rayon::current_num_threads()).max(1);
        let index_of = |(part, sets): (usize, &[&[u32]])| {
            let holders = (part * share..).zip(sets).filter(|&(holder, _)| is_holder(holder));
            let pairs = holders.flat_map(|(holder, set)| set.iter().map(move |&it| (it as usize, holder as u32)));
            Lists::grouped(self.columns, pairs.filter(|&(column, _)| wanted[column]))
        };
        let indexes: Vec<Lists<u32>> = sets.par_chunks(share).enumerate().map(index_of).collect();

        let found = (0..self.columns).into_par_iter().flat_map(|column| {
            let holders: Vec<usize> = indexes.iter().flat_map(|index| &index[column]).map(|&it| it as usize).collect();
            self.batches(asked[column].to_vec(), holders, 0).into_par_iter().flat_map(move |(asked, holders)| {
                let nearby: Vec<Sketch> = holders.iter().map(|&holder| sketches[holder]).collect();
                asked.into_par_iter().filter_map(move |set| {
                    let sketch = sketches[set];
                    let likely = nearby.iter().zip(&holders).filter(|(theirs, _)| sketch.fits(theirs));
                    let holds = |&holder: &usize| may_hold(holder, set) && is_proper_subset(sets[set], sets[holder]);
                    Some((set, likely.map(|(_, &holder)| holder).find(holds)?))
                })
            })
        });
        let mut holders = vec![None; sets.len()];
        found.collect::<Vec<_>>().into_iter().for_each(|(set, holder)| holders[set] = Some(holder));
        holders
    }

    /// Splits a large batch, each part with the holders that it needs, in their order. A set that has a bit of the
    /// sketch needs only the holders that have it too. The bits before `first_bit` were tried already.
    fn batches(&self, mut asked: Vec<usize>, holders: Vec<usize>, first_bit: usize) -> Vec<(Vec<usize>, Vec<usize>)> {
        let mut batches = Vec::new();
        for bit in first_bit..64 * SKETCH_WORDS {
            if asked.len() < LARGE_BATCH || holders.len() < LARGE_BATCH {
                break;
            }
            let has_bit = |&set: &usize| crate::bits::get(&self.sketches[set].0, bit);
            let is_selective =
                || holders.iter().step_by(holders.len() / 32).take(32).filter(|it| has_bit(it)).count() < 24;
            if is_selective() && asked.iter().filter(|it| has_bit(it)).count() >= LARGE_BATCH / 4 {
                let with_bit = asked.extract_if(.., |set| has_bit(set)).collect();
                batches.extend(self.batches(with_bit, holders.iter().copied().filter(has_bit).collect(), bit + 1));
            }
        }
        batches.push((asked, holders));
        batches
    }
}

/// Starts from the rare end, where a difference is likeliest.
fn is_proper_subset(inner: &[u32], outer: &[u32]) -> bool {
    let mut rest = outer.iter().rev();
    inner.len() < outer.len() && inner.iter().rev().all(|column| rest.find(|&other| other <= column) == Some(column))
}
