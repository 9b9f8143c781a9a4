"""What the search and the finishing steps know of a batch."""

from typing import NamedTuple

from rcnnparse.decoders.batch import Batch
from rcnnparse.rerank.arrays import Array


class Encoded(NamedTuple):
    batch: Batch  # with every tag filled in
    rows: Array | None  # the network's, or None for base mode
    tagged: Array  # for each word, whether a tag was given
