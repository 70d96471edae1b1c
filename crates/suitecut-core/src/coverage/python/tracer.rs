//! Turns what the tracer wrote into profiles.
//!
//! A test's profile is its own scope with every scope that it uses, such as a module's fixture. The points of a shared
//! scope, such as the imports before the first test, are marked as shared.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::Path;

use super::outline::{OUTCOMES, Outline};
use super::scope::{Scope, SubprocessLine, Trace};
use crate::coverage::recording::Recording;
use crate::coverage::source::CoverageSource;
use crate::coverage::test_code::WHOLE_FILE;
use crate::model::{Doubt, FileId, Kind, Outcome, Profile, Recorder};
use crate::process::{Invocation, json_values};
use crate::{InFile, Result};

const MODULES: [(&str, &str); 2] = [
    ("suitecut_tracer.py", include_str!("suitecut_tracer.py")),
    ("sitecustomize.py", include_str!("sitecustomize.py")),
];
/// Where each subprocess leaves its file, in a folder named after the scope that started it.
const SUBPROCESSES: &str = "subprocesses";
const TRACER_LOST: &str = "a debugger or a RecursionError removed the tracer";
const SUBPROCESS_SILENT: &str = "a Python subprocess was killed, isolated or still running";

#[derive(Default)]
struct Work {
    profiles: Vec<Profile>,
    uses: Vec<u32>,
    shared: bool,
    doubt: Option<&'static str>,
}

/// The scopes of one Python process, which runs many tests.
#[derive(Default)]
pub(crate) struct PythonTracer {
    ended: Option<u32>,
    works: HashMap<u32, Work>,
    outlines: HashMap<FileId, Outline>,
}

impl PythonTracer {
    /// Adds a scope that the traced process reported.
    pub(crate) fn add_scope(&mut self, scope: Scope, recording: &mut Recording<'_>) -> Result<()> {
        self.add(scope.number, scope, recording)
    }

    /// Adds to what the scope `owner` did.
    fn add(&mut self, owner: u32, scope: Scope, recording: &mut Recording<'_>) -> Result<()> {
        for (path, trace) in &scope.files {
            let Some(file) = recording.readers().file(path, None) else { continue };
            let outline = match self.outlines.entry(file) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(catalogue(Path::new(path), file, &mut recording.recorder)?),
            };
            record(trace, outline, file, &mut recording.recorder);
        }
        scope.opened.iter().for_each(|path| recording.opened(path));
        let work = self.works.entry(owner).or_default();
        let profile = recording.recorder.finish();
        work.shared |= scope.shared;
        if work.shared {
            mark_shared(&profile, &recording.recorder);
        }
        work.profiles.push(profile);
        work.uses.extend(scope.uses);
        work.doubt = work.doubt.or(scope.lost.then_some(TRACER_LOST));
        Ok(())
    }

    /// Adds the subprocesses of a scope that have ended, and says whether all have.
    fn add_subprocesses(&mut self, owner: u32, folder: &Path, recording: &mut Recording<'_>) -> Result<bool> {
        let mut all_ended = true;
        for file in std::fs::read_dir(folder.join(owner.to_string())).into_iter().flatten().flatten() {
            let text = std::fs::read_to_string(file.path()).in_file(file.path())?;
            if !text.ends_with('\n') {
                all_ended = false;
                continue;
            }
            std::fs::remove_file(file.path()).in_file(file.path())?;
            for line in json_values::<SubprocessLine>("the Python tracer", &text)? {
                if let Some(scope) = line.scope {
                    self.add(owner, scope, recording)?;
                }
            }
        }
        Ok(all_ended)
    }

    /// Names the scope of the test that has just ended, which the next [`CoverageSource::read`] records and forgets.
    pub(crate) fn end_test(&mut self, scope: u32) {
        self.ended = Some(scope);
    }

    /// What a subprocess reports after its tests have ended, as a fixture's server does, is shared.
    pub(crate) fn finish(mut self, folder: &Path, recording: &mut Recording<'_>) -> Result<()> {
        let subprocesses = &folder.join(SUBPROCESSES);
        let folders = std::fs::read_dir(subprocesses).into_iter().flatten().flatten();
        for owner in folders.filter_map(|folder| folder.file_name().to_str()?.parse().ok()) {
            self.works.entry(owner).or_default().shared = true;
            self.add_subprocesses(owner, subprocesses, recording)?;
        }
        Ok(())
    }
}

impl CoverageSource for PythonTracer {
    fn attach(&self, program: Invocation, folder: &Path) -> Result<Invocation> {
        for (name, text) in MODULES {
            std::fs::write(folder.join(name), text).in_file(folder)?;
        }
        let mut search = OsString::from(folder);
        if let Some(others) = program.variable("PYTHONPATH") {
            search.push(":");
            search.push(others);
        }
        Ok(program.env("PYTHONPATH", search).env("SUITECUT_EXCHANGE", folder))
    }

    fn read(&mut self, folder: &Path, _: Outcome, recording: &mut Recording<'_>) -> Result<Vec<Doubt>> {
        let Some(scope) = self.ended.take() else { return Ok(Vec::new()) };
        let subprocesses = &folder.join(SUBPROCESSES);
        let mut used = BTreeSet::new();
        let mut waiting = vec![scope];
        let mut doubts = BTreeSet::new();
        while let Some(number) = waiting.pop() {
            if used.insert(number) {
                doubts.extend((!self.add_subprocesses(number, subprocesses, recording)?).then_some(SUBPROCESS_SILENT));
                waiting.extend(self.works.get(&number).iter().flat_map(|work| &work.uses));
            }
        }
        let recorder = &mut recording.recorder;
        [Kind::Function, Kind::Line, Kind::Branch, Kind::Opened].into_iter().for_each(|kind| recorder.measure(kind));
        for work in used.iter().filter_map(|number| self.works.get(number)) {
            work.profiles.iter().for_each(|profile| recorder.add(profile));
            doubts.extend(work.doubt);
        }
        self.works.remove(&scope);
        Ok(doubts.into_iter().map(Doubt::on_all).collect())
    }
}

/// Lists every point of a file, so that those which no test runs are known too.
fn catalogue(path: &Path, file: FileId, recorder: &mut Recorder<'_>) -> Result<Outline> {
    // A test may have removed a module that it wrote.
    let outline = Outline::new(&if path.exists() { std::fs::read(path).in_file(path)? } else { Vec::new() });
    for function in &outline.functions {
        let id = recorder.function(Some(file), &function.name, *function.lines.start(), 0);
        recorder.catalogue().set_end_line(id, *function.lines.end());
    }
    for statement in &outline.statements {
        let line = *statement.lines.start();
        recorder.line(file, line, 0);
        OUTCOMES
            .iter()
            .filter(|_| statement.block.is_some())
            .for_each(|outcome| recorder.branch(file, line, outcome, 0));
    }
    if path.ends_with("conftest.py") {
        recorder.catalogue().mark_test_code(file, WHOLE_FILE);
    }
    Ok(outline)
}

fn record(trace: &Trace, outline: &Outline, file: FileId, recorder: &mut Recorder<'_>) {
    let mut lines = BTreeMap::<u32, u64>::new();
    for &(from, to, count) in &trace.steps {
        if to > 0 {
            *lines.entry(to).or_default() += count;
        }
        if let Some((line, outcome)) = outline.branch(from, to) {
            recorder.branch(file, line, outcome, count);
        }
    }
    // The interpreter may never visit the first line of a long statement, such as `if (`.
    for (line, count) in lines.clone() {
        lines.entry(outline.statement_at(line).map_or(line, |statement| *statement.lines.start())).or_insert(count);
    }
    lines.into_iter().for_each(|(line, count)| recorder.line(file, line, count));
    for &(line, count) in &trace.calls {
        if let Some(function) = outline.function_at(line) {
            recorder.function(Some(file), &function.name, line, count);
        }
    }
}

fn mark_shared(profile: &Profile, recorder: &Recorder<'_>) {
    for (kind, hits) in profile.iter() {
        hits.iter().flat_map(|hits| &hits.points).for_each(|id| recorder.catalogue().mark_shared(kind, id));
    }
}
