//! What `go env` says of the Go that a project uses.

use std::collections::BTreeSet;
use std::path::PathBuf;

use lazy_regex::regex_captures;

use crate::Result;
use crate::hashing::name_for;
use crate::site::Site;

pub(super) struct Toolchain {
    /// Its version after `go1.`.
    pub(super) minor: u32,
    /// `go test` puts this folder first on the PATH of a test.
    pub(super) programs: PathBuf,
    /// `GOFLAGS`, which `go env -w` may have set.
    pub(super) flags: String,
}

impl Toolchain {
    pub(super) fn of(site: &Site) -> Result<Self> {
        let said = site.command("go", "").args(["env", "GOVERSION", "GOROOT", "GOFLAGS"]).output()?;
        let mut values = said.lines();
        let [version, root, flags] = [(); 3].map(|()| values.next().unwrap_or_default());
        let minor = regex_captures!(r"go1\.(\d+)", version).and_then(|(_, minor)| minor.parse().ok());
        Ok(Self { minor: minor.unwrap_or(0), programs: PathBuf::from(root).join("bin"), flags: flags.into() })
    }
}

/// The version of Go, and the settings that `go env -w` keeps in a file.
pub(in crate::ecosystem::go) fn tools(site: &Site) -> Result<BTreeSet<String>> {
    let names = ["GOVERSION", "GOFLAGS", "GOEXPERIMENT", "CGO_ENABLED"];
    let said = site.command("go", "").without(names).arg("env").args(names).output()?;
    let mut values = said.lines();
    let version = format!("Go {}", values.next().unwrap_or_default());
    Ok([version, format!("Go's settings {}", name_for(&Vec::from_iter(values))?)].into())
}
