//! Takes the fingerprints of a whole build.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;

use super::members::{self, Input};
use super::prints::{Fingerprints, Name, Object, Program, Symbols, Usage};
use super::{files, options, symbols, system};
use crate::ecosystem::native::build::{Built, Compile, Link, Made, Part, Record, Workshop};
use crate::fingerprint::{Mark, mark, mark_of_numbers};
use crate::hashing::{Digest, digest_file};
use crate::paths::WORK_FOLDER;
use crate::source::kinds::{self, extension, file_name};
use crate::{InFile, Result, text};

/// `used` are the stored paths that tests use. Objects that `earlier` has too are not read again.
///
/// The objects are in the order of the record's compiles.
pub(crate) fn fingerprints(built: &Built, used: &[(Usage, String)], earlier: &Fingerprints) -> Result<Fingerprints> {
    let known: HashMap<Digest, &Object> = earlier.objects.iter().map(|object| (object.digest, object)).collect();
    let has_news = built.record.compiles.iter().any(|compile| !known.contains_key(&compile.digest));
    let system_libraries = if has_news || earlier.system_libraries.is_empty() {
        system_libraries(built)
    } else {
        earlier.system_libraries.clone()
    };
    let system_names =
        if has_news { system_names(&system_libraries, |path| built.layout.on_disk(path))? } else { HashSet::new() };
    let asking = asking_inputs(&built.record.compiles, |path| built.layout.on_disk(path));
    let read = |compile: &Compile| match known.get(&compile.digest) {
        Some(known) => Ok((object(compile, known.symbols.clone(), known.system_names.clone(), &asking), Vec::new())),
        None => {
            let bytes = fs::read(&compile.object).in_file(&compile.object)?;
            Ok(read_object(compile, &bytes, &built.layout.root, &system_names, &asking))
        }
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
        system_libraries,
        ..Fingerprints::default()
    };
    let exists = |path: &Path| {
        let is_beside = |folder: &Path| folder.is_symlink() && folder != path;
        built.products.contains(path) || built.layout.in_project(path) != path || path.ancestors().any(is_beside)
    };
    for (usage, path) in used {
        let on_disk = built.layout.on_disk(path);
        // Only below the project's root does the comparison of the sources notice a new file.
        let is_listed_sibling = *usage == Usage::Listed && Path::new(path).starts_with("..");
        if (is_listed_sibling || built.layout.stored(&on_disk).starts_with(&format!("{WORK_FOLDER}/")))
            && let Some(state) = files::state(&on_disk, *usage, root(&built.layout.root), exists)?
        {
            let is_compiled = kinds::is_compiled(&text::head(&on_disk, 8).unwrap_or_default());
            prints.compiled_files.extend((is_compiled && *usage == Usage::Read).then(|| path.clone()));
            prints.files.entry(*usage).or_default().insert(path.clone(), state);
        }
    }
    Ok(prints)
}

/// The measured fingerprints, with the objects that a workshop has made in the place of the stale ones.
///
/// `None` if tests use a file that the build may have made from one of these.
pub(crate) fn recompiled(measured: &Fingerprints, workshop: &Workshop, made: &[Made]) -> Result<Option<Fingerprints>> {
    let record = &workshop.plan.record;
    let compiles = workshop.stale.iter().zip(made);
    let compiles = Vec::from_iter(
        compiles.map(|(&at, made)| Compile { inputs: made.inputs.clone(), ..record.compiles[at].clone() }),
    );
    let system_names = if made.is_empty() {
        HashSet::new()
    } else {
        system_names(&measured.system_libraries, |path| workshop.on_disk(path))?
    };
    let asking = asking_inputs(&compiles, |path| workshop.on_disk(path));
    let read = |(compile, made): (&Compile, &Made)| {
        read_object(compile, &made.object, &workshop.layout.root, &system_names, &asking)
    };
    let read: Vec<_> = compiles.par_iter().zip(made).map(read).collect();

    let mut prints = measured.clone();
    let mut changed = HashSet::new();
    for (&index, (object, names)) in workshop.stale.iter().zip(read) {
        changed.extend((object.symbols != measured.objects[index].symbols || object.may_hide_code).then_some(index));
        prints.objects[index] = object;
        prints.names.extend(names);
    }
    let mut products: HashSet<&str> = HashSet::new();
    let mut all_products: HashSet<&str> = record.compiles.iter().map(|compile| &*compile.output).collect();
    products.extend(changed.iter().map(|&index| &*record.compiles[index].output));
    for (link, program) in record.links.iter().zip(&mut prints.programs) {
        all_products.insert(&link.output);
        for part in &link.parts {
            let Part::Object { compile, archive } = part else { continue };
            all_products.extend(archive.as_deref());
            products.extend(
                changed
                    .contains(compile)
                    .then(|| archive.as_deref().into_iter().chain([&*link.output]))
                    .into_iter()
                    .flatten(),
            );
        }
        if products.contains(&*link.output) {
            (program.objects, program.spare_objects) = members_of(link, record, &prints.objects);
        }
    }
    let may_derive = record.reads.as_ref().is_none_or(|reads| reads.derives_from_objects);
    for (path, state) in prints.files.get_mut(&Usage::Read).into_iter().flatten().filter(|_| !changed.is_empty()) {
        if products.contains(&**path) || (!all_products.contains(&**path) && measured.compiled_files.contains(path)) {
            *state = !*state;
        } else if may_derive && !all_products.contains(&**path) {
            return Ok(None);
        }
    }
    Ok(Some(prints))
}

/// Reads the symbols of an object that was compiled in the project at this root.
pub(crate) fn symbols_of(object: &[u8], project: &Path) -> Symbols {
    symbols::read(object, root(project)).0
}

fn root(project: &Path) -> &[u8] {
    project.as_os_str().as_encoded_bytes()
}

/// The inputs of optimised compiles that ask whether they are optimised. One that cannot be read may do so.
fn asking_inputs(compiles: &[Compile], on_disk: impl Fn(&str) -> PathBuf + Sync) -> HashSet<String> {
    let optimised = compiles.iter().filter(|compile| options::optimises(&compile.command));
    let inputs: HashSet<&String> = optimised.flat_map(|compile| compile.inputs.keys()).collect();
    let asks = |path: &&String| fs::read(on_disk(path)).ok().is_none_or(|text| options::asks_if_optimised(&text));
    inputs.into_par_iter().filter(asks).cloned().collect()
}

fn read_object(
    compile: &Compile,
    bytes: &[u8],
    project: &Path,
    system: &HashSet<Name>,
    asking: &HashSet<String>,
) -> (Object, Vec<String>) {
    let (symbols, texts) = symbols::read(bytes, root(project));
    let names = symbols.defined.iter().map(|symbol| symbol.name).chain(symbols.needed.iter().copied());
    let system_names = names.filter(|name| system.contains(name)).sorted_unstable().collect();
    (object(compile, symbols, system_names, asking), texts)
}

fn object(compile: &Compile, symbols: Symbols, system_names: Vec<Name>, asking: &HashSet<String>) -> Object {
    Object {
        source: compile.source.clone(),
        output: compile.output.clone(),
        digest: compile.digest,
        options: mark_of_words(&options::significant(&compile.command)),
        inputs: compile.inputs.iter().map(|(path, digest)| (path.clone(), mark(digest))).collect(),
        may_hide_code: options::optimises(&compile.command) && compile.inputs.keys().any(|it| asking.contains(it)),
        symbols,
        system_names,
    }
}

fn mark_of_words(words: &[&str]) -> Mark {
    mark(words.join("\0").as_bytes())
}

fn program(link: &Link, record: &Record, objects: &[Object], libraries: &HashMap<&PathBuf, Mark>) -> Program {
    let mut marks = vec![mark_of_words(&options::significant(&link.command))];
    for part in &link.parts {
        match part {
            Part::Object { .. } => {}
            Part::Library { link } => marks.push(mark(record.links[*link].output.as_bytes())),
            Part::Foreign { digest, .. } => marks.push(mark(digest)),
        }
    }
    let (taken, spare) = members_of(link, record, objects);
    Program {
        path: link.output.clone(),
        is_library: link.command.iter().any(|word| word == "-shared"),
        options: mark_of_numbers(&marks),
        libraries: Some(mark_of_numbers(&link.libraries.iter().map(|it| libraries[it]).sorted().collect_vec())),
        objects: taken,
        spare_objects: spare,
    }
}

/// The objects that the linker takes, and the members of archives that it leaves.
fn members_of(link: &Link, record: &Record, objects: &[Object]) -> (Vec<usize>, Vec<usize>) {
    let is_foreign_code =
        |part: &Part| matches!(part, Part::Foreign { path, .. } if ["o", "a"].contains(&extension(path)));
    let has_foreign_code = named_archives(link).next().is_some() || link.parts.iter().any(is_foreign_code);
    let (mut taken, mut spare) = members::link(&inputs(link, record), objects);
    if has_foreign_code || options::takes_unasked_members(&link.command) {
        taken.append(&mut spare);
    }
    (taken, spare)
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

fn system_libraries(built: &Built) -> BTreeSet<PathBuf> {
    let links = &built.record.links;
    let Some(compiler) = links.first().and_then(|link| link.command.first()) else { return BTreeSet::new() };
    let programs: Vec<PathBuf> = links.iter().map(|link| built.layout.on_disk(&link.output)).collect();
    let own: Vec<&str> = links.iter().map(|link| file_name(&link.output)).collect();
    let words = links.iter().flat_map(|link| &link.command);
    let folders: BTreeSet<PathBuf> = words.filter_map(|word| word.strip_prefix("-L")).map(PathBuf::from).collect();
    let mut libraries = system::needed_by(&programs, &own, &folders, compiler);
    for part in links.iter().flat_map(|link| &link.parts) {
        if let Part::Foreign { path, .. } = part {
            libraries.insert(path.into());
        }
    }
    libraries.extend(links.iter().flat_map(named_archives).cloned());
    libraries
}

fn system_names(libraries: &BTreeSet<PathBuf>, on_disk: impl Fn(&str) -> PathBuf) -> Result<HashSet<Name>> {
    let mut names = HashSet::new();
    for library in libraries.iter().map(|it| on_disk(&it.to_string_lossy())).filter(|it| !it.is_dir()) {
        names.extend(system::names_in(&library)?);
    }
    Ok(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_input_that_cannot_be_read_may_ask_whether_it_is_optimised() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("calc.c"), "int two = 2;").unwrap();
        let digest = crate::hashing::digest(b"");
        let compile = serde_json::json!({
            "source": "calc.c", "output": "calc.o", "folder": ".", "command": ["cc", "-O2"], "measured_command": [],
            "cost": {"checking": 0, "compiling": 0}, "inputs": {"calc.c": digest, "gone.h": digest},
            "object": "", "digest": digest, "instrumented": true,
        });
        let compile = serde_json::from_value(compile).unwrap();
        assert_eq!(asking_inputs(&[compile], |path| folder.path().join(path)), ["gone.h".to_owned()].into());
    }
}
