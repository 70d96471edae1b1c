//! The `minimize` analysis.
