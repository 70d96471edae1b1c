//! Small stores for the tests of the analyses.

use super::{Store, StoreWriter};
use crate::model::{Kind, Observation, Recorder};

/// A temporary store of `tests` tests named `t000`, `t001` and so on, so that test `i` has the id `i`.
pub(crate) fn build(tests: usize, mut describe: impl FnMut(usize, &mut Recorder, &mut Observation)) -> Store {
    let writer = StoreWriter::temporary().unwrap();
    let mut recorder = Recorder::new(writer.catalogue());
    for test in 0..tests {
        let mut observation = Observation::named(format!("t{test:03}"));
        describe(test, &mut recorder, &mut observation);
        writer.add(Observation { profile: recorder.finish(), ..observation }).unwrap();
    }
    writer.finish().unwrap()
}

/// A store in which each test runs these lines of `a.c` once.
pub(crate) fn of_lines(tests: &[Vec<u32>]) -> Store {
    build(tests.len(), |test, recorder, _| {
        let file = recorder.catalogue().file("a.c");
        recorder.measure(Kind::Line);
        tests[test].iter().for_each(|&line| recorder.line(file, line, 1));
    })
}
