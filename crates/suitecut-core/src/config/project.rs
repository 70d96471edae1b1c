//! The project: its root folder, and the settings in `suitecut.toml` if it has one.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::build::BuildConfig;
use super::collect::CollectConfig;
use super::mistakes::explain;
use super::runner::{RunnerConfig, Setting};
use super::select::SelectConfig;
use super::suites::{self, SuiteConfig};
use crate::paths::{SourcesConfig, WORK_FOLDER};
use crate::site::Site;
use crate::{InFile, Result, text};

pub const CONFIG_FILE: &str = "suitecut.toml";

/// The tables of `suitecut.toml`.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub runner: Option<RunnerConfig>,
    /// The `[[suite]]` tables, each a runner with a name. They stand in the place of `[runner]`.
    pub suite: Vec<RunnerConfig>,

    pub build: Option<BuildConfig>,
    pub collect: CollectConfig,
    pub sources: SourcesConfig,
    pub output: OutputConfig,
    pub select: SelectConfig,
}

/// The `[output]` table.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OutputConfig {
    /// Regular expressions for the parts of a test's output that vary, and are ignored when outputs are compared.
    pub mask: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct Project {
    /// Absolute, with symbolic links resolved.
    pub root: PathBuf,
    /// For all its programs. Only a copy of a project has any.
    pub env: Vec<(OsString, OsString)>,
    pub config: Config,
}

impl Project {
    /// The project of the nearest folder, from `start` upwards, that has a config; else `start` with the defaults.
    pub fn find(start: &Path) -> Result<Self> {
        let start = start.canonicalize().in_file(start)?;
        Self::at(start.ancestors().find(|folder| folder.join(CONFIG_FILE).is_file()).unwrap_or(&start))
    }

    /// The project whose root is this folder.
    pub fn at(root: &Path) -> Result<Self> {
        let root = root.canonicalize().in_file(root)?;
        let path = root.join(CONFIG_FILE);
        let config = if path.exists() { Config::parse(&text::read(&path)?).in_file(&path)? } else { Config::default() };
        Ok(Self { root, env: Vec::new(), config })
    }

    /// There is at least one. Without `[[suite]]` tables it is that of `[runner]`, which has the empty name.
    pub fn suites(&self) -> Vec<SuiteConfig> {
        let names = suites::names(&self.config.suite);
        if names.is_empty() { vec![self.suite("")] } else { names.into_iter().map(|name| self.suite(name)).collect() }
    }

    /// A suite that the config does not know has no runner.
    pub fn suite(&self, name: &str) -> SuiteConfig {
        let Config { runner, suite, build, collect, sources, select, .. } = &self.config;
        let names = suites::names(suite);
        let table = names.iter().position(|other| *other == name).map(|index| &suite[index]);
        let has_build = table.map_or(names.is_empty(), |it| it.get(suites::OWN_BUILD) == Some(&Setting::Flag(true)));
        SuiteConfig {
            name: name.into(),
            site: Site { root: self.root.clone(), env: self.env.clone() },
            runner: table.map(|it| it.without(&[suites::NAME, suites::OWN_BUILD])).or(runner.clone()),
            build: build.clone().filter(|_| has_build),
            collect: collect.clone(),
            sources: sources.clone(),
            select: select.for_suite(name, &names),
        }
    }

    pub fn default_store(&self) -> PathBuf {
        self.root.join(WORK_FOLDER).join("suite.db")
    }
}

impl Config {
    pub fn parse(text: &str) -> Result<Self> {
        let line_at = |offset: usize| text[..offset].matches('\n').count() as u64 + 1;
        let mut config: Self = toml::from_str(text)
            .map_err(|error| explain(error.message()).at_line(error.span().map_or(1, |span| line_at(span.start))))?;
        for runner in config.runner.iter_mut().chain(&mut config.suite) {
            runner.find_lines(line_at);
        }
        suites::check(&config.suite, config.runner.is_some())?;
        Ok(config)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_key_suggests_the_right_one() {
        let message = Config::parse("[sources]\n\nexlude = []").unwrap_err().to_string();
        assert!(message.starts_with("line 3: unknown key `exlude`\nDid you mean `exclude`?"), "{message}");
    }

    #[test]
    fn the_root_is_the_nearest_folder_with_a_config() {
        let root = tempfile::tempdir().unwrap();
        std::fs::create_dir(root.path().join("src")).unwrap();
        std::fs::write(root.path().join(CONFIG_FILE), "\u{feff}[output]\r\nmask = ['x']\r\n").unwrap();
        let project = Project::find(&root.path().join("src")).unwrap();
        assert_eq!((project.root, project.config.output.mask), (root.path().canonicalize().unwrap(), vec!["x".into()]));
    }
}
