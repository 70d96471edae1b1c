//! Messages for mistakes in the config.

use crate::{Error, text};

pub(crate) const CORRECT_THE_LINE: &str = "Correct this line; docs/configuration.md lists each key and its type.";

/// Rewords serde's "unknown field `a`, expected one of `b`, `c`" into a suggestion.
pub(super) fn explain(message: &str) -> Error {
    let what = match message.split(" `").next() {
        Some("unknown field") => "key",
        Some("unknown variant") => "value",
        _ => return Error::new(message).cure(CORRECT_THE_LINE),
    };
    let mut quoted = message.split('`').skip(1).step_by(2);
    let typed = quoted.next().unwrap_or_default();
    unknown(what, typed, &quoted.collect::<Vec<_>>())
}

/// Refuses a key or a value, and suggests the nearest that is allowed.
pub(crate) fn unknown(what: &str, typed: &str, allowed: &[&str]) -> Error {
    let choices = format!("The {what}s allowed here are: {}.", allowed.join(", "));
    let cure = match text::closest(typed, allowed.iter().copied()) {
        Some(meant) => format!("Did you mean `{meant}`? {choices}"),
        None => choices,
    };
    Error::new(format!("unknown {what} `{typed}`")).cure(cure)
}
