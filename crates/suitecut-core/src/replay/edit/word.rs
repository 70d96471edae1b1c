//! Turns one token into another that is likely to fit its place.

/// Each becomes the other.
const OPPOSITES: &str = "==:!= ===:!== <:>= >:<= &&:|| and:or +:- *:/ +=:-= <<:>> ++:-- break:continue \
    true:false True:False TRUE:FALSE ON:OFF on:off yes:no";

/// The opposite operator or truth value, or the next number.
pub(super) fn opposite(word: &str) -> Option<String> {
    let pairs = OPPOSITES.split(' ').filter_map(|pair| pair.split_once(':'));
    let other = pairs.flat_map(|(one, other)| [(one, other), (other, one)]).find(|pair| pair.0 == word);
    other.map(|pair| pair.1.into()).or_else(|| Some((u64::from(word.parse::<u32>().ok()?) + 1).to_string()))
}

/// The text with its last letter changed. One that belongs to an escape or a format, as in `\n` or `%d`, stays.
pub(super) fn misspelt(text: &str) -> Option<String> {
    let is_free = |&(at, letter): &(usize, char)| letter.is_ascii_alphabetic() && !text[..at].ends_with(['\\', '%']);
    let (at, letter) = text.char_indices().rfind(is_free)?;
    let other = if letter.eq_ignore_ascii_case(&'q') { 'z' } else { 'q' };
    let other = if letter.is_ascii_uppercase() { other.to_ascii_uppercase() } else { other };
    Some(format!("{}{other}{}", &text[..at], &text[at + 1..]))
}
