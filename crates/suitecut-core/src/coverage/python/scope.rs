//! What the tracer writes.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

/// What a stretch of work did; `suitecut_tracer.py` explains the terms.
#[derive(Deserialize)]
pub(crate) struct Scope {
    pub(super) number: u32,
    pub(super) shared: bool,
    pub(super) files: BTreeMap<String, Trace>,
    pub(super) opened: Vec<PathBuf>,
    pub(super) uses: Vec<u32>,
    pub(super) lost: bool,
}

#[derive(Deserialize)]
pub(super) struct Trace {
    /// From a line, to a line, and how often.
    pub(super) steps: Vec<(u32, u32, u64)>,
    /// The first line of a function, and how often it was entered.
    pub(super) calls: Vec<(u32, u64)>,
}

/// A line of a subprocess's file.
#[derive(Deserialize)]
pub(super) struct SubprocessLine {
    pub(super) scope: Option<Scope>,
}
