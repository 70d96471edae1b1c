//! The counters in a raw profile of a 64-bit, little-endian program.

use std::collections::HashMap;

/// The hashes of a function's name and of its structure.
pub(super) type Key = (u64, u64);

const MAGIC: u64 = 0xff6c_7072_6f66_7281;
const WORD: usize = 8;

/// Where the words of the header lie, and those of a function's record.
struct Layout {
    header_words: usize,
    names_size: usize,
    counters_delta: usize,
    record_words: usize,
    counter_count: usize,
}

impl Layout {
    /// The upper half of the word holds flags, each of which changes the meaning of the counters.
    fn of(version: u64) -> Option<Self> {
        Some(match version {
            8 => Self { header_words: 11, names_size: 7, counters_delta: 8, record_words: 6, counter_count: 5 },
            9 => Self { header_words: 14, names_size: 9, counters_delta: 10, record_words: 8, counter_count: 6 },
            10 => Self { header_words: 16, names_size: 9, counters_delta: 10, record_words: 8, counter_count: 6 },
            _ => return None,
        })
    }
}

/// Adds the counters of each function that has any. `None` for a file that is damaged or of an unknown version.
///
/// Each library of a process appends a profile of its own.
pub(super) fn add_counters(mut bytes: &[u8], totals: &mut HashMap<Key, Vec<i64>>) -> Option<()> {
    while !bytes.is_empty() {
        let word = |at: usize| Some(u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
        let size = |field: usize| usize::try_from(word(field * WORD)?).ok().filter(|&size| size <= bytes.len());
        let layout = Layout::of(word(WORD).filter(|_| word(0) == Some(MAGIC))?)?;
        let record_bytes = layout.record_words * WORD;
        let records = layout.header_words * WORD + size(2)?;
        let counters = records + size(3)? * record_bytes + size(4)?;
        let between: usize = (6..layout.names_size).map(size).sum::<Option<usize>>()?;
        let end = counters + size(5)? * WORD + between + size(layout.names_size)?.next_multiple_of(WORD);
        let delta = word(layout.counters_delta * WORD)?;
        for index in 0..size(3)? {
            let record = records + index * record_bytes;
            // A record gives the place of its counters relative to itself.
            let offset = word(record + 2 * WORD)?.wrapping_sub(delta).wrapping_add((index * record_bytes) as u64);
            let count = word(record + layout.counter_count * WORD)? as u32 as usize;
            let own = bytes.get(counters.checked_add(offset as usize)?..)?.get(..count * WORD)?;
            if own.iter().any(|&byte| byte != 0) {
                let total = totals.entry((word(record)?, word(record + WORD)?)).or_default();
                total.resize(total.len().max(count), 0);
                for (total, counter) in total.iter_mut().zip(own.as_chunks().0) {
                    *total = total.saturating_add(i64::from_le_bytes(*counter));
                }
            }
        }
        bytes = bytes.get(end..)?;
    }
    Some(())
}
