//! Sorts commits by what made their selection as wide as it is.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::select::Selection;
use crate::source::kinds::is_build_file;
use crate::syntax::language_of;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// No test can see the change. Those that are selected would be so after any commit.
    Unseen,
    Code,
    NewTests,
    BuildFile,
    OtherFile,
    /// The commit, or every one before it, could not be built or measured.
    Unmeasured,
}

impl Cause {
    pub fn words(self) -> &'static str {
        match self {
            Self::Unseen => "nothing that a test can see",
            Self::Code => "code",
            Self::NewTests => "new or edited tests",
            Self::BuildFile => "build files or settings",
            Self::OtherFile => "data or other files",
            Self::Unmeasured => "could not be measured",
        }
    }

    /// The cause of a selection, with the reason that the most tests have.
    pub(super) fn of(selection: &Selection) -> (Self, Option<String>) {
        let mut tests_by_reason: BTreeMap<&str, usize> = BTreeMap::new();
        for test in &selection.tests {
            let mut reasons = selection.reasons(test).into_iter();
            if let Some(reason) = reasons.find(|reason| Self::behind(reason, selection) != Self::Unseen) {
                *tests_by_reason.entry(reason).or_default() += 1;
            }
        }
        let commonest = tests_by_reason.into_iter().max_by_key(|&(_, tests)| tests).map(|(reason, _)| reason);
        match (selection.everything.first(), commonest) {
            (Some(reason), _) => match Self::behind(reason, selection) {
                Self::Unseen => (Self::BuildFile, Some(reason.clone())),
                cause => (cause, Some(reason.clone())),
            },
            (None, Some(reason)) => (Self::behind(reason, selection), Some(reason.into())),
            (None, None) => (Self::Unseen, None),
        }
    }

    /// A reason names the changed file that it stems from before any other.
    fn behind(reason: &str, selection: &Selection) -> Self {
        let named = selection.changed.iter().filter_map(|path| Some((reason.find(path.as_str())?, path)));
        match named.min_by_key(|&(at, path)| (at, std::cmp::Reverse(path.len()))) {
            Some((_, path)) if is_build_file(path) => Self::BuildFile,
            Some((_, path)) if language_of(path).is_some() => Self::Code,
            Some(_) => Self::OtherFile,
            None if ["it is new", "it was edited"].contains(&reason) => Self::NewTests,
            None if reason.starts_with("it ") || reason.starts_with("its ") || reason.starts_with("the config") => {
                Self::Unseen
            }
            None => Self::Code,
        }
    }
}
