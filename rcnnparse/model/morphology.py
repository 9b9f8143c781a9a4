"""Features and lemmas. The tags narrow each word's choices, and a classifier picks among them."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from rcnnparse.decoders.batch import Batch
from rcnnparse.decoders.choices import Choices, Chooser
from rcnnparse.model.lemmas import Lemmatiser
from rcnnparse.rerank.arrays import Array, Tensors
from rcnnparse.rerank.networks import Network

LemmaRule = tuple[str, str, str, str, int]  # the fields of a `lemmas.Rule`


class Columns(NamedTuple):
    """An entry for each word, or None for a column that the model does not predict."""

    lemmas: list[str] | None = None
    feats: list[str] | None = None


class Morphology:
    """`classes` lists, for each output that the treebank has, what its numbers stand for.

    "feats" are whole FEATS cells, and go with the tensor `feats_seen`: rows of UPOS, XPOS and cell.
    "lemma" are rules, and go with the `Lemmatiser`'s `lemma_keys`, `lemma_known` and `lemma_open`.
    """

    def __init__(
        self, classes: Mapping[str, Any], tensors: Tensors, choosers: Mapping[str, Chooser]
    ) -> None:
        self.classes, self.tensors, self.choosers = classes, tensors, choosers

    def predict(
        self, words: list[str], batch: Batch, network: Network, rows: Array | None
    ) -> Columns:
        """For a batch with its final tags. `rows` are the network's, or None in base mode."""

        def choose(name: str, choices: Choices) -> Array:
            chosen = None if rows is None else network.choose(name, rows, choices)
            return self.choosers[name].choose(batch, choices) if chosen is None else chosen

        lemmas = feats = None
        if "lemma" in self.classes:
            lemmas = self.lemmatiser.lemmatise(words, main_tags(batch), partial(choose, "lemma"))
        if "feats" in self.classes:
            chosen = choose("feats", self.feats_choices(batch))
            feats = list(map(self.classes["feats"].__getitem__, chosen.tolist()))
        return Columns(lemmas, feats)

    @cached_property
    def lemmatiser(self) -> Lemmatiser:
        parts = (self.tensors[f"lemma_{part}"] for part in ("keys", "known", "open"))
        return Lemmatiser(self.classes["lemma"], *parts)

    def feats_choices(self, batch: Batch) -> Choices:
        lists, by_tags = self._feats_lists
        cells = np.ravel_multi_index(tuple(batch.tags.T), by_tags.shape, mode="clip")
        return lists.select(by_tags.take(cells))

    @cached_property
    def _feats_lists(self) -> tuple[Choices, Array]:
        """Lists of cells, and which list each UPOS and XPOS takes.

        A pair takes the cells seen with it, else those seen with its UPOS, else the blank one.
        """
        seen = self.tensors["feats_seen"]
        if seen.min() < 0 or seen[:, :2].max(axis=0).prod(dtype=float) > 1e7:
            raise ValueError("the features' tags are out of range")
        cells: dict[tuple[int, ...], dict[int, None]] = {(): {0: None}}
        for width in (1, 2):
            for *tags, cell in seen.tolist():
                cells.setdefault(tuple(tags[:width]), {})[cell] = None
        # The last row and column are for tags that were never seen with features.
        by_tags = np.zeros(seen[:, :2].max(axis=0) + 2, np.int32)
        for number, key in enumerate(cells):
            by_tags[key] = number
        starts = np.cumsum([0, *map(len, cells.values())], dtype=np.int32)
        flat = np.array([cell for each in cells.values() for cell in each], np.int32)
        return Choices(starts, flat, len(self.classes["feats"])), by_tags


NO_MORPHOLOGY = Morphology({}, {}, {})


def main_tags(batch: Batch) -> Array:
    """The tags that lemma rules go by: the UPOS, or the XPOS where there is none."""
    upos, xpos = batch.tags.T
    return np.where(upos, upos, -xpos)
