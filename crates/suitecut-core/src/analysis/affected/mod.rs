//! The tests that a change affected, from measurements of the versions before and after it.
//!
//! Subramaniam and Chundi (2015) define them in three ways, each from two values: how much of a test's run lies in
//! modified lines (δt), and whether its output or exit status changed (δr).

mod age;
mod change;
mod edits;
mod lines;
mod names;
mod options;
mod outputs;
mod sources;
#[cfg(test)]
mod tests;
mod thresholds;

use rayon::prelude::*;

use self::age::Age;
pub use self::change::Change;
use self::lines::Lines;
pub use self::options::{Options, Rule};
pub(crate) use self::outputs::Masks;
use self::outputs::Outputs;
pub use self::thresholds::NoSet;
use crate::model::{Criterion, Kind, Outcome};
use crate::store::{Store, Test, TestId};
use crate::{Error, Result};

#[derive(Debug, Clone)]
pub struct Affected {
    /// In name order.
    pub tests: Vec<Change>,
    /// Set if α and β allow no set. No test is then marked as affected.
    pub no_set: Option<NoSet>,
    pub only_old: Vec<TestId>,
    pub only_new: Vec<TestId>,
    /// The files that differ, of those that a test runs.
    pub changed_files: Vec<String>,
    /// Those of them whose text is unknown, so that all their lines count as modified.
    pub unread_files: Vec<String>,
}

impl Affected {
    /// The affected tests.
    pub fn chosen(&self) -> impl Iterator<Item = &Change> + Clone {
        self.tests.iter().filter(|test| test.affected)
    }
}

pub fn affected(old: &Store, new: &Store, options: &Options) -> Result<Affected> {
    let stores = [old, new];
    let pairs: Vec<[TestId; 2]> =
        (0..).zip(old.tests()).filter_map(|(id, test)| Some([id, new.find(&test.name)?])).collect();
    if pairs.is_empty() {
        return Err(no_shared_tests(stores));
    }
    Age::both(|age| require_lines(stores[age as usize], age, options.rule))?;
    let lines = Lines::new(stores, options)?;
    let masks = Masks::new(&options.masks)?;
    let outputs = (!options.ignore_output)
        .then(|| Age::both(|age| Outputs::new(stores[age as usize], age, age.folder(&options.output_folders))))
        .transpose()?;

    let judge = |&pair: &[TestId; 2]| {
        let tests = Age::BOTH.map(|age| age.of(&stores).test(*age.of(&pair)));
        let printed =
            outputs.as_ref().map(|outputs| Age::both(|age| age.of(outputs).of(*age.of(&pair)))).transpose()?;
        let lacks_output = printed.iter().flatten().any(Vec::is_empty);
        let printed = printed.filter(|_| !lacks_output);
        let revealing = ended_differently(tests) || printed.as_ref().is_some_and(|runs| masks.differ(runs));
        let varying = printed.iter().flatten().any(|runs| runs.len() > 1);
        let traversal = lines.traversal(pair, options.rule)?;
        let missing = missing(tests, lacks_output);
        let affected = options.rule == Rule::Any && (traversal > 0.0 || revealing || missing.is_some());
        Ok(Change { old: pair[0], new: pair[1], traversal, revealing, varying, missing, affected })
    };
    let mut tests = pairs.par_iter().map(judge).collect::<Result<Vec<_>>>()?;
    let no_set = match options.rule {
        Rule::Any => None,
        Rule::Traversal | Rule::Profile => thresholds::choose(&mut tests, options.alpha, options.beta).err(),
    };
    let Lines { changed_files, unread_files, .. } = lines;
    let [only_old, only_new] = [only_in(old, new), only_in(new, old)];
    Ok(Affected { tests, no_set, only_old, only_new, changed_files, unread_files })
}

fn only_in(store: &Store, other: &Store) -> Vec<TestId> {
    (0..).zip(store.tests()).filter(|(_, test)| other.find(&test.name).is_none()).map(|(id, _)| id).collect()
}

fn no_shared_tests(stores: [&Store; 2]) -> Error {
    let [old, new] = stores.map(|store| store.tests().first().map_or("none".into(), |test| format!("`{}`", test.name)));
    Error::new(format!("the two versions share no tests: the old one's first is {old}, the new one's is {new}"))
        .cure("Record the same tests, under the same names, on both versions.")
}

fn require_lines(store: &Store, age: Age, rule: Rule) -> Result<()> {
    if !store.criteria().contains(Criterion::Line) {
        let cause = format!("the {} version has no line coverage", age.name());
        return Err(Error::new(cause).cure(Criterion::Line.how_to_record()));
    }
    if rule == Rule::Traversal && store.tests().iter().all(|test| test.counts[Kind::Line].is_none()) {
        return Err(lines::no_counts(&format!("the {} version", age.name())));
    }
    Ok(())
}

fn ended_differently([old, new]: [&Test; 2]) -> bool {
    let both_known = old.outcome != Outcome::Unknown && new.outcome != Outcome::Unknown;
    (both_known && old.outcome != new.outcome) || old.exit_code.zip(new.exit_code).is_some_and(|(old, new)| old != new)
}

fn missing(tests: [&Test; 2], lacks_output: bool) -> Option<&'static str> {
    if tests.iter().all(|test| test.outcome == Outcome::Skipped) {
        return None;
    }
    match tests.map(|test| test.has(Criterion::Line)) {
        [false, false] => Some("no lines recorded"),
        [false, true] => Some("no lines recorded in the old version"),
        [true, false] => Some("no lines recorded in the new version"),
        [true, true] => lacks_output.then_some("no output recorded"),
    }
}
