//! The steps, in order.

use rayon::prelude::*;

use super::findings::{Group, Inside, Stage};
use super::keeper;
use super::near::Nearness;
use super::options::Options;
use super::partition::Partition;
use super::similar::FunctionRows;
use super::view::View;
use crate::matrix::Matrix;
use crate::model::{Criterion, Kind};
use crate::store::TestId;

pub(super) struct Funnel {
    /// Every judged test is in one, alone if need be. In the order of their kept tests.
    pub(super) groups: Vec<Group>,
    pub(super) similar: Vec<Vec<TestId>>,
    pub(super) function_subsets: Vec<Inside>,
    pub(super) stages: Vec<Stage>,
}

/// The tests that are true in `is_killer` are kept.
pub(super) fn run(matrix: &Matrix, options: &Options, is_killer: &[bool]) -> Funnel {
    let uses = |criterion| matrix.criteria().contains(criterion);
    let judged: Vec<TestId> = (0..matrix.tests().len() as TestId).filter(|&it| matrix.row_of(it).is_some()).collect();
    let mut partition = Partition::whole(&judged);
    let mut stages = Vec::new();
    let mut record = |name, criterion, partition: &Partition| {
        let step = stages.len() as u8 + 1;
        let skipped = !uses(criterion);
        let groups = partition.shared().count();
        let tests = partition.shared().map(<[_]>::len).sum();
        stages.push(Stage { step, name, criterion, skipped, groups, tests, candidates: tests - groups });
    };

    record("function matrix", Criterion::Function, &partition);
    let mut similar = Vec::new();
    let mut function_subsets = Vec::new();
    if uses(Criterion::Function) {
        let functions = FunctionRows::new(matrix, &judged);
        partition = partition.split(|tests| functions.clusters(tests, options.function_threshold));
        similar = partition.shared().map(<[_]>::to_vec).collect();
        function_subsets = functions.proper_subsets();
    }
    record("similar functions", Criterion::Function, &partition);

    if uses(Criterion::Calls) {
        partition = partition.split_by(|test| matrix.tests()[test as usize].calls);
    }
    record("call sequences", Criterion::Calls, &partition);

    let mut limits = Vec::new();
    for (name, criterion, kind, percent) in [
        ("lines", Criterion::Line, Kind::Line, options.line_threshold),
        ("branches", Criterion::Branch, Kind::Branch, options.branch_threshold),
        ("requirements", Criterion::Requirement, Kind::Requirement, 0.0),
    ] {
        let view = View::new(matrix, kind);
        if uses(criterion) && percent > 0.0 {
            let nearness = Nearness::new(view, percent);
            partition = partition.split(|tests| nearness.groups(tests));
            limits.push(nearness);
        } else if uses(criterion) {
            let (classes, _) = view.classes();
            partition = partition.split_by(|test| classes[view.row_of(test)]);
        }
        // The paper has five steps; a sixth shows only where there are requirements.
        if uses(criterion) || criterion != Criterion::Requirement {
            record(name, criterion, &partition);
        }
    }

    let last: Vec<&[TestId]> = partition.groups().collect();
    let mut groups: Vec<Group> =
        last.into_par_iter().flat_map_iter(|tests| settle(matrix, tests, &limits, is_killer)).collect();
    groups.par_sort_unstable_by_key(|group| group.keep);
    if is_killer.contains(&true) {
        let shared = groups.iter().filter(|group| !group.redundant.is_empty()).count();
        let candidates = groups.iter().map(|group| group.redundant.len()).sum();
        stages.push(Stage {
            step: stages.len() as u8 + 1,
            name: "mutants",
            criterion: Criterion::Mutant,
            skipped: false,
            groups: shared,
            tests: shared + candidates,
            candidates,
        });
    }
    Funnel { groups, similar, function_subsets, stages }
}

/// Chooses the test to keep, a killer if there is one. A later step or a faster test can make that another than the one
/// which the group was measured from, so tests beyond a threshold of it form groups of their own. So do other killers.
fn settle(matrix: &Matrix, tests: &[TestId], limits: &[Nearness], is_killer: &[bool]) -> Vec<Group> {
    let mut groups = Vec::new();
    let (mut killers, mut free): (Vec<TestId>, Vec<TestId>) = tests.iter().partition(|&&test| is_killer[test as usize]);
    while !killers.is_empty() || !free.is_empty() {
        let candidates = if killers.is_empty() { &mut free } else { &mut killers };
        let keep = keeper::choose(matrix, candidates);
        candidates.retain(|&test| test != keep);
        let (redundant, far) = free.into_iter().partition(|&test| limits.iter().all(|limit| limit.holds(keep, test)));
        groups.push(Group { keep, redundant });
        free = far;
    }
    groups
}
