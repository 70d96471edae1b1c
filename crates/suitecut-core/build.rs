//! Compiles what `hook` embeds: the preloaded library, with and without the capture of calls, the tracer, and the
//! library that screens mutants.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const SOURCES: &str = "src/hook/c";
const SHARED: &str = "journal paths system_calls elf";
const HOOK: &str = "process environment reading counters variables opening asking listing unwinding programs ports";
/// One wrapper must reach another directly: through some other preloaded library the call could come back.
const LIBRARY_FLAGS: &str = "-shared -Wl,-Bsymbolic-functions -Wl,--as-needed -ldl -lpthread";

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed={SOURCES}");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system != "linux") {
        // An empty library tells `collect` that this system has no hook.
        return ["files.so", "calls.so", "tracer", "screen.so"]
            .iter()
            .try_for_each(|name| fs::write(out.join(name), []));
    }
    let sources = format!("{SHARED} {HOOK} calls tracer listener screen transcript");
    let folder = std::path::absolute(SOURCES)?;
    let mut compile = compiler(&out);
    // The wrapper of dlopen needs -O2, which makes its last call a jump.
    compile.args(["-c", "-fPIC", "-O2", "-fvisibility=hidden", "-fno-delete-null-pointer-checks"]);
    run(compile.args(sources.split(' ').map(|name| folder.join(format!("{name}.c")))))?;

    for (product, objects, flags) in [
        ("files.so", format!("{SHARED} {HOOK}"), LIBRARY_FLAGS),
        ("calls.so", format!("{SHARED} {HOOK} calls"), LIBRARY_FLAGS),
        ("tracer", format!("{SHARED} tracer listener"), "-pie"),
        ("screen.so", "screen transcript".to_owned(), "-shared -Wl,-z,now"),
    ] {
        let objects = objects.split(' ').map(|name| format!("{name}.o"));
        run(compiler(&out).args(["-s", "-o", product]).args(objects).args(flags.split(' ')))?;
    }
    Ok(())
}

/// Only the compiler is taken from the environment: CFLAGS such as --coverage must not reach the hook.
fn compiler(folder: &Path) -> Command {
    let mut command = Command::new(cc::Build::new().cargo_metadata(false).get_compiler().path());
    command.current_dir(folder);
    command
}

fn run(command: &mut Command) -> std::io::Result<()> {
    assert!(command.status()?.success(), "the hook in {SOURCES} could not be built: {command:?}");
    Ok(())
}
