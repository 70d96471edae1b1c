//! The `compare` analysis.
