//! Sorts commits by what made their selection as wide as it is.

use itertools::Itertools;
use serde::Serialize;

use crate::ecosystem::languages;
use crate::select::{Origin, Reason, Selection};
use crate::source::kinds::is_build_file;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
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

    /// The cause of a selection, with the reason that the most tests have. Those of `chosen` that it lacks are new.
    pub(super) fn of<'s>(selection: &'s Selection, chosen: &[String]) -> (Self, Option<&'s Reason>) {
        let first_of_change = |test| selection.reasons(test).into_iter().find(|it| *it.origin() != Origin::Standing);
        let tests_by_reason = selection.tests.iter().filter_map(first_of_change).counts();
        let commonest = tests_by_reason.into_iter().max_by_key(|&(reason, tests)| (tests, reason.to_string()));
        let reason = selection.everything.first().or(commonest.map(|(reason, _)| reason));
        let cause = match reason.map(Reason::origin) {
            None if chosen.iter().any(|name| selection.find(name).is_none()) => Self::NewTests,
            None | Some(Origin::Standing) => Self::Unseen,
            Some(Origin::Test) => Self::NewTests,
            Some(Origin::SetUp) => Self::BuildFile,
            Some(Origin::File(path)) if is_build_file(path) => Self::BuildFile,
            Some(Origin::File(path)) if languages().of(path).is_none() => Self::OtherFile,
            Some(Origin::File(_) | Origin::Build) => Self::Code,
        };
        (cause, reason)
    }
}
