//! Sorts the failures of a run, and groups them by their causes.
//!
//! A `report` gives the failures, and `hunks` the change. The `lab` is a copy of the project, in which tests run with
//! some hunks taken back. `sorting` finds the failures that are steady there, and `pollution` explains the others.
//! `clues` says which hunks each test may fail from, `causes` confirms them, and `old_faults` ranks lines for the failures that
//! no hunk explains.

mod answer;
mod bench;
mod causes;
mod classes;
mod clues;
mod group;
mod hunks;
mod lab;
mod naming;
mod neighbours;
mod old_faults;
mod pollution;
mod report;
mod sorting;
mod spectra;
mod stop;
mod ties;
mod trials;
mod workflow;

pub use group::{Basis, Group, GroupKind, Repair, Suspect, Triage};
pub use workflow::{Plan, triage};
