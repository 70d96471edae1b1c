"""Stock Lua seeds its hashes at random. With `--repeat 3`, copies of a script must still be redundant by lines."""

from scripts.support import subjects
from scripts.support.places import fresh
from scripts.support.running import ask

SCRIPTS = 50


def main() -> None:
    lua, folder = subjects.lua(subjects.WITH_CALLS), fresh("noise")
    commands = lua.commands(SCRIPTS)
    tests = folder / "tests.tsv"
    tests.write_text("".join(f"{name}{twin}\t{command}\n" for name, command in commands.items() for twin in "ab"))

    def twins_found(*flags: str) -> int:
        ask("collect", "--tests", tests, "-o", folder / "suite.db", *flags, cwd=lua.folder)
        found = ask("redundant", folder / "suite.db", "--by", "line")
        groups = [{group["keep"], *group["redundant"]} for group in found["groups"]]
        return sum(any({f"{name}a", f"{name}b"} <= group for group in groups) for name in commands)

    once, repeated = twins_found(), twins_found("--repeat", "3", "--calls")
    reasons = ask("redundant", folder / "suite.db")["not_judged"].values()
    unstable = sum(reason == "unstable call sequence" for reason in reasons)
    print(f"Of {SCRIPTS} pairs of equal scripts, one run finds {once} redundant by lines, and three find {repeated}.")
    print(f"{unstable} of {2 * SCRIPTS} tests have an unstable call sequence.")
    # Three runs can miss a line that comes up rarely.
    if repeated < 0.9 * SCRIPTS or unstable < 2 * SCRIPTS:
        raise SystemExit("The noise was not recognised.")


if __name__ == "__main__":
    main()
