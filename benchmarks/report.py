"""Putting a benchmark's tables into the docs, between the markers that name them."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def publish(page: str, name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [header, ["---"] * len(header), *rows]
    table = "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)
    print(f"\n{name}\n{table}", flush=True)
    text, between = (DOCS / page).read_text(), re.compile(rf"(<!-- {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    (DOCS / page).write_text(between.sub(lambda found: f"{found[1]}{table}{found[2]}", text))


def figure_path(name: str) -> Path:
    (DOCS / "figures").mkdir(exist_ok=True)
    return DOCS / "figures" / f"{name}.png"
