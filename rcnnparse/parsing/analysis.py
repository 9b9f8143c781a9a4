"""What the steps after the search hand to each other."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from rcnnparse.decoders.trees import TreeLists
from rcnnparse.model.morphology import Columns
from rcnnparse.parsing.request import Request
from rcnnparse.rerank.arrays import Array


class Analysis(NamedTuple):
    """Labelled trees. An entry is one word of one tree, in the order of `lists.heads`."""

    lists: TreeLists  # as the search built and scored them
    written: TreeLists  # with the arcs that cross
    classes: Array  # [entries]
    label_scores: Array  # [entries, classes], as log-probabilities but for a constant
    beliefs: Array | None  # [entries, BELIEFS], from a context network


class Words(NamedTuple):
    """The columns that a sentence's trees share, unless a rule gives a tree its own."""

    tags: Array  # [words, 2]
    lemmas: list[str]
    feats: list[str]


class Cells:
    """A batch's lemmas and features: the input's where it has them, and else predicted."""

    def __init__(self, requests: Sequence[Request], predicted: Columns, word_count: int) -> None:
        self._requests, self._predicted = requests, predicted
        self._whole_feats: set[int] = set()  # the sentences whose FEATS column is given in full
        self.lemmas, self.feats = (list(column or ["_"] * word_count) for column in predicted)
        start = 0
        for index, request in enumerate(requests):
            end, source = start + len(request.tokens), request.source
            if source is not None:
                if predicted.lemmas is None or not request.retag:
                    _overwrite(self.lemmas, start, source.lemmas)
                if predicted.feats is None or not request.retag:
                    self._take_feats(index, start, source.feats)
            start = end

    def _take_feats(self, index: int, start: int, given: tuple[str, ...]) -> None:
        # "_" is also what an annotated word with no features has. So a column that has most of the
        # values that we would give it is taken to be complete.
        span, filled = slice(start, start + len(given)), _filled_count(given)
        if filled and 2 * filled > _filled_count(self.feats[span]):
            self._whole_feats.add(index)
            self.feats[span] = given
        elif filled:
            _overwrite(self.feats, start, given)

    def open_cells(self, index: int) -> tuple[list[bool], list[bool]]:
        """For each word of a sentence, whether its lemma is ours to choose, and its features."""
        request = self._requests[index]
        length, source = len(request.tokens), None if request.retag else request.source
        lemmas = feats = [True] * length
        if source is not None:
            lemmas, feats = ([cell == "_" for cell in c] for c in (source.lemmas, source.feats))
        if self._predicted.lemmas is None:
            lemmas = [False] * length
        if self._predicted.feats is None or index in self._whole_feats:
            feats = [False] * length
        return lemmas, feats


def _filled_count(cells: Sequence[str]) -> int:
    return len(cells) - cells.count("_")


def _overwrite(column: list[str], start: int, given: tuple[str, ...]) -> None:
    if _filled_count(given):
        for index, cell in enumerate(given, start):
            if cell != "_":
                column[index] = cell
