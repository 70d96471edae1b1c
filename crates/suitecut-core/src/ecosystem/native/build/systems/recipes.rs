//! Stands in for make's shell, so that `make check` can build without testing, list its commands, or run only some.
//!
//! make still decides what runs, in which folder and with which variables. We only hold back some lines of recipes.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::time::Instant;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::ecosystem::native::build::steps;
use crate::ecosystem::native::build::wrapper::is_compiler;
use crate::site::{Invocation, json_values};
use crate::{Error, InFile, Result};

/// The first argument that makes suitecut the shell.
pub(crate) const ROLE: &str = "stand-in-for-shell";
/// It names the file of the [`Orders`].
const ORDERS: &str = "SUITECUT_RECIPES";
const HELD_BACK: &str = "held-back.json";
const ENDED: &str = "ended.json";

const CHATTER: [&str; 5] = ["echo", "printf", ":", "true", "cd"];
const BUILD_TOOLS: [&str; 4] = ["ar", "ranlib", "mkdir", "ccache"];
const FILE_TOOLS: [&str; 6] = ["cp", "ln", "rm", "mv", "touch", "chmod"];

/// The recipes of a Makefile that run its tests.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Recipes {
    pub(super) shell: String,
    /// The targets that make no file, and are no part of the default build.
    pub(super) actions: BTreeSet<String>,
}

/// One line of an action's recipe, as make hands it to the shell.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Line {
    pub(crate) folder: PathBuf,
    pub(crate) target: String,
    pub(crate) text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    /// It only prints.
    Chatter,
    /// It copies or removes files.
    Housekeeping,
    Builds,
    /// It starts make again, whose lines come to us in turn.
    Recurses,
    /// Anything else, which may be a test.
    Runs,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Mode {
    /// Only lines that build are run, and those that prepare for them.
    Build,
    /// No line is run.
    List,
    /// Every line is run but these, and some are replaced. `is_reported` keeps an [`Ended`] for each.
    Test { skipped: Vec<Line>, replaced: Vec<(Line, String)>, is_reported: bool },
}

/// A line that has run.
#[derive(Serialize, Deserialize)]
pub(crate) struct Ended {
    pub(crate) line: Line,
    /// As a shell would report it.
    pub(crate) code: i32,
    pub(crate) seconds: f64,
}

#[derive(Serialize, Deserialize)]
struct Orders {
    actions: BTreeSet<String>,
    mode: Mode,
}

impl Recipes {
    /// Puts a call of make under our shell. `scratch` is an empty folder that lasts as long as the call.
    pub(crate) fn steer(&self, make: Invocation, mode: Mode, scratch: &Path) -> Result<Invocation> {
        let orders = scratch.join("recipes.json");
        steps::save(&orders, &Orders { actions: self.actions.clone(), mode })?;
        let program = std::env::current_exe().in_file("suitecut")?;
        let escaped = |word: &str| word.replace('$', "$$").replace(' ', "\\ ");
        let shell = format!("SHELL={} {ROLE} {} target=$@", escaped(&program.to_string_lossy()), escaped(&self.shell));
        Ok(make.arg(shell).env(ORDERS, orders))
    }
}

/// The lines that a call of make, which was steered with this folder, has not run.
pub(crate) fn held_back(scratch: &Path) -> Result<Vec<Line>> {
    read_log(&scratch.join(HELD_BACK))
}

/// The lines that it has run, if they were to be reported.
pub(crate) fn ended(scratch: &Path) -> Result<Vec<Ended>> {
    read_log(&scratch.join(ENDED))
}

fn append(log: &Path, entry: &impl Serialize) -> Result<()> {
    let entry = serde_json::to_vec(entry).map_err(Error::wrap)?;
    File::options().create(true).append(true).open(log).and_then(|mut file| file.write_all(&entry)).in_file(log)
}

fn read_log<T: DeserializeOwned>(file: &Path) -> Result<Vec<T>> {
    match std::fs::read_to_string(file) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(Vec::new()),
        text => json_values("make's shell", &text.in_file(file)?),
    }
}

impl Line {
    pub(crate) fn role(&self) -> Role {
        let role = |words: &Vec<String>| {
            let program = words.first().map_or("", |word| word.rsplit('/').next().unwrap_or(word));
            let is_projects = words.first().is_some_and(|word| word.contains('/') && !word.starts_with('/'));
            match program {
                _ if is_projects => Role::Runs,
                "make" | "gmake" => Role::Recurses,
                _ if is_compiler(program) || BUILD_TOOLS.contains(&program) => Role::Builds,
                _ if FILE_TOOLS.contains(&program) => Role::Housekeeping,
                _ if CHATTER.contains(&program) && words.iter().any(|word| word.starts_with('>') && word != ">&2") => {
                    Role::Housekeeping
                }
                "" | "for" | "set" | "exit" => Role::Chatter,
                _ if CHATTER.contains(&program) => Role::Chatter,
                _ => Role::Runs,
            }
        };
        let roles: Vec<Role> = commands(&self.text).iter().map(role).collect();
        if roles.contains(&Role::Recurses) && !roles.contains(&Role::Runs) {
            return Role::Recurses;
        }
        roles.into_iter().max().unwrap_or(Role::Chatter)
    }
}

/// The simple commands of a shell line, each as its words without leading keywords and assignments.
pub(crate) fn commands(line: &str) -> Vec<Vec<String>> {
    let mut pieces = vec![String::new()];
    let mut quote = None;
    let mut previous = ' ';
    for character in line.replace("\\\n", " ").chars() {
        match quote {
            _ if previous == '\\' => {}
            Some(open) if character == open => quote = None,
            None if "'\"".contains(character) => quote = Some(character),
            None if ";|\n()`".contains(character) || (character == '&' && previous != '>') => {
                pieces.push(String::new());
                previous = character;
                continue;
            }
            _ => {}
        }
        pieces.last_mut().expect("there is always a piece").push(character);
        previous = if previous == '\\' { ' ' } else { character };
    }
    let is_prefix = |word: &String| {
        let is_assignment = word.split_once('=').is_some_and(|(name, _)| !name.contains(['/', '-']));
        is_assignment
            || ["do", "done", "if", "then", "else", "elif", "fi", "!", "{", "}", "exec"].contains(&word.as_str())
    };
    let words = |piece: &String| shlex::split(piece).unwrap_or_else(|| vec![piece.clone()]).into_iter();
    pieces
        .iter()
        .map(|piece| words(piece).skip_while(is_prefix).collect::<Vec<_>>())
        .filter(|it| !it.is_empty())
        .collect()
}

/// Takes the real shell, the target, and the arguments that make has for its shell.
pub(crate) fn run(arguments: &[OsString]) -> Result<u8> {
    let [shell, target, arguments @ ..] = arguments else {
        return Err(Error::new("only suitecut's own build calls this command"));
    };
    let mut arguments = arguments.to_vec();
    let shell = shell.to_string_lossy();
    let mut words = shell.split_whitespace();
    let mut command = Invocation::new(words.next().unwrap_or("/bin/sh"), ".").args(words).command();

    let target = target.to_string_lossy();
    let target = target.strip_prefix("target=").unwrap_or_default();
    let file = std::env::var_os(ORDERS).map(PathBuf::from);
    let orders = file.as_deref().and_then(steps::load::<Orders>).filter(|orders| orders.actions.contains(target));
    if let (Some(orders), Some(file), [flags @ .., text]) = (orders, file, &mut arguments[..])
        && !flags.is_empty()
    {
        let folder = std::env::current_dir().in_file(".")?;
        let line = Line { folder, target: target.into(), text: text.to_string_lossy().into_owned() };
        let Some(instead) = orders.mode.judge(&line, &file.with_file_name(HELD_BACK))? else { return Ok(0) };
        if instead != line.text {
            *text = instead.into();
        }
        // A test that calls make gets an ordinary shell.
        if line.role() != Role::Recurses {
            command.env_remove(ORDERS);
        }
        if matches!(orders.mode, Mode::Test { is_reported: true, .. }) {
            let began = Instant::now();
            let status = command.args(arguments).status().in_file(&*shell)?;
            let code = status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0));
            append(&file.with_file_name(ENDED), &Ended { line, code, seconds: began.elapsed().as_secs_f64() })?;
            return Ok(code as u8);
        }
    }
    Err(command.args(arguments).exec()).in_file(&*shell)
}

impl Mode {
    /// What to run for a line, if anything.
    fn judge(&self, line: &Line, log: &Path) -> Result<Option<String>> {
        let follows_a_test = || -> Result<bool> {
            let held = held_back(log.parent().unwrap_or(log))?;
            Ok(held.iter().any(|other| other.target == line.target && other.folder == line.folder))
        };
        let runs = match (self, line.role()) {
            (Self::Test { skipped, replaced, .. }, _) => {
                let instead = replaced.iter().find(|(old, _)| old == line).map(|(_, new)| new);
                return Ok(instead.or((!skipped.contains(line)).then_some(&line.text)).cloned());
            }
            (_, Role::Recurses) | (Self::Build, Role::Builds | Role::Chatter) => true,
            (Self::Build, Role::Housekeeping) => !follows_a_test()?,
            _ => false,
        };
        if !runs {
            append(log, line)?;
        }
        Ok(runs.then(|| line.text.clone()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_may_run_a_test_is_never_taken_for_a_build() {
        let cases = [
            ("echo 'a; ./b' >&2", Role::Chatter),
            ("echo a > input", Role::Housekeeping),
            ("mkdir -p out && /opt/bin/gcc-12 a.c -o out/a", Role::Builds),
            ("for d in a b; do make -C $d check || exit 1; done", Role::Recurses),
            ("cc a.c -o a && ./a", Role::Runs),
            ("X=1 ./cc", Role::Runs),
            ("echo `./a`", Role::Runs),
            ("for t in a b; do \\\n $t; done", Role::Runs),
        ];
        for (text, role) in cases {
            assert_eq!(
                Line { folder: PathBuf::new(), target: "check".into(), text: text.into() }.role(),
                role,
                "{text}"
            );
        }
    }
}
