//! What a user can set.

/// How alike two tests must be. The default asks for equality and drops no subsumed test.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// The largest Hamming distance, in functions, between a test and its cluster in step 2.
    pub function_threshold: u32,
    /// The largest share, in percent, of the lines of a test and its kept test that only one of the two runs.
    pub line_threshold: f64,
    /// The same for branch outcomes.
    pub branch_threshold: f64,
    /// Whether subsumed tests are dropped as well as reported.
    pub drop_subsumed: bool,
}
