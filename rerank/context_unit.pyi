from typing import final

from rcnnparse.arrays import Array, Tensors
from rcnnparse.decoders.batch import Batch
from rcnnparse.decoders.trees import TreeLists
from rcnnparse.rerank.layout import RowLayout
from rcnnparse.rerank.subtrees import NetworkScorer

WINDOW: int

class ContextUnit:
    def __init__(self, layout: RowLayout, tensors: Tensors) -> None: ...

@final
class ContextScorer(NetworkScorer):
    def __init__(self, unit: ContextUnit, batch: Batch, rows: Array, pair: str = "arc") -> None: ...
    def head_chances(self, sentence: int, word: int) -> Array: ...
    def arc_chances(self, lists: TreeLists) -> Array: ...
