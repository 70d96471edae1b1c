"""Tables, and the parts of a docs page that a script rewrites."""

from collections.abc import Iterable, Sequence
from pathlib import Path


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A header that starts with `>` marks a column of numbers."""
    rule = ["---:" if header.startswith(">") else "---" for header in headers]
    lines = [[header.removeprefix(">") for header in headers], rule, *rows]
    return "".join("| " + " | ".join(str(cell).replace("|", "\\|") for cell in line) + " |\n" for line in lines)


def replace_section(page: Path, name: str, text: str) -> None:
    """Rewrites what stands between `<!-- NAME -->` and `<!-- /NAME -->`."""
    opening, closing = f"<!-- {name} -->\n", f"<!-- /{name} -->"
    before, _, rest = page.read_text().partition(opening)
    _, closed, after = rest.partition(closing)
    if not closed:
        raise SystemExit(f"{page} has no section between {opening.strip()} and {closing}")
    page.write_text(f"{before}{opening}{text.strip()}\n{closing}{after}")
