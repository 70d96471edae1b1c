//! The fuzzers' saved inputs are read or refused without a panic: as they are, cut short, and with a byte changed.

mod targets;

use std::{fs, panic};

use crate::support::fixture;

const VARIANTS: usize = 8;

fn replay(name: &str, target: fn(&[u8])) {
    let inputs: Vec<_> = fs::read_dir(fixture("fuzz").join(name)).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!inputs.is_empty());
    for input in inputs {
        let saved = fs::read(&input).unwrap();
        let mut random = fastrand::Rng::with_seed(1);
        let mut variants = vec![saved.clone(), saved[..random.usize(..saved.len())].to_vec()];
        for _ in 0..VARIANTS {
            let mut changed = saved.clone();
            changed[random.usize(..saved.len())] = saved[random.usize(..saved.len())];
            variants.push(changed);
        }
        for variant in variants {
            assert!(panic::catch_unwind(|| target(&variant)).is_ok(), "{input:?} as {}", variant.escape_ascii());
        }
    }
}

#[test]
fn coverage() {
    replay("coverage", targets::coverage);
}

#[test]
fn counters() {
    replay("counters", targets::counters);
}

#[test]
fn typed() {
    replay("typed", targets::typed);
}

#[test]
fn edit() {
    replay("edit", targets::edit);
}
