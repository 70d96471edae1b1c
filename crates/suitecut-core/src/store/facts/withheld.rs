//! The sources whose text a store must not hold.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::fact::Fact;

/// Their paths. The store has only their digests, because git ignores them or because a build put a secret into them.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Withheld(pub(crate) BTreeSet<String>);

impl Fact for Withheld {
    const KEY: &'static str = "withheld";
}
