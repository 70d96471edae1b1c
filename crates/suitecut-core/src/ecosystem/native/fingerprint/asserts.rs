//! Finds the line number that an `assert` hands to the C library, in x86-64 code.
//!
//! That number moves with every edit above it, and can only reach the message of a process that aborts. Such a process
//! writes no coverage, so its test is always selected. Any other use of `__LINE__` counts as code.

use std::ops::Range;

/// The function that a failed `assert` calls in glibc and musl. The line is its third argument, and so goes into `edx`.
pub(crate) const REPORTER: &str = "__assert_fail";

const LOAD_EDX: u8 = 0xba;
const LOAD_BYTES: usize = 5;
/// The other three arguments take fewer bytes than this.
const FARTHEST: usize = 48;

/// The bytes of the line number, for the call of the reporter whose address begins at `address`.
///
/// There are some only if nothing but the loads of other registers lies between the number's load and the call.
pub(super) fn line_number(code: &[u8], address: usize) -> Option<Range<usize>> {
    let before = code.get(..address)?;
    let before = before.strip_suffix(&[0xe8]).or_else(|| before.strip_suffix(&[0xff, 0x15]))?;
    let starts = before.len().saturating_sub(FARTHEST)..=before.len().checked_sub(LOAD_BYTES)?;
    let start = starts.rev().find(|&at| before[at] == LOAD_EDX && only_loads_others(&before[at + LOAD_BYTES..]))?;
    Some(start + 1..start + LOAD_BYTES)
}

fn only_loads_others(mut code: &[u8]) -> bool {
    while !code.is_empty() {
        let length = match code {
            // lea of a literal into rax, rcx, rsi or rdi
            [0x48, 0x8d, 0x05 | 0x0d | 0x35 | 0x3d, ..] => 7,
            // mov from rax to rcx, rsi or rdi
            [0x48, 0x89, 0xc1 | 0xc6 | 0xc7, ..] => 3,
            // mov of a fixed address into rcx, rsi or rdi
            [0x48, 0xb9 | 0xbe | 0xbf, ..] => 10,
            [0xb9 | 0xbe | 0xbf, ..] => 5,
            _ => return false,
        };
        let Some(rest) = code.get(length..) else { return false };
        code = rest;
    }
    true
}
