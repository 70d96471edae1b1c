//! `suitecut run`.
