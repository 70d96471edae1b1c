//! Which test of a group stays.

use crate::matrix::Matrix;
use crate::store::TestId;

/// Two times are the same unless they differ by more than this share of the shorter, and by more than
/// [`NOISE_SECONDS`]. Without the margin each new measurement would keep other tests.
const NOISE_SHARE: f64 = 0.1;
const NOISE_SECONDS: f64 = 0.02;

/// The first by name of the tests that are not known to be slower than the fastest. `tests` is in name order.
pub(super) fn choose(matrix: &Matrix, tests: &[TestId]) -> TestId {
    let seconds = |test: TestId| matrix.tests()[test as usize].seconds;
    let fastest = tests.iter().filter_map(|&test| seconds(test)).fold(f64::INFINITY, f64::min);
    let limit = fastest + NOISE_SECONDS.max(NOISE_SHARE * fastest);
    tests.iter().copied().find(|&test| seconds(test).is_none_or(|time| time <= limit)).unwrap_or(tests[0])
}
