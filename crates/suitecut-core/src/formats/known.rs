//! The list of formats.

use super::format::Format;
use super::{
    bazel, clover, cobertura, coverage_py, gcda, gcov, gcov_json, gcovr_json, gdb, go, istanbul, jacoco, junit, lcov,
    llvm_json, matrix, purecov, simplecov, table, uftrace,
};
use crate::{Error, Result};

/// A file has the first format that recognises it. Where two report on one source for one test, the first counts.
pub(super) static FORMATS: [&Format; 21] = [
    &matrix::FORMAT,
    &gcda::FORMAT,
    &gcovr_json::FORMAT,
    &gcov_json::FORMAT,
    &gcov::FORMAT,
    &purecov::FORMAT,
    &llvm_json::FORMAT,
    &istanbul::FORMAT,
    &coverage_py::DATABASE,
    &coverage_py::REPORT,
    &go::FORMAT,
    &simplecov::FORMAT,
    &bazel::FORMAT,
    &lcov::FORMAT,
    &jacoco::FORMAT,
    &cobertura::FORMAT,
    &clover::FORMAT,
    &junit::FORMAT,
    &uftrace::FORMAT,
    &gdb::FORMAT,
    &table::FORMAT,
];

impl Format {
    /// Letter case and punctuation do not matter.
    pub(super) fn named(name: &str) -> Result<&'static Self> {
        let letters = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        FORMATS.into_iter().find(|format| letters(format.name) == letters(name)).ok_or_else(|| {
            Error::new(format!("`{name}` is not a format")).cure(format!("Choose from: {}.", Self::names()))
        })
    }

    pub(super) fn names() -> String {
        FORMATS.map(|format| format.name).join(", ")
    }

    pub(super) fn rank(&self) -> usize {
        FORMATS.iter().take_while(|format| *format != &self).count()
    }
}
