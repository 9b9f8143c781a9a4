"""A sentence's cells by word and by field, as a reviewer names them. Words count from 1."""

from __future__ import annotations

from collections.abc import Sequence, Set
from dataclasses import replace
from typing import Any, NamedTuple

from rcnnparse.errors import InputError
from rcnnparse.sentence import COLUMN_OF, PINS, Sentence

ARC = frozenset({"head", "label"})
TAGS = frozenset(PINS) - ARC

Fields = Sequence[Set[str]]  # some of PINS for each word
Numbers = dict[int, int]  # by their old numbers, the new ones of the root and the words that stay


class Objection(InputError):
    """A change that looks like a slip, and is made only if the reviewer insists."""


class Draft(NamedTuple):
    """A changed sentence. Until it is parsed, the arcs that the change rules out are blank."""

    sentence: Sentence
    origins: Sequence[tuple[Sentence, Numbers]]  # the one or two that it was made from
    fresh: Set[int] = frozenset()  # the words that a split or a join made, which have no tags

    @classmethod
    def of(cls, old: Sentence, new: Sentence) -> Draft:
        """For a change that leaves the words in their places."""
        return cls(new, [(old, {word: word for word in range(len(old) + 1)})])


def column(sentence: Sentence, field: str) -> list[str]:
    return [cell or "_" for cell in getattr(sentence, COLUMN_OF[field])]


def with_column(sentence: Sentence, field: str, cells: Sequence[str]) -> Sentence:
    blank = None if field in ("upos", "xpos") else "_"
    changed: dict[str, Any] = {COLUMN_OF[field]: tuple(blank if c == "_" else c for c in cells)}
    return replace(sentence, **changed)


def with_cells(sentence: Sentence, word: int, **cells: str) -> Sentence:
    for field, cell in cells.items():
        sentence = with_column(sentence, field, put(column(sentence, field), word, cell))
    return sentence


def put(cells: Sequence[Any], word: int, cell: Any) -> tuple[Any, ...]:
    return (*cells[: word - 1], cell, *cells[word:])


def pinned(sentence: Sentence, word: int, fields: Set[str]) -> Sentence:
    pins = sentence.pins()
    return sentence.with_pins(put(pins, word, pins[word - 1] | fields))


def unpinned(sentence: Sentence, word: int, fields: Set[str]) -> Sentence:
    pins = sentence.pins()
    return sentence.with_pins(put(pins, word, pins[word - 1] - fields))


def without_arc(sentence: Sentence, word: int) -> Sentence:
    return unpinned(with_cells(sentence, word, head="_", label="_"), word, ARC)


def filled_fields(sentence: Sentence) -> list[frozenset[str]]:
    rows = zip(*(column(sentence, field) for field in PINS), strict=True)
    return [frozenset(f for f, cell in zip(PINS, row, strict=True) if cell != "_") for row in rows]


def is_complete(sentence: Sentence) -> bool:
    return "_" not in sentence.head_cells and "_" not in sentence.label_cells


def heads_of(sentence: Sentence) -> list[int]:
    return list(map(int, sentence.head_cells))


def path_up(heads: Sequence[int], word: int) -> list[int]:
    """The word, its head, and so on to the root word."""
    path = []
    while word:
        path.append(word)
        word = heads[word - 1]
    return path


def isolated(text: str) -> str:
    """Keeps right-to-left text from reordering the message around it."""
    return f"\u2068{text}\u2069"


def named(sentence: Sentence, word: int) -> str:
    return f"“{isolated(sentence.tokens[word - 1])}” ({word})" if word else "the root"
