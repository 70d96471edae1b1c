//! The tests that run a line.

use super::impact::points_in;
use super::sources::Sources;
use crate::model::{FileId, Kind, PointSet};
use crate::source::diff::{LineMap, lines};
use crate::store::{Store, TestId};
use crate::syntax::{Languages, ROOT, Role};
use crate::{Error, Result};

#[derive(Debug, Clone)]
pub struct LineTests {
    pub tests: Vec<TestId>,
    /// The number of the line in the version that was measured.
    pub measured_line: u32,
    /// The measured lines that stand for the one asked for: itself, or those of its statement. None if it has no code.
    pub lines: Vec<u32>,
    /// It also runs outside any test.
    pub shared: bool,
    /// It runs in some runs of a test and not in others.
    pub noisy: bool,
}

/// `line` counts in the file as it is `now`, if it is still there.
pub fn tests_of_line(
    store: &Store,
    file: FileId,
    now: Option<&[u8]>,
    line: u32,
    languages: &Languages,
) -> Result<LineTests> {
    let sources = Sources::new(store, languages)?;
    let line = measured_line(store, file, now, line)?;
    let mut ids = points_in(&sources, file, &vec![line..=line]);
    if let Some(outline) = sources.outline(file)?.filter(|_| ids.is_empty()) {
        let is_head = |&unit: &usize| {
            let holds_line = (*outline[unit].lines.start()..=outline[unit].head_end).contains(&line);
            holds_line && matches!(outline[unit].role(), Role::Statement | Role::Declaration)
        };
        let head =
            outline.within(ROOT).rfind(is_head).map(|unit| *outline[unit].lines.start()..=outline[unit].head_end);
        ids = points_in(&sources, file, &Vec::from_iter(head));
    }
    let all = store.points(Kind::Line)?;
    let points = ids.iter().map(|&id| &all[id as usize]);
    let wanted = PointSet::from_iter(&ids);
    let hit = store.map_tests(Kind::Line, |set| !set.is_disjoint(&wanted))?;
    Ok(LineTests {
        tests: (0..).zip(hit).filter(|it| it.1 == Some(true)).map(|it| it.0).collect(),
        measured_line: line,
        lines: points.clone().map(|point| point.line).collect(),
        shared: points.clone().any(|point| point.shared),
        noisy: points.clone().any(|point| point.noisy),
    })
}

fn measured_line(store: &Store, file: FileId, now: Option<&[u8]>, line: u32) -> Result<u32> {
    let Some(old) = store.source(file)? else { return Ok(line) };
    let now = now.unwrap_or(&old);
    let error = match lines(now).count() {
        count if line == 0 || line as usize > count => {
            Error::new(format!("there is no such line: the file has {count}")).cure("Lines count from 1.")
        }
        _ => Error::new("this line was edited since the tests were measured")
            .cure("`suitecut select` lists the tests that can reach it."),
    };
    LineMap::new(&old, now).old_line(line).ok_or_else(|| error.in_file(store.file_path(file)).at_line(line.into()))
}
