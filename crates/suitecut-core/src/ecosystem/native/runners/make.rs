//! `make check` or `make test` in a hand-written Makefile.
//!
//! Each line of the recipe that starts a program is a test, and so is each round of a `for` loop. Tests run as the
//! whole target does, with the lines of the other tests held back. Lines that may depend on each other stay together.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use lazy_regex::{Lazy, lazy_regex, regex};
use path_clean::PathClean;
use regex::Regex;

use super::harness::{Choice, Harness, Listed, relay};
use super::own_command::run_harness;
use super::programs::result_of;
use super::session::open_harness;
use super::setup;
use crate::coverage::Launch;
use crate::ecosystem::native::build::systems::BuildSystem;
use crate::ecosystem::native::build::systems::autotools::Autotools;
use crate::ecosystem::native::build::systems::make::{Check, Make, make};
use crate::ecosystem::native::build::systems::recipes::{self, Ended, Line, Mode, Role, commands};
use crate::ecosystem::native::build::{BuildDir, is_compiler};
use crate::ecosystem::native::cases::SPLIT;
use crate::model::{Outcome, TestCase};
use crate::runner::{Account, Draft, Evidence, Key, Order, OwnCommand, RunnerKind, TestResult, quoted};
use crate::site::{Exit, Finished, Invocation, scratch_folder};
use crate::text::text_of;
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

static LOOP: Lazy<Regex> = lazy_regex!(
    r#"(?s)^(?<head>.*?\bfor\s+(?<variable>\w+)\s+in\s)(?<words>[^;$`'"]*)(?<do>;[\s\\]*do\b)(?<body>.*)$"#
);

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
    /// For a round of a loop, which is its one line: the word that it is for.
    round: Option<String>,
}

impl Piece {
    /// For a round of a loop, what runs it alone.
    fn loop_alone(&self) -> Option<String> {
        loop_over(&self.lines.first()?.text, &[self.round.as_ref()?], None)
    }
}

/// A loop with other words. Each round first adds its word to the `log`.
fn loop_over(line: &str, words: &[&String], log: Option<&Path>) -> Option<String> {
    let found = LOOP.captures(line)?;
    let note = log.map(|log| format!(" printf '%s\\n' \"${}\" >>{};", &found["variable"], quoted(log)));
    let words = words.iter().map(quoted).join(" ");
    Some(format!("{}{words}{}{}{}", &found["head"], &found["do"], note.unwrap_or_default(), &found["body"]))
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
    if let Some(found) = LOOP.captures(&line.text).filter(|found| loops == 1 && !found["head"].contains("cd ")) {
        // The shell expands wildcards.
        let words = Invocation::shell(&format!("printf '%s\\n' {}", &found["words"]), &line.folder).output()?;
        let round = |word: &str| piece(word, Some(word.into()));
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

/// One call of make for these tests. It goes on after a failure, as far as make can.
fn run_pieces(dir: &BuildDir, tests: &[&Start], order: &Order) -> Result<Account> {
    let Some(Start { check, optional, .. }) = tests.first() else { return Ok(Account::default()) };
    let scratch = scratch_folder()?;
    let pieces = || tests.iter().map(|test| &test.piece);
    let is_skipped = |line: &&Line| line.role() == Role::Builds || !pieces().any(|piece| piece.lines.contains(line));
    let skipped: Vec<Line> = optional.iter().filter(is_skipped).cloned().collect();
    let loops: Vec<&Line> = pieces().filter(|piece| piece.round.is_some()).map(|it| &it.lines[0]).dedup().collect();
    let log_of =
        |line: &Line| Some(scratch.path().join(format!("rounds-{}", loops.iter().position(|it| *it == line)?)));
    let narrowed = |&line: &&Line| {
        let words = Vec::from_iter(pieces().filter(|it| it.lines.first() == Some(line)).flat_map(|it| &it.round));
        Some((line.clone(), loop_over(&line.text, &words, log_of(line).as_deref())?))
    };
    let replaced = loops.iter().filter_map(narrowed).collect();
    let mode = Mode::Test { skipped: skipped.clone(), replaced, is_reported: true };
    let make = check.recipes.steer(make(dir), mode, scratch.path())?.arg("--keep-going").arg(&check.target);
    let finished = relay(&make.timeout(order.timeout), order)?;

    let ended = recipes::ended(scratch.path())?;
    let result = |piece: &Piece| {
        let lines = Vec::from_iter(piece.lines.iter().filter(|line| !skipped.contains(line)));
        let ends = Vec::from_iter(ended.iter().filter(|end| lines.contains(&&end.line)));
        // make may have been told to ignore a failure.
        let mut failure = ends.iter().find(|end| end.code != 0 && finished.exit != Exit::Code(0));
        let mut seconds = ends.iter().map(|end| end.seconds).sum();
        if let Some(word) = &piece.round {
            let rounds = text_of(log_of(&piece.lines[0])?);
            rounds.lines().find(|round| round == word)?;
            // Of a loop that goes on after a failure, any round can have been the one.
            let stops = regex!(r"(?s)\bset -e|\bdo\b.*\bexit\b.*\bdone\b").is_match(&piece.lines[0].text);
            failure = failure.filter(|_| !stops || rounds.lines().last() == Some(word));
            seconds /= rounds.lines().count() as f64;
        }
        // The text of a line can differ from one call of make to the next.
        let stands_for = |end: &Ended, line: &Line| {
            let is_unlisted = !optional.contains(&end.line) && end.line.role() == line.role();
            end.line == *line || (is_unlisted && finished.exit == Exit::Code(0) && end.line.target == line.target)
        };
        let result = match failure {
            Some(end) => result_of(
                &piece.name,
                Finished { exit: Exit::Code(end.code), ..finished.clone() }.strict_outcome(),
                &finished,
            ),
            None if lines.iter().all(|line| ended.iter().any(|end| stands_for(end, line))) => {
                TestResult::untimed(&piece.name, Outcome::Passed, "")
            }
            None => return None,
        };
        Some(TestResult { seconds, exit_code: None, ..result })
    };
    Ok(Account::new(pieces().filter_map(result).collect(), &finished))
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
                command: piece.loop_alone().unwrap_or_else(|| texts.join("\n")),
                // The lines of a recipe have always run in turn.
                locks: vec!["make".into()],
                ..TestCase::default()
            };
            Listed::new(test, Start { check: check.clone(), optional: optional.clone(), piece })
        };
        Ok(pieces.into_iter().map(listed).collect())
    }

    fn run(&self, dir: &BuildDir, choice: Option<Choice<'_, Start>>, order: &Order) -> Result<Account> {
        match choice {
            Some(choice) => run_pieces(dir, &Vec::from_iter(choice.tests().map(|(test, _)| &test.start)), order),
            None => run_pieces(dir, &Vec::from_iter(self.list(dir, false)?.iter().map(|test| &test.start)), order),
        }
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
            replaced: piece.loop_alone().map(|round| (piece.lines[0].clone(), round)).into_iter().collect(),
            is_reported: false,
        };
        let finished = launch(check.recipes.steer(make(dir), mode, scratch)?.arg("--silent").arg(&check.target))?;
        Ok((finished.strict_outcome(), finished))
    }
}
