//! The `order` analysis.
