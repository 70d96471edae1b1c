"""Builds the four packages into dist/, installs each in a clean folder, and runs the demo from each."""

import argparse
import gzip
import os
import shutil
import sys
import tomllib
from collections.abc import Callable
from pathlib import Path

from scripts.support.places import REPOSITORY, built, fresh
from scripts.support.running import run

DIST = REPOSITORY / "dist"
VERSION = tomllib.loads((REPOSITORY / "Cargo.toml").read_text())["workspace"]["package"]["version"]
LIBRARIES = ("suitecut-core", "suitecut-cover")
# One build folder for all four, so that the dependencies are compiled once.
SHARED_BUILD = {"CARGO_TARGET_DIR": str(REPOSITORY / os.environ.get("CARGO_TARGET_DIR", "target"))}
INSTALL = ("cargo", "install", "--profile=dist", "--locked")
COMPLETIONS = {
    "bash": "bash-completion/completions/suitecut",
    "zsh": "zsh/vendor-completions/_suitecut",
    "fish": "fish/vendor_completions.d/suitecut.fish",
}


def from_git(root: Path) -> Path:
    """Installs the last commit, not the working tree."""
    run(
        [*INSTALL, "--git", REPOSITORY.as_uri(), "suitecut", "--root", root],
        root,
        SHARED_BUILD,
    )
    return root / "bin" / "suitecut"


def from_crates(root: Path) -> Path:
    """Installs from the packaged files alone, which shows that they hold everything that the build reads."""
    run(["cargo", "package", "--no-verify", "--allow-dirty"], REPOSITORY, SHARED_BUILD)
    for name in ("suitecut", *LIBRARIES):
        packaged = shutil.copy(Path(SHARED_BUILD["CARGO_TARGET_DIR"]) / "package" / f"{name}-{VERSION}.crate", DIST)
        shutil.unpack_archive(packaged, root, "gztar")
    patches = [f"--config=patch.crates-io.{name}.path='{root / name}-{VERSION}'" for name in LIBRARIES]
    # A packaged crate has lost the workspace's profiles.
    patches.append("--config=profile.dist.inherits='release'")
    run(["cargo", "build", "--profile=dist", *patches], root / f"suitecut-{VERSION}", SHARED_BUILD)
    run(
        [*INSTALL, *patches, "--path", f"suitecut-{VERSION}", "--root", root],
        root,
        SHARED_BUILD,
    )
    return root / "bin" / "suitecut"


def from_wheel(root: Path) -> Path:
    run(
        [sys.executable, "-m", "maturin", "build", "--locked", "--out", DIST],
        REPOSITORY,
        SHARED_BUILD,
    )
    run([sys.executable, "-m", "venv", root / "venv"])
    run([root / "venv/bin/pip", "install", "--no-index", "--find-links", DIST, f"suitecut=={VERSION}"])
    return root / "venv/bin/suitecut"


def from_deb(root: Path) -> Path:
    system = root / "system"
    (system / "var/lib/dpkg").mkdir(parents=True)
    # The empty system has no libc of its own to satisfy the dependency.
    run(["dpkg", f"--root={system}", "--log=/dev/null", "--force-depends,not-root,bad-path", "-i", build_deb(root)])
    return system / "usr/bin/suitecut"


def build_deb(work: Path) -> Path:
    tree = work / "debian/suitecut"
    binary, share = tree / "usr/bin/suitecut", tree / "usr/share"
    run(["install", "-D", "--strip", built("suitecut"), binary])
    run([binary, "man", "-o", share / "man/man1"])
    for page in list((share / "man/man1").iterdir()):
        page.with_suffix(".1.gz").write_bytes(gzip.compress(page.read_bytes(), mtime=0))
        page.unlink()
    for shell, path in COMPLETIONS.items():
        write(share / path, run([binary, "completions", shell]))
    shutil.copytree(REPOSITORY / "docs", share / "doc/suitecut/docs")
    shutil.copy(REPOSITORY / "README.md", share / "doc/suitecut")
    licences = "\n".join(path.read_text() for path in sorted(REPOSITORY.glob("LICENSE-*"), reverse=True))
    write(share / "doc/suitecut/copyright", f"Use suitecut under either of these two licences.\n\n{licences}")

    # dpkg-shlibdeps wants a source package around it.
    write(work / "debian/control", "Source: suitecut\n\nPackage: suitecut\nArchitecture: any\n")
    depends = run(["dpkg-shlibdeps", "-O", binary], work).strip().removeprefix("shlibs:Depends=")
    architecture = run(["dpkg", "--print-architecture"]).strip()
    fields = {
        "Package": "suitecut",
        "Version": VERSION,
        "Architecture": architecture,
        "Maintainer": "The suitecut developers",
        "Section": "devel",
        "Priority": "optional",
        "Depends": depends,
        "Recommends": "gcc | c-compiler",
        "Description": "cut a slow regression suite down, from what each test executes\n"
        " Finds redundant tests, the cheapest suite with the same coverage, clusters\n"
        " of tests, and the tests that a change can affect.",
    }
    write(tree / "DEBIAN/control", "".join(f"{key}: {value}\n" for key, value in fields.items()))
    package = DIST / f"suitecut_{VERSION}_{architecture}.deb"
    run(["dpkg-deb", "--root-owner-group", "--build", tree, package])
    return package


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


# The two that build the checkout itself come first, while its build is still fresh.
INSTALLERS: dict[str, Callable[[Path], Path]] = {
    "deb": from_deb,
    "wheel": from_wheel,
    "git": from_git,
    "crates": from_crates,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=list(INSTALLERS), help="one package; may be repeated")
    DIST.mkdir(exist_ok=True)
    for name in parser.parse_args().only or INSTALLERS:
        binary = INSTALLERS[name](fresh("packages", name))
        run([binary, "demo"], cwd=fresh("packages", f"{name}-demo"))
        print(f"{name}: installed {run([binary, '--version']).strip()}, and its demo ran", flush=True)


if __name__ == "__main__":
    main()
