//! `suitecut select`.
