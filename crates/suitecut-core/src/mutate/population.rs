//! The mutants of a store's measured code.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::Path;

use globset::GlobSet;
use itertools::Itertools;
use rayon::prelude::*;

use super::freshness;
use super::operators::{Edit, Set};
use super::schema::{MutableFile, Schema};
use crate::coverage::test_code::may_hold_tests;
use crate::ecosystem::switches_for;
use crate::hashing::digest;
use crate::model::{FileId, Kind, Mutant, PointSet};
use crate::progress::Progress;
use crate::store::Store;
use crate::switch::{Facts, MutantId};
use crate::{InFile, Result};

/// Larger files are generated as a rule, and their schema would be many times larger still.
const LARGEST_FILE: usize = 2 << 20;

/// Mutants are numbered from 1, by file and position.
pub(super) struct Population {
    files: Vec<(MutableFile, Lines)>,
    members: Vec<Member>,
    pub(super) not_mutated: NotMutated,
}

/// By file, the lines that tests run and that have no mutants, since the code could not be parsed or is too large.
pub type NotMutated = BTreeMap<String, Vec<u32>>;

struct Member {
    mutant: Mutant,
    file: usize,
    edit: usize,
}

/// What the store knows of a file's lines.
#[derive(Default)]
struct Lines {
    /// The points that were run, by line.
    run: BTreeMap<u32, u32>,
    /// The lines that coverage speaks of, whether or not they were run.
    counted: BTreeSet<u32>,
    /// The lines that also ran outside any test.
    shared: BTreeSet<u32>,
    test_code: BTreeSet<u32>,
}

impl Population {
    /// Without `include`, every measured file of the project that is no test is mutated.
    pub(super) fn find(
        store: &Store,
        root: &Path,
        set: Set,
        include: &GlobSet,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let mut texts = Vec::new();
        let mut not_mutated = NotMutated::new();
        for (file, lines) in lines_by_file(store)? {
            let path = store.file_path(file);
            let is_wanted = if include.is_empty() { !may_hold_tests(path) } else { include.is_match(path) };
            let is_own = Path::new(path).is_relative() && !path.starts_with("../") && !path.starts_with(".suitecut/");
            let Some(language) = switches_for(path).filter(|_| is_wanted && is_own) else { continue };
            match measured_text(store, root, file)? {
                Some(text) if text.len() > LARGEST_FILE => {
                    progress.warn(&format!("{path} is too large to mutate."));
                    not_mutated.insert(path.into(), lines.run.into_keys().collect());
                }
                Some(text) => texts.push((path, text, language, lines)),
                None => {}
            }
        }
        let parse = |(path, text, language, lines): (&str, Vec<u8>, _, Lines)| {
            (MutableFile::parse(path, &text, language, set), lines)
        };
        let mut files: Vec<(MutableFile, Lines)> = texts.into_par_iter().map(parse).collect();
        files.sort_by(|(a, _), (b, _)| a.path.cmp(&b.path));

        let mut members = Vec::new();
        for (place, (file, lines)) in files.iter().enumerate() {
            not_mutated.insert(file.path.clone(), unread(file, lines, progress));
            for (number, edit) in file.edits.iter().enumerate() {
                if lines.test_code.range(edit.function.clone()).next().is_none() {
                    members.push(Member { mutant: file.mutant(edit), file: place, edit: number });
                }
            }
        }
        not_mutated.retain(|_, lines| !lines.is_empty());
        Ok(Self { files, members, not_mutated })
    }

    pub(super) fn ids(&self) -> RangeInclusive<MutantId> {
        1..=self.members.len() as MutantId
    }

    pub(super) fn mutant(&self, id: MutantId) -> &Mutant {
        &self.member(id).mutant
    }

    pub(super) fn edit(&self, id: MutantId) -> &Edit {
        let member = self.member(id);
        &self.files[member.file].0.edits[member.edit]
    }

    pub(super) fn facts(&self, id: MutantId) -> Facts {
        self.files[self.member(id).file].0.language.facts()
    }

    pub(super) fn share_a_site(&self, a: MutantId, b: MutantId) -> bool {
        self.member(a).file == self.member(b).file && self.edit(a).site == self.edit(b).site
    }

    /// The points of the mutant's function that some test runs. Tools differ on which line of a statement counts,
    /// so only the function is a safe bound on the tests that can reach a mutant.
    pub(super) fn function_points(&self, id: MutantId) -> impl Iterator<Item = u32> {
        self.lines(id).run.range(self.edit(id).function.clone()).map(|(_, &point)| point)
    }

    /// Whether the mutant's function also runs outside the tests, as at import.
    pub(super) fn is_shared(&self, id: MutantId) -> bool {
        self.lines(id).shared.range(self.edit(id).function.clone()).next().is_some()
    }

    pub(super) fn may_be_reached(&self, id: MutantId) -> bool {
        self.function_points(id).next().is_some() || self.is_shared(id)
    }

    /// The points on the mutant's own lines that some test runs.
    pub(super) fn own_points(&self, id: MutantId) -> PointSet {
        let mutant = self.mutant(id);
        self.lines(id).run.range(mutant.line..=mutant.end_line).map(|(_, &point)| point).collect()
    }

    /// A test that has run none of these has not reached the mutant. Coverage may count a statement only on its first line.
    pub(super) fn telling_points(&self, id: MutantId) -> PointSet {
        let mutant = self.mutant(id);
        match self.lines(id).counted.range(mutant.line..=mutant.end_line).next() {
            Some(_) => self.own_points(id),
            None => self.function_points(id).collect(),
        }
    }

    /// The files that hold one of these mutants, by path.
    pub(super) fn schemas(&self, mutants: &[MutantId], board: &Path) -> BTreeMap<String, Schema> {
        let by_file = mutants.iter().map(|&id| (self.member(id).file, (id, self.edit(id)))).into_group_map();
        let schema = |(place, mutants): (usize, _)| {
            let file = &self.files[place].0;
            (file.path.clone(), file.schema(mutants, board))
        };
        by_file.into_iter().map(schema).collect()
    }

    fn member(&self, id: MutantId) -> &Member {
        &self.members[id as usize - 1]
    }

    fn lines(&self, id: MutantId) -> &Lines {
        &self.files[self.member(id).file].1
    }
}

fn unread(file: &MutableFile, lines: &Lines, progress: &dyn Progress) -> Vec<u32> {
    let unread: Vec<u32> = file.unread_lines().into_iter().filter(|line| lines.run.contains_key(line)).collect();
    if let Some(first) = unread.first() {
        progress.warn(&format!(
            "{}:{first}: suitecut cannot parse this code, so {} of the lines that tests run in this file get no mutants.",
            file.path,
            unread.len()
        ));
    }
    unread
}

fn lines_by_file(store: &Store) -> Result<BTreeMap<FileId, Lines>> {
    let run = store.union(Kind::Line)?;
    let mut files: BTreeMap<FileId, Lines> = BTreeMap::new();
    for (id, point) in (0..).zip(store.points(Kind::Line)?) {
        let Some(file) = point.file else { continue };
        let lines = files.entry(file).or_default();
        lines.counted.insert(point.line);
        if run.contains(id) {
            lines.run.insert(point.line, id);
        }
        if point.shared {
            lines.shared.insert(point.line);
        }
        if point.test_code {
            lines.test_code.insert(point.line);
        }
    }
    Ok(files)
}

/// The file as it is now, which must be as it was measured. `None` if it was not found then.
fn measured_text(store: &Store, root: &Path, file: FileId) -> Result<Option<Vec<u8>>> {
    let Some(measured) = store.files()[file.index()].digest else { return Ok(None) };
    let path = store.file_path(file);
    let text = match std::fs::read(root.join(path)) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => None,
        read => Some(read.in_file(path)?),
    };
    if text.as_ref().is_none_or(|text| digest(text) != measured) {
        return Err(freshness::changed(path));
    }
    Ok(text)
}
