//! The solver's proof, put in the names of the suite so that `verify` can check it.

use super::{Goal, Minimized};
use crate::Result;
use crate::analysis::faults::Faults;
use crate::analysis::verify::{Certificate, PointName, Price};
use crate::matrix::Matrix;
use crate::store::{Store, TestId};

impl Minimized {
    /// `goal` must be the one that was met.
    pub fn certificate(&self, store: &Store, matrix: &Matrix, goal: &Goal) -> Result<Certificate> {
        let (of_columns, of_faults) = self.proof.multipliers.split_at(matrix.columns().len());
        let mut prices = Vec::new();
        for (column, &price) in of_columns.iter().enumerate().filter(|&(_, &price)| price > 0) {
            let names = matrix.points_of(column).iter().map(|&(kind, id)| PointName::of(store, kind, id));
            let first = names.collect::<Result<Vec<_>>>()?.into_iter().min();
            prices.extend(first.map(|point| Price { point, price }));
        }
        for (name, &price) in Faults::kept_by(goal, store)?.names.iter().zip(of_faults) {
            prices.extend((price > 0).then(|| Price { point: PointName::of_fault(name), price }));
        }
        prices.sort_unstable_by(|a, b| a.point.cmp(&b.point));

        let names = |tests: &[TestId]| tests.iter().map(|&test| matrix.name(test).to_owned()).collect();
        let mut certificate = Certificate {
            schema: Certificate::SCHEMA,
            criteria: matrix.criteria().iter().collect(),
            cost: self.unit,
            depth: goal.depth,
            keep_faults: goal.keep_faults,
            keep: names(&goal.keep),
            exclude: names(&goal.exclude),
            lower_bound: 0,
            solver_bound: self.lower_bound,
            scale: self.proof.scale,
            prices,
        };
        certificate.lower_bound = certificate.proven_bound(store, matrix)?.expect("the names are this suite's own");
        certificate.solver_bound = certificate.solver_bound.max(certificate.lower_bound);
        Ok(certificate)
    }
}
