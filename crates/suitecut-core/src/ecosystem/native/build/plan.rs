//! What a store keeps of a build, so that single sources can be compiled again without it.
//!
//! Commands and generated files can hold secrets. The value of each variable and option, and the text of each ignored file
//! that the build read, is replaced by a marker. A job that has the same values puts them back, and any other must build.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use lazy_regex::regex_captures;
use serde::{Deserialize, Serialize};

use super::layout::Layout;
use super::record::Record;
use super::workspace::{Built, Workspace};
use crate::hashing::{digest, hex, name_for};
use crate::paths::WORK_FOLDER;
use crate::site::Inventory;
use crate::store::facts::{Fact, pack, unpack};
use crate::store::ignored::Ignored;
use crate::store::secrets::Secrets;
use crate::surroundings::Outside;
use crate::text::text_of;
use crate::{Error, Result};

/// A build that generates more text than this is made again, and not kept.
const MOST_GENERATED_BYTES: u64 = 64 << 20;

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredPlan {
    /// A packed [`Conditions`].
    conditions: String,
    /// A [`Plan`] as JSON with markers, packed.
    concealed: String,
    /// Of that JSON without markers.
    digest: String,
}

impl Fact for StoredPlan {
    const KEY: &'static str = "build plan";
}

/// What the build was made from.
#[derive(Serialize, Deserialize)]
pub(super) struct Conditions {
    pub(super) inventory: Inventory,
    pub(super) options: Options,
    pub(super) outside: Vec<Outside>,
    /// The ignored files that it read.
    private: Vec<String>,
    pub(super) costs: Costs,
}

/// Of the whole build, in seconds.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Costs {
    /// When every object is in the cache.
    pub(crate) warm: f64,
    pub(crate) cold: f64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Plan {
    pub(crate) record: Record,
    /// By stored path, the text of each input of a compile that the build made.
    pub(crate) generated: BTreeMap<String, String>,
}

impl StoredPlan {
    /// `None` for a build that could not be watched, or whose generated inputs are no texts.
    pub(crate) fn of(built: &Built, workspace: &Workspace) -> Result<Option<Self>> {
        let Built { layout, record, .. } = built;
        let (Some(reads), Some(generated)) = (&record.reads, generated(built)) else { return Ok(None) };
        let ignored = Ignored::at(&layout.root);
        let options = workspace.plain_options(layout)?;
        let linking: f64 = record.links.iter().map(|link| link.seconds).sum();
        let warm =
            record.seconds_to_configure + linking + record.compiles.iter().map(|it| it.cost.checking).sum::<f64>();
        let conditions = Conditions {
            inventory: built.inventory.clone(),
            options: Options::of(&options, layout)?,
            outside: built.outside.portable(record, &workspace.job()),
            private: reads.read.iter().filter(|path| ignored.is_private(path)).cloned().collect(),
            costs: Costs { warm, cold: warm + record.compiles.iter().map(|it| it.cost.compiling).sum::<f64>() },
        };
        let mut plan = Plan { record: record.clone(), generated };
        plan.record.compiles.iter_mut().for_each(|compile| compile.object.clear());
        let json = serde_json::to_string(&plan).map_err(Error::wrap)?;
        let concealed = pack(&conditions.secrets(&options, layout).conceal(&json))?;
        Ok(Some(Self { conditions: pack(&conditions)?, concealed, digest: hex(digest(json.as_bytes())) }))
    }

    pub(super) fn conditions(&self) -> Result<Conditions> {
        unpack(&self.conditions)
    }

    /// `None` if this job does not know all that was concealed.
    pub(super) fn reveal(&self, conditions: &Conditions, options: &[String], layout: &Layout) -> Result<Option<Plan>> {
        let json = conditions.secrets(options, layout).reveal(&unpack::<String>(&self.concealed)?);
        Ok(serde_json::from_str(&json).ok().filter(|_| hex(digest(json.as_bytes())) == self.digest))
    }
}

impl Conditions {
    fn secrets(&self, options: &[String], layout: &Layout) -> Secrets {
        let settings = options.iter().filter_map(|option| setting(option));
        let mut secrets = Secrets::telling(settings.map(|(name, value)| (name.into(), value.into())));
        self.private.iter().for_each(|path| secrets.add_file(&text_of(layout.root.join(path))));
        secrets
    }
}

/// The name and the digest of each option, in their order. They are the same for any checkout and any workspace in it.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Options(Vec<(String, String)>);

impl Options {
    pub(super) fn of(options: &[String], layout: &Layout) -> Result<Self> {
        let known = |option: &String| {
            let portable = layout.portable(&option.replace(&*layout.home.to_string_lossy(), "$HOME"));
            Ok((setting(option).map_or("", |it| it.0).to_owned(), name_for(&portable)?))
        };
        options.iter().map(known).collect::<Result<_>>().map(Self)
    }

    /// The name of one that the two do not share.
    pub(super) fn differing<'a>(&'a self, other: &'a Self) -> Option<&'a str> {
        let mut all = self.0.iter().chain(&other.0).filter(|(name, _)| !name.is_empty());
        all.find(|it| !self.0.contains(it) || !other.0.contains(it)).map(|(name, _)| &**name)
    }
}

fn setting(option: &str) -> Option<(&str, &str)> {
    regex_captures!(r"(?s)^(?:-D|--)?([\w-]+)(?::\w+)?=(.*)", option).map(|(_, name, value)| (name, value))
}

fn generated(Built { layout, record, .. }: &Built) -> Option<BTreeMap<String, String>> {
    let inputs = record.compiles.iter().flat_map(|compile| compile.inputs.keys());
    let paths: BTreeSet<&String> = inputs.filter(|path| path.starts_with(WORK_FOLDER)).collect();
    let size = paths.iter().map(|path| Some(layout.on_disk(path).metadata().ok()?.len())).sum::<Option<u64>>();
    size.filter(|&size| size <= MOST_GENERATED_BYTES)?;
    let text = |path: &String| Some((path.clone(), layout.portable(&fs::read_to_string(layout.on_disk(path)).ok()?)));
    paths.into_iter().map(text).collect()
}
