//! The files that git's index can vouch for.
//!
//! `git status` is too trusting for that: it may compare whole seconds, believes `assume-unchanged` and a file monitor, and
//! calls a file clean that a filter has rewritten. So we take only the stamps that git noted, and compare them ourselves.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::git::ask;
use super::stamp::Stamp;

/// The SHA-1 by which git names a file's content.
pub(crate) type BlobId = [u8; 20];

/// The files that git converts in no way but in their line ends.
const UNCONVERTED: &str = ":(attr:!filter !ident !working-tree-encoding)";
/// Those of an entry for assume-unchanged, for skip-worktree or intent-to-add, and for a side of a conflict.
const DOUBTFUL_FLAGS: u64 = 0xf000;
const SUBMODULE: &str = "160000";

/// Takes the `size` bytes of `content`.
pub(crate) fn blob_id(size: u64, mut content: impl Read) -> io::Result<BlobId> {
    let mut hasher = sha1_smol::Sha1::from(format!("blob {size}\0"));
    let mut buffer = [0; 16 << 10];
    loop {
        match content.read(&mut buffer)? {
            0 => return Ok(hasher.digest().bytes()),
            length => hasher.update(&buffer[..length]),
        }
    }
}

#[derive(Default)]
pub(crate) struct GitIndex(HashMap<Stamp, BlobId>);

impl GitIndex {
    /// That of the repository at `top`, with those of its submodules. It lacks whatever cannot be read or trusted.
    pub(crate) fn read(top: &Path) -> Self {
        let mut index = Self::default();
        index.add(top);
        index
    }

    /// The blob that the file with this stamp holds, up to its line ends. Converting those changes the size.
    pub(crate) fn blob(&self, stamp: Stamp) -> Option<&BlobId> {
        let low_half = |number: u64| number & u64::from(u32::MAX);
        self.0.get(&Stamp { size: low_half(stamp.size), inode: low_half(stamp.inode), ..stamp })
    }

    fn add(&mut self, top: &Path) -> Option<()> {
        if !top.join(".git").exists() || has_filters(top) {
            return None;
        }
        let path = ask(top, &["rev-parse", "--git-path", "index"]).ok()?;
        let written = Stamp::of(&top.join(OsStr::from_bytes(path.trim_ascii_end())))?.modified;
        let listing = ["-c", "core.fsmonitor=false", "ls-files", "-z", "--stage", "--debug", "--", UNCONVERTED];
        let listed = ask(top, &listing).ok()?;
        let mut rest = &listed[..];
        while !rest.is_empty() {
            let Entry { mode, blob, path, stamp, flags } = Entry::take_from(&mut rest)?;
            // A second write in the tick of the first leaves the stamp as it is. git looks out for that once the index is
            // of that tick too, but only by the time of modification, which a program may have set back.
            let is_racy = stamp.changed >= written || stamp.modified != stamp.changed;
            if mode == SUBMODULE {
                self.add(&top.join(path));
            } else if !is_racy && flags & DOUBTFUL_FLAGS == 0 {
                self.0.insert(stamp, blob);
            }
        }
        Some(())
    }
}

/// A filter may have written a file under attributes that are gone. Git LFS, which CI machines have whether it is used or
/// not, cannot hide that: its blobs are pointers, and are not of the size of their files.
fn has_filters(top: &Path) -> bool {
    let names = ask(top, &["config", "--list", "--name-only"]);
    let is_filter = |name: &str| name.starts_with("filter.") && !name.starts_with("filter.lfs.");
    names.map_or(true, |names| String::from_utf8_lossy(&names).lines().any(is_filter))
}

struct Entry<'l> {
    mode: &'l str,
    blob: BlobId,
    path: &'l OsStr,
    stamp: Stamp,
    flags: u64,
}

impl<'l> Entry<'l> {
    /// `None` for any other form than the known one, as in a repository that uses SHA-256.
    fn take_from(listed: &mut &'l [u8]) -> Option<Self> {
        let mut until = |end: u8| {
            let (taken, rest) = listed.split_at(memchr::memchr(end, listed)?);
            *listed = &rest[1..];
            Some(taken)
        };
        let (mode, blob) = str::from_utf8(until(b'\t')?).ok()?.split_once(' ')?;
        let blob = blob.split_once(' ')?.0.parse::<sha1_smol::Digest>().ok()?.bytes();
        let path = OsStr::from_bytes(until(0)?);
        let mut field = |name: &str, end: u8| str::from_utf8(until(end)?).ok()?.strip_prefix(name);
        let time =
            |text: &str| text.split_once(':').and_then(|(whole, part)| whole.parse().ok().zip(part.parse().ok()));
        let changed = time(field("  ctime: ", b'\n')?)?;
        let modified = time(field("  mtime: ", b'\n')?)?;
        field("  dev: ", b'\t')?;
        let inode = field("ino: ", b'\n')?.parse().ok()?;
        field("  uid: ", b'\n')?;
        let size = field("  size: ", b'\t')?.parse().ok()?;
        let flags = u64::from_str_radix(field("flags: ", b'\n')?, 16).ok()?;
        Some(Self { mode, blob, path, stamp: Stamp { size, modified, changed, inode }, flags })
    }
}
