//! The runners of all ecosystems, and the check of a config against them.

use super::ECOSYSTEMS;
use super::interface::Ecosystem;
use crate::config::mistakes::{CORRECT_THE_LINE, unknown};
use crate::config::{RunnerConfig, Setting, SuiteConfig};
use crate::model::TestCase;
use crate::runner::{Key, Names, Problem, RunnerKind};
use crate::store::facts::{Cases, Settings};
use crate::store::{Store, Test};
use crate::{Error, Result};

pub fn kinds() -> impl Iterator<Item = &'static RunnerKind> {
    ECOSYSTEMS.iter().flat_map(|ecosystem| ecosystem.runners()).copied()
}

pub(crate) fn ecosystem_of(kind: &RunnerKind) -> &'static dyn Ecosystem {
    let has_it = |ecosystem: &&dyn Ecosystem| ecosystem.runners().iter().any(|own| own.name == kind.name);
    ECOSYSTEMS.iter().copied().find(has_it).expect("each runner is listed by its ecosystem")
}

/// What must be mended before a suite can be measured, in the order in which to mend it.
pub fn problems_of(suite: &SuiteConfig) -> Result<Vec<Problem>> {
    let kind = kind_of(suite.runner()?)?;
    ecosystem_of(kind).problems(suite, kind)
}

const KIND: &Key = &Key::text("kind", "");
const SHARED_KEYS: &[Key] = &[
    Key::text("build", "Runs before the tests do."),
    Key::list("skip", "These tests belong to a bundled library, and are left out."),
];

/// Every key that a runner's table may have, in the order in which `init` writes them.
pub(crate) fn keys_of(kind: &RunnerKind) -> impl Iterator<Item = &'static Key> + use<> {
    std::iter::once(KIND).chain(kind.keys).chain(SHARED_KEYS)
}

/// The kind that a config names. It fails on a key that this kind would ignore or misread.
pub fn kind_of(config: &RunnerConfig) -> Result<&'static RunnerKind> {
    let Some(kind) = kinds().find(|kind| kind.name == config.kind()) else {
        let names: Vec<&str> = kinds().map(|kind| kind.name).collect();
        return Err(config.blame(KIND.name, unknown("value", config.kind(), &names)));
    };
    for (name, value) in config.settings() {
        check_key(kind, name, value).map_err(|error| config.blame(name, error))?;
    }
    Ok(kind)
}

/// The filter that makes the runner's own tool run those of `tests` that are wanted, and as few others as it can.
pub(crate) fn filter(config: &RunnerConfig, tests: &[TestCase], is_wanted: impl Fn(&str) -> bool) -> Result<String> {
    (kind_of(config)?.filter)(&Names::new(tests, is_wanted))
}

/// Like [`filter`], for the tests of a store. `None` if no runner measured them.
pub fn filter_in_store(store: &Store, is_wanted: impl Fn(&str) -> bool) -> Result<Option<String>> {
    let Some(settings) = store.fact::<Settings>()? else { return Ok(None) };
    filter(&settings.runner.config(), &stored_tests(store)?, is_wanted).map(Some)
}

/// The tests of one suite's store, as its runner listed them. No session can start them.
pub(crate) fn stored_tests(store: &Store) -> Result<Vec<TestCase>> {
    let Cases(mut wholes) = store.fact()?.unwrap_or_default();
    let case = |test: &Test| TestCase {
        name: test.name.clone(),
        command: test.command.as_deref().unwrap_or_default().into(),
        file: test.file.as_deref().map(String::from),
        part_of: wholes.remove(&test.name),
        ..TestCase::default()
    };
    Ok(store.tests().iter().map(case).collect())
}

fn check_key(kind: &RunnerKind, name: &str, value: &Setting) -> Result<()> {
    if let Some(key) = keys_of(kind).find(|key| key.name == name) {
        let wanted = match value {
            Setting::Text(_) | Setting::Flag(_) if key.is_list => "a list, such as [\"a\", \"b\"]",
            Setting::Words(_) | Setting::Flag(_) if !key.is_list => "one text in quotes",
            _ => return Ok(()),
        };
        return Err(Error::new(format!("the key `{name}` takes {wanted}")).cure(CORRECT_THE_LINE));
    }
    if !kinds().flat_map(|other| other.keys).any(|key| key.name == name) {
        let allowed: Vec<&str> = keys_of(kind).map(|key| key.name).collect();
        return Err(unknown("key", name, &allowed));
    }
    if *value == Setting::Words(Vec::new()) {
        return Ok(());
    }
    Err(Error::new(format!("the runner `{}` has no use for the key `{name}`", kind.name))
        .cure("Remove the key, or change `kind`; docs/runners.md lists the keys of each runner."))
}
