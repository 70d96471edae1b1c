//! What `affected` and `compare` share: the flags that say how two measured versions are set side by side.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Serialize;
use suitecut_core::analysis::affected::{Affected, Change, NoSet, Options, Rule};
use suitecut_core::store::{Store, TestId};

use crate::input;

#[derive(Debug, clap::Args)]
pub(crate) struct RuleArgs {
    /// any: runs a changed line or prints something else; traversal: by its share of executions in changed lines;
    /// profile: by how far its lines differ
    #[arg(long, default_value = "any", ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(["any", "traversal", "profile"]).try_map(|it| it.parse::<Rule>()))]
    rule: Rule,
    /// The least mean of that share or difference over the affected tests [default: 0.25]
    #[arg(long, value_name = "A", value_parser = fraction)]
    alpha: Option<f64>,
    /// The least share of the revealing tests that must be among them [default: 0.75]
    #[arg(long, value_name = "B", value_parser = fraction)]
    beta: Option<f64>,
    /// Ignore the parts of an output that match, as `mask` under [output] in suitecut.toml does
    #[arg(long, value_name = "REGEX")]
    mask: Vec<String>,
    /// Go by outcomes and exit status alone
    #[arg(long, conflicts_with_all = ["old_output", "new_output"])]
    ignore_output: bool,
}

/// What imported coverage lacks. A flag of the new version is given once for each.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "For imported coverage")]
pub(crate) struct SupplementArgs {
    /// The folder with the old version's sources
    #[arg(long, value_name = "DIR")]
    old_source: Option<PathBuf>,
    /// The folder with the new version's sources
    #[arg(long, value_name = "DIR")]
    new_source: Vec<PathBuf>,
    /// A unified diff from the old version to the new, in the place of their sources
    #[arg(long, value_name = "FILE", conflicts_with_all = ["old_source", "new_source"])]
    diff: Vec<PathBuf>,
    /// A folder with what each test printed in the old version, in a file of the test's name
    #[arg(long, value_name = "DIR")]
    old_output: Option<PathBuf>,
    /// The same for the new version
    #[arg(long, value_name = "DIR")]
    new_output: Vec<PathBuf>,
}

/// The options for each of `versions` new versions.
pub(crate) fn options(rule: &RuleArgs, supplement: &SupplementArgs, versions: usize) -> Result<Vec<Options>> {
    let SupplementArgs { old_source, new_source, diff, old_output, new_output } = supplement;
    for (flag, paths) in [("--new-source", new_source), ("--diff", diff), ("--new-output", new_output)] {
        let given = paths.len();
        ensure!(
            given == 0 || given == versions,
            "{flag} is given {given} times, and NEW {versions} times\nGive it once for each new version, in their order."
        );
    }
    let default = Options::default();
    let masks = [input::project()?.config.output.mask, rule.mask.clone()].concat();
    let for_version = |index: usize| Options {
        rule: rule.rule,
        alpha: rule.alpha.unwrap_or(default.alpha),
        beta: rule.beta.unwrap_or(default.beta),
        masks: masks.clone(),
        ignore_output: rule.ignore_output,
        diff: diff.get(index).cloned(),
        source_folders: [old_source.clone(), new_source.get(index).cloned()],
        output_folders: [old_output.clone(), new_output.get(index).cloned()],
    };
    Ok((0..versions).map(for_version).collect())
}

impl SupplementArgs {
    pub(crate) fn is_given(&self) -> bool {
        let lists = [&self.new_source, &self.diff, &self.new_output];
        self.old_source.is_some() || self.old_output.is_some() || lists.iter().any(|paths| !paths.is_empty())
    }
}

impl RuleArgs {
    pub(crate) fn is_given(&self) -> bool {
        self.rule != Rule::Any || self.alpha.or(self.beta).is_some() || !self.mask.is_empty() || self.ignore_output
    }

    /// A warning about flags that the rule does not use.
    pub(crate) fn unused(&self) -> Option<&'static str> {
        (self.rule == Rule::Any && self.alpha.or(self.beta).is_some())
            .then_some("--alpha and --beta have no effect without --rule traversal or --rule profile")
    }
}

/// Why there is no set, and what would give one.
pub(crate) fn no_set_text(no_set: NoSet) -> String {
    // Rounded down, so that the figure can be passed back as the flag.
    let floor = |value: f64| {
        let scale = 10f64.powi(2 - value.max(1e-12).log10().floor() as i32);
        (value * scale + 1e-9).floor() / scale
    };
    match no_set {
        NoSet::NothingTraversed => "no test runs anything that differs between the versions".into(),
        NoSet::BetaTooHigh { largest } => format!("the largest --beta that has one is {}", floor(largest)),
        NoSet::AlphaTooHigh { largest } => format!("the largest --alpha that has one is {}", floor(largest)),
    }
}

pub(crate) fn names<'a>(store: &'a Store, tests: &[TestId]) -> Vec<&'a str> {
    tests.iter().map(|&test| store.test(test).name.as_str()).collect()
}

/// The names of the shared tests for which `holds` is true.
pub(crate) fn names_where<'a>(new: &'a Store, found: &Affected, holds: fn(&Change) -> bool) -> Vec<&'a str> {
    found.tests.iter().filter(|test| holds(test)).map(|test| new.test(test.new).name.as_str()).collect()
}

/// The keys of the JSON output that both commands have for a new version.
#[derive(Serialize)]
pub(crate) struct SetJson<'a> {
    affected: Option<Vec<&'a str>>,
    revealing: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    largest_alpha: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    largest_beta: Option<f64>,
    only_old: Vec<&'a str>,
    only_new: Vec<&'a str>,
}

impl<'a> SetJson<'a> {
    pub(crate) fn new(old: &'a Store, new: &'a Store, found: &Affected) -> Self {
        let (largest_alpha, largest_beta) = match found.no_set {
            Some(NoSet::AlphaTooHigh { largest }) => (Some(largest), None),
            Some(NoSet::BetaTooHigh { largest }) => (None, Some(largest)),
            _ => (None, None),
        };
        Self {
            affected: found.no_set.is_none().then(|| names_where(new, found, |test| test.affected)),
            revealing: names_where(new, found, |test| test.revealing),
            largest_alpha,
            largest_beta,
            only_old: names(old, &found.only_old),
            only_new: names(new, &found.only_new),
        }
    }
}

/// Short names for versions: their files' stems, or their whole paths where those repeat.
pub(crate) fn labels(paths: &[PathBuf]) -> Vec<String> {
    let stem = |path: &Path| match path.extension() {
        Some(extension) if extension == "db" => path.file_stem().map(|stem| stem.to_string_lossy().into_owned()),
        _ => path.file_name().map(|name| name.to_string_lossy().into_owned()),
    };
    let stems: Option<Vec<String>> = paths.iter().map(|path| stem(path)).collect();
    let distinct = |stems: &Vec<String>| stems.iter().collect::<std::collections::HashSet<_>>().len() == stems.len();
    stems.filter(distinct).unwrap_or_else(|| paths.iter().map(|path| path.display().to_string()).collect())
}

pub(crate) fn fraction(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value| (0.0..=1.0).contains(value)).ok_or("give a number from 0 to 1, such as 0.25")
}
