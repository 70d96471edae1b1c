//! A name whose meaning changed, and where a file spells it.

use std::collections::HashMap;

use crate::model::FileId;
use crate::syntax::{Outline, ROOT, UnitId, words};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Name {
    pub(super) word: String,
    pub(super) family: &'static str,
    /// The one file, besides the headers that it may include, in which it is known.
    pub(super) only_in: Option<FileId>,
}

/// Where a file spells each word.
#[derive(Default)]
pub(super) struct Mentions {
    by_word: HashMap<String, Vec<UnitId>>,
    /// The macros that paste tokens, with the fixed part of the result: none if only arguments are pasted.
    pastes: Vec<(UnitId, Option<String>)>,
}

impl Mentions {
    pub(super) fn of(outline: &Outline) -> Self {
        let mut mentions = Self::default();
        for unit in outline.within(ROOT) {
            let texts: Vec<&[u8]> = outline.texts(unit).collect();
            for word in texts.iter().flat_map(|text| words(text)) {
                mentions.by_word.entry(word.to_owned()).or_default().push(unit);
            }
            let parameters = &texts[..texts.iter().position(|&text| text == b")").unwrap_or(0)];
            // `, ##__VA_ARGS__` only drops a comma.
            for paste in texts.windows(3).filter(|paste| paste[1] == b"##" && paste[0] != b",") {
                let fixed = [paste[0], paste[2]].into_iter().find(|part| !parameters.contains(part));
                mentions.pastes.push((unit, fixed.map(|part| String::from_utf8_lossy(part).into_owned())));
            }
        }
        mentions
    }

    pub(super) fn uses(&self, name: &Name) -> Vec<UnitId> {
        let spelled = self.by_word.get(&name.word).into_iter().flatten();
        let pasted = self.pastes.iter().filter(|(_, fixed)| fixed.as_ref().is_none_or(|part| name.word.contains(part)));
        spelled.copied().chain(pasted.map(|paste| paste.0)).collect()
    }
}
