//! The bytes of the values that the store holds once each. `schema.sql` describes them.

use std::cell::RefCell;

use integer_encoding::VarInt;
use serde::Serialize;
use serde::de::DeserializeOwned;
use zstd::zstd_safe::{self, CCtx, CDict, DCtx, DDict};

use super::entries::BlobId;
use super::format::{damaged, undecodable};
use crate::model::{Digest, PointSet, digest};
use crate::{Error, Result};

/// No value is larger than this when unpacked; it is also SQLite's limit for a blob.
const LARGEST_VALUE: usize = 1_000_000_000;
/// Smaller sets are read far more quickly than compression would save.
pub(super) const SMALLEST_PACKED_SET: usize = 2048;
pub(super) const LEVEL: i32 = 3;
const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];

thread_local! {
    // Making a context costs more than packing a typical value.
    static COMPRESSOR: RefCell<CCtx<'static>> = RefCell::default();
    static DECOMPRESSOR: RefCell<DCtx<'static>> = RefCell::default();
}

/// The tables of values.
#[derive(Debug, Clone, Copy)]
pub(super) enum Table {
    PointSet,
    HitCount,
    CallSequence,
    Output,
    Source,
}

impl Table {
    pub(super) const ALL: [Self; 5] = [Self::PointSet, Self::HitCount, Self::CallSequence, Self::Output, Self::Source];

    pub(super) fn name(self) -> &'static str {
        ["point_set", "hit_count", "call_sequence", "output", "source"][self as usize]
    }

    pub(super) fn pack(self, plain: Vec<u8>, dictionary: Option<&CDict<'_>>) -> Result<Vec<u8>> {
        let optional = matches!(self, Self::PointSet);
        if optional && plain.len() < SMALLEST_PACKED_SET {
            return Ok(plain);
        }
        let packed = compress(&plain, dictionary)?;
        Ok(if optional && packed.len() >= plain.len() { plain } else { packed })
    }

    /// The `crc` of a row. The id is part of it, so that damage cannot make a sound value stand in for another.
    pub(super) fn crc(self, id: BlobId, data: &[u8]) -> u32 {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(self.name().as_bytes());
        hasher.update(&id.get().to_le_bytes());
        hasher.update(data);
        hasher.finalize()
    }

    /// For values without a `crc`. A call sequence's hash is that of its strands' digests, and cannot be checked.
    pub(super) fn check_hash(self, hash: Digest, plain: &[u8]) -> Result<()> {
        if !matches!(self, Self::CallSequence) && digest(plain) != hash {
            return Err(damaged(format!("a row of {} does not match its hash", self.name())));
        }
        Ok(())
    }
}

pub(super) fn compress(plain: &[u8], dictionary: Option<&CDict<'_>>) -> Result<Vec<u8>> {
    if plain.len() > LARGEST_VALUE {
        return Err(Error::new("a value is larger than the limit of 1 GB"));
    }
    let mut packed = Vec::with_capacity(zstd_safe::compress_bound(plain.len()));
    let done = COMPRESSOR.with_borrow_mut(|context| match dictionary {
        Some(dictionary) => context.compress_using_cdict(&mut packed, plain, dictionary),
        None => context.compress(&mut packed, plain, LEVEL),
    });
    done.map_err(|code| Error::new(zstd_safe::get_error_name(code)))?;
    Ok(packed)
}

/// A value that was not compressed comes back as it is.
pub(super) fn unpack(data: Vec<u8>, dictionary: Option<&DDict<'_>>) -> Result<Vec<u8>> {
    if !data.starts_with(&ZSTD_MAGIC) {
        return Ok(data);
    }
    let size = zstd_safe::get_frame_content_size(&data).ok().flatten().unwrap_or(0);
    let mut plain = Vec::with_capacity(LARGEST_VALUE.min(size as usize));
    let done = DECOMPRESSOR.with_borrow_mut(|context| match dictionary {
        Some(dictionary) => context.decompress_using_ddict(&mut plain, &data, dictionary),
        None => context.decompress(&mut plain, &data),
    });
    done.map_err(|code| damaged(zstd_safe::get_error_name(code)))?;
    Ok(plain)
}

pub(super) fn encode_set(mut set: PointSet) -> Result<Vec<u8>> {
    // Equal sets can be held in different containers; starting from plain ones makes the bytes equal too.
    set.remove_run_compression();
    set.optimize();
    let mut bytes = Vec::with_capacity(set.serialized_size());
    set.serialize_into(&mut bytes)?;
    Ok(bytes)
}

pub(super) fn decode_set(bytes: &[u8]) -> Result<PointSet> {
    PointSet::deserialize_from(bytes).map_err(undecodable)
}

pub(super) fn encode_counts(counts: &[u64]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(counts.len());
    let mut buffer = [0; 10];
    for count in counts {
        let length = count.encode_var(&mut buffer);
        bytes.extend_from_slice(&buffer[..length]);
    }
    bytes
}

pub(super) fn decode_counts(mut bytes: &[u8]) -> Vec<u64> {
    std::iter::from_fn(|| {
        let (count, length) = u64::decode_var(bytes)?;
        bytes = &bytes[length..];
        Some(count)
    })
    .collect()
}

pub(super) fn encode_json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(Error::wrap)
}

pub(super) fn decode_json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    serde_json::from_slice(bytes).map_err(undecodable)
}
