//! `suitecut demo`.
