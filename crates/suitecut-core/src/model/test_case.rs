//! A test before it has run.

/// A test as its runner lists it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct TestCase {
    /// Unique in the suite.
    pub name: String,
    /// What defines the test. It is stored, and a change marks the test as edited, so it holds nothing that varies
    /// between builds or checkouts.
    pub command: String,
    /// The file that defines it, relative to the project's root, where its runner knows.
    pub file: Option<String>,
    /// Where its runner keeps whatever else it needs to start it, such as a program or a package.
    pub index: usize,
    /// The test that the runner's own tool knows, where this is only one of its cases.
    pub part_of: Option<String>,
    /// It must not run beside any other test.
    pub serial: bool,
    /// It must not run beside a test that has one of these too.
    pub locks: Vec<String>,
}

impl TestCase {
    /// It stands for all tests of a file, which has not been loaded or cannot be.
    pub(crate) fn is_whole_file(&self) -> bool {
        self.file.as_ref() == Some(&self.name)
    }
}
