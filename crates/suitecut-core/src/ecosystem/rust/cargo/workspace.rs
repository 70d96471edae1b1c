//! Building a Cargo workspace's test programs, and learning how cargo would start each.

use std::collections::BTreeSet;
use std::collections::HashMap;
use std::env::consts::DLL_EXTENSION;
use std::path::Path;
use std::path::PathBuf;

use cargo_metadata::{Artifact, Message, Metadata, Package, Target};
use itertools::Itertools;
use nextest_metadata::{RustBinaryId, RustTestBinaryKind};
use path_clean::PathClean;

use super::flags::Flags;
use super::inputs::listed_in;
use crate::runner::build;
use crate::site::{Invocation, Site, json_values};
use crate::{Error, InFile, Result, text};

/// Stands in for each test program, and prints its path, its folder, each argument after a `=`, and its environment.
const SPY: &str = r#"target."cfg(all())".runner = ['sh', '-c', 'printf "\\0\\0%s\\0%s\\0" "$0" "$PWD"; for word; do printf "=%s\\0" "$word"; done; env -0']"#;

/// One test stands for them all, since their names hold line numbers and stable Rust cannot measure them.
pub(in crate::ecosystem::rust) const DOCTESTS: &str = "doctests";

/// The id of a test's program, or [`DOCTESTS`].
pub(super) fn program_of(test: &str) -> &str {
    test.split_once(' ').map_or(test, |(program, _)| program)
}

/// What cargo can build a test program from.
pub(super) struct TestTarget {
    pub(super) id: String,
    /// It makes cargo test this target, and its namesakes in other packages.
    pub(super) flag: String,
    pub(super) has_harness: bool,
    /// `cargo test` tests it without being asked, whatever the features.
    pub(super) is_always_tested: bool,
}

pub(super) struct TestProgram {
    /// As nextest names it: `package`, `package::test` or `package::bin/name`.
    pub(super) id: String,
    pub(super) path: PathBuf,
    /// Whether it takes the arguments of Rust's own test harness.
    pub(super) has_harness: bool,
}

#[derive(Default)]
pub(super) struct Built {
    pub(super) test_programs: Vec<TestProgram>,
    /// The binaries, examples and shared libraries, which tests may run.
    pub(super) other_programs: Vec<PathBuf>,
    pub(super) may_have_doctests: bool,
    pub(super) library_sources: BTreeSet<PathBuf>,
}

pub(super) fn metadata(cargo: &Invocation, flags: &Flags) -> Result<Metadata> {
    let json = cargo.clone().args(["metadata", "--no-deps", "--format-version=1"]).args(&flags.manifest).output()?;
    json_values("cargo", &json)?.pop().ok_or_else(|| Error::new("`cargo metadata` printed nothing"))
}

/// Where cargo builds when it is started in `folder`, if that lies in a package.
pub(in crate::ecosystem::rust) fn target_folder(site: &Site, folder: &Path) -> Option<PathBuf> {
    folder.ancestors().find(|it| it.join("Cargo.toml").is_file())?;
    Some(metadata(&site.command("cargo", folder), &Flags::default()).ok()?.target_directory.into())
}

/// For a run, in which cargo itself says what is wrong with a manifest.
pub(super) fn metadata_if_sound(cargo: &Invocation, flags: &Flags) -> Result<Option<Metadata>> {
    metadata(cargo, flags).map(Some).or_else(|error| error.unless_interrupted().map(|_| None))
}

/// As [`metadata`], with the packages from outside the workspace that it uses by their paths.
pub(super) fn with_path_dependencies(cargo: &Invocation, flags: &Flags) -> Result<Metadata> {
    let mut all = metadata(cargo, flags)?;
    let mut next = 0;
    while let Some(package) = all.packages.get(next) {
        let manifests =
            Vec::from_iter(package.dependencies.iter().filter_map(|it| Some(it.path.as_ref()?.join("Cargo.toml"))));
        for manifest in manifests {
            if all.packages.iter().all(|known| known.manifest_path != manifest) {
                let flags = Flags::new(&[format!("--manifest-path={manifest}")], false);
                // One that only the tests of another package use may not be there.
                let found = metadata_if_sound(cargo, &flags)?.map(|it| it.packages).unwrap_or_default();
                all.packages.extend(found.into_iter().filter(|it| it.manifest_path == manifest));
            }
        }
        next += 1;
    }
    Ok(all)
}

/// The version of the compiler that cargo uses in this folder.
pub(in crate::ecosystem::rust) fn tools(site: &Site, folder: &Path) -> Result<BTreeSet<String>> {
    let rustc = site.command(std::env::var_os("RUSTC").unwrap_or("rustc".into()), folder);
    Ok([rustc.arg("--version").output()?.trim().to_owned()].into())
}

/// Puts a script before rustc. It must go on to `$SUITECUT_WRAPPER`, which is the project's own wrapper if it has one.
pub(in crate::ecosystem::rust) fn wrapped(cargo: Invocation, script: &Path) -> Invocation {
    // cargo itself says what is wrong with its config.
    let configured = || cargo_config2::Config::load_with_cwd(&cargo.folder).ok()?.build.rustc_wrapper;
    let own = cargo.variable("RUSTC_WRAPPER").or_else(|| configured().map(Into::into)).unwrap_or_default();
    cargo.env("RUSTC_WRAPPER", script).env("SUITECUT_WRAPPER", own)
}

/// `cargo_test` is `cargo test` with the user's arguments.
pub(super) fn build_programs(metadata: &Metadata, cargo_test: &Invocation) -> Result<Built> {
    let messages = build(&cargo_test.clone().args(["--no-run", "--message-format=json-render-diagnostics"]))?;
    let artifact = |message| if let Message::CompilerArtifact(artifact) = message { Some(artifact) } else { None };
    let artifacts: Vec<Artifact> = Message::parse_stream(messages.as_bytes()).filter_map_ok(artifact).try_collect()?;
    let mut built = Built { library_sources: library_sources(&artifacts, metadata), ..Built::default() };
    for artifact in artifacts {
        built.test_programs.extend(test_program(metadata, &artifact)?);
        let Artifact { package_id, target, profile, executable, filenames, .. } = artifact;
        if metadata.packages.iter().all(|it| it.id != package_id) {
            continue;
        }
        built.may_have_doctests |= target.doctest;
        match executable {
            Some(_) if profile.test => {}
            Some(path) => built.other_programs.push(path.into()),
            None if target.is_dylib() || target.is_cdylib() => {
                let libraries = filenames.into_iter().filter(|path| path.extension() == Some(DLL_EXTENSION));
                built.other_programs.extend(libraries.map(PathBuf::from));
            }
            None => {}
        }
    }
    built.test_programs.sort_by(|a, b| a.id.cmp(&b.id));
    built.other_programs.sort();
    Ok(built)
}

pub(super) fn is_own(artifact: &Artifact) -> bool {
    artifact.package_id.repr.contains("path+file:")
}

/// The files that the libraries on this disk are compiled from. Empty if those of any library are not known.
pub(super) fn library_sources<'a>(
    artifacts: impl IntoIterator<Item = &'a Artifact>,
    metadata: &Metadata,
) -> BTreeSet<PathBuf> {
    let is_library = |it: &&Artifact| !it.profile.test && it.executable.is_none() && !it.target.is_custom_build();
    let sources_of = |library: &Artifact| {
        let lists = library.filenames.iter().filter_map(|path| {
            Some(text::text_of(path.with_file_name(path.file_stem()?.strip_prefix("lib")?).with_extension("d")))
        });
        let files = lists.flat_map(|list| listed_in(&list).collect_vec()).collect_vec();
        (!files.is_empty()).then_some(files)
    };
    let lists: Option<Vec<_>> =
        artifacts.into_iter().filter(|it| is_own(it)).filter(is_library).map(sources_of).collect();
    lists.iter().flatten().flatten().map(|file| metadata.workspace_root.as_std_path().join(file).clean()).collect()
}

/// `None` for any other artifact.
pub(super) fn test_program(metadata: &Metadata, artifact: &Artifact) -> Result<Option<TestProgram>> {
    let package = metadata.packages.iter().find(|it| it.id == artifact.package_id).filter(|_| artifact.profile.test);
    let (Some(package), Some(path)) = (package, &artifact.executable) else { return Ok(None) };
    let TestTarget { id, has_harness, .. } = test_target(package, &manifest_of(package)?, &artifact.target);
    Ok(Some(TestProgram { id, path: path.into(), has_harness }))
}

pub(super) fn test_targets(metadata: &Metadata) -> Result<Vec<TestTarget>> {
    let mut targets = Vec::new();
    for package in &metadata.packages {
        let manifest = manifest_of(package)?;
        let testable = package.targets.iter().filter(|target| !target.is_custom_build());
        targets.extend(testable.map(|target| test_target(package, &manifest, target)));
    }
    Ok(targets)
}

fn manifest_of(package: &Package) -> Result<toml::Table> {
    let path = package.manifest_path.as_std_path();
    toml::from_str(&text::read(path)?).map_err(Error::new).in_file(path)
}

fn test_target(package: &Package, manifest: &toml::Table, target: &Target) -> TestTarget {
    let kind =
        target.kind.first().map(ToString::to_string).filter(|it| ["test", "bin", "example", "bench"].contains(&&**it));
    let flag = kind.as_ref().map_or("--lib".into(), |kind| format!("--{kind}={}", target.name));
    let kind = RustTestBinaryKind::new(kind.unwrap_or("lib".into()));
    // Cargo's JSON does not say which targets have `harness = false`.
    let is_this = |entry: &&toml::Value| entry.get("name").and_then(toml::Value::as_str) == Some(&target.name);
    let entry =
        manifest.get(kind.as_str()).and_then(|it| it.as_array().map_or(Some(it), |all| all.iter().find(is_this)));
    TestTarget {
        id: RustBinaryId::from_parts(&package.name, &kind, &target.name).to_string(),
        flag,
        has_harness: entry.and_then(|entry| entry.get("harness")?.as_bool()).unwrap_or(true),
        is_always_tested: target.test && target.required_features.is_empty(),
    }
}

/// Whether `--doc` would also run the doctests of a library that has turned them off.
pub(super) fn has_doctests_off(metadata: &Metadata) -> bool {
    let is_library = |target: &Target| target.is_lib() || target.is_rlib() || target.is_proc_macro();
    metadata.packages.iter().flat_map(|package| &package.targets).any(|target| is_library(target) && !target.doctest)
}

/// How cargo starts each test program: with its arguments, and the variables of the package, of its build script and of
/// `[env]`.
pub(super) fn invocations(site: &Site, cargo_test: &Invocation, flags: &Flags) -> Result<HashMap<PathBuf, Invocation>> {
    let only_programs = Some("--tests").filter(|_| !flags.picks_targets);
    let spied = cargo_test.clone().args(only_programs).args(["--config", SPY, "--"]).args(&flags.harness).output();
    // cargo refuses two runners that are both under a `cfg`.
    let printed =
        spied.map_err(|error| if error.cause().contains("several matching") { own_runner() } else { error })?;
    let mut invocations = HashMap::new();
    for record in printed.split("\0\0") {
        let mut fields = record.trim_start_matches('\0').split('\0');
        let (Some(program), Some(folder)) = (fields.next(), fields.next()) else { continue };
        let mut start = site.command(program, folder);
        for (name, value) in fields.filter_map(|field| field.split_once('=')) {
            // Those of the instrumented build would reach any cargo that a test starts.
            let is_ours = cargo_test.env.iter().any(|(ours, _)| ours == name);
            if name.is_empty() {
                start = start.arg(value);
            } else if !is_ours {
                start = start.env(name, value);
            }
        }
        invocations.insert(program.into(), start);
    }
    Ok(invocations)
}

pub(super) fn own_runner() -> Error {
    Error::new("cargo starts the test programs through a runner of the project's own, so they cannot be measured")
        .cure("Use `kind = \"nextest\"` under [runner], which honours that runner.")
}
