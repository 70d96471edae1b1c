//! What the wrapper notes of each compile and link, and how that becomes a [`Record`].

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::layout::Layout;
use super::record::{Compile, Cost, Link, Part, Record};
use crate::hashing::Digest;
use crate::site::{Stamp, write_whole};
use crate::{Error, InFile, Result};

/// Below a workspace's home: one file for each step of the present build.
pub(super) const STEPS: &str = "steps";
/// One folder for each compile command. They outlive a clean build, as a cache.
pub(super) const OBJECTS: &str = "objects";
/// The coverage of programs that run during the build.
pub(super) const COUNTERS: &str = "counters";

/// Paths are absolute.
#[derive(Serialize, Deserialize)]
pub(super) enum Step {
    Compile(CompileStep),
    Link(LinkStep),
}

#[derive(Serialize, Deserialize)]
pub(super) struct CompileStep {
    pub(super) folder: PathBuf,
    pub(super) source: PathBuf,
    pub(super) output: PathBuf,
    /// As the user has it.
    pub(super) command: Vec<String>,
    /// As we ran it, without the output.
    pub(super) measured_command: Vec<String>,
    pub(super) inputs: Inputs,
    pub(super) object: PathBuf,
    pub(super) digest: Digest,
    pub(super) instrumented: bool,
    pub(super) cost: Cost,
    /// A precompiled header, which is no object.
    pub(super) is_header: bool,
}

/// All that decides what a compile command makes.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Inputs {
    /// The files in the workspace.
    pub(super) own: BTreeMap<PathBuf, Digest>,
    /// The compiler, and the system's headers.
    pub(super) outside: BTreeMap<PathBuf, Option<Stamp>>,
    pub(super) preprocessed: Digest,
    /// It reads files that the preprocessor does not list, as `.incbin` does.
    pub(super) incomplete: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct LinkStep {
    pub(super) folder: PathBuf,
    pub(super) output: PathBuf,
    pub(super) digest: Digest,
    pub(super) command: Vec<String>,
    pub(super) parts: Vec<LinkedFile>,
    pub(super) seconds: f64,
    /// The files from outside that the linker found by itself.
    pub(super) libraries: BTreeSet<PathBuf>,
    pub(super) outside: BTreeMap<PathBuf, Option<Stamp>>,
}

/// A file, or one member of an archive.
#[derive(Serialize, Deserialize)]
pub(super) struct LinkedFile {
    pub(super) path: PathBuf,
    pub(super) in_archive: bool,
    pub(super) digest: Digest,
}

/// The steps of a build, sorted by their outputs.
#[derive(Default)]
pub(super) struct Steps {
    pub(super) compiles: Vec<CompileStep>,
    pub(super) links: Vec<LinkStep>,
}

pub(super) fn save(path: &Path, value: &impl Serialize) -> Result<()> {
    write_whole(path, &serde_json::to_vec(value).map_err(Error::wrap).in_file(path)?, 0o644)
}

/// `None` if the file is missing or another version wrote it. Each caller can make it anew.
pub(super) fn load<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

impl Steps {
    pub(super) fn read(home: &Path) -> Result<Self> {
        let mut steps = Self::default();
        for file in fs::read_dir(home.join(STEPS)).into_iter().flatten() {
            let path = file.in_file(home)?.path();
            match load(&path) {
                Some(Step::Compile(compile)) => steps.compiles.push(compile),
                Some(Step::Link(link)) => steps.links.push(link),
                None => {
                    let cure = format!("Remove {}, and run this command again.", home.display());
                    return Err(Error::new("this note of a compile is damaged").in_file(path).cure(cure));
                }
            }
        }
        steps.compiles.sort_by(|a, b| (&a.output, &a.command, &a.source).cmp(&(&b.output, &b.command, &b.source)));
        steps.links.sort_by(|a, b| (&a.output, &a.command).cmp(&(&b.output, &b.command)));
        Ok(steps)
    }

    /// The files outside the workspace that the steps rest on.
    pub(super) fn outside(&self) -> BTreeMap<PathBuf, Option<Stamp>> {
        let of_compiles = self.compiles.iter().flat_map(|compile| &compile.inputs.outside);
        let of_links = self.links.iter().flat_map(|link| &link.outside);
        of_compiles.chain(of_links).map(|(path, stamp)| (path.clone(), *stamp)).collect()
    }

    pub(super) fn compilers(&self) -> BTreeSet<&str> {
        self.compiles.iter().filter_map(|compile| compile.measured_command.first()).map(String::as_str).collect()
    }

    /// A record without the reads and the rewritten files, of which the steps know nothing.
    pub(super) fn record(&self, layout: &Layout) -> Record {
        let portable = |command: &[String]| command.iter().map(|word| layout.portable(word)).collect();
        let objects: Vec<&CompileStep> = self.compiles.iter().filter(|step| !step.is_header).collect();
        let compile = |step: &&CompileStep| Compile {
            source: layout.stored(&step.source),
            output: stored_product(layout, &step.output),
            folder: layout.stored(&step.folder),
            command: portable(&step.command),
            inputs: step.inputs.own.iter().map(|(path, digest)| (layout.stored(path), *digest)).collect(),
            measured_command: portable(&step.measured_command),
            cost: step.cost,
            object: step.object.clone(),
            digest: step.digest,
            instrumented: step.instrumented,
        };

        let compile_of: HashMap<Digest, usize> = objects.iter().map(|step| step.digest).zip(0..).collect();
        let compile_at: HashMap<(&Path, Digest), usize> =
            objects.iter().map(|step| (step.output.as_path(), step.digest)).zip(0..).collect();
        let link_of: HashMap<Digest, usize> = self.links.iter().map(|step| step.digest).zip(0..).collect();
        // A library can be altered after its link, as by `strip`.
        let link_at: HashMap<&Path, usize> = self.links.iter().map(|step| step.output.as_path()).zip(0..).collect();
        let part = |file: &LinkedFile| {
            if let Some(&compile) = compile_at.get(&(&file.path, file.digest)).or(compile_of.get(&file.digest)) {
                Part::Object { compile, archive: file.in_archive.then(|| stored_product(layout, &file.path)) }
            } else if let Some(&link) = link_of.get(&file.digest).or(link_at.get(file.path.as_path())) {
                Part::Library { link }
            } else {
                Part::Foreign { path: layout.stored(&file.path), digest: file.digest }
            }
        };
        let has_run = |part: &Part| matches!(part, Part::Object { compile, .. } if objects[*compile].has_run(layout));
        let link = |step: &LinkStep| {
            let parts: Vec<Part> = step.parts.iter().map(part).collect();
            Link {
                output: stored_product(layout, &step.output),
                folder: layout.stored(&step.folder),
                command: portable(&step.command),
                libraries: step.libraries.clone(),
                ran: parts.iter().any(has_run),
                seconds: step.seconds,
                parts,
            }
        };
        Record {
            compiles: objects.iter().map(compile).collect(),
            links: self.links.iter().map(link).collect(),
            ..Record::default()
        }
    }
}

impl CompileStep {
    /// Whether a program with this object ran during the build.
    pub(super) fn has_run(&self, layout: &Layout) -> bool {
        let counters = self.object.with_extension("gcda");
        layout.home.join(COUNTERS).join(counters.strip_prefix("/").unwrap_or(&counters)).exists()
    }
}

/// What the build made keeps its path in the workspace, even once it is removed.
fn stored_product(layout: &Layout, path: &Path) -> String {
    path.strip_prefix(&layout.root).unwrap_or(path).to_string_lossy().into_owned()
}
