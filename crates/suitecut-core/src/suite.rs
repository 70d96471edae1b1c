//! The library's public face: a measured suite, and the analyses by the tests' names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::analysis::goal::{Cost, Goal};
use crate::analysis::{cluster, minimize, order, redundant};
use crate::config::Project;
use crate::formats::{self, ImportOptions};
use crate::matrix::{Matrix, choose_criteria};
use crate::model::{Criteria, Observation, Recorder};
use crate::progress::Silent;
use crate::store::{Store, StoreWriter, TestId};
use crate::{Criterion, Error, Outcome, Result};

/// What each test of a suite ran. Lists of tests are in name order unless they say otherwise.
pub struct Suite {
    store: Store,
    by: Vec<Criterion>,
}

/// The result of [`Suite::redundant`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Redundant {
    /// The tests that stay, with those that are not judged.
    pub kept: Vec<String>,
    /// The tests that can go, by the test that replaces them.
    pub groups: Vec<Group>,
    /// Why a test could not be judged, by its name.
    pub not_judged: BTreeMap<String, String>,
}

/// Tests that run exactly the same.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Group {
    /// The one to keep.
    pub keep: String,
    /// The others.
    pub redundant: Vec<String>,
}

/// What [`Suite::minimize`] aims for. Start from the default, and set fields.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct MinimizeOptions {
    /// Save tests, even where their times are known.
    pub by_count: bool,
    /// How many tests must run each point, where that many do. The default is 1.
    pub depth: u32,
    /// How long to search for a cheaper cover and a proof. The default is 10 s.
    pub time_limit: Duration,
}

impl Default for MinimizeOptions {
    fn default() -> Self {
        Self { by_count: false, depth: 1, time_limit: minimize::Options::default().time_limit }
    }
}

/// The result of [`Suite::minimize`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Cover {
    /// The tests that stay, with those that are not judged.
    pub kept: Vec<String>,
    /// Their number, or their seconds.
    pub cost: f64,
    /// No suite with the same coverage costs less.
    pub lower_bound: f64,
    /// Whether the two are equal.
    pub optimal: bool,
    /// Why a test could not be judged, by its name.
    pub not_judged: BTreeMap<String, String>,
}

/// The result of [`Suite::cluster`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Clusters {
    /// How many clusters the coverage suggests.
    pub estimate: f64,
    /// By falling power of their seeds.
    pub clusters: Vec<Cluster>,
    /// The tests that share no point with any seed.
    pub ragbag: Vec<String>,
    /// Why a test is in no cluster, by its name.
    pub not_judged: BTreeMap<String, String>,
}

/// Tests that run similar code.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cluster {
    /// The test that the others gather round.
    pub seed: String,
    /// With the seed.
    pub members: Vec<String>,
}

/// The cover coefficients of a suite, each worked out when it is asked for.
pub struct Coefficients<'a> {
    store: &'a Store,
    matrix: Matrix,
}

impl Suite {
    /// Opens a store that `suitecut collect`, `import` or `merge` wrote. One shard of several is refused, as
    /// [`crate::ErrorKind::Incomplete`].
    pub fn open(store: impl AsRef<Path>) -> Result<Self> {
        Self::of(Store::open(store.as_ref())?)
    }

    /// Reads coverage files and folders, as `suitecut import` does in the project at `root`.
    ///
    /// ```
    /// # let project = tempfile::tempdir()?;
    /// # let (root, file) = (project.path(), project.path().join("all.info"));
    /// std::fs::write(&file, "TN:a\nSF:m.c\nDA:1,1\nend_of_record\nTN:b\nSF:m.c\nDA:2,1\nend_of_record\n")?;
    /// let suite = suitecut_core::Suite::read(root, [&file])?;
    /// assert!(suite.tests().map(|(name, _)| name).eq(["a", "b"]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn read(root: impl AsRef<Path>, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        let inputs: Vec<PathBuf> = inputs.into_iter().map(|input| input.as_ref().to_owned()).collect();
        let writer = StoreWriter::temporary()?;
        formats::import(&inputs, &ImportOptions::new(&Project::at(root.as_ref())?), &writer, &Silent)?;
        Self::of(writer.finish()?)
    }

    /// Takes each test's name and the names of its points. A test without points is not judged.
    pub fn from_points<P: IntoIterator<Item = impl AsRef<str>>>(
        criterion: Criterion,
        tests: impl IntoIterator<Item = (impl Into<String>, P)>,
    ) -> Result<Self> {
        let kind = criterion.kind().ok_or_else(not_points)?;
        let writer = StoreWriter::temporary()?;
        let mut recorder = Recorder::new(writer.catalogue());
        for (name, points) in tests {
            recorder.measure(kind);
            points.into_iter().for_each(|point| recorder.named(kind, point.as_ref()));
            writer.add(Observation { profile: recorder.finish(), ..Observation::named(name) })?;
        }
        Self::of(writer.finish()?)
    }

    fn of(store: Store) -> Result<Self> {
        store.require_whole()?;
        Ok(Self { store, by: Vec::new() })
    }

    /// Judges by these criteria, as `--by` does. An analysis fails if the suite lacks one.
    #[must_use]
    pub fn by(self, criteria: &[Criterion]) -> Self {
        Self { by: criteria.to_vec(), ..self }
    }

    /// Each test's name, and how it ended.
    pub fn tests(&self) -> impl ExactSizeIterator<Item = (&str, Outcome)> {
        self.store.tests().iter().map(|test| (test.name.as_str(), test.outcome))
    }

    /// The tests that run exactly what another runs.
    pub fn redundant(&self) -> Result<Redundant> {
        let matrix = Matrix::load(&self.store, choose_criteria(&self.store, &self.by, self.store.criteria())?)?;
        let found = redundant::find(&self.store, &matrix, &redundant::Options::default())?;
        let group = |it: &redundant::Group| Group { keep: self.name(it.keep), redundant: self.names(&it.redundant) };
        let groups = found.groups.iter().map(group).collect();
        Ok(Redundant { kept: self.names(&found.kept), groups, not_judged: not_judged(&matrix) })
    }

    /// The cheapest suite with the same coverage. Equal coverage is not equal fault detection.
    pub fn minimize(&self, options: &MinimizeOptions) -> Result<Cover> {
        let matrix = Matrix::load(&self.store, self.points(self.store.criteria())?)?;
        let options = minimize::Options {
            goal: Goal { depth: options.depth.max(1), ..Goal::default() },
            cost: options.by_count.then_some(Cost::Count),
            time_limit: options.time_limit,
            fills_up: false,
            ..minimize::Options::default()
        };
        let found = minimize::minimize(&self.store, &matrix, &options, &Silent)?;
        Ok(Cover {
            kept: self.names(&found.kept),
            cost: found.unit.value(found.cost),
            lower_bound: found.unit.value(found.lower_bound),
            optimal: found.is_optimal(),
            not_judged: not_judged(&matrix),
        })
    }

    /// Every test, likeliest to find a fault first.
    ///
    /// ```
    /// use suitecut_core::{Criterion, Suite};
    ///
    /// let suite = Suite::from_points(Criterion::Function, [("narrow", vec!["f"]), ("wide", vec!["f", "g"])])?;
    /// assert_eq!(suite.order()?, ["wide", "narrow"]);
    /// # Ok::<(), suitecut_core::Error>(())
    /// ```
    pub fn order(&self) -> Result<Vec<String>> {
        let matrix = Matrix::load(&self.store, self.points(self.store.criteria())?)?;
        let tests = Vec::from_iter(0..self.store.tests().len() as TestId);
        Ok(self.names(&order::order(&matrix, &tests, &[], &Silent)?.tests))
    }

    /// Groups the tests by cover-coefficient clustering, by lines or else by the finest points that there are.
    ///
    /// ```
    /// use suitecut_core::{Criterion, Suite};
    ///
    /// let tests = [("a", "1 2 5"), ("b", "1 2 4 5"), ("c", "6"), ("d", "2 3 6"), ("e", "2 3 4 6")];
    /// let suite = Suite::from_points(Criterion::Line, tests.map(|(name, lines)| (name, lines.split(' '))))?;
    /// let found = suite.cluster()?;
    /// assert_eq!(found.clusters[0].members, ["a", "b"]);
    /// assert_eq!(found.clusters[1].members, ["c", "d", "e"]);
    ///
    /// let coefficients = suite.coefficients()?;
    /// assert_eq!(format!("{:.3}", coefficients.get("a", "b").unwrap()), "0.417");
    /// assert_eq!(coefficients.get("a", "c"), Some(0.0));
    /// # Ok::<(), suitecut_core::Error>(())
    /// ```
    pub fn cluster(&self) -> Result<Clusters> {
        let matrix = self.coefficients()?.matrix;
        let found = cluster::cluster(&matrix, &cluster::Options::default());
        let cluster = |it: &cluster::Cluster| Cluster { seed: self.name(it.seed), members: self.names(&it.members) };
        Ok(Clusters {
            estimate: found.estimate,
            clusters: found.clusters.iter().map(cluster).collect(),
            ragbag: self.names(&found.ragbag),
            not_judged: not_judged(&matrix),
        })
    }

    /// The coefficients behind [`Suite::cluster`].
    pub fn coefficients(&self) -> Result<Coefficients<'_>> {
        let matrix = Matrix::load_measured(&self.store, self.points(cluster::default_criteria(&self.store))?)?;
        Ok(Coefficients { store: &self.store, matrix })
    }

    /// The criteria for an analysis of sets of points.
    fn points(&self, default: Criteria) -> Result<Criteria> {
        let criteria = choose_criteria(&self.store, &self.by, default.without(Criterion::Calls))?;
        if criteria.contains(Criterion::Calls) { Err(not_points()) } else { Ok(criteria) }
    }

    fn name(&self, test: TestId) -> String {
        self.store.test(test).name.clone()
    }

    fn names(&self, tests: &[TestId]) -> Vec<String> {
        tests.iter().map(|&test| self.name(test)).collect()
    }
}

impl Coefficients<'_> {
    /// c(test, by): how far `test` is covered by `by`, from 0 to 1. `None` if either is unknown or has no coverage.
    pub fn get(&self, test: &str, by: &str) -> Option<f64> {
        cluster::coefficient(&self.matrix, self.store.find(test)?, self.store.find(by)?)
    }
}

fn not_judged(matrix: &Matrix) -> BTreeMap<String, String> {
    matrix.not_judged().iter().map(|it| (matrix.name(it.test).to_owned(), it.reason.to_string())).collect()
}

fn not_points() -> Error {
    Error::new("a call sequence is not a set of points").cure("Choose functions, lines, branches or requirements.")
}
