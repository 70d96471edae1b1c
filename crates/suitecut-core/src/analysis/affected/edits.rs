//! How one file differs between the two versions, whether its texts were compared or a diff says so.

use std::collections::BTreeMap;
use std::path::Path;

use super::age::Age;
use super::names::Names;
use crate::Result;
use crate::source::diff::LineMap;
use crate::source::patch::{Diff, Patched};

/// The most leading folders that are taken off a diff's paths, as by `patch -p`.
const MOST_STRIPPED: usize = 8;

pub(super) struct Edit {
    /// In the old and the new version. An added or a deleted file lacks one.
    pub(super) names: [Option<String>; 2],
    pub(super) lines: LineEdits,
}

pub(super) enum LineEdits {
    All,
    Matched(LineMap),
    /// The modified lines of each version, ascending.
    Listed([Vec<u32>; 2]),
}

impl Edit {
    /// The new name, or the old one of a deleted file.
    pub(super) fn name(&self) -> &str {
        self.names.iter().flatten().next_back().map_or("", String::as_str)
    }

    /// Whether both versions have the file, but nothing says which of its lines differ.
    pub(super) fn is_unread(&self) -> bool {
        matches!(self.lines, LineEdits::All) && self.names.iter().all(Option::is_some)
    }

    /// A number that an unmodified line has in both versions.
    pub(super) fn shared_number(&self, age: Age, line: u32) -> Option<u32> {
        match (&self.lines, age) {
            (LineEdits::All, _) => None,
            (LineEdits::Matched(map), Age::Old) => map.new_line(line),
            (LineEdits::Matched(map), Age::New) => map.old_line(line).map(|_| line),
            (LineEdits::Listed(modified), _) => {
                age.of(modified).binary_search(&line).err().map(|before| line.saturating_sub(before as u32))
            }
        }
    }
}

/// What a unified diff does to the files that a test runs.
pub(super) fn from_diff(path: &Path, names: &[Names; 2]) -> Result<Vec<Edit>> {
    let patches = Diff::read(path)?.files()?;
    let edits_at = |strip| patches.iter().filter_map(|patch| edit(patch, strip, names)).collect::<Vec<_>>();
    // Reversed, since of equal maxima the last is taken.
    let best = (0..=MOST_STRIPPED).rev().map(edits_at).max_by_key(Vec::len).unwrap_or_default();
    let mut edits: BTreeMap<String, Edit> = BTreeMap::new();
    for edit in best {
        // The second patch to a file counts its lines in a version that nobody measured.
        edits.entry(edit.name().to_owned()).and_modify(|first| first.lines = LineEdits::All).or_insert(edit);
    }
    Ok(edits.into_values().collect())
}

/// `None` if no test runs the file.
fn edit(patch: &Patched, strip: usize, names: &[Names; 2]) -> Option<Edit> {
    let find = |path: &Option<String>, names: &Names| {
        let path = path.as_ref()?.splitn(strip + 1, '/').nth(strip)?;
        let ends_so = |name: &&&str| Path::new(&names.path(name)).ends_with(path);
        names.run.iter().filter(ends_so).min_by_key(|name| name.len()).map(|&name| name.to_owned())
    };
    // In `diff -u a.c.orig a.c`, the new path stands for both.
    let old =
        find(&patch.old_path, &names[0]).or_else(|| patch.old_path.as_ref().and(find(&patch.new_path, &names[0])));
    let names = [old, find(&patch.new_path, &names[1])];
    let lines = LineEdits::Listed([patch.removed.clone(), patch.added.clone()]);
    names.iter().any(Option::is_some).then_some(Edit { names, lines })
}
