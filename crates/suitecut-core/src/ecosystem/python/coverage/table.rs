//! The points that probes stand for. `suitecut_tracer/probes.py` writes the tables.

use serde::Deserialize;

use super::scope::Scope;
use crate::coverage::Recording;
use crate::coverage::test_code::WHOLE_FILE;
use crate::model::{Kind, Recorder};

/// A file that some process has loaded with probes.
#[derive(Deserialize)]
pub(crate) struct Module {
    path: String,
    /// The number of its first probe in this run. The table counts from there.
    first: u32,
    table: Table,
}

#[derive(Deserialize)]
struct Table {
    probes: u32,
    /// A probe and a line.
    lines: Vec<(u32, u32)>,
    /// A probe, one whose count is taken from it or else -1, a line, and the number of the outcome on that line.
    branches: Vec<(u32, i64, u32, u32)>,
    /// A probe, a name, the first line and the last.
    functions: Vec<(u32, String, u32, u32)>,
}

#[derive(Clone)]
struct Point {
    kind: Kind,
    id: u32,
    less: Option<u32>,
}

/// The probes of one run.
#[derive(Default)]
pub(super) struct Probes {
    /// By probe.
    points: Vec<Vec<Point>>,
    /// By probe. All are zero between calls.
    counts: Vec<u64>,
}

impl Probes {
    /// Lists every point of a module, so that those which no test runs are known too.
    pub(super) fn add(&mut self, Module { path, first, table }: Module, recording: &mut Recording<'_>) {
        let Some(file) = recording.readers().file(&path, None) else { return };
        let end = self.points.len().max(first as usize + table.probes as usize);
        self.points.resize(end, Vec::new());
        self.counts.resize(end, 0);

        let recorder = &mut recording.recorder;
        let mut add = |probe: u32, point| self.points[(first + probe) as usize].push(point);
        for (probe, line) in table.lines {
            let id = recorder.intern(Kind::Line, Some(file), line, "");
            add(probe, Point { kind: Kind::Line, id, less: None });
        }
        for (probe, less, line, outcome) in table.branches {
            let id = recorder.intern(Kind::Branch, Some(file), line, &outcome.to_string());
            add(probe, Point { kind: Kind::Branch, id, less: u32::try_from(less).ok().map(|less| first + less) });
        }
        for (probe, name, line, last_line) in table.functions {
            let id = recorder.intern(Kind::Function, Some(file), line, &name);
            recorder.catalogue().set_end_line(id, last_line);
            add(probe, Point { kind: Kind::Function, id, less: None });
        }
        if path.ends_with("/conftest.py") {
            recorder.catalogue().mark_test_code(file, WHOLE_FILE);
        }
    }

    /// The probes of a file that the config leaves out stand for nothing.
    pub(super) fn record(&mut self, scope: &Scope, recorder: &mut Recorder<'_>) {
        let known = self.points.len();
        let hits = scope.probes.iter().map(|&probe| probe as usize).zip(&scope.counts).filter(|hit| hit.0 < known);
        for (probe, &count) in hits.clone() {
            self.counts[probe] = count;
        }
        for (probe, &count) in hits.clone() {
            for point in &self.points[probe] {
                let less = point.less.map_or(0, |less| self.counts[less as usize]);
                recorder.hit(point.kind, point.id, count.saturating_sub(less));
            }
        }
        for (probe, _) in hits {
            self.counts[probe] = 0;
        }
    }
}
