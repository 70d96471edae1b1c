//! Coverage of Go code: the profile that a test program writes when asked, and those of its subprocesses.

use crate::hook::How;
use crate::text::text_of;
use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;
use std::path::{Path, PathBuf};

use crate::coverage::{CoverageSource, Recording};
use crate::model::{Doubt, Flaw, Outcome};
use crate::site::{Exit, Invocation};
use crate::{InFile, Result, formats};

const PROFILE: &str = "cover.out";
/// In it, the test program lists the variables that its tests read.
const LOG: &str = "test.log";
/// The folder that takes the coverage of subprocesses.
const CHILDREN: &str = "children";

/// What a test program is built from and Go does not measure, such as `_test.go` files and assembly. They count as
/// data that each of its tests reads.
#[derive(Default)]
pub(crate) struct Inputs {
    pub(crate) files: BTreeSet<PathBuf>,
    /// A new file in one of these may become an input.
    pub(crate) folders: BTreeSet<PathBuf>,
}

/// For a test program that `go test -c -cover` built.
pub(crate) struct GoProfiles<'a> {
    /// The folder of each of the project's packages, by import path.
    pub(crate) folders: &'a HashMap<String, PathBuf>,
    pub(crate) inputs: &'a Inputs,
    /// It holds the code for starting other programs.
    pub(crate) starts_programs: bool,
}

impl CoverageSource for GoProfiles<'_> {
    fn attach(&self, mut program: Invocation, folder: &Path) -> Result<Invocation> {
        let children = folder.join(CHILDREN);
        std::fs::create_dir_all(&children).in_file(&children)?;
        // Go reads flags only up to the first other word. The words before its own flags are those of a wrapper.
        let first = program.args.iter().position(|word| word.to_string_lossy().starts_with("-test.")).unwrap_or(0);
        program.args.splice(
            first..first,
            [
                "-test.coverprofile".into(),
                folder.join(PROFILE).into(),
                "-test.testlogfile".into(),
                folder.join(LOG).into(),
            ],
        );
        Ok(program.env("GOCOVERDIR", children))
    }

    fn read(&mut self, folder: &Path, outcome: Outcome, recording: &mut Recording<'_>) -> Result<Vec<Doubt>> {
        let mut doubts = Vec::new();
        // A `TestMain` can end the program without running any test.
        if matches!(outcome, Outcome::Passed | Outcome::Skipped) && folder.join(PROFILE).exists() {
            doubts = self.read_profile(&folder.join(PROFILE), recording)?;
        }
        let reported = self.read_children(&folder.join(CHILDREN), recording)?;
        let starts = recording.journal.as_ref().filter(|journal| !journal.is_blind()).map(|it| it.go_starts());
        if starts.map_or(self.starts_programs, |starts| starts > reported + 1) {
            doubts.push(Flaw::UnmeasuredProgram.on_all());
        }
        if starts.is_some() && recording.instruments.watches_files() {
            self.inputs.files.iter().for_each(|path| recording.opened(path));
            self.inputs.folders.iter().for_each(|path| recording.listed(path));
            for name in text_of(folder.join(LOG)).lines().filter_map(|line| line.strip_prefix("getenv ")) {
                recording.surrounding(name.as_ref(), How::Variable);
            }
        }
        Ok(doubts)
    }
}

impl GoProfiles<'_> {
    /// A profile names each file by its package's import path, which says nothing of where a module lies.
    fn read_profile(&self, profile: &Path, recording: &mut Recording<'_>) -> Result<Vec<Doubt>> {
        let mut text = String::new();
        for line in std::fs::read_to_string(profile).in_file(profile)?.lines() {
            let found = line.rsplit_once('/').and_then(|(package, block)| Some((self.folders.get(package)?, block)));
            let _ = match found {
                Some((folder, block)) => writeln!(text, "{}/{block}", folder.display()),
                None => writeln!(text, "{line}"),
            };
        }
        std::fs::write(profile, text).in_file(profile)?;
        recording.readers().read(&formats::GO, profile, &mut recording.recorder)
    }

    /// Adds the coverage that subprocesses wrote, as they do from Go 1.20, and says how many there were.
    fn read_children(&self, folder: &Path, recording: &mut Recording<'_>) -> Result<usize> {
        let files = std::fs::read_dir(folder).in_file(folder)?.flatten();
        let count = files.filter(|file| file.file_name().to_string_lossy().starts_with("covcounters.")).count();
        let profile = folder.with_extension("out");
        let convert = Invocation::new("go", recording.instruments.root()).args(["tool", "covdata", "textfmt", "-i"]);
        if count == 0 || convert.arg(folder).arg("-o").arg(&profile).run()?.exit != Exit::Code(0) {
            return Ok(0);
        }
        self.read_profile(&profile, recording)?;
        Ok(count)
    }
}
