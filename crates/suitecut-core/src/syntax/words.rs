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

/// Whether a word is in a list whose words are separated by spaces.
pub(crate) fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|it| it == word)
}

pub(crate) fn contains_any(text: &[u8], parts: &[&str]) -> bool {
    parts.iter().any(|part| memchr::memmem::find(text, part.as_bytes()).is_some())
}

/// How many brackets are open around each token. A bracket lies outside itself.
pub(crate) fn depths(tokens: &[&str]) -> Vec<usize> {
    let mut depth = 0_usize;
    let step = |token: &&str| {
        depth = depth.saturating_sub(usize::from(matches!(*token, ")" | "]" | "}")));
        let own = depth;
        depth += usize::from(matches!(*token, "(" | "[" | "{" | "${"));
        own
    };
    tokens.iter().map(step).collect()
}
