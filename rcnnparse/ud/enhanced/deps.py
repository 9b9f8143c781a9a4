"""The DEPS cell: `2:nsubj|4:nsubj:xsubj`."""

import re
from collections.abc import Iterable

Edges = tuple[tuple[int, str], ...]  # a word's heads in the graph, each with its label

_EDGE = re.compile(r"(?:^|\|)([0-9]{1,9}(?:\.[0-9]{1,9})?):([^|]+)")


def deps_cell(edges: Iterable[tuple[int | str, str]]) -> str:
    return "|".join(f"{head}:{label}" for head, label in edges) or "_"


def edges_in(cell: str) -> list[tuple[str, str]]:
    """Heads stay text, because that of an empty node is `5.1`."""
    return _EDGE.findall(cell)
