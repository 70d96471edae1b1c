//! Compares the parts of two versions of a manifest that can matter to a test.

use toml::Table;

use crate::source::diff::{FileChange, lines};

pub(crate) fn manifest_texts(change: &FileChange) -> [String; 2] {
    change.texts().map(|bytes| {
        let text = lines(bytes).map(String::from_utf8_lossy).collect::<Vec<_>>().join("\n");
        text.trim_start_matches('\u{feff}').to_owned()
    })
}

/// A version that does not parse differs from any other.
pub(crate) fn differs_as_toml<T: PartialEq>(old: &str, new: &str, parts: impl Fn(Table) -> T) -> bool {
    match (old.parse(), new.parse()) {
        (Ok(old), Ok(new)) => parts(old) != parts(new),
        _ => true,
    }
}

/// Whether a manifest differs in a table other than these.
pub(crate) fn differs_apart_from(change: &FileChange, tables: &[&str]) -> bool {
    let [old, new] = manifest_texts(change);
    !change.is_known()
        || differs_as_toml(&old, &new, |mut table| {
            table.retain(|name, _| !tables.contains(&name));
            table
        })
}
