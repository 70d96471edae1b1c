//! Ties git's names for the contents of files to ours, so that a fresh clone can be compared with a store unread.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use crate::hashing::{Digest, digest};
use crate::site::BlobId;

/// Says that the blob with this id has this size and this digest. That holds for ever, under any path.
pub(super) fn receipt(blob: &BlobId, size: u64, content: Digest) -> Digest {
    digest(&[&blob[..], &size.to_le_bytes(), &content].concat())
}

/// A set of [`receipt`]s. A store keeps it as one text in Base64.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(super) struct Blobs(Vec<Digest>);

impl Blobs {
    pub(super) fn new(mut receipts: Vec<Digest>) -> Self {
        receipts.sort_unstable();
        receipts.dedup();
        Self(receipts)
    }

    pub(super) fn join(&mut self, other: Self) {
        *self = Self::new([std::mem::take(&mut self.0), other.0].concat());
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn contains(&self, receipt: &Digest) -> bool {
        self.0.binary_search(receipt).is_ok()
    }
}

impl TryFrom<String> for Blobs {
    type Error = base64::DecodeError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Ok(Self(BASE64_STANDARD.decode(text)?.as_chunks().0.to_vec()))
    }
}

impl From<Blobs> for String {
    fn from(blobs: Blobs) -> Self {
        BASE64_STANDARD.encode(blobs.0.as_flattened())
    }
}
