//! `suitecut init`.
