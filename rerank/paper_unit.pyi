from rcnnparse.arrays import Array, Tensors
from rcnnparse.decoders.batch import Batch
from rcnnparse.rerank.subtrees import NetworkScorer

class PaperUnit:
    def __init__(self, tensors: Tensors) -> None: ...

class PaperScorer(NetworkScorer):
    def __init__(self, unit: PaperUnit, batch: Batch, rows: Array, tags: Array) -> None: ...
