"""Third-party sources, through the package clients of this machine. Each is fetched once; copy it before building."""

import shutil
import sys
from pathlib import Path

from .places import cached
from .running import run


def _only_folder(parent: Path) -> Path:
    (folder,) = (path for path in parent.iterdir() if path.is_dir())
    return folder


def _apt_options(suite: str) -> list[str]:
    """Options that point apt at one suite's source index, kept apart from the system's own lists."""

    def options(folder: Path) -> list[str]:
        places = {
            "Dir::Etc::sourcelist": folder / "sources.list",
            "Dir::Etc::sourceparts": folder / "none",
            "Dir::State::lists": folder / "lists",
            "Dir::Cache": folder / "cache",
        }
        return [f"-o{key}={path}" for key, path in places.items()]

    def update(folder: Path) -> None:
        mirrors = run(["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]).split()
        if not mirrors:
            raise SystemExit("apt knows no Debian mirror: run this on Debian, after `apt-get update`.")
        for name in ("none", "lists/partial", "cache/archives/partial"):
            (folder / name).mkdir(parents=True)
        keyring = "/usr/share/keyrings/debian-archive-keyring.gpg"
        (folder / "sources.list").write_text(f"deb-src [signed-by={keyring}] {mirrors[0]} {suite} main\n")
        run(["apt-get", *options(folder), "update", "--error-on=any"])

    return options(cached(f"fetch/apt-{suite}", update))


def debian_source(package: str, suite: str, patched: bool = True) -> Path:
    """A source package of a Debian suite, with Debian's patches applied or only lying in debian/patches."""

    def download(folder: Path) -> None:
        run(["apt-get", *_apt_options(suite), "source", "--download-only", "--only-source", package], cwd=folder)

    def unpack(folder: Path) -> None:
        (description,) = cached(f"fetch/{package}-{suite}-files", download).glob("*.dsc")
        run(["dpkg-source", *([] if patched else ["--skip-patches"]), "--extract", description], cwd=folder)

    return _only_folder(cached(f"fetch/{package}-{suite}-{'patched' if patched else 'upstream'}", unpack))


def debian_tarball(package: str, suite: str) -> Path:
    """Only the upstream release in a Debian source package."""

    def download(folder: Path) -> None:
        run(["apt-get", *_apt_options(suite), "source", "--download-only", "--tar-only", package], cwd=folder)
        shutil.unpack_archive(next(folder.glob("*.orig.tar.?z")), folder)

    return _only_folder(cached(f"fetch/{package}-{suite}-tarball", download))


def crate(name: str, version: str) -> Path:
    """The published files of a crate."""

    def download(folder: Path) -> None:
        (folder / "lib.rs").touch()
        (folder / "Cargo.toml").write_text(
            '[package]\nname = "fetch"\nedition = "2021"\n[lib]\npath = "lib.rs"\n[workspace]\n'
            f'[dependencies]\n{name} = "={version}"\n'
        )
        run(["cargo", "vendor", "--quiet", "--versioned-dirs"], cwd=folder)

    return next((cached(f"fetch/{name}-{version}", download) / "vendor").glob(f"{name}-{version}*"))


def sdist(name: str, version: str) -> Path:
    """The source distribution of a Python package."""

    def download(folder: Path) -> None:
        run([sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary", name, f"{name}=={version}"], folder)
        shutil.unpack_archive(next(folder.glob("*.tar.gz")), folder)

    return _only_folder(cached(f"fetch/{name}-{version}", download))
