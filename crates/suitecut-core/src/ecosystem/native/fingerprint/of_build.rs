//! Takes the fingerprints of a whole build.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;

use super::members::{self, Input};
use super::prints::{Fingerprints, Name, Object, Program, Symbols, Usage};
use super::{files, options, symbols, system};
use crate::ecosystem::native::build::{Built, Compile, Link, Part, Record};
use crate::fingerprint::{Mark, mark, mark_of_numbers};
use crate::hashing::{Digest, digest_file};
use crate::paths::WORK_FOLDER;
use crate::source::kinds::{extension, file_name};
use crate::{InFile, Result};

/// `used` are the stored paths that tests use. Objects that `earlier` has too are not read again.
///
/// The objects are in the order of the record's compiles.
pub(crate) fn fingerprints(built: &Built, used: &[(Usage, String)], earlier: &Fingerprints) -> Result<Fingerprints> {
    let known: HashMap<Digest, &Object> = earlier.objects.iter().map(|object| (object.digest, object)).collect();
    let has_news = built.record.compiles.iter().any(|compile| !known.contains_key(&compile.digest));
    let system_names = if has_news { system_names(built)? } else { HashSet::new() };
    let read = |compile: &Compile| match known.get(&compile.digest) {
        Some(known) => Ok((object(compile, known.symbols.clone(), known.system_names.clone()), Vec::new())),
        None => read_object(compile, built, &system_names),
    };
    let read: Vec<(Object, Vec<String>)> = built.record.compiles.par_iter().map(read).collect::<Result<_>>()?;
    let (objects, names): (Vec<Object>, Vec<Vec<String>>) = read.into_iter().unzip();

    let defined: HashSet<Name> = objects.iter().flat_map(|it| &it.symbols.defined).map(|symbol| symbol.name).collect();
    let kept_names = earlier.names.iter().filter(|text| defined.contains(&Name::of(text))).cloned();
    let libraries: HashSet<&PathBuf> = built.record.links.iter().flat_map(|link| &link.libraries).collect();
    let libraries: HashMap<&PathBuf, Mark> =
        libraries.into_par_iter().map(|path| (path, digest_file(path).map_or(0, |it| mark(&it)))).collect();
    let mut prints = Fingerprints {
        names: kept_names.chain(names.into_iter().flatten()).collect(),
        programs: built
            .record
            .links
            .par_iter()
            .map(|link| program(link, &built.record, &objects, &libraries))
            .collect(),
        objects,
        variables: Some(built.record.variables.clone()),
        ..Fingerprints::default()
    };
    for (usage, path) in used {
        let on_disk = built.layout.on_disk(path);
        // Only below the project's root does the comparison of the sources notice a new file.
        let is_listed_sibling = *usage == Usage::Listed && Path::new(path).starts_with("..");
        if (is_listed_sibling || built.layout.stored(&on_disk).starts_with(&format!("{WORK_FOLDER}/")))
            && let Some(state) = files::state(&on_disk, *usage, root(built))?
        {
            prints.files.entry(*usage).or_default().insert(path.clone(), state);
        }
    }
    Ok(prints)
}

/// Reads the symbols of an object that was compiled in the same way as those of this build.
pub(crate) fn symbols_of(object: &[u8], built: &Built) -> Symbols {
    symbols::read(object, root(built)).0
}

fn root(built: &Built) -> &[u8] {
    built.layout.root.as_os_str().as_encoded_bytes()
}

fn read_object(compile: &Compile, built: &Built, system: &HashSet<Name>) -> Result<(Object, Vec<String>)> {
    let (symbols, texts) = symbols::read(&fs::read(&compile.object).in_file(&compile.object)?, root(built));
    let names = symbols.defined.iter().map(|symbol| symbol.name).chain(symbols.needed.iter().copied());
    let system_names = names.filter(|name| system.contains(name)).sorted_unstable().collect();
    Ok((object(compile, symbols, system_names), texts))
}

fn object(compile: &Compile, symbols: Symbols, system_names: Vec<Name>) -> Object {
    Object {
        source: compile.source.clone(),
        output: compile.output.clone(),
        digest: compile.digest,
        options: mark_of_words(&options::significant(&compile.command)),
        inputs: compile.inputs.iter().map(|(path, digest)| (path.clone(), mark(digest))).collect(),
        symbols,
        system_names,
    }
}

fn mark_of_words(words: &[&str]) -> Mark {
    mark(words.join("\0").as_bytes())
}

fn program(link: &Link, record: &Record, objects: &[Object], libraries: &HashMap<&PathBuf, Mark>) -> Program {
    let mut marks = vec![mark_of_words(&options::significant(&link.command))];
    let mut has_foreign_code = named_archives(link).next().is_some();
    for part in &link.parts {
        match part {
            Part::Object { .. } => {}
            Part::Library { link } => marks.push(mark(record.links[*link].output.as_bytes())),
            Part::Foreign { path, digest } => {
                marks.push(mark(digest));
                has_foreign_code |= ["o", "a"].contains(&extension(path));
            }
        }
    }
    let takes_all = has_foreign_code || options::takes_unasked_members(&link.command);
    let (mut taken, mut spare) = members::link(&inputs(link, record), objects);
    if takes_all {
        taken.append(&mut spare);
    }
    Program {
        path: link.output.clone(),
        is_library: link.command.iter().any(|word| word == "-shared"),
        options: mark_of_numbers(&marks),
        libraries: Some(mark_of_numbers(&link.libraries.iter().map(|it| libraries[it]).sorted().collect_vec())),
        objects: taken,
        spare_objects: spare,
    }
}

/// The static libraries from outside that a link asks for with `-l`. The C library has empty ones, such as `libdl.a`.
fn named_archives(link: &Link) -> impl Iterator<Item = &PathBuf> {
    let is_named = |path: &Path| {
        let name = path.file_name().and_then(|it| it.to_str()?.strip_prefix("lib")?.strip_suffix(".a"));
        let apart =
            link.command.iter().tuple_windows().filter(|(option, _)| *option == "-l").map(|(_, it)| it.as_str());
        let mut named = link.command.iter().filter_map(|word| word.strip_prefix("-l")).chain(apart);
        name.is_some_and(|name| named.contains(&name))
    };
    let has_members =
        |path: &Path| path.metadata().is_ok_and(|about| about.len() > object::archive::MAGIC.len() as u64);
    link.libraries.iter().filter(move |path| is_named(path) && has_members(path))
}

fn inputs(link: &Link, record: &Record) -> Vec<Input> {
    let compiles = |parts: &[Part]| -> Vec<usize> {
        let compile = |part: &Part| if let Part::Object { compile, .. } = part { Some(*compile) } else { None };
        parts.iter().filter_map(compile).collect()
    };
    let share_an_archive = |one: &Part, other: &Part| match (one, other) {
        (Part::Object { archive: Some(one), .. }, Part::Object { archive: Some(other), .. }) => one == other,
        _ => false,
    };
    let input = |parts: &[Part]| match &parts[0] {
        Part::Object { compile, archive: None } => Some(Input::Object(*compile)),
        Part::Object { .. } => Some(Input::Archive(compiles(parts))),
        Part::Library { link } => Some(Input::Library(compiles(&record.links[*link].parts))),
        Part::Foreign { .. } => None,
    };
    link.parts.chunk_by(share_an_archive).filter_map(input).collect()
}

fn system_names(built: &Built) -> Result<HashSet<Name>> {
    let links = &built.record.links;
    let Some(compiler) = links.first().and_then(|link| link.command.first()) else { return Ok(HashSet::new()) };
    let programs: Vec<PathBuf> = links.iter().map(|link| built.layout.on_disk(&link.output)).collect();
    let own: Vec<&str> = links.iter().map(|link| file_name(&link.output)).collect();
    let words = links.iter().flat_map(|link| &link.command);
    let folders: BTreeSet<PathBuf> = words.filter_map(|word| word.strip_prefix("-L")).map(PathBuf::from).collect();
    let mut libraries = system::needed_by(&programs, &own, &folders, compiler);
    for part in links.iter().flat_map(|link| &link.parts) {
        if let Part::Foreign { path, .. } = part {
            libraries.insert(built.layout.on_disk(path));
        }
    }
    libraries.extend(links.iter().flat_map(named_archives).cloned());
    let mut names = HashSet::new();
    for library in libraries.iter().filter(|library| !library.is_dir()) {
        names.extend(system::names_in(library)?);
    }
    Ok(names)
}
