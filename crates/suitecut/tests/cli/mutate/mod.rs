//! `suitecut mutate`, and what the other commands do with its kills.

mod languages;
mod twin;
mod workflow;
