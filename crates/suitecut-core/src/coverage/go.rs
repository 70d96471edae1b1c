//! Coverage of Go code: the profile and the log of opened files that a test program writes when asked.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use path_clean::PathClean;

use super::recording::Recording;
use super::source::CoverageSource;
use crate::model::{Doubt, Kind, Outcome};
use crate::process::{Exit, Invocation};
use crate::{InFile, Result, formats};

const PROFILE: &str = "cover.out";
const LOG: &str = "test.log";
/// The folder that takes the coverage of subprocesses.
const CHILDREN: &str = "children";

/// For a test program that `go test -c -cover` built.
pub(crate) struct GoProfiles<'a> {
    /// The package's folder, in which the program starts.
    pub(crate) package: &'a Path,
    pub(crate) test_files: Vec<PathBuf>,
    pub(crate) starts_programs: bool,
}

impl CoverageSource for GoProfiles<'_> {
    fn attach(&self, program: Invocation, folder: &Path) -> Result<Invocation> {
        let children = folder.join(CHILDREN);
        std::fs::create_dir_all(&children).in_file(&children)?;
        let program = program.arg("-test.coverprofile").arg(folder.join(PROFILE));
        Ok(program.arg("-test.testlogfile").arg(folder.join(LOG)).env("GOCOVERDIR", children))
    }

    fn read(&mut self, folder: &Path, outcome: Outcome, recording: &mut Recording<'_>) -> Result<Vec<Doubt>> {
        let mut doubts = Vec::new();
        if outcome == Outcome::Passed || outcome == Outcome::Skipped {
            doubts = recording.readers().read(&formats::GO, &folder.join(PROFILE), &mut recording.recorder)?;
        }
        let reported = read_children(&folder.join(CHILDREN), recording)?;
        let opened = opened_files(&folder.join(LOG), self.package);
        // Go's log does not tell a program that was started from a file that was read.
        let may_be_program = |path: &&PathBuf| {
            path.metadata().ok().is_none_or(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
        };
        if self.starts_programs && opened.iter().filter(may_be_program).count() > reported {
            doubts.push(Doubt::on_all("it may have started a program that wrote no coverage"));
        }
        // Go does not measure _test.go files, so they count as data that each test of the package reads.
        recording.recorder.measure(Kind::Opened);
        for path in opened.iter().chain(&self.test_files).filter(|path| path.is_file()) {
            recording.opened(path);
        }
        Ok(doubts)
    }
}

/// Adds the coverage that subprocesses wrote, as they do from Go 1.20, and says how many there were.
fn read_children(folder: &Path, recording: &mut Recording<'_>) -> Result<usize> {
    let files = std::fs::read_dir(folder).in_file(folder)?.flatten();
    let count = files.filter(|file| file.file_name().to_string_lossy().starts_with("covcounters.")).count();
    let profile = folder.with_extension("out");
    let convert = Invocation::new("go", recording.instruments.root()).args(["tool", "covdata", "textfmt", "-i"]);
    if count == 0 || convert.arg(folder).arg("-o").arg(&profile).run()?.exit != Exit::Code(0) {
        return Ok(0);
    }
    recording.readers().read(&formats::GO, &profile, &mut recording.recorder)?;
    Ok(count)
}

/// Each file that the log of a test says it opened or started, as often as it did.
fn opened_files(log: &Path, first_folder: &Path) -> Vec<PathBuf> {
    let log = std::fs::read(log).unwrap_or_default();
    let mut folder = first_folder.to_owned();
    let mut opened = Vec::new();
    for line in String::from_utf8_lossy(&log).lines() {
        match line.split_once(' ') {
            Some(("chdir", path)) => folder = folder.join(path),
            Some(("open", path)) => opened.push(folder.join(path).clean()),
            _ => {}
        }
    }
    opened
}
