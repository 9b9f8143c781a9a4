"""The steps after the search: labels, lowering, morphology and confidence."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain

import numpy as np

from rcnnparse.decoders.trees import TreeLists
from rcnnparse.model.model import Model
from rcnnparse.model.morphology import Columns
from rcnnparse.model.search import Search
from rcnnparse.parsing.encoded import Encoded
from rcnnparse.parsing.request import Request
from rcnnparse.parsing.results import Analysis, build_trees
from rcnnparse.rerank.arrays import Array
from rcnnparse.rerank.mixture import arc_evidence, confidence, mixture
from rcnnparse.tree import Tree

# Lowering may turn two trees into one, so a few more than asked for are finished.
_SPARE_TREES = 4


class Finisher:
    """Always in compiled code, whichever device the network's encoder is on."""

    def __init__(self, model: Model) -> None:
        self.model, self.network = model, model.network

    def analyse(
        self, encoded: Encoded, candidates: TreeLists, search: Search, count: int = 1
    ) -> Analysis:
        """The `count` best candidates, labelled."""
        scores = encoded.ranking(candidates, search.alpha)
        chosen = candidates.top(scores, count)
        classes, beliefs = self._label(encoded, chosen)
        evidence = arc_evidence(chosen, candidates, scores, beliefs, encoded.tagged)
        weights = search.calibration_in(self.model.calibration)
        chances = None if weights is None else confidence(evidence, classes, weights)
        return Analysis(chosen, mixture(chosen, search.alpha), classes, evidence, chances)

    def trees(
        self,
        requests: Sequence[Request],
        encoded: Encoded,
        candidates: TreeLists,
        search: Search,
        count: int = 1,
    ) -> list[list[Tree]]:
        spare = _SPARE_TREES if count > 1 and self.model.lowers_arcs else 0
        analysis = self.analyse(encoded, candidates, search, count + spare)
        lists = build_trees(
            self.model, requests, analysis, self._columns(requests, encoded), search.mode != "base"
        )
        return [trees[:count] for trees in lists] if spare else lists

    def given_tree(
        self,
        request: Request,
        heads: list[int],
        encoded: Encoded,
        lifted: TreeLists,
        search: Search,
    ) -> Tree:
        """The tree with the caller's heads, from its projective form with its scores."""
        classes, _ = self._label(encoded, lifted)
        own = TreeLists(
            lifted.batch, np.array(heads, np.int32), lifted.first, lifted.base_scores,
            lifted.network_scores,
        )  # fmt: skip
        analysis = Analysis(own, mixture(own, search.alpha), classes, None, None)
        pinned = request._replace(arcs=dict(enumerate(heads, 1)))
        columns = self._columns([request], encoded)
        return build_trees(self.model, [pinned], analysis, columns, search.mode != "base")[0][0]

    def _columns(self, requests: Sequence[Request], encoded: Encoded) -> Columns:
        words = list(chain.from_iterable(request.tokens for request in requests))
        return self.model.morphology.predict(words, encoded.batch, self.network, encoded.rows)

    def _label(self, encoded: Encoded, lists: TreeLists) -> tuple[Array, Array | None]:
        labelled = None if encoded.rows is None else self.network.label(lists, encoded.rows)
        return labelled or (self.model.labeller.label(lists), None)
