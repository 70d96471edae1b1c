//! The lines of the two versions, matched through the diff, and a test's δt.

use hashbrown::HashMap;

use super::age::Age;
use super::edits::{self, Edit};
use super::names::Names;
use super::options::{Options, Rule};
use super::sources;
use crate::model::{Kind, Point, PointSet};
use crate::store::{Store, TestId};
use crate::{Error, Result};

pub(super) struct Lines<'a> {
    stores: [&'a Store; 2],
    /// M(v) of each version.
    modified: [PointSet; 2],
    /// For each line of the old version, the same line in the new one.
    partners: Vec<Option<u32>>,
    pub(super) changed_files: Vec<String>,
    pub(super) unread_files: Vec<String>,
}

/// What an unmodified line has in common with itself in the other version: a file and a number.
type Identity<'a> = (&'a str, u32);

impl<'a> Lines<'a> {
    pub(super) fn new(stores: [&'a Store; 2], options: &Options) -> Result<Self> {
        let names = Names::of_both(stores)?;
        let edits = match &options.diff {
            Some(path) => edits::from_diff(path, &names)?,
            None => sources::edits(&names, &options.source_folders)?,
        };
        let points = Age::both(|age| age.of(&stores).points(Kind::Line))?;
        let [old, new] = Age::BOTH.map(|age| identities(age, points[age as usize], age.of(&names), &edits));
        let modified =
            [&old, &new].map(|lines| (0..).zip(lines).filter(|(_, it)| it.is_none()).map(|(id, _)| id).collect());
        let new_ids: HashMap<Identity, u32> = new.iter().zip(0..).filter_map(|(it, id)| Some(((*it)?, id))).collect();
        let partners: Vec<Option<u32>> = old.iter().map(|it| new_ids.get(it.as_ref()?).copied()).collect();
        let changed_files = edits.iter().map(|edit| edit.name().to_owned()).collect();
        let unread_files = edits.iter().filter(|edit| edit.is_unread()).map(|edit| edit.name().to_owned()).collect();
        Ok(Self { stores, modified, partners, changed_files, unread_files })
    }

    /// δt of a test. A version in which its lines are unknown adds nothing to a traversal, and matches no line.
    pub(super) fn traversal(&self, pair: [TestId; 2], rule: Rule) -> Result<f64> {
        let sets = Age::both(|age| Ok(age.of(&self.stores).set(*age.of(&pair), Kind::Line)?.unwrap_or_default()))?;
        if rule == Rule::Profile {
            return self.distance(pair, &sets);
        }
        let shares = Age::both(|age| match age.of(&sets).is_disjoint(age.of(&self.modified)) {
            true => Ok(0.0),
            false => self.modified_share(age, *age.of(&pair), rule),
        })?;
        Ok(shares[0].max(shares[1]))
    }

    fn modified_share(&self, age: Age, test: TestId, rule: Rule) -> Result<f64> {
        let store = age.of(&self.stores);
        let hits = store.hits(test, Kind::Line)?.unwrap_or_default();
        if rule == Rule::Traversal && hits.counts.is_none() {
            return Err(no_counts(&format!("`{}` in the {} version", store.test(test).name, age.name())));
        }
        let modified = hits.iter().filter(|&(line, _)| age.of(&self.modified).contains(line));
        let executions = |(_, count): (u32, u64)| count as f64;
        Ok(modified.map(executions).sum::<f64>() / hits.iter().map(executions).sum::<f64>())
    }

    /// The symmetric difference over the union. An unmodified line that came and went between the test's runs of either
    /// version counts in neither.
    fn distance(&self, pair: [TestId; 2], sets: &[PointSet; 2]) -> Result<f64> {
        let noise =
            Age::both(|age| Ok(age.of(&self.stores).noise(*age.of(&pair), Kind::Line)? - age.of(&self.modified)))?;
        let [old_noise, mut new_noise] = noise;
        let partner = |line: u32| self.partners[line as usize];
        new_noise.extend(old_noise.iter().filter_map(partner));
        let new = &sets[1] - &new_noise;
        let mut union = new.len();
        let mut shared = 0;
        for line in &sets[0] - old_noise {
            match partner(line) {
                Some(partner) if new_noise.contains(partner) => {}
                Some(partner) if new.contains(partner) => shared += 1,
                _ => union += 1,
            }
        }
        Ok((union - shared) as f64 / union.max(1) as f64)
    }
}

pub(super) fn no_counts(lacking: &str) -> Error {
    Error::new(format!("the rule `traversal` needs to know how often each line ran, and {lacking} has no such counts"))
        .cure("Record counts with gcov, LCOV, llvm-cov or Go's -covermode=count, or use --rule any or --rule profile.")
}

/// The identity of each line of one version, or `None` if it is modified.
fn identities<'a>(age: Age, lines: &[Point], names: &Names<'a>, edits: &'a [Edit]) -> Vec<Option<Identity<'a>>> {
    let edits: HashMap<&str, &Edit> = edits.iter().filter_map(|it| Some((age.of(&it.names).as_deref()?, it))).collect();
    let identity = |line: &Point| {
        let name = names.of(line.file?)?;
        match edits.get(name) {
            Some(edit) => Some((edit.name(), edit.shared_number(age, line.line)?)),
            None => Some((name, line.line)),
        }
    };
    lines.iter().map(identity).collect()
}
