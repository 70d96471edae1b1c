//! `suitecut show`.
