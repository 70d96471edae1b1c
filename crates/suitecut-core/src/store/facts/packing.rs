//! Large parts of a fact are kept as compressed text, and read only when they are needed.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

pub(crate) fn pack(value: &impl Serialize) -> Result<String> {
    let json = serde_json::to_vec(value).map_err(Error::wrap)?;
    Ok(BASE64_STANDARD.encode(zstd::bulk::compress(&json, 1)?))
}

pub(crate) fn unpack<T: DeserializeOwned>(text: &str) -> Result<T> {
    let json = zstd::decode_all(&*BASE64_STANDARD.decode(text).map_err(Error::wrap)?)?;
    serde_json::from_slice(&json).map_err(Error::wrap)
}
