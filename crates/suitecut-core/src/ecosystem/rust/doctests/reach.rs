//! The doctests that can get to each function, as a store keeps them, and those that some edits can affect.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::Path;

use indexmap::IndexSet;
use itertools::Itertools;
use lazy_regex::{bytes_regex_is_match, regex_captures};
use path_clean::PathClean;
use serde::{Deserialize, Serialize};

use super::comments::DocComments;
use super::linked::place_of;
use super::measuring::Notes;
use crate::Result;
use crate::ecosystem::rust::coverage::rust_test_items;
use crate::ecosystem::rust::syntax::RUST;
use crate::fingerprint::{Mark, Programs, mark};
use crate::locking::lock;
use crate::paths::{relative_in, to_stored};
use crate::select::{Edits, Sources, confining_function};
use crate::site::git;
use crate::source::kinds::file_name;
use crate::store::facts::Fact;
use crate::syntax::contains_any;
use crate::syntax::edits::Edit;

#[derive(Serialize, Deserialize)]
pub(in crate::ecosystem::rust) struct Reach {
    /// The libraries' sources and the packages from elsewhere. A store may carry this fact on, and it holds only for these.
    sources: BTreeMap<String, Mark>,
    setting: BTreeSet<Mark>,
    /// Each makes rustdoc run the doctests of one item, and any others whose names contain it.
    filters: Vec<String>,
    /// The filters of the doctests whose reach is not known, such as those that are only compiled.
    unknown: BTreeSet<usize>,
    /// By a function's file and first line.
    reaching: BTreeMap<String, BTreeMap<u32, BTreeSet<usize>>>,
}

impl Fact for Reach {
    const KEY: &'static str = "reach of doctests";
}

impl Reach {
    /// `None` if the doctests were not measured, or if a name has an unknown form.
    pub(in crate::ecosystem::rust) fn of(
        notes: &Notes,
        root: &Path,
        programs: &Programs,
        library_sources: &BTreeSet<String>,
    ) -> Option<Self> {
        let linked = lock(&notes.programs).take()?.into_iter().into_group_map_by(|it| it.place.clone());
        let mut filters = IndexSet::new();
        let mut by_place = BTreeMap::<String, Vec<usize>>::new();
        for name in &notes.names {
            let (_, file, item, line) = regex_captures!(r"^(.+?) - (.*)\(line (\d+)\)", name)?;
            let filter = filter_in(item).or_else(|| filter_in(file))?;
            by_place.entry(place_of(file, line)).or_default().push(filters.insert_full(filter.to_owned()).0);
        }
        let mut unknown = BTreeSet::new();
        let mut by_path = BTreeMap::<&str, BTreeMap<u32, BTreeSet<usize>>>::new();
        for (place, filters) in by_place {
            let Some(programs) = linked.get(&place).filter(|it| it.len() == filters.len()) else {
                unknown.extend(filters);
                continue;
            };
            for (path, line) in programs.iter().flat_map(|it| &it.functions) {
                by_path.entry(path).or_default().entry(*line).or_default().extend(&filters);
            }
        }
        let top = git::top(root);
        let mut reaching = BTreeMap::<String, BTreeMap<u32, BTreeSet<usize>>>::new();
        for (path, functions) in by_path {
            let Some(path) = relative_in(&top, root, &Path::new(path).clean()) else { continue };
            let known = reaching.entry(to_stored(&path)).or_default();
            functions.into_iter().for_each(|(line, filters)| known.entry(line).or_default().extend(filters));
        }
        let source = |path: &String| {
            let text = std::fs::read(root.join(path)).ok()?;
            // Such a doctest may depend on all the text of a source.
            let includes_a_source = bytes_regex_is_match!(r"//[/!].*\binclude\w*!.*\.rs", &text);
            (!includes_a_source).then(|| (path.clone(), mark(&text)))
        };
        Some(Self {
            sources: library_sources.iter().filter(|it| RUST.owns(it)).map(source).collect::<Option<_>>()?,
            setting: programs.programs.first()?.setting.clone(),
            filters: filters.into_iter().collect(),
            unknown,
            reaching,
        })
    }

    /// Whether it was taken from the code that the store was measured on.
    pub(in crate::ecosystem::rust) fn is_of(&self, sources: &Sources, programs: &Programs) -> Result<bool> {
        for (file, known) in self.sources.iter().filter_map(|(path, known)| Some((sources.id(path)?, known))) {
            if sources.store.source(file)?.is_some_and(|text| mark(&text) != *known) {
                return Ok(false);
            }
        }
        Ok(programs.programs.first().is_some_and(|it| it.setting == self.setting))
    }

    /// The filters for the doctests that the edits to these sources of libraries can affect. `None` if that may be any.
    pub(in crate::ecosystem::rust) fn filters(
        &self,
        paths: &[&str],
        edits: &Edits,
        sources: &Sources,
    ) -> Option<BTreeSet<String>> {
        let mut filters = BTreeSet::<usize>::new();
        let mut documented = Vec::new();
        for path in paths {
            // A file that no doctest is linked with may only go by another name there.
            let functions = self.reaching.get(*path)?;
            let effect = Effect::of(path, edits, sources)?;
            for lines in effect.functions {
                filters.extend(functions.range(lines).flat_map(|it| it.1).chain(&self.unknown));
            }
            if effect.changes_own_doctests {
                documented.push(filter_in(file_name(path))?);
            }
        }
        Some(filters.into_iter().map(|it| &*self.filters[it]).chain(documented).map(String::from).collect())
    }
}

/// rustdoc parts a filter at white space, and takes a word that begins with a dash for an option.
fn filter_in(name: &str) -> Option<&str> {
    name.split_whitespace().find(|it| !it.starts_with('-'))
}

/// What the edits to one source mean to doctests.
struct Effect {
    /// Their old lines.
    functions: Vec<RangeInclusive<u32>>,
    /// A comment differs that holds only doctests of this file.
    changes_own_doctests: bool,
}

impl Effect {
    /// `None` if an edit may act on code that does not call its function, or alters a doctest of another file.
    fn of(path: &str, edits: &Edits, sources: &Sources) -> Option<Self> {
        let (pair, edits) =
            edits.of(path).filter(|(pair, _)| pair.change.is_known() && pair.change.old_path() == path)?;
        let [old, new] = pair.change.texts();
        let [old_comments, new_comments] = [old, new].map(DocComments::of);
        if old_comments.others != new_comments.others || contains_any(new, &["line!", ".line()"]) {
            return None;
        }
        let [old_tests, new_tests] = [old, new].map(rust_test_items);
        let is_in_library = |edit: &&Edit| {
            let mut versions = edit.versions((&pair.old, &old_tests), (&pair.new, &new_tests));
            versions.any(|((outline, tests), unit)| !tests.iter().any(|it| it.contains(outline[unit].lines.end())))
        };
        // The body of such a function decides what its result can do, such as whether it is `Send`.
        let is_opaque = |function| {
            let mut result = pair.old.texts(function).skip_while(|token| token != b"->");
            pair.old.has_token(function, "async") || result.any(|token| token == b"impl")
        };
        let lines = |edit: &Edit| {
            confining_function(sources, pair, *edit).filter(|&it| !is_opaque(it)).map(|it| pair.old[it].lines.clone())
        };
        Some(Self {
            functions: edits.iter().filter(is_in_library).map(lines).collect::<Option<_>>()?,
            changes_own_doctests: old_comments.local != new_comments.local,
        })
    }
}
