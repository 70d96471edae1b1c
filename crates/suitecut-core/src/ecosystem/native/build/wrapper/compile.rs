//! Compiles one source into the cache of objects, unless the cache has it already.

use crate::ecosystem::native::build::record::Cost;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Instant;

use lazy_regex::regex_is_match;

use super::command::{Command, Input, Job, Language, passed_on};
use super::compiler::{Compiler, Phase, key};
use crate::ecosystem::native::build::steps::{self, CompileStep, Inputs, OBJECTS, Step};
use crate::hashing::{digest, digest_file};
use crate::paths::WORK_FOLDER;
use crate::site::{Exit, Site, Stamp, lock, remove};
use crate::syntax::contains_any;
use crate::text::text_of;
use crate::{InFile, Result};

/// Beside a cached object, the step that made it.
const CACHED_STEP: &str = "step.json";
/// With these, a compile has outputs or inputs that the cache does not know.
const UNCACHED: [&str; 5] = ["-include-pch", "-fmodule", "-save-temps", "-fstack-usage", "-fplugin"];

/// Gives the path of the object, or else the compiler's exit code.
pub(super) fn compile(compiler: &Compiler, command: &Command, input: &Input) -> Result<Result<PathBuf, u8>> {
    let users: Vec<String> = command.compile_options().flatten().cloned().collect();
    let source = compiler.resolve(&input.path);
    // What a test writes and compiles for itself is none of the project's code.
    let is_measured = compiler.phase == Phase::Build || source.starts_with(&compiler.home);
    let arguments = arguments(compiler, command, input, is_measured);
    let requested = requested_output(command, input);
    let key = key(&(&compiler.folder, &compiler.program, &arguments, &requested));
    let folder = compiler.home.join(OBJECTS).join(&key);
    let object = folder.join(input.path.with_extension("o").file_name().unwrap_or_default());
    fs::create_dir_all(&folder).in_file(&folder)?;
    let _alone = lock(&folder.join("lock"))?;

    let rules = folder.join("rules");
    let began = Instant::now();
    let inputs = read_inputs(compiler, command, &arguments, &source, &requested, &rules)?;
    let checking = began.elapsed().as_secs_f64();
    let is_header = input.language == Some(Language::Header);
    let can_be_cached = !is_header && !users.iter().any(|flag| UNCACHED.iter().any(|it| flag.starts_with(it)));
    let is_cached = |old: &CompileStep| can_be_cached && !inputs.incomplete && old.inputs == inputs && object.exists();
    let cost = match steps::load(&folder.join(CACHED_STEP)) {
        Some(Step::Compile(old)) if is_cached(&old) => old.cost,
        _ => {
            remove(&folder.join(CACHED_STEP))?;
            let code = compiler.run(compiler.through_cache().args(&arguments).arg("-c").arg("-o").arg(&object))?;
            if code != 0 {
                return Ok(Err(code));
            }
            // The team's cache may have answered, which it will not do after an edit.
            Cost { checking, compiling: (began.elapsed().as_secs_f64() - checking).max(2.0 * checking) }
        }
    };
    let mut output = object.clone();
    if command.job == Job::Compile {
        remove(&requested)?;
        fs::copy(&object, &requested).in_file(&requested)?;
        output = compiler.resolve(&requested);
    }
    if command.dependencies.wanted && rules.exists() {
        let file = command.dependencies.file.clone().unwrap_or_else(|| requested.with_extension("d"));
        fs::copy(&rules, &file).in_file(&file)?;
    }
    let step = Step::Compile(CompileStep {
        folder: compiler.folder.clone(),
        source,
        output,
        command: [vec![compiler.name()], users].concat(),
        instrumented: input.language == Some(Language::Code) && arguments.iter().any(|flag| flag == "--coverage"),
        measured_command: [vec![compiler.program.to_string_lossy().into_owned()], arguments].concat(),
        inputs,
        digest: digest_file(&object)?,
        object: object.clone(),
        is_header,
        cost,
    });
    steps::save(&folder.join(CACHED_STEP), &step)?;
    compiler.note(&key, &step)?;
    Ok(Ok(object))
}

/// Runs the compile of a cached object on its inputs as they are now, and leaves the cache alone.
pub(crate) fn compile_again(site: &Site, object: &Path) -> Result<Option<Vec<u8>>> {
    let Some(Step::Compile(step)) = steps::load(&object.with_file_name(CACHED_STEP)) else { return Ok(None) };
    Ok(compile_once(site, &step.measured_command, &step.folder)?.map(|(object, _)| object))
}

/// The object that a command makes, and the files that it reads. `None` if it fails.
pub(crate) fn compile_once(site: &Site, command: &[String], folder: &Path) -> Result<Option<(Vec<u8>, Vec<PathBuf>)>> {
    let Some((program, arguments)) = command.split_first() else { return Ok(None) };
    let ours = site.root.join(WORK_FOLDER);
    let scratch = tempfile::tempdir_in(&ours).in_file(ours)?;
    let [output, rules] = ["trial.o", "rules"].map(|name| scratch.path().join(name));
    let compile = site.command(program, folder).args(arguments).args(["-w", "-MD", "-MF"]).arg(&rules);
    if compile.args(["-c", "-o"]).arg(&output).run()?.exit != Exit::Code(0) {
        return Ok(None);
    }
    let listed = prerequisites(&text_of(rules));
    let inputs = listed.iter().chain(command.last()).filter_map(|path| folder.join(path).canonicalize().ok()).collect();
    Ok(Some((fs::read(&output).in_file(&output)?, inputs)))
}

/// Whether the latest try to make this cached object has failed.
pub(crate) fn has_failed(object: &Path) -> bool {
    !object.with_file_name(CACHED_STEP).exists()
}

/// The folder in which the compiler ran, for the notes of a cached object.
pub(crate) fn working_folder(notes: &Path) -> Option<PathBuf> {
    match steps::load(&notes.with_file_name(CACHED_STEP))? {
        Step::Compile(step) => Some(step.folder),
        Step::Link(_) => None,
    }
}

/// The compiler's arguments, without `-c` and `-o`.
fn arguments(compiler: &Compiler, command: &Command, input: &Input, is_measured: bool) -> Vec<String> {
    let mut arguments: Vec<String> = command.compile_options().flat_map(|option| passed_on(option)).collect();
    // The line table shows which statements an edit has changed.
    let has_lines =
        arguments.iter().rfind(|it| regex_is_match!(r"^-g(gdb)?\d?$", it)).is_some_and(|it| !it.ends_with('0'));
    let is_counted =
        is_measured && input.language == Some(Language::Code) && compiler.flags.iter().any(|it| it == "--coverage");
    arguments.extend((is_counted && !has_lines).then(|| "-g1".into()));
    arguments.extend(compiler.flags.iter().filter(|_| is_measured).cloned());
    arguments.extend(compiler.is_clang().then(|| "-Qunused-arguments".into()));
    arguments.extend(input.named_language.iter().flat_map(|language| ["-x".into(), language.clone()]));
    arguments.push(input.path.to_string_lossy().into_owned());
    arguments
}

/// The file that the command is to make: the object, or the program that it goes into.
fn requested_output(command: &Command, input: &Input) -> PathBuf {
    match &command.output {
        Some(output) => output.clone(),
        None if input.language == Some(Language::Header) => input.path.with_added_extension("gch"),
        None => input.path.with_extension("o").file_name().unwrap_or_default().into(),
    }
}

/// Runs the preprocessor. Its text shows what no list of files does, such as a new header that hides another.
fn read_inputs(
    compiler: &Compiler,
    command: &Command,
    arguments: &[String],
    source: &Path,
    target: &Path,
    rules: &Path,
) -> Result<Inputs> {
    remove(rules)?;
    let mut preprocessor = compiler.command();
    preprocessor.args(arguments).args(["-E", "-w", "-MD", "-MF"]).arg(rules).args(&command.dependencies.options);
    if command.dependencies.options.iter().all(|option| option == "-MP") {
        preprocessor.arg("-MQ").arg(target);
    }
    let preprocessed = preprocessor.stderr(Stdio::null()).output().in_file(&compiler.program)?;
    if !preprocessed.status.success() {
        // Under watch it shows where it looked for a missing header, which may be in a sibling folder.
        compiler.watched().args(arguments).args(["-E", "-w"]).output().in_file(&compiler.program)?;
    }
    // Plain assembly does not pass through the preprocessor.
    let is_plain = preprocessed.stdout.is_empty();
    let text = if is_plain { fs::read(source).unwrap_or_default() } else { preprocessed.stdout };
    let mut inputs = Inputs {
        own: BTreeMap::new(),
        outside: BTreeMap::from([(compiler.program.clone(), Stamp::of(&compiler.program))]),
        preprocessed: digest(&text),
        incomplete: !preprocessed.status.success() || contains_any(&text, &[".incbin", ".include \"", ".include \\\""]),
    };
    let listed = prerequisites(&text_of(rules));
    // A list names at least the source. Without one, any header may have been read.
    inputs.incomplete |= listed.is_empty() && !is_plain;
    for path in listed.iter().map(|path| compiler.resolve(path)).chain([source.to_owned()]) {
        if !path.starts_with(&compiler.home) {
            inputs.outside.insert(path.clone(), Stamp::of(&path));
        } else if let Ok(digest) = digest_file(&path) {
            inputs.own.insert(path, digest);
        } else {
            inputs.incomplete = true;
        }
    }
    Ok(inputs)
}

/// The files that the first of some rules for make depends on.
pub(crate) fn prerequisites(rules: &str) -> Vec<String> {
    let joined = rules.replace("\\\n", " ");
    let Some((_, files)) = joined.lines().next().and_then(|rule| rule.split_once(": ")) else { return Vec::new() };
    let files = files.replace("\\ ", "\0").replace("\\#", "#").replace("$$", "$");
    files.split_ascii_whitespace().map(|file| file.replace('\0', " ")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_escapes_of_a_rule() {
        assert_eq!(prerequisites("a.o: my\\ a.c \\\n b\\#$$.h\nb.h:\n"), ["my a.c", "b#$.h"]);
    }
}
