//! The demo's 300 tests: most drawn from the model, and some planted so that the result can be checked.

use std::collections::HashSet;

use fastrand::Rng;
use serde::Serialize;

use super::model::{self, Case};

const DRAWN: usize = 280;
const PLANTED_OF_EACH_KIND: usize = 10;
/// Steps that leave a table as it is, so that a test with one more of them runs all that it ran before.
const IDLE_STEPS: [(&str, &str); 3] = [("head", "head 99"), ("tail", "tail 99"), ("where", "where true")];

pub(super) struct Suite {
    /// The name and the shell command of each.
    pub(super) tests: Vec<(String, String)>,
    pub(super) planted: Vec<Planted>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Planting {
    Copy,
    Superset,
}

#[derive(Serialize)]
pub(super) struct Planted {
    pub(super) kind: Planting,
    pub(super) test: String,
    pub(super) original: String,
}

impl Suite {
    pub(super) fn generate() -> Self {
        let mut rng = Rng::with_seed(2010);
        let mut seen = HashSet::new();
        let draws = std::iter::repeat_with(|| model::draw(&mut rng));
        let cases: Vec<Case> = draws.filter(|case| seen.insert(case.command.clone())).take(DRAWN).collect();
        let name = |number: usize, case: &Case| format!("{:03}-{}", number + 1, case.topic);
        let tests = cases.iter().enumerate().map(|(number, case)| (name(number, case), case.command.clone())).collect();
        let mut suite = Self { tests, planted: Vec::new() };

        let idle_step = |case: &Case| IDLE_STEPS.into_iter().find(|(word, _)| !case.command.contains(word));
        let extendable = |(_, case): &(usize, &Case)| !case.command.starts_with('!') && idle_step(case).is_some();
        let mut originals: Vec<_> = cases.iter().enumerate().filter(extendable).collect();
        rng.shuffle(&mut originals);
        for (place, (number, case)) in originals.into_iter().take(2 * PLANTED_OF_EACH_KIND).enumerate() {
            let (kind, command) = match idle_step(case).filter(|_| place % 2 == 1) {
                Some((_, step)) => (Planting::Superset, format!("{} {step}", case.command)),
                None => (Planting::Copy, case.command.clone()),
            };
            let test = name(DRAWN + place, case);
            suite.tests.push((test.clone(), command));
            suite.planted.push(Planted { kind, test, original: name(number, case) });
        }
        suite
    }

    pub(super) fn tests_file(&self) -> String {
        self.tests.iter().map(|(name, command)| format!("{name}\t{command}\n")).collect()
    }

    pub(super) fn planted_file(&self) -> String {
        let row = |Planted { kind, test, original }: &Planted| {
            format!("{}\t{test}\t{original}\n", if matches!(kind, Planting::Copy) { "copy" } else { "superset" })
        };
        ["kind\ttest\toriginal\n".to_owned()].into_iter().chain(self.planted.iter().map(row)).collect()
    }
}
