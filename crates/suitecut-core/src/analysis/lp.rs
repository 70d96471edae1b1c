//! The `lp` analysis.
