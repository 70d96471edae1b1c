//! A choice of tests in the words of ctest and of GoogleTest.

use crate::runner::Names;
use crate::{Error, Result};

/// CTest matches nothing against a much longer pattern, and exits 0.
const LONGEST_CTEST_PATTERN: usize = 30_000;

/// The value of `ctest -R`.
pub(super) fn ctest_pattern(names: &Names<'_>) -> Result<String> {
    let pattern = if names.wholes.is_empty() { "^$".into() } else { ctest_alternatives(&names.wholes) };
    if pattern.len() > LONGEST_CTEST_PATTERN {
        return Err(Error::new("so many tests do not fit into a pattern for `ctest -R`")
            .cure("Use `suitecut run --changed`, or write the names with --list-out."));
    }
    Ok(pattern)
}

/// A pattern for exactly these names, in CTest's own kind of regular expression.
pub(super) fn ctest_alternatives(names: &[&str]) -> String {
    let mut pattern = String::from("^(");
    for (index, name) in names.iter().enumerate() {
        if index > 0 {
            pattern.push('|');
        }
        for character in name.chars() {
            if r"\^$.[]|()?*+".contains(character) {
                pattern.push('\\');
            }
            pattern.push(character);
        }
    }
    pattern + ")$"
}

/// The value of `--gtest_filter`, or of the variable `GTEST_FILTER`.
pub(super) fn googletest_pattern(names: &Names<'_>) -> Result<String> {
    if names.wanted.is_empty() {
        return Ok("-*".into());
    }
    // A program's name stands before a case that two programs have. A filter cannot escape, but `?` matches any byte.
    let case = |name: &&str| name.rsplit(':').next().unwrap_or(name).replace(['-', '*'], "?");
    Ok(names.wanted.iter().map(case).collect::<Vec<_>>().join(":"))
}
