//! What makes a type a fact of a store.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::paths::Elsewhere;

/// A store has at most one value of each such type.
pub trait Fact: Serialize + DeserializeOwned {
    /// Its key in the store, which is part of the format.
    const KEY: &'static str;
}

impl Fact for Elsewhere {
    const KEY: &'static str = "elsewhere";
}
