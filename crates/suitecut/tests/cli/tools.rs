//! What tests need besides programs on the PATH, for `#[test(needs(…))]`.

use suitecut_harness::Need;

use crate::support::repository;

pub(crate) fn header(name: &str) -> Need {
    Need::new(format!("<{name}>"), format!("echo '#include <{name}>' | c++ -M -xc++ -"))
}

pub(crate) fn static_libc() -> Need {
    Need::new("the static C library", "echo 'int main(void) { return 0; }' | cc -static -xc -")
}

pub(crate) fn gcc_as_cc() -> Need {
    Need::new("GCC as cc", "cc --version | grep 'Free Software'")
}

/// It is run, since pyenv has a shim for a program that any of its Pythons has.
pub(crate) fn pytest() -> Need {
    Need::new("pytest", "python3 -m pytest --version")
}

pub(crate) fn python_module(name: &str) -> Need {
    Need::new(format!("the Python module {name}"), format!("python3 -c 'import {name}'"))
}

pub(crate) fn npm_package(name: &str) -> Need {
    let folder = repository().join("node_modules").join(name);
    Need::new(
        format!("{name} from `npm ci`"),
        format!("test -d {}", shlex::try_quote(folder.to_str().unwrap()).unwrap()),
    )
}

/// suitecut is not asked for the tools, so that a fault in its own search fails the tests and does not hide them.
pub(crate) fn rust() -> Need {
    let probe = r#"
        cargo --version || exit
        major=$(rustc -vV | sed -n 's/^LLVM version: \([0-9]*\).*/\1/p')
        for cov in "$LLVM_COV" "$(rustc --print target-libdir)/../bin/llvm-cov" "llvm-cov-$major" llvm-cov; do
            "$cov" --version
        done | grep "LLVM version $major\."
    "#;
    Need::new("cargo and the LLVM tools that match rustc", probe)
}
