//! What the unit tests share.

use proptest::test_runner::{Config, RngSeed};

/// Property tests that try the same cases on every run.
pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// GCC and clang, as far as they are installed. With `SUITECUT_REQUIRE_TOOLS` a missing one fails the test.
pub(crate) fn compilers() -> impl Iterator<Item = &'static str> {
    ["gcc", "clang"].into_iter().filter(|compiler| {
        let is_present = which::which(compiler).is_ok();
        assert!(is_present || std::env::var_os("SUITECUT_REQUIRE_TOOLS").is_none(), "this test needs {compiler}");
        if !is_present {
            eprintln!("skipped: this test needs {compiler}");
        }
        is_present
    })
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
