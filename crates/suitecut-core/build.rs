//! Compiles the preloaded hook, which `coverage::hook` embeds: once with the capture of calls and once without.

use std::path::PathBuf;
use std::{env, fs};

const SOURCES: &str = "src/coverage/hook/c";

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed={SOURCES}");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let linux = env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux");
    for (library, extra) in [("files.so", None), ("calls.so", Some("calls.c"))] {
        if !linux {
            // An empty library tells `collect` that this system has no hook.
            fs::write(out.join(library), [])?;
            continue;
        }
        // Only the compiler is taken from the environment: CFLAGS such as --coverage must not reach the hook.
        let compiler = cc::Build::new().cargo_metadata(false).get_compiler();
        let status = std::process::Command::new(compiler.path())
            .args(["-shared", "-fPIC", "-O2", "-fvisibility=hidden", "-fno-delete-null-pointer-checks", "-s", "-o"])
            .arg(out.join(library))
            .args(
                ["journal.c", "files.c", "programs.c"].into_iter().chain(extra).map(|file| format!("{SOURCES}/{file}")),
            )
            // One wrapper must reach another directly: through some other preloaded library the call could come back.
            .arg("-Wl,-Bsymbolic-functions")
            .args(["-Wl,--as-needed", "-ldl", "-lpthread"])
            .status()?;
        assert!(status.success(), "{} could not compile the hook in {SOURCES}", compiler.path().display());
    }
    Ok(())
}
