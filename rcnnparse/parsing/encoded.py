"""What the search and the finishing steps know of a batch."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rcnnparse.decoders.batch import Batch
from rcnnparse.decoders.trees import TreeLists
from rcnnparse.parsing.steering import Steering
from rcnnparse.rerank.arrays import Array
from rcnnparse.rerank.mixture import mixture
from rcnnparse.rerank.networks import Network
from rcnnparse.rerank.subtrees import NetworkScorer


@dataclass(frozen=True, eq=False)
class Encoded:
    """It holds a workspace, and so is for one thread at a time."""

    batch: Batch  # with every tag filled in
    rows: Array | None  # the network's, or None for base mode
    tagged: Array  # for each word, whether a tag was given
    network: Network | None = None  # that made the rows
    steering: Steering | None = None

    @cached_property
    def scorer(self) -> NetworkScorer | None:
        """Search, re-ranking and labelling share it, so that p(h | c) is computed once."""
        if self.network is None or self.rows is None:
            return None
        return self.network.scorer(self.batch, self.rows)

    def ranking(self, lists: TreeLists, alpha: float) -> Array:
        """What trees are ordered by: the mixture, and how well their arcs fit the given labels."""
        scores = mixture(lists, alpha)
        return scores if self.steering is None else scores + self.steering.label_fit(lists)

    def select(self, sentences: Array) -> Encoded:
        words = self.batch.rows_of(sentences)
        rows = None if self.rows is None else self.rows[np.append(words, -1)]
        steering = self.steering and self.steering.select(sentences, words)
        batch = self.batch.select(sentences)
        return Encoded(batch, rows, self.tagged[words], self.network, steering)
