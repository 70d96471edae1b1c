//! Reasons not to trust the measurement of a test.

use std::fmt;

use displaydoc::Display;
use serde::{Deserialize, Serialize};

use super::criterion::Criterion;
use super::point::Kind;

/// A test in doubt on a criterion in use is not judged. Its text completes "not judged: …".
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Doubt {
    /// `None` casts doubt on every criterion.
    pub criterion: Option<Criterion>,
    pub reason: Flaw,
}

/// What is wrong with a measurement. The names are part of the store's format, and the comments are what is printed.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Display, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Flaw {
    /// unstable
    Unstable,
    /// its outcome varies between runs
    OutcomeVaries,
    /// the runner did not report it
    Unreported,
    /// the run that it was in failed, although no test did
    RunFailed,
    /// it failed under the project's own command, and not when it was measured
    FailedUnmeasured,
    /// other tests need it
    NeededByOthers,
    /// it ran at the same time as another test
    Concurrent,
    /// stable Rust cannot measure doctests
    Doctest,
    /// a server that it did not start may have run code for it
    Served,
    /// it read a file that another test or an earlier run wrote
    ReadLeftover,
    /// it uses a file whose name is not UTF-8
    PathNotUtf8,
    /// it left a process running
    LeftProcess,
    /// it left a Python process running
    LeftInterpreter,
    /// it left processes running, which were killed
    KilledProcesses,
    /// it started a process that could not be watched
    UnwatchedProcess,
    /// it started a process, and processes are not watched
    WatchingOff,
    /// it ran measured code that could not be watched
    UnwatchedCode,
    /// it did more than the hook could record
    JournalFull,
    /// some of what a Python process did could not be recorded
    TraceLost,
    /// it started a Python that cannot be measured, as with -I, -E or -S
    UnprobedInterpreter,
    /// it ran some of the project's Python in a way that cannot be measured
    UnprobedCode,
    /// it may have run the project's code in another process or thread
    RanElsewhere,
    /// it may have started a program that wrote no coverage
    UnmeasuredProgram,
    /// a process wrote its coverage into the build tree
    CountersInBuildTree,
    /// a process ended without writing its coverage
    CountersUnwritten,
    /// a C or C++ program that it used did not write its coverage in time
    CountersLate,
    /// two sources of one name share a .gcda file; compile each on its own
    CountersOverwritten,
    /// a throw, panic, longjmp or exit left counts that clang and rustc get wrong
    CountersWrong,
    /// it started measured code, and not all of its processes were counted
    MiscountedChild,
    /// its coverage is damaged
    CountersDamaged,
    /// it is not known which program wrote some of its coverage
    UnknownProgram,
    /// under gdb it timed out or ended differently
    DebuggerFailed,
    /// its coverage does not say which of several files it means
    AmbiguousFile,
    /// a count is negative
    NegativeCount,
    /// the format does not tell which branches ran
    UnnamedBranches,
    /// gcov's branch records are not in English
    TranslatedBranches,
    /// `taken 0%` may hide a branch; use gcov -b -c
    RoundedBranches,
    /// one of its shards or runs left no coverage
    EmptyShard,
    /// a failure in the report may be its own
    MayHaveFailed,
    /// several tests of the report have its name
    SharesItsName,
    /// it failed, and was run again
    Retried,
    /// {0}
    #[serde(untagged)]
    Other(String),
}

impl Flaw {
    /// By its name in a store.
    pub(crate) fn named(name: &str) -> Self {
        serde_json::from_value(name.into()).expect("any text is a flaw")
    }

    pub(crate) fn name(&self) -> String {
        serde_json::to_value(self).ok().and_then(|name| Some(name.as_str()?.to_owned())).unwrap_or_default()
    }

    /// Whether it is only unknown which code the test ran. What else it used is known, if it was watched.
    pub(crate) fn is_only_of_counts(&self) -> bool {
        matches!(
            self,
            Self::Doctest
                | Self::CountersWrong
                | Self::CountersUnwritten
                | Self::MiscountedChild
                | Self::UnmeasuredProgram
        )
    }

    pub fn on(self, criterion: Criterion) -> Doubt {
        Doubt { criterion: Some(criterion), reason: self }
    }

    pub(crate) fn on_all(self) -> Doubt {
        Doubt { criterion: None, reason: self }
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.reason, self.criterion) {
            (Flaw::Unstable, Some(it)) => write!(f, "unstable {}", it.kind().map_or("call sequence", Kind::plural)),
            (flaw, _) => flaw.fmt(f),
        }
    }
}
