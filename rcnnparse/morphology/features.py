"""Whole FEATS cells: which of them a word may take, and the features that they are made of."""

from collections.abc import Sequence

import numpy as np

from rcnnparse.arrays import Array, Tensors
from rcnnparse.decoders.batch import Batch, Column
from rcnnparse.decoders.choices import Choices, Chooser
from rcnnparse.decoders.weights import Weights
from rcnnparse.rerank.vocabulary import Vocabulary

_TAG_KEYS = np.array([0x9E3779B1, 0x85EBCA77], np.uint32)


def word_keys(batch: Batch) -> Array:
    """A hash of each word's form and tags. Saved models depend on it."""
    return batch.words[:, Column.FORM] + batch.tags.view(np.uint32) @ _TAG_KEYS


class CellLists:
    """A form that is listed with its tags takes the cells listed for it. Any other takes those of
    its analysis in the dictionary, else those open to its tags, else to its UPOS, else the blank.

    `seen` has rows of UPOS, XPOS and an open cell, and `closed` those of the other cells. `keys`,
    sorted, go with the cells in `known`. `offered`, sorted, has rows of an analysis and a cell.
    """

    def __init__(self, tensors: Tensors, count: int, analysis_count: int = 1) -> None:
        seen = tensors["seen"]
        if seen.min() < 0 or seen[:, :2].max(axis=0).prod(dtype=float) > 1e7:
            raise ValueError("the features' tags are out of range")
        cells: dict[tuple[int, ...], dict[int, None]] = {(): {0: None}}
        for width in (1, 2):
            for *tags, cell in seen.tolist():
                cells.setdefault(tuple(tags[:width]), {})[cell] = None
        # The last row and column are for tags that were never seen with features.
        self._by_tags = np.zeros(seen[:, :2].max(axis=0) + 2, np.int32)
        for number, key in enumerate(cells):
            self._by_tags[key] = number
        self._by_analysis = np.zeros(analysis_count, np.int32)
        for analysis, cell in tensors["offered"].tolist() if "offered" in tensors else ():
            cells.setdefault((-1, analysis), {})[cell] = None
            self._by_analysis[analysis] = len(cells) - 1
        starts = np.cumsum([0, *map(len, cells.values())])
        flat = [cell for each in cells.values() for cell in each]
        keys, firsts = np.unique(tensors.get("keys", np.zeros(0, np.uint32)), return_index=True)
        classes = np.concatenate([flat, tensors.get("known", firsts)]).astype(np.int32)
        starts = np.concatenate([starts[:-1], len(flat) + firsts, [len(classes)]])
        self._lists = Choices(starts.astype(np.int32), classes, count)
        self._forms, self._last_shared = Vocabulary(keys), len(cells) - 1

    def choices(self, batch: Batch, analyses: Array | None = None) -> Choices:
        tags = np.ravel_multi_index(tuple(batch.tags.T), self._by_tags.shape, mode="clip")
        lists = self._by_tags.take(tags)
        if analyses is not None:
            offered = self._by_analysis[analyses]
            lists = np.where(offered, offered, lists)
        listed = self._forms.rows(word_keys(batch))
        return self._lists.select(np.where(listed, listed + self._last_shared, lists))


def feature_chooser(cells: Sequence[str], weights: Weights) -> Chooser:
    """Features are numbered in order of appearance, so further cells leave their numbers alone."""
    numbers: dict[str, int] = {"": 0}
    rows = [[numbers.setdefault(each, len(numbers)) for each in cell.split("|")] for cell in cells]
    width = max(map(len, rows))
    parts = np.array([row + [0] * (width - len(row)) for row in rows], np.int32)
    names: dict[str, int] = {}
    kinds = [names.setdefault(each.partition("=")[0], len(names)) for each in numbers]
    return Chooser(weights, parts, np.array(kinds, np.int32), numbers.get("PronType=Rel", -1))
