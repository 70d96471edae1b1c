"""The lines that some tests run, by each ecosystem's own runner and coverage tool. No list means the full suite."""

import json
import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from .places import fresh, scratch
from .projects import Project
from .running import run

Lines = set[tuple[str, int]]
# A suite may have tests that fail.
ANY_END = range(256)


def _gcov(project: Project, *command: str) -> Lines:
    for counters in project.root.rglob("*.gcda"):
        counters.unlink()
    project.run(*command, codes=ANY_END)
    reports = project.run("gcov", "--json-format", "--stdout", *project.root.rglob("*.gcda")).splitlines()
    return {
        (os.path.relpath(Path(report["current_working_directory"], file["file"]), project.root), line["line_number"])
        for report in map(json.loads, filter(None, reports))
        for file in report["files"]
        for line in file["lines"]
        if line["count"]
    }


def automake(project: Project, tests: Sequence[str]) -> Lines:
    return _gcov(project, "make", "check-TESTS", *([f"TESTS={' '.join(tests)}"] if tests else []))


def ctest(project: Project, tests: Sequence[str]) -> Lines:
    return _gcov(project, "ctest", "--test-dir", "build", *(["-R", f"^({'|'.join(tests)})$"] if tests else []))


def pytest(project: Project, tests: Sequence[str]) -> Lines:
    folder = fresh("own-tools")
    (folder / "tests").write_text("\n".join(tests))
    data, listed = f"--data-file={folder / 'data'}", [f"@{folder / 'tests'}"] if tests else []
    project.run("coverage", "run", data, "-m", "pytest", *listed, codes=(0, 1))
    files = json.loads(project.run("coverage", "json", data, "--quiet", "-o", "-"))["files"]
    return {(path, line) for path, file in files.items() for line in file["executed_lines"]}


def _llvm(tool: str) -> str:
    (major,) = re.findall(r"LLVM version: (\d+)", run(["rustc", "-vV"]))
    bundled = Path(run(["rustc", "--print", "target-libdir"]).strip()).with_name("bin") / tool
    return shutil.which(bundled) or f"{tool}-{major}"


def cargo(project: Project, tests: Sequence[str]) -> Lines:
    folder = fresh("own-tools")
    env = {"RUSTFLAGS": "-C instrument-coverage", "CARGO_TARGET_DIR": str(scratch("own-tools-target"))}
    env["LLVM_PROFILE_FILE"] = os.devnull
    built = map(json.loads, run(["cargo", "test", "--no-run", "--message-format=json"], project.root, env).splitlines())
    programs = {it["target"]["name"]: it["executable"] for it in built if it.get("executable")}
    for target, program in programs.items():
        names = [name for owner, _, name in (it.partition(" ") for it in tests) if owner.split("::")[-1] == target]
        if names or not tests:
            run([program, "--exact", *names], project.root, {"LLVM_PROFILE_FILE": str(folder / "%p.profraw")})
    run([_llvm("llvm-profdata"), "merge", *folder.iterdir(), "-o", folder / "all"])
    objects = [f"--object={program}" for program in programs.values()]
    tracefile = run([_llvm("llvm-cov"), "export", "--format=lcov", f"--instr-profile={folder / 'all'}", *objects])
    sections = re.findall(r"(?s)SF:([^\n]*)(.*?)end_of_record", tracefile)
    run_lines = ((path, line) for path, records in sections for line in re.findall(r"(?m)^DA:(\d+),[1-9]", records))
    return {(os.path.relpath(path, project.root), int(line)) for path, line in run_lines}
