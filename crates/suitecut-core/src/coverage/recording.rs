//! The profile of the current test, while its coverage is read.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::instruments::Instruments;
use crate::formats::Readers;
use crate::hook::{Access, Compiler, How, Journal};
use crate::model::{Doubt, FileId, Flaw, Kind, Profile, Recorder};

pub(crate) struct Recording<'a> {
    pub(crate) instruments: &'a Instruments<'a>,
    pub(crate) recorder: Recorder<'a>,
    /// What the hook saw of the test.
    pub(crate) journal: Option<Journal>,
}

impl<'a> Recording<'a> {
    pub(super) fn new(instruments: &'a Instruments<'a>) -> Self {
        Self { instruments, recorder: Recorder::new(instruments.catalogue), journal: None }
    }

    pub(crate) fn readers(&self) -> &'a Readers<'a> {
        &self.instruments.readers
    }

    /// Records that the test read a file. What it has removed again was its own.
    pub(crate) fn opened(&mut self, path: &Path) {
        if self.instruments.surroundings.is_outside(path) {
            self.surrounding(path, How::Read);
        } else if let Some(file) = path.exists().then(|| self.file(path)).flatten() {
            self.recorder.opened(file);
        }
    }

    pub(crate) fn listed(&mut self, path: &Path) {
        // Only below the project's root is every new file noticed.
        if !path.starts_with(self.instruments.root()) || self.instruments.surroundings.is_outside(path) {
            self.surrounding(path, How::Listed);
        } else if let Some(folder) = self.file(path) {
            self.recorder.listed(folder);
        }
    }

    /// Records a use of a variable, or of a path from outside.
    pub(crate) fn surrounding(&mut self, path: &Path, how: How) {
        for (kind, id) in self.points_outside(path, how) {
            self.recorder.hit(kind, id, 1);
        }
    }

    /// As [`Self::surrounding`], for a use that can matter to any test.
    pub(crate) fn share_surrounding(&self, path: &Path, how: How) {
        self.points_outside(path, how).into_iter().for_each(|point| self.share(point));
    }

    pub(crate) fn share(&self, (kind, id): (Kind, u32)) {
        self.recorder.catalogue().mark_shared(kind, id);
    }

    pub(crate) fn points_outside(&self, path: &Path, how: How) -> Vec<(Kind, u32)> {
        let is_measured =
            || self.instruments.hook.as_ref().and_then(|it| it.module(path)).is_some_and(|it| it.is_measured());
        // What a measured program does is known from its coverage.
        if !self.instruments.watches_files() || (how == How::Ran && is_measured()) {
            return Vec::new();
        }
        let source = python_source(path).filter(|_| how == How::Read);
        self.instruments.surroundings.points(source.as_deref().unwrap_or(path), how)
    }

    /// Notes what ran while a file of tests was loaded into a process that all tests share.
    pub(crate) fn loaded(&self, test_file: &Path, profile: &Profile) {
        if let Some(file) = test_file.strip_prefix(self.instruments.root()).ok().and_then(Path::to_str) {
            self.instruments.loading.add(file, profile, self.recorder.catalogue());
        }
    }

    /// Records all that a test did with paths and variables, in the order in which it did so. Call it only if nothing is missing.
    #[must_use]
    pub(crate) fn accessed<'j>(&mut self, accesses: impl IntoIterator<Item = &'j Access>) -> Option<Doubt> {
        if !self.instruments.watches_files() {
            return None;
        }
        for kind in Kind::PATHS {
            self.recorder.measure(kind);
        }
        let is_outside = |it: &&Access| it.how == How::Variable || self.instruments.surroundings.is_outside(&it.path);
        let (outside, accesses): (Vec<&Access>, Vec<&Access>) = accesses.into_iter().partition(is_outside);
        for Access { path, how, .. } in outside.into_iter().filter(|access| access.how != How::Wrote) {
            self.surrounding(path, *how);
        }
        let is_gone = |access: &&&Access| access.how != How::Missing && access.path.symlink_metadata().is_err();
        let removed: HashSet<&Path> = accesses.iter().filter(is_gone).map(|access| access.path.as_path()).collect();

        // Under valgrind, a process is seen to read the code that it loads.
        let is_measured = |path: &Path| {
            self.instruments.hook.as_ref().and_then(|it| it.module(path)).is_some_and(|it| it.is_measured())
        };
        let ran = accesses.iter().filter(|it| it.how == How::Ran && it.path.starts_with(self.instruments.root()));
        let loaded: HashSet<(u32, &Path)> =
            ran.filter(|it| is_measured(&it.path)).map(|it| (it.process, &*it.path)).collect();
        let is_loading = |access: &Access| access.how == How::Read && loaded.contains(&(access.process, &access.path));
        let mut written = HashSet::new();
        let mut doubt = None;
        for Access { path, how, .. } in accesses.iter().copied().filter(|access| !is_loading(access)) {
            // What the test wrote itself, or has removed again, is no input.
            if written.contains(path) || path.ancestors().any(|it| removed.contains(it)) {
                continue;
            }
            if *how == How::Wrote {
                written.insert(path);
            } else if path.to_str().is_none() {
                doubt = Some(Flaw::PathNotUtf8.on_all());
            }
            self.record(path, *how);
        }
        doubt
    }

    fn record(&mut self, path: &Path, how: How) {
        match how {
            How::Read => {
                self.opened(path);
                if let Some(source) = python_source(path) {
                    self.opened(&source);
                }
            }
            How::Ran => self.ran(path),
            How::Listed => self.listed(path),
            How::Asked | How::Missing => self.file(path).into_iter().for_each(|file| self.recorder.asked(file)),
            How::Variable => self.surrounding(path, how),
            // Writing needs the folder.
            How::Wrote => path.parent().into_iter().for_each(|folder| self.record(folder, How::Asked)),
        }
    }

    /// A program without counters counts as data. For one with them, its coverage says more.
    fn ran(&mut self, path: &Path) {
        let module = self.instruments.hook.as_ref().and_then(|hook| hook.module(path));
        // The file behind a link, such as a library's SOVERSION, has an access of its own.
        let is_link = path.canonicalize().is_ok_and(|real| real != path && real.starts_with(self.instruments.root()));
        if is_link && module.as_ref().is_some_and(|module| module.is_measured()) {
            return self.record(path, How::Asked);
        }
        if module.as_ref().is_none_or(|module| !module.is_measured()) {
            self.opened(path);
        }
        let is_c = module.is_some_and(|module| ![Compiler::Go, Compiler::Rust].contains(&module.compiler));
        if let Some(inside) = path.strip_prefix(self.instruments.root()).ok().and_then(Path::to_str).filter(|_| is_c) {
            let file = self.recorder.catalogue().file(inside);
            self.recorder.ran(file);
        }
    }

    /// `None` for a path that is no part of the project.
    fn file(&self, path: &Path) -> Option<FileId> {
        let inside = self.instruments.paths.in_project(path).filter(|_| self.instruments.settings.opened)?;
        let stored = if inside.as_os_str().is_empty() { "." } else { inside.to_str()? };
        Some(self.recorder.catalogue().file(stored))
    }
}

/// Python only asks about `a.py` when it finds `__pycache__/a.cpython-311.pyc` up to date.
pub(crate) fn python_source(cached: &Path) -> Option<PathBuf> {
    let folder = cached.parent().filter(|folder| folder.ends_with("__pycache__"))?;
    Some(folder.with_file_name(cached.file_prefix()?).with_added_extension("py"))
}
