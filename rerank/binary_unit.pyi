from rcnnparse.arrays import Array
from rcnnparse.decoders.batch import Batch
from rcnnparse.rerank.subtrees import NetworkScorer

class BinaryUnit:
    def __init__(self, composition: Array, bias: Array, score: Array, typical: Array) -> None: ...

class BinaryScorer(NetworkScorer):
    def __init__(self, unit: BinaryUnit, batch: Batch, rows: Array) -> None: ...
