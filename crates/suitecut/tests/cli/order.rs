//! `suitecut order`.
