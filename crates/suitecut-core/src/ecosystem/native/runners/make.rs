//! `make check` or `make test` in a hand-written Makefile.
//!
//! Each line of the recipe that starts a program is a test, and so is each round of a `for` loop. A test runs as the
//! whole target does, with the lines of the other tests held back. Lines that may depend on each other stay together.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use lazy_regex::{Lazy, lazy_regex};
use path_clean::PathClean;
use regex::Regex;

use super::harness::{Harness, Listed};
use super::session::{open_harness, run_harness};
use super::setup;
use crate::coverage::Launch;
use crate::ecosystem::native::build::systems::BuildSystem;
use crate::ecosystem::native::build::systems::autotools::Autotools;
use crate::ecosystem::native::build::systems::make::{Check, Make, make};
use crate::ecosystem::native::build::systems::recipes::{self, Line, Mode, Role, commands};
use crate::ecosystem::native::build::{BuildDir, is_compiler};
use crate::ecosystem::native::cases::SPLIT;
use crate::model::{Outcome, TestCase};
use crate::runner::{Draft, Evidence, Key, OwnCommand, RunnerKind};
use crate::site::{Finished, Invocation, scratch_folder};
use crate::{Error, Result};

pub(super) const MAKE: RunnerKind = RunnerKind {
    name: "make",
    keys: &[Key::BUILD_FOLDER, Key::text("target", "The target that runs the tests."), Key::ARGS, SPLIT],
    detect,
    search: None,
    draft,
    problems: |root, config| setup::problems(&Make, root, config),
    open: |opening| open_harness(MakeCheck, opening),
    own_command: OwnCommand::compiled(|opening, order| run_harness(MakeCheck, opening, order)),
    filter: |_| Err(Error::new("a plain Makefile takes no list of tests").cure("Use `suitecut run --changed`.")),
};

const INTERPRETERS: [&str; 7] = ["sh", "bash", "perl", "python", "python3", "valgrind", "timeout"];

/// What comes before the words of a loop, the words, and the rest.
static LOOP: Lazy<Regex> = lazy_regex!(r#"(?s)^(.*?\bfor\s+\w+\s+in\s)([^;$`'"]*)(;[\s\\]*do\b.*)$"#);

struct MakeCheck;

struct Start {
    check: Arc<Check>,
    /// Shared by all tests: the lines that belong to some test, and those that the build has run.
    optional: Arc<Vec<Line>>,
    piece: Piece,
}

/// The part of the recipes that is one test.
struct Piece {
    name: String,
    lines: Vec<Line>,
    /// For a round of a loop, what runs in the place of its one line.
    round: Option<String>,
}

fn detect(root: &Path) -> Option<Evidence> {
    let has_a_better_runner = ["Makefile.am", "tests.tsv"].iter().any(|name| root.join(name).is_file());
    let has_makefile = Make.is_used_in(root) || Autotools.is_used_in(root);
    let may_have_tests = Autotools.is_used_in(root) || Make.may_have_tests(root);
    let evidence = if may_have_tests { Evidence::BuildFile } else { Evidence::BuildFileWithoutTests };
    (has_makefile && !has_a_better_runner && setup::has_c_sources(root)).then_some(evidence)
}

fn draft(root: &Path, draft: &mut Draft) {
    setup::draft(if Autotools.is_used_in(root) { &Autotools } else { &Make }, root, draft);
}

/// The words of the line's first command that starts a program or a script of the project.
fn started_by(line: &Line, dir: &BuildDir) -> Option<Vec<String>> {
    commands(&line.text).into_iter().find(|words| {
        let program = Path::new(&words[0]);
        let is_projects = words[0].contains('/') && (program.is_relative() || program.starts_with(&dir.source));
        is_projects || INTERPRETERS.iter().any(|name| program.ends_with(name))
    })
}

/// Whether a line leaves a file that a later one could read.
fn writes_a_file(line: &Line) -> bool {
    let text = line.text.replace(">&", "").replace("> /dev/null", "").replace(">/dev/null", "");
    text.contains('>') || commands(&line.text).iter().any(|words| words[0] == "tee")
}

/// The tests that a line holds. `None` if it cannot stand alone.
fn pieces_of_line(line: &Line, dir: &BuildDir) -> Result<Option<Vec<Piece>>> {
    let piece = |name: &str, round| {
        let folder = line.folder.strip_prefix(&dir.folder).unwrap_or(Path::new(""));
        let name = dir.portable(name).replace("$BUILD/", "");
        Piece { name: folder.join(name).clean().to_string_lossy().into_owned(), lines: vec![line.clone()], round }
    };
    let loops = commands(&line.text).iter().filter(|words| ["for", "while"].contains(&words[0].as_str())).count();
    if let Some(found) = LOOP.captures(&line.text).filter(|found| loops == 1 && !found[1].contains("cd ")) {
        // The shell expands wildcards.
        let words = Invocation::shell(&format!("printf '%s\\n' {}", &found[2]), &line.folder).output()?;
        let round = |word: &str| {
            let quoted = shlex::try_quote(word).unwrap_or_default();
            piece(word, Some(format!("{}{quoted}{}", &found[1], &found[3])))
        };
        return Ok(Some(words.lines().filter(|word| !word.is_empty()).map(round).collect()));
    }
    Ok(started_by(line, dir).filter(|_| !writes_a_file(line)).map(|words| vec![piece(&words.join(" "), None)]))
}

/// The tests in the recipe of one target. None for a recipe that may set up the others, which then runs with each.
fn pieces_of_target(lines: &[&Line], dir: &BuildDir) -> Result<Vec<Piece>> {
    let mut pieces = Vec::new();
    let mut are_independent = true;
    for line in lines {
        match line.role() {
            Role::Runs => match pieces_of_line(line, dir)? {
                Some(found) => pieces.extend(found),
                None => are_independent = false,
            },
            Role::Housekeeping if !pieces.is_empty() && !line.text.starts_with("rm ") => are_independent = false,
            _ => {}
        }
    }
    if are_independent || pieces.is_empty() {
        return Ok(pieces);
    }
    let name = lines[0].folder.strip_prefix(&dir.folder).unwrap_or(Path::new("")).join(&lines[0].target);
    let lines = lines.iter().map(|&line| line.clone()).collect();
    Ok(vec![Piece { name: name.to_string_lossy().into_owned(), lines, round: None }])
}

/// Whether what the recipes compile is still there when a test runs, each program under a name of its own.
fn keeps_its_programs(lines: &[Line]) -> bool {
    let mut outputs = HashSet::new();
    let mut keeps = |line: &Line| {
        let is_kept = |words: &Vec<String>| {
            let output = words.iter().skip_while(|word| *word != "-o").nth(1);
            let is_compile = is_compiler(&words[0]);
            !["rm", "mv"].contains(&words[0].as_str())
                && (!is_compile || outputs.insert((line.folder.clone(), output.cloned())))
        };
        commands(&line.text).iter().all(is_kept)
    };
    lines.iter().all(&mut keeps)
}

impl Harness for MakeCheck {
    type Start = Start;

    fn build(&self, dir: &BuildDir) -> Result<()> {
        Make.build(dir)
    }

    fn list(&self, dir: &BuildDir, _: bool) -> Result<Vec<Listed<Start>>> {
        let Some(check) = Check::find(dir)? else { return Ok(Vec::new()) };
        let scratch = scratch_folder()?;
        dir.step(&check.recipes.steer(make(dir), Mode::List, scratch.path())?.arg(&check.target))?;
        let mut lines: Vec<Line> = Vec::new();
        for line in recipes::held_back(scratch.path())? {
            lines.extend((!lines.contains(&line)).then_some(line));
        }

        let mut pieces = Vec::new();
        for of_target in lines.chunk_by(|a, b| a.target == b.target && a.folder == b.folder) {
            pieces.extend(pieces_of_target(&of_target.iter().collect::<Vec<_>>(), dir)?);
        }
        if pieces.is_empty() {
            pieces.push(Piece { name: check.target.clone(), lines: lines.clone(), round: None });
        }
        let is_built = keeps_its_programs(&lines);
        let is_of_a_test = |line: &Line| pieces.iter().any(|piece| piece.lines.contains(line));
        lines.retain(|line| if line.role() == Role::Builds { is_built } else { is_of_a_test(line) });

        let check = Arc::new(check);
        let optional = Arc::new(lines);
        let listed = |piece: Piece| {
            let texts: Vec<&str> = piece.lines.iter().map(|line| line.text.as_str()).collect();
            let test = TestCase {
                name: piece.name.clone(),
                command: piece.round.clone().unwrap_or_else(|| texts.join("\n")),
                // The lines of a recipe have always run in turn.
                locks: vec!["make".into()],
                ..TestCase::default()
            };
            Listed::new(test, Start { check: check.clone(), optional: optional.clone(), piece })
        };
        Ok(pieces.into_iter().map(listed).collect())
    }

    fn execute(
        &self,
        dir: &BuildDir,
        start: &Start,
        scratch: &Path,
        launch: Launch<'_>,
    ) -> Result<(Outcome, Finished)> {
        let Start { check, optional, piece } = start;
        let is_skipped = |line: &&Line| line.role() == Role::Builds || !piece.lines.contains(line);
        let mode = Mode::Test {
            skipped: optional.iter().filter(is_skipped).cloned().collect(),
            replaced: piece.round.clone().map(|round| (piece.lines[0].clone(), round)),
        };
        let finished = launch(check.recipes.steer(make(dir), mode, scratch)?.arg("--silent").arg(&check.target))?;
        Ok((finished.strict_outcome(), finished))
    }
}
