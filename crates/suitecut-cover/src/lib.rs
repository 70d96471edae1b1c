//! Weighted set cover.
