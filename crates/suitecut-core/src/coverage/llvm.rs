//! Coverage of Rust code: a build with `-C instrument-coverage`, and the LLVM tools that read its profiles.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::recording::Recording;
use super::source::CoverageSource;
use crate::model::{Doubt, Outcome};
use crate::process::{Invocation, write_if_changed};
use crate::{Error, InFile, Result, formats};

pub(crate) const PROFILE_FILE: &str = "LLVM_PROFILE_FILE";
/// In a test's folder, the one that takes its raw profiles.
const PROFILES: &str = "profiles";

/// Unlike RUSTFLAGS, a wrapper leaves the project's own flags in force and its dependencies as they are.
const WRAPPER: &str = r#"#!/bin/sh
# Instruments the crates of one project. Code that runs in the compiler is left out, since no test would show it.
case "$CARGO_CRATE_NAME $* " in
build_script_* | *" --extern proc_macro "*) ;;
*) case "$CARGO_MANIFEST_DIR/" in "$SUITECUT_ROOT"/*) set -- "$@" -C instrument-coverage ;; esac ;;
esac
exec ${SUITECUT_WRAPPER:+"$SUITECUT_WRAPPER"} "$@"
"#;

/// Makes a cargo command build with coverage, in a target folder of its own.
pub(crate) fn instrument(cargo: Invocation, root: &Path, target: &Path) -> Result<Invocation> {
    let wrapper = target.join("rustc-wrapper");
    write_if_changed(&wrapper, WRAPPER)?;
    std::fs::set_permissions(&wrapper, PermissionsExt::from_mode(0o755)).in_file(&wrapper)?;
    let own_wrapper = std::env::var_os("RUSTC_WRAPPER").unwrap_or_default();
    let cargo = cargo.env("CARGO_TARGET_DIR", target).env("RUSTC_WRAPPER", wrapper).env(PROFILE_FILE, "/dev/null");
    Ok(cargo.env("SUITECUT_ROOT", root).env("SUITECUT_WRAPPER", own_wrapper))
}

pub(crate) struct Tools {
    profdata: PathBuf,
    cov: PathBuf,
}

impl Tools {
    /// The tools of the LLVM that rustc has in this folder. Those of another version refuse its profiles.
    pub(crate) fn find(folder: &Path) -> Result<Self> {
        let libraries = Invocation::new("rustc", folder).args(["--print", "target-libdir"]).output()?;
        let toolchain = Path::new(libraries.trim_end()).with_file_name("bin");
        let wanted = version_of_rustc(folder);
        let find = |tool: &str, variable: &str| {
            let candidates = [toolchain.join(tool), format!("{tool}-{wanted}").into(), tool.into()];
            let fits = |path: &PathBuf| {
                let version = Invocation::new(path, folder).arg("--version").output();
                version.is_ok_and(|text| major_version(&text).as_ref() == Some(&wanted))
            };
            std::env::var_os(variable).map(PathBuf::from).or_else(|| candidates.into_iter().find(fits)).ok_or_else(
                || {
                    Error::new(format!("there is no `{tool}` of LLVM {wanted}, the version that rustc uses"))
                        .cure(format!("Run `{}`.", Self::installation(folder)))
                },
            )
        };
        Ok(Self { profdata: find("llvm-profdata", "LLVM_PROFDATA")?, cov: find("llvm-cov", "LLVM_COV")? })
    }

    /// The shell command that installs them.
    pub(crate) fn installation(folder: &Path) -> String {
        format!("rustup component add llvm-tools || sudo apt-get install llvm-{}", version_of_rustc(folder))
    }
}

/// The raw profiles of programs that carry LLVM's source-based coverage.
pub(crate) struct LlvmProfiles<'a> {
    pub(crate) tools: &'a Tools,
    /// The programs that the test may run.
    pub(crate) programs: Vec<&'a Path>,
}

impl CoverageSource for LlvmProfiles<'_> {
    fn attach(&self, program: Invocation, folder: &Path) -> Result<Invocation> {
        let profiles = folder.join(PROFILES);
        std::fs::create_dir_all(&profiles).in_file(&profiles)?;
        Ok(program.env(PROFILE_FILE, profiles.join("%p.profraw")))
    }

    fn read(&mut self, folder: &Path, _: Outcome, recording: &mut Recording<'_>) -> Result<Vec<Doubt>> {
        let folder = &folder.join(PROFILES);
        let files = std::fs::read_dir(folder).in_file(folder)?.flatten().map(|file| file.path());
        // Each process makes its file when it starts, and fills it when it exits.
        let (filled, empty): (Vec<_>, Vec<_>) = files.partition(|path| path.metadata().is_ok_and(|it| it.len() > 0));
        let mut doubts = Vec::new();
        if !empty.is_empty() {
            doubts.push(Doubt::on_all("a process ended without writing its coverage"));
        }
        if filled.is_empty() {
            return Ok(doubts);
        }
        let [merged, exported] = ["profdata", "json"].map(|suffix| folder.with_extension(suffix));
        let merge = Invocation::new(&self.tools.profdata, folder).args(["merge", "--sparse", "--num-threads=1", "-o"]);
        if merge.arg(&merged).args(filled).run()?.exit.code() != Some(0) {
            return Ok(vec![Doubt::on_all("its coverage is damaged")]);
        }
        let export = Invocation::new(&self.tools.cov, folder).args(["export", "--skip-expansions", "--num-threads=1"]);
        let objects = self.programs.iter().flat_map(|program| [Path::new("--object"), program]);
        let json = export.arg("--instr-profile").arg(&merged).args(objects).output()?;
        std::fs::write(&exported, json).in_file(&exported)?;
        doubts.extend(recording.readers().read(&formats::LLVM_JSON, &exported, &mut recording.recorder)?);
        Ok(doubts)
    }
}

fn version_of_rustc(folder: &Path) -> String {
    let said = Invocation::new("rustc", folder).arg("-vV").output();
    said.ok().and_then(|text| major_version(&text)).unwrap_or_default()
}

/// Reads `LLVM version: 22.1.2` and `Debian LLVM version 22.1.0`.
fn major_version(text: &str) -> Option<String> {
    let (_, version) = text.split_once("LLVM version")?;
    Some(version.trim_start_matches([':', ' ']).split_once('.')?.0.to_owned())
}
