//! Links a program or a shared library, and notes what went into it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command as Process, Stdio};
use std::time::Instant;

use object::read::archive::ArchiveFile;

use super::command::{Command, passed_on};
use super::compiler::{Compiler, exit_code, key};
use crate::ecosystem::native::build::steps::{LinkStep, LinkedFile, Step};
use crate::hashing::{Digest, digest, digest_file};
use crate::site::Stamp;
use crate::{InFile, Result};

/// Past this many bytes, the arguments go into a file, as the build may have had them.
const LONGEST_COMMAND: usize = 100_000;

/// Options of the linker whose value may be the name of a file, which it does not read.
const NO_INPUTS: [&str; 5] = ["-soname", "--soname", "-Map", "--dependency-file", "-l"];

/// The sources of `command` have been replaced by their objects. Gives the linker's exit code.
pub(super) fn link(compiler: &Compiler, command: &Command) -> Result<u8> {
    let mut words = Vec::new();
    let mut inputs = command.inputs.iter().peekable();
    for position in 0..=command.options.len() {
        while let Some(input) = inputs.next_if(|input| input.position == position) {
            words.push(input.path.to_string_lossy().into_owned());
        }
        words.extend(command.options.get(position).into_iter().flat_map(|option| passed_on(option)));
    }
    let mut files = files(compiler, &words);
    let output = command.output.clone().unwrap_or_else(|| "a.out".into());

    // The coverage library must not enter a partial link, or the program would get it twice.
    if !words.iter().any(|word| word == "-r") {
        words.extend(compiler.flags.iter().cloned());
    }
    words.extend(compiler.is_clang().then(|| "-Qunused-arguments".into()));
    let began = Instant::now();
    let (code, taken) = run(compiler, &words, &output)?;
    if code != 0 || !output.is_file() {
        return Ok(code);
    }

    let output = compiler.resolve(output);
    let mut step = LinkStep {
        folder: compiler.folder.clone(),
        digest: digest_file(&output)?,
        command: [vec![compiler.name()], command.options.concat()].concat(),
        parts: Vec::new(),
        seconds: began.elapsed().as_secs_f64(),
        libraries: BTreeSet::new(),
        outside: BTreeMap::new(),
        output,
    };
    let named: BTreeSet<PathBuf> = files.iter().cloned().collect();
    for (written, path) in taken.iter().map(|it| (compiler.folder.join(it), compiler.resolve(it))) {
        if !path.starts_with(&compiler.home) {
            // A library is often a link, which an upgrade turns to another file.
            step.outside.insert(written, Stamp::of(&path));
            step.libraries.extend((!named.contains(&path)).then_some(path));
        } else if !named.contains(&path) {
            files.push(path);
        }
    }
    for path in files.into_iter().filter(|path| *path != step.output) {
        if !path.starts_with(&compiler.home) {
            step.outside.insert(path.clone(), Stamp::of(&path));
        }
        let members = path.starts_with(&compiler.home).then(|| members(&path)).flatten();
        let in_archive = members.is_some();
        let digests = members.map_or_else(|| digest_file(&path).map(|digest| vec![digest]), Ok)?;
        step.parts.extend(digests.into_iter().map(|digest| LinkedFile { path: path.clone(), in_archive, digest }));
    }
    compiler.note(&key(&(&step.output, &words)), &Step::Link(step))?;
    Ok(0)
}

/// Gives the exit code, and the files that the linker took.
fn run(compiler: &Compiler, words: &[String], output: &Path) -> Result<(u8, BTreeSet<PathBuf>)> {
    let mut linker = compiler.command();
    linker.arg("-Wl,-t").arg("-o").arg(output);
    if words.iter().map(String::len).sum::<usize>() < LONGEST_COMMAND {
        return trace(compiler, linker.args(words));
    }
    let mut file = tempfile::NamedTempFile::new_in(&compiler.home).in_file(&compiler.home)?;
    for word in words {
        writeln!(file, "\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\"")).in_file(&compiler.home)?;
    }
    trace(compiler, linker.arg(format!("@{}", file.path().display())))
}

/// Linkers print a file as `lib.a`, `lib.a(member.o)`, `(lib.a)member.o`, `-lm (libm.so)` or `trace: lib.a`.
fn trace(compiler: &Compiler, linker: &mut Process) -> Result<(u8, BTreeSet<PathBuf>)> {
    let finished = linker.stderr(Stdio::inherit()).output().in_file(&compiler.program)?;
    let mut taken = BTreeSet::new();
    for line in String::from_utf8_lossy(&finished.stdout).lines() {
        let text = line.strip_prefix("trace: ").unwrap_or(line);
        match [text].into_iter().chain(text.split(['(', ')'])).map(Path::new).find(|path| path.is_file()) {
            Some(path) => _ = taken.insert(path.to_owned()),
            None => _ = writeln!(std::io::stdout(), "{line}"),
        }
    }
    Ok((exit_code(finished.status), taken))
}

/// The files that a link command names, in its order. Libraries in the system's own folders are not looked for.
fn files(compiler: &Compiler, words: &[String]) -> Vec<PathBuf> {
    let words: Vec<&str> = words.iter().flat_map(|word| linker_words(word)).collect();
    let value = |index: usize, option: &str| match words[index].strip_prefix(option)? {
        "" => words.get(index + 1).copied(),
        attached => Some(attached),
    };
    let folders: Vec<&str> = (0..words.len()).filter_map(|index| value(index, "-L")).collect();
    // The compiler's own flag holds for the whole command, wherever it stands.
    let mut is_static = words.iter().any(|word| ["-static", "--static", "-static-pie"].contains(word));
    let mut files = Vec::new();
    for (index, &word) in words.iter().enumerate() {
        is_static = word == "-Bstatic" || (is_static && word != "-Bdynamic");
        let candidates: Vec<PathBuf> = if let Some(library) = value(index, "-l") {
            let names = match library.strip_prefix(':') {
                Some(name) => vec![name.to_owned()],
                None if is_static => vec![format!("lib{library}.a")],
                None => ["so", "dylib", "a"].map(|extension| format!("lib{library}.{extension}")).into(),
            };
            folders.iter().flat_map(|folder| names.iter().map(move |name| Path::new(folder).join(name))).collect()
        } else if NO_INPUTS.iter().any(|option| word.starts_with(option) || (index > 0 && words[index - 1] == *option))
        {
            Vec::new()
        } else if word.starts_with('-') {
            word.split_once('=')
                .map(|(_, file)| file)
                .or(word.strip_prefix("-T"))
                .map(PathBuf::from)
                .into_iter()
                .collect()
        } else {
            vec![word.trim_start_matches('@').into()]
        };
        files.extend(candidates.into_iter().find(|path| path.is_file()).map(|path| compiler.resolve(path)));
    }
    files
}

fn linker_words(word: &str) -> Vec<&str> {
    match word.strip_prefix("-Wl,") {
        Some(words) => words.split(',').collect(),
        None if word == "-Xlinker" => Vec::new(),
        None => vec![word],
    }
}

/// The digest of each member, or `None` if the file is no archive.
fn members(path: &Path) -> Option<Vec<Digest>> {
    let bytes = fs::read(path).ok()?;
    let archive = ArchiveFile::parse(&*bytes).ok()?;
    let mut digests = Vec::new();
    for member in archive.members() {
        let member = member.ok()?;
        digests.push(if member.is_thin() {
            digest_file(&path.parent()?.join(std::ffi::OsStr::from_bytes(member.name()))).ok()?
        } else {
            digest(member.data(&*bytes).ok()?)
        });
    }
    Some(digests)
}
