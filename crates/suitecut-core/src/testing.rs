//! What the unit tests share.

use proptest::test_runner::{Config, RngSeed};

/// Property tests that try the same cases on every run.
pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Writes a source, and compiles it into an object beside it as our own builds do.
pub(crate) fn object_of(compiler: &str, source: &std::path::Path, text: &str) -> Vec<u8> {
    let object = source.with_extension("o");
    std::fs::write(source, text).unwrap();
    let flags = ["-c", "-w", "-O0", "-fPIC", "--coverage", "-ffunction-sections", "-fdata-sections", "-Wa,-L", "-o"];
    let compiled = std::process::Command::new(compiler).arg(source).args(flags).arg(&object).status().unwrap();
    assert!(compiled.success(), "{compiler} rejects:\n{text}");
    std::fs::read(object).unwrap()
}
