//! Which part of a suite a store holds.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::fact::Fact;

const MOST_SHARDS: u32 = 100_000;

/// Shard `number` of `count`, counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, derive_more::Display)]
#[display("{number}/{count}")]
pub struct Shard {
    pub number: u32,
    pub count: u32,
}

/// What a shard's store says of the whole that it is part of.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Part {
    pub shard: Shard,
    /// Identifies the whole list of tests.
    pub list: String,
    /// Identifies how that list was split.
    pub split: String,
}

impl Fact for Part {
    const KEY: &'static str = "shard";
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(k, n)| Some((k.trim().parse().ok()?, n.trim().parse().ok()?)));
        match numbers {
            Some((_, count)) if count > MOST_SHARDS => Err(format!("the limit is {MOST_SHARDS} shards")),
            Some((number, count)) if (1..=count).contains(&number) => Ok(Self { number, count }),
            _ => Err("write it as K/N with K from 1 to N, such as 2/8".into()),
        }
    }
}
