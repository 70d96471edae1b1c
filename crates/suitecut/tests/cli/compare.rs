//! `suitecut compare`.
