//! A figure with a bar beside it.

pub(super) struct Gauge {
    pub(super) value: String,
    /// The width of the bar, as a CSS percentage.
    pub(super) share: String,
}

impl Gauge {
    pub(super) fn new(value: String, part: f64, whole: f64) -> Self {
        Self { value, share: format!("{:.2}%", if whole > 0.0 { 100.0 * part / whole } else { 0.0 }) }
    }
}
