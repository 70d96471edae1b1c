//! The fields of text records, read as bytes: sources and names need not be UTF-8.

use std::borrow::Cow;

use super::input::excerpt;
use crate::Error;

pub(super) fn malformed(record: &[u8]) -> Error {
    Error::new(format!("this record is malformed or truncated: `{}`", excerpt(record)))
        .cure("Write the file again with the tool that made it.")
}

#[inline]
pub(super) fn split(bytes: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    let at = bytes.iter().position(|&byte| byte == separator)?;
    Some((&bytes[..at], &bytes[at + 1..]))
}

#[inline]
pub(super) fn split_last(bytes: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    let at = bytes.iter().rposition(|&byte| byte == separator)?;
    Some((&bytes[..at], &bytes[at + 1..]))
}

#[inline]
pub(super) fn name(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

#[inline]
fn digits(bytes: &[u8]) -> Option<i64> {
    let step = |value: i64, &byte: &u8| byte.is_ascii_digit().then(|| value * 10 + i64::from(byte - b'0'));
    if (1..=18).contains(&bytes.len()) { bytes.iter().try_fold(0, step) } else { None }
}

/// The line number before the first comma, and what follows that comma. It reads a plain number in one pass.
#[inline]
pub(super) fn leading_line(bytes: &[u8]) -> Option<(u32, &[u8])> {
    let mut number = 0;
    for (at, &byte) in bytes.iter().take(9).enumerate() {
        match byte {
            b'0'..=b'9' => number = number * 10 + u32::from(byte - b'0'),
            b',' if at > 0 => return Some((number, &bytes[at + 1..])),
            _ => break,
        }
    }
    split(bytes, b',').and_then(|(number, rest)| Some((line_number(number)?, rest)))
}

/// A line number. Some tools write a negative one for generated code, which reads as 0: no line.
#[inline]
pub(super) fn line_number(bytes: &[u8]) -> Option<u32> {
    u32::try_from(count(bytes)?.max(0)).ok()
}

/// An execution count. It is negative if the counter ran backwards or wrapped round to 2^63 or above.
#[inline]
pub(super) fn count(bytes: &[u8]) -> Option<i64> {
    digits(bytes).or_else(|| unusual_count(str::from_utf8(bytes).ok()?.trim()))
}

#[cold]
fn unusual_count(text: &str) -> Option<i64> {
    // Perl, and so lcov, prints large numbers as `1.8e+19`.
    text.parse().ok().or_else(|| text.parse().ok().filter(|float: &f64| float.is_finite()).map(count_of_float))
}

pub(super) fn count_of_float(float: f64) -> i64 {
    if float < i64::MAX as f64 { float.ceil() as i64 } else { -1 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_keep_all_their_bits_and_wrapped_ones_are_negative() {
        for (text, expected) in [
            ("6000000000", Some(6_000_000_000)),
            ("9223372036854775807", Some(i64::MAX)),
            ("9223372036854775808", Some(-1)),
            ("1.5e+03", Some(1500)),
            (" 7 ", Some(7)),
            ("-4", Some(-4)),
            ("", None),
            ("nan", None),
        ] {
            assert_eq!(count(text.as_bytes()), expected, "{text}");
        }
    }
}
