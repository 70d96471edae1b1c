//! Turns what the tracer wrote into profiles.
//!
//! A test's profile is its own scope with every scope that it uses, such as a module's fixture. The points of a shared
//! scope, such as the imports before the first test, are marked as shared.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use super::outline::{OUTCOMES, Outline};
use super::session::{Event, Scope, Trace};
use crate::collect::probe::Probe;
use crate::collect::runner::json_values;
use crate::collect::runner::test_code::WHOLE_FILE;
use crate::model::{Doubt, FileId, Kind, Profile, Recorder};
use crate::{InFile, Result};

const TRACER_LOST: &str = "a debugger or a RecursionError removed the tracer";
const SUBPROCESS_SILENT: &str = "a Python subprocess was killed, isolated or still running";

#[derive(Default)]
struct Work {
    profiles: Vec<Profile>,
    uses: Vec<u32>,
    shared: bool,
    doubt: Option<&'static str>,
}

/// The scopes of one pytest process.
#[derive(Default)]
pub(super) struct Scopes {
    works: HashMap<u32, Work>,
    outlines: HashMap<FileId, Outline>,
}

impl Scopes {
    /// Adds to what the scope `owner` did.
    pub(super) fn add(&mut self, owner: u32, scope: Scope, probe: &mut Probe<'_>) -> Result<()> {
        for (path, trace) in &scope.files {
            let Some(file) = probe.readers().file(path, None) else { continue };
            let outline = match self.outlines.entry(file) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(catalogue(Path::new(path), file, probe.recorder())?),
            };
            record(trace, outline, file, probe.recorder());
        }
        scope.opened.iter().for_each(|path| probe.opened(path));
        let (work, profile) = (self.works.entry(owner).or_default(), probe.recorder().finish());
        work.shared |= scope.shared;
        if work.shared {
            mark_shared(&profile, probe.recorder());
        }
        work.profiles.push(profile);
        work.uses.extend(scope.uses);
        work.doubt = work.doubt.or(scope.lost.then_some(TRACER_LOST));
        Ok(())
    }

    /// Adds the subprocesses of a scope that have ended, and says whether all have.
    fn add_subprocesses(&mut self, owner: u32, folder: &Path, probe: &mut Probe<'_>) -> Result<bool> {
        let mut all_ended = true;
        for file in std::fs::read_dir(folder.join(owner.to_string())).into_iter().flatten().flatten() {
            let text = std::fs::read_to_string(file.path()).in_file(file.path())?;
            if !text.ends_with('\n') {
                all_ended = false;
                continue;
            }
            std::fs::remove_file(file.path()).in_file(file.path())?;
            for event in json_values("the Python tracer", &text)? {
                if let Event::Scope(scope) = event {
                    self.add(owner, scope, probe)?;
                }
            }
        }
        Ok(all_ended)
    }

    /// The profile of the test that owns a scope, which is then forgotten.
    pub(super) fn take_test(
        &mut self,
        scope: u32,
        subprocesses: &Path,
        probe: &mut Probe<'_>,
    ) -> Result<(Profile, Vec<Doubt>)> {
        let (mut used, mut waiting, mut doubts) = (BTreeSet::new(), vec![scope], BTreeSet::new());
        while let Some(number) = waiting.pop() {
            if used.insert(number) {
                doubts.extend((!self.add_subprocesses(number, subprocesses, probe)?).then_some(SUBPROCESS_SILENT));
                waiting.extend(self.works.get(&number).iter().flat_map(|work| &work.uses));
            }
        }
        let recorder = probe.recorder();
        [Kind::Function, Kind::Line, Kind::Branch, Kind::Opened].into_iter().for_each(|kind| recorder.measure(kind));
        for work in used.iter().filter_map(|number| self.works.get(number)) {
            work.profiles.iter().for_each(|profile| recorder.add(profile));
            doubts.extend(work.doubt);
        }
        self.works.remove(&scope);
        Ok((recorder.finish(), doubts.into_iter().map(Doubt::on_all).collect()))
    }

    /// What a subprocess reports after its tests have ended, as a fixture's server does, is shared.
    pub(super) fn finish(mut self, subprocesses: &Path, probe: &mut Probe<'_>) -> Result<()> {
        let folders = std::fs::read_dir(subprocesses).into_iter().flatten().flatten();
        for owner in folders.filter_map(|folder| folder.file_name().to_str()?.parse().ok()) {
            self.works.entry(owner).or_default().shared = true;
            self.add_subprocesses(owner, subprocesses, probe)?;
        }
        Ok(())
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
