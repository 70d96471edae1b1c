//! Finds the digests of a project's files, and reads only those that may have changed.
//!
//! A file is known by its stamp, which a cache in the work folder ties to its digest. In a fresh clone it is known by
//! git's index, together with the [`Blobs`] of a store.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::Path;

use rayon::prelude::*;

use super::blobs::{Blobs, receipt};
use crate::hashing::Digest;
use crate::paths::WORK_FOLDER;
use crate::site::{GitIndex, Stamp, blob_id, git, write_whole};
use crate::source::disk::DiskFile;
use crate::source::kinds;

/// In the work folder. For each file it has the digest of its stamp, that of its content, and its receipt or zeros.
const CACHE: &str = "digests";
const NO_RECEIPT: Digest = [0; 16];

/// Opening a file costs as much as reading this many bytes.
const OPENING: u64 = 16 << 10;
/// Reading fewer bytes than this is quicker than asking git, or than writing the cache.
const WORTH_SPARING: u64 = 8 << 20;

/// What is asked about a file.
#[derive(Clone, Copy)]
pub(super) struct Query<'a> {
    pub(super) path: &'a str,
    /// Its digest in the store.
    pub(super) recorded: Option<Digest>,
    pub(super) needs_receipt: bool,
}

pub(super) struct Surveyed {
    /// Without its bytes.
    pub(super) file: DiskFile,
    pub(super) receipt: Option<Digest>,
    /// It is compiled code that counts its own lines. Such a file is always read, and has no receipt.
    pub(super) is_instrumented: bool,
    /// The digest of its stamp, if any later change is sure to give another.
    key: Option<Digest>,
}

/// For each query what is on disk, or `None` as from [`DiskFile::read`].
pub(super) fn survey(root: &Path, queries: &[Query], blobs: &Blobs) -> Vec<Option<Surveyed>> {
    let cache_path = root.join(WORK_FOLDER).join(CACHE);
    let cache = read_cache(&cache_path);
    let recall = |query: &Query| {
        let Some(about) = fs::metadata(root.join(query.path)).ok().filter(fs::Metadata::is_file) else {
            return (None, None);
        };
        let stamp = Stamp::new(&about);
        let key = stamp.digest();
        let known = cache.get(&key).filter(|(_, receipt)| receipt.is_some() || !query.needs_receipt);
        let found = known.and_then(|&(digest, receipt)| {
            Some(Surveyed { file: DiskFile::unread(&about, digest)?, receipt, is_instrumented: false, key: Some(key) })
        });
        let unknown = found.is_none().then(|| Box::new(about));
        (found, unknown)
    };
    let (mut found, unknown): (Vec<_>, Vec<_>) = queries.par_iter().map(recall).unzip();

    let is_dear =
        unknown.iter().flatten().map(|about| about.len().saturating_add(OPENING)).fold(0, u64::saturating_add)
            >= WORTH_SPARING;
    let index = if is_dear && !blobs.is_empty() { GitIndex::read(&git::top(root)) } else { GitIndex::default() };
    let vouch = |query: &Query, about: &fs::Metadata| {
        let (stamp, digest) = (Stamp::new(about), query.recorded?);
        let receipt = Some(receipt(index.blob(stamp)?, stamp.size, digest)).filter(|it| blobs.contains(it))?;
        let file = DiskFile::unread(about, digest)?;
        Some(Surveyed { file, receipt: Some(receipt), is_instrumented: false, key: Some(stamp.digest()) })
    };
    (&mut found, queries, &unknown).into_par_iter().filter(|it| it.0.is_none()).for_each(|(found, query, about)| {
        let vouched = about.as_ref().and_then(|about| vouch(query, about));
        *found = vouched.or_else(|| read(&root.join(query.path), query.needs_receipt));
    });

    if is_dear && root.join(WORK_FOLDER).is_dir() {
        // Without the cache, the files are only read again.
        let _ = write_whole(&cache_path, &cache_of(&found), 0o644);
    }
    found
}

fn read(path: &Path, needs_receipt: bool) -> Option<Surveyed> {
    let stamp = Stamp::of(path).filter(|stamp| stamp.is_settled());
    let mut file = DiskFile::read(path)?;
    let bytes = file.bytes.take();
    let is_instrumented = bytes.as_deref().is_some_and(|it| kinds::is_compiled(it) && kinds::is_instrumented(it));
    let blob = match (&bytes, stamp) {
        _ if !needs_receipt || is_instrumented => None,
        (Some(bytes), _) => Some((blob_id(bytes.len() as u64, &bytes[..]), bytes.len() as u64)),
        (None, Some(Stamp { size, .. })) => Some((File::open(path).and_then(|file| blob_id(size, file)), size)),
        (None, None) => None,
    };
    // The kernel makes up the content of some files, such as those in /proc, and their size then says nothing of it.
    let is_as_read = |stamp: &Stamp| {
        Stamp::of(path) == Some(*stamp) && bytes.as_ref().map_or(path.is_file(), |it| it.len() as u64 == stamp.size)
    };
    let stamp = stamp.filter(is_as_read);
    let blob = blob.filter(|_| bytes.is_some() || stamp.is_some());
    let receipt = blob.and_then(|(id, size)| Some(receipt(&id.ok()?, size, file.digest)));
    Some(Surveyed { file, receipt, is_instrumented, key: stamp.filter(|_| !is_instrumented).map(Stamp::digest) })
}

/// By the digest of a file's stamp: that of its content, and its receipt.
fn read_cache(path: &Path) -> HashMap<Digest, (Digest, Option<Digest>)> {
    let bytes = fs::read(path).unwrap_or_default();
    let entries: &[[Digest; 3]] = bytes.as_chunks().0.as_chunks().0;
    entries.iter().map(|&[key, digest, receipt]| (key, (digest, (receipt != NO_RECEIPT).then_some(receipt)))).collect()
}

fn cache_of(files: &[Option<Surveyed>]) -> Vec<u8> {
    let entry = |it: &Surveyed| Some([it.key?, it.file.digest, it.receipt.unwrap_or(NO_RECEIPT)]);
    Vec::from_iter(files.iter().flatten().filter_map(entry)).into_flattened().into_flattened()
}
