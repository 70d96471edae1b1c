//! Finds the LLVM tools that read the profiles of one compiler. Those of another version refuse them.

use std::path::{Path, PathBuf};

use crate::site::Invocation;
use crate::{Error, Result};

pub(crate) struct Tools {
    pub(super) profdata: PathBuf,
    pub(super) cov: PathBuf,
}

impl Tools {
    /// The tools of the LLVM that rustc has in this folder.
    pub(crate) fn find(folder: &Path) -> Result<Self> {
        let libraries = Invocation::new("rustc", folder).args(["--print", "target-libdir"]).output()?;
        let toolchain = Path::new(libraries.trim_end()).with_file_name("bin");
        let version = version_of_rustc(folder);
        let installation = format!("rustup component add llvm-tools || sudo apt-get install llvm-{version}");
        Self::of_version(&version, &toolchain, "rustc", folder)
            .map_err(|error| error.cure(format!("Run `{installation}`.")))
    }

    pub(super) fn of_clang(version: u32, folder: &Path) -> Result<Self> {
        let clang = which::which("clang").ok().and_then(|clang| clang.canonicalize().ok()).unwrap_or_default();
        Self::of_version(&version.to_string(), clang.parent().unwrap_or(folder), "clang", folder)
            .map_err(|error| error.cure(format!("Run `sudo apt-get install llvm-{version}`.")))
    }

    /// `toolchain` is the folder of the compiler's own tools.
    fn of_version(wanted: &str, toolchain: &Path, compiler: &str, folder: &Path) -> Result<Self> {
        let fits = |cov: &PathBuf| {
            let version = Invocation::new(cov, folder).arg("--version").output();
            version.is_ok_and(|text| major_version(&text).as_deref() == Some(wanted))
        };
        let named = |tool: &str| [toolchain.join(tool), format!("{tool}-{wanted}").into(), tool.into()];
        // Older releases of llvm-profdata do not tell their version, so the one that goes with llvm-cov is taken.
        let found = named("llvm-cov").into_iter().zip(named("llvm-profdata")).find(|(cov, _)| fits(cov));
        let (cov, profdata) = found.filter(|(_, profdata)| which::which(profdata).is_ok()).unzip();
        let choose = |variable: &str, tool: &str, found: Option<PathBuf>| {
            std::env::var_os(variable).map(PathBuf::from).or(found).ok_or_else(|| {
                Error::new(format!("there is no `{tool}` of LLVM {wanted}, the version that {compiler} uses"))
            })
        };
        Ok(Self {
            profdata: choose("LLVM_PROFDATA", "llvm-profdata", profdata)?,
            cov: choose("LLVM_COV", "llvm-cov", cov)?,
        })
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
