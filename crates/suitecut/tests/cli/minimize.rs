//! `suitecut minimize`.
