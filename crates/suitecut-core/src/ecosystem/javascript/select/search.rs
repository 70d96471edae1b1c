//! The state of a search through JavaScript modules, and the steps that every kind of edit shares.

use std::collections::{HashSet, VecDeque};

use super::script::Script;
use super::steps::JavaScriptStep;
use crate::Result;
use crate::ecosystem::javascript::syntax::JAVASCRIPT;
use crate::model::{FileId, Kind};
use crate::select::{Context, Reason, Step};
use crate::syntax::{ROOT, UnitId};

/// A name whose value has changed.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Name {
    /// A variable of one module.
    Own(FileId, String),
    /// What some module exports.
    Exported(String),
}

pub(super) struct Search<'a, 'c> {
    pub(super) context: &'c mut Context<'a>,
    pub(super) pending: VecDeque<(Name, Reason)>,
    /// The names that some module no longer exports.
    pub(super) gone: HashSet<String>,
    /// The modules with an export that has changed, in the order in which that was found.
    pub(super) exporters: Vec<(FileId, Reason)>,
    seen: HashSet<Name>,
}

impl<'a, 'c> Search<'a, 'c> {
    pub(super) fn new(context: &'c mut Context<'a>) -> Self {
        Self { context, pending: VecDeque::new(), gone: HashSet::new(), exporters: Vec::new(), seen: HashSet::new() }
    }

    pub(super) fn follow(&mut self, name: Name, why: &Reason) {
        if self.seen.insert(name.clone()) {
            self.pending.push_back((name, why.clone()));
        }
    }

    pub(super) fn follow_export(&mut self, file: FileId, name: &str, why: &Reason) {
        self.follow(Name::Exported(name.into()), why);
        self.note_exporter(file, why);
    }

    pub(super) fn note_exporter(&mut self, file: FileId, why: &Reason) {
        if self.exporters.iter().all(|it| it.0 != file) {
            self.exporters.push((file, why.clone()));
        }
    }

    /// The measured version of a module that some test has loaded.
    pub(super) fn script(&self, file: FileId) -> Result<Option<Script>> {
        let sources = self.context.sources;
        let is_loaded = JAVASCRIPT.owns(sources.path(file)) && sources.is_measured(file);
        Ok(if is_loaded { sources.outline(file)?.map(|outline| Script { outline }) } else { None })
    }

    /// The same for a file that spells a changed name. A module whose lines cannot be traced counts as data, and so does a
    /// component of Vue or the like.
    pub(super) fn script_or_select_users(&mut self, file: FileId, why: &Reason) -> Result<Option<Script>> {
        let (script, sources) = (self.script(file)?, self.context.sources);
        let path = sources.path(file);
        if script.is_none() && (JAVASCRIPT.owns(path) || sources.index()?.naming("import").contains(&file)) {
            self.context.select_users(Kind::Opened, path, why);
        }
        Ok(script)
    }

    /// Selects the tests that load a module.
    pub(super) fn select_loaders(&mut self, file: FileId, why: &Reason) -> Result<()> {
        let why = why.and(JavaScriptStep::LoadsModule);
        self.context.select_file(file, &why);
        if self.context.sources.is_any_shared(self.context.sources.lines(file).all())? {
            self.context.impact.select_everything(why.and(Step::Shared));
        }
        Ok(())
    }

    /// Selects the tests that ran a statement, or the nearest one around it that has lines.
    pub(super) fn select_statement(&mut self, file: FileId, script: &Script, unit: UnitId, why: &Reason) -> Result<()> {
        let lines = |unit: UnitId| script.telling_lines(unit);
        let has_code = |&unit: &UnitId| !self.context.sources.lines(file).within(lines(unit)).is_empty();
        match script.outline.outward(unit).find(has_code).filter(|&unit| unit != ROOT) {
            Some(unit) => self.context.select_code_or_all(file, &vec![lines(unit)], why),
            None => self.select_loaders(file, why),
        }
    }
}
