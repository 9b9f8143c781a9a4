"""What the search and the finishing steps know of a batch."""

from typing import NamedTuple

import numpy as np

from rcnnparse.decoders.batch import Batch
from rcnnparse.rerank.arrays import Array


class Encoded(NamedTuple):
    batch: Batch  # with every tag filled in
    rows: Array | None  # the network's, or None for base mode
    tagged: Array  # for each word, whether a tag was given

    def select(self, sentences: Array) -> "Encoded":
        words = self.batch.rows_of(sentences)
        rows = None if self.rows is None else self.rows[np.append(words, -1)]
        return Encoded(self.batch.select(sentences), rows, self.tagged[words])
