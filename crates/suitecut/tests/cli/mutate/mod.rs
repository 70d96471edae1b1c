//! `suitecut mutate`, and what the other commands do with its kills.

mod confinement;
mod languages;
mod savings;
mod twin;
mod workflow;
