"""The items of the MISC column that a parse writes, and reads again."""

from __future__ import annotations

from collections.abc import Container, Sequence

from rcnnparse.formats.cells import with_probabilities
from rcnnparse.formats.parsed import Parsed
from rcnnparse.sentence import Multiword

HEAD_CONFIDENCE, LABEL_CONFIDENCE = "HeadConfidence=", "LabelConfidence="


def item_value(cell: str, key: str) -> str | None:
    """What follows a `key` such as "Pinned=" in the item that starts with it."""
    return next((item[len(key) :] for item in cell.split("|") if item.startswith(key)), None)


def without_confidence(cells: Sequence[str], spared: Container[int] = ()) -> Sequence[str]:
    """The cells with no confidence of an earlier parse, but for the `spared` words."""
    if "Confidence=" not in "".join(cells):
        return cells
    keys = HEAD_CONFIDENCE, LABEL_CONFIDENCE
    return [
        cell
        if word in spared
        else "|".join(item for item in cell.split("|") if not item.startswith(keys)) or "_"
        for word, cell in enumerate(cells, 1)
    ]


def with_confidence(cells: Sequence[str], tree: Parsed) -> Sequence[str]:
    if tree.confidence is not None:
        cells = with_probabilities(cells, HEAD_CONFIDENCE, tree.confidence)
    if tree.label_confidence is not None:
        cells = with_probabilities(cells, LABEL_CONFIDENCE, tree.label_confidence)
    return cells


def with_offsets(
    cells: Sequence[str], multiword: Sequence[Multiword], spans: Sequence[tuple[int, int]]
) -> tuple[list[str], list[Multiword]]:
    """The words' cells and the multiword tokens, each with its place in the raw text."""
    tokens = []
    for token in multiword:
        starts, ends = zip(*spans[token.first - 1 : token.last], strict=True)
        tokens.append(token._replace(misc=_with_range(token.misc, (min(starts), max(ends)))))
    return list(map(_with_range, cells, spans)), tokens


def _with_range(cell: str, span: tuple[int, int]) -> str:
    return f"{'' if cell == '_' else cell + '|'}TokenRange={span[0]}:{span[1]}"
