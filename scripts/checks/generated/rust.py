"""Rust projects: one library with its unit tests, run by cargo."""

from collections.abc import Sequence

from .language import PARTS, Language, Unit
from .template import Template

SOURCE = "src/part¶.rs"
COMMON = "src/common.rs"

FEATURES = {
    "branches": {
        SOURCE: """
pub fn f§(x: i64) -> i64 {
    let mut y = ¤(x)«!;¦»
«¦    y += 1;
¦    let x = 9 - x;
»    if x «<¦<=¦>» «#» {
        y «+¦-¦*»= «#»;
    } else if x % 2 == 0 {
«¦        return 0;
»    }
    y
}
"""
    },
    "match": {
        SOURCE: """
pub fn f§(x: i64) -> i64 {
    match x {
        «0¦0..=2¦1 | 5» => «#»,
«¦        6 | 7 => 60,
»        n if n % «2¦3» == 0 => {
            n * «#»
        }
        _ => ¤(x),
    }
}
"""
    },
    "constant": {
        COMMON: "pub const LIMIT§: i64 = «#»;\npub static TABLE§: [i64; 2] = [LIMIT§ «+¦*» 3, «#»];\n",
        SOURCE: """
const fn square§(n: i64) -> i64 {
    n «*¦+» n + 1
}
const FOLDED§: i64 = square§(«3¦4¦5»);
pub fn f§(x: i64) -> i64 {
    if x < 4 {
        return TABLE§[x as usize % 2];
    }
    if x < 8 { FOLDED§ } else { square§(x) }
}
""",
    },
    "macro": {
        COMMON: """macro_rules! grow§ {
«¦    (7) => { 700 };
»    ($n:expr) => { $n «+¦*» «#» };
}
macro_rules! define§ {
    ($name:ident, $n:expr) => {
        fn $name() -> i64 { $n «+¦-» 1 }
    };
}
""",
        SOURCE: """
define§!(low§, «#»);
pub fn f§(x: i64) -> i64 {
    if x < 3 {
        return low§();
    }
    if x < 6 { grow§!(7) } else { grow§!(x) }
}
""",
    },
    "trait": {
        COMMON: """pub trait Cost§ {
    const BASE: i64 = «#»;
    fn cost(&self) -> i64 {
        Self::BASE + «#»
    }
}
""",
        SOURCE: """
struct Plain§;
struct Fancy§;
impl Cost§ for Plain§ {}
impl Cost§ for Fancy§ {
«¦    const BASE: i64 = 30;
¦    fn cost(&self) -> i64 { 40 }
»}
«¦impl Plain§ {
    fn cost(&self) -> i64 { 50 }
}
»pub fn f§(x: i64) -> i64 {
    if x < 5 { Plain§.cost() } else { Fancy§.cost() }
}
""",
    },
    "generic and dynamic": {
        SOURCE: """
trait Weigh§ {
    fn weigh(&self) -> i64;
}
impl Weigh§ for i32 {
    fn weigh(&self) -> i64 { «#» }
}
impl Weigh§ for u8 {
    fn weigh(&self) -> i64 { «#»0 }
}
type Load§ = «i32¦u8»;
fn twice§<T: Weigh§ + Default>() -> i64 {
    T::default().weigh() * «#»
}
pub fn f§(x: i64) -> i64 {
    let boxed: Box<dyn Weigh§> = Box::new(1«i32¦u8»);
    if x < 5 { boxed.weigh() } else { twice§::<Load§>() }
}
"""
    },
    "drop": {
        SOURCE: """
struct Guard§<'a>(&'a std::cell::Cell<i64>);
«¦impl Drop for Guard§<'_> {
    fn drop(&mut self) { self.0.set(self.0.get() * 2) }
}
»pub fn f§(x: i64) -> i64 {
    let count = std::cell::Cell::new(«#»);
    if x > 3 {
        let «_guard¦_» = Guard§(&count);
        count.set(count.get() + «#»);
    }
    count.get()
}
"""
    },
    "derive and enumeration": {
        COMMON: """#[derive(Default, PartialEq, PartialOrd, Clone, Copy)]
pub enum Mode§ {
«¦    Off,
»    «#[default] Slow, Fast¦Slow, #[default] Fast¦Fast, #[default] Slow»,
}
«¦#[repr(align(16))]
»pub struct Pair§(pub «u8¦u32», pub u8);
""",
        SOURCE: """
pub fn f§(x: i64) -> i64 {
    if x < 3 {
        return std::mem::size_of::<Pair§>() as i64;
    }
    if x < 7 { Mode§::default() as i64 } else { (Mode§::Slow < Mode§::Fast) as i64 }
}
""",
    },
    "closure and iterator": {
        SOURCE: """
pub fn f§(x: i64) -> i64 {
    let offset = «#»;
    let shift = |n: i64| {
        n «+¦*» offset
    };
    (0..x)
        .filter(|n| n % «#» != 0)
«¦        .skip(1)
»        .map(shift)
        .sum::<i64>()
        + ¤(x)
}
"""
    },
    "lazy static": {
        SOURCE: """
fn slow§() -> i64 {
    «#»
}
static KNOWN§: std::sync::OnceLock<i64> = std::sync::OnceLock::new();
thread_local!(static LOCAL§: i64 = «#»);
pub fn f§(x: i64) -> i64 {
    if x > 6 {
        return LOCAL§.with(|local| *local);
    }
    x + KNOWN§.get_or_init(|| slow§() + «#»)
}
"""
    },
    "panic": {
        SOURCE: """
fn need§(fine: bool, code: i64) {
    if !fine {
        std::panic::resume_unwind(Box::new(code));
    }
}
fn scan§(x: i64) -> i64 {
    for i in x..7 {
        let code = «#»;
        need§(i > 3, code);
        if i == 9 {
            return 1;
        }
    }
    «#»0
}
pub fn f§(x: i64) -> i64 {
    std::panic::catch_unwind(|| scan§(x)).unwrap_or_else(|code| *code.downcast().unwrap())
}
"""
    },
    "question mark and conversion": {
        SOURCE: """
struct Fault§(i64);
impl From<i64> for Fault§ {
    fn from(code: i64) -> Self { Self(code + «#») }
}
fn check§(x: i64) -> Result<i64, Fault§> {
    let value = if x > «#» { Ok(x) } else { Err(x) }?;
    Ok(value * «#»)
}
pub fn f§(x: i64) -> i64 {
    check§(x).unwrap_or_else(|fault| fault.0)
}
"""
    },
    "import": {
        SOURCE: """
mod old§ { pub fn rate() -> i64 { «#» } }
mod new§ { pub fn rate() -> i64 { «#»0 } }
mod shop§ {
    use super::«old§¦new§»::*;
«¦    fn rate() -> i64 { 500 }
»    pub fn price(x: i64) -> i64 { x + rate() }
}
pub fn f§(x: i64) -> i64 {
    if x < 3 { old§::rate() + new§::rate() } else { shop§::price(x) }
}
"""
    },
    "conditional compilation": {
        SOURCE: """
pub fn f§(x: i64) -> i64 {
    #[cfg(«feature = "fast"¦unix¦windows»)]
    if x > 5 {
        return «#»;
    }
    if cfg!(feature = "fast") { x * 2 } else { x * «3¦4» }
}
"""
    },
    "included file": {
        "data/text§.txt": "«short¦rather long»\n",
        "src/value§.in": "«#» + «#»\n",
        SOURCE: """
pub fn f§(x: i64) -> i64 {
    if x < 5 { include_str!("../data/text§.txt").len() as i64 } else { include!("value§.in") }
}
""",
    },
    "data file": {
        "data/number§.txt": "«#»\n",
        "data/flag§": "«∅¦on»\n",
        "cases§/a.in": "a\n",
        "cases§/b.in": "«∅¦b»\n",
        SOURCE: """
pub fn f§(x: i64) -> i64 {
    match x {
        0..=3 => std::fs::read("data/number§.txt").unwrap()[0] as i64,
        4..=6 => std::path::Path::new("data/flag§").exists() as i64,
        _ => std::fs::read_dir("cases§").unwrap().count() as i64,
    }
}
""",
    },
    "subprocess": {
        "tools/offset§.sh": "exit «#»\n",
        SOURCE: """
pub fn f§(x: i64) -> i64 {
    let status = std::process::Command::new("/bin/sh").arg("tools/offset§.sh")«¦.env_clear()».status();
    x + status.unwrap().code().unwrap() as i64
}
""",
    },
    "build script": {
        "build.rs": """#[path = "src/sizes§.rs"]
mod sizes;
fn main() {
    println!("cargo:rerun-if-changed=data/built§.txt");
    let read = std::fs::read("data/built§.txt").unwrap().len() as i64;
    println!("cargo:rustc-env=BUILT={}", sizes::page() + read + «#»);
}
""",
        "data/built§.txt": "«a¦abc»\n",
        "src/sizes§.rs": "pub fn page() -> i64 {\n    «#»\n}\n",
        SOURCE: """
#[path = "sizes§.rs"]
mod sizes§;
pub fn f§(x: i64) -> i64 {
    if x < 3 { sizes§::page() } else { env!("BUILT").parse().unwrap() }
}
""",
    },
}

MANIFEST = """[package]
name = "generated"
version = "0.1.0"
edition = "2021"

[lib]
doctest = false

[features]
default = [«¦"fast"»]
fast = []

[profile.dev]
debug = false

[workspace]
"""

TESTS = """use crate::*;

fn check(name: &str, got: i64, expected: i64) {
    assert!(got == expected, "got {name} {got}");
}
"""


def finish(template: Template, units: Sequence[Unit]) -> None:
    for unit in units:
        for test in unit.tests:
            expected = f"«!{test.expected}¦{test.expected + 1}»" if test.name == "t4_0" else test.expected
            call = f'check("{test.name}", f{unit.number}({test.argument}), {expected});'
            template.append("src/tests.rs", f"\n#[test]\nfn {test.name}() {{\n    {call}\n}}\n", "edited test")
    template.append("src/tests.rs", "«!¦\n#[test]\nfn t99_0() {\n    panic!();\n}\n»", "new test")


MODULES = "".join(f"mod part{part};\npub use part{part}::*;\n" for part in range(PARTS))

RUST = Language(
    name="Rust",
    features=FEATURES,
    openings={
        "Cargo.toml": MANIFEST,
        "src/lib.rs": f"""#![allow(warnings)]
#[macro_use]
mod common;
pub use common::*;
{MODULES}#[cfg(test)]
mod tests;
""",
        COMMON: "«¦// For every part.\n»",
        SOURCE: "use crate::*;\n«¦use std::fmt;\n»",
        "src/tests.rs": TESTS,
    },
    finish=finish,
    check="cargo test --offline",
    failure=r"^test tests::(t\d+_\d+) \.\.\. FAILED",
    environment={"CARGO_TARGET_DIR": "target", "RUST_BACKTRACE": "0"},
)
