//! Why a test is selected: where a change began, and each step by which it gets to the test.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use displaydoc::Display;

use crate::model::{Doubt, Outcome};
use crate::source::diff::FileChange;

/// What a reason begins with.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Origin {
    /// A change to this file.
    File(String),
    /// A difference in what the build made, which no single file explains.
    Build,
    /// The tools or settings differ from those that were measured.
    SetUp,
    /// The test is new, its name now means another, or it goes with another test.
    Test,
    /// The test is selected after any change.
    Standing,
}

/// A chain of steps, which are worded only when it is printed. A step is a value of [`Step`], or of an ecosystem's own
/// type of that kind. Reasons that begin alike share their first links.
#[derive(Clone)]
pub struct Reason(Arc<Link>);

struct Link {
    origin: Arc<Origin>,
    before: Option<(Reason, &'static str)>,
    step: Box<dyn fmt::Display + Send + Sync>,
    /// Of the whole chain. A collision would only print one reason for another.
    hash: u64,
}

pub(crate) trait Worded: fmt::Display + Hash + Send + Sync + 'static {}

impl<T: fmt::Display + Hash + Send + Sync + 'static> Worded for T {}

/// The steps that any language can have. The comments are what is printed.
#[derive(Hash, Display)]
pub(crate) enum Step {
    /// {0} is new
    Added(String),
    /// {0} was deleted
    Deleted(String),
    /// {0} became {1}
    Moved(String, String),
    /// {0} changed
    Changed(String),
    /// the mode of {0} changed
    ModeChanged(String),
    /// {0} no longer parses
    Unparsed(String),
    /// the store lacks the version of {0} that was measured
    VersionLost(String),
    /// {0} uses `{1}`
    Uses(String, String),
    /// this test ran the function at {0}, whose code or data differs
    RanOtherFunction(String),
    /// this test's own code or data differs
    OtherTestCode,
    /// some of the tests that this one stands for can reach the edited code
    SomeCanReach,
    /// {0} starts differently, or is built with other packages or options
    OtherProgram(String),
    /// any test may run it
    AnyTestMayRun,
    /// the tests cannot be built: {0:.300}
    Unbuilt(String),
    /// can affect any code
    AffectsAnyCode,
    /// any test may depend on {0}
    AnyTestMayDepend(String),
    /// no test runs this program, so the build may
    UnrunProgram,
    /// a line directive hides which tests run that code
    Renumbered,
    /// that code runs in some runs of a test and not in others
    Noisy,
    /// that code also runs outside any test
    Shared,
    /// {0} has no coverage
    NoCoverage(String),
    /// this test reads it
    Read,
    /// it is also read outside any test
    ReadOutside,
    /// this test asks about {0}
    Asked(String),
    /// {0} is asked about outside any test
    AskedOutside(String),
    /// this test lists {0}/
    Listed(String),
    /// {0}/ is listed outside any test
    ListedOutside(String),
    /// it is not known which files this test uses
    Unwatched,
    /// the config maps it to this test
    Mapped,
    /// nothing says which tests depend on it
    UnknownUsers,
    /// its text is not known
    UnknownText,
    /// it is a build file
    BuildFile,
    /// the build reads or runs it
    BuildReads,
    /// the build may read it
    BuildMayRead,
    /// the build may still name it
    BuildMayName,
    /// it is compiled in
    CompiledIn,
    /// it is new
    NewTest,
    /// it was edited
    EditedTest,
    /// it timed out when it was measured
    TimedOut,
    /// it {0} when it was measured
    Failed(Outcome),
    /// it failed when it last ran
    FailedLast,
    /// its coverage is in doubt: {0}
    InDoubt(Doubt),
    /// it needs an earlier test that can see the change
    NeedsSelected,
    /// a selected test passes only after it
    Needed,
    /// it was skipped, so its lines are not known
    Skipped,
    /// its lines were not measured
    Unmeasured,
    /// the config always selects it
    Always,
    /// the tests cannot be listed
    Unlisted,
    /// the store was measured with other [runner] settings
    OtherRunner,
    /// the variable {0} is not as it was measured
    OtherVariable(String),
    /// {0} is not as it was measured
    OtherOutside(String),
    /// this test uses it
    Used,
    /// it is used by the tools or outside any test
    UsedOutside,
    /// {0} names it
    Mentioned(String),
    /// {0} is installed now, and was not when measured
    Installed(String),
    /// {0} is no longer installed
    Uninstalled(String),
    /// the installed packages cannot be compared: {0}
    UnknownPackages(String),
}

impl Reason {
    pub(crate) fn new(origin: Origin, step: impl Worded) -> Self {
        Self::link(origin.into(), None, step)
    }

    /// For a step that begins with a change to this file.
    pub(crate) fn in_file(path: &str, step: impl Worded) -> Self {
        Self::new(Origin::File(path.into()), step)
    }

    /// What happened to a file as a whole.
    pub(crate) fn of(change: &FileChange) -> Self {
        let path = change.path().to_owned();
        let step = match (&change.old, &change.new) {
            (None, _) => Step::Added(path),
            (_, None) => Step::Deleted(path),
            (Some(old), _) if old.path != path => Step::Moved(old.path.clone(), path),
            _ => Step::Changed(path),
        };
        Self::in_file(change.path(), step)
    }

    /// An edit of these lines of a file.
    pub(crate) fn edit(path: &str, first: u32, last: u32) -> Self {
        Self::in_file(path, Step::Changed(location(path, first, last)))
    }

    pub(crate) fn and(&self, step: impl Worded) -> Self {
        Self::link(self.0.origin.clone(), Some((self.clone(), ", and ")), step)
    }

    /// With a step that says more about the last one.
    pub(crate) fn which(&self, step: impl Worded) -> Self {
        Self::link(self.0.origin.clone(), Some((self.clone(), ", which ")), step)
    }

    fn link<T: Worded>(origin: Arc<Origin>, before: Option<(Self, &'static str)>, step: T) -> Self {
        let mut hasher = DefaultHasher::new();
        (&before, std::any::TypeId::of::<T>(), &step).hash(&mut hasher);
        Self(Arc::new(Link { origin, before, step: Box::new(step), hash: hasher.finish() }))
    }

    pub fn origin(&self) -> &Origin {
        &self.0.origin
    }
}

/// `path:line`, or `path:first-last` for several lines.
pub(crate) fn location(path: &str, first: u32, last: u32) -> String {
    if first < last { format!("{path}:{first}-{last}") } else { format!("{path}:{first}") }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let links = Vec::from_iter(std::iter::successors(Some(&self.0), |link| Some(&link.before.as_ref()?.0.0)));
        links.iter().rev().try_for_each(|link| write!(f, "{}{}", link.before.as_ref().map_or("", |it| it.1), link.step))
    }
}

impl serde::Serialize for Reason {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Hash for Reason {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.hash.hash(hasher);
    }
}

impl PartialEq for Reason {
    fn eq(&self, other: &Self) -> bool {
        self.0.hash == other.0.hash
    }
}

impl Eq for Reason {}
