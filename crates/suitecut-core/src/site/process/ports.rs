//! The TCP ports that a confined program may listen on and connect to. Landlock knows no hosts, only their numbers.

use std::collections::BTreeSet;
use std::fs;
use std::ops::RangeInclusive;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// Asking for this port has the system choose a free one.
const ANY: u16 = 0;
/// The state of a listening socket in `/proc/net/tcp`.
const LISTENS: &str = "0A";

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Ports(BTreeSet<u16>);

impl Ports {
    /// What a program needs that has used these ports. One that the system chose for it will be another next time.
    pub(crate) fn for_user_of(mut used: BTreeSet<u16>) -> Self {
        if used.contains(&ANY) {
            let (range, taken) = (ephemeral(), listening());
            used.retain(|port| !range.contains(port) || taken.contains(port));
        }
        Self(used)
    }

    /// Lets it start a server on a port that the system chooses. Returns whether it could not before.
    pub(crate) fn allow_own_servers(&mut self) -> bool {
        self.0.insert(ANY)
    }

    /// Rules are made before the system chooses, so they cover all that it could: the ports on which nobody listens.
    pub(super) fn open_now(&self) -> Vec<u16> {
        let mut open = Vec::from_iter(self.0.iter().copied());
        if self.0.contains(&ANY) {
            let taken = listening();
            open.extend(ephemeral().filter(|port| !taken.contains(port)));
        }
        open
    }
}

fn ephemeral() -> RangeInclusive<u16> {
    let text = fs::read_to_string("/proc/sys/net/ipv4/ip_local_port_range").unwrap_or_default();
    let (low, high) = text.split_whitespace().flat_map(str::parse).collect_tuple().unwrap_or((32_768, 60_999));
    low..=high
}

fn listening() -> BTreeSet<u16> {
    let tables = ["/proc/net/tcp", "/proc/net/tcp6"].map(|path| fs::read_to_string(path).unwrap_or_default());
    let port = |row: &str| {
        let (_, local, _, state) = row.split_whitespace().next_tuple()?;
        u16::from_str_radix(local.rsplit(':').next()?, 16).ok().filter(|_| state == LISTENS)
    };
    tables.iter().flat_map(|table| table.lines()).filter_map(port).collect()
}
