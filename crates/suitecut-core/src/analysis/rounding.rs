//! Comparing floating-point numbers.

/// Values within this relative distance of each other are equal, so that rounding never decides.
pub(super) const TIE: f64 = 1e-9;

/// Whether `value` is smaller than `other` by more than rounding.
pub(super) fn is_below(value: f64, other: f64) -> bool {
    value < other - TIE * other.abs()
}
