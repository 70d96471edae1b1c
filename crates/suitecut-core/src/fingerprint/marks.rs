//! Digests that are short enough to keep one for each symbol.

use memchr::memmem;

use crate::hashing::digest;

pub(crate) type Mark = u64;

pub(crate) fn mark(bytes: &[u8]) -> Mark {
    u128::from_le_bytes(digest(bytes)) as Mark
}

pub(crate) fn mark_of_numbers(numbers: &[u64]) -> Mark {
    let mut bytes = Vec::with_capacity(size_of_val(numbers));
    for number in numbers {
        bytes.extend_from_slice(&number.to_le_bytes());
    }
    mark(&bytes)
}

/// The same bytes wherever the project is checked out.
pub(crate) fn without(bytes: &[u8], root: &[u8]) -> Vec<u8> {
    replaced(bytes, root, b"$ROOT")
}

pub(crate) fn replaced(bytes: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let mut result = Vec::with_capacity(bytes.len());
    let mut copied = 0;
    for found in memmem::find_iter(bytes, old) {
        result.extend_from_slice(&bytes[copied..found]);
        result.extend_from_slice(new);
        copied = found + old.len();
    }
    result.extend_from_slice(&bytes[copied..]);
    result
}
