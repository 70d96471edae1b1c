//! `suitecut redundant`.
