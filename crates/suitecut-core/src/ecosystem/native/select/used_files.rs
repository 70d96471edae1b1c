//! The files that the build makes and tests use: generated data, configured scripts, copies of programs.

use std::collections::{HashMap, HashSet};

use super::cause::with_variables;
use super::hits::RAN;
use super::steps::NativeStep;
use crate::Result;
use crate::ecosystem::native::fingerprint::{Fingerprints, Usage};
use crate::model::{Kind, Point, PointSet};
use crate::select::{Impact, Origin, Reason, ReasonId};
use crate::store::Store;

const USAGES: [(Kind, Usage); 3] =
    [(Kind::Opened, Usage::Read), (Kind::Asked, Usage::Asked), (Kind::Listed, Usage::Listed)];

/// The paths that tests use, from the points of each kind. A linked program that is only run is not among them.
pub(crate) fn used_files(
    points: impl Fn(Kind) -> Result<Vec<Point>>,
    paths: &[&str],
    programs: &HashSet<&str>,
) -> Result<Vec<(Usage, String)>> {
    let mut used = Vec::new();
    for (kind, usage) in USAGES {
        let points = points(kind)?;
        used.extend(
            points.iter().filter_map(|point| used_path(point, paths, programs)).map(|it| (usage, it.to_owned())),
        );
    }
    Ok(used)
}

fn used_path<'a>(point: &Point, paths: &[&'a str], programs: &HashSet<&str>) -> Option<&'a str> {
    Some(paths[point.file?.index()]).filter(|path| &*point.name != RAN || !programs.contains(path))
}

pub(super) fn select(
    store: &Store,
    old: &Fingerprints,
    new: &Fingerprints,
    variables: &[String],
    impact: &mut Impact,
) -> Result<()> {
    let paths: Vec<&str> = store.files().iter().map(|file| file.path.as_str()).collect();
    let programs: HashSet<&str> = old.programs.iter().map(|program| program.path.as_str()).collect();
    for (kind, usage) in USAGES {
        let mut touched = HashMap::<u32, ReasonId>::new();
        for (id, point) in (0..).zip(store.points(kind)?) {
            let Some(path) = used_path(point, &paths, &programs) else { continue };
            let step = match (old.file(usage, path), new.file(usage, path)) {
                (was, now) if was == now => continue,
                (None, _) => NativeStep::ProductAdded,
                (_, None) => NativeStep::ProductRemoved,
                _ => NativeStep::ProductChanged,
            };
            let why = Reason::new(Origin::Build, step(path.into()));
            if point.shared {
                impact.select_everything(why.and(NativeStep::UsedOutside));
            }
            touched.insert(id, impact.reason(with_variables(why.which(NativeStep::UsesIt), variables)));
        }
        if !touched.is_empty() {
            let wanted: PointSet = touched.keys().copied().collect();
            let first_reasons = store.map_tests(kind, |set| (set & &wanted).iter().map(|it| touched[&it]).min())?;
            impact.tests.extend((0..).zip(first_reasons).filter_map(|(test, reason)| Some((test, reason??))));
        }
    }
    Ok(())
}
