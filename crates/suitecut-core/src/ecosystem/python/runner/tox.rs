//! A project whose command for the tests tox keeps. tox itself is asked what its settings amount to.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::Path;

use lazy_regex::regex_captures;

use crate::Result;
use crate::site::{Invocation, Site};
use crate::text::text_of;

/// Given as the positional argument, to see where that ends up.
const MARK: &str = "suitecut-mark";

/// The settings of one environment by their keys, each as its lines.
type Settings<'t> = HashMap<&'t str, Vec<&'t str>>;

/// tox makes the environment from these, and only when it runs the tests. So their effect cannot be compared.
pub(super) const SETTINGS: [&str; 5] = ["tox.ini", "tox.toml", "setup.cfg", "setup.py", "pyproject.toml"];

pub(super) fn is_set_up(root: &Path) -> bool {
    let has = |file: &str, text: &str| text_of(root.join(file)).contains(text);
    has("tox.ini", "[testenv")
        || has("setup.cfg", "[tox:tox]")
        || has("pyproject.toml", "[tool.tox")
        || root.join("tox.toml").exists()
}

/// The command and the arguments for the first of the default environments that can run here, and that hands its
/// positional arguments to pytest. `None` without one, or without tox.
pub(super) fn draft(root: &Path) -> Option<[Vec<String>; 2]> {
    let program = [".venv/bin/tox", "venv/bin/tox"].into_iter().find(|it| root.join(it).exists()).unwrap_or("tox");
    // tox fails if it cannot make out one of the environments, and still prints the others.
    let ask = |words: &[&str]| String::from_utf8(Invocation::new(program, root).args(words).run().ok()?.stdout).ok();
    let settings_of = |names: &str, positional: &[&str]| {
        let keys = ["commands", "base_python", "package", "change_dir"];
        ask(&[&["config", "--colored", "no", "-e", names, "-k"], &keys[..], positional].concat())
    };
    let listed = ask(&["list", "-qq", "--colored", "no", "-d", "--no-desc"])?;
    let names = Vec::from_iter(listed.split_whitespace());
    let names = if names.is_empty() { vec!["py"] } else { names };
    let (plain, marked) = (settings_of(&names.join(","), &[])?, settings_of(&names.join(","), &["--", MARK])?);
    names.into_iter().find_map(|name| {
        let (plain, marked) = (section(&plain, name), section(&marked, name));
        let defaults = default_arguments(plain.get("commands")?, marked.get("commands")?)?;
        plain.get("base_python")?.iter().find(|python| is_installed(python, root))?;
        // The code in a copy that tox has installed would not be measured.
        let installs_a_copy = ["sdist", "wheel", "sdist-wheel"].contains(plain.get("package")?.first()?);
        let command = [program, "run", "-e", name].into_iter().chain(installs_a_copy.then_some("--develop"));
        let folder = Path::new(plain.get("change_dir")?.first()?);
        let portable = |word: String| {
            let relative = pathdiff::diff_paths(&word, folder).filter(|_| Path::new(&word).starts_with(root));
            relative.map_or(word, |path| Path::new(".").join(path).to_string_lossy().into_owned())
        };
        Some([command.chain(["--"]).map(String::from).collect(), defaults.into_iter().map(portable).collect()])
    })
}

/// Reads what `tox config` prints of an environment.
fn section<'t>(printed: &'t str, name: &str) -> Settings<'t> {
    let heading = format!("[testenv:{name}]");
    let lines = printed.lines().skip_while(|line| *line != heading).skip(1).take_while(|line| !line.starts_with('['));
    let (mut settings, mut key) = (Settings::new(), "");
    for mut line in lines {
        if let Some(setting) = line.split_once(" =").filter(|_| !line.starts_with(' ')) {
            (key, line) = setting;
        }
        settings.entry(key).or_default().extend(Some(line.trim()).filter(|line| !line.is_empty()));
    }
    settings
}

/// What pytest gets in the place of positional arguments, as `tests` in `{posargs:tests}`. Ours would displace it.
/// `None` unless they go to pytest, and to no other command.
fn default_arguments(plain: &[&str], marked: &[&str]) -> Option<Vec<String>> {
    let taking = Vec::from_iter(plain.iter().zip(marked).filter(|(_, marked)| marked.contains(MARK)));
    let [(plain, marked)] = taking[..] else { return None };
    let (plain, marked) = (shlex::split(plain)?, shlex::split(marked)?);
    let (before, after) = marked.split_at(marked.iter().position(|word| word == MARK)?);
    before.iter().find(|word| ["pytest", "py.test"].iter().any(|name| Path::new(word).ends_with(name)))?;
    Some(plain.strip_prefix(before)?.strip_suffix(&after[1..])?.to_vec())
}

/// `python` is a path, or a name such as `py311`, `3.11` or `pypy3.10`.
fn is_installed(python: &str, root: &Path) -> bool {
    let program = match regex_captures!(r"^(pypy)?[a-z]*(\d)\.?(\d+t?)$", python) {
        Some((_, "", major, minor)) => format!("python{major}.{minor}"),
        Some((_, pypy, major, minor)) => format!("{pypy}{major}.{minor}"),
        None if ["py", "py3"].contains(&python) => "python3".into(),
        None => python.into(),
    };
    Invocation::new(program, root).arg("--version").output().is_ok()
}

/// Where the arguments of tox itself begin, if the command is tox, `python -m tox` or the like.
fn start_of_arguments(command: &Invocation) -> Option<usize> {
    let words = std::iter::once(&command.program).chain(&command.args);
    words.take_while(|word| *word != "--" && *word != "pytest").position(|word| Path::new(word).ends_with("tox"))
}

pub(super) fn is_started_by(command: &Invocation) -> bool {
    start_of_arguments(command).is_some()
}

/// The Python of the one environment that a command of tox names.
pub(super) fn interpreter(command: &Invocation) -> Option<Invocation> {
    let (launcher, own) = command.args.split_at(start_of_arguments(command)?);
    let own = &own[..own.iter().position(|word| word == "--")?];
    let options = if own.first().is_some_and(|word| word == "run" || word == "r") { &own[1..] } else { own };
    let [name] = Vec::from_iter(options.windows(2).filter(|pair| pair[0] == "-e").map(|pair| &pair[1]))[..] else {
        return None;
    };
    let is_one = name != "ALL" && !name.to_string_lossy().contains(',');
    let tox = Invocation { args: Vec::<OsString>::from(launcher), ..command.clone() };
    let is_run = options[0].to_string_lossy().starts_with('-');
    (is_one && is_run).then(|| tox.args(["exec", "-qq"]).args(options).args(["--", "python"]))
}

/// Has tox install the project now, and gives the command that then leaves that out. Packaging reads the README and lists
/// every folder, which must not count as something that the tests do.
pub(super) fn install_beforehand(command: &Invocation) -> Result<Invocation> {
    let Some(end) = command.args.iter().position(|word| word == "--") else { return Ok(command.clone()) };
    let with = |option: &str| {
        let mut command = command.clone();
        command.args.insert(end, option.into());
        command
    };
    with("--notest").output()?;
    Ok(with("--skip-pkg-install"))
}

/// tox makes its own environments in a copy of the project. It has to hand on the variables that steer the tests there.
pub(crate) fn pass_variables(copy: &mut Site) {
    let own = copy.command("", "").variable("TOX_OVERRIDE").filter(|it| !it.is_empty());
    let mut overrides = own.map(|own| [own, ";".into()].into_iter().collect::<OsString>()).unwrap_or_default();
    overrides.push("testenv.pass_env+=*;env_run_base.pass_env+=*");
    copy.set("TOX_OVERRIDE", overrides);
}
