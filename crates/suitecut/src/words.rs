//! Numbers, times and names as people read them.

use std::borrow::Cow;
use std::time::Duration;

use suitecut_core::model::{Criteria, Kind};

/// A whole number of any width. Templates pass theirs by reference.
pub(crate) trait Count: Copy {
    fn get(self) -> u64;
}

impl Count for u32 {
    fn get(self) -> u64 {
        self.into()
    }
}

impl Count for u64 {
    fn get(self) -> u64 {
        self
    }
}

impl Count for usize {
    fn get(self) -> u64 {
        self as u64
    }
}

impl<T: Count> Count for &T {
    fn get(self) -> u64 {
        T::get(*self)
    }
}

/// `12,345`.
pub(crate) fn number(count: impl Count) -> String {
    indicatif::HumanCount(count.get()).to_string()
}

/// `1 test`, `2 tests`, `3 branches`.
pub(crate) fn counted(count: impl Count, noun: &str) -> String {
    match count.get() {
        1 => format!("1 {noun}"),
        count if noun.ends_with("ch") || noun.ends_with('s') => format!("{} {noun}es", number(count)),
        count => format!("{} {noun}s", number(count)),
    }
}

/// `12.5 %`. Only the whole reads as 100 %, and only nothing as 0 %.
pub(crate) fn percent(part: f64, whole: f64) -> String {
    match 100.0 * part / whole {
        _ if whole <= 0.0 => "-".into(),
        _ if part == 0.0 => "0 %".into(),
        _ if part == whole => "100 %".into(),
        share if share < 100.0 => format!("{:.1} %", share.clamp(0.1, 99.9)),
        share => format!("{share:.1} %"),
    }
}

/// `12 ms`, `3.4 s`, `5.0 min`, `2.1 h`.
pub(crate) fn duration(seconds: f64) -> String {
    match seconds {
        ..0.01 => format!("{:.1} ms", seconds.max(0.0) * 1000.0),
        ..1.0 => format!("{:.0} ms", seconds * 1000.0),
        ..120.0 => format!("{seconds:.1} s"),
        ..7200.0 => format!("{:.1} min", seconds / 60.0),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}

/// A time with its unit, as users type it. It is read in lower case, since `5M` would be five months.
pub(crate) fn time(text: &str) -> Option<Duration> {
    humantime::parse_duration(&text.to_lowercase()).ok()
}

/// `a, b and c`.
pub(crate) fn series<S: AsRef<str>>(items: impl IntoIterator<Item = S>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.as_ref().to_owned()).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// `functions, lines and branches`.
pub(crate) fn criteria(criteria: Criteria) -> String {
    series(criteria.iter().map(|criterion| criterion.kind().map_or("call sequences", Kind::plural)))
}

/// One word of a shell command, for hints that can be pasted.
pub(crate) fn quoted(word: &str) -> Cow<'_, str> {
    shlex::try_quote(word).unwrap_or(word.into())
}

/// Spells out control characters other than line feeds, so that a name cannot steer the terminal.
pub(crate) fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() && character != '\n' {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_never_claims_all_or_nothing() {
        assert_eq!([percent(99_999.0, 1e5), percent(1.0, 1e5), percent(5.0, 5.0)], ["99.9 %", "0.1 %", "100 %"]);
    }

    #[test]
    fn escape_sequences_show_as_text() {
        assert_eq!(printable("a\x1b[2Jé"), "a\\u{1b}[2Jé");
    }
}
