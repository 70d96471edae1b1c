//! Tells the tests' own code from the code under test.
//!
//! Code that is wrongly marked could get a test dropped, and code that is wrongly unmarked only keeps more tests, so
//! every rule here errs toward not marking.

use std::ops::RangeInclusive;
use std::path::Path;

use super::recording::Recording;

pub(crate) const WHOLE_FILE: RangeInclusive<u32> = 0..=u32::MAX;
const TEST_WORDS: [&str; 10] =
    ["test", "tests", "testing", "unittest", "unittests", "conftest", "gtest", "doctest", "__tests__", "__mocks__"];

/// Marks a file that defines a test, if its name says that it holds nothing else.
pub(crate) fn mark_test_file(path: &Path, recording: &Recording<'_>) {
    if is_named_for_tests(path)
        && path.is_file()
        && let Some(file) = recording.readers().file(&path.to_string_lossy(), None)
    {
        recording.recorder.catalogue().mark_test_code(file, WHOLE_FILE);
    }
}

pub(crate) fn is_named_for_tests(path: &Path) -> bool {
    let is_test_word = |word: &str| ["test", "tests", "unittest", "unittests"].contains(&word.to_lowercase().as_str());
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let folder = path.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
    stem.split(['_', '-', '.']).any(is_test_word)
        || stem.trim_end_matches('s').ends_with("Test")
        || is_test_word(&folder)
}

/// Whether a folder is one of tests, or the file's name begins or ends with such a word. A module that is only
/// called `testing.py` is a library's own. This rule is too wide to mark code by.
pub(crate) fn may_hold_tests(path: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let stem = name.split('.').next().unwrap_or(name).to_lowercase();
    let words: Vec<&str> = stem.split(['_', '-']).collect();
    let says_test = |word: &str| TEST_WORDS.contains(&word);
    folders.to_lowercase().split('/').any(says_test)
        || (stem != "testing" && (says_test(words[0]) || says_test(words[words.len() - 1])))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_must_say_test_as_a_word() {
        let named = |path| is_named_for_tests(Path::new(path));
        assert!(["a/test_io.py", "io_unittest.cc", "IoTests.cpp", "tests/io.cc"].into_iter().all(named));
        assert!(!["src/testing.py", "latest.cc", "/test/project/src/io.cc"].into_iter().any(named));
    }
}
