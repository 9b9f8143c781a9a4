"""A job's input files, and what must be known of them before the first sentence is written."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from rcnnparse.errors import InputError
from rcnnparse.formats.reading.reader import FIELD
from rcnnparse.textfiles import read_text

_REVIEWED = re.compile(r"Pinned=|review\s*=\s*(?:accepted|edited)")
_ROW_WITH_DEPS = re.compile(r"^1\t(?:[^\t\n]*\t){7}[0-9.]+:", re.MULTILINE)


class Source(NamedTuple):
    path: str
    name: str | None = None  # within its folder, if the input is one

    @property
    def size(self) -> int:
        return os.path.getsize(self.path) if os.path.isfile(self.path) else 0


def has_checked_graphs(source: Source, encoding: str | None) -> bool:
    """Whether a file has enhanced graphs, of which a parse may leave some as they are."""
    return bool(_ROW_WITH_DEPS.search(next(_preview(source, encoding), ""))) and any(
        ("Pinned=" in chunk or "review" in chunk) and _REVIEWED.search(chunk)
        for chunk in _preview(source, encoding)
    )


def fields_in(sources: Sequence[Source], encoding: str | None) -> tuple[str, ...]:
    """The names of the documents' fields in CoNLL-U, which a table's header needs."""
    chunks = (chunk for each in sources for chunk in _preview(each, encoding) if "meta::" in chunk)
    return tuple(dict.fromkeys(name for chunk in chunks for name, _ in FIELD.findall(chunk)))


def _preview(source: Source, encoding: str | None) -> Iterator[str]:
    """Nothing for a pipe, which can be read only once."""
    with suppress(InputError):  # which the reader will report
        if source.path != "-" and os.path.isfile(source.path):
            yield from filter(None, read_text(source.path, encoding))
