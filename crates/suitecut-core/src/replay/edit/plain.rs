//! Edits to files that are not parsed: build files, settings and data.

use std::ops::Range;

use fastrand::Rng;
use lazy_regex::regex;

use super::change::{Change, Place};
use super::word::{misspelt, opposite};

/// Changes a value or a word, drops a line, or removes a file of data.
pub(super) fn change(text: &str, place: Place, random: &mut Rng) -> Option<Change> {
    let lines = regex!(r"(?m)^[ \t]*[^\s#].*\n?").find_iter(text).map(|line| line.range());
    let lines: Vec<Range<usize>> = lines.collect();
    let reword = |other: fn(&str) -> Option<String>, random: &mut Rng| {
        let words = lines.iter().flat_map(|line| {
            let words = regex!(r"\w+").find_iter(&text[line.clone()]);
            words.map(|word| line.start + word.start()..line.start + word.end())
        });
        let changes = words.filter_map(|word| Some(Change::Replace(word.clone(), other(&text[word])?)));
        random.choice(changes.collect::<Vec<_>>())
    };
    match random.u8(..8) {
        0..3 => reword(opposite, random),
        3..5 => reword(misspelt, random),
        7 if place == Place::Data => Some(Change::RemoveFile),
        _ => Some(Change::Replace(random.choice(lines)?, String::new())),
    }
}
