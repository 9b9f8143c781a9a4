from rcnnparse.decoders.batch import Batch
from rcnnparse.decoders.trees import TreeLists
from rcnnparse.rerank.arrays import Array
from rcnnparse.rerank.subtrees import NetworkScorer

WINDOW: int

class ContextUnit:
    def __init__(
        self,
        arc: int,
        label: int,
        from_child: Array,
        from_head: Array,
        distance: Array,
        score: Array,
        distance_bias: Array,
        label_weights: Array,
        label_bias: Array,
    ) -> None: ...

class ContextScorer(NetworkScorer):
    def __init__(self, unit: ContextUnit, batch: Batch, rows: Array) -> None: ...
    def label(self, lists: TreeLists) -> tuple[Array, Array]: ...
