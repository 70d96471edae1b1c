//! Chooses the edits. The kinds of place take turns, so that a few settings are not lost among many functions.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use fastrand::Rng;

use super::change::{Change, Edit, Place};
use super::code::Code;
use super::plain;
use crate::config::CONFIG_FILE;
use crate::ecosystem::languages;
use crate::site::git;
use crate::source::kinds::{extension, is_build_file};
use crate::syntax::is_listed;

/// One round of edits.
const TURNS: [Place; 10] = {
    use Place::{BuildFile, Class, Data, Function, Settings, Test, TopLevel};
    [Function, Function, Function, TopLevel, TopLevel, Class, Test, BuildFile, Settings, Data]
};
/// After so many draws in vain, the project is taken to have no more places of a kind.
const MOST_TRIES: usize = 60;
const LARGEST_FILE: u64 = 1 << 20;
/// These two lists only spread the edits, and say nothing about a file's effect.
const OF_SETTINGS: &str = "toml ini cfg conf json yaml yml env properties";
const OF_TESTS: &str = "test tests testsuite unittest unittests conftest spec";

/// The same files and seed give the same edits, and a larger count only adds more.
pub(in crate::replay) fn draw(root: &Path, count: usize, seed: u64) -> Vec<Edit> {
    let files = Vec::from_iter(git::tracked(root).into_iter().filter(|file| file != CONFIG_FILE));
    let mut drawing = Drawing { root, random: Rng::with_seed(seed), drawn: HashSet::new() };
    let mut turns = TURNS.to_vec();
    let mut edits = Vec::new();
    while edits.len() < count && !turns.is_empty() {
        drawing.random.shuffle(&mut turns);
        turns.retain(|&place| drawing.edit_in(place, &files).map(|edit| edits.push(edit)).is_some());
    }
    edits.truncate(count);
    edits
}

struct Drawing<'a> {
    root: &'a Path,
    random: Rng,
    drawn: HashSet<(&'a str, Change)>,
}

impl<'a> Drawing<'a> {
    /// Among plain files each extension is equally likely, so that many pages of a manual do not crowd out a few templates.
    fn edit_in(&mut self, place: Place, files: &'a [String]) -> Option<Edit> {
        let mut by_extension: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for file in files.iter().filter(|file| can_hold(file, place)) {
            let key = if languages().of(file).is_some() { "" } else { extension(file) };
            by_extension.entry(key).or_default().push(file);
        }
        (0..MOST_TRIES).find_map(|_| {
            let alike = self.random.choice(by_extension.values())?;
            let file = *self.random.choice(alike)?;
            let text = self.read(file)?;
            let change = match languages().of_text(file, &[text.as_bytes()]) {
                Some(language) => Code::new(language, &text).change(place, is_of_tests(file), &mut self.random),
                None => plain::change(&text, place, &mut self.random),
            }?;
            self.drawn.insert((file, change.clone())).then(|| Edit::new(file, &text, place, change))
        })
    }

    /// `None` for a link, and for a file that is large or is no text.
    fn read(&self, file: &str) -> Option<String> {
        let path = self.root.join(file);
        path.symlink_metadata().ok().filter(|about| about.is_file() && about.len() <= LARGEST_FILE)?;
        std::fs::read_to_string(path).ok().filter(|text| !text.contains('\0'))
    }
}

fn can_hold(file: &str, place: Place) -> bool {
    if languages().of(file).is_some() {
        let is_in_code = matches!(place, Place::Function | Place::TopLevel | Place::Class);
        place == Place::Test || (is_in_code && !is_of_tests(file))
    } else if is_build_file(file) || languages().is_code(file) {
        place == Place::BuildFile
    } else if is_listed(OF_SETTINGS, extension(file)) {
        place == Place::Settings
    } else {
        place == Place::Data
    }
}

fn is_of_tests(file: &str) -> bool {
    file.to_lowercase().split(|it: char| !it.is_alphanumeric()).any(|word| is_listed(OF_TESTS, word))
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::site::Invocation;

    fn project(files: &[(&str, &str)]) -> tempfile::TempDir {
        let root = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, text)| std::fs::write(root.path().join(name), text).unwrap());
        Invocation::shell("git init -q && git add .", root.path()).output().unwrap();
        root
    }

    #[test(needs("git"))]
    fn every_kind_of_place_gets_edits_that_follow_from_the_seed_and_apply_as_patches() {
        let root = project(&[
            (
                "shop.py",
                "RATE = 2\nNAME = 'é shop'\nclass Cart:\n    size = 3\n    def is_full(self):\n        return self.size > 4\n",
            ),
            ("test_shop.py", "def test_rate():\n    assert 1 + 1 == 2\n"),
            ("Makefile", "check:\n\tpytest\n"),
            ("shop.ini", "[shop]\r\nopen = true\r\n"),
            ("prices.csv", "tea,12"),
            ("suitecut.toml", "[runner]\n"),
        ]);
        let diffs = |count, seed| Vec::from_iter(draw(root.path(), count, seed).into_iter().map(|edit| edit.diff));
        assert_eq!(diffs(4, 1), diffs(12, 1)[..4]);
        assert_ne!(diffs(12, 1), diffs(12, 2));

        let all = draw(root.path(), usize::MAX, 1);
        assert_eq!(all.iter().map(|edit| edit.place).unique().count(), 7);
        assert!(all.iter().all(|edit| edit.file != CONFIG_FILE));
        for edit in all {
            edit.apply(root.path()).unwrap();
            std::fs::write(root.path().join("diff"), &edit.diff).unwrap();
            Invocation::shell("git apply -R diff && git diff --exit-code", root.path()).output().expect(&edit.diff);
        }
    }

    #[test(needs("git"))]
    fn functions_and_top_levels_are_edited_in_every_language() {
        let sources = [
            ("a.c", "int rate = 2;\nint next(int n) { return n + rate; }\n"),
            ("a.go", "package a\nvar rate = 2\nfunc Next(n int) int { return n + rate }\n"),
            ("a.rs", "const RATE: i32 = 2;\nfn next(n: i32) -> i32 { n + RATE }\n"),
            ("a.ts", "const rate = 2;\nfunction next(n: number) { return n + rate; }\n"),
        ];
        for (name, text) in sources {
            let edits = draw(project(&[(name, text)]).path(), usize::MAX, 1);
            let has = |place, part| edits.iter().any(|edit| edit.place == place && edit.diff.contains(part));
            assert!(has(Place::Function, "n - ") && has(Place::TopLevel, "= 3"), "{edits:?}");
        }
    }
}
