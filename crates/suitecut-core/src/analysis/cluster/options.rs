//! What a user can set.

#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    /// How close a candidate's coefficients must be to a seed's to make it a false seed. By default 0.001, or one
    /// over the number of tests if that is less: in a large suite every coefficient can be below 0.001.
    pub epsilon: Option<f64>,
    /// The number of clusters, in the place of the estimate.
    pub clusters: Option<usize>,
    /// Leaves out the points that at least this percentage of the tests run.
    pub ignore_common: Option<f64>,
}
