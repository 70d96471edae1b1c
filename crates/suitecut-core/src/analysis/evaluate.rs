//! The `evaluate` analysis.
