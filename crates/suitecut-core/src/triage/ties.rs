//! Which hunks are likely to build only together. The runs decide; this only saves some of them.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::bench::HunkSet;
use super::hunks::Change;
use crate::ecosystem::languages;
use crate::graph::reachable;
use crate::source::kinds::file_name;
use crate::syntax::words;

/// Both are by hunk.
pub(super) struct Ties {
    /// Those that it is tied to directly.
    pub(super) direct: Vec<HunkSet>,
    /// It and the others in its function, which often make sense only together.
    pub(super) mates: Vec<HunkSet>,
}

impl Ties {
    pub(super) fn none(hunks: usize) -> Self {
        Self { direct: vec![HunkSet::new(); hunks], mates: (0..hunks).map(|hunk| [hunk].into()).collect() }
    }

    pub(super) fn of(change: &Change) -> Self {
        let mut ties = Self::none(change.hunks.len());
        let code = Vec::from_iter((0..change.hunks.len()).filter(|&it| languages().is_code(&change.file_of(it).path)));
        for own in code.chunk_by(|&a, &b| change.hunks[a].file == change.hunks[b].file) {
            ties.by_brackets(change, own);
            ties.by_functions(change, own);
        }
        (0..2).for_each(|side| ties.by_names(change, &code, side));
        ties
    }

    /// The hunk, and all that are tied to it through any others.
    pub(super) fn bundle(&self, hunk: usize) -> HunkSet {
        reachable([hunk], |hunk| self.direct[hunk].iter().chain(&self.mates[hunk]).copied())
    }

    fn tie(&mut self, a: usize, b: usize) {
        if a != b {
            self.direct[a].insert(b);
            self.direct[b].insert(a);
        }
    }

    /// A hunk that opens more brackets than it closes needs the one that makes up for it.
    fn by_brackets(&mut self, change: &Change, own: &[usize]) {
        let depth = |lines: &[Vec<u8>]| -> isize {
            lines.iter().flatten().map(|it| isize::from(b"([{".contains(it)) - isize::from(b")]}".contains(it))).sum()
        };
        let (mut open, mut sum) = (Vec::new(), 0);
        for &hunk in own {
            let [old, new] = change.sides(hunk).map(depth);
            sum += new - old;
            open.extend((old != new).then_some(hunk));
            if sum == 0 {
                std::mem::take(&mut open).windows(2).for_each(|pair| self.tie(pair[0], pair[1]));
            }
        }
    }

    fn by_functions(&mut self, change: &Change, own: &[usize]) {
        let Some(outline) = change.file_of(own[0]).outline(1).filter(|_| own.len() > 1) else { return };
        let functions = Vec::from_iter(outline.functions().map(|unit| outline[unit].lines.clone()));
        let home = |hunk: usize| {
            let lines = &change.hunks[hunk].new;
            functions.iter().position(|it| *it.start() as usize <= lines.end && lines.start < *it.end() as usize)
        };
        for mates in own.chunk_by(|&a, &b| home(a).is_some() && home(a) == home(b)) {
            mates.iter().for_each(|&hunk| self.mates[hunk].extend(mates));
        }
    }

    /// A name that only one version has is defined by one of the hunks that hold it, and used by the others.
    fn by_names(&mut self, change: &Change, code: &[usize], side: usize) {
        let other_lines = change.files.iter().flat_map(|file| &file.lines[1 - side]);
        let in_other_version: HashSet<&str> = other_lines.flat_map(|line| words(line)).collect();
        let mut first_holders = HashMap::new();
        for &hunk in code {
            let (file, lines) = (change.file_of(hunk), change.sides(hunk)[side]);
            let is_whole = lines.len() == file.lines[side].len() || change.sides(hunk).iter().all(|it| it.is_empty());
            let stem = words(file_name([&file.old_path, &file.path][side]).as_bytes()).next().filter(|_| is_whole);
            let lines = lines.iter().filter(|line| !is_comment(line));
            let names: BTreeSet<&str> = lines.flat_map(|line| words(line)).chain(stem).collect();
            for name in names.into_iter().filter(|name| !in_other_version.contains(name)) {
                self.tie(*first_holders.entry(name).or_insert(hunk), hunk);
            }
        }
    }
}

fn is_comment(line: &[u8]) -> bool {
    [&b"//"[..], b"/*", b"* ", b"# "].iter().any(|start| line.trim_ascii_start().starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::super::hunks::tests::edits;
    use super::*;

    #[test]
    fn a_new_name_and_a_pair_of_brackets_tie_their_hunks() {
        let change = edits(&[
            ["a.c", "int x;\nint y;\n", "int half(int x);\nint x;\nint y = 1;\n"],
            ["b.c", "f(x);\n;\ng();\nh();\n", "f(half(x));\n;\nif (y) {\ng();\n}\nh();\n"],
        ]);
        let ties = Ties::of(&change);
        assert_eq!([0, 1, 3].map(|hunk| ties.bundle(hunk)), [[0, 2].into(), [1].into(), [3, 4].into()]);
    }
}
