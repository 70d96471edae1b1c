//! The `redundant` analysis.
