//! A label for each cluster: the functions and files that set it apart.
//!
//! A column's lead is the share of the cluster's tests that run it, less the share of the other tests that do. A
//! function or file scores the squared lead of each of its points, so that a few telling lines beat many vague ones.

use hashbrown::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::Clustering;
use crate::Result;
use crate::matrix::{Lists, Matrix};
use crate::model::{Criterion, FileId, Kind, Point, demangle};
use crate::store::{Store, TestId};

const NAMES_SHOWN: usize = 3;
/// A larger cluster is judged by this many of its tests, evenly spread.
const MEMBERS_READ: usize = 256;
/// A name or file is shown only if it has this share of the best score.
const LEAST_SHARE: f64 = 0.25;

/// A label such as `merge_sort, sorted_by in src/sort.c` for each cluster. It is empty if nothing sets it apart.
pub fn labels(store: &Store, matrix: &Matrix, clustering: &Clustering) -> Result<Vec<String>> {
    // The lines of a matrix folder are bare ids, which cannot be traced to a function.
    let placeless = store.files().is_empty() && !matrix.criteria().contains(Criterion::Function);
    if placeless && store.criteria().contains(Criterion::Function) {
        let mut chosen = vec![false; store.tests().len()];
        let spread =
            clustering.groups().flat_map(|members| members.iter().step_by(members.len().div_ceil(MEMBERS_READ)));
        spread.for_each(|&test| chosen[test as usize] = true);
        return labels(store, &Matrix::load_sample(store, Criterion::Function.into(), &chosen)?, clustering);
    }
    let places = Places::new(store, matrix)?;
    let clusters = clustering.clusters.par_iter();
    let tallies = || vec![0; matrix.columns().len()];
    Ok(clusters.map_init(tallies, |tallies, cluster| places.label(&leads(matrix, &cluster.members, tallies))).collect())
}

/// The columns that are more common among `members` than elsewhere. `tallies` is all zeros, before and after.
fn leads(matrix: &Matrix, members: &[TestId], tallies: &mut [u32]) -> Vec<(usize, f64)> {
    let rows: Vec<usize> = members.iter().filter_map(|&test| matrix.row_of(test)).collect();
    let inside = rows.len() as f64;
    let outside = (matrix.judged_count() - rows.len()) as f64;
    if rows.is_empty() || outside == 0.0 {
        return Vec::new();
    }
    let read = rows.iter().step_by(rows.len().div_ceil(MEMBERS_READ));
    let mut columns = Vec::new();
    for &column in read.clone().flat_map(|&row| matrix.row(row)) {
        if tallies[column as usize] == 0 {
            columns.push(column as usize);
        }
        tallies[column as usize] += 1;
    }
    let lead = |column: usize| {
        let share = f64::from(std::mem::take(&mut tallies[column])) / read.len() as f64;
        (column, share - (f64::from(matrix.columns()[column].tests) - share * inside) / outside)
    };
    columns.into_iter().map(lead).filter(|&(_, lead)| lead > 0.0).collect()
}

/// Where a point lies: in a file, in a function, or both. A point that is only a name stands for itself.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Place<'a> {
    name: Option<&'a str>,
    file: Option<&'a str>,
}

/// For each column, the places of its points and how many lie in each.
struct Places<'a>(Lists<(Place<'a>, usize)>);

impl<'a> Places<'a> {
    fn new(store: &'a Store, matrix: &Matrix) -> Result<Self> {
        let mut functions: Vec<&Point> = store.points(Kind::Function)?.iter().filter(|point| point.line > 0).collect();
        functions.sort_unstable_by_key(|function| (function.file, function.line, &function.name));
        let mut by_column = Lists::default();
        for column in 0..matrix.columns().len() {
            let mut places = Vec::new();
            for &(kind, id) in matrix.points_of(column) {
                let point = &store.points(kind)?[id as usize];
                let name = match point.file {
                    Some(file) if kind != Kind::Function => function_around(&functions, file, point.line),
                    _ => Some(&*point.name),
                };
                places.push(Place { name, file: point.file.map(|file| store.file_path(file)) });
            }
            places.sort_unstable();
            by_column.push(places.chunk_by(Place::eq).map(|equal| (equal[0], equal.len())));
        }
        Ok(Self(by_column))
    }

    fn label(&self, leads: &[(usize, f64)]) -> String {
        let strongest = leads.iter().fold(0.0, |strongest, &(_, lead)| f64::max(strongest, lead));
        let mut scores: HashMap<Place, f64> = HashMap::new();
        for &(column, lead) in leads.iter().filter(|&&(_, lead)| lead >= LEAST_SHARE * strongest) {
            for &(place, points) in &self.0[column] {
                *scores.entry(place).or_default() += lead * lead * points as f64;
            }
        }
        let ranked =
            scores.into_iter().sorted_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0))).collect_vec();
        let telling = ranked.iter().take(NAMES_SHOWN).filter(|(_, score)| *score >= LEAST_SHARE * ranked[0].1);
        let names = telling.clone().filter_map(|(place, _)| place.name.map(demangle)).unique().collect_vec();
        let files = telling.filter_map(|(place, _)| place.file).unique().collect_vec();
        let joint = if names.is_empty() || files.is_empty() { "" } else { " in " };
        format!("{}{joint}{}", names.join(", "), files.join(", "))
    }
}

/// The name of the last function that starts at or before a line, unless it is known to end before it.
fn function_around<'a>(functions: &[&'a Point], file: FileId, line: u32) -> Option<&'a str> {
    let after = functions.partition_point(|function| (function.file, function.line) <= (Some(file), line));
    let function = functions[..after].last().filter(|function| function.file == Some(file))?;
    (function.end_line == 0 || line <= function.end_line).then_some(&*function.name)
}
