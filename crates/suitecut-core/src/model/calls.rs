//! Call sequences: the functions that a test enters, in order, for each of its threads and processes.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::{Digest, digest};

/// How many calls of each strand are kept by name. The digest covers all of them.
pub(crate) const CALL_CAP: usize = 65_536;

/// The calls of one thread of one process.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Strand {
    pub length: u64,
    /// Of the whole sequence, by symbol and not by address. Comparable only among strands recorded the same way.
    pub digest: Digest,
    /// The first [`CALL_CAP`] calls, as indexes in [`CallSequence::symbols`].
    pub head: Vec<u32>,
}

/// The strands of one test. The first is where the test starts; the order of the rest must not depend on scheduling.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CallSequence {
    pub symbols: Vec<String>,
    pub strands: Vec<Strand>,
}

/// Where two sequences first differ.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Parting {
    pub strand: usize,
    /// How many calls of that strand are known to be the same.
    pub after: usize,
    /// The call that each side makes next, or `None` where its strand ends.
    pub next: [Option<String>; 2],
    /// The difference lies past [`CALL_CAP`], so `next` is unknown.
    pub past_cap: bool,
}

impl CallSequence {
    /// Builds a sequence from one list of names for each strand.
    pub(crate) fn from_names<S: AsRef<str>>(strands: impl IntoIterator<Item = impl IntoIterator<Item = S>>) -> Self {
        let mut sequence = Self::default();
        let mut indexes = HashMap::new();
        for names in strands {
            let mut hasher = blake3::Hasher::new();
            let mut length = 0;
            let mut head = Vec::new();
            for name in names {
                let name = name.as_ref();
                hasher.update(name.as_bytes()).update(&[0]);
                length += 1;
                if head.len() < CALL_CAP {
                    head.push(indexes.get(name).copied().unwrap_or_else(|| {
                        sequence.symbols.push(name.to_owned());
                        *indexes.entry(name.to_owned()).or_insert(sequence.symbols.len() as u32 - 1)
                    }));
                }
            }
            sequence.strands.push(Strand { length, digest: digest(hasher.finalize().as_bytes()), head });
        }
        sequence
    }

    /// Equal exactly when the sequences are.
    pub(crate) fn digest(&self) -> Digest {
        let strands =
            self.strands.iter().flat_map(|strand| strand.length.to_le_bytes().into_iter().chain(strand.digest));
        digest(&strands.collect::<Vec<_>>())
    }

    /// The number of calls in all strands.
    pub fn length(&self) -> u64 {
        self.strands.iter().map(|strand| strand.length).sum()
    }

    /// The function in which the test starts.
    pub fn entry(&self) -> Option<&str> {
        self.names(0).next()
    }

    /// The calls of a strand that are kept by name.
    pub fn names(&self, strand: usize) -> impl Iterator<Item = &str> {
        let head = self.strands.get(strand).into_iter().flat_map(|strand| &strand.head);
        head.map(|&index| self.symbols.get(index as usize).map_or("?", String::as_str))
    }

    /// The first difference from `other`, or `None` if the two are equal.
    pub fn parting(&self, other: &Self) -> Option<Parting> {
        let identity = |side: &Self, strand: usize| side.strands.get(strand).map(|it| (it.length, it.digest));
        let strands = self.strands.len().max(other.strands.len());
        let strand = (0..strands).find(|&strand| identity(self, strand) != identity(other, strand))?;
        let after = self.names(strand).zip(other.names(strand)).take_while(|(ours, theirs)| ours == theirs).count();
        let next = [self, other].map(|side| side.names(strand).nth(after).map(str::to_owned));
        Some(Parting { strand, after, past_cap: next == [None, None], next })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shows_the_first_call_that_differs() {
        let ours = CallSequence::from_names([["main", "read", "sum"]]);
        let theirs = CallSequence::from_names([["main", "read"]]);
        let parting = ours.parting(&theirs).unwrap();
        assert_eq!((parting.after, parting.next, parting.past_cap), (2, [Some("sum".into()), None], false));
        assert_eq!(ours.parting(&ours), None);
    }

    #[test]
    fn a_difference_past_the_cap_still_counts() {
        let long = |last| CallSequence::from_names([std::iter::repeat_n("f", CALL_CAP).chain([last])]);
        assert_ne!(long("a").digest(), long("b").digest());
        assert!(long("a").parting(&long("b")).unwrap().past_cap);
    }
}
