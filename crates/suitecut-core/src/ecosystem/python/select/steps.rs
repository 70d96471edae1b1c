//! The steps of a reason that only Python has.

use displaydoc::Display;

/// The comments are what is printed.
#[derive(Hash, Display)]
pub(crate) enum PythonStep {
    /// it runs code at import
    RunsAtImport,
    /// it calls {0} at import
    CallsAtImport(String),
    /// it is a fixture
    Fixture,
    /// {0} is in that package
    InPackage(String),
    /// {0} imports {1}
    ImportsModule(String, String),
    /// {0} imports `{1}`
    ImportsName(String, String),
    /// importing {0} may now fail
    ImportMayFail(String),
    /// this test imports that module itself
    TestImportsIt,
    /// {0} does not compile ({1})
    DoesNotCompile(String, String),
    /// a name in that function now means another variable
    OtherVariable,
    /// the imports of {0} changed
    ImportsChanged(String),
    /// the import of `{0}` in {1} changed
    ImportChanged(String, String),
    /// other code now runs when it is imported
    OtherCodeAtImport,
    /// importing {0} can affect any code
    ImportAffectsAll(String),
    /// {0} may see that through `{1}`
    Reflection(String, String),
    /// this test gets {0} by its name
    GetsByName(String),
    /// code that serves all tests gets {0} by its name
    KeptByName(String),
    /// this test uses the class `{0}`
    UsesClass(String),
    /// the parameters of `{0}` are looked at
    ReadsSignature(String),
    /// {0} may leave something in `{1}`
    Writes(String, String),
    /// no test has loaded `{0}` so far
    NewLibrary(String),
    /// pytest reads `{0}`
    PytestReads(String),
    /// the name or version in {0} changed
    IdentityChanged(String),
}
