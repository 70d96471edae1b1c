//! The slow twin of `mutate`: it edits the source, builds it again and runs the tests.

use serde_json::Value;

use crate::support::{Sandbox, names};

/// Shell commands. `test` runs the test `$TEST`, or all of them if that is empty.
pub(super) struct Twin<'a> {
    pub(super) build: &'a str,
    pub(super) test: &'a str,
}

pub(super) fn mutants(result: &Value) -> &[Value] {
    result["mutants"].as_array().unwrap()
}

/// The one mutant that makes this change.
#[track_caller]
pub(super) fn mutant<'a>(result: &'a Value, original: &str, replacement: &str) -> &'a Value {
    let is_meant = |mutant: &&Value| mutant["original"] == original && mutant["replacement"] == replacement;
    match mutants(result).iter().filter(is_meant).collect::<Vec<_>>()[..] {
        [only] => only,
        _ => panic!("not one mutant makes `{replacement}` of `{original}`: {result:#}"),
    }
}

impl Twin<'_> {
    /// Asserts that each verdict is the twin's.
    pub(super) fn check(&self, sandbox: &Sandbox, result: &Value) {
        for mutant in mutants(result) {
            let path = mutant["file"].as_str().unwrap();
            let source = sandbox.read(path);
            sandbox.write(path, edited(&source, mutant));
            let builds = sandbox.succeeds(self.build);
            // Processor time, unlike the clock, ends an endless loop at the same point on a busy machine.
            let passes = |test: &str| sandbox.succeeds(&format!("ulimit -t 1; TEST='{test}'; {}", self.test));
            let agrees = match mutant["status"].as_str().unwrap() {
                "invalid" => !builds,
                "killed" => builds && !passes(names(&mutant["killed_by"])[0]),
                "survived" | "not_covered" => builds && passes(""),
                _ => false,
            };
            sandbox.write(path, source);
            assert!(agrees, "the twin disagrees on {mutant:#}");
        }
    }
}

fn edited(source: &str, mutant: &Value) -> String {
    let offset = |line: &str, column: &str| {
        let lines_before = source.split_inclusive('\n').take(mutant[line].as_u64().unwrap() as usize - 1);
        lines_before.map(str::len).sum::<usize>() + mutant[column].as_u64().unwrap() as usize - 1
    };
    let range = offset("line", "column")..offset("end_line", "end_column");
    assert_eq!(mutant["original"], source[range.clone()]);
    let mut edited = source.to_owned();
    edited.replace_range(range, mutant["replacement"].as_str().unwrap());
    edited
}
