//! Has cargo's own build keep the objects of each program, which rustc removes once it has linked them.
//!
//! Neither the wrapper nor the linker's path counts for cargo or for rustc's incremental cache. So the build is the one that
//! `cargo test` goes on to use.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::workspace::wrapped;
use crate::Result;
use crate::site::{Invocation, remove, walk, write_whole};

const WRAPPER: &str = r#"#!/bin/sh
# Puts a script in the place of the linker, for the programs of packages that lie on this disk.
here=${0%/*} linker= links=
case "$CARGO_MANIFEST_DIR/" in */registry/src/* | */git/checkouts/* | /) ;; *)
    for word; do
        case $word in
            linker=* | -Clinker=*) linker=${word#*linker=} ;;
            --test | bin | dylib | cdylib | test) links=yes ;;
        esac
    done ;;
esac
case $links:$CARGO_CRATE_NAME in :* | *:build_script_*) ;; *)
    name=${linker:-cc}
    SUITECUT_LINKER=$(command -v "$name") SUITECUT_KEPT=$here/objects
    export SUITECUT_LINKER SUITECUT_KEPT
    # rustc goes by the linker's name, and treats one that it was not told of otherwise.
    ln -s ../linker "$here/bin/${name##*/}" 2>/dev/null
    if [ "$linker" ]; then set -- "$@" -C "linker=$here/bin/${name##*/}"; else PATH=$here/bin:$PATH; fi ;;
esac
exec ${SUITECUT_WRAPPER:+"$SUITECUT_WRAPPER"} "$@"
"#;

const LINKER: &str = r#"#!/bin/sh
# Links, and then keeps the objects beside a second name for the program.
case $PATH in *"${0%/*}:"*) PATH=${PATH%%"${0%/*}:"*}${PATH#*"${0%/*}:"} ;; esac
"$SUITECUT_LINKER" "$@" || exit
output= previous=
for word; do
    [ "$previous" = -o ] && output=$word
    previous=$word
done
[ "$output" ] || exit 0
kept=$SUITECUT_KEPT/${output##*/}
rm -rf "$kept" && mkdir -p "$kept" &&
    for word; do case $word in *.rcgu.o) printf '%s\0' "$word" ;; esac; done | xargs -0 ln -t "$kept" &&
    ln "$output" "$kept/program"
exit 0
"#;

/// The objects that were kept in a target folder.
pub(super) struct Kept(PathBuf);

impl Kept {
    pub(super) fn under(target: &Path) -> Self {
        Self(target.join("suitecut-objects"))
    }

    pub(super) fn keeping(&self, cargo: Invocation) -> Result<Invocation> {
        fs::create_dir_all(self.0.join("bin"))?;
        write_whole(&self.0.join("linker"), LINKER.as_bytes(), 0o755)?;
        write_whole(&self.0.join("wrapper"), WRAPPER.as_bytes(), 0o755)?;
        Ok(wrapped(cargo, &self.0.join("wrapper")))
    }

    /// The objects of each of these programs that has any. Those of all other programs are removed.
    pub(super) fn objects<'p>(&self, programs: &[&'p Path]) -> Result<HashMap<&'p Path, Vec<PathBuf>>> {
        let by_file: HashMap<u64, &Path> = programs.iter().filter_map(|&it| Some((identity(it)?, it))).collect();
        let mut objects = HashMap::new();
        for folder in entries(&self.0.join("objects")) {
            match identity(&folder.join("program")).and_then(|file| by_file.get(&file)) {
                Some(&program) => {
                    let files = entries(&folder).into_iter().filter(|it| !it.ends_with("program"));
                    objects.insert(program, files.collect());
                }
                None => remove(&folder)?,
            }
        }
        Ok(objects)
    }
}

/// Makes cargo link a program again. A binary has a second name among the dependencies.
pub(super) fn outdate(program: &Path) -> Result<()> {
    let file = identity(program);
    let beside = walk(program.parent().unwrap_or(program), 2);
    Vec::from_iter(beside.filter(|other| identity(other) == file)).iter().try_for_each(|name| remove(name))
}

/// The linker makes a new file each time, and our second name keeps the number of the old one from being used again.
fn identity(file: &Path) -> Option<u64> {
    Some(file.metadata().ok()?.ino())
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::from_iter(fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()));
    paths.sort();
    paths
}
