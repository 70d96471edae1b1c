//! What a changed file calls for whatever is in it: who reads it, asks about it or lists it, and whether the build does.

use std::borrow::Cow;
use std::collections::HashSet;

use super::context::Context;
use super::impact::Edited;
use super::input::{Build, Numbering};
use super::reason::{Reason, Step};
use super::{loaded, manifests, packages};
use crate::Result;
use crate::config::CONFIG_FILE;
use crate::model::Kind;
use crate::source::diff::FileChange;
use crate::source::kinds::{file_name, is_build_file};
use crate::syntax::{Language, Linking, language_named, language_of};

/// What is left to do for a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Rest {
    Nothing,
    /// Its edits are to be followed through the code.
    Source(Linking),
}

/// A file whose name decides how it is compiled or imported is not the same file under another.
pub(super) fn split_renames(changes: &[FileChange]) -> Cow<'_, [FileChange]> {
    let is_other_file = |change: &FileChange| {
        let language = language_of(change.path());
        language.map(Language::name) != language_of(change.old_path()).map(Language::name)
            || (change.path() != change.old_path() && language.is_none_or(Language::is_built_by_name))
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

impl Context<'_> {
    /// `is_on_disk` is false for a version that is only named, and so was not built.
    pub(super) fn file_changed(&mut self, change: &FileChange, numbering: Numbering, is_on_disk: bool) -> Result<Rest> {
        let path = change.path();
        let old_path = change.old_path();
        let why = Reason::of(change);
        let language = self.language_of(path);
        let is_mapped = self.select_mapped(path, &why) & self.select_mapped(old_path, &why);
        let is_measured = self.sources.id(old_path).is_some_and(|file| self.sources.is_measured(file));
        let is_manifest = self.is_manifest(path);
        // The tests of a Go package count as opening its test files, whose comments do not matter to them.
        let is_opened = !language.is_some_and(|it| it.is_never_measured(path))
            && (self.select_users(Kind::Opened, old_path, &why) | self.select_users(Kind::Opened, path, &why));
        let is_built = is_on_disk && matches!(self.trust.build, Build::Compared);

        if is_measured && (change.old.is_none() || !change.is_known()) {
            self.select_all(Reason::in_file(path, Step::VersionLost(path.into())));
        } else if is_manifest || (!is_built && self.is_build_file(path)) {
            if !is_mapped
                && (!is_manifest || (manifests::differs(change) && !packages::narrow(self, change, is_on_disk)?))
            {
                self.select_all(why.and(Step::BuildFile));
            }
        } else if matches!(&self.trust.build, Build::Reads(inputs) if inputs.reads(path) || inputs.reads(old_path))
            && !is_mapped
        {
            self.select_all(why.and(Step::BuildReads));
        } else if let Some(language) = language.filter(|&it| change.is_known() && (is_measured || self.may_be_run(it)))
        {
            if path != old_path && !is_on_disk && numbering == Numbering::New {
                self.select_all(why.and(Step::BuildMayName));
            }
            return Ok(Rest::Source(language.linking()));
        } else if !is_mapped && !is_built && self.is_compiled_in(old_path)? {
            self.select_all(why.and(Step::CompiledIn));
        } else if is_measured {
            self.other_language_changed(change, numbering, &why)?;
        } else if !is_mapped {
            self.data_changed(path, is_opened, is_on_disk, &why);
        }
        Ok(Rest::Nothing)
    }

    fn select_all(&mut self, why: Reason) {
        self.impact.relist = true;
        self.impact.select_everything(why);
    }

    fn data_changed(&mut self, path: &str, is_opened: bool, is_on_disk: bool, why: &Reason) {
        // Its size may have changed, and an interpreter only asks about a source whose bytecode it has.
        let askers = self.sources.uses(Kind::Asked, path).iter().map(|point| point.id);
        self.impact.select_paths(Kind::Asked, askers, why.and(Step::Asked(path.into())));
        let tests = self.sources.tests_in(path);
        self.impact.select_tests(tests.iter().copied(), why.clone());
        if !is_on_disk && matches!(self.trust.build, Build::Compared) {
            self.select_all(why.and(Step::BuildMayRead));
        } else if self.language_of(path).is_some_and(|it| self.may_be_run(it)) {
            self.select_all(why.and(Step::UnknownText));
        } else if !is_opened || self.language_of(path).is_some() {
            self.select_unread(path, why);
        } else if self.sources.knows_asked {
            self.impact.select_unwatched(Kind::Asked, why);
        }
        // Any file that is read can be a table of test cases.
        if !tests.is_empty() {
            self.impact.relist_files.insert(path.to_owned());
        }
        self.impact.relist |= !self.trust.lists_by_file() && (is_opened || matches!(self.trust.build, Build::Unknown));
    }

    /// Only our own runners credit the loading of a module to every test that sees it. To any other, it is text.
    fn language_of(&self, path: &str) -> Option<&'static dyn Language> {
        let is_measured = |name| matches!(&self.trust.build, Build::Reads(inputs) if inputs.language == name);
        language_of(path).filter(|language| language.linking() != Linking::Loads || is_measured(language.name()))
    }

    /// Whether source in this language can be run or compiled in without being opened by a test.
    fn may_be_run(&self, language: &dyn Language) -> bool {
        match &self.trust.build {
            Build::Unknown => true,
            Build::Compared => language.linking() != Linking::Imports,
            Build::Reads(inputs) => language.linking() != Linking::Imports || inputs.language == language.name(),
        }
    }

    fn is_build_file(&self, path: &str) -> bool {
        is_build_file(path) && !matches!(self.trust.build, Build::Reads(_))
    }

    /// Whether the runner's own tools read a file because of its name.
    pub(super) fn is_manifest(&self, path: &str) -> bool {
        let Build::Reads(inputs) = &self.trust.build else { return path == CONFIG_FILE };
        let Some(language) = language_named(&inputs.language) else { return true };
        // That of an example project is not read, unless tests run there.
        let folder = &path[..path.len() - file_name(path).len()];
        let is_in_play = || language.linking() != Linking::Imports || self.sources.is_any_measured_under(folder);
        path == CONFIG_FILE || (language.is_manifest(path) && is_in_play())
    }

    fn is_compiled_in(&self, path: &str) -> Result<bool> {
        Ok(!self.trust.lists_by_file() && self.sources.index()?.is_compiled_in(path))
    }

    /// Selects the tests that can tell that files have come or gone, and with them perhaps their folders.
    pub(super) fn entries_changed(&mut self, changes: &[FileChange]) -> Result<()> {
        let moved: Vec<&FileChange> =
            changes.iter().filter(|it| it.old.is_none() || it.new.is_none() || it.path() != it.old_path()).collect();
        if moved.is_empty() {
            return Ok(());
        }
        let gone: HashSet<&str> = moved.iter().map(|change| change.old_path()).collect();
        let files =
            self.sources.store.files().iter().filter(|file| file.digest.is_some() && !gone.contains(&*file.path));
        let lasting: HashSet<&str> = files.flat_map(|file| folders_of(&file.path)).collect();
        for change in moved {
            let why = Reason::of(change);
            for path in [change.old_path(), change.path()] {
                self.entry_changed(path, &lasting, &why);
            }
            if self.trust.linking() == Some(Linking::Loads) {
                loaded::entry_changed(self, change)?;
            }
            if self.trust.lists_by_file() {
                self.impact.relist_files.insert(change.path().to_owned());
            } else {
                self.impact.relist |=
                    language_of(change.path()).is_some() || matches!(self.trust.build, Build::Unknown);
            }
        }
        Ok(())
    }

    fn entry_changed(&mut self, path: &str, lasting_folders: &HashSet<&str>, why: &Reason) {
        self.select_users(Kind::Asked, path, why);
        for folder in folders_of(path) {
            self.select_users(Kind::Listed, folder, why);
            // Some tools tell a folder that is listed from no other path that is opened.
            self.select_users(Kind::Opened, folder, why);
            if lasting_folders.contains(folder) {
                break;
            }
            self.select_users(Kind::Asked, folder, why);
        }
    }

    /// A file that became executable, or ceased to be.
    pub(super) fn mode_changed(&mut self, path: &str) {
        let why = Reason::in_file(path, Step::ModeChanged(path.into()));
        let is_known = self.select_users(Kind::Opened, path, &why) | self.select_mapped(path, &why);
        match (language_of(path).map(Language::linking), self.sources.id(path)) {
            // A test may start it as a script.
            (Some(Linking::Imports | Linking::Loads), Some(file)) if self.sources.is_measured(file) => {
                self.select_file(file, &why)
            }
            (Some(Linking::Includes | Linking::Program), _) => {}
            _ if matches!(&self.trust.build, Build::Reads(inputs) if inputs.reads(path)) => self.select_all(why),
            _ => {
                self.select_users(Kind::Asked, path, &why);
                if !is_known {
                    self.select_unread(path, &why);
                }
            }
        }
    }

    fn other_language_changed(&mut self, change: &FileChange, numbering: Numbering, why: &Reason) -> Result<()> {
        let Some(old) = &change.old else { return Ok(()) };
        self.impact.relist = true;
        if self.select_code(old.file, &vec![0..=u32::MAX], why)? {
            self.impact.select_everything(why.and(Step::Shared));
        }
        if let Some(map) = change.lines().filter(|_| numbering != Numbering::Neither) {
            for &(line, point) in self.sources.lines(old.file).all().iter().filter(|it| map.new_line(it.0).is_none()) {
                let follows = (1..line).rev().find_map(|before| Some(map.new_line(before)? + line - before));
                let lines = vec![if numbering == Numbering::Old { line } else { follows.unwrap_or(line) }];
                self.impact.edited.push(Edited { path: change.path().to_owned(), lines, witnesses: vec![point] });
            }
        }
        Ok(())
    }
}

/// The folders around a path, innermost first. The root is `.`.
fn folders_of(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(slash, _)| &path[..slash]).chain(["."])
}
