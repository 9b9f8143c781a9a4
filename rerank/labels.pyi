from rcnnparse.arrays import Array, Tensors
from rcnnparse.decoders.trees import TreeLists
from rcnnparse.rerank.context_unit import ContextScorer
from rcnnparse.rerank.layout import RowLayout

RIVALS: int
LOG_CHANCE: int
UNIT_SCORE: int
RIVAL_HEADS: int
RIVAL_LOG_CHANCES: int
BELIEFS: int

class LabelClassifier:
    def __init__(self, layout: RowLayout, tensors: Tensors) -> None: ...
    def label(self, scorer: ContextScorer, lists: TreeLists) -> tuple[Array, Array]: ...
    def relabel(
        self, scorer: ContextScorer, lists: TreeLists, moved: TreeLists, scores: Array
    ) -> None: ...
