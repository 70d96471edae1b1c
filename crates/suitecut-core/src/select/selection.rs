//! The tests that an impact hits. One pass over the distinct sets of the store, on all cores.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use itertools::Itertools;

use super::impact::{Impact, ReasonId};
use super::reach::Spans;
use super::reason::{Origin, Reason, Step};
use crate::Result;
use crate::config::suites::full_name;
use crate::model::{Criterion, FileId, Kind, Outcome, Point, PointSet, TestCase};
use crate::store::{Store, Test, TestId};

/// How many reasons are kept for one test.
const MOST_REASONS: usize = 8;

#[derive(Debug, Clone)]
pub struct Selected {
    pub name: String,
    /// `None` for a test that the store lacks.
    pub id: Option<TestId>,
    /// The runner's filters, if only some of the tests that this one stands for need run.
    pub(crate) part: Option<BTreeSet<String>>,
    reasons: Vec<ReasonId>,
}

#[derive(Clone, Default)]
pub struct Selection {
    /// Sorted by name.
    pub tests: Vec<Selected>,
    /// How many tests there are now.
    pub suite: usize,
    /// Why every test is selected. Empty if the selection is narrower.
    pub everything: Vec<Reason>,
    /// The changed lines that no test runs, as path and line.
    pub untested: BTreeSet<(String, u32)>,
    /// Those that some test runs.
    tested: BTreeSet<(String, u32)>,
    /// The paths of the changed files, sorted.
    pub changed: Vec<String>,
    reasons: Vec<Reason>,
}

/// For each test, the reasons that its set of one kind gives, or `None` if it has no such set.
type Hit = Option<Arc<[ReasonId]>>;

impl Selection {
    pub(crate) fn new(
        store: &Store,
        mut impact: Impact,
        listed: Option<&[TestCase]>,
        changed: Vec<String>,
    ) -> Result<Self> {
        let (lines, run) = scan_lines(store, &impact)?;
        let paths = impact.paths.iter().map(|(&kind, touched)| scan(store, kind, touched, |_| {}));
        let paths: Vec<Vec<Hit>> = paths.collect::<Result<_>>()?;
        let is_run = |points: &[u32]| points.iter().any(|&point| run[point as usize]);
        impact.everything.extend(impact.unless_run.iter().filter(|it| !is_run(&it.0)).map(|it| it.1));
        let run_points = store.points(Kind::Line)?.iter().zip(&run).filter(|(_, is_run)| **is_run);
        let run_lines: BTreeSet<_> = run_points.filter_map(|(point, _)| Some((point.file?, point.line))).collect();
        let is_reached = |(file, spans): &(FileId, Spans)| {
            let first_run = |span: &RangeInclusive<u32>| run_lines.range((*file, *span.start())..).next();
            spans.iter().any(|span| first_run(span).is_some_and(|first| *first <= (*file, *span.end())))
        };
        let edited_lines = |are_run: bool| {
            let edits = impact.edited.iter().filter(|edited| edited.witnesses.iter().any(is_reached) == are_run);
            edits.flat_map(|edited| edited.lines.iter().map(|&line| (edited.path.clone(), line))).collect()
        };
        let (untested, tested) = (edited_lines(false), edited_lines(true));

        let cases: Option<HashMap<&str, &str>> =
            listed.map(|tests| tests.iter().map(|it| (&*it.name, &*it.command)).collect());
        let mut reasons_of = Vec::new();
        let named = std::mem::take(&mut impact.tests);
        for ((id, test), lines) in (0..).zip(store.tests()).zip(lines) {
            let command = cases.as_ref().and_then(|cases| cases.get(&*test.name).copied());
            let standing = standing(test, command, lines.is_some(), impact.needs_lines(id));
            let mut reasons = Vec::from_iter(standing.map(|why| impact.reason(why)));
            let used = paths.iter().flat_map(|hits| &hits[id as usize]);
            reasons.extend(lines.iter().chain(used).flat_map(|reasons| reasons.iter()));
            reasons.extend(named.range((id, 0)..(id + 1, 0)).map(|named| named.1).take(MOST_REASONS));
            reasons.extend(impact.unwatched.iter().find(|(kind, _)| test.sets[**kind].is_none()).map(|it| *it.1));
            reasons.extend(impact.everything.iter().take(MOST_REASONS));
            reasons_of.push(Vec::from_iter(reasons.into_iter().unique().take(MOST_REASONS)));
        }
        follow_needs(store, &mut reasons_of, &mut impact)?;

        let mut tests = Vec::new();
        for ((id, test), reasons) in (0..).zip(store.tests()).zip(reasons_of) {
            if !reasons.is_empty() && cases.as_ref().is_none_or(|cases| cases.contains_key(&*test.name)) {
                let part = impact.parts.remove(&id).filter(|(reason, _)| reasons == [*reason]).map(|it| it.1);
                tests.push(Selected { name: test.name.clone(), id: Some(id), part, reasons });
            }
        }
        for new in listed.unwrap_or_default().iter().filter(|test| store.find(&test.name).is_none()) {
            let reasons = vec![impact.reason(Reason::new(Origin::Test, Step::NewTest))];
            tests.push(Selected { name: new.name.clone(), id: None, part: None, reasons });
        }
        tests.sort_by(|a, b| a.name.cmp(&b.name));
        let everything = impact.everything.iter().map(|&reason| impact.reasons[reason as usize].clone()).collect();
        let suite = listed.map_or(store.tests().len(), <[_]>::len);
        Ok(Self { tests, suite, everything, untested, tested, changed, reasons: impact.reasons })
    }

    /// Joins the selections of a project's suites, each with its name. `store` is the whole one.
    pub(crate) fn of_suites(selections: Vec<(String, Self)>, store: &Store) -> Self {
        let is_everything = selections.iter().all(|(_, selection)| !selection.everything.is_empty());
        let mut all = Self::default();
        for (suite, mut selection) in selections {
            for test in &mut selection.tests {
                test.reasons.iter_mut().for_each(|reason| *reason += all.reasons.len() as ReasonId);
                if !suite.is_empty() {
                    test.name = full_name(&suite, &test.name);
                    test.id = store.find(&test.name);
                }
            }
            all.tests.extend(selection.tests);
            all.suite += selection.suite;
            all.everything.extend(selection.everything.into_iter().filter(|_| is_everything));
            all.tested.extend(selection.tested.difference(&selection.untested).cloned());
            all.untested.extend(selection.untested);
            all.changed.extend(selection.changed);
            all.reasons.extend(selection.reasons);
        }
        all.tests.sort_by(|a, b| a.name.cmp(&b.name));
        all.untested.retain(|line| !all.tested.contains(line));
        Self { changed: all.changed.into_iter().sorted().dedup().collect(), ..all }
    }

    /// The first few reasons for a test, the most particular first.
    pub fn reasons(&self, test: &Selected) -> Vec<&Reason> {
        test.reasons.iter().map(|&reason| &self.reasons[reason as usize]).collect()
    }

    pub fn find(&self, name: &str) -> Option<&Selected> {
        self.tests.get(self.tests.binary_search_by(|test| test.name.as_str().cmp(name)).ok()?)
    }
}

/// A test sees a change through the tests that it needs, and passes only after them.
fn follow_needs(store: &Store, reasons_of: &mut [Vec<ReasonId>], impact: &mut Impact) -> Result<()> {
    let needs = store.needs()?;
    let hit: PointSet = (0..).zip(&*reasons_of).filter(|it| !it.1.is_empty()).map(|it| it.0).collect();
    let affected = needs.with_needing(hit.clone());
    for id in needs.with_needed(affected.clone()) - hit {
        let step = if affected.contains(id) { Step::NeedsSelected } else { Step::Needed };
        reasons_of[id as usize].push(impact.reason(Reason::new(Origin::Test, step)));
    }
    Ok(())
}

/// Why a test is selected whatever the change, if it is.
fn standing(test: &Test, command: Option<&str>, has_lines: bool, needs_lines: bool) -> Option<Reason> {
    // Only the tests whose every use of a file was watched have a set of this kind.
    let needs_lines = needs_lines || test.sets[Kind::Asked].is_none();
    let mut doubts = test.doubts.iter().filter(|doubt| doubt.criterion.is_none_or(|it| it == Criterion::Line));
    let doubt = doubts.find(|doubt| needs_lines || !doubt.reason.is_only_of_counts());
    let step = match (test.outcome, doubt) {
        _ if command.is_some_and(|now| now != test.command.as_deref().unwrap_or_default()) => {
            return Some(Reason::new(Origin::Test, Step::EditedTest));
        }
        (Outcome::Timeout, _) => Step::TimedOut,
        (outcome, _) if outcome.is_failure() => Step::Failed(outcome),
        (_, Some(doubt)) => Step::InDoubt(doubt.clone()),
        _ if !needs_lines => return None,
        (Outcome::Skipped, _) if !has_lines => Step::Skipped,
        _ if !has_lines => Step::Unmeasured,
        _ => return None,
    };
    Some(Reason::new(Origin::Standing, step))
}

/// The hit of each test that ran any line, and for each line point whether it is known to run.
fn scan_lines(store: &Store, impact: &Impact) -> Result<(Vec<Hit>, Vec<bool>)> {
    let points = store.points(Kind::Line)?;
    let run: Vec<AtomicBool> = points.iter().map(|point| point.shared.into()).collect();
    let mut witnesses = BTreeMap::<FileId, PointSet>::new();
    for (file, spans) in impact.edited.iter().flat_map(|edited| &edited.witnesses) {
        spans.iter().for_each(|span| _ = witnesses.entry(*file).or_default().insert_range(span.clone()));
    }
    let is_witness =
        |point: &Point| point.file.and_then(|it| witnesses.get(&it)).is_some_and(|it| it.contains(point.line));
    let mut asked: PointSet = (0..).zip(points).filter(|(_, point)| is_witness(point)).map(|(id, _)| id).collect();
    asked.extend(impact.unless_run.iter().flat_map(|it| &it.0));
    let hits = scan(store, Kind::Line, &impact.lines, |set| {
        let news = (set & &asked).into_iter().map(|point| &run[point as usize]).filter(|run| !run.load(Relaxed));
        news.for_each(|run| run.store(true, Relaxed));
    })?;
    Ok((hits, run.into_iter().map(AtomicBool::into_inner).collect()))
}

/// A test that reached no point at all counts as not measured.
fn scan(
    store: &Store,
    kind: Kind,
    touched: &HashMap<u32, ReasonId>,
    note: impl Fn(&PointSet) + Sync,
) -> Result<Vec<Hit>> {
    let mut reason_of = vec![0; store.points(kind)?.len()];
    touched.iter().for_each(|(&point, &reason)| reason_of[point as usize] = reason);
    let (points, none): (PointSet, Arc<[ReasonId]>) = (touched.keys().copied().collect(), Arc::new([]));
    let hits = store.map_tests(kind, |set| {
        note(&set);
        let reasons = (&set & &points).into_iter().map(|point| reason_of[point as usize]).dedup();
        // Point ids depend on the order in which the tests were measured, and reasons do not.
        let reasons = reasons.sorted_unstable().dedup().take(MOST_REASONS).collect_vec();
        let reasons = if reasons.is_empty() { Arc::clone(&none) } else { reasons.into() };
        (!set.is_empty()).then_some(reasons)
    })?;
    Ok(hits.into_iter().map(Option::flatten).collect())
}
