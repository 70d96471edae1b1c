//! How a test's definition and a build's option are stored: as digests, which are enough to notice a change.
//!
//! A build tool can put anything into them, such as a variable that was set only when it configured the build, or a line
//! of a file that git ignores. No search for secrets would find all of that.

use lazy_regex::{regex_captures, regex_find};

use super::secrets::Secrets;
use crate::hashing::{digest, hex};

/// How a doctest whose text is not stored begins.
const HIDDEN_DOCTEST: &str = ">>> #";

/// The digest of the text, and that of the text without the folders and ids of this job.
pub(crate) fn seal(text: &str) -> String {
    let [exact, portable] = [text, &Secrets::of_job().conceal(text)].map(|it| hex(digest(it.as_bytes())));
    if text.is_empty() { String::new() } else { format!("#{}/{}", &exact[..16], &portable[..16]) }
}

/// [`seal`], but for what later commands read: the entry that automake's filter needs, and the text of a doctest, in
/// which selection looks for names. `is_private` says whether the file that defines the test must not be quoted.
pub(crate) fn seal_test(name: &str, definition: &str, is_private: impl FnOnce() -> bool) -> String {
    if name.contains("::") && definition.contains(">>>") {
        return if is_private() { format!(">>> {}", seal(definition)) } else { definition.into() };
    }
    match regex_find!(r"^make check TESTS=[^ ]+", definition) {
        Some(entry) => format!("{entry} {}", seal(definition)),
        None => seal(definition),
    }
}

pub(crate) fn is_hidden_doctest(sealed: &str) -> bool {
    sealed.starts_with(HIDDEN_DOCTEST)
}

/// Whether two sealed texts are equal, or differ only in the folders and ids of their jobs. Either digest is enough: a
/// build that was not configured again still has those of the earlier job.
pub(crate) fn is_same(one: &str, other: &str) -> bool {
    let parts = |sealed| regex_captures!(r"(?s)^(.*)#([0-9a-f]{16})/([0-9a-f]{16})$", sealed);
    one == other || parts(one).zip(parts(other)).is_some_and(|(a, b)| a.1 == b.1 && (a.2 == b.2 || a.3 == b.3))
}

/// Seals the value of `NAME=VALUE`.
pub(crate) fn seal_option(option: &str) -> String {
    let (name, value) = option.split_once('=').unwrap_or(("", option));
    format!("{name}={}", seal(value))
}
