//! Selects by the difference between the measured programs and the present ones.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

use crate::Result;
use crate::fingerprint::{Difference, Programs, Sight, compare};
use crate::model::{FileId, Kind, PointSet};
use crate::select::change::Version;
use crate::select::context::Context;
use crate::select::impact::points_in;
use crate::select::reason::{Reason, Step, location};
use crate::select::sources::Sources;
use crate::source::diff::FileChange;
use crate::store::TestId;
use crate::syntax::{ROOT, Role};

/// How many changed files a reason names.
const MOST_FILES: usize = 3;

pub(crate) struct Builds {
    pub(crate) old: Programs,
    pub(crate) new: Programs,
    /// Takes a test's name apart: the id of its program, and its name there.
    pub(crate) naming: fn(&str) -> (&str, &str),
    /// The points that show who ran a function. Lines serve where the coverage has no functions.
    pub(crate) witness: Kind,
}

/// What becomes of a difference in a measured function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stop {
    /// It selects the tests that ran the function.
    AtCoverage,
    /// The edited statements explain it, and have selected their tests.
    AtEdits,
    /// The function's code may stand for others too, so it passes on.
    Never,
}

impl Builds {
    /// Gives the tests that cannot get to any difference, whatever they ran.
    pub(crate) fn select(&self, context: &mut Context, version: &Version, stop: Stop) -> Result<PointSet> {
        let Self { old, new, naming, .. } = self;
        let store = context.sources.store;
        let functions = Functions::of(context.sources, self.witness)?;
        let sight = |file: &str, line| match stop {
            _ if stop == Stop::Never || functions.points(file, line).is_empty() => Sight::Unmeasured,
            Stop::AtEdits => Sight::Settled,
            _ => Sight::Measured,
        };
        let named = (0..).zip(store.tests()).map(|(id, test)| (naming(&test.name).0, (id, naming(&test.name).1)));
        let by_program: HashMap<&str, Vec<(TestId, &str)>> = named.into_group_map();
        let listing =
            |build: &Programs| Vec::from_iter(build.programs.iter().map(|it| (it.id.clone(), it.tests.clone())));
        context.impact.relist |= listing(old) != listing(new);

        let cause = cause(context.sources, version);
        let mut changed = BTreeSet::new();
        let mut unreached = PointSet::new();
        let mut has_other_helper = false;
        for was in &old.programs {
            let difference = match new.programs.iter().find(|now| now.id == was.id) {
                Some(now) => compare([(old, was), (new, now)], sight)?,
                None => Some(Difference { is_total: true, start_reaches: true, ..Difference::default() }),
            };
            let tests = by_program.get(&*was.id).map_or(&[][..], Vec::as_slice);
            let Some(difference) = difference else {
                unreached.extend(tests.iter().map(|test| test.0));
                continue;
            };
            let why = cause.and(Step::OtherProgram(was.id.clone()));
            // A program without tests of its own is one that tests may start.
            let is_helper = was.tests.is_none() && tests.is_empty();
            has_other_helper |= is_helper && difference.start_reaches;
            if is_helper && difference.is_total {
                context.impact.select_everything(why.and(Step::AnyTestMayRun));
            }
            // Such a program tells its tests only when it runs.
            context.impact.relist |= was.tests.is_none() && !is_helper && difference.start_reaches;
            for &(test, name) in tests {
                if difference.is_total || was.tests.as_ref().is_some_and(|known| !known.contains_key(name)) {
                    context.impact.select_tests([test], why.clone());
                } else if difference.tests.contains(name) {
                    context.impact.select_tests([test], cause.and(Step::OtherTestCode));
                } else if !difference.start_reaches && !difference.reaching.contains(name) {
                    unreached.insert(test);
                }
            }
            changed.extend(difference.functions);
        }
        for (file, line) in changed {
            let cause = version.files.iter().find(|it| it.old_path() == file).map_or(cause.clone(), Reason::of);
            let why = cause.and(Step::RanOtherFunction(location(&file, line, line)));
            context.select_points(functions.kind, &functions.points(&file, line), why)?;
        }
        Ok(if has_other_helper { PointSet::new() } else { unreached })
    }
}

/// Names the changed files that may be behind a difference.
fn cause(sources: &Sources, version: &Version) -> Reason {
    let is_compiled =
        |path: &&str| sources.languages.of(path).is_some_and(|it| !it.is_script) || version.explained.contains(*path);
    let paths = Vec::from_iter(version.files.iter().map(FileChange::path).filter(is_compiled));
    let named = if paths.len() > MOST_FILES {
        format!("{} or another file", paths[..MOST_FILES].join(", "))
    } else {
        paths.join(" or ")
    };
    Reason::in_file(paths.first().unwrap_or(&""), Step::Changed(named))
}

/// Finds the points of which a test has one if it ran the function that begins on a line.
struct Functions<'a> {
    sources: &'a Sources<'a>,
    kind: Kind,
    known: RefCell<HashMap<(FileId, u32), Vec<u32>>>,
}

impl<'a> Functions<'a> {
    fn of(sources: &'a Sources<'a>, kind: Kind) -> Result<Self> {
        let points = (0..).zip(sources.store.points(Kind::Function)?);
        let known = points.filter_map(|(id, point)| Some(((point.file?, point.line), id))).into_group_map();
        Ok(Self { sources, kind, known: RefCell::new(if kind == Kind::Function { known } else { HashMap::new() }) })
    }

    fn points(&self, path: &str, line: u32) -> Vec<u32> {
        let Some(file) = self.sources.id(path).filter(|&file| self.sources.is_measured(file)) else {
            return Vec::new();
        };
        let of_definition = || {
            let outline = self.sources.outline(file).ok()?.filter(|it| !it.is_renumbered && it.flaws == 0)?;
            let is_around = |&unit: &usize| outline[unit].role() != Role::Group && outline[unit].lines.contains(&line);
            let spans = outline.definitions(ROOT).filter(is_around).map(|unit| outline[unit].lines.clone());
            Some(points_in(self.sources, file, &spans.collect()))
        };
        let find = || (self.kind == Kind::Line).then(of_definition).flatten().unwrap_or_default();
        self.known.borrow_mut().entry((file, line)).or_insert_with(find).clone()
    }
}
