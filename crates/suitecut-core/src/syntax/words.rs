//! Source text that is searched without being parsed.

use regex::bytes::{Regex, RegexBuilder};

/// Everything in a text that could be a name.
pub(crate) fn words(text: &[u8]) -> impl Iterator<Item = &str> {
    let pieces = text.split(|&byte| byte.is_ascii() && !byte.is_ascii_alphanumeric() && byte != b'_');
    pieces.filter(|word| word.first().is_some_and(|first| !first.is_ascii_digit())).flat_map(str::from_utf8)
}

/// Compiles a pattern that is written in this crate. It matches bytes, since sources come in any encoding.
pub(crate) fn pattern(text: &str) -> Regex {
    RegexBuilder::new(text).unicode(false).build().expect("the pattern is valid")
}
