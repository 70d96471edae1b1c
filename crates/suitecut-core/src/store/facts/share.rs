//! Which of a store's files and points one of its suites knows. Selection must go by just what that suite measured.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use super::fact::Fact;
use crate::hashing::Digest;
use crate::model::{FileId, Kind, Point};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Share {
    /// By its id in the whole store, each file with the digest that it had for this suite.
    pub(crate) files: BTreeMap<u32, Option<Digest>>,
    /// By the name of a kind, each point's id, and whether it is noisy and shared in this suite. Of a kind that is not
    /// here, the suite has all points in its files.
    pub(crate) points: BTreeMap<String, Vec<(u32, bool, bool)>>,
}

impl Fact for Share {
    const KEY: &'static str = "share";
}

impl Share {
    /// The points of the whole store, with the suite's own ids for their files. Those of other suites are left blank,
    /// so that the ids in the sets hold.
    pub(crate) fn points_among(&self, kind: Kind, all: &[Point]) -> Vec<Point> {
        let files: HashMap<FileId, FileId> =
            self.files.keys().zip(0..).map(|(&it, own)| (FileId(it), FileId(own))).collect();
        let own = |point: &Point| match point.file {
            Some(file) => {
                files.get(&file).map_or_else(Point::default, |&own| Point { file: Some(own), ..point.clone() })
            }
            None => point.clone(),
        };
        let Some(known) = self.points.get(kind.name()) else { return all.iter().map(own).collect() };
        let mut points = vec![Point::default(); all.len()];
        for &(id, noisy, shared) in known {
            points[id as usize] = Point { noisy, shared, ..own(&all[id as usize]) };
        }
        points
    }
}
