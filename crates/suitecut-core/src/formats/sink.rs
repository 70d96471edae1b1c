//! Where a reader puts what it finds: the hits of the current test, and the reasons to doubt them.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;

use hashbrown::HashSet;
use path_clean::PathClean;

use super::builds::Landmark;
use super::context::{Context, Source};
use super::modules::Ambiguous;
use crate::hashing::digest;
use crate::model::{
    CallSequence, Criterion, Doubt, FileId, Flaw, Kind, MOST_BRANCHES_ON_A_LINE, Observation, Outcome, Point, Profile,
    Recorder,
};
use crate::{Error, Result, paths};

/// Formats that give ranges of lines may cover this many, and [`LINES_PER_SPAN`] more for each range.
const SPANNED_LINES: u64 = 1_000_000;
const LINES_PER_SPAN: u64 = 100;

/// The pieces of one test. A file ordered by source comes back to each test many times.
#[derive(Default)]
struct Pieces {
    profiles: Vec<Profile>,
    doubts: Vec<Doubt>,
}

pub(super) struct Sink<'s, 'r> {
    pub(super) context: &'s Context<'s>,
    pub(super) recorder: &'s mut Recorder<'r>,
    /// The file being read.
    pub(super) input: &'s Path,
    /// The folder of the test, where a folder names it.
    pub(super) folder: &'s Path,
    /// The input says that it adds up several runs.
    pub(super) merged: bool,
    pub(super) calls: Option<CallSequence>,
    /// Whether a call log also gives the functions, which it does only where no coverage has.
    pub(super) functions_from_calls: bool,
    pub(super) outcome: Outcome,
    doubts: Vec<Doubt>,
    /// The name that the input gives the current test; empty where it gives none.
    current: String,
    /// The tests that the input has moved on from, or `None` if its names are ignored.
    earlier: Option<BTreeMap<String, Pieces>>,
    files: HashSet<FileId>,
    /// Files that another format has already given for this test.
    closed_files: HashSet<FileId>,
    /// Paths that may mean one file in this test and another in the next.
    unsure_files: HashSet<FileId>,
    spanned_lines_left: u64,
}

impl<'s, 'r> Sink<'s, 'r> {
    pub(super) fn of_one_test(context: &'s Context<'s>, recorder: &'s mut Recorder<'r>, input: &'s Path) -> Self {
        Self {
            context,
            recorder,
            input,
            folder: Path::new(""),
            merged: false,
            calls: None,
            functions_from_calls: true,
            outcome: Outcome::Unknown,
            doubts: Vec::new(),
            unsure_files: HashSet::new(),
            current: String::new(),
            earlier: None,
            files: HashSet::new(),
            closed_files: HashSet::new(),
            spanned_lines_left: SPANNED_LINES,
        }
    }

    pub(super) fn of_named_tests(context: &'s Context<'s>, recorder: &'s mut Recorder<'r>, folder: &'s Path) -> Self {
        Self { folder, earlier: Some(BTreeMap::new()), ..Self::of_one_test(context, recorder, folder) }
    }

    /// Sends what follows to the test of this name, or with an empty name to the test that the file stands for.
    pub(super) fn switch_test(&mut self, name: &str) {
        if name != self.current {
            self.set_aside();
            name.clone_into(&mut self.current);
        }
    }

    fn set_aside(&mut self) {
        let Some(earlier) = &mut self.earlier else { return };
        let profile = self.recorder.finish();
        if self.calls.is_some() || profile.iter().any(|(_, hits)| hits.is_some()) {
            let pieces = earlier.entry(self.current.clone()).or_default();
            pieces.profiles.push(profile);
            pieces.doubts.append(&mut self.doubts);
        }
    }

    /// What was read, by the names in the input. The empty name sorts first, and takes the place of `label` if that is
    /// the only name.
    pub(super) fn into_tests(mut self, label: Option<&str>) -> impl Iterator<Item = Observation> {
        self.set_aside();
        let mut tests = self.earlier.take().unwrap_or_default();
        if tests.len() == 1
            && let Some(pieces) = label.and_then(|label| tests.remove(label))
        {
            tests.insert(String::new(), pieces);
        }
        tests.into_iter().map(move |(name, Pieces { profiles, mut doubts })| {
            let profile = match <[Profile; 1]>::try_from(profiles) {
                Ok([only]) => only,
                Err(profiles) => {
                    profiles.iter().for_each(|profile| self.recorder.add(profile));
                    self.recorder.finish()
                }
            };
            doubts.extend(self.doubt_of_files(&profile));
            doubts.dedup();
            Observation { name, profile, doubts, calls: self.calls.take(), outcome: self.outcome, ..Default::default() }
        })
    }

    pub(super) fn into_doubts(self) -> Vec<Doubt> {
        self.doubts
    }

    /// From now on, the sources read so far are left out: a second report of them would double their counts.
    pub(super) fn close_files(&mut self) {
        self.closed_files.extend(self.files.drain());
    }

    /// The file that the input means by `written`, or `None` if its records are to be left out.
    pub(super) fn file(&mut self, written: &str, working_folder: Option<&str>) -> Option<FileId> {
        // `collect` runs the tools itself, and knows what their paths are relative to.
        let is_imported = self.earlier.is_some();
        let file = match working_folder {
            None if is_imported => self.locate(written),
            _ => self.context.file(written, working_folder),
        };
        let file = file.filter(|file| !self.closed_files.contains(file))?;
        self.files.insert(file);
        Some(file)
    }

    fn locate(&mut self, written: &str) -> Option<FileId> {
        let holders = match self.context.source(written) {
            Source::Fixed(file) => return file,
            Source::Below(holders) => holders,
        };
        let root = self.context.paths.root();
        let in_project = |path: &Path| {
            let path = std::path::absolute(Path::new(".").join(path)).unwrap_or_default().clean();
            path.strip_prefix(root).unwrap_or(&path).to_owned()
        };
        let relative = paths::portable(written);
        match self.context.modules().choose(&holders, &relative, &in_project(self.input), &in_project(self.folder)) {
            Ok(Some(holder)) => self.context.file(&root.join(holder).join(relative).to_string_lossy(), None),
            Ok(None) => self.context.file(written, None),
            Err(Ambiguous) => {
                let file = self.context.file(written, None);
                file.inspect(|&file| self.mark_unsure(file))
            }
        }
    }

    /// Says that several files of the project have this one's path.
    pub(super) fn mark_unsure(&mut self, file: FileId) {
        self.unsure_files.insert(file);
    }

    fn doubt_of_files(&self, profile: &Profile) -> Option<Doubt> {
        let lines = &profile[Kind::Line].as_ref().filter(|_| !self.unsure_files.is_empty())?.points;
        let is_unsure = |point: &Point| point.file.is_some_and(|file| self.unsure_files.contains(&file));
        if !self
            .context
            .catalogue
            .with_points(Kind::Line, |points| lines.iter().any(|id| is_unsure(&points[id as usize])))
        {
            return None;
        }
        self.warn_once(
            "it names a source by a path that several folders of the project have, so its tests are not judged. Keep \
             each report in the folder of its module, or say where the sources lie, as with --map src=packages/a/src.",
        );
        Some(Flaw::AmbiguousFile.on_all())
    }

    pub(super) fn note_files(&mut self, files: &[FileId]) {
        self.files.extend(files);
    }

    pub(super) fn check_build(&self, file: FileId, landmarks: &[Landmark]) -> Result<()> {
        self.context.check_build(file, landmarks, self.input)
    }

    pub(super) fn warn_once(&self, problem: &'static str) {
        self.context.warn_once(self.input, problem);
    }

    pub(super) fn doubt(&mut self, doubt: Doubt) {
        if !self.doubts.contains(&doubt) {
            self.doubts.push(doubt);
        }
    }

    /// A count as it is stored. A negative one says nothing of whether its point ran, so the test is not judged.
    #[inline]
    fn checked(&mut self, kind: Kind, count: i64) -> u64 {
        u64::try_from(count).unwrap_or_else(|_| self.distrust(kind))
    }

    #[cold]
    fn distrust(&mut self, kind: Kind) -> u64 {
        self.warn_once(
            "a negative or wrapped count reads as 0, and its test is not judged. \
             If the program has threads, build it with -fprofile-update=atomic.",
        );
        let criterion = Criterion::ALL.into_iter().find(|criterion| criterion.kind() == Some(kind));
        self.doubt(Flaw::NegativeCount.on(criterion.unwrap_or(Criterion::Line)));
        0
    }

    #[inline]
    pub(super) fn hit(&mut self, kind: Kind, id: u32, count: i64) {
        let count = self.checked(kind, count);
        self.recorder.hit(kind, id, count);
    }

    #[inline]
    pub(super) fn line(&mut self, file: FileId, line: u32, count: i64) {
        if line > 0 {
            let count = self.checked(Kind::Line, count);
            self.recorder.line(file, line, count);
        }
    }

    /// Says that a line ran for other tests too, although they do not list it.
    pub(super) fn share_line(&mut self, file: FileId, line: u32) {
        if line > 0 {
            self.context.catalogue.mark_shared(Kind::Line, self.recorder.intern(Kind::Line, Some(file), line, ""));
        }
    }

    /// `lines` are the function's first and last, each 0 where unknown.
    pub(super) fn function(&mut self, file: FileId, name: &str, lines: (u32, u32), count: i64) {
        let count = self.checked(Kind::Function, count);
        let id = self.recorder.function(Some(file), name, lines.0, count);
        if lines.1 > 0 {
            self.context.catalogue.set_end_line(id, lines.1);
        }
    }

    #[inline]
    pub(super) fn branch(&mut self, file: FileId, line: u32, outcome: &str, count: i64) {
        // The input will be refused, so its points need not fill the memory first.
        if self.context.catalogue.crowded_line().is_none() || self.earlier.is_none() {
            let count = self.checked(Kind::Branch, count);
            self.recorder.branch(file, line, outcome, count);
        }
    }

    /// Fails if a source of this input has more branches on one line than the limit.
    pub(super) fn refuse_crowded_line(&self) -> Result<()> {
        match self.context.catalogue.crowded_line().filter(|(file, _)| self.files.contains(file)) {
            Some((file, line)) => Err(self.too_many_branches(file, line)),
            None => Ok(()),
        }
    }

    fn too_many_branches(&self, file: FileId, line: u32) -> Error {
        let source = self.context.catalogue.path(file);
        Error::new(format!("line {line} of {source} has more branches than the limit of 65,536"))
            .cure("Leave that source out with --exclude, or write the file without branches.")
    }

    /// For formats that say how many of a line's branches ran but not which. The first `taken` outcomes stand in for
    /// them, which is exact only for none or all; otherwise the test is not judged by branches.
    pub(super) fn some_branches(&mut self, file: FileId, line: u32, scope: &str, taken: i64, total: i64) -> Result<()> {
        if total > MOST_BRANCHES_ON_A_LINE.into() {
            return Err(self.too_many_branches(file, line));
        }
        if !(0..=total).contains(&taken) {
            return Err(Error::new(format!("line {line} cannot have taken {taken} of {total} branches"))
                .cure("Write the file again with the tool that made it."));
        }
        self.spend_lines(total.unsigned_abs())?;
        for outcome in 0..total {
            self.branch(file, line, &branch_name(outcome as usize, scope), i64::from(outcome < taken));
        }
        if 0 < taken && taken < total {
            self.warn_once(
                "this format tells how many branches of a line ran, but not which, so a test that ran only some is \
                 not judged by branches. Pass `--by function,line` to judge it without them.",
            );
            self.doubt(Flaw::UnnamedBranches.on(Criterion::Branch));
        }
        Ok(())
    }

    /// The lines from `first` to `last`. A few bytes of input could otherwise claim billions of points.
    pub(super) fn span(&mut self, first: u32, last: u32) -> Result<RangeInclusive<u32>> {
        self.spend_lines(u64::from(last.saturating_sub(first)))?;
        Ok(first..=last)
    }

    fn spend_lines(&mut self, lines: u64) -> Result<()> {
        self.spanned_lines_left = (self.spanned_lines_left + LINES_PER_SPAN).checked_sub(lines).ok_or_else(|| {
            Error::new("its ranges cover more than the limit of a million points, plus 100 for each range")
                .cure("Write the file again with the tool that made it.")
        })?;
        Ok(())
    }
}

/// Names the branch outcome at `index` on its line. A `scope` such as a template instance keeps apart the outcomes of
/// code that shares the line; it is hashed because such names run to kilobytes.
pub(super) fn branch_name(index: usize, scope: &str) -> String {
    if scope.is_empty() {
        return index.to_string();
    }
    let [a, b, c, d, e, ..] = digest(scope.as_bytes());
    format!("{index}@{a:02x}{b:02x}{c:02x}{d:02x}{e:02x}")
}
