//! `suitecut merge`.
