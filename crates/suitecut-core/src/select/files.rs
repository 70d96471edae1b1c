//! Selects the tests that read, stat or list a changed file, whatever its content, and decides whether its edits are
//! followed through the code.

use std::borrow::Cow;
use std::collections::HashSet;

use super::change::{Build, Numbering, Version};
use super::context::Context;
use super::impact::EditedLines;
use super::manifests::differs_apart_from;
use super::reason::{Reason, Step};
use super::rules::SelectionRules;
use crate::Result;
use crate::config::CONFIG_FILE;
use crate::model::Kind;
use crate::source::diff::FileChange;
use crate::source::kinds::{file_name, is_build_file};
use crate::syntax::{Language, Languages};

/// Turns a rename into a deletion and an addition, where the file's name decides how it is compiled or imported.
pub(super) fn split_renames<'c>(changes: &'c [FileChange], languages: &Languages) -> Cow<'c, [FileChange]> {
    let is_other_file = |change: &FileChange| {
        let language = languages.of(change.path());
        language.map(|it| it.name) != languages.of(change.old_path()).map(|it| it.name)
            || (change.path() != change.old_path() && language.is_none_or(|it| it.is_built_by_name))
    };
    if !changes.iter().any(is_other_file) {
        return changes.into();
    }
    let mut split = Vec::new();
    for change in changes.iter().cloned() {
        if is_other_file(&change) {
            split.extend([FileChange { old: change.old, new: None }, FileChange { old: None, new: change.new }]);
        } else {
            split.push(change);
        }
    }
    split.into()
}

/// The context of a selection, with the rules of each ecosystem.
pub(super) struct Files<'a, 'c> {
    pub(super) context: &'c mut Context<'a>,
    pub(super) all_rules: &'c [&'static dyn SelectionRules],
}

impl Files<'_, '_> {
    /// Says whether the file's edits are left for its ecosystem to follow.
    pub(super) fn file_changed(
        &mut self,
        change: &FileChange,
        numbering: Numbering,
        version: &Version,
    ) -> Result<bool> {
        // A version that is only named may not have been built.
        let is_on_disk = version.overlay.is_none() || version.is_built;
        let path = change.path();
        let old_path = change.old_path();
        let why = Reason::of(change);
        let language = self.language_of(path);
        let is_mapped = self.context.select_mapped(path, &why) & self.context.select_mapped(old_path, &why);
        let is_measured = self.context.sources.is_path_measured(old_path);
        let is_explained = version.explained.contains(path);
        let is_manifest = !is_explained && self.is_manifest(path);
        // Tests count as opening a source that is never measured, but its comments do not matter to them.
        let is_opened = !language.is_some_and(|it| (it.is_never_measured)(path))
            && (self.context.select_users(Kind::Opened, old_path, &why)
                | self.context.select_users(Kind::Opened, path, &why));
        let is_built = is_on_disk && matches!(self.context.trust.build, Build::Compared);
        let is_withheld = !change.is_known() && self.context.sources.store.is_withheld(old_path)?;
        // An ignored module that no test loaded, such as a bundle. What it held does not matter, only what it holds now.
        let is_unrun = is_withheld
            && !is_measured
            && change.new.as_ref().is_none_or(|new| new.bytes.is_some())
            && language.is_some_and(|it| it.is_script && self.context.trust.measures(it))
            && (self.context.trust.complete)(path);

        if is_measured && (change.old.is_none() || !change.is_known()) {
            self.select_all(Reason::in_file(path, Step::VersionLost(path.into())));
        } else if is_manifest || (!is_built && self.is_build_file(path)) {
            if !is_mapped && (!is_manifest || self.manifest_affects_all(change, is_on_disk)?) {
                self.select_all(why.and(Step::BuildFile));
            }
        } else if matches!(&self.context.trust.build, Build::Reads(inputs) if inputs.reads(path) || inputs.reads(old_path))
            && !is_mapped
        {
            self.select_all(why.and(Step::BuildReads));
        } else if is_explained {
            self.context.select_unread(path, &why);
        } else if !is_mapped && self.is_embedded(old_path) {
            self.select_all(why.and(Step::CompiledIn));
        } else if is_unrun && change.new.is_none() {
            self.data_changed(path, is_opened, is_on_disk, &why, true);
        } else if language.is_some() && (change.is_known() || is_unrun) && (is_measured || self.may_run_unopened(path))
        {
            if path != old_path && !is_on_disk && numbering == Numbering::New {
                self.select_all(why.and(Step::BuildMayName));
            }
            return Ok(true);
        } else if !is_mapped && !is_built && self.is_compiled_in(old_path)? {
            self.select_all(why.and(Step::CompiledIn));
        } else if is_measured {
            self.unparsed_source_changed(change, numbering, &why)?;
        } else if !is_mapped {
            self.data_changed(path, is_opened, is_on_disk, &why, is_withheld && is_built);
        }
        Ok(false)
    }

    fn select_all(&mut self, why: Reason) {
        self.context.impact.relist = true;
        self.context.impact.select_everything(why);
    }

    /// `is_accounted_for` says of a source that its effect as code is known without its text.
    fn data_changed(&mut self, path: &str, is_opened: bool, is_on_disk: bool, why: &Reason, is_accounted_for: bool) {
        // Its size may have changed, and an interpreter only asks about a source whose bytecode it has.
        let askers = self.context.sources.uses(Kind::Asked, path).iter().map(|point| point.id);
        self.context.impact.select_paths(Kind::Asked, askers, why.and(Step::Asked(path.into())));
        let tests = self.context.sources.tests_in(path);
        self.context.impact.select_tests(tests.iter().copied(), why.clone());
        if !is_on_disk && matches!(self.context.trust.build, Build::Compared) {
            self.select_all(why.and(Step::BuildMayRead));
        } else if !is_accounted_for && self.language_of(path).is_some() && self.may_run_unopened(path) {
            self.select_all(why.and(Step::UnknownText));
        } else if !is_opened || self.language_of(path).is_some() {
            self.context.select_unread(path, why);
        } else if self.context.sources.knows_asked {
            self.context.impact.select_unwatched(Kind::Asked, why);
        }
        // Any file that is read can be a table of test cases.
        if !tests.is_empty() {
            self.context.impact.relist_files.insert(path.to_owned());
        }
        self.context.impact.relist |=
            !self.context.lists_by_file() && (is_opened || matches!(self.context.trust.build, Build::Unknown));
    }

    /// The language of a source file. `None` for a file that is only data to this suite.
    fn language_of(&self, path: &str) -> Option<&'static Language> {
        let is_code = self.rules_for(path).is_some_and(|rules| rules.is_code_for(self.context.trust));
        self.context.sources.languages.of(path).filter(|_| is_code)
    }

    fn rules_for(&self, path: &str) -> Option<&'static dyn SelectionRules> {
        self.all_rules.iter().copied().find(|rules| rules.owns(path))
    }

    /// The rules of the ecosystem whose runner measured the suite, if that runner recorded its inputs.
    fn own_rules(&self) -> Option<&'static dyn SelectionRules> {
        self.all_rules.iter().copied().find(|rules| rules.languages().iter().any(|&it| self.context.trust.measures(it)))
    }

    fn may_run_unopened(&self, path: &str) -> bool {
        self.rules_for(path).is_some_and(|rules| rules.may_run_unopened(self.context.trust))
    }

    fn is_build_file(&self, path: &str) -> bool {
        is_build_file(path) && !matches!(self.context.trust.build, Build::Reads(_))
    }

    /// Whether we, or the runner's own tools, read a file because of its name.
    fn is_manifest(&self, path: &str) -> bool {
        let is_known = matches!(self.context.trust.build, Build::Reads(_));
        path == CONFIG_FILE
            || (is_known && self.own_rules().is_none_or(|rules| rules.is_manifest(self.context.sources, path)))
    }

    fn manifest_affects_all(&mut self, change: &FileChange, is_on_disk: bool) -> Result<bool> {
        if file_name(change.path()) == CONFIG_FILE {
            return Ok(differs_apart_from(change, &["select", "output"]));
        }
        self.own_rules().map_or(Ok(true), |rules| rules.manifest_affects_all(self.context, change, is_on_disk))
    }

    fn is_embedded(&self, path: &str) -> bool {
        matches!(&self.context.trust.build, Build::Reads(inputs) if inputs.embedded.contains(path))
    }

    fn is_compiled_in(&self, path: &str) -> Result<bool> {
        let Context { sources, trust, .. } = &self.context;
        let is_all_imported = sources.languages.0.iter().any(|it| it.runs_at_import && trust.measures(it));
        Ok(!is_all_imported && sources.index()?.is_compiled_in(path))
    }

    /// Selects the tests that can tell that files have come or gone, and with them perhaps their folders.
    pub(super) fn entries_changed(&mut self, changes: &[FileChange]) -> Result<()> {
        let moved: Vec<&FileChange> =
            changes.iter().filter(|it| it.old.is_none() || it.new.is_none() || it.path() != it.old_path()).collect();
        if moved.is_empty() {
            return Ok(());
        }
        let gone: HashSet<&str> = moved.iter().map(|change| change.old_path()).collect();
        let stored = self.context.sources.store.files();
        let files = stored.iter().filter(|file| file.digest.is_some() && !gone.contains(&*file.path));
        let lasting: HashSet<&str> = files.flat_map(|file| folders_of(&file.path)).collect();
        for change in moved {
            let why = Reason::of(change);
            for path in [change.old_path(), change.path()] {
                self.entry_changed(path, &lasting, &why);
            }
            self.own_rules().map_or(Ok(()), |rules| rules.entry_changed(self.context, change))?;
            if self.context.lists_by_file() {
                self.context.impact.relist_files.insert(change.path().to_owned());
            } else {
                self.context.impact.relist |= self.context.sources.languages.of(change.path()).is_some()
                    || matches!(self.context.trust.build, Build::Unknown);
            }
        }
        Ok(())
    }

    fn entry_changed(&mut self, path: &str, lasting_folders: &HashSet<&str>, why: &Reason) {
        self.context.select_users(Kind::Asked, path, why);
        for folder in folders_of(path) {
            self.context.select_users(Kind::Listed, folder, why);
            // Some tools tell a folder that is listed from no other path that is opened.
            self.context.select_users(Kind::Opened, folder, why);
            if lasting_folders.contains(folder) {
                break;
            }
            self.context.select_users(Kind::Asked, folder, why);
        }
    }

    /// Selects the tests for a file that became executable, or ceased to be.
    pub(super) fn mode_changed(&mut self, path: &str) {
        let why = Reason::in_file(path, Step::ModeChanged(path.into()));
        let is_known = self.context.select_users(Kind::Opened, path, &why) | self.context.select_mapped(path, &why);
        match (self.context.sources.languages.of(path).map(|it| it.is_script), self.context.sources.id(path)) {
            // A test may start it as a script.
            (Some(true), Some(file)) if self.context.sources.is_measured(file) => self.context.select_file(file, &why),
            (Some(false), _) => {}
            _ if matches!(&self.context.trust.build, Build::Reads(inputs) if inputs.reads(path)) => {
                self.select_all(why)
            }
            _ => {
                self.context.select_users(Kind::Asked, path, &why);
                if !is_known {
                    self.context.select_unread(path, &why);
                }
            }
        }
    }

    fn unparsed_source_changed(&mut self, change: &FileChange, numbering: Numbering, why: &Reason) -> Result<()> {
        let Some(old) = &change.old else { return Ok(()) };
        self.context.impact.relist = true;
        self.context.select_code_or_all(old.file, &vec![0..=u32::MAX], why)?;
        if let Some(map) = change.lines().filter(|_| numbering != Numbering::Neither) {
            let measured = self.context.sources.lines(old.file).all();
            for &(line, _) in measured.iter().filter(|it| map.new_line(it.0).is_none()) {
                let follows = (1..line).rev().find_map(|before| Some(map.new_line(before)? + line - before));
                let lines = vec![if numbering == Numbering::Old { line } else { follows.unwrap_or(line) }];
                let witnesses = Some((old.file, vec![line..=line]));
                self.context.impact.edited.push(EditedLines { path: change.path().to_owned(), lines, witnesses });
            }
        }
        Ok(())
    }
}

/// The folders around a path, innermost first. The root is `.`.
fn folders_of(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(slash, _)| &path[..slash]).chain(["."])
}
