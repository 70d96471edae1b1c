//! The heat map: a column for each test, sorted by cluster, and a row for each file.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::Result;
use serde::Serialize;
use suitecut_core::matrix::Matrix;
use suitecut_core::model::{Kind, Point};
use suitecut_core::store::{Store, TestId};

use super::clusters;
use super::findings::{Clustered, Findings};
use super::names::NamedTest;
use crate::markup::shown;

/// About one for each pixel. Of a larger suite the map shows an even sample.
const MOST_TESTS: usize = 800;
const MOST_FILES: usize = 36;
/// How many rows the points are cut into where they belong to no file.
const RANGES: usize = 20;
/// Smaller clusters than these get no lines between them.
const CLUSTERS_SET_APART: usize = 40;
const SHADES: u8 = 8;

/// The fields that are serialised feed the cursor.
#[derive(Serialize)]
pub(super) struct HeatMap {
    pub(super) tests: Vec<TestColumn>,
    pub(super) rows: Vec<String>,
    /// What is counted, such as `lines`.
    pub(super) unit: &'static str,
    /// How many files there are. 0 where the rows are ranges of ids.
    #[serde(skip)]
    pub(super) files: usize,
    /// How many tests the columns stand for.
    #[serde(skip)]
    pub(super) clustered: usize,
    #[serde(skip)]
    pub(super) blocks: Vec<Block>,
}

#[derive(Serialize)]
pub(super) struct TestColumn {
    #[serde(flatten)]
    test: NamedTest,
    cluster: String,
    /// For each row, the percentage of its covered points that the test runs. Only none is 0, and only all is 100.
    shares: Vec<u8>,
}

/// The columns of one cluster, of all the small ones, or of the ragbag.
pub(super) struct Block {
    pub(super) label: String,
    pub(super) start: usize,
    pub(super) width: usize,
}

/// The rows of the map, and which of them each column of the matrix has points in.
struct Rows {
    labels: Vec<String>,
    sizes: Vec<usize>,
    of_column: Vec<Vec<(usize, usize)>>,
    files: usize,
}

/// A point, and the column of the matrix that has it.
type PointInColumn<'a> = (&'a Point, usize);

impl HeatMap {
    pub(super) fn new(findings: &Findings) -> Result<Self> {
        let Clustered { matrix, clustering } = &findings.clustered;
        let kind = matrix.criteria().kinds().next().unwrap_or(Kind::Line);
        let rows = Rows::new(findings.store, matrix, kind)?;
        let ranked = clusters::by_size(&findings.clustered).into_iter().enumerate().map(|(rank, place)| {
            let label = if rank < CLUSTERS_SET_APART { (place + 1).to_string() } else { "smaller".into() };
            (label, format!("cluster {}", place + 1), &clustering.clusters[place].members)
        });
        let groups: Vec<_> = ranked.chain([("none".into(), "in no cluster".into(), &clustering.ragbag)]).collect();
        let clustered: usize = groups.iter().map(|(.., members)| members.len()).sum();

        let mut tests = Vec::new();
        let mut blocks: Vec<Block> = Vec::new();
        let mut passed = 0;
        for (label, cluster, members) in groups {
            passed += members.len();
            let start = tests.len();
            let end = (passed * clustered.min(MOST_TESTS)).div_ceil(clustered.max(1));
            let sample = (0..end - start).map(|step| members[step * members.len() / (end - start)]);
            tests.extend(sample.map(|test| TestColumn {
                test: NamedTest::new(findings.store, test),
                cluster: cluster.clone(),
                shares: rows.shares(matrix, test),
            }));
            // Tests that touch the same files come to lie side by side.
            tests[start..].sort_by_cached_key(|it| Reverse(Vec::from_iter(it.shares.iter().map(|it| it.div_ceil(34)))));
            match blocks.last_mut() {
                Some(last) if last.label == label => last.width += end - start,
                _ if start < end => blocks.push(Block { label, start, width: end - start }),
                _ => {}
            }
        }
        Ok(Self { tests, rows: rows.labels, unit: kind.plural(), files: rows.files, clustered, blocks })
    }

    /// For each shade, its opacity and an SVG path that strokes its cells.
    pub(super) fn shades(&self) -> Vec<(f64, String)> {
        let mut paths: BTreeMap<u8, String> = BTreeMap::new();
        for row in 0..self.rows.len() {
            let shade = |test: &TestColumn| (u16::from(test.shares[row]) * u16::from(SHADES)).div_ceil(100) as u8;
            let mut start = 0;
            for run in self.tests.chunk_by(|a, b| shade(a) == shade(b)) {
                let _ = write!(paths.entry(shade(&run[0])).or_default(), "M{start} {row}.5h{}", run.len());
                start += run.len();
            }
        }
        paths.remove(&0);
        paths.into_iter().map(|(shade, path)| (f64::from(shade) / f64::from(SHADES), path)).collect()
    }

    pub(super) fn linked(&self) -> Vec<TestId> {
        self.tests.iter().map(|column| column.test.id).collect()
    }
}

impl Rows {
    fn new(store: &Store, matrix: &Matrix, kind: Kind) -> Result<Self> {
        let points = store.points(kind)?;
        let mut by_file: BTreeMap<Option<&str>, Vec<PointInColumn>> = BTreeMap::new();
        for column in 0..matrix.columns().len() {
            for point in matrix.points_of(column).iter().map(|&(_, id)| &points[id as usize]) {
                by_file.entry(point.file.map(|file| store.file_path(file))).or_default().push((point, column));
            }
        }
        let fileless = by_file.remove(&None).unwrap_or_default();
        let files = by_file.len();
        let rows = if files > 0 { largest_files(by_file) } else { ranges(fileless) };

        let mut of_column = vec![Vec::<(usize, usize)>::new(); matrix.columns().len()];
        for (row, (_, placed)) in rows.iter().enumerate() {
            for &(_, column) in placed {
                match of_column[column].last_mut() {
                    Some((last, points)) if *last == row => *points += 1,
                    _ => of_column[column].push((row, 1)),
                }
            }
        }
        let (labels, sizes) = rows.iter().map(|(label, placed)| (shown(label), placed.len())).unzip();
        Ok(Self { labels, sizes, of_column, files })
    }

    fn shares(&self, matrix: &Matrix, test: TestId) -> Vec<u8> {
        let mut run = vec![0; self.sizes.len()];
        for &column in matrix.columns_of(test) {
            self.of_column[column as usize].iter().for_each(|&(row, points)| run[row] += points);
        }
        run.iter().zip(&self.sizes).map(|(&run, size)| ((100 * run / size) as u8).max(u8::from(run > 0))).collect()
    }
}

/// In the order of their paths.
fn largest_files<'a>(by_file: BTreeMap<Option<&str>, Vec<PointInColumn<'a>>>) -> Vec<(String, Vec<PointInColumn<'a>>)> {
    let mut files = Vec::from_iter(by_file);
    files.sort_by_key(|(_, placed)| Reverse(placed.len()));
    files.truncate(MOST_FILES);
    files.sort_by_key(|&(path, _)| path);
    files.into_iter().map(|(path, placed)| (path.unwrap_or_default().to_owned(), placed)).collect()
}

/// Runs of neighbouring ids. Shorter ids come first, which puts numbers in their order.
fn ranges(mut placed: Vec<PointInColumn>) -> Vec<(String, Vec<PointInColumn>)> {
    placed.sort_by_key(|&(point, _)| (point.name.len(), &point.name));
    let label = |range: &[PointInColumn]| match range {
        [first, .., last] => format!("{} – {}", first.0.name, last.0.name),
        _ => range[0].0.name.to_string(),
    };
    placed.chunks(placed.len().div_ceil(RANGES).max(1)).map(|range| (label(range), range.to_vec())).collect()
}
