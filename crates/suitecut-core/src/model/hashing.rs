//! Content hashes.

/// The first 128 bits of a BLAKE3 hash.
pub type Digest = [u8; 16];

pub(crate) fn digest(bytes: &[u8]) -> Digest {
    std::array::from_fn({
        let hash = blake3::hash(bytes);
        move |index| hash.as_bytes()[index]
    })
}
