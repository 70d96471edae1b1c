//! LLVM's source-based coverage, read without its tools: a program's mapping once, and then each process's counters.
//!
//! LLVM's "Code Coverage Mapping Format" and "Instrumentation Profile Format" describe the two.

mod mapping;
mod profile;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

pub(crate) use self::mapping::linked_functions;
use self::mapping::{Function, Mapped};
use self::profile::Key;
use super::sink::Sink;
use crate::locking::lock;
use crate::model::{Flaw, Kind};
use crate::site::Stamp;

type Slot = Arc<OnceLock<Option<Mapping>>>;

/// The functions of a program, with their points in the catalogue.
struct Mapping {
    placed: HashMap<Key, Placed>,
    unmapped: HashSet<u64>,
}

struct Placed {
    function: Function,
    /// `None` for a function in a file that is not measured.
    point: Option<u32>,
    /// The point of each of its lines.
    lines: Vec<u32>,
}

/// The mappings that were read so far.
#[derive(Default)]
pub(super) struct Mappings(Mutex<HashMap<(PathBuf, Option<Stamp>), Slot>>);

impl Mappings {
    /// Adds the profiles that these programs wrote. `false`, with nothing added, if only LLVM's own tools can read them.
    pub(super) fn read(&self, profiles: &[PathBuf], programs: &[&Path], sink: &mut Sink<'_, '_>) -> bool {
        let slot = |path: &&Path| Arc::clone(lock(&self.0).entry((path.into(), Stamp::of(path))).or_default());
        let slots = Vec::from_iter(programs.iter().map(slot));
        let mappings = slots.iter().zip(programs).map(|(slot, path)| slot.get_or_init(|| place(path, sink)).as_ref());
        let Some(mappings) = mappings.collect::<Option<Vec<_>>>() else { return false };
        let mut counters = HashMap::new();
        for path in profiles {
            if std::fs::read(path).ok().and_then(|bytes| profile::add_counters(&bytes, &mut counters)).is_none() {
                return false;
            }
        }
        sink.recorder.measure(Kind::Function);
        sink.recorder.measure(Kind::Line);
        for (key, counters) in counters {
            let Some(placed) = mappings.iter().find_map(|mapping| mapping.placed.get(&key)) else {
                if !mappings.iter().any(|mapping| mapping.unmapped.contains(&key.0)) {
                    sink.doubt(Flaw::UnknownProgram.on_all());
                }
                continue;
            };
            let Some(point) = placed.point else { continue };
            let counts = placed.function.region_counts(&counters);
            sink.hit(Kind::Function, point, counts[0]);
            for ((_, regions), &point) in placed.function.lines.iter().zip(&placed.lines) {
                sink.hit(Kind::Line, point, regions.iter().map(|&region| counts[region]).max().unwrap_or(0));
            }
        }
        true
    }
}

/// Lists a program's points in the catalogue, whether or not a test runs them.
fn place(program: &Path, sink: &mut Sink<'_, '_>) -> Option<Mapping> {
    let Mapped { functions, unmapped } = mapping::read(program)?;
    let mut placed = HashMap::new();
    for (key, function) in functions {
        let mut entry = Placed { point: None, lines: Vec::new(), function };
        let Function { name, file, span, lines, .. } = &entry.function;
        if let Some(file) = sink.file(file, None) {
            let point = sink.recorder.intern(Kind::Function, Some(file), span.0, name);
            sink.context.catalogue.set_end_line(point, span.1);
            entry.point = Some(point);
            entry.lines =
                lines.iter().map(|(line, _)| sink.recorder.intern(Kind::Line, Some(file), *line, "")).collect();
        }
        placed.insert(key, entry);
    }
    Some(Mapping { placed, unmapped })
}
