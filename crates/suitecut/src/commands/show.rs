//! `suitecut show`: what was measured.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use itertools::Itertools;
use serde::ser::Error as _;
use serde::{Serialize, Serializer};
use suitecut_core::matrix::Matrix;
use suitecut_core::model::{Criteria, Criterion, Kind, Outcome, PointSet};
use suitecut_core::progress::Progress;
use suitecut_core::store::facts::MeasuredAt;
use suitecut_core::store::{Store, Test, TestId};

use crate::console::Console;
use crate::exit::Exit;
use crate::input::InputArgs;
use crate::summary::Summary;
use crate::words::{self, counted, duration, number, percent};

const EXAMPLES: &str = "\
Examples:
  suitecut show                    the default store
  suitecut show coverage/ --all    coverage files, with a row for every test
  suitecut show --json | jq '.tests.parse.lines'";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(flatten)]
    input: InputArgs,
}

pub(crate) fn run(args: Args, console: &Console) -> Result<Exit> {
    let store = args.input.read.open_whole_or_shard(&args.input.inputs, console)?;
    if let Err(error) = store.require_whole() {
        console.warn(&format!("{}; `suitecut merge` joins the shards.", error.cause()));
    }
    let measured = store.fact::<MeasuredAt>()?;
    if console.wants_json() {
        console.print_json(&Json {
            criteria: store.criteria(),
            measured_at: measured.as_ref().map(time_text),
            commit: measured.as_ref().and_then(MeasuredAt::commit),
            tests: Tests(&store),
        })?;
    } else {
        let mut summary = console.summary();
        describe(&store, &mut summary)?;
        if let Some(measured) = &measured {
            let commit = measured.commit().map(|commit| format!(", on commit {commit:.12}")).unwrap_or_default();
            summary.gap().line(format!("Measured at {}{commit}.", time_text(measured)));
        }
        list_tests(&store, &mut summary)?;
        console.print(summary.next(args.input.again("redundant"), "the tests that repeat another"))?;
    }
    Ok(Exit::Done)
}

/// The size, outcomes and coverage of a store. Commands that write a store print this too.
pub(crate) fn describe(store: &Store, summary: &mut Summary) -> Result<()> {
    let tests = store.tests();
    let outcomes = Outcome::ALL.into_iter().filter(|&outcome| outcome != Outcome::Unknown).filter_map(|outcome| {
        let count = tests.iter().filter(|test| test.outcome == outcome).count();
        (count > 0).then(|| format!("{} {outcome}", number(count)))
    });
    let time = tests.iter().filter_map(|test| test.seconds).reduce(|a, b| a + b).map(|time| duration(time) + " in all");
    summary.heading([counted(tests.len(), "test")].into_iter().chain(outcomes).chain(time).join(", "));

    let criteria = store.criteria();
    if criteria.is_empty() {
        summary.line("No coverage was recorded.");
        return Ok(());
    }
    summary.line(format!("Recorded: {}.", words::criteria(criteria)));
    let mut rows = Vec::new();
    for kind in criteria.without(Criterion::Mutant).kinds() {
        let covered = store.union(kind)?.len();
        let known = store.points(kind)?.len();
        let measured = tests.iter().filter(|test| test.sets[kind].is_some()).count();
        // Some formats list only what ran, and a share of that would always be 100 %.
        let of_known = if covered < known as u64 {
            [number(known), percent(covered as f64, known as f64)]
        } else {
            ["-".into(), "-".into()]
        };
        rows.push([kind.plural().to_owned(), number(covered)].into_iter().chain(of_known).chain([number(measured)]));
    }
    if !rows.is_empty() {
        summary.gap().table(&["", ">run", ">of", ">share", ">tests measured"], rows);
    }
    if criteria.contains(Criterion::Mutant) {
        summary.gap().line(format!("Known to be killed: {}.", counted(store.union(Kind::Mutant)?.len(), "mutant")));
    }
    Ok(())
}

fn time_text(measured: &MeasuredAt) -> String {
    humantime::format_rfc3339_seconds(measured.time()).to_string()
}

fn list_tests(store: &Store, summary: &mut Summary) -> Result<()> {
    let kinds: Vec<Kind> = store.criteria().kinds().collect();
    let mut rows = vec![Vec::new(); store.tests().len()];
    for (id, row) in (0..).zip(&mut rows).take(summary.shown(store.tests().len())) {
        let test = store.test(id);
        row.extend([test.name.clone(), test.outcome.to_string(), test.seconds.map_or("-".into(), duration)]);
        for &kind in &kinds {
            row.push(store.set(id, kind)?.map_or("-".into(), |set| number(set.len())));
        }
    }
    let kinds: Vec<String> = kinds.iter().map(|kind| format!(">{}", kind.plural())).collect();
    let headers: Vec<&str> = ["test", "outcome", ">time"].into_iter().chain(kinds.iter().map(String::as_str)).collect();
    summary.gap().list(&headers, rows.into_iter());
    if !store.criteria().is_empty() {
        summary.not_judged(&Matrix::load(store, store.criteria())?, "never dropped");
    }
    Ok(())
}

#[derive(Serialize)]
struct Json<'a> {
    criteria: Criteria,
    measured_at: Option<String>,
    commit: Option<&'a str>,
    tests: Tests<'a>,
}

/// Serialises one test at a time, so that a large suite is never in memory as JSON.
struct Tests<'a>(&'a Store);

impl Serialize for Tests<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeMap;
        let mut map = serializer.serialize_map(None)?;
        for (id, test) in (0..).zip(self.0.tests()) {
            map.serialize_entry(&test.name, &TestJson::new(self.0, id, test).map_err(S::Error::custom)?)?;
        }
        map.end()
    }
}

#[derive(Serialize)]
struct TestJson<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    suite: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
    lines: BTreeMap<&'a str, BTreeMap<LineKey<'a>, u64>>,
    functions: Vec<&'a str>,
    branches_taken: u64,
    outcome: Outcome,
    seconds: Option<f64>,
    /// Tells "ran nothing" from "not recorded".
    measured: Criteria,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    requirements: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    calls: Option<Vec<String>>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    doubts: BTreeSet<String>,
}

/// A line's number, or its id in a matrix, which has neither files nor numbers.
#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(untagged)]
enum LineKey<'a> {
    Number(u32),
    Id(&'a str),
}

impl<'a> TestJson<'a> {
    fn new(store: &'a Store, id: TestId, test: &'a Test) -> suitecut_core::Result<Self> {
        let names = |kind| -> suitecut_core::Result<Vec<&'a str>> {
            let points = store.points(kind)?;
            Ok(store.set(id, kind)?.iter().flatten().map(|id| &*points[id as usize].name).sorted_unstable().collect())
        };
        let mut lines = BTreeMap::<_, BTreeMap<_, _>>::new();
        let points = store.points(Kind::Line)?;
        for (point, count) in store.hits(id, Kind::Line)?.unwrap_or_default().iter() {
            let point = &points[point as usize];
            let (file, key) = match point.file {
                Some(file) => (store.file_path(file), LineKey::Number(point.line)),
                None => ("", LineKey::Id(&point.name)),
            };
            lines.entry(file).or_default().insert(key, count);
        }
        Ok(Self {
            suite: test.suite.as_deref(),
            file: test.file.as_deref(),
            lines,
            functions: names(Kind::Function)?,
            branches_taken: store.set(id, Kind::Branch)?.as_ref().map_or(0, PointSet::len),
            outcome: test.outcome,
            seconds: test.seconds,
            measured: Criterion::ALL.into_iter().filter(|&criterion| test.has(criterion)).collect(),
            requirements: names(Kind::Requirement)?,
            calls: store.calls(id)?.map(|calls| calls.names(0).map(str::to_owned).collect()),
            doubts: test.doubts.iter().map(ToString::to_string).collect(),
        })
    }
}
