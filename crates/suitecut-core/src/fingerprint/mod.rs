//! What compilers made, in a form that can be compared with another build.
//!
//! `pieces` cuts an ELF object up, and `line_table` says from which lines its code stems. A [`Unit`] is the graph of one
//! crate's or package's code and data. `lockstep` walks the graphs of two builds side by side.

pub(crate) mod line_table;
mod lockstep;
mod marks;
pub(crate) mod pieces;
mod programs;
#[cfg(test)]
mod tests;
mod unit;

pub(crate) use lockstep::{Difference, Sight, compare};
pub(crate) use marks::{Mark, mark, mark_of_numbers, replaced, without};
pub(crate) use programs::{Packed, Program, Programs};
pub(crate) use unit::{Draft, Referent, Sketch};
