//! The `cluster` analysis.
