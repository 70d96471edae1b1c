//! LLVM's source-based coverage: of Rust with `-C instrument-coverage`, and of clang with `-fprofile-instr-generate`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::llvm_tools::Tools;
use super::recording::Recording;
use crate::hook::Compiler;
use crate::model::{Doubt, Flaw};
use crate::site::Invocation;
use crate::{Error, InFile, Result, formats};

pub(crate) const PROFILE_FILE: &str = "LLVM_PROFILE_FILE";
/// In a test's folder, the one that takes its raw profiles.
pub(crate) const PROFILES: &str = "profiles";

/// Any test may start a program with source-based coverage.
pub(super) fn attach_profiles(program: Invocation, folder: &Path) -> Invocation {
    if program.env.iter().any(|(name, _)| name == PROFILE_FILE) {
        return program;
    }
    // `profile_file` in the hook's `variables.c` has the same pattern.
    program.env(PROFILE_FILE, folder.join(PROFILES).join("%p.profraw"))
}

/// Reads the profiles that no source of the runner has taken. The hook tells which programs wrote them.
pub(super) fn read_other_profiles(folder: &Path, recording: &mut Recording<'_>) -> Result<Vec<Doubt>> {
    let folder = folder.join(PROFILES);
    if !folder.exists() {
        return Ok(Vec::new());
    }
    let programs = watched_programs(recording);
    match programs.values().next() {
        Some(&compiler) => read_profiles(&folder, compiler, &programs.into_keys().collect(), recording),
        None => Ok(vec![Flaw::UnknownProgram.on_all()]),
    }
}

/// The programs and libraries with source-based coverage that the test was seen to run.
pub(crate) fn watched_programs(recording: &Recording<'_>) -> BTreeMap<PathBuf, Compiler> {
    let modules = recording.journal.iter().flat_map(|journal| journal.modules());
    modules.filter(|(_, module)| module.writes_profile).map(|(path, module)| (path.into(), module.compiler)).collect()
}

/// Adds the profiles in `folder`, and removes it. We read what rustc usually writes, and leave the rest to LLVM's tools.
pub(crate) fn read_profiles(
    folder: &Path,
    compiler: Compiler,
    programs: &BTreeSet<PathBuf>,
    recording: &mut Recording<'_>,
) -> Result<Vec<Doubt>> {
    let files = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|file| file.path());
    // The first process makes its file when it starts, and fills it when it exits.
    let (filled, empty): (Vec<_>, Vec<_>) = files.partition(|path| path.metadata().is_ok_and(|it| it.len() > 0));
    let mut doubts = Vec::new();
    if !empty.is_empty() {
        doubts.push(Flaw::CountersUnwritten.on_all());
    }
    let paths = Vec::from_iter(programs.iter().map(PathBuf::as_path));
    let is_simple = compiler == Compiler::Rust && std::env::var_os("LLVM_COV").is_none();
    if let Some(found) =
        is_simple.then(|| recording.readers().raw_profiles(&filled, &paths, &mut recording.recorder)).flatten()
    {
        doubts.extend(found);
    } else if !filled.is_empty() {
        let instruments = recording.instruments;
        let tools = instruments.llvm_tools.get_or_init(|| match compiler {
            Compiler::Clang(version) => Tools::of_clang(version, instruments.root()),
            _ => Tools::find(instruments.root()),
        });
        let tools = tools.as_ref().map_err(Error::clone)?;
        let [merged, exported] = ["profdata", "json"].map(|suffix| folder.with_extension(suffix));
        let merge = Invocation::new(&tools.profdata, folder).args(["merge", "--sparse", "--num-threads=1", "-o"]);
        if merge.arg(&merged).args(filled).run()?.exit.code() == Some(0) {
            let export = Invocation::new(&tools.cov, folder).args(["export", "--skip-expansions", "--num-threads=1"]);
            // Older releases want the first program without a flag.
            let objects = programs.iter().flat_map(|program| [Path::new("--object"), program]).skip(1);
            let json = export.arg("--instr-profile").arg(&merged).args(objects).output()?;
            std::fs::write(&exported, json).in_file(&exported)?;
            doubts.extend(recording.readers().read(&formats::LLVM_JSON, &exported, &mut recording.recorder)?);
        } else {
            doubts.push(Flaw::CountersDamaged.on_all());
        }
    }
    let _ = std::fs::remove_dir_all(folder);
    Ok(doubts)
}
