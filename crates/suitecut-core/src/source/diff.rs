//! What differs between two versions of a project: which files, and which lines of a file.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;
use similar::{Algorithm, DiffOp};

use crate::Result;
use crate::hashing::Digest;
use crate::model::FileId;

/// A deleted and an added file are one renamed file if they share this part of their distinct lines, as in git.
const RENAME_LIKENESS: f64 = 0.5;
/// A line that more added files have than this says nothing about renames. The cap keeps the search linear.
const COMMON_LINE: usize = 16;

/// Stands for a file of which nobody knows what it held. It equals no other digest, not even itself.
pub(crate) const UNKNOWN_DIGEST: Digest = [0; 16];

/// The files of a project at one time.
pub trait Version {
    /// The files that are present, by path.
    fn digests(&self) -> BTreeMap<&str, (FileId, Digest)>;

    /// The bytes of a file, if they are known.
    fn source(&self, file: FileId) -> Result<Option<Vec<u8>>>;
}

/// A changed file in one of the two versions.
#[derive(Debug, Clone)]
pub struct Side {
    pub file: FileId,
    pub path: String,
    pub digest: Digest,
    pub bytes: Option<Vec<u8>>,
}

/// A file that was added (no `old`), deleted (no `new`), edited or renamed.
#[derive(Debug, Clone)]
pub struct FileChange {
    pub old: Option<Side>,
    pub new: Option<Side>,
}

impl FileChange {
    /// The new path, or the old one of a deleted file.
    pub fn path(&self) -> &str {
        self.new.as_ref().or(self.old.as_ref()).map_or("", |side| &side.path)
    }

    /// The old path, or the new one of an added file.
    pub(crate) fn old_path(&self) -> &str {
        self.old.as_ref().map_or(self.path(), |old| &old.path)
    }

    /// Whether the bytes are known of each version in which the file is present.
    pub(crate) fn is_known(&self) -> bool {
        self.old.iter().chain(&self.new).all(|side| side.bytes.is_some())
    }

    /// The bytes before and after. A file that is absent or unknown is empty.
    pub(crate) fn texts(&self) -> [&[u8]; 2] {
        [&self.old, &self.new].map(|side| side.as_ref().and_then(|side| side.bytes.as_deref()).unwrap_or_default())
    }

    /// `None` unless the bytes of both versions are known.
    pub fn lines(&self) -> Option<LineMap> {
        Some(LineMap::new(self.old.as_ref()?.bytes.as_ref()?, self.new.as_ref()?.bytes.as_ref()?))
    }
}

/// Every file that differs, sorted by [`FileChange::path`].
pub fn changed_files(old: &impl Version, new: &impl Version) -> Result<Vec<FileChange>> {
    let before = old.digests();
    let after = new.digests();
    let mut changes = Vec::new();
    let mut deleted = Vec::new();
    let mut added = Vec::new();
    for (path, &was) in &before {
        match after.get(path) {
            Some(&now) if now.1 == was.1 && was.1 != UNKNOWN_DIGEST => {}
            Some(&now) => {
                changes.push(FileChange { old: Some(side(old, path, was)?), new: Some(side(new, path, now)?) })
            }
            None => deleted.push(side(old, path, was)?),
        }
    }
    for (path, &now) in after.iter().filter(|(path, _)| !before.contains_key(*path)) {
        added.push(side(new, path, now)?);
    }
    let renamed = renames(&deleted, &added);
    let mut added: Vec<Option<Side>> = added.into_iter().map(Some).collect();
    for (old, to) in deleted.into_iter().zip(renamed) {
        changes.push(FileChange { old: Some(old), new: to.and_then(|to| added[to].take()) });
    }
    changes.extend(added.into_iter().flatten().map(|new| FileChange { old: None, new: Some(new) }));
    changes.sort_by(|a, b| a.path().cmp(b.path()));
    Ok(changes)
}

fn side(version: &impl Version, path: &str, (file, digest): (FileId, Digest)) -> Result<Side> {
    Ok(Side { file, path: path.to_owned(), digest, bytes: version.source(file)? })
}

/// For each deleted file, the added file that it became. The likest pairs are matched first.
fn renames(deleted: &[Side], added: &[Side]) -> Vec<Option<usize>> {
    if deleted.is_empty() {
        return Vec::new();
    }
    let distinct = |side| -> HashSet<&[u8]> { lines(Option::as_deref(side).unwrap_or_default()).collect() };
    let mut holders = HashMap::<_, Vec<_>>::new();
    let mut copies = (0..added.len()).rev().into_group_map_by(|&to| added[to].digest);
    let mut sizes = Vec::new();
    for (to, side) in added.iter().enumerate() {
        let lines = distinct(&side.bytes);
        sizes.push(lines.len());
        lines.into_iter().for_each(|line| holders.entry(line).or_default().push(to));
    }
    let mut pairs = Vec::new();
    for (from, side) in deleted.iter().enumerate() {
        if let Some(to) = copies.get_mut(&side.digest).and_then(Vec::pop) {
            pairs.push((f64::INFINITY, from, to));
            continue;
        }
        let (lines, mut common) = (distinct(&side.bytes), HashMap::<usize, f64>::new());
        let telling = lines.iter().filter_map(|line| holders.get(line)).filter(|files| files.len() <= COMMON_LINE);
        telling.flatten().for_each(|&to| *common.entry(to).or_default() += 1.0);
        pairs.extend(common.into_iter().map(|(to, count)| (count / sizes[to].max(lines.len()) as f64, from, to)));
    }
    pairs.retain(|pair| pair.0 >= RENAME_LIKENESS);
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0).then((a.1, a.2).cmp(&(b.1, b.2))));
    let mut renamed = vec![None; deleted.len()];
    let mut taken = HashSet::new();
    for (_, from, to) in pairs {
        if renamed[from].is_none() && taken.insert(to) {
            renamed[from] = Some(to);
        }
    }
    renamed
}

/// The lines of a file, without their LF or CRLF.
pub(crate) fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split_inclusive(|&byte| byte == b'\n').map(|line| {
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        line.strip_suffix(b"\r").unwrap_or(line)
    })
}

/// The places of the items that two sequences share, ascending (Myers, 1986).
pub(crate) fn matching<T: Eq + std::hash::Hash>(old: &[T], new: &[T]) -> impl Iterator<Item = (usize, usize)> + use<T> {
    similar::capture_diff_slices(Algorithm::Myers, old, new).into_iter().flat_map(|step| match step {
        DiffOp::Equal { old_index, new_index, len } => (old_index..old_index + len).zip(new_index..),
        _ => (0..0).zip(0..),
    })
}

/// The lines that two versions of a file share. Lines count from 1; one without a partner is modified.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LineMap {
    new_lines: Vec<Option<u32>>,
    old_lines: Vec<Option<u32>>,
}

impl LineMap {
    pub fn new(old: &[u8], new: &[u8]) -> Self {
        let old: Vec<_> = lines(old).collect();
        let new: Vec<_> = lines(new).collect();
        let mut map = Self { new_lines: vec![None; old.len()], old_lines: vec![None; new.len()] };
        for (from, to) in matching(&old, &new) {
            map.new_lines[from] = Some(to as u32 + 1);
            map.old_lines[to] = Some(from as u32 + 1);
        }
        map
    }

    /// Where a line of the old version is now, unless it was changed or deleted.
    pub(crate) fn new_line(&self, old: u32) -> Option<u32> {
        *self.new_lines.get(old.checked_sub(1)? as usize)?
    }

    /// Where a line of the new version was, unless it was changed or added.
    pub(crate) fn old_line(&self, new: u32) -> Option<u32> {
        *self.old_lines.get(new.checked_sub(1)? as usize)?
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::digest;

    struct Texts<'a>(&'a [(&'a str, &'a str)]);

    impl Version for Texts<'_> {
        fn digests(&self) -> BTreeMap<&str, (FileId, Digest)> {
            self.0.iter().zip(0..).map(|(&(path, text), id)| (path, (FileId(id), digest(text.as_bytes())))).collect()
        }

        fn source(&self, file: FileId) -> Result<Option<Vec<u8>>> {
            Ok(Some(self.0[file.index()].1.into()))
        }
    }

    #[test]
    fn lines_are_matched_through_an_edit_whatever_their_ends() {
        let map = LineMap::new(b"a\nb\nc\nd", b"new\r\na\r\nB\r\nc\r\nd\r\n");
        assert_eq!([0, 1, 2, 3, 4, 5].map(|line| map.new_line(line)), [None, Some(2), None, Some(4), Some(5), None]);
        assert_eq!([1, 2, 3].map(|line| map.old_line(line)), [None, Some(1), None]);
    }

    #[test]
    fn two_unknown_versions_of_a_file_are_not_the_same() {
        struct Unknown;
        impl Version for Unknown {
            fn digests(&self) -> BTreeMap<&str, (FileId, Digest)> {
                BTreeMap::from([("a.c", (FileId(0), UNKNOWN_DIGEST))])
            }

            fn source(&self, _: FileId) -> Result<Option<Vec<u8>>> {
                Ok(None)
            }
        }
        let changes = changed_files(&Unknown, &Unknown).unwrap();
        assert_eq!(
            changes.iter().map(|it| (it.old.is_some(), it.old_path(), it.new.is_some())).collect::<Vec<_>>(),
            [(true, "a.c", true)]
        );
    }

    #[test]
    fn tells_edits_renames_additions_and_deletions_apart() {
        let old = Texts(&[("same", "s"), ("edit", "1"), ("gone", "g"), ("from", "a\nb\nc\n"), ("x", "x")]);
        let new = Texts(&[("same", "s"), ("edit", "2"), ("new", "n"), ("to", "a\nb\nC\n"), ("y", "x")]);
        let path = |side: Option<Side>| side.map(|side| side.path).unwrap_or_default();
        let changes = changed_files(&old, &new).unwrap().into_iter();
        let pairs: Vec<String> = changes.map(|change| format!("{}>{}", path(change.old), path(change.new))).collect();
        assert_eq!(pairs, ["edit>edit", "gone>", ">new", "from>to", "x>y"]);
    }
}
