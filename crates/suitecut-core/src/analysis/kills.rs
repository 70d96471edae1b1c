//! The mutants that a store holds, and what became of each.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use crate::Result;
use crate::model::{FileId, Kind, Mutant, MutantStatus, MutantVerdict, Point, PointSet};
use crate::progress::Progress;
use crate::store::{Store, StoreWriter, TestId};

/// Stands for the original text of a mutant in a file that must not be quoted.
const WITHHELD: &str = "(not stored)";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub mutant: Mutant,
    pub status: MutantStatus,
    /// The tests that are known to kill it. Others may too.
    pub killed_by: Vec<TestId>,
    /// Whether a change in output counted as a kill.
    pub by_output: bool,
}

/// By file and position. Empty if `mutate` has not run.
pub fn findings(store: &Store) -> Result<Vec<Finding>> {
    let mut findings = recorded(store)?;
    if findings.is_empty() {
        return Ok(findings);
    }
    // A test that was measured since then may kill what the others spared.
    let mut run = PointSet::new();
    for test in untried_tests(store) {
        run |= store.set(test, Kind::Line)?.unwrap_or_default();
    }
    let points = store.points(Kind::Line)?;
    let place = |id: u32| Some((store.file_path(points[id as usize].file?), points[id as usize].line));
    let lines: HashSet<(&str, u32)> = run.iter().filter_map(place).collect();
    for Finding { mutant, status, .. } in &mut findings {
        let is_spared = matches!(status, MutantStatus::Survived | MutantStatus::NotCovered);
        if is_spared && (mutant.line..=mutant.end_line).any(|line| lines.contains(&(mutant.file.as_str(), line))) {
            *status = MutantStatus::Undecided;
        }
    }
    Ok(findings)
}

/// Like [`findings`], without regard to the tests that were measured since.
pub(crate) fn recorded(store: &Store) -> Result<Vec<Finding>> {
    let points = store.points(Kind::Mutant)?;
    let mut killers = vec![Vec::new(); points.len()];
    for (test, kills) in (0..).zip(store.map_tests(Kind::Mutant, |kills| kills)?) {
        for id in kills.unwrap_or_default() {
            killers[id as usize].push(test);
        }
    }
    let mut findings = Vec::new();
    for (point, killed_by) in points.iter().zip(killers) {
        let path = point.file.map(|file| store.file_path(file));
        let Some((mutant, verdict)) = path.and_then(|path| Mutant::from_point(path, point)) else { continue };
        let status = match verdict.status {
            MutantStatus::Killed if killed_by.is_empty() => MutantStatus::Undecided,
            status => status,
        };
        findings.push(Finding { mutant, status, killed_by, by_output: verdict.by_output });
    }
    findings.sort_by(|a, b| a.mutant.cmp(&b.mutant));
    Ok(findings)
}

/// The tests that were measured after `mutate` last ran.
pub(crate) fn untried_tests(store: &Store) -> impl Iterator<Item = TestId> {
    (0..).zip(store.tests()).filter(|(_, test)| test.sets[Kind::Mutant].is_none()).map(|(id, _)| id)
}

/// A copy of the store that holds these mutants, and no others.
pub(crate) fn write(store: &Store, findings: &[Finding], to: &Path, progress: &dyn Progress) -> Result<StoreWriter> {
    let files: HashMap<&str, FileId> =
        store.files().iter().map(|file| file.path.as_str()).zip((0..).map(FileId)).collect();
    let mut points: Vec<Point> = Vec::with_capacity(findings.len());
    let mut kills = vec![Some(PointSet::new()); store.tests().len()];
    let mut numbers = HashMap::new();
    for (id, finding) in (0..).zip(findings) {
        let verdict = MutantVerdict { status: finding.status, by_output: finding.by_output };
        let file = files[finding.mutant.file.as_str()];
        if store.may_quote(file)? {
            points.push(finding.mutant.to_point(file, verdict));
        } else {
            // The number tells apart the mutants of one place.
            let Mutant { line, column, .. } = finding.mutant;
            let number = numbers.entry((file, line, column)).and_modify(|it| *it += 1).or_insert(1);
            let replacement = format!("({} {number})", finding.mutant.operator);
            points.push(
                Mutant { original: WITHHELD.into(), replacement, ..finding.mutant.clone() }.to_point(file, verdict),
            );
        }
        for &test in &finding.killed_by {
            kills[test as usize].get_or_insert_default().insert(id);
        }
    }
    store.with_mutants(to, &points, &kills, progress)
}
