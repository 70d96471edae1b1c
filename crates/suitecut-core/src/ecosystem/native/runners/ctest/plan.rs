//! What CTest knows of a build: its tests, their properties, and which tests need which.

use crate::graph::reachable;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Deserialize;
use serde_json::Value;

use crate::Result;
use crate::site::{Invocation, json_values};

pub(super) const SETUP: &str = "FIXTURES_SETUP";
pub(super) const CLEANUP: &str = "FIXTURES_CLEANUP";
/// Properties that neither change what a test does nor how it is judged.
pub(super) const INERT: [&str; 7] =
    ["LABELS", "COST", "PROCESSORS", "DEF_SOURCE_LINE", "ATTACHED_FILES", "ATTACHED_FILES_ON_FAIL", "MEASUREMENT"];

#[derive(Deserialize)]
struct Listing {
    tests: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    name: String,
    #[serde(default)]
    command: Vec<String>,
    #[serde(default)]
    properties: Vec<Property>,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    value: Value,
}

pub(super) struct Test {
    pub(super) name: String,
    /// Empty if the program is not built.
    pub(super) command: Vec<String>,
    pub(super) properties: BTreeMap<String, Value>,
}

impl Test {
    /// The texts of a property, whether it is one or a list.
    pub(super) fn texts(&self, property: &str) -> impl Iterator<Item = &str> {
        let value = self.properties.get(property);
        let values = value.map_or(&[][..], |value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
        values.iter().filter_map(Value::as_str)
    }

    pub(super) fn is_fixture(&self) -> bool {
        self.texts(SETUP).chain(self.texts(CLEANUP)).next().is_some()
    }

    /// CTest makes a clean-up depend on every user of its fixture, but it needs none of them.
    pub(super) fn prerequisites(&self) -> impl Iterator<Item = &str> {
        self.texts("DEPENDS").filter(|_| self.texts(CLEANUP).next().is_none())
    }
}

pub(super) fn read(ctest: &Invocation) -> Result<Vec<Test>> {
    let json = ctest.clone().arg("--show-only=json-v1").output()?;
    // A project that never calls enable_testing() gives no listing at all.
    let Some(Listing { tests }) = json_values("ctest", &json)?.pop() else { return Ok(Vec::new()) };
    let test = |Entry { name, command, properties }| {
        let properties = properties.into_iter().map(|Property { name, value }| (name, value)).collect();
        Test { name, command, properties }
    };
    Ok(tests.into_iter().map(test).collect())
}

/// For each test, the tests that must run with it, itself included: its prerequisites, and the set-up and the
/// clean-up of each fixture that one of them touches.
pub(super) fn companies(tests: &[Test]) -> Vec<BTreeSet<usize>> {
    let mut by_name = HashMap::<_, Vec<_>>::new();
    let mut by_fixture = HashMap::<_, Vec<_>>::new();
    for (index, test) in tests.iter().enumerate() {
        by_name.entry(test.name.as_str()).or_default().push(index);
        test.texts(SETUP).chain(test.texts(CLEANUP)).for_each(|name| by_fixture.entry(name).or_default().push(index));
    }
    let needed_by = |index: usize| {
        let fixtures = ["FIXTURES_REQUIRED", SETUP, CLEANUP].into_iter().flat_map(|role| tests[index].texts(role));
        let prerequisites = tests[index].prerequisites().filter_map(|name| by_name.get(name));
        fixtures
            .filter_map(|fixture| by_fixture.get(fixture))
            .chain(prerequisites)
            .flatten()
            .copied()
            .collect::<Vec<_>>()
    };
    (0..tests.len()).map(|index| reachable([index], needed_by)).collect()
}
