//! Gives each case of the reports to the test that the coverage knows it as.
//!
//! Coverage is recorded for a case, or for a group of cases: a class, a file or a suite. Names are all there is to go
//! by, so whichever test a failure may belong to is never dropped, and neither is one that two cases both claim.

use std::path::Path;

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use super::cases::{Case, read_with_suite_failures};
use crate::Result;
use crate::formats::test_index::TestIndex;
use crate::model::Flaw;

/// How many failures that were not joined are named.
const NAMED: usize = 10;

/// The cases of all reports. They are joined together, since each can bear on the others.
#[derive(Default)]
pub(crate) struct Reports<'a> {
    entries: Vec<Entry<'a>>,
    count: usize,
}

struct Entry<'a> {
    case: Case,
    report: usize,
    /// The test in whose folder the report lies.
    owner: Option<&'a str>,
}

/// The tests that a case's names lead to.
#[derive(Default)]
struct Matches<'a> {
    /// By its folder, or by its name together with its class, file or suite.
    certain: Option<usize>,
    by_name: Option<usize>,
    /// With the class, file or suite that led there.
    by_group: Option<(usize, &'a str)>,
}

/// What a test was taken to be. One that is taken for two of a sort stands for two tests.
#[derive(PartialEq)]
enum Claim<'a> {
    Group(&'a str),
    Case(&'a Entry<'a>),
}

impl PartialEq for Entry<'_> {
    /// Whether both may be runs of one test. Two reports often call one suite by two names, such as those of platforms.
    fn eq(&self, other: &Self) -> bool {
        let ours = &self.case;
        let theirs = &other.case;
        (&ours.class, &ours.name) == (&theirs.class, &theirs.name)
            && (self.report != other.report || (ours.suites == theirs.suites && ours.file == theirs.file))
    }
}

/// `a.b.c`, then `b.c`, then `c`.
fn tails<'a>(name: &'a str, separators: &'static [char]) -> impl Iterator<Item = &'a str> {
    let shorter = name.match_indices(separators).map(|(at, _)| &name[at + 1..]);
    std::iter::once(name).chain(shorter).filter(|tail| !tail.is_empty())
}

impl Entry<'_> {
    fn matches(&self, tests: &TestIndex<'_>) -> Matches<'_> {
        let Case { suites, file, class, name, .. } = &self.case;
        if let Some(owner) = self.owner.and_then(|owner| tests.find(owner)) {
            return Matches { certain: Some(owner), ..Matches::default() };
        }
        let classes = |class| tails(class, &['.', '/', '\\']);
        let files = || tails(file, &['/']);
        let suites_outward = || suites.iter().rev().map(String::as_str);
        let short_class = classes(class).last().unwrap_or_default();
        let qualifiers = classes(class).chain(files()).chain(suites_outward()).map(str::to_owned);
        let doubled = files().chain(suites_outward()).map(|outer| format!("{outer}::{short_class}"));
        let mut qualifiers = qualifiers.chain(doubled).chain([suites.join("::")]).filter(|it| !it.is_empty());
        if !name.is_empty()
            && let Some(test) = qualifiers.find_map(|qualifier| tests.find(&format!("{qualifier}::{name}")))
        {
            return Matches { certain: Some(test), ..Matches::default() };
        }

        // Java's nested classes run with the class around them.
        let outer_class = class.split('$').next().unwrap_or_default();
        let by_class = classes(class).chain(classes(outer_class)).find_map(|it| Some((tests.find(it)?, outer_class)));
        let stem = |path: &'_ str| tests.find(path.rsplit_once('.')?.0);
        let by_file = || files().find_map(|it| Some((tests.find(it).or_else(|| stem(it))?, file.as_str())));
        let by_suite = |suite| tails(suite, &['/']).find_map(|it| Some((tests.find(it)?, suite)));
        let by_group = by_class.or_else(by_file).or_else(|| suites_outward().find_map(by_suite));
        Matches { certain: None, by_name: tests.find(name), by_group }
    }
}

impl<'a> Reports<'a> {
    pub(crate) fn read(&mut self, path: &Path, owner: Option<&'a str>) -> Result<()> {
        let report = self.count;
        self.entries.extend(read_with_suite_failures(path)?.into_iter().map(|case| Entry { case, report, owner }));
        self.count += 1;
        Ok(())
    }

    pub(crate) fn join(&self, tests: &mut TestIndex<'_>) {
        let matches: Vec<Matches<'_>> = self.entries.iter().map(|entry| entry.matches(tests)).collect();
        let groups = groups(&matches);
        let mut claims = HashMap::new();
        let mut joined = Vec::new();
        let mut strays = Vec::new();
        for (entry, found) in self.entries.iter().zip(&matches) {
            let (test, claim) = match (found.certain, found.by_group, found.by_name) {
                (Some(test), ..) => (test, entry.owner.is_none().then_some(Claim::Case(entry))),
                (_, Some((test, group)), _) if groups.contains(&test) => (test, Some(Claim::Group(group))),
                (_, _, Some(test)) => (test, Some(Claim::Case(entry))),
                _ => {
                    strays.push(entry);
                    continue;
                }
            };
            add_result(&entry.case, test, tests);
            joined.push((entry, test));
            if let Some(claim) = claim {
                match claims.get(&test) {
                    Some(earlier) if *earlier != claim => tests.doubt(test, Flaw::SharesItsName),
                    Some(_) => {}
                    None => drop(claims.insert(test, claim)),
                }
            }
            if entry.case.has_failed() {
                let by_name = found.by_name.filter(|rival| !(groups.contains(&test) && groups.contains(rival)));
                let rivals = by_name.into_iter().chain(found.by_group.map(|(rival, _)| rival));
                rivals.filter(|&rival| rival != test).for_each(|rival| tests.doubt(rival, Flaw::MayHaveFailed));
            }
        }
        doubt_for_strays(&strays, &joined, tests);
        add_strays(&strays, tests);
    }
}

/// The tests that stand for groups. One that is only named like a group has cases which are mostly tests themselves.
fn groups(matches: &[Matches<'_>]) -> HashSet<usize> {
    let mut votes = HashMap::<usize, isize>::new();
    for found in matches {
        if let Some((test, _)) = found.by_group {
            *votes.entry(test).or_default() += if found.by_name.is_none() { 1 } else { -1 };
        }
    }
    votes.into_iter().filter(|&(_, votes)| votes >= 0).map(|(test, _)| test).collect()
}

fn add_result(case: &Case, test: usize, tests: &mut TestIndex<'_>) {
    tests.add_result(test, case.outcome, case.seconds);
    if case.retried {
        tests.doubt(test, Flaw::Retried);
    }
}

/// A failure that reached no test may be that of any test which no case reached, or of any in the suite that failed.
fn doubt_for_strays(strays: &[&Entry<'_>], joined: &[(&Entry<'_>, usize)], tests: &mut TestIndex<'_>) {
    let failures: Vec<&Entry<'_>> = strays.iter().copied().filter(|entry| entry.case.has_failed()).collect();
    if failures.is_empty() || !tests.has_coverage {
        return;
    }
    let failed_suites: HashSet<(usize, &[String])> =
        failures.iter().filter(|it| it.case.is_whole_suite()).map(|it| (it.report, &it.case.suites[..])).collect();
    let mut is_cleared = vec![false; tests.measured];
    for &(entry, test) in joined {
        let suites = &entry.case.suites;
        if (0..=suites.len()).any(|depth| failed_suites.contains(&(entry.report, &suites[..depth]))) {
            tests.doubt(test, Flaw::MayHaveFailed);
        }
        is_cleared.get_mut(test).into_iter().for_each(|cleared| *cleared = true);
    }
    (0..is_cleared.len()).filter(|&test| !is_cleared[test]).for_each(|test| tests.doubt(test, Flaw::MayHaveFailed));

    let names: Vec<String> = failures.iter().take(NAMED).map(|it| format!("`{:.200}`", it.case.full_name())).collect();
    let more = if failures.len() > NAMED { format!(" and {} more", failures.len() - NAMED) } else { String::new() };
    tests.progress.warn(&format!(
        "failures in the reports that match no test of the coverage: {}{more}. The tests that they may belong to are \
         kept and not judged. Name each test's coverage after its case, class, file or suite.",
        names.join(", ")
    ));
}

/// Makes a test of each case that reached none. Where several have one name, their suites and files tell them apart.
fn add_strays(strays: &[&Entry<'_>], tests: &mut TestIndex<'_>) {
    let namesakes = strays.iter().map(|entry| &entry.case).into_group_map_by(|case| case.full_name());
    let mut differences = HashMap::new();
    for (name, cases) in &namesakes {
        let by_file = cases.iter().any(|case| case.file != cases[0].file);
        let by_suite = cases.iter().any(|case| case.suites != cases[0].suites);
        differences.insert(name.as_str(), (by_file, by_suite));
    }
    for Entry { case, .. } in strays {
        let name = case.full_name();
        let (by_file, by_suite) = differences[name.as_str()];
        let file = Some(case.file.as_str()).filter(|file| by_file && !file.is_empty());
        let suites = case.suites.iter().map(String::as_str).filter(|_| by_suite);
        let test = tests.add(&file.into_iter().chain(suites).chain([name.as_str()]).join("::"));
        add_result(case, test, tests);
    }
}
