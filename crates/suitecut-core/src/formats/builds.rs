//! Notices coverage from two builds in one suite. Line 12 of one build is not line 12 of another, so tests of both
//! could look equal and not be.

use std::hash::{BuildHasher, Hash};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use hashbrown::{DefaultHashBuilder, HashMap, HashSet};

use crate::locking::lock;
use crate::model::FileId;

/// A fact about a source that holds throughout one build, such as the line on which a function starts.
#[derive(Clone, Copy, Hash)]
pub(super) struct Landmark {
    subject: u64,
    value: u64,
}

#[derive(Default)]
pub(super) struct Builds {
    hasher: DefaultHashBuilder,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    /// Whole lists of landmarks. Nearly every test repeats an earlier one.
    lists: HashSet<u64>,
    /// The value of each subject, and the input that first gave it.
    values: HashMap<(FileId, u64), (u64, usize)>,
    inputs: Vec<PathBuf>,
}

impl Builds {
    pub(super) fn landmark(&self, subject: impl Hash, value: impl Hash) -> Landmark {
        Landmark { subject: self.hasher.hash_one(subject), value: self.hasher.hash_one(value) }
    }

    /// Records what `input` says of `file`, and returns an earlier input that says otherwise, if there is one.
    pub(super) fn contradicted(&self, file: FileId, landmarks: &[Landmark], input: &Path) -> Option<PathBuf> {
        let list = self.hasher.hash_one((file, landmarks));
        let Seen { lists, values, inputs } = &mut *lock(&self.seen);
        if lists.contains(&list) {
            return None;
        }
        // Overloads can share a subject; their values then count together.
        let mut merged: HashMap<u64, u64> = HashMap::new();
        for Landmark { subject, value } in landmarks {
            merged.entry(*subject).and_modify(|sum| *sum = sum.wrapping_add(*value)).or_insert(*value);
        }
        inputs.push(input.to_owned());
        for (subject, value) in merged {
            let (known, witness) = *values.entry((file, subject)).or_insert((value, inputs.len() - 1));
            if known != value {
                // One input may hold a source twice, compiled under different macros.
                if inputs[witness] != input {
                    return Some(inputs[witness].clone());
                }
            }
        }
        lists.insert(list);
        None
    }
}
