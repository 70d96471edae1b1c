//! Short names for values, equal wherever the value is.

use crate::model::{Digest, digest};
use crate::{Error, Result};

pub(crate) fn hex(digest: Digest) -> String {
    format!("{:032x}", u128::from_be_bytes(digest))
}

pub(crate) fn name_for(value: &impl serde::Serialize) -> Result<String> {
    let mut hasher = blake3::Hasher::new();
    serde_json::to_writer(&mut hasher, value).map_err(Error::new)?;
    Ok(hex(digest(hasher.finalize().as_bytes())))
}
