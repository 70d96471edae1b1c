//! Limits what a program and all that it starts can do, with Landlock. Reading is never limited.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use landlock::{
    ABI, Access, AccessFs, AccessNet, BitFlags, CompatLevel, Compatible, NetPort, PathBeneath, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, RulesetError, Scope,
};
use rustix::fs::{FileType, Mode, OFlags};

use super::ports::Ports;
use crate::{Error, Result};

/// The first version that also keeps a file from being emptied.
const FOR_FILES: ABI = ABI::V3;
const FOR_PORTS: ABI = ABI::V4;

/// They hold no data. Programs open some from within the C library, where the hook does not see it.
pub(crate) const DEVICES: [&str; 8] =
    ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx", "/dev/pts"];
pub(crate) const SHARED_MEMORY_FOLDER: &str = "/dev/shm";

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Confinement {
    /// Files, and folders with all below them. A link or a missing path among them allows nothing.
    pub(crate) writable: BTreeSet<PathBuf>,
    /// `None` leaves the network open.
    pub(crate) ports: Option<Ports>,
    /// Whether it may signal only itself and what it starts.
    pub(crate) limits_signals: bool,
}

/// Fails where the system cannot confine writes. `harm` says what could then happen.
pub(crate) fn require_confinement(harm: &str) -> Result<()> {
    if strict().handle_access(writing()).and_then(Ruleset::create).is_ok() {
        return Ok(());
    }
    Err(Error::new(format!("this system does not offer Landlock, so {harm}")).cure(
        "Use Linux 6.2 or later with Landlock enabled. Or pass --unconfined, in a container or on a machine that you \
         can throw away.",
    ))
}

/// What a system that confines writes still cannot prevent, if anything.
pub(crate) fn gaps_in_confinement() -> Option<&'static str> {
    if strict().handle_access(AccessNet::from_all(FOR_PORTS)).is_err() {
        Some("signalling other processes (which needs Linux 6.12) or reaching any port (6.7)")
    } else {
        strict().scope(Scope::Signal).is_err().then_some("signalling other processes (which needs Linux 6.12)")
    }
}

fn strict() -> Ruleset {
    Ruleset::default().set_compatibility(CompatLevel::HardRequirement)
}

fn writing() -> BitFlags<AccessFs> {
    AccessFs::from_write(FOR_FILES)
}

impl Confinement {
    /// Landlock binds a thread and its children for good, so a thread is made for this one start.
    pub(super) fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        let rules = self.rules().map_err(io::Error::other)?;
        let start = || rules.restrict_self().map_err(io::Error::other).and_then(|_| command.spawn());
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().spawn_scoped(scope, start)?;
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    fn rules(&self) -> Result<RulesetCreated, RulesetError> {
        let mut handled = strict().handle_access(writing())?.set_compatibility(CompatLevel::BestEffort);
        if self.ports.is_some() {
            handled = handled.handle_access(AccessNet::from_all(FOR_PORTS))?;
        }
        if self.limits_signals {
            handled = handled.scope(Scope::Signal)?;
        }
        let mut rules = handled.create()?;
        for rule in self.writable.iter().filter_map(|path| rule_for(path)) {
            rules = rules.add_rule(rule)?;
        }
        for port in self.ports.iter().flat_map(Ports::open_now) {
            rules = rules.add_rule(NetPort::new(port, AccessNet::from_all(FOR_PORTS)))?;
        }
        Ok(rules)
    }
}

fn rule_for(path: &Path) -> Option<PathBeneath<std::os::fd::OwnedFd>> {
    let file = rustix::fs::open(path, OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty()).ok()?;
    let rights = match FileType::from_raw_mode(rustix::fs::fstat(&file).ok()?.st_mode) {
        FileType::Symlink => return None,
        FileType::Directory => writing(),
        _ => writing() & AccessFs::from_file(FOR_FILES),
    };
    Some(PathBeneath::new(file, rights))
}
