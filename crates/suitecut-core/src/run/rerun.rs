//! Runs a few tests of a project by their names, again and again, with the project's own command.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use super::results::{Results, Unrun};
use super::suites::configured;
use crate::Result;
use crate::config::suites::{full_name, name_in};
use crate::config::{Project, SuiteConfig};
use crate::ecosystem::{TestSuite, kind_of, run_build_command, stored_tests};
use crate::model::TestCase;
use crate::progress::Silent;
use crate::runner::{Opening, Order, Pick, Purpose, file_in_name};
use crate::store::Store;

/// Each suite, with the tests that it is known to have.
pub(crate) struct Rerun(Vec<(SuiteConfig, Vec<TestCase>)>);

/// How the tests of one start are to run.
#[derive(Clone, Copy)]
pub(crate) struct Manner {
    /// One after another, in the order given.
    pub(crate) is_in_order: bool,
    /// For each test.
    pub(crate) timeout: Duration,
    /// The sources are those of the last start, which did build.
    pub(crate) is_built: bool,
}

impl Rerun {
    pub(crate) fn new(project: &Project, store: &Store) -> Result<Self> {
        let measured = store.suites()?;
        let with_tests = |suite: SuiteConfig| {
            let tests = measured.get(&suite.name).map_or(Ok(Vec::new()), stored_tests)?;
            Ok((suite, tests))
        };
        configured(project, Some(store))?.into_iter().map(with_tests).collect::<Result<_>>().map(Self)
    }

    /// Asks each runner which tests it has now.
    pub(crate) fn list(&mut self) -> Result<()> {
        for (suite, tests) in &mut self.0 {
            let listed = TestSuite::list_only(suite, Purpose::Run).map_err(|error| error.in_suite(&suite.name))?;
            // A file that does not load now has its tests again once the fault is taken back.
            let (broken, listed): (Vec<_>, Vec<_>) = listed.into_iter().partition(TestCase::is_whole_file);
            tests.retain(|test| broken.iter().any(|whole| whole.file == test.file));
            let new = Vec::from_iter(broken.into_iter().filter(|whole| tests.iter().all(|it| it.file != whole.file)));
            tests.extend(listed.into_iter().chain(new));
        }
        Ok(())
    }

    /// Takes in the new tests whose names tell their files, for a runner that finds such tests by itself.
    pub(crate) fn learn<'n>(&mut self, names: impl Iterator<Item = &'n str> + Clone) -> Result<()> {
        for (suite, tests) in &mut self.0 {
            if kind_of(suite.runner()?)?.own_command.finds_new_tests {
                let known: HashSet<&str> = tests.iter().map(|test| &*test.name).collect();
                let own = names.clone().filter_map(|name| name_in(&suite.name, name));
                let new = own.filter(|name| !known.contains(name)).map(|name| (name, file_in_name(name)));
                let new = new.filter(|(name, file)| name != file && suite.site.root.join(file).is_file());
                let case = |(name, file): (&str, &str)| TestCase {
                    name: name.into(),
                    file: Some(file.into()),
                    ..TestCase::default()
                };
                let new = Vec::from_iter(new.map(case));
                tests.extend(new);
            }
        }
        Ok(())
    }

    /// By their full names.
    pub(crate) fn tests(&self) -> impl Iterator<Item = String> {
        self.0.iter().flat_map(|(suite, tests)| tests.iter().map(|test| full_name(&suite.name, &test.name)))
    }

    /// By the full name of each file and program of tests, the tests in it. It can fail in their place.
    pub(crate) fn wholes(&self) -> HashMap<String, Vec<String>> {
        let mut wholes: HashMap<String, Vec<String>> = HashMap::new();
        for (suite, tests) in &self.0 {
            for test in tests {
                for whole in test.file.iter().chain(&test.part_of) {
                    wholes.entry(full_name(&suite.name, whole)).or_default().push(full_name(&suite.name, &test.name));
                }
            }
        }
        wholes
    }

    /// Builds what is needed, and runs at least those of `names` that are known.
    pub(crate) fn run(&self, names: &[&str], manner: Manner) -> Result<Results> {
        let mut results = Results::default();
        for (suite, tests) in &self.0 {
            let ranks: HashMap<&str, usize> =
                names.iter().filter_map(|name| name_in(&suite.name, name)).zip(0..).collect();
            let (mut wanted, spared): (Vec<_>, Vec<_>) =
                tests.iter().cloned().partition(|test| ranks.contains_key(&*test.name));
            if wanted.is_empty() {
                continue;
            }
            if manner.is_in_order {
                wanted.sort_by_key(|test| ranks[&*test.name]);
            }
            let mut pick = Pick::new(wanted, spared, |_| false);
            (pick.is_ranked, pick.ranks_each_test) = (manner.is_in_order, manner.is_in_order);
            let order = Order {
                pick: Some(&pick),
                doubts_list: false,
                jobs: manner.is_in_order.then_some(1).or(suite.collect.jobs.map(usize::from)),
                timeout: Some(manner.timeout),
                deadline: None,
                progress: &Silent,
            };
            if !manner.is_built {
                run_build_command(suite)?;
            }
            let account = (kind_of(suite.runner()?)?.own_command.run)(&Opening::new(suite, Purpose::Run)?, &order)?;
            results.add(suite, account, &pick.wanted, Unrun::Lost);
        }
        Ok(results)
    }
}
