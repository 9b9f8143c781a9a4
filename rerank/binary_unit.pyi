from rcnnparse.arrays import Array, Tensors
from rcnnparse.decoders.batch import Batch
from rcnnparse.rerank.subtrees import NetworkScorer

class BinaryUnit:
    def __init__(self, tensors: Tensors) -> None: ...

class BinaryScorer(NetworkScorer):
    def __init__(self, unit: BinaryUnit, batch: Batch, rows: Array) -> None: ...
