//! Reading the coverage that other tools wrote.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;

use crate::config::Project;
use crate::model::{CallSequence, Kind, Observation, Recorder};
use crate::paths::SourcesConfig;
use crate::progress::Progress;
use crate::store::StoreWriter;
use crate::{Error, InFile, Result};

#[derive(Debug, Clone)]
pub struct ImportOptions {
    pub root: PathBuf,
    pub sources: SourcesConfig,
    /// Overrides recognition by content.
    pub format: Option<String>,
}

impl ImportOptions {
    pub fn new(project: &Project) -> Self {
        Self { root: project.root.clone(), sources: project.config.sources.clone(), format: None }
    }
}

/// Reads matrix folders into `writer`.
pub fn import(inputs: &[PathBuf], _: &ImportOptions, writer: &StoreWriter, _: &dyn Progress) -> Result<()> {
    let mut recorder = Recorder::new(writer.catalogue());
    for folder in inputs {
        for part in ["function", "line", "branch", "faults", "calls", "seconds"] {
            let (plain, packed) = (folder.join(format!("{part}.tsv")), folder.join(format!("{part}.tsv.gz")));
            let reader: Box<dyn std::io::Read> = match (std::fs::File::open(&plain), std::fs::File::open(packed)) {
                (Ok(file), _) => Box::new(file),
                (_, Ok(file)) => Box::new(flate2::read::MultiGzDecoder::new(file)),
                _ => continue,
            };
            for line in BufReader::new(reader).lines() {
                let line = line.in_file(&plain)?;
                let (name, ids) = line.split_once('\t').unwrap_or((&line, ""));
                let mut observation = Observation::named(name);
                match Kind::ALL.into_iter().find(|kind| part.starts_with(kind.name())) {
                    Some(kind) => {
                        recorder.measure(kind);
                        ids.split_ascii_whitespace().for_each(|id| recorder.named(kind, id));
                    }
                    None if part == "calls" => observation.calls = Some(CallSequence::from_names([ids.split(' ')])),
                    None => observation.seconds = Some(ids.parse().map_err(Error::new)?),
                }
                writer.add(Observation { profile: recorder.finish(), ..observation })?;
            }
        }
    }
    Ok(())
}
