//! `suitecut why`.
