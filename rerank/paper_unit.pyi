from rcnnparse.arrays import Array
from rcnnparse.decoders.batch import Batch
from rcnnparse.rerank.subtrees import NetworkScorer

class PaperUnit:
    def __init__(
        self, pairs: Array, composition: Array, score: Array, distance: Array, typical: Array
    ) -> None: ...

class PaperScorer(NetworkScorer):
    def __init__(self, unit: PaperUnit, batch: Batch, rows: Array, tags: Array) -> None: ...
