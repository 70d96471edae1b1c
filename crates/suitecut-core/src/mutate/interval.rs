//! How far a share that was measured on a sample may lie from the true one.

/// The normal quantile for 95 %.
const Z: f64 = 1.959_963_984_540_054;

/// Wilson's score interval for `hits` of `trials`. Without trials, any share is possible.
pub(super) fn wilson(hits: u32, trials: u32) -> (f64, f64) {
    if trials == 0 {
        return (0.0, 1.0);
    }
    let count = f64::from(trials);
    let share = f64::from(hits) / count;
    let scale = 1.0 + Z * Z / count;
    let centre = (share + Z * Z / (2.0 * count)) / scale;
    let half = Z * (share * (1.0 - share) / count + Z * Z / (4.0 * count * count)).sqrt() / scale;
    // Rounding must not push the measured share itself outside.
    ((centre - half).clamp(0.0, share), (centre + half).clamp(share, 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The definition: the shares that a score test does not reject.
    fn by_scanning(hits: u32, trials: u32) -> (f64, f64) {
        let measured = f64::from(hits) / f64::from(trials);
        let fits = |share: &f64| (measured - share).powi(2) <= Z * Z * share * (1.0 - share) / f64::from(trials);
        let shares: Vec<f64> = (0..=2000).map(|step| f64::from(step) / 2000.0).filter(fits).collect();
        (shares[0], shares[shares.len() - 1])
    }

    #[test]
    fn holds_exactly_the_shares_that_a_score_test_accepts() {
        for (hits, trials) in [(0, 1), (1, 1), (0, 10), (7, 10), (81, 263), (200, 200)] {
            let (low, high) = wilson(hits, trials);
            let (slow_low, slow_high) = by_scanning(hits, trials);
            assert!((low - slow_low).abs() < 0.001 && (high - slow_high).abs() < 0.001, "{hits} of {trials}");
        }
    }
}
