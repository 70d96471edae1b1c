//! `suitecut cluster`.
