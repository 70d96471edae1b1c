//! Tells the registration of a new test from the rest of a change.
//!
//! A new case alters the code that starts its program, and moves the cases below it, whose checks hold their line numbers.
//! So such a file is compared as it would be without the new cases, and with its other lines where they were. The tests
//! that may run a new case are selected for that reason alone.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::bytes::Regex;

use super::includes::Includes;
use crate::Result;
use crate::coverage::test_code::may_hold_tests;
use crate::ecosystem::native::fingerprint::Fingerprints;
use crate::ecosystem::native::syntax::QUOTED;
use crate::select::Sources;
use crate::source::diff::{LineMap, lines};
use crate::syntax::{is_listed, pattern, words};

/// Each defines a case of GoogleTest, Catch2, doctest or Boost.Test, and nothing else.
const CASE_MACROS: &str = "TEST TEST_F TEST_P TYPED_TEST TEST_CASE TEST_CASE_METHOD TEST_CASE_FIXTURE SCENARIO \
    TEMPLATE_TEST_CASE TEST_CASE_TEMPLATE BOOST_AUTO_TEST_CASE BOOST_FIXTURE_TEST_CASE";
/// Their own headers use a line number only in messages.
const FRAMEWORKS: [&str; 4] = ["gtest", "gmock", "catch", "doctest"];

#[derive(Default)]
pub(crate) struct Registrations {
    /// By path, what to compile in the place of a file.
    pub(crate) texts: BTreeMap<String, Vec<u8>>,
    /// Each file that registers new tests, with the known tests that would not run one of them.
    pub(super) added: BTreeMap<String, BTreeSet<String>>,
}

impl Registrations {
    /// Each edit is a path with its old and its new text.
    pub(crate) fn find(edits: &[(&str, [&[u8]; 2])], sources: &Sources, measured: &Fingerprints) -> Result<Self> {
        let mut found = Self::default();
        let includes = Includes::new(sources.store);
        for &(path, [old, new]) in edits {
            let known: HashSet<Vec<u8>> = cases(old).into_iter().map(|case| case.0).collect();
            if known.is_empty() || measured.single_cases.is_empty() {
                found.add_rows(path, [old, new], sources, measured);
                continue;
            }
            let mut text = new.to_vec();
            for (_, bytes) in cases(new).into_iter().filter(|case| !known.contains(&case.0)) {
                blank(&mut text[bytes]);
                found.added.entry(path.into()).or_insert_with(|| measured.single_cases.clone());
            }
            let is_own = |header: &str| !header.split('/').any(|part| FRAMEWORKS.iter().any(|it| part.starts_with(it)));
            let mut macros =
                sources.id(path).map(|file| includes.macros(file, is_own)).transpose()?.unwrap_or_default();
            macros.add(new);
            let line_words = macros.line_words();
            let knows_its_line = macros.has_source_locations || words(new).any(|word| line_words.contains(word));
            found.texts.insert(path.into(), if knows_its_line { text } else { on_old_lines(old, &text) });
        }
        Ok(found)
    }

    /// Finds the new lines of a table whose rows name the tests, such as `{"parse", test_parse},`.
    fn add_rows(&mut self, path: &str, [old, new]: [&[u8]; 2], sources: &Sources, measured: &Fingerprints) {
        if !may_hold_tests(path) {
            return;
        }
        let map = LineMap::new(old, new);
        let old_words: HashSet<&str> = words(old).collect();
        let by_shape = lines(old).filter_map(|line| Some((row(line)?.0, line))).into_group_map();
        let mut text = Vec::new();
        let mut added = BTreeMap::<_, Vec<&str>>::new();
        for (line, number) in new.split_inclusive(|&byte| byte == b'\n').zip(1..) {
            let is_fresh = |word: &&str| !old_words.contains(word) && !measured.names.contains(*word);
            let found = row(line).filter(|(shape, _)| map.old_line(number).is_none() && by_shape.contains_key(shape));
            match found.filter(|(_, names)| names.iter().any(is_fresh)) {
                Some((shape, names)) => {
                    added.entry(shape).or_default().extend(names.into_iter().filter(is_fresh));
                    text.push(b'\n');
                }
                None => text.extend(line),
            }
        }
        let Ok((shape, fresh)) = added.into_iter().exactly_one() else { return };
        // A test that is named for one row is taken to ask for it. It may do so by the start of its name.
        let counts =
            by_shape[&shape].iter().flat_map(|line| row(line).into_iter().flat_map(|it| it.1).unique()).counts();
        let names_a_row = |test: &&String| {
            let last = words(test.as_bytes()).last().unwrap_or_default();
            let ends = last.match_indices('_').map(|(at, _)| &last[at + 1..]).chain([last]);
            let mut rows = ends.filter(|end| counts.get(end) == Some(&1)).peekable();
            rows.peek().is_some() && rows.all(|row| !fresh.iter().any(|name| name.contains(row)))
        };
        let single: BTreeSet<String> =
            sources.store.tests().iter().map(|it| &it.name).filter(names_a_row).cloned().collect();
        if single.len() > 1 {
            self.texts.insert(path.into(), text);
            self.added.insert(path.into(), single);
        }
    }
}

/// A line that is all in braces or the call of a macro: its signs, and its words.
fn row(line: &[u8]) -> Option<(Vec<u8>, Vec<&str>)> {
    static ROW: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^\s*(?:\{[^{};]*\}|[A-Z][A-Z0-9_]*\s*\([^(){};]*\)),?\s*$"));
    let signs = || line.iter().copied().filter(|byte| b"{}(),\"&".contains(byte)).collect();
    ROW.is_match(line).then(|| (signs(), words(line).collect()))
}

/// The brackets of a text, and the stretches in which brackets and line ends do not count.
fn tokens(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&format!(
            r#"R"([^\s()\\]*)\(|\w*\d'\w|{QUOTED}|/\*(?s:.*?)\*/|//(?:.*\\\r?\n)*.*|#(?:.*\\\r?\n)*.*|[(){{}}]"#
        ))
    });
    let mut next = 0;
    std::iter::from_fn(move || {
        let found = TOKEN.captures_at(text, next)?;
        let mut range = found.get_match().range();
        if let Some(delimiter) = found.get(1) {
            let end = [b")", delimiter.as_bytes(), b"\""].concat();
            range.end += memchr::memmem::find(&text[range.end..], &end)? + end.len();
        }
        next = range.end;
        Some(range)
    })
}

/// Each case by its head without white space, and where it lies.
fn cases(text: &[u8]) -> Vec<(Vec<u8>, Range<usize>)> {
    let mut cases = Vec::new();
    let mut open: Option<(usize, Option<usize>)> = None;
    let mut depth = 0;
    for token in tokens(text) {
        match (&text[token.clone()], open) {
            (b"(", None) => {
                let start = memchr::memrchr(b'\n', &text[..token.start]).map_or(0, |at| at + 1);
                let name = std::str::from_utf8(text[start..token.start].trim_ascii()).unwrap_or_default();
                if is_listed(CASE_MACROS, name) {
                    (open, depth) = (Some((start, None)), 1);
                }
            }
            (b"{", Some((start, None))) if depth == 0 => {
                let is_next =
                    text[..token.start].trim_ascii_end().ends_with(b")") || text[start..token.start].contains(&b'/');
                (open, depth) = (is_next.then_some((start, Some(token.start))), 1);
            }
            (b"(", Some((_, None))) if depth == 0 => open = None,
            (b"(" | b"{", Some(_)) => depth += 1,
            (b"}", Some((start, Some(body)))) if depth == 1 => {
                let head = text[start..body].iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect();
                // A directive in it may act on what follows.
                cases.extend(
                    (!text[start..token.end].windows(7).any(|it| it == b"#define")).then_some((head, start..token.end)),
                );
                open = None;
            }
            (b")" | b"}", Some(_)) => depth -= 1,
            _ => {}
        }
    }
    cases
}

fn blank(text: &mut [u8]) {
    text.iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
}

/// Gives each line of `text` that the old version has too its old number.
fn on_old_lines(old: &[u8], text: &[u8]) -> Vec<u8> {
    let map = LineMap::new(old, text);
    let mut tokens = tokens(text).peekable();
    let (mut numbered, mut at, mut depth) = (Vec::new(), 0, 0);
    for (line, number) in text.split_inclusive(|&byte| byte == b'\n').zip(1..) {
        while let Some(token) = tokens.next_if(|token| token.end <= at) {
            depth += i32::from(text[token.clone()] == *b"(") - i32::from(text[token] == *b")");
        }
        let is_free = at > 0 && depth == 0 && tokens.peek().is_none_or(|token| token.start >= at);
        if let Some(old) = map.old_line(number).filter(|_| is_free && !line.trim_ascii().is_empty()) {
            numbered.extend(format!("#line {old}\n").bytes());
        }
        numbered.extend(line);
        at += line.len();
    }
    numbered
}
