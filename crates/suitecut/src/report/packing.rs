//! The two forms in which data goes into the page.

use std::io::Write;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;

/// Gzipped JSON in Base64.
pub(super) fn pack(value: &impl Serialize) -> Result<String> {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
    gzip.write_all(&serde_json::to_vec(value)?)?;
    Ok(BASE64_STANDARD.encode(gzip.finish()?))
}

/// JSON without a `<`, the only character that can end a `<script>` element or change how it is read.
pub(super) fn script_safe(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string(value)?.replace('<', "\\u003c"))
}
