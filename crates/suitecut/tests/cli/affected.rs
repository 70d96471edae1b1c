//! `suitecut affected`.
