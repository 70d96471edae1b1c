//! `suitecut report`.
