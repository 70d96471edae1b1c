//! Turns a pick of tests and cases into one start of a harness's own tool, and the tool's report into their results.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;

use super::harness::{Choice, Chosen, Harness, relay};
use super::programs::{result_of, run_programs};
use super::session::Native;
use crate::coverage::discard_counters;
use crate::ecosystem::native::cases::{Case, filter_for, may_have_cases, results_of};
use crate::model::{Outcome, TestCase};
use crate::runner::{Account, Lister, News, Opening, Order, Pick, TestResult, number_namesakes};
use crate::site::{Invocation, scratch_folder};
use crate::{Error, Result};

/// A test as the tool knows it.
struct Whole<'a> {
    name: &'a str,
    /// It, or each of its cases, as a test of the suite.
    tests: Vec<&'a TestCase>,
}

/// By the place of a whole, those of its tests that are to run.
type Wanted<'a> = BTreeMap<usize, Vec<&'a TestCase>>;

pub(super) fn run_harness(harness: impl Harness, opening: &Opening, order: &Order) -> Result<Account> {
    let mut native = Native::new(harness, opening)?;
    if !(order.doubts_list && native.build_with_fresh_list()?) {
        native.build()?;
    }
    if order.pick.is_some_and(Pick::is_empty) {
        return Ok(Account::default());
    }
    // A coverage build would otherwise add to the .gcda files in the build tree, and complain of old ones.
    let counters = scratch_folder()?;
    if native.building.is_for_coverage() {
        native.building.dir.env.extend(discard_counters(Invocation::default(), counters.path()).env);
    }
    native.building.warn_if_ours(order.progress);
    let mut account = match order.pick {
        Some(pick) => native.run_pick(pick, order)?,
        None => native.run_all(order)?,
    };
    // A fixture can run in several starts, and a case can be repeated. Any failure counts.
    let mut worst: HashMap<String, TestResult> = HashMap::new();
    for result in account.results.iter().filter(|result| result.outcome.is_failure()) {
        worst.insert(result.name.clone(), result.clone());
    }
    let results = account.results.into_iter().unique_by(|result| result.name.clone());
    account.results = results.map(|result| worst.remove(&result.name).unwrap_or(result)).collect();
    Ok(account)
}

impl<H: Harness> Native<H> {
    /// `false`, with nothing built, if every build has that.
    fn build_with_fresh_list(&mut self) -> Result<bool> {
        let Some(dir) = self.building.users() else { return Ok(false) };
        if !self.harness.outdate(&dir)? {
            return Ok(false);
        }
        let built = self.build();
        // What the build has now taken from the edited sources would otherwise outlive the edits.
        self.harness.outdate(&dir)?;
        built.map(|()| true)
    }

    /// The tests are listed only afterwards, and only if the tool's own names are not enough.
    fn run_all(&mut self, order: &Order) -> Result<Account> {
        let mut account = self.harness.run(&self.building.dir, None, order)?;
        let is_plain = !self.splits() || !account.results.iter().any(may_have_cases);
        if is_plain && !account.results.is_empty() && account.results.iter().map(|it| &it.name).all_unique() {
            return Ok(account);
        }
        let tests = self.tests()?;
        if tests.is_empty() {
            return Err(Error::new("the runner has found no tests")
                .in_file(&self.building.dir.folder)
                .cure("Check that the build has its tests turned on, and the table [runner] of suitecut.toml."));
        }
        if !self.unlisted.is_empty() {
            account = run_programs(self.unlisted.iter().map(|program| (program, None)), order)?;
        }
        Ok(self.of_tests(account, &self.wholes(&tests), &Wanted::new(), None))
    }

    fn run_pick(&mut self, pick: &Pick, order: &Order) -> Result<Account> {
        let mut tests = self.tests()?;
        let names = names_of(&tests);
        let is_missing = |test: &TestCase| !names.contains(&**test.part_of.as_ref().unwrap_or(&test.name));
        if pick.wanted.iter().any(is_missing) && self.build_with_fresh_list()? {
            tests = self.tests()?;
        }
        let wholes = self.wholes(&tests);
        let wanted = wanted(&wholes, pick);
        let mut account = Account::default();
        if pick.news != News::Nowhere {
            let names = names_of(&tests);
            let split: HashSet<&str> = tests.iter().filter_map(|it| it.part_of.as_deref()).collect();
            let is_gone = |test: &&TestCase| {
                !names.contains(&*test.name)
                    && test.part_of.as_deref().is_none_or(|it| !names.contains(it) || split.contains(it))
            };
            account.gone.extend(pick.wanted.iter().filter(is_gone).map(|test| test.name.clone()));
        }
        for places in starts(&wanted, pick) {
            let mut chosen = Chosen::new();
            for place in places {
                let cases = self.cases(&wanted[&place]);
                if cases.len() == wholes[place].tests.len() || cases.is_empty() {
                    chosen.insert(place, None);
                } else if cases[0].is_of_a_framework() {
                    chosen.insert(place, filter_for(&cases));
                } else {
                    account.join(run_alone(wanted[&place].iter().copied().zip(cases), order)?);
                }
            }
            let reported = match (&self.unlisted[..], &chosen) {
                _ if chosen.is_empty() => continue,
                ([], chosen) => {
                    self.harness.run(&self.building.dir, Some(Choice { listed: &self.listed, chosen }), order)?
                }
                (listed, chosen) => run_programs(Choice { listed, chosen }.tests(), order)?,
            };
            account.join(self.of_tests(reported, &wholes, &wanted, Some(pick)));
        }
        Ok(account)
    }

    /// With the names that they have in a store.
    fn tests(&mut self) -> Result<Vec<TestCase>> {
        let mut tests = self.list()?;
        number_namesakes(&mut tests);
        Ok(tests)
    }

    fn wholes<'a>(&'a self, tests: &'a [TestCase]) -> Vec<Whole<'a>> {
        let names = self.listed.iter().map(|it| &it.test.name).chain(self.unlisted.iter().map(|it| &it.test.name));
        let mut wholes = Vec::from_iter(names.map(|name| Whole { name, tests: Vec::new() }));
        tests.iter().for_each(|test| wholes[self.entries[test.index].whole].tests.push(test));
        wholes
    }

    fn cases(&self, tests: &[&TestCase]) -> Vec<&Case> {
        tests.iter().filter_map(|test| self.entries[test.index].case.as_ref()).collect()
    }

    /// Gives each of the tool's results the name of its test, or puts those of its cases in its place.
    fn of_tests(&self, account: Account, wholes: &[Whole], wanted: &Wanted, pick: Option<&Pick>) -> Account {
        let mut places = (0..wholes.len()).rev().into_group_map_by(|&place| wholes[place].name);
        let mut results = Vec::new();
        for result in account.results {
            let Some(place) = places.get_mut(result.name.as_str()).and_then(Vec::pop) else {
                results.push(result);
                continue;
            };
            let tests = wanted.get(&place).unwrap_or(&wholes[place].tests);
            let cases = self.cases(tests);
            if cases.is_empty() || matches!(cases[..], [only] if only.name == result.name) {
                results.push(TestResult { name: tests[0].name.clone(), ..skipped_if_idle(result, &cases) });
                continue;
            }
            // The store can be of a build in which the test was not split.
            let is_known_whole = pick.is_some_and(|pick| pick.knows(&result.name));
            match results_of(&cases, &result).filter(|told| !is_known_whole && (pick.is_some() || !told.is_empty())) {
                Some(told) => {
                    let names: HashMap<&str, &str> =
                        cases.iter().zip(tests).map(|(case, test)| (&*case.name, &*test.name)).collect();
                    results.extend(told.into_iter().map(|it| TestResult { name: names[&*it.name].into(), ..it }));
                }
                None => results.push(result),
            }
        }
        Account { results, ..account }
    }
}

/// Of the tests, and of the wholes that they are part of.
fn names_of(tests: &[TestCase]) -> HashSet<&str> {
    tests.iter().flat_map(|it| it.part_of.iter().chain([&it.name])).map(String::as_str).collect()
}

/// GoogleTest passes a test whose own filter matches no case.
fn skipped_if_idle(result: TestResult, cases: &[&Case]) -> TestResult {
    let is_idle = !cases.is_empty() && memchr::memmem::find(&result.output, b"Running 0 tests from").is_some();
    TestResult {
        outcome: if is_idle && result.outcome == Outcome::Passed { Outcome::Skipped } else { result.outcome },
        ..result
    }
}

fn wanted<'a>(wholes: &[Whole<'a>], pick: &Pick) -> Wanted<'a> {
    let names: HashSet<&str> = pick.wanted.iter().map(|test| test.name.as_str()).collect();
    let programs: HashSet<&str> = pick.wanted.iter().filter_map(|test| test.part_of.as_deref()).collect();
    let mut wanted = Wanted::new();
    for (name, namesakes) in (0..wholes.len()).into_group_map_by(|&place| wholes[place].name) {
        let all = || namesakes.iter().flat_map(|&place| &wholes[place].tests);
        let taken: Vec<&TestCase> = all().copied().filter(|test| pick.takes(&test.name)).collect();
        // The measured build may have split a test that this one does not, or the other way round.
        let is_split = all().any(|test| test.name != name);
        let is_wanted_whole = names.contains(name) || (!is_split && programs.contains(name));
        if is_wanted_whole || (namesakes.len() > 1 && !taken.is_empty()) {
            wanted.extend(namesakes.iter().map(|&place| (place, wholes[place].tests.clone())));
        } else if !taken.is_empty() {
            wanted.insert(namesakes[0], taken);
        }
    }
    wanted
}

/// The wholes for each start of the tool. No tool takes an order, so it is started again wherever the pick's order
/// departs from its own.
fn starts(wanted: &Wanted, pick: &Pick) -> Vec<Vec<usize>> {
    let mut places: Vec<usize> = wanted.keys().copied().collect();
    let mut wholes = wanted.values().map(|tests| tests[0].part_of.as_ref().unwrap_or(&tests[0].name));
    if pick.is_ranked && wholes.all_unique() {
        let ranks: HashMap<&str, usize> = pick.wanted.iter().map(|test| test.name.as_str()).zip(0..).collect();
        places.sort_by_cached_key(|place| wanted[place].iter().map(|test| ranks.get(&*test.name)).min());
    }
    places.chunk_by(|a, b| a < b).map(<[usize]>::to_vec).collect()
}

/// For the cases that only the config's command can pick.
fn run_alone<'a>(cases: impl Iterator<Item = (&'a TestCase, &'a Case)>, order: &Order) -> Result<Account> {
    let mut account = Account::default();
    for (test, case) in cases {
        let scratch = scratch_folder()?;
        let (outcome, finished) = case.execute(scratch.path(), &mut |it| relay(&it.timeout(order.timeout), order))?;
        let failure = outcome.is_failure().then(|| finished.printed());
        account.join(Account {
            results: vec![result_of(&test.name, outcome, &finished)],
            failure,
            ..Account::default()
        });
    }
    Ok(account)
}
