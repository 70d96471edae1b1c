//! A name whose meaning changed, and where a file spells it.

use std::collections::HashMap;

use crate::syntax::{Outline, ROOT, UnitId, words};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Name {
    pub(super) word: String,
    pub(super) family: &'static str,
}

/// Where a file spells each word.
#[derive(Default)]
pub(super) struct Mentions {
    by_word: HashMap<String, Vec<UnitId>>,
}

impl Mentions {
    pub(super) fn of(outline: &Outline) -> Self {
        let mut mentions = Self::default();
        for unit in outline.within(ROOT) {
            for word in outline.texts(unit).flat_map(words) {
                mentions.by_word.entry(word.to_owned()).or_default().push(unit);
            }
        }
        mentions
    }

    pub(super) fn uses(&self, name: &Name) -> Vec<UnitId> {
        self.by_word.get(&name.word).cloned().unwrap_or_default()
    }
}
