"""Times suitecut beside its peers, and writes the results into docs/performance.md."""

import argparse
import importlib
import re

from scripts.support.markdown import replace_section
from scripts.support.places import REPOSITORY

PAGE = REPOSITORY / "docs" / "performance.md"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="modules of scripts/benchmarks (default: all, in the page's order)")
    parser.add_argument("--print", action="store_true", help="only print the results")
    arguments = parser.parse_args()
    for name in arguments.names or re.findall(r"<!-- (\w+) -->", PAGE.read_text()):
        section = importlib.import_module(f"scripts.benchmarks.{name}").run()
        print(section, flush=True)
        if not arguments.print:
            replace_section(PAGE, name, section)


if __name__ == "__main__":
    main()
