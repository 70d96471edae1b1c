//! `suitecut evaluate`.
