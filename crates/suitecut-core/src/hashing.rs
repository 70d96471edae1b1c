//! Short names for values, equal wherever the value is.

use crate::{Error, Result};

pub(crate) fn hex(digest: Digest) -> String {
    format!("{:032x}", u128::from_be_bytes(digest))
}

pub(crate) fn name_for(value: &impl serde::Serialize) -> Result<String> {
    let mut hasher = blake3::Hasher::new();
    serde_json::to_writer(&mut hasher, value).map_err(Error::wrap)?;
    Ok(hex(digest(hasher.finalize().as_bytes())))
}

/// The first 128 bits of a BLAKE3 hash.
pub type Digest = [u8; 16];

pub(crate) fn digest(bytes: &[u8]) -> Digest {
    std::array::from_fn({
        let hash = blake3::hash(bytes);
        move |index| hash.as_bytes()[index]
    })
}
