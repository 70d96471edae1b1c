//! `suitecut import`.
