//! The steps of a reason that only JavaScript has.

use displaydoc::Display;

/// The comments are what is printed.
#[derive(Hash, Display)]
pub(super) enum JavaScriptStep {
    /// this test loads that module
    LoadsModule,
    /// it may take the place of a package
    MayMockPackage,
    /// this test loads a module that imports files by a pattern
    LoadsGlob,
    /// this test loads a module that may import it
    LoadsImporter,
    /// this test loads a module that may read it
    LoadsReader,
}
