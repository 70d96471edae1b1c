//! The steps of a reason that only JavaScript has.

use displaydoc::Display;

/// The comments are what is printed.
#[derive(Hash, Display)]
pub(super) enum JavaScriptStep {
    /// this test loads that module
    LoadsModule,
    /// {0} may take a module as an object
    HoldsModule(String),
    /// that code may leave something in `{0}`
    Writes(String),
    /// this test runs later, and may see what that leaves behind
    RunsLater,
    /// Vitest moves that call to the top of its file
    Hoisted,
    /// it may take the place of a package
    MayMockPackage,
    /// this test loads a module that imports files by a pattern
    LoadsGlob,
    /// this test loads a module that may import it
    LoadsImporter,
    /// this test loads a module that may read it
    LoadsReader,
}
