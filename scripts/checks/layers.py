"""Checks the rules of docs/architecture.md: layers, cycles, what knows a language, and what starts a process."""

import graphlib
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from scripts.support.places import REPOSITORY

CORE = "suitecut-core"
# From the top down, as in docs/architecture.md. Modules of one layer may use each other, but not in a cycle.
LAYERS = {
    "library": ["suite"],
    "workflows": ["init", "collect", "change", "run", "replay", "mutate", "triage"],
    "ecosystems": ["ecosystem"],
    "decisions": ["select", "analysis"],
    "what ecosystems share": ["runner", "coverage", "fingerprint", "switch"],
    "data": ["formats", "export", "matrix", "store"],
    "ground": ["model", "config", "source", "syntax", "site", "surroundings", "hook", "paths", "hashing"],
    "plumbing": ["bits", "error", "graph", "locking", "progress", "text"],
}

KNOW_NO_LANGUAGE = [*LAYERS["workflows"], "select"]
# Names of languages and runners that are plain English too. They count only as a whole text in quotes.
PLAIN_WORDS = {"c", "commands", "go", "make", "native"}
STARTS_PROCESSES = ("site", "process", "invocation")

Name = tuple[str, ...]

NOT_CODE = re.compile(r'//[^\n]*|\br(#*)".*?"\1|"(?:\\.|[^"\\])*"|\'(?:\\.|[^\'\\])\'', re.DOTALL)
INLINE_TESTS = re.compile(r"^#\[cfg\(test\)\]\nmod \w+ \{.*?^\}", re.DOTALL | re.MULTILINE)
COMMENT = re.compile(r"^\s*//.*", re.MULTILINE)
OWN_NAME = re.compile(r'(?:RunnerKind \{|fn name\(&self\) -> &\'static str \{)\s*(?:name: )?"([^"]+)"')
TEST_MODULE = re.compile(r"#\[cfg\(test\)\]\s*(?:pub\S* )?mod (\w+);")
USE = re.compile(r"(\bpub(?:\([^)]*\))? )?\buse ([^;<]+);")
PATH = re.compile(r"(?<![\w:])(?<!\(in )\w+(?:::\w+)+")


@dataclass
class Module:
    file: Path
    # What each name that it imports stands for, as written.
    aliases: dict[str, Name]
    # The paths that its own code uses. Passing a name on with `pub use` is no use of it.
    uses: list[Name]


def expand(tree: str) -> Iterator[tuple[str, Name]]:
    """Each name that a `use` brings in, with its path."""
    prefixes: list[list[str]] = [[]]
    path: list[str] = []
    alias = None
    for token in [*re.findall(r"as \w+|\w+|[{},*]", re.sub(r"\s+", " ", tree)), ","]:
        if token == "{":
            prefixes.append(prefixes[-1] + path)
            path = []
        elif token in ",}":
            if path:
                whole = prefixes[-1] + ([] if path == ["self"] else path)
                yield alias or whole[-1], tuple(whole)
            path, alias = [], None
            if token == "}":
                prefixes.pop()
        elif token.startswith("as "):
            alias = token.removeprefix("as ")
        else:
            path.append(token)


def read_module(file: Path) -> Module:
    code = NOT_CODE.sub("", INLINE_TESTS.sub("", file.read_text()))
    module = Module(file, {}, [])
    body = USE.sub("", code)
    for visibility, tree in USE.findall(code):
        for alias, path in expand(tree):
            module.aliases[alias] = path
            if not visibility or re.search(rf"(?<!mod )\b{re.escape(alias)}\b", body):
                module.uses.append(path)
    module.uses += [tuple(path.split("::")) for path in PATH.findall(body)]
    return module


def read_crate(sources: Path) -> dict[Name, Module]:
    """The crate's modules by their paths, without those that only tests compile."""
    files = {}
    for file in sources.rglob("*.rs"):
        parts = file.relative_to(sources).with_suffix("").parts
        files[parts[:-1] if parts[-1] == "mod" or parts in (("lib",), ("main",)) else parts] = file
    tests = [(*name, child) for name, file in files.items() for child in TEST_MODULE.findall(file.read_text())]
    return {
        name: read_module(file) for name, file in files.items() if not any(name[: len(test)] == test for test in tests)
    }


def definer(modules: dict[Name, Module], at: Name, path: Name) -> Name | None:
    """The module that defines what `path` names in the module `at`. None for another crate's item or a local one."""
    for index, part in enumerate(path):
        alias = modules[at].aliases.get(part)
        if part == "crate":
            at = ()
        elif part == "super":
            at = at[:-1]
        elif (*at, part) in modules and not (index == len(path) - 1 and alias and alias[0] == part):
            at = (*at, part)
        elif alias and alias[0] != part:
            return definer(modules, at, alias + path[index + 1 :])
        elif part != "self":
            return at if index else None
    # Only naming a module uses nothing in it.
    return None


def imports(modules: dict[Name, Module]) -> dict[Name, set[Name]]:
    found = {name: {definer(modules, name, path) for path in module.uses} for name, module in modules.items()}
    return {name: {other for other in others if other is not None and other != name} for name, others in found.items()}


def cycles(graph: dict[Name, set[Name]]) -> Iterator[str]:
    remaining = {name: set(others) for name, others in graph.items()}
    while True:
        try:
            graphlib.TopologicalSorter(remaining).prepare()
            return
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
            yield "cycle: " + " uses ".join("::".join(name) or "crate" for name in cycle)
            remaining[cycle[0]].remove(cycle[1])


def layer_faults(graph: dict[Name, set[Name]]) -> Iterator[str]:
    depth = {module: row for row, modules in enumerate(LAYERS.values()) for module in modules}
    between_modules: dict[Name, set[Name]] = {}
    for name, others in sorted(graph.items()):
        if name and name[0] not in depth:
            yield f"{name[0]} has no layer: add it to LAYERS, and to docs/architecture.md"
            continue
        for other in sorted(other for other in others if name and other and other[0] != name[0]):
            between_modules.setdefault(name[:1], set()).add(other[:1])
            if depth.get(other[0], len(LAYERS)) < depth[name[0]]:
                yield f"upward import: {'::'.join(name)} uses {'::'.join(other)}"
    yield from cycles(between_modules)


def product_code(module: Module) -> str:
    return COMMENT.sub("", INLINE_TESTS.sub("", module.file.read_text()))


def ecosystem_of(modules: dict[Name, Module], name: Name) -> str | None:
    return name[1] if name[:1] == ("ecosystem",) and name[1:] and modules[name[:2]].file.name == "mod.rs" else None


def ecosystem_faults(modules: dict[Name, Module], graph: dict[Name, set[Name]]) -> Iterator[str]:
    """Only the list of ecosystems may reach into the folder of one."""
    for name, others in sorted(graph.items()):
        for other in sorted(others):
            if name != ("ecosystem",) and ecosystem_of(modules, other) not in (None, ecosystem_of(modules, name)):
                yield f"{'::'.join(name)} uses {'::'.join(other)}: ask through `Ecosystem`"


def language_faults(modules: dict[Name, Module]) -> Iterator[str]:
    names = set()
    for name, module in modules.items():
        if ecosystem := ecosystem_of(modules, name):
            names |= {ecosystem, *map(str.lower, OWN_NAME.findall(product_code(module)))}
    for name, module in sorted(modules.items()):
        if name and name[0] in KNOW_NO_LANGUAGE:
            code = product_code(module).replace("CARGO_PKG_VERSION", "")
            words = {word.lower() for word in re.findall(r"[A-Za-z]+", code)}
            words |= {word.lower() for word in re.findall(r"[A-Z]?[a-z]+", code)}
            quoted = {text.lower() for text in re.findall(r'"([\w+]+)"', code)}
            for word in sorted(names & (quoted | (words - PLAIN_WORDS))):
                yield f"{'::'.join(name)} names `{word}`: move that into its ecosystem"


def process_faults(modules: dict[Name, Module]) -> Iterator[str]:
    for name, module in sorted(modules.items()):
        if name != STARTS_PROCESSES and re.search(r"\bCommand::new\b", product_code(module)):
            yield f"{'::'.join(name)} starts a process itself: use `Invocation`"


def core_faults(modules: dict[Name, Module], graph: dict[Name, set[Name]]) -> Iterator[str]:
    yield from layer_faults(graph)
    yield from ecosystem_faults(modules, graph)
    yield from language_faults(modules)
    yield from process_faults(modules)


def main() -> int:
    faults = []
    for sources in sorted(REPOSITORY.glob("crates/*/src")):
        modules = read_crate(sources)
        graph = imports(modules)
        found = [*cycles(graph), *(core_faults(modules, graph) if sources.parent.name == CORE else [])]
        faults += [f"{sources.parent.name}: {fault}" for fault in found]
    print("\n".join(faults) or "The layers hold, and no files form a cycle.")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
