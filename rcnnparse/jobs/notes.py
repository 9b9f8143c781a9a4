"""Input that can be parsed, but is probably not what the user meant."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from rcnnparse.model.inventory import Inventory
from rcnnparse.parsing.request import Request
from rcnnparse.sentence import excerpt

MOST_NOTES = 5  # of one kind in a run
# What is said at the end of a run about the notes past that number.
FURTHER = {
    "tag": "there are further tags that the model lacks",
    "label": "there are further labels that the model lacks",
    "empty": "there are further documents with no words",
}

_COLUMN_NAMES = ("UPOS", "XPOS")


class Note(NamedTuple):
    """A run shows only the first note of a `kind` about a `subject`."""

    kind: str
    subject: str
    text: str


def unknown_tags(requests: Sequence[Request], inventory: Inventory) -> list[Note]:
    notes: list[Note] = []
    for index, (name, column) in enumerate(zip(_COLUMN_NAMES, inventory.columns, strict=True)):
        columns = [request.tags[index] for request in requests]
        tags = list(filter(None, set(chain.from_iterable(columns))))
        unknown = {tag for tag, found in zip(tags, column.numbers(tags), strict=True) if not found}
        if not unknown or len(column.names) == 1:  # a model with no such tags reads none
            continue
        is_other_tagset = len(unknown) > max(2, len(tags) / 2)
        for tag, place in _first_places(unknown, requests, columns):
            if is_other_tagset:
                text = f"{place}: most {name} tags, such as {excerpt(tag)}, are not the model's"
                notes.append(Note("tagset", name, f"{text}; they are kept, but not used"))
                break
            text = f"{place}: the model has no {name} {excerpt(tag)}; it is kept, but not used"
            notes.append(Note("tag", tag, text))
    return notes


def unknown_labels(requests: Sequence[Request], inventory: Inventory) -> list[Note]:
    columns = [request.source.label_cells if request.source else () for request in requests]
    unknown = set(chain.from_iterable(columns)).difference(inventory.labels, "_")
    return [
        Note("label", label, f"{place}: the model has no label {excerpt(label)}; it is kept")
        for label, place in _first_places(unknown, requests, columns)
    ]


def _first_places(
    values: set[str], requests: Sequence[Request], columns: Sequence[Sequence[str | None]]
) -> Iterator[tuple[str, str]]:
    """Where the values first come, for one more of them than a run shows."""
    places: dict[str, str] = {}
    for request, cells in zip(requests, columns, strict=True):
        if request.source and not values.isdisjoint(cells):
            for word, cell in enumerate(cells, 1):
                if cell is not None and cell in values:
                    places.setdefault(cell, request.source.place_of(word))
    return islice(places.items(), MOST_NOTES + 1)
