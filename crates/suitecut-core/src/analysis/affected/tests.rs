use std::collections::{BTreeMap, BTreeSet};

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;

use super::*;
use crate::model::{Observation, Output, Recorder};
use crate::store::StoreWriter;
use crate::testing::seeded;

/// How often a test ran each line, by the line's text, and what it printed.
type Run = (BTreeMap<String, u64>, u8);

/// A store of these files, whose lines are all distinct, and of tests named `t00`, `t01` and so on.
fn version(files: &[(&str, Vec<String>)], runs: &[Run]) -> Store {
    let writer = StoreWriter::temporary().unwrap();
    let mut recorder = Recorder::new(writer.catalogue());
    for (test, (counts, printed)) in runs.iter().enumerate() {
        for (path, lines) in files {
            let file = writer.catalogue().file(path);
            (1..).zip(lines).for_each(|(line, text)| recorder.line(file, line, counts.get(text).copied().unwrap_or(0)));
        }
        let profile = recorder.finish();
        let outputs = vec![Output::new(&[*printed])];
        writer.add(Observation { profile, outputs, ..Observation::named(format!("t{test:02}")) }).unwrap();
    }
    files.iter().for_each(|(path, lines)| writer.add_source(path, lines.join("\n").as_bytes()).unwrap());
    writer.finish().unwrap()
}

fn text(lines: &str) -> Vec<String> {
    lines.split(' ').map(Into::into).collect()
}

fn once(lines: &str) -> Run {
    (text(lines).into_iter().map(|line| (line, 1)).collect(), 0)
}

fn traversals(old: &Store, new: &Store, options: &Options) -> Vec<f64> {
    affected(old, new, options).unwrap().tests.iter().map(|test| test.traversal).collect()
}

fn with_rule(rule: Rule) -> Options {
    Options { rule, ..Options::default() }
}

#[test]
fn a_renamed_file_keeps_its_lines_and_an_added_or_deleted_one_is_all_modified() {
    let runs = [once("m a"), once("m c C"), once("m gone"), once("m fresh")];
    let old = version(&[("m.c", text("m")), ("a.c", text("a b c")), ("gone.c", text("gone"))], &runs);
    let new = version(&[("m.c", text("m")), ("z.c", text("a b C")), ("fresh.c", text("fresh"))], &runs);
    assert_eq!(traversals(&old, &new, &Options::default()), [0.0, 0.5, 0.5, 0.5]);
}

#[test]
fn versions_that_lie_in_two_folders_are_matched_file_by_file() {
    let runs = [once("a b"), once("c C")];
    let old = version(&[("/v1/a.c", text("a b")), ("/v1/lib/c.c", text("c"))], &runs);
    let new = version(&[("/v2/a.c", text("top a b")), ("/v2/lib/c.c", text("C"))], &runs);
    assert_eq!(traversals(&old, &new, &with_rule(Rule::Profile)), [0.0, 1.0]);
}

#[test]
fn a_line_that_is_noisy_in_either_version_counts_in_neither() {
    let old = crate::store::fixture::build(1, |_, recorder, test| {
        let file = recorder.catalogue().file("a.c");
        [1, 2].into_iter().for_each(|line| recorder.line(file, line, 1));
        test.noise[Kind::Line].insert(0);
        test.name = "t00".into();
    });
    let new = version(&[("a.c", text("a b"))], &[once("a b")]);
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.c"), "a\nb").unwrap();
    let source_folders = [Some(folder.path().into()), None];
    assert_eq!(
        traversals(&old, &new, &Options { source_folders, ignore_output: true, ..with_rule(Rule::Profile) }),
        [0.0]
    );
}

/// δt by the paper's words, with lines known by their text.
fn literal_traversal(rule: Rule, files: [&Vec<String>; 2], runs: [&Run; 2]) -> f64 {
    let ran = |age: usize| runs[age].0.iter().filter(move |(line, _)| files[age].contains(line));
    if rule == Rule::Profile {
        let [old, new] = [0, 1].map(|age| ran(age).map(|(line, _)| line).collect::<BTreeSet<_>>());
        return old.symmetric_difference(&new).count() as f64 / old.union(&new).count().max(1) as f64;
    }
    let share = |age: usize| {
        let modified = ran(age).filter(|(line, _)| !files[1 - age].contains(line)).map(|(_, count)| count).sum::<u64>();
        modified as f64 / ran(age).map(|(_, count)| count).sum::<u64>().max(1) as f64
    };
    share(0).max(share(1))
}

fn mean(set: &[&Change]) -> f64 {
    set.iter().map(|test| test.traversal).sum::<f64>() / set.len().max(1) as f64
}

fn revealed(set: &[&Change], tests: &[Change]) -> f64 {
    match tests.iter().filter(|test| test.revealing).count() {
        0 => 1.0,
        all => set.iter().filter(|test| test.revealing).count() as f64 / all as f64,
    }
}

/// The paper's steps, one removal at a time.
fn literal_set(tests: &[Change], alpha: f64, beta: f64) -> Option<Vec<&Change>> {
    let mut set: Vec<&Change> = tests.iter().filter(|test| test.traversal > 0.0).collect();
    while !set.is_empty() && revealed(&set, tests) >= beta {
        if mean(&set) >= alpha * (1.0 - 1e-9) {
            return Some(set);
        }
        let only_revealing = set.iter().all(|test| test.revealing);
        let removable = (0..set.len()).filter(|&index| set[index].revealing == only_revealing);
        set.remove(removable.min_by(|&a, &b| set[a].traversal.total_cmp(&set[b].traversal))?);
    }
    None
}

fn run() -> impl Strategy<Value = Run> {
    (btree_map((0..12u8).prop_map(|line| line.to_string()), 1..9u64, 0..6), 0..2u8)
}

/// Some of the lines `0` to `11`, in order, so that the diff is never in doubt.
fn file() -> impl Strategy<Value = Vec<String>> {
    proptest::sample::subsequence((0..12).map(|line| line.to_string()).collect::<Vec<_>>(), 8..=12)
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn agrees_with_the_literal_rules(
        files in [file(), file()],
        runs in vec([run(), run()], 1..14),
        rule in proptest::sample::select(vec![Rule::Any, Rule::Traversal, Rule::Profile]),
        (alpha, beta) in (0.0..1.0, 0.0..1.0),
    ) {
        let [old, new] = [0, 1].map(|age| {
            version(&[("a.c", files[age].clone())], &runs.iter().map(|runs| runs[age].clone()).collect::<Vec<_>>())
        });
        let result = affected(&old, &new, &Options { alpha, beta, ..with_rule(rule) }).unwrap();
        for (test, runs) in result.tests.iter().zip(&runs) {
            prop_assert_eq!(test.traversal, literal_traversal(rule, files.each_ref(), runs.each_ref()));
            prop_assert_eq!(test.revealing, runs[0].1 != runs[1].1);
            prop_assert!(rule != Rule::Any || test.affected == (test.traversal > 0.0 || test.revealing));
        }
        let set: Option<Vec<&Change>> = result.no_set.is_none().then(|| result.chosen().collect());
        if rule != Rule::Any {
            prop_assert_eq!(&set, &literal_set(&result.tests, alpha, beta));
            prop_assert!(set.is_none_or(|set| mean(&set) >= alpha - 1e-9 && revealed(&set, &result.tests) >= beta));
        }
        if let Some(NoSet::AlphaTooHigh { largest }) = result.no_set {
            prop_assert!(literal_set(&result.tests, largest, beta).is_some());
            prop_assert!(literal_set(&result.tests, largest + 1e-6, beta).is_none());
        }
    }
}
