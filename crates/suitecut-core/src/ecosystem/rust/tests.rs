//! Rust.

use crate::ecosystem::edit_table::{ALL, Measured};

const LIB: &str = "
const TAX: u32 = 20;
const PAGE: u32 = page();

const fn page() -> u32 {        @
    10                          @
}

fn gross(net: u32) -> u32 {     @ free paid
    match net {                 @ free paid
        0 => 0,                 @ free
        _ => net + TAX,         @ paid
    }
}

fn pages(count: u32) -> u32 {   @ pages
    count / PAGE                @ pages
}";

#[test]
fn without_a_build_only_edits_inside_functions_select_few_tests() {
    Measured::new(&[("lib.rs", LIB), ("Cargo.toml", "[package]\nedition = '2021'")]).check(&[
        ("lib.rs", "net + TAX", "net - TAX", "free paid"),
        ("lib.rs", "0 => 0", "1 => 0", "free paid"),
        ("lib.rs", "fn pages", "/// Whole pages.\nfn pages", ""),
        ("lib.rs", "= 20", "= 21", ALL),
        ("lib.rs", "    10", "    11", ALL),
        ("lib.rs", "fn pages", "#[ctor]\nfn start() {}\nfn pages", ALL),
        (".github/workflows/ci.yml", "", "on: push", ""),
        ("requirements.txt", "", "sphinx", ""),
        ("Cargo.toml", "[package]", "# The shop.\n[package]", ""),
        ("Cargo.toml", "2021", "2024", ALL),
        (".cargo/config.toml", "", "[env]", ALL),
    ]);
}
