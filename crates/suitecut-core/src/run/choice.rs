//! Decides which tests of each suite to run. It asks a runner for its list only where the store's is not enough.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use itertools::Itertools;

use super::plan::{Choice, RunPlan};
use super::suites::{Suites, configured};
use crate::change::{self, Request};
use crate::config::suites::{full_name, name_in};
use crate::config::{Project, SuiteConfig};
use crate::ecosystem::{self, Aim, TestSuite, kind_of, stored_tests};
use crate::model::TestCase;
use crate::paths::glob_set;
use crate::progress::Progress;
use crate::runner::shard::ByName;
use crate::runner::{News, OwnCommand, Pick, Purpose};
use crate::select::Selection;
use crate::store::Store;
use crate::store::facts::Settings;
use crate::text::{TestList, closest};
use crate::{Error, Result};

/// The part of a run that is one suite's.
pub(super) struct Share {
    pub(super) suite: SuiteConfig,
    pub(super) command: OwnCommand,
    pub(super) pick: Pick,
    /// The command needs no filter.
    pub(super) is_whole: bool,
    /// Compiled code has changed, so the build may fail although no test is wanted.
    pub(super) must_build: bool,
    /// As [`crate::runner::Order::doubts_list`].
    pub(super) doubts_list: bool,
}

pub(super) struct Chooser<'a> {
    pub(super) project: &'a Project,
    pub(super) store: Option<&'a Store>,
    pub(super) plan: &'a RunPlan,
    pub(super) progress: &'a dyn Progress,
}

/// What is known of a suite's tests, before it is cut down to a shard.
#[derive(Default)]
struct Stock {
    wanted: Vec<TestCase>,
    spared: Vec<TestCase>,
    news: News,
    /// A test that only the runner knows is wanted too.
    is_open: bool,
    /// As [`Pick::edited`].
    edited: Option<Vec<String>>,
    spares_importers: bool,
    parts: HashMap<String, BTreeSet<String>>,
    must_build: bool,
    doubts_list: bool,
}

impl Chooser<'_> {
    /// Also gives the selection, where a change chose the tests.
    pub(super) fn choose(&self) -> Result<(Vec<Share>, Option<Selection>)> {
        let suites = configured(self.project, self.store)?;
        let measured = self.store.map_or(Ok(BTreeMap::new()), Store::suites)?;
        let times = self.plan.times.as_deref().map(Store::open).transpose()?;
        let listed = match &self.plan.choice {
            Choice::List(path) => Some(self.listed(|known| TestList::read_known(path, known), &suites, &measured)?),
            Choice::Named(names) => Some(self.listed(|known| places_of(names, known), &suites, &measured)?),
            _ => None,
        };
        let mut shares = Vec::new();
        let mut selections = Vec::new();
        for suite in suites {
            let stock = match (&self.plan.choice, self.store, &listed) {
                (_, _, Some([wanted, spared])) => {
                    let [wanted, spared] = [wanted, spared].map(|tests| suite.own_tests(tests));
                    Ok(Stock { wanted, spared, edited: Some(Vec::new()), ..Stock::default() })
                }
                (Choice::Changed { base, outputs }, Some(store), _) => {
                    let request = Request { base: base.clone(), outputs: outputs.clone(), tests: None };
                    let own_store = change::part_for(&suite, &measured, store)?;
                    self.changed(&suite, own_store, &request).map(|(stock, selection)| {
                        selections.push((suite.name.clone(), selection));
                        stock
                    })
                }
                // Without a store, any test can be affected.
                _ => self.all(&suite, measured.get(&suite.name)),
            };
            let name = suite.name.clone();
            shares.push(stock.and_then(|it| self.share(suite, it, times.as_ref())).map_err(|it| it.in_suite(&name))?);
        }
        let store = self.store.filter(|_| !selections.is_empty());
        Ok((shares, store.map(|store| Selection::of_suites(selections, store))))
    }

    /// Whether the tests must be known before the runner starts, even where it could find them by itself.
    fn needs_names(&self, suite: &SuiteConfig) -> Result<bool> {
        let (runner, plan) = (suite.runner()?, self.plan);
        let is_spent_in_parts = plan.budget.is_some() && !kind_of(runner)?.own_command.keeps_a_budget;
        Ok(plan.shard.is_some() || plan.shadow || is_spent_in_parts || !runner.words("skip").is_empty())
    }

    fn all(&self, suite: &SuiteConfig, store: Option<&Store>) -> Result<Stock> {
        let lacks_order = self.plan.budget.is_some() && store.is_none();
        if self.needs_names(suite)? || lacks_order {
            self.progress.start("Building and listing the tests", None);
            return Ok(Stock { wanted: TestSuite::list_only(suite, Purpose::Run)?, is_open: true, ..Stock::default() });
        }
        let wanted = store.map_or(Ok(Vec::new()), stored_tests)?;
        Ok(Stock { wanted, news: News::Anywhere, is_open: true, ..Stock::default() })
    }

    fn changed(&self, suite: &SuiteConfig, store: &Store, request: &Request) -> Result<(Stock, Selection)> {
        let command = kind_of(suite.runner()?)?.own_command;
        let mut assessment = change::assess(&self.project.suite(&suite.name), store, request, Aim::Run, self.progress)?;
        let listed = if store.fact::<Settings>()?.is_none() {
            // The names in imported coverage need not be all of the runner's.
            Some(TestSuite::list_only(suite, Purpose::Run)?)
        } else if self.needs_names(suite)? || !command.finds_new_tests {
            assessment.list(self.progress)?
        } else {
            None
        };
        let selection = assessment.selection(listed.as_deref())?;
        let tests = listed.map_or_else(|| stored_tests(store), Ok)?;
        let (wanted, spared) = tests.into_iter().partition(|test| selection.find(&test.name).is_some());
        let is_compiled = |path: &&String| ecosystem::languages().of(path).is_some_and(|it| !it.is_script);
        let edited = Vec::from_iter(selection.changed.iter().filter(is_compiled).cloned());
        let must_build = command.compiles && !edited.is_empty();
        let edited = selection.everything.is_empty().then_some(edited);
        let doubts_list = must_build && edited.is_none() && !assessment.keeps_configuration;
        let spares_importers = assessment.spares_importers();
        let parts = selection.tests.iter().filter_map(|it| Some((it.name.clone(), it.part.clone()?))).collect();
        // What reaches every test, such as a setting, may also add some.
        let news = if selection.everything.is_empty() || self.needs_names(suite)? || !command.finds_new_tests {
            assessment.news
        } else {
            News::Anywhere
        };
        Ok((
            Stock { wanted, spared, news, is_open: true, edited, spares_importers, parts, must_build, doubts_list },
            selection,
        ))
    }

    /// The tests whose places `find` gives among all names, in its order, and the others. All have their full names.
    fn listed(
        &self,
        find: impl Fn(&[&str]) -> Result<Vec<usize>>,
        suites: &[SuiteConfig],
        measured: &BTreeMap<String, Store>,
    ) -> Result<[Vec<TestCase>; 2]> {
        let among = |tests: Vec<TestCase>| {
            let places = find(&Vec::from_iter(tests.iter().map(|test| test.name.as_str())))?;
            let wanted = places.iter().map(|&place| tests[place].clone()).collect();
            let places: HashSet<usize> = places.into_iter().collect();
            Ok([wanted, (0..).zip(tests).filter(|(place, _)| !places.contains(place)).map(|it| it.1).collect()])
        };
        let mut stored = Vec::new();
        for (suite, store) in suites.iter().filter_map(|suite| Some((suite, measured.get(&suite.name)?))) {
            let in_full = |test: TestCase| TestCase { name: full_name(&suite.name, &test.name), ..test };
            stored.extend(stored_tests(store)?.into_iter().map(in_full));
        }
        let from_store: Option<Result<_>> = (!stored.is_empty()).then(|| among(stored)).filter(Result::is_ok);
        from_store.unwrap_or_else(|| {
            self.progress.start("Building and listing the tests", None);
            among(Suites::open(self.project, self.store)?.list()?)
        })
    }

    fn share(&self, suite: SuiteConfig, stock: Stock, times: Option<&Store>) -> Result<Share> {
        let Stock { wanted, mut spared, news, is_open, edited, spares_importers, parts, must_build, doubts_list } =
            stock;
        let command = kind_of(suite.runner()?)?.own_command;
        let skip = glob_set(suite.runner()?.words("skip"))?;
        let is_whole = is_open && spared.is_empty() && parts.is_empty() && skip.is_empty() && self.plan.shard.is_none();

        let timed = times.into_iter().flat_map(Store::tests);
        let timed = Vec::from_iter(timed.filter_map(|test| Some((name_in(&suite.name, &test.name)?, test.seconds))));
        let shard = self.plan.shard.map(|shard| ByName::new(shard, command.shard_unit, &timed));
        let is_ours = move |name: &str| !skip.is_match(name) && shard.as_ref().is_none_or(|shard| shard.holds(name));
        let (wanted, others): (Vec<_>, Vec<_>) = wanted.into_iter().partition(|test| is_ours(&test.name));
        spared.extend(others);

        let mut pick = Pick::new(wanted, spared, move |name| is_open && is_ours(name));
        (pick.news, pick.edited, pick.spares_importers, pick.parts) = (news, edited, spares_importers, parts);
        pick.ranks_each_test = matches!(self.plan.choice, Choice::Named(_));
        pick.is_ranked = pick.ranks_each_test || (self.plan.keep_order && !is_open);
        Ok(Share { suite, command, pick, is_whole: is_whole && self.plan.budget.is_none(), must_build, doubts_list })
    }
}

fn places_of(names: &[String], known: &[&str]) -> Result<Vec<usize>> {
    let unknown = |name: &str| {
        let cure = closest(name, known.iter().copied()).map(|other| format!("Did you mean `{other}`?"));
        Error::new(format!("there is no test named `{name:.200}`"))
            .cure(cure.unwrap_or("`suitecut show --all` lists the tests.".into()))
    };
    names.iter().unique().map(|name| known.iter().position(|test| test == name).ok_or_else(|| unknown(name))).collect()
}

impl Share {
    /// Puts the wanted tests in the order of their ranks, after those that have none.
    pub(super) fn rank(&mut self, ranks: &HashMap<&str, usize>) {
        self.pick.wanted.sort_by_cached_key(|test| ranks.get(&*full_name(&self.suite.name, &test.name)).copied());
        self.pick.is_ranked = true;
    }
}
