"""Frequency tables, with rates and association scores."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from rcnnparse.formats.writing.tables import Schema, Table
from rcnnparse.matching.batches import Batch
from rcnnparse.matching.request import FIELD
from rcnnparse.matching.search import Search, Tell

_Row = tuple[str, ...]  # the values of the keys, then of the fields
_NUMBERS = {"count": "int64", "per_million": "float64", "log_dice": "float64"}


def frequencies(
    search: Search, batches: Iterable[Batch], keys: list[str], fields: list[str], tell: Tell
) -> tuple[Schema, Table]:
    """The table's columns are the keys, the fields, and the numbers."""
    sources = [*map(search.request.key, keys), *((0, FIELD + name) for name in fields)]
    counts, words = Counter[_Row](), Counter[_Row]()
    for batch, parts in search.run(batches, tell, [name for _, name in sources]):
        columns = [(node, batch.feature(name)) for node, name in sources]
        if groups := [column for _, column in columns[len(keys) :]]:
            changes = np.any([np.diff(column.codes, prepend=-2) for column in groups], axis=0)
            sizes = np.add.reduceat(batch.is_word, starts := np.flatnonzero(changes), dtype=int)
            for *group, size in zip(*(c.at(starts) for c in groups), sizes.tolist(), strict=True):
                words[tuple(group)] += size
        for found in parts:
            counts.update(zip(*(c.at(found[:, node]) for node, c in columns), strict=True))

    # With no keys, a value that has no match has its row too.
    rows = sorted(sorted(counts), key=lambda row: -counts[row]) if keys else sorted(words)
    numbers: dict[str, list[Any]] = {"count": [counts[row] for row in rows]}
    if fields:
        numbers["per_million"] = [
            round(1e6 * counts[r] / (words[r[len(keys) :]] or 1), 2) for r in rows
        ]
    if len(keys) == 2:
        numbers["log_dice"] = _log_dice(rows, counts)
    names = [*keys, *(FIELD * (name in _NUMBERS) + name for name in fields)]
    table = {name: [row[index] for row in rows] for index, name in enumerate(names)} | numbers
    return {name: _NUMBERS.get(name, "string") for name in table}, table


def _log_dice(rows: list[_Row], counts: Counter[_Row]) -> list[float]:
    """Rychlý's (2008) score, among the matches that have the same fields. It is at most 14."""
    firsts, seconds = Counter[_Row](), Counter[_Row]()
    for row, count in counts.items():
        firsts[row[:1] + row[2:]] += count
        seconds[row[1:]] += count
    shares = (2 * counts[row] / (firsts[row[:1] + row[2:]] + seconds[row[1:]]) for row in rows)
    return [round(14 + math.log2(share), 2) for share in shares]
