//! The change, cut into hunks that can be taken back one by one.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;

use super::bench::HunkSet;
use super::group::Suspect;
use crate::Result;
use crate::ecosystem::languages;
use crate::hashing::digest;
use crate::site::{Replacements, git};
use crate::source::diff::{FileChange, UNKNOWN_DIGEST, changed_files, matching};
use crate::source::tree::{Content, Overlay};
use crate::store::Store;
use crate::store::facts::MeasuredAt;
use crate::store::ignored::Ignored;
use crate::store::snapshot::working_tree;
use crate::syntax::Outline;

#[derive(Default)]
pub(super) struct Change {
    pub(super) files: Vec<ChangedFile>,
    /// By file, and then from the top down.
    pub(super) hunks: Vec<Hunk>,
}

pub(super) struct ChangedFile {
    /// The new one, or the old one of a deleted file.
    pub(super) path: String,
    pub(super) old_path: String,
    /// Before and now, each with its line ends. A file that is not text is one line.
    pub(super) lines: [Vec<Vec<u8>>; 2],
    exists: [bool; 2],
    /// Both versions are at hand, so it can be taken back.
    pub(super) is_known: bool,
    may_quote: bool,
}

pub(super) struct Hunk {
    pub(super) file: usize,
    /// Lines, counted from 0. Both are empty for the hunk that renames its file.
    pub(super) old: Range<usize>,
    pub(super) new: Range<usize>,
}

impl ChangedFile {
    /// Of the old version or the new. `None` for a language that is not parsed.
    pub(super) fn outline(&self, side: usize) -> Option<Outline> {
        let text = self.lines[side].concat();
        Some(Outline::new(languages().of_text(&self.path, &[&text])?, &text))
    }
}

impl Change {
    /// What differs between the working tree and the store, or else a revision. The files that are `exempt` are left out.
    pub(super) fn read(root: &Path, store: &Store, since: Option<&str>, exempt: &BTreeSet<String>) -> Result<Self> {
        let revision = since.map(|name| git::revision(root, name)).transpose()?;
        let mut changes = BTreeMap::new();
        for suite in store.suites()?.values() {
            let tree = working_tree(root, suite, &suite.fact()?.unwrap_or_default(), exempt);
            let found = match &revision {
                Some(overlay) => changed_files(&tree.with(overlay.clone()), &tree)?,
                None => changed_files(suite, &tree)?,
            };
            changes.extend(found.into_iter().map(|change| (change.path().to_owned(), change)));
        }
        let ignored = Ignored::at(root);
        changes.retain(|path, change| {
            let is_written_by_tests = change.old.as_ref().is_some_and(|old| old.digest == UNKNOWN_DIGEST);
            let is_own = Path::new(path).is_relative() && !path.split('/').any(|name| name == ".git");
            is_own && !is_written_by_tests && !exempt.contains(path) && !ignored.is_generated(path)
        });
        if !changes.values().all(FileChange::is_known) {
            let commit = store.fact::<MeasuredAt>()?;
            let then = commit.and_then(|it| git::revision(root, it.commit()?).ok()).unwrap_or_default();
            changes.values_mut().for_each(|change| recall(change, &then));
        }
        let mut change = Self::default();
        changes.values().for_each(|file| change.add(file, !ignored.is_private(file.path())));
        Ok(change)
    }

    pub(super) fn add(&mut self, change: &FileChange, may_quote: bool) {
        let is_text = change.is_known() && change.texts().iter().all(|text| !text.contains(&0));
        let split = |text: &[u8]| match is_text {
            true => text.split_inclusive(|&byte| byte == b'\n').map(Vec::from).collect(),
            false => vec![text.to_vec()],
        };
        let file = ChangedFile {
            path: change.path().into(),
            old_path: change.old_path().into(),
            lines: change.texts().map(split),
            exists: [change.old.is_some(), change.new.is_some()],
            is_known: change.is_known(),
            may_quote: may_quote && is_text,
        };
        let [old, new] = &file.lines;
        let mut spans = Vec::from_iter((file.path != file.old_path).then_some((0..0, 0..0)));
        if file.is_known && file.exists == [true, true] {
            spans.extend(differences(old, new));
        } else {
            spans.push((0..old.len(), 0..new.len()));
        }
        self.hunks.extend(spans.into_iter().map(|(old, new)| Hunk { file: self.files.len(), old, new }));
        self.files.push(file);
    }

    pub(super) fn file_of(&self, hunk: usize) -> &ChangedFile {
        &self.files[self.hunks[hunk].file]
    }

    /// The lines that a hunk removes, and those that it adds.
    pub(super) fn sides(&self, hunk: usize) -> [&[Vec<u8>]; 2] {
        let (Hunk { old, new, .. }, lines) = (&self.hunks[hunk], &self.file_of(hunk).lines);
        [&lines[0][old.clone()], &lines[1][new.clone()]]
    }

    /// The files that differ from the working tree when these hunks are taken back.
    pub(super) fn without(&self, hunks: &HunkSet) -> Replacements {
        let mut replacements = Replacements::new();
        let hunks = Vec::from_iter(hunks.iter().map(|&hunk| &self.hunks[hunk]));
        for own in hunks.chunk_by(|a, b| a.file == b.file) {
            let file = &self.files[own[0].file];
            let [old, new] = &file.lines;
            let (mut text, mut next) = (Vec::new(), 0);
            for hunk in own {
                text.extend(new[next..hunk.new.start].iter().chain(&old[hunk.old.clone()]).flatten());
                next = hunk.new.end;
            }
            text.extend(new[next..].iter().flatten());
            let is_moved_back = own[0].old.is_empty() && own[0].new.is_empty();
            replacements.insert(file.path.clone(), None);
            let path = if is_moved_back { &file.old_path } else { &file.path };
            replacements.insert(path.clone(), file.exists[0].then_some(text));
        }
        replacements
    }

    /// A hunk that only removes lines stands at the one after them.
    pub(super) fn suspect(&self, hunk: usize, confirmed: bool) -> Suspect {
        let (file, new) = (self.file_of(hunk), &self.hunks[hunk].new);
        let line = (new.start + 1).min(file.lines[1].len()).max(1) as u32;
        let marked = self.sides(hunk).into_iter().zip(['-', '+']).flat_map(|(lines, mark)| {
            lines.iter().map(move |line| format!("{mark}{}", String::from_utf8_lossy(line.trim_ascii_end())))
        });
        let code = marked.filter(|_| file.may_quote).collect();
        let end_line = line.max(new.end as u32);
        Suspect { file: file.path.clone(), line, end_line, confirmed, code, ..Suspect::default() }
    }
}

/// A store has only the digest of a file that is no source. The commit on which it was measured may have the text.
fn recall(change: &mut FileChange, then: &Overlay) {
    if let Some(old) = change.old.as_mut().filter(|old| old.bytes.is_none())
        && let Some(Content::Bytes(bytes)) = then.get(&old.path)
        && digest(bytes) == old.digest
    {
        old.bytes = Some(bytes.clone());
    }
}

/// The runs of lines that differ. Two with only blank lines between them are one.
fn differences(old: &[Vec<u8>], new: &[Vec<u8>]) -> Vec<(Range<usize>, Range<usize>)> {
    let mut spans: Vec<(Range<usize>, Range<usize>)> = Vec::new();
    let mut next = (0, 0);
    for (from, to) in matching(old, new).chain([(old.len(), new.len())]) {
        match spans.last_mut() {
            _ if (from, to) == next => {}
            Some(last) if new[last.1.end..next.1].iter().all(|line| line.trim_ascii().is_empty()) => {
                (last.0.end, last.1.end) = (from, to);
            }
            _ => spans.push((next.0..from, next.1..to)),
        }
        next = (from + 1, to + 1);
    }
    spans
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::model::FileId;
    use crate::source::diff::Side;

    fn side(path: &str, text: &str) -> Option<Side> {
        Some(Side { file: FileId(0), path: path.into(), digest: digest(text.as_bytes()), bytes: Some(text.into()) })
    }

    /// Each file has its path, its old text and its new one.
    pub(in crate::triage) fn edits(files: &[[&str; 3]]) -> Change {
        let mut change = Change::default();
        for [path, old, new] in files {
            change.add(&FileChange { old: side(path, old), new: side(path, new) }, true);
        }
        change
    }

    #[test]
    fn taking_every_hunk_back_gives_the_old_text() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let pieces = ["a\n", "b\n", "\n", "c\r\n", "}\n", "d"];
            let [old, new]: [String; 2] =
                [(); 2].map(|()| (0..random.usize(..20)).map(|_| pieces[random.usize(..pieces.len())]).collect());
            let change = edits(&[["f", &old, &new]]);
            let texts = change.without(&(0..change.hunks.len()).collect());
            assert_eq!(texts.get("f").map_or(new.as_bytes(), |text| text.as_ref().unwrap()), old.as_bytes(), "{seed}");
        }
    }

    #[test]
    fn a_new_name_and_an_edit_are_taken_back_apart() {
        let mut change = Change::default();
        change.add(&FileChange { old: side("from", "a\nb\n"), new: side("to", "a\nB\n") }, true);
        change.add(&FileChange { old: None, new: side("added", "") }, true);
        let text = |text: &str| Some(Vec::from(text));
        assert_eq!(change.without(&[0].into()), [("from".into(), text("a\nB\n")), ("to".into(), None)].into());
        assert_eq!(change.without(&[1].into()), [("to".into(), text("a\nb\n"))].into());
        assert_eq!(change.without(&[2].into()), [("added".into(), None)].into());
    }
}
