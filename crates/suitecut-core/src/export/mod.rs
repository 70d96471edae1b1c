//! Writing a store in the formats of other tools. Each streams one test at a time, in name order, and lists points by
//! file, line and name, so that equal stores give equal bytes.

mod csv;
mod lcov;
mod matrix;

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use flate2::write::GzEncoder;
use itertools::Itertools;

pub use self::csv::write as csv;
pub use self::lcov::{check as check_lcov, write as lcov};
pub use self::matrix::write as matrix;
use crate::model::{Kind, Point};
use crate::store::{Store, TestId};
use crate::{InFile, Result};

/// Creates a file and fills it, gzipped if its name ends in `.gz`.
pub fn to_file(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let buffered = |out: &mut dyn Write| {
        let mut out = BufWriter::with_capacity(1 << 16, out);
        fill(&mut out).and_then(|()| Ok(out.flush()?))
    };
    let mut file = File::create(path).in_file(path)?;
    if path.extension().is_some_and(|extension| extension == "gz") {
        let mut gzip = GzEncoder::new(file, flate2::Compression::fast());
        buffered(&mut gzip).and_then(|()| Ok(gzip.try_finish()?)).in_file(path)
    } else {
        buffered(&mut file).in_file(path)
    }
}

/// The points of one kind in an order that does not depend on their ids.
pub(super) struct Listing<'a> {
    store: &'a Store,
    kind: Kind,
    points: Vec<&'a Point>,
    /// The index in `points` of each id.
    indexes: Vec<u32>,
}

impl<'a> Listing<'a> {
    fn new(store: &'a Store, kind: Kind) -> Result<Self> {
        let mut sorted: Vec<(&Point, usize)> = store.points(kind)?.iter().zip(0..).collect();
        // Shorter names first puts numbers in numeric order.
        sorted.sort_by_key(|&(point, _)| (path_of(store, point), point.line, point.name.len(), &point.name));
        let mut indexes = vec![0; sorted.len()];
        (0..).zip(&sorted).for_each(|(index, &(_, id))| indexes[id] = index);
        Ok(Self { store, kind, points: sorted.into_iter().map(|(point, _)| point).collect(), indexes })
    }

    /// The index and count of each point that a test reached, in order, or `None` if the kind was not measured.
    fn hits(&self, test: TestId) -> Result<Option<Vec<(usize, u64)>>> {
        let place = |(id, count): (u32, u64)| (self.indexes[id as usize] as usize, count);
        Ok(self.store.hits(test, self.kind)?.map(|hits| hits.iter().map(place).sorted().collect()))
    }
}

/// Empty for a point without a file.
fn path_of<'a>(store: &'a Store, point: &Point) -> &'a str {
    point.file.map_or("", |file| store.file_path(file))
}
