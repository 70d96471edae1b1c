//! Finds code that asks the system about files without the C library, and so out of the hook's sight.

use std::sync::LazyLock;

use memchr::memmem;
use regex::bytes::Regex;

/// How many bytes before a system call its number is looked for.
const REACH: usize = 96;

/// On x86-64: the number of a call that takes a path goes into `eax`, and only moves follow.
static NUMBER_AND_MOVES: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?sx-u)
        \xb8 (?: [\x02\x04\x06\x15\x3b\x59]\x00 | [\x01\x06\x0b\x0d\x4c\xa9\xb5\xb7]\x01 ) \x00\x00
        (?: [\x40-\x4f]? (?:
            [\x31\x63\x89\x8b\x8d] (?: [\xc0-\xff] | [\x40-\x7f]..? | [\x05\x0d\x15\x35\x3d\x80-\xbf].....? )
            | [\xb8-\xbf].... | \xc7[\xc0-\xff]....
        ) )* \z";
    Regex::new(pattern).expect("the pattern is valid")
});

/// `code` is a module's section `.text`, and `names` its table of symbols' names.
pub(super) fn makes_path_calls(code: &[u8], names: &[u8]) -> bool {
    // Unoptimised, the crate rustix passes the number on through several functions.
    let is_path_call = |at| {
        let name = String::from_utf8_lossy(&names[at..names.len().min(at + 32)]);
        ["open", "stat", "access", "readlink"].iter().any(|call| name.contains(call))
    };
    if memmem::find_iter(names, b"linux_raw2fs8syscalls").any(is_path_call) {
        return true;
    }
    // A sanitizer makes such calls, but only for its own files.
    if !cfg!(target_arch = "x86_64") || memmem::find(names, b"__sanitizer").is_some() {
        return false;
    }
    memmem::find_iter(code, b"\x0f\x05").any(|at| NUMBER_AND_MOVES.is_match(&code[at.saturating_sub(REACH)..at]))
}
