//! A name whose meaning changed, and where a file spells it.

use std::collections::HashMap;

use crate::model::FileId;
use crate::syntax::{Outline, ROOT, Role, UnitId, words};

/// Which uses of a name are affected.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Use {
    Any,
    /// Any, and an import of it fails.
    Gone,
    /// Those of a module as a value, and not as `module.member`.
    Bare,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Name {
    pub(super) word: String,
    pub(super) family: &'static str,
    pub(super) uses: Use,
    /// The one file, besides the headers that it may include, in which it is known.
    pub(super) only_in: Option<FileId>,
}

/// Where a file spells each word.
#[derive(Default)]
pub(super) struct Mentions {
    /// The units, and whether the word stands there without a `.member` after it.
    by_word: HashMap<String, Vec<(UnitId, bool)>>,
    /// The macros that paste tokens, with the fixed part of the result: none if only arguments are pasted.
    pastes: Vec<(UnitId, Option<String>)>,
}

impl Mentions {
    pub(super) fn of(outline: &Outline) -> Self {
        let mut mentions = Self::default();
        for unit in outline.within(ROOT).filter(|&unit| outline[unit].role() != Role::Docstring) {
            let texts: Vec<&[u8]> = outline.texts(unit).collect();
            for (index, text) in texts.iter().enumerate() {
                let is_member = |after: &[&[u8]]| after[0] == b"." && !after[1].starts_with(b"__");
                let is_bare = !texts.get(index + 1..index + 3).is_some_and(is_member);
                for word in words(text) {
                    mentions.by_word.entry(word.to_owned()).or_default().push((unit, is_bare));
                }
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

    pub(super) fn units(&self, word: &str) -> impl Iterator<Item = UnitId> + use<'_> {
        self.by_word.get(word).into_iter().flatten().map(|mention| mention.0)
    }

    pub(super) fn uses(&self, name: &Name) -> Vec<UnitId> {
        let spelled = self.by_word.get(&name.word).into_iter().flatten().filter(|it| it.1 || name.uses != Use::Bare);
        let pasted = self.pastes.iter().filter(|(_, fixed)| fixed.as_ref().is_none_or(|part| name.word.contains(part)));
        spelled.map(|mention| mention.0).chain(pasted.map(|paste| paste.0)).collect()
    }
}

/// The edit that a chain of reasons began with.
pub(super) fn first_clause(why: &str) -> &str {
    why.split(", and ").next().unwrap_or(why)
}
