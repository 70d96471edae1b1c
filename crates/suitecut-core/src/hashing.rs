//! Short names for values, equal wherever the value is.

use std::fs::File;
use std::path::Path;

use crate::{Error, InFile, Result};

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

/// Equal to the digest of the file's bytes, without holding them all.
pub(crate) fn digest_file(path: &Path) -> Result<Digest> {
    let mut hasher = blake3::Hasher::new();
    hasher.update_reader(File::open(path).in_file(path)?).in_file(path)?;
    let hash = hasher.finalize();
    Ok(std::array::from_fn(|index| hash.as_bytes()[index]))
}
