//! A proof that no list meets a goal more cheaply: a price for each of some points.
//!
//! A list that meets the goal runs each point as often as needed, so its tests together collect at least the sum of
//! `need × price`. A test collects more than it costs only by its surplus. So the list costs at least that sum less
//! all surpluses (weak duality). Every step is in whole numbers.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::{gaps, tests_where};
use crate::analysis::faults::Faults;
use crate::analysis::goal::{Cost, Goal, Role};
use crate::matrix::Matrix;
use crate::model::{Criterion, Kind};
use crate::store::{Store, TestId};
use crate::{Error, InFile, Result, text};

/// The file that `minimize --certificate` writes. Bounds are in tests or in microseconds.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Certificate {
    pub schema: u32,
    pub criteria: Vec<Criterion>,
    pub cost: Cost,
    pub depth: u32,
    pub keep_faults: bool,
    pub keep: Vec<String>,
    pub exclude: Vec<String>,
    /// What the prices prove.
    pub lower_bound: u64,
    /// What the solver's search showed, which may be more and cannot be checked.
    pub solver_bound: u64,
    /// A price is in units of `1 / scale` of a cost.
    pub scale: u64,
    pub prices: Vec<Price>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Price {
    pub point: PointName,
    pub price: u64,
}

/// Kind, file, line and name, each empty or 0 where the point has none. Unlike an id, it is the same in any store.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PointName(String, String, u32, String);

impl PointName {
    pub(crate) fn of(store: &Store, kind: Kind, id: u32) -> Result<Self> {
        let point = &store.points(kind)?[id as usize];
        let file = point.file.map_or("", |file| store.file_path(file));
        let line = if kind == Kind::Function { 0 } else { point.line };
        Ok(Self(kind.name().into(), file.into(), line, point.name.to_string()))
    }

    pub(crate) fn of_fault(name: &str) -> Self {
        Self(Kind::Fault.name().into(), String::new(), 0, name.into())
    }
}

/// Why a certificate is rejected.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    #[error("it names the test `{0}`, which the suite lacks")]
    UnknownTest(String),
    #[error("it prices a point that no judged test runs: {}", serde_json::json!(.0))]
    UnknownPoint(PointName),
    #[error("its scale or its depth is 0")]
    Zero,
    #[error("it states a bound of {stated}, but its prices prove {proven}")]
    WrongBound { stated: u64, proven: u64 },
    #[error("its solver_bound, {0}, is below the proven bound or above the cost of this very list")]
    WrongSolverBound(u64),
}

impl Certificate {
    pub(crate) const SCHEMA: u32 = 1;

    pub fn read(path: &Path) -> Result<Self> {
        let refusal = |cause: String| {
            Error::new(cause).in_file(path).cure("Write a certificate with `suitecut minimize --certificate FILE`.")
        };
        let certificate: Self = serde_json::from_str(&text::read(path)?)
            .map_err(|error| refusal(format!("this is not a certificate: {error}")).caused_by(error))?;
        if certificate.schema != Self::SCHEMA {
            return Err(refusal(format!("this release cannot read certificates of schema {}", certificate.schema)));
        }
        Ok(certificate)
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let mut file = BufWriter::new(File::create(path).in_file(path)?);
        serde_json::to_writer(&mut file, self).map_err(std::io::Error::from).in_file(path)?;
        writeln!(file).and_then(|()| file.flush()).in_file(path)
    }

    /// The goal that the bound is for.
    pub fn goal(&self, store: &Store) -> Result<Goal, Flaw> {
        let find = |name: &String| store.find(name).ok_or_else(|| Flaw::UnknownTest(name.clone()));
        let ids = |names: &[String]| names.iter().map(find).collect::<Result<_, _>>();
        if self.scale == 0 || self.depth == 0 {
            return Err(Flaw::Zero);
        }
        Ok(Goal {
            depth: self.depth,
            keep_faults: self.keep_faults,
            keep: ids(&self.keep)?,
            exclude: ids(&self.exclude)?,
        })
    }

    /// What is wrong with the certificate, if anything. `matrix` must have its criteria.
    pub fn flaw(&self, store: &Store, matrix: &Matrix, list: &[TestId]) -> Result<Option<Flaw>> {
        let (goal, proven) = match (self.goal(store), self.proven_bound(store, matrix)?) {
            (Ok(goal), Ok(proven)) => (goal, proven),
            (Err(flaw), _) | (_, Err(flaw)) => return Ok(Some(flaw)),
        };
        if proven != self.lower_bound {
            return Ok(Some(Flaw::WrongBound { stated: self.lower_bound, proven }));
        }
        let roles = goal.roles(matrix);
        let is_refuted = self.cost.total(matrix, list) < self.solver_bound
            && list.iter().all(|&test| roles[test as usize] != Role::Excluded)
            && gaps(store, matrix, &goal, list)?.is_empty();
        Ok((is_refuted || self.solver_bound < proven).then_some(Flaw::WrongSolverBound(self.solver_bound)))
    }

    /// The bound that the prices prove for this suite.
    pub(crate) fn proven_bound(&self, store: &Store, matrix: &Matrix) -> Result<Result<u64, Flaw>> {
        let goal = match self.goal(store) {
            Ok(goal) => goal,
            Err(flaw) => return Ok(Err(flaw)),
        };
        self.cost.check(matrix)?;
        let faults = Faults::kept_by(&goal, store)?;
        let prices = self.prices_by_place(store, matrix, &faults)?;
        Ok(prices.map(|prices| self.bound(matrix, &goal, &faults, &prices)))
    }

    /// A price for each column, and then for each fault.
    fn prices_by_place(&self, store: &Store, matrix: &Matrix, faults: &Faults) -> Result<Result<Vec<u128>, Flaw>> {
        let columns = matrix.columns().len();
        let mut indexes: HashMap<_, _> =
            faults.names.iter().map(|name| PointName::of_fault(name)).zip(columns..).collect();
        for column in 0..columns {
            for &(kind, id) in matrix.points_of(column) {
                indexes.insert(PointName::of(store, kind, id)?, column);
            }
        }
        let mut prices = vec![0; columns + faults.names.len()];
        for Price { point, price } in &self.prices {
            let Some(&index) = indexes.get(point) else { return Ok(Err(Flaw::UnknownPoint(point.clone()))) };
            prices[index] += u128::from(*price);
        }
        Ok(Ok(prices))
    }

    fn bound(&self, matrix: &Matrix, goal: &Goal, faults: &Faults, prices: &[u128]) -> u64 {
        let (of_columns, of_faults) = prices.split_at(matrix.columns().len());
        let roles = goal.roles(matrix);
        let judged = |wanted| tests_where(&roles, wanted).filter(|&test| matrix.row_of(test).is_some());
        let free = || judged(|role| role == Role::Free);
        let required = || judged(|role| role == Role::Required);

        let counts = matrix.runners(required()).into_iter().zip(matrix.runners(free()));
        let needs = counts.map(|(given, possible)| goal.depth.saturating_sub(given).min(possible));
        let detections = faults.first_detections(required()).into_iter().zip(faults.first_detections(free()));
        let needs = needs.chain(detections.map(|(given, possible)| u32::from(given.is_none() && possible.is_some())));
        let collected: u128 = needs.zip(prices).map(|(need, price)| u128::from(need) * price).sum();

        let sum = |prices: &[u128], ids: &[u32]| ids.iter().map(|&id| prices[id as usize]).sum::<u128>();
        let cost = |test: TestId| self.cost.total(matrix, &[test]);
        let mut surpluses = 0;
        for row in 0..matrix.row_count() {
            let of_row = sum(of_columns, matrix.row(row));
            let mut tests = matrix.tests_of(row).to_vec();
            tests.retain(|&test| roles[test as usize] == Role::Free);
            tests.sort_unstable_by_key(|&test| (faults.of(test), cost(test)));
            // Of tests that cover the same, a cheapest list has only the cheapest, and no more than the depth.
            let usable = tests.chunk_by(|&a, &b| faults.of(a) == faults.of(b));
            for &test in usable.flat_map(|equal| equal.iter().take(goal.depth as usize)) {
                let scaled_cost = u128::from(cost(test)) * u128::from(self.scale);
                surpluses += (of_row + sum(of_faults, faults.of(test))).saturating_sub(scaled_cost);
            }
        }

        // The cost of any list of free tests is a multiple of their costs' greatest common divisor.
        let step = u128::from(free().map(cost).fold(0, gcd).max(1));
        let bound = collected.saturating_sub(surpluses).div_ceil(step * u128::from(self.scale)) * step;
        let fixed: u64 = tests_where(&roles, |role| role == Role::Required).map(cost).sum();
        u64::try_from(bound).unwrap_or(u64::MAX).saturating_add(fixed)
    }
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}
