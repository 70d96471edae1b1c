//! The `affected` analysis.
