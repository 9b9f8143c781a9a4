"""The tags and relations that a model knows, and the numbers that stand for them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, repeat
from typing import NamedTuple

import numpy as np

from rcnnparse.arrays import Array
from rcnnparse.decoders.batch import Batch
from rcnnparse.decoders.wordforms import hash_words

Tags = Sequence[str | None]


class Relation(NamedTuple):
    """One class of the labellers. A lifted arc also names its true head's relation."""

    label: str
    head_label: str | None = None


class TagColumn:
    """Numbers count from 1; 0 stands for a tag that is missing or unknown."""

    def __init__(self, tags: Sequence[str]) -> None:
        self.names = ("_", *tags)
        numbered = list(enumerate(tags, 1))
        self._numbers: dict[str | None, int] = {
            spelling: number for number, tag in numbered for spelling in (tag.lower(), tag.upper())
        }
        self._numbers.update((tag, number) for number, tag in numbered)

    def numbers(self, tags: Tags) -> list[int]:
        if not any(tags):
            return [0] * len(tags)
        found = list(map(self._numbers.get, tags, repeat(0)))
        if found.count(0) > tags.count(None):
            return [
                number or self._numbers.get(tag and tag.upper(), 0)
                for number, tag in zip(found, tags, strict=True)
            ]
        return found


@dataclass(frozen=True)
class Inventory:
    upos: tuple[str, ...]
    xpos: tuple[str, ...]
    relations: tuple[Relation, ...]  # the root's comes first

    @cached_property
    def columns(self) -> tuple[TagColumn, TagColumn]:
        return TagColumn(self.upos), TagColumn(self.xpos)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(relation.label for relation in self.relations)

    @cached_property
    def classes(self) -> dict[str, int]:
        """Each label's first class below the root."""
        return {label: number for number, label in reversed([*enumerate(self.labels)][1:])}

    @cached_property
    def relation_numbers(self) -> Array:
        """For each class, the number of the first that LAS counts as the same relation."""
        relations = [label.partition(":")[0] for label in self.labels]
        return np.array(list(map(relations.index, relations)), np.int32)

    @cached_property
    def is_lifted(self) -> Array:
        return np.array([relation.head_label is not None for relation in self.relations])


def batch_of(
    sentences: Sequence[Sequence[str]],
    upos: Sequence[int],
    xpos: Sequence[int],
    required: Array | None = None,
    vectors: Array | None = None,
) -> Batch:
    """Sentences, none of them empty. Each list of tag numbers has one for each word, or for all."""
    words = hash_words(list(chain.from_iterable(sentences)))
    tags = np.empty((len(words), 2), np.int32)
    tags[:, 0], tags[:, 1] = upos, xpos
    offsets = np.array([0, *accumulate(map(len, sentences))], np.int32)
    return Batch(words, tags, offsets, required, vectors)
