//! The `[runner]` table of the config. Which keys it may have is for each kind of runner to say.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use path_clean::PathClean;
use serde::{Deserialize, Serialize};
use toml::Spanned;

use crate::Error;

const KIND: &str = "kind";
/// The kind of a table that names none.
const PLAIN_COMMANDS: &str = "commands";

/// The value of a key.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a text in quotes, or a list of them")]
pub enum Setting {
    Text(String),
    Words(Vec<String>),
    Flag(bool),
}

/// Paths are relative to the project root.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(from = "BTreeMap<String, Spanned<Setting>>")]
pub struct RunnerConfig {
    settings: BTreeMap<String, Setting>,
    /// Where each key stands in the file: its offset while the file is parsed, and then its line.
    positions: BTreeMap<String, u64>,
}

impl From<BTreeMap<String, Spanned<Setting>>> for RunnerConfig {
    fn from(table: BTreeMap<String, Spanned<Setting>>) -> Self {
        let mut config = Self::default();
        for (key, value) in table {
            config.positions.insert(key.clone(), value.span().start as u64);
            config.settings.insert(key, value.into_inner());
        }
        config
    }
}

impl RunnerConfig {
    pub fn new(kind: &str) -> Self {
        let mut config = Self::default();
        config.set_text(KIND, kind);
        config
    }

    /// What `--tests FILE` stands for.
    pub fn commands(tests: &Path) -> Self {
        let mut config = Self::new(PLAIN_COMMANDS);
        config.set_text("tests", tests.to_string_lossy());
        config
    }

    pub fn kind(&self) -> &str {
        self.text(KIND).unwrap_or(PLAIN_COMMANDS)
    }

    /// Every key that is set, with its value.
    pub(crate) fn settings(&self) -> impl Iterator<Item = (&str, &Setting)> {
        self.settings.iter().map(|(key, value)| (key.as_str(), value))
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Setting> {
        self.settings.get(key)
    }

    pub(crate) fn text(&self, key: &str) -> Option<&str> {
        match self.get(key) {
            Some(Setting::Text(text)) => Some(text),
            _ => None,
        }
    }

    pub(crate) fn words(&self, key: &str) -> &[String] {
        match self.get(key) {
            Some(Setting::Words(words)) => words,
            _ => &[],
        }
    }

    /// The build folder, or the folder in which the runner's tool is started.
    pub(crate) fn folder(&self, root: &Path) -> PathBuf {
        root.join(self.text("folder").unwrap_or_default()).clean()
    }

    pub(super) fn without(&self, keys: &[&str]) -> Self {
        let mut rest = self.clone();
        rest.settings.retain(|key, _| !keys.contains(&key.as_str()));
        rest
    }

    pub(crate) fn set(&mut self, key: &str, value: Setting) {
        self.settings.insert(key.into(), value);
    }

    pub(crate) fn set_text(&mut self, key: &str, text: impl Into<String>) {
        self.set(key, Setting::Text(text.into()));
    }

    pub(crate) fn set_words(&mut self, key: &str, words: impl IntoIterator<Item = impl Into<String>>) {
        self.set(key, Setting::Words(words.into_iter().map(Into::into).collect()));
    }

    /// Adds the line of a key to an error about it.
    pub(crate) fn blame(&self, key: &str, error: Error) -> Error {
        match self.positions.get(key) {
            Some(&line) => error.at_line(line),
            None => error,
        }
    }

    pub(super) fn find_lines(&mut self, line_at: impl Fn(usize) -> u64) {
        for position in self.positions.values_mut() {
            *position = line_at(*position as usize);
        }
    }
}
