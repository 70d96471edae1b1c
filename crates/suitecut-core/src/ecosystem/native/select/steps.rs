//! The steps of a reason that only C and C++ have.

use displaydoc::Display;

/// The comments are what is printed.
#[derive(Hash, Display)]
pub(crate) enum NativeStep {
    /// {0} changed {1}
    Changed(String, String),
    /// {0} now comes from elsewhere than {1}
    Replaced(String, String),
    /// {0} no longer supplies {1}
    Removed(String, String),
    /// {0} now supplies {1}
    Defined(String, String),
    /// {0} now needs a name that nothing defines
    Unresolved(String),
    /// {0} is linked with other options or libraries
    Relinked(String),
    /// {0} has other static constructors
    Restarted(String),
    /// {0} is no longer built
    NotBuilt(String),
    /// the command that compiles {0} changed {1}
    Recompiled(String, String),
    /// {0} changed {1} at a place that this test reached
    Reached(String, String),
    /// this test ran
    RanIt,
    /// this test ran {0}, which depends on it
    RanDependent(String),
    /// this test ran {0}
    RanProgram(String),
    /// the build now makes {0}
    ProductAdded(String),
    /// the build no longer makes {0}
    ProductRemoved(String),
    /// the build changed {0}
    ProductChanged(String),
    /// the build reads {0}, which is not set as it was measured
    ReadsOther(String),
    /// this test uses
    UsesIt,
    /// it is also used outside any test
    UsedOutside,
    /// {0} registers a new test
    Registers(String),
    /// this test may run it
    MayRunIt,
    /// {0}comparing the compiled code would take about {1} s, more than it can save of the suite's {2} s
    TooDear(String, u64, u64),
    /// its lines cannot be traced
    Untraceable,
    /// that may decide which static members of templates are made at the start
    MayInstantiate,
    /// {0} is a copy
    Copy(String),
    /// that can affect any code
    GlobalEffect,
    /// may replace {0} of {1}
    MayReplace(String, String),
    /// {0} moved, and uses its line number
    LineMoved(String),
    /// any file may include {0}
    AnyFileMayInclude(String),
    /// {0} includes that file
    Includes(String),
    /// any code may read the data that it defines
    GlobalData,
    /// the build now has {0:.200}, and the measured one did not
    OtherOption(String),
    /// {0} is compiled otherwise than when it was measured, though from the same source
    CompiledOtherwise(String),
    /// {0} was newer than its object when measured; rebuild, and collect again
    Outdated(String),
}
