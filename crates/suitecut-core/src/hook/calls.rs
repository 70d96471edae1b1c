//! Turns the hook's files of calls (`c/calls.c`) from addresses into symbols.

use std::collections::HashMap;
use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;

use super::fields::{Fields, read_at};
use super::module::{Function, Module};
use crate::model::{CALL_CAP, CallSequence, Strand, digest};

const HEADER_BYTES: usize = 24;
const HEAD_CALLS: usize = 65_536;
const FUNCTION_BYTES: usize = 16;
const MOST_FUNCTIONS: usize = 1 << 18;
/// The list of functions follows the head, and its first place is unused.
const FUNCTIONS_START: usize = HEADER_BYTES + 4 * HEAD_CALLS + FUNCTION_BYTES;

const _: () = assert!(CALL_CAP <= HEAD_CALLS);

/// The file of one thread's calls.
pub(super) struct StrandFile {
    pub(super) path: PathBuf,
    pub(super) image: usize,
    /// Counted from the process's main thread, and so in order of creation.
    pub(super) thread: u32,
    pub(super) code: Vec<Code>,
}

/// A module, and where it lay in memory.
pub(super) struct Code {
    pub(super) path: PathBuf,
    pub(super) module: Option<Arc<Module>>,
    pub(super) base: u64,
}

/// `None` if a file of calls, or a program that it refers to, cannot be read.
pub(super) fn read(files: &[&StrandFile]) -> Option<CallSequence> {
    let mut sequence = CallSequence::default();
    let mut places = HashMap::new();
    for file in files {
        let (mut strand, functions) = file.read()?;
        // Functions are numbered as they first occur, so those of the head come first.
        let named = functions.into_iter().take(strand.head.iter().max().map_or(0, |&last| last as usize));
        let place_of = |function: Function| {
            *places.entry(function.name).or_insert_with_key(|name| {
                sequence.symbols.push(name.clone());
                sequence.symbols.len() as u32 - 1
            })
        };
        let places: Vec<u32> = named.map(place_of).collect();
        for call in &mut strand.head {
            *call = *places.get(call.checked_sub(1)? as usize)?;
        }
        sequence.strands.push(strand);
    }
    Some(sequence)
}

impl StrandFile {
    /// The strand, with a head that counts the functions from 1, and those functions.
    fn read(&self) -> Option<(Strand, Vec<Function>)> {
        let file = File::open(&self.path).ok()?;
        let header = read_at(&file, 0, HEADER_BYTES).ok()?;
        let mut header = Fields(&header);
        let length = header.u64()?;
        let hash = header.u64()?;
        let count = header.u32()? as usize;
        let head = read_at(&file, HEADER_BYTES, 4 * length.min(CALL_CAP as u64) as usize).ok()?;
        let head = head.as_chunks().0.iter().map(|&call| u32::from_ne_bytes(call)).collect();
        let entries = read_at(&file, FUNCTIONS_START, FUNCTION_BYTES * count.min(MOST_FUNCTIONS)).ok()?;
        let functions: Vec<_> =
            entries.chunks(FUNCTION_BYTES).map(|entry| self.function(entry)).collect::<Option<_>>()?;
        let mut identity = hash.to_le_bytes().to_vec();
        for Function { name, unit } in &functions {
            [name.as_bytes(), b"\0", unit.as_bytes(), b"\0"].iter().for_each(|part| identity.extend_from_slice(part));
        }
        Some((Strand { length, digest: digest(&identity), head }, functions))
    }

    fn function(&self, entry: &[u8]) -> Option<Function> {
        let mut entry = Fields(entry);
        let address = entry.u64()?;
        let _next = entry.u32()?;
        let module = entry.u32()?;
        let code = self.code.get(module.checked_sub(1)? as usize)?;
        Some(code.module.as_ref()?.function(&code.path, address.wrapping_sub(code.base)))
    }
}
