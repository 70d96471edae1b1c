//! `suitecut collect`.
