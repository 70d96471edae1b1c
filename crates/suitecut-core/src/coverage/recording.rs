//! The profile of the current test, while its coverage is read.

use std::path::Path;

use super::instruments::Instruments;
use crate::config::WORK_FOLDER;
use crate::formats::Readers;
use crate::model::Recorder;

pub(crate) struct Recording<'a> {
    pub(super) instruments: &'a Instruments<'a>,
    pub(crate) recorder: Recorder<'a>,
}

impl<'a> Recording<'a> {
    pub(super) fn new(instruments: &'a Instruments<'a>) -> Self {
        Self { instruments, recorder: Recorder::new(instruments.catalogue) }
    }

    pub(crate) fn readers(&self) -> &'a Readers<'a> {
        &self.instruments.readers
    }

    /// Records that the test read a file or listed a folder, if that absolute path is part of the project.
    /// What the test has removed again was its own.
    pub(crate) fn opened(&mut self, path: &Path) {
        if path.starts_with(self.instruments.root()) && path.exists() {
            self.looked_for(path);
        }
    }

    pub(super) fn looked_for(&mut self, path: &Path) {
        let Ok(inside) = path.strip_prefix(self.instruments.root()) else { return };
        if self.instruments.settings.opened && !inside.starts_with(WORK_FOLDER) {
            let stored = if inside.as_os_str().is_empty() { ".".into() } else { inside.to_string_lossy() };
            let file = self.recorder.catalogue().file(&stored);
            self.recorder.opened(file);
        }
    }
}
