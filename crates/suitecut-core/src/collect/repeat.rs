//! Makes one observation of several runs of a test, and tells noise from behaviour.

use itertools::Itertools;

use crate::model::{Criterion, Doubt, Flaw, Kind, Observation, Outcome, PerKind, PointSet};

/// So many of a test's points of a kind may come and go, or a tenth of them. If more do, what is left says too little
/// about the test, and it is unstable.
const ALWAYS_NOISE: u64 = 32;

/// The profile is the union of the runs, with the counts of the first that reached each point. `runs` is not empty.
pub(super) fn combine(mut runs: Vec<Observation>) -> Observation {
    let flaky = runs.iter().any(|run| run.outcome != runs[0].outcome);
    let mut doubts: Vec<Doubt> = runs.iter().flat_map(|run| run.doubts.clone()).collect();
    if flaky {
        doubts.push(Flaw::OutcomeVaries.on_all());
    }
    let mut noise = PerKind::default();
    // A run that failed or lost coverage says nothing about what varies in a sound one.
    if runs.iter().all(|run| run.outcome == Outcome::Passed) && doubts.iter().all(|it| it.criterion.is_some()) {
        doubts.extend(Criterion::ALL.into_iter().filter_map(|criterion| mask_noise(&runs, criterion, &mut noise)));
    }
    let mut times: Vec<f64> = runs.iter().filter_map(|run| run.seconds).collect();
    times.sort_by(f64::total_cmp);
    let seconds = times.get(times.len().saturating_sub(1) / 2).copied();

    runs.sort_by_key(|run| (!run.outcome.is_failure(), run.outcome == Outcome::Passed));
    let mut all = runs.remove(0);
    for mut run in runs {
        for kind in Kind::ALL {
            all.inherited[kind] |= &run.inherited[kind];
            all.profile[kind] = match (all.profile[kind].take(), run.profile[kind].take()) {
                (Some(ours), Some(theirs)) => Some(ours.union(&theirs)),
                // The paths that one run used are unknown, so those of the test are.
                _ if Kind::PATHS.contains(&kind) => None,
                (ours, theirs) => ours.or(theirs),
            };
        }
        all.outputs.extend(run.outputs);
    }
    let outputs = all.outputs.into_iter().unique_by(|output| output.digest).collect();
    Observation { seconds, noise, outputs, doubts: doubts.into_iter().unique().collect(), ..all }
}

/// Puts the points that came and went into `noise`, or returns why the test is unstable.
fn mask_noise(runs: &[Observation], criterion: Criterion, noise: &mut PerKind<PointSet>) -> Option<Doubt> {
    let Some(kind) = criterion.kind() else {
        let digest = |run: &Observation| run.calls.as_ref().map(|calls| calls.digest());
        let varies = runs.iter().any(|run| digest(run) != digest(&runs[0]));
        return varies.then(|| Flaw::Unstable.on(criterion));
    };
    let sets: Vec<&PointSet> = runs.iter().filter_map(|run| Some(&run.profile[kind].as_ref()?.points)).collect();
    let first = *sets.first()?;
    let varying = sets[1..].iter().fold(PointSet::new(), |varying, &set| varying | (first ^ set));
    if sets.len() < runs.len() || varying.len() > ALWAYS_NOISE.max(first.len() / 10) {
        return Some(Flaw::Unstable.on(criterion));
    }
    noise[kind] = varying;
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Catalogue, Recorder};

    /// The combined observation, and the lines that were masked.
    fn combined(runs: &[(Outcome, std::ops::RangeInclusive<u32>)]) -> (Observation, Vec<u32>) {
        let catalogue = Catalogue::default();
        let mut recorder = Recorder::new(&catalogue);
        let file = catalogue.file("a.c");
        let runs = (1..).zip(runs).map(|(count, (outcome, lines))| {
            lines.clone().for_each(|line| recorder.line(file, line, count));
            Observation { outcome: *outcome, profile: recorder.finish(), ..Observation::named("t") }
        });
        let all = combine(runs.collect());
        let masked = all.noise[Kind::Line].iter().map(|id| catalogue.point(Kind::Line, id).line).collect();
        (all, masked)
    }

    #[test]
    fn masks_the_few_points_that_vary_and_keeps_them_in_the_profile() {
        let (all, masked) = combined(&[(Outcome::Passed, 1..=3), (Outcome::Passed, 2..=4), (Outcome::Passed, 1..=3)]);
        assert_eq!((masked, all.doubts), (vec![1, 4], vec![]));
        assert_eq!(all.profile[Kind::Line].as_ref().unwrap().counts, Some(vec![1, 1, 1, 2]));
    }

    #[test]
    fn a_test_that_varies_widely_is_unstable() {
        let (all, masked) = combined(&[(Outcome::Passed, 1..=100), (Outcome::Passed, 1..=50)]);
        assert_eq!((masked, all.doubts), (vec![], vec![Flaw::Unstable.on(Criterion::Line)]));
    }

    #[test]
    fn one_failure_makes_the_test_fail_and_masks_nothing() {
        let (all, masked) = combined(&[(Outcome::Passed, 1..=3), (Outcome::Failed, 1..=2)]);
        assert_eq!((all.outcome, masked), (Outcome::Failed, vec![]));
    }
}
