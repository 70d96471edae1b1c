//! What the logs of debuggers and tracers share: calls by name, interleaved from several threads.

use hashbrown::HashMap;

use super::fields::name;
use super::sink::Sink;
use crate::model::{CallSequence, Kind};
use crate::{Error, Result};

struct Function {
    name: String,
    /// Empty where the log does not say.
    file: String,
    calls: u64,
}

#[derive(Default)]
pub(super) struct CallLog {
    functions: Vec<Function>,
    /// The functions of each name.
    indexes: HashMap<Vec<u8>, Vec<u32>>,
    strands: Vec<Vec<u32>>,
    threads: HashMap<Vec<u8>, usize>,
}

impl CallLog {
    pub(super) fn call(&mut self, thread: &[u8], function: &[u8], file: &[u8]) {
        let namesakes = self.indexes.entry_ref(function).or_default();
        let file = name(file);
        let known = namesakes.iter().copied().find(|&index| self.functions[index as usize].file == file);
        let index = known.unwrap_or_else(|| {
            namesakes.push(self.functions.len() as u32);
            self.functions.push(Function { name: name(function).into_owned(), file: file.into_owned(), calls: 0 });
            self.functions.len() as u32 - 1
        });
        self.functions[index as usize].calls += 1;
        let strand = *self.threads.entry_ref(thread).or_insert(self.strands.len());
        self.strands.resize_with(self.threads.len(), Vec::new);
        self.strands[strand].push(index);
    }

    /// The first thread, then the others in the order of their calls' names, which scheduling does not change.
    pub(super) fn sequence(&self) -> CallSequence {
        let names = |strand: usize| self.strands[strand].iter().map(|&index| &self.functions[index as usize].name);
        let mut order: Vec<usize> = (0..self.strands.len()).collect();
        order.get_mut(1..).unwrap_or_default().sort_by(|&a, &b| names(a).cmp(names(b)));
        CallSequence::from_names(order.into_iter().map(names))
    }

    pub(super) fn record(&self, sink: &mut Sink<'_, '_>, cure: &str) -> Result<()> {
        if self.functions.is_empty() {
            return Err(Error::new("this log shows no calls").cure(cure));
        }
        sink.calls = Some(self.sequence());
        if sink.functions_from_calls {
            sink.recorder.measure(Kind::Function);
            for Function { name, file, calls } in &self.functions {
                let id = if file.is_empty() { None } else { sink.file(file, None) };
                if id.is_some() || file.is_empty() {
                    sink.recorder.function(id, name, 0, *calls);
                }
            }
        }
        Ok(())
    }
}
