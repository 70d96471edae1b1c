//! The `verify` analysis.
