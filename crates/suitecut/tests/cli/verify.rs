//! `suitecut verify`.
