//! `suitecut export`.
