//! The fingerprints of a workspace's programs, from the build in which `cargo test` runs them.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use cargo_metadata::{Artifact, Message, Metadata};
use itertools::Itertools;
use object::read::archive::ArchiveFile;
use path_clean::PathClean;
use rayon::prelude::*;

use super::flags::Flags;
use super::keeping::{Kept, outdate};
use super::workspace::{self, is_own, library_sources};
use crate::config::SuiteConfig;
use crate::ecosystem::rust::object::{self as objects, Surroundings};
use crate::fingerprint::{Draft, Mark, Packed, Program, Programs, mark, mark_of_numbers};
use crate::paths::{relative_in, to_stored};
use crate::site::{Invocation, git};
use crate::{InFile, Result};

pub(in crate::ecosystem::rust) struct Compiled {
    pub(in crate::ecosystem::rust) programs: Programs,
    /// The files that its libraries are compiled from, as a store names them. Empty if those of any library are not known.
    pub(in crate::ecosystem::rust) library_sources: BTreeSet<String>,
}

/// A crate that was compiled from sources on this disk.
struct Crate {
    /// That of a test program, or else its name.
    id: String,
    /// A program, a shared library or an rlib.
    path: PathBuf,
    /// Where cargo starts the compiler.
    folder: PathBuf,
    role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Library,
    SharedLibrary,
    Program,
    Harness,
}

/// Builds what has changed. `None` if the objects cannot be had, as with a linker that rustc picks by itself.
pub(in crate::ecosystem::rust) fn programs(suite: &SuiteConfig, earlier: &Programs) -> Result<Option<Compiled>> {
    let (site, config) = (&suite.site, suite.runner()?);
    let flags = Flags::new(config.words("args"), config.kind() == "nextest");
    let mut cargo = site.command("cargo", config.folder(&site.root));
    let metadata = workspace::metadata(&cargo, &flags)?;
    let mut target = metadata.target_directory.clone().into_std_path_buf();
    if let Some(own) = flags.value("target-dir") {
        target = cargo.folder.join(own);
        cargo = cargo.env("CARGO_TARGET_DIR", &target);
    }
    let kept = Kept::under(&target);
    let build = kept
        .keeping(cargo)?
        .arg("test")
        .args(&flags.cargo)
        .args(["--no-run", "--message-format=json-render-diagnostics"]);
    let messages = messages(&build)?;
    let crates = crates(&messages, &metadata)?;
    let linked = Vec::from_iter(crates.iter().filter(|it| it.role != Role::Library).map(|it| &*it.path));
    let mut objects = kept.objects(&linked)?;
    if objects.len() < linked.len() {
        linked.iter().filter(|it| !objects.contains_key(*it)).try_for_each(|program| outdate(program))?;
        build.data()?;
        objects = kept.objects(&linked)?;
    }
    if objects.len() < linked.len() {
        return Ok(None);
    }

    let top = git::top(&site.root);
    let stored =
        |folder: &Path, file: &str| Some(to_stored(&relative_in(&top, &site.root, &folder.join(file).clean())?));
    let unit = |it: &Crate| {
        let root = site.root.as_os_str().as_encoded_bytes();
        let stored = |file: &str| stored(&it.folder, file);
        let surroundings = Surroundings { root, stored: &stored, has_own_main: it.role != Role::Harness };
        it.unit(objects.get(&*it.path), &surroundings, earlier)
    };
    let units: Vec<Packed> = crates.par_iter().map(unit).collect::<Result<_>>()?;
    let libraries = Vec::from_iter(crates.iter().positions(|it| it.role <= Role::SharedLibrary));
    let setting = setting(&messages);
    let mut programs = Vec::new();
    for (index, it) in crates.iter().enumerate().filter(|(_, it)| it.role != Role::Library) {
        let tests = units[index].tests()?.map(|name| (name.clone(), 0));
        programs.push(Program {
            id: it.id.clone(),
            units: [index].into_iter().chain(libraries.iter().copied()).unique().collect(),
            setting: setting.clone(),
            tests: (it.role == Role::Harness).then(|| tests.collect()),
        });
    }
    let library_sources = library_sources(artifacts(&messages), &metadata);
    Ok(Some(Compiled {
        library_sources: library_sources
            .iter()
            .filter_map(|it| relative_in(&top, &site.root, it))
            .map(|it| to_stored(&it))
            .collect(),
        programs: Programs {
            units,
            programs,
            may_have_merged: artifacts(&messages).any(|it| is_own(it) && it.profile.opt_level != "0"),
        },
    }))
}

fn messages(build: &Invocation) -> Result<Vec<Message>> {
    Ok(Message::parse_stream(build.data()?.as_bytes()).try_collect()?)
}

fn artifacts(messages: &[Message]) -> impl Iterator<Item = &Artifact> {
    messages.iter().filter_map(|it| if let Message::CompilerArtifact(artifact) = it { Some(artifact) } else { None })
}

fn crates(messages: &[Message], metadata: &Metadata) -> Result<Vec<Crate>> {
    let mut crates = Vec::new();
    for artifact in artifacts(messages).filter(|it| is_own(it)) {
        let Artifact { target, executable, filenames, .. } = artifact;
        let file = |extension| filenames.iter().find(|path| path.extension() == Some(extension));
        let is_inside = target.src_path.starts_with(&metadata.workspace_root);
        let folder = artifact.manifest_path.parent().filter(|_| !is_inside).unwrap_or(&metadata.workspace_root);
        let mut add = |id, path: Option<&_>, role| {
            crates.extend(path.map(|path: &cargo_metadata::camino::Utf8PathBuf| Crate {
                id,
                path: path.into(),
                folder: folder.into(),
                role,
            }));
        };
        if let Some(test) = workspace::test_program(metadata, artifact)? {
            add(test.id, executable.as_ref(), if test.has_harness { Role::Harness } else { Role::Program });
        } else if !target.is_custom_build() && !target.is_proc_macro() {
            let id = format!("the {} {}", target.kind.iter().join(" and "), target.name);
            add(id.clone(), executable.as_ref(), Role::Program);
            add(id.clone(), file(std::env::consts::DLL_EXTENSION), Role::SharedLibrary);
            add(id, file("rlib"), Role::Library);
        }
    }
    crates.sort_by(|a, b| (&a.id, a.role, &a.path).cmp(&(&b.id, b.role, &b.path)));
    Ok(crates)
}

/// Each package from elsewhere with its features and profile, and each library that a build script has linked.
fn setting(messages: &[Message]) -> BTreeSet<Mark> {
    let describe = |message: &Message| match message {
        Message::CompilerArtifact(it) if !is_own(it) => {
            Some(format!("{:?}", (&it.package_id, &it.features, &it.profile)))
        }
        Message::BuildScriptExecuted(script) if !script.linked_libs.is_empty() => {
            Some(format!("{:?}", script.linked_libs))
        }
        _ => None,
    };
    messages.iter().filter_map(describe).map(|text| mark(text.as_bytes())).collect()
}

impl Crate {
    /// `objects` are those of a crate that was linked.
    fn unit(&self, objects: Option<&Vec<PathBuf>>, surroundings: &Surroundings, earlier: &Programs) -> Result<Packed> {
        let about = fs::metadata(&self.path).in_file(&self.path)?;
        let digest = version(&self.path, &about);
        if let Some(known) = earlier.known(digest) {
            return Ok(known);
        }
        let drafts: Vec<Draft> = match objects {
            Some(objects) => {
                let read = |path: &PathBuf| Ok(objects::read(&fs::read(path).in_file(path)?, surroundings));
                objects.par_iter().map(read).collect::<Result<_>>()?
            }
            None => {
                let bytes = fs::read(&self.path).in_file(&self.path)?;
                members(&bytes).par_iter().map(|member| objects::read(member, surroundings)).collect()
            }
        };
        let mut whole = Draft::default();
        drafts.into_iter().for_each(|draft| whole.append(draft));
        // The order of the objects follows from hashes.
        whole.starts.sort_by_key(|&start| (whole.sketches[start].label, whole.sketches[start].content));
        Packed::new(digest, whole.finish(self.role <= Role::SharedLibrary))
    }
}

/// cargo gives a file further names, which alters the rest of its stamp.
fn version(path: &Path, about: &fs::Metadata) -> Mark {
    let path = mark(path.as_os_str().as_encoded_bytes());
    mark_of_numbers(&[path, about.len(), about.ino(), about.mtime() as u64, about.mtime_nsec() as u64])
}

/// The objects of an rlib. Anything else counts as one.
fn members(rlib: &[u8]) -> Vec<&[u8]> {
    let Ok(archive) = ArchiveFile::parse(rlib) else { return vec![rlib] };
    let members =
        archive.members().flatten().filter(|it| !it.name().starts_with(b"lib.rmeta") && !it.name().ends_with(b".dwo"));
    members.filter_map(|member| member.data(rlib).ok()).collect()
}
