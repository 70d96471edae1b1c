//! One thread's memory of the ids of points.
//!
//! A tool lists the points in the same order for every test. So the point that followed last time is tried first, and
//! most look-ups need neither a hash nor a jump in memory.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::{DefaultHashBuilder, HashTable};

use super::FileId;
use super::catalogue::Key;

#[derive(Default)]
pub(super) struct Known {
    /// In the order in which they were first seen.
    entries: Vec<Entry>,
    names: String,
    /// Indexes into `entries`.
    indexes: HashTable<u32>,
    hasher: DefaultHashBuilder,
    expected: usize,
}

struct Entry {
    file: Option<FileId>,
    line: u32,
    name: Range<usize>,
    id: u32,
}

impl Entry {
    fn key<'a>(&self, names: &'a str) -> Key<'a> {
        Key { file: self.file, line: self.line, name: &names[self.name.clone()] }
    }
}

impl Known {
    /// The id of a point. `ask` is called only for one that is new.
    #[inline]
    pub(super) fn id(&mut self, key: Key<'_>, ask: impl FnOnce() -> u32) -> u32 {
        // Names are mostly empty or a few bytes, for which a loop beats a call of memcmp.
        let is_it = |entry: &&Entry| {
            (entry.file, entry.line) == (key.file, key.line)
                && self.names.as_bytes()[entry.name.clone()].iter().eq(key.name.as_bytes())
        };
        match self.entries.get(self.expected).filter(is_it) {
            Some(entry) => {
                self.expected += 1;
                entry.id
            }
            None => self.look_up(key, ask),
        }
    }

    #[inline(never)]
    fn look_up(&mut self, key: Key<'_>, ask: impl FnOnce() -> u32) -> u32 {
        let Self { entries, names, indexes, hasher, expected } = self;
        let hash = hasher.hash_one(key);
        let found = indexes.find(hash, |&index| entries[index as usize].key(names) == key).copied();
        let index = found.unwrap_or_else(|| {
            let index = entries.len() as u32;
            let name = names.len()..names.len() + key.name.len();
            names.push_str(key.name);
            entries.push(Entry { file: key.file, line: key.line, name, id: ask() });
            indexes.insert_unique(hash, index, |&index| hasher.hash_one(entries[index as usize].key(names)));
            index
        });
        *expected = index as usize + 1;
        entries[index as usize].id
    }
}
