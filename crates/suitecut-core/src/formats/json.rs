//! What the JSON formats share.

use serde::{Deserialize, Deserializer};

use super::{fields, input};
use crate::{Error, Result};

/// An execution count, negative as in [`fields::count`].
#[derive(Clone, Copy, Default)]
pub(super) struct Count(pub(super) i64);

impl<'de> Deserialize<'de> for Count {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // JavaScript writes a counter that became NaN as null.
        let number = Option::<serde_json::Number>::deserialize(deserializer)?;
        let count = number.and_then(|number| number.as_i64().or(number.as_f64().map(fields::count_of_float)));
        Ok(Count(count.unwrap_or(-1)))
    }
}

/// Passes each of the documents that `text` holds, one after another.
pub(super) fn each_document<'a, T: Deserialize<'a>>(
    text: &'a str,
    mut visit: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    check_nesting(text)?;
    if text.trim_start().is_empty() {
        return Err(input::cut_short("it is empty"));
    }
    serde_json::Deserializer::from_str(text).into_iter().try_for_each(|document| visit(document.map_err(explain)?))
}

fn explain(error: serde_json::Error) -> Error {
    let line = error.line() as u64;
    match error.is_eof() {
        true => input::cut_short("the JSON ends too early").at_line(line),
        false => Error::new(format!("unexpected JSON: {:.200}", error.to_string()))
            .at_line(line)
            .cure("Write the file again with the tool that made it, or name its format with --format."),
    }
}

/// serde_json bounds the depth of the values that it builds, but not of those that it skips.
fn check_nesting(text: &str) -> Result<()> {
    let mut depth = 0_usize;
    let mut quoted = false;
    let mut bytes = text.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => quoted = !quoted,
            b'\\' => drop(bytes.next()),
            b'[' | b'{' if !quoted && depth == input::DEEPEST_NESTING => return Err(input::too_deep()),
            b'[' | b'{' if !quoted => depth += 1,
            b']' | b'}' if !quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_brackets_outside_strings_count_as_nesting() {
        let deep = "[".repeat(200);
        assert!(check_nesting(&deep).is_err());
        assert!(check_nesting(&format!(r#"{{"a\"{deep}": []}}"#)).is_ok());
    }
}
