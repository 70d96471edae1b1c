//! Which tests must meet the mutants again, although a change cannot affect them.
//!
//! A mutant sends a test along lines that it did not run when it was measured, such as the branch in which it fails.
//! An edit there leaves its coverage as it was, and changes what it kills.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use crate::Result;
use crate::coverage::test_code::{WHOLE_FILE, may_hold_tests};
use crate::ecosystem::languages;
use crate::model::{FileId, Kind, Point, PointSet};
use crate::store::Store;
use crate::syntax::Role;
use crate::syntax::edits::{Comparison, Edit};

/// The old lines of each function or other definition that was edited.
pub(super) fn edited_definitions(comparison: &Comparison<'_>) -> Vec<RangeInclusive<u32>> {
    let old = comparison.old;
    let definition = |edit: &Edit| {
        let parent = edit.parent(old);
        let is_function = old[parent].role() == Role::Function;
        let unit = old.function_around(parent).or(is_function.then_some(parent)).or(edit.old())?;
        Some(old[unit].lines.clone())
    };
    comparison.edits.iter().filter_map(definition).collect()
}

/// For each test, whether it ran a part of an edited definition.
///
/// Test code that no test ran may be what reports a failure. It counts for the tests that ran a part of its file, or
/// else for all of them.
pub(super) fn doubted(store: &Store, edited: &HashMap<FileId, &[RangeInclusive<u32>]>) -> Result<Vec<bool>> {
    let mut by_file: HashMap<FileId, Vec<(u32, &Point)>> = HashMap::new();
    for (id, point) in (0..).zip(store.points(Kind::Line)?) {
        if let Some(file) = point.file.filter(|file| edited.contains_key(file)) {
            by_file.entry(file).or_default().push((id, point));
        }
    }
    let run = store.union(Kind::Line)?;
    let mut nearby = PointSet::new();
    for (file, definitions) in edited {
        let points = by_file.remove(file).unwrap_or_default();
        let path = store.file_path(*file);
        // Where a language measures no line of a file, selection does not go by lines. The macros of a header are
        // measured where they are used.
        if points.is_empty() && !languages().of(path).is_some_and(|it| it.has_optional_coverage) {
            continue;
        }
        let is_test_code = may_hold_tests(path) || points.iter().any(|(_, point)| point.test_code);
        let run_within = |lines: &RangeInclusive<u32>| -> PointSet {
            let within = points.iter().filter(|(id, point)| lines.contains(&point.line) && run.contains(*id));
            within.map(|&(id, _)| id).collect()
        };
        for definition in *definitions {
            let mut reached = run_within(definition);
            if reached.is_empty() && is_test_code {
                reached = run_within(&WHOLE_FILE);
                if reached.is_empty() {
                    return Ok(vec![true; store.tests().len()]);
                }
            }
            nearby |= reached;
        }
    }
    let reaches = store.map_tests(Kind::Line, |lines| !lines.is_disjoint(&nearby))?;
    Ok(reaches.into_iter().map(|reaches| reaches == Some(true)).collect())
}
